"""Decides which of a table's headers is which column, and in what unit."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from lanefix.core.errors import InputError
from lanefix.formats.tabular.aliases import COLUMNS, LOG_COLUMNS, PREFIXES, PSEUDORANGE_COLUMNS
from lanefix.formats.tabular.units import UNITS, squash, unit_size

TIME_COLUMNS = ("time", "date", "day", "gps_seconds")
RANGE_COLUMNS = ("sat", "x", "y", "z", "pseudorange_m")
POSITION_COLUMNS = ({"lat", "lon"}, {"lat_ddmm", "lon_ddmm"}, {"easting", "northing"}, {"lat_lon"}, set(RANGE_COLUMNS))
MOTION_COLUMNS = ("speed_mps", "wheel_speed_mps", "yaw_rate_radps")

Vocabulary = Literal["log", "pseudoranges"]

_VOCABULARIES = {"log": LOG_COLUMNS, "pseudoranges": PSEUDORANGE_COLUMNS}
_ALIASES = {
    vocabulary: {
        squash(alias): (name, rank) for name, (_, names) in columns.items() for rank, alias in enumerate(names.split())
    }
    for vocabulary, columns in _VOCABULARIES.items()
}
_LONGEST_ALIAS = max(len(alias) for aliases in _ALIASES.values() for alias in aliases)
_REMARK = re.compile(r"[(\[][^()\[\]]*[)\]]|(?<=[ _])(?:utc|gmt|local|[cew]es?t|[cemp][sd]t|[bijk]st)(?![a-z]).*", re.I)


@dataclass(frozen=True)
class Match:
    """`header` holds the column `name`. `unit` is None where the header names none. The lowest rank fits best."""

    header: str
    name: str
    unit: float | None
    rank: tuple[int, int]


def match_headers(headers: Sequence[str], mapping: Mapping[str, str]) -> dict[str, list[Match]]:
    """The headers that could hold each column, best first. `mapping` is the user's, from column to header."""
    log, ranges = _match(headers, mapping, "log"), _match(headers, mapping, "pseudoranges")
    # Incomplete pseudoranges are better refused as such than taken for positions on a grid.
    is_ranges = all(name in ranges for name in RANGE_COLUMNS) or ("pseudorange_m" in ranges and "easting" in log)
    return ranges if is_ranges else log


def _match(headers: Sequence[str], mapping: Mapping[str, str], vocabulary: Vocabulary) -> dict[str, list[Match]]:
    mapped = [
        _named_by_user(name, header, vocabulary)
        for name, wanted in mapping.items()
        for header in headers
        if same_header(header, wanted)
    ]
    taken = {match.header for match in mapped}
    recognised = (recognise(header, vocabulary) for header in headers if header not in taken)
    matches: dict[str, list[Match]] = {}
    for match in sorted(filter(None, recognised), key=lambda match: match.rank):
        matches.setdefault(match.name, []).append(match)
    return matches | {match.name: [match] for match in reversed(mapped) if match.name in _VOCABULARIES[vocabulary]}


def same_header(header: str, typed: str) -> bool:
    """Whether the user meant this header, give or take case and punctuation."""
    return header == typed or squash(header) == squash(typed) != ""


def has_position(names: Collection[str]) -> bool:
    return any(columns <= set(names) for columns in POSITION_COLUMNS)


def has_time(names: Collection[str]) -> bool:
    return any(name in names for name in TIME_COLUMNS)


def is_log(names: Collection[str], needs_times: bool = True) -> bool:
    """Whether these columns say when, and also where or how fast. Where is enough unless it `needs_times`."""
    if not has_time(names):
        return not needs_times and has_position(names) and "pseudorange_m" not in names
    return has_position(names) or any(name in names for name in MOTION_COLUMNS)


@lru_cache(maxsize=4096)
def recognise(header: str, vocabulary: Vocabulary = "log") -> Match | None:
    """What a header means. Prefixes such as "GPS" and remarks in brackets are set aside only if need be."""
    spellings = [squash(header), squash(_REMARK.sub("", header))]
    spellings += [word.removeprefix(prefix) for word in spellings for prefix in PREFIXES if word.startswith(prefix)]
    for liberty, word in enumerate(spellings):
        for length in range(min(len(word), _LONGEST_ALIAS), 0, -1):
            if word[:length] in _ALIASES[vocabulary]:
                name, rank = _ALIASES[vocabulary][word[:length]]
                unit = UNITS.get(COLUMNS[name][0], {}).get(word[length:].removeprefix("in"))
                if unit or length == len(word):
                    return Match(header, name, unit or _remarked_unit(name, header), (liberty, rank))
    return None


def _remarked_unit(name: str, header: str) -> float | None:
    sizes = (unit_size(COLUMNS[name][0], remark) for remark in _REMARK.findall(header))
    return next(filter(None, sizes), None)


def _named_by_user(name: str, header: str, vocabulary: Vocabulary) -> Match:
    """A unit in the header's brackets wins, as `speed_mps=V (km/h)` names a column and not a unit."""
    match = recognise(name, vocabulary) or recognise(name, "log") or recognise(name, "pseudoranges")
    if match is None:
        raise InputError(f"--column {name}=...: no column is called {name!r}. Use one of {', '.join(COLUMNS)}.")
    return replace(match, header=header, unit=_remarked_unit(match.name, header) or match.unit)
