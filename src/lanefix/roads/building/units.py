"""The numbers in tags, with the units that OpenStreetMap and Lanelet2 allow. What cannot be read is None."""

import re

MOST_LANES = 24  # Only toll plazas come near.

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_QUANTITY = re.compile(rf"{_NUMBER}\s*([a-z/]*)")
_FEET_AND_INCHES = re.compile(rf"{_NUMBER}\s*'\s*(?:{_NUMBER}\s*\")?")
_ZONE = re.compile(r"[a-z-]+:(?:zone:?)?(\d+)")  # As in "DE:zone30".
_FOOT_M, _INCH_M, _KMH = 0.3048, 0.0254, 1 / 3.6
_METRES = {"": 1.0, "m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "ft": _FOOT_M, "feet": _FOOT_M}
_MPS = {"": _KMH, "km/h": _KMH, "kmh": _KMH, "kph": _KMH, "mph": 0.44704, "knots": 1.852 * _KMH, "m/s": 1.0, "mps": 1.0}
_WALKING_KMH = 7


def length_m(text: str) -> float | None:
    if imperial := _FEET_AND_INCHES.fullmatch(text):
        feet, inches = (_decimal(number) for number in imperial.groups("0"))
        return feet * _FOOT_M + inches * _INCH_M
    return _quantity(text, _METRES)


def speed_mps(text: str) -> float | None:
    """The highest of several. "none", "signals" and a country's default, such as "RO:urban", give no number."""
    parts = (part.strip() for part in text.replace("walk", str(_WALKING_KMH)).split(";"))
    speeds = (_quantity(zone[1] if (zone := _ZONE.fullmatch(part)) else part, _MPS) for part in parts)
    return max(filter(None, speeds), default=None)


def lane_count(text: str) -> int | None:
    """The first of several. "1.5", for a road on which cars can just pass, is one."""
    count = _quantity(text.partition(";")[0].strip(), {"": 1.0})
    return int(count) if count is not None and count <= MOST_LANES else None


def _quantity(text: str, units: dict[str, float]) -> float | None:
    found = _QUANTITY.fullmatch(text)
    return _decimal(found[1]) * units[found[2]] if found and found[2] in units else None


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))
