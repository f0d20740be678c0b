"""The units that headers and cells name, and their size in the unit that Lanefix uses."""

import math
import re
import unicodedata
from typing import Literal

Dimension = Literal[
    "text", "number", "time", "duration", "coordinate", "length", "speed", "angle", "turn rate", "frequency", "power"
]

_FOOT_M = 0.3048
_SECONDS = {
    "s sec secs second seconds": 1.0,
    "ms msec millis milliseconds": 1e-3,
    "us μs usec micros microseconds": 1e-6,
    "ns nsec nanos nanoseconds": 1e-9,
}
_SIZES: dict[Dimension, dict[str, float]] = {
    "time": _SECONDS,
    "duration": _SECONDS | {"ps psec picoseconds": 1e-12},
    "coordinate": {
        "deg degree degrees dd decimal decimaldegrees wgs84 dms degn dege": 1.0,
        "rad radians": math.degrees(1),
        "e5": 1e-5,
        "e6 microdegrees": 1e-6,
        "e7": 1e-7,
        "semicircles": 180 / 2**31,
    },
    "length": {"m meter meters metre metres": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft feet": _FOOT_M},
    "speed": {
        "mps ms ms1 msec meterssecond metressecond meterspersecond metrespersecond": 1.0,
        "kmh kmph kph kmhr kmperhour kilometersperhour kilometresperhour": 1 / 3.6,
        "mph mih milesperhour mileshour": 0.44704,
        "kn kt kts knot knots": 1852 / 3600,
        "fps fts": _FOOT_M,
        "cms cmps": 0.01,
        "mms mmps": 0.001,
    },
    "angle": {"deg degree degrees grad degt": 1.0, "rad radians": math.degrees(1)},
    "turn rate": {
        "radps rads radsec radianspersecond": 1.0,
        "degps degs dps degsec degreessecond degreespersecond": math.radians(1),
    },
    "frequency": {"hz hertz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "power": {"dbm db": 1.0},
}
UNITS: dict[Dimension, dict[str, float]] = {
    dimension: {spelling: size for spellings, size in sizes.items() for spelling in spellings.split()}
    for dimension, sizes in _SIZES.items()
}


def squash(text: str) -> str:
    """Letters and digits alone, in lower case and without accents, so that spellings compare equal."""
    plain = unicodedata.normalize("NFKD", text.replace("°", "deg").replace("º", "deg")).casefold()
    return re.sub(r"[\W_]+", "", plain)


def unit_size(dimension: Dimension, spelling: str) -> float | None:
    """What to multiply by, or None if `spelling` is no unit of that dimension."""
    return UNITS.get(dimension, {}).get(squash(spelling))
