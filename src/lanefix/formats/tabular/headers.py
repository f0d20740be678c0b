"""Decides which of a table's headers is which column, and in what unit."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from lanefix.core.errors import InputError
from lanefix.core.tables import LINK_READINGS
from lanefix.formats.tabular.aliases import (
    ANCHOR_COLUMNS,
    COLUMNS,
    LINK_COLUMNS,
    LOG_COLUMNS,
    PREFIXES,
    PSEUDORANGE_COLUMNS,
)
from lanefix.formats.tabular.units import UNITS, Dimension, squash, unit_size

TIME_COLUMNS = ("time", "date", "day", "gps_seconds")
RANGE_COLUMNS = ("sat", "x", "y", "z", "pseudorange_m")
POSITION_COLUMNS = ({"lat", "lon"}, {"lat_ddmm", "lon_ddmm"}, {"easting", "northing"}, {"lat_lon"}, set(RANGE_COLUMNS))
MOTION_COLUMNS = ("speed_mps", "wheel_speed_mps", "yaw_rate_radps")

Vocabulary = Literal["log", "pseudoranges", "links", "anchors"]

_VOCABULARIES: dict[Vocabulary, Mapping[str, tuple[Dimension, str]]] = {
    "log": LOG_COLUMNS,
    "pseudoranges": PSEUDORANGE_COLUMNS,
    "links": LINK_COLUMNS,
    "anchors": ANCHOR_COLUMNS,
}
# The aliases that outweigh the signs of fixes or odometry, which may well have a `target`, `distance` or `rssi`.
_DECISIVE = ("other", "other_id", "anchor", "anchor_id", "range", "bearing", "doppler", "toa", "tdoa", "rss")
_ALIASES: dict[str, dict[str, tuple[str, int]]] = {
    vocabulary: {
        squash(alias): (name, rank) for name, (_, names) in columns.items() for rank, alias in enumerate(names.split())
    }
    for vocabulary, columns in _VOCABULARIES.items()
}
_LONGEST_ALIAS = max(len(alias) for aliases in _ALIASES.values() for alias in aliases)
_DECISIVE_ALIASES = {_ALIASES[kind].get(squash(alias)) for kind in ("links", "anchors") for alias in _DECISIVE}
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
    log, ranges, links, anchors = (_match(headers, mapping, vocabulary) for vocabulary in _VOCABULARIES)
    # Incomplete pseudoranges are better refused as such than taken for positions on a grid.
    if all(name in ranges for name in RANGE_COLUMNS) or ("pseudorange_m" in ranges and "easting" in log):
        return ranges
    if _are_anchors(anchors, log):
        return links if is_log(links) and has_link_reading(links) else anchors
    return links if _are_links(links, log) else log


def _are_links(links: Mapping[str, list[Match]], log: Collection[str]) -> bool:
    decisive = {name for name, found in links.items() if _is_decisive(found[0])}
    if has_position(log) or has_motion(log):
        return has_time(log) and "other" in decisive and has_link_reading(decisive)
    # Without the other end, they are better refused as ranges than as anything else.
    return has_link_reading(links if "other" in links else decisive - {"bearing_deg"})


def _are_anchors(anchors: Mapping[str, list[Match]], log: Collection[str]) -> bool:
    """Beside times it takes the header itself: `--column anchor=id` must not reach the fixes, which have ids too."""
    if "anchor" not in anchors or not has_position(anchors):
        return False
    return not has_time(log) or _is_decisive(recognise(anchors["anchor"][0].header, "anchors"))


def _is_decisive(match: Match | None) -> bool:
    return match is not None and (match.name, match.rank[1]) in _DECISIVE_ALIASES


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


def has_motion(names: Collection[str]) -> bool:
    return any(name in names for name in MOTION_COLUMNS)


def has_link_reading(names: Collection[str]) -> bool:
    return any(name in names for name in LINK_READINGS)


def is_log(names: Collection[str], needs_times: bool = True) -> bool:
    """Whether these columns say when, and also where, how fast or how far from what.

    Where is enough for anchors, and for anything unless it `needs_times`.
    """
    if "anchor" in names:
        return True
    if not has_time(names):
        return not needs_times and has_position(names) and "pseudorange_m" not in names
    return has_position(names) or has_motion(names) or "other" in names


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
    match = next(filter(None, (recognise(name, each) for each in (vocabulary, *_VOCABULARIES))), None)
    if match is None:
        raise InputError(f"--column {name}=...: no column is called {name!r}. Use one of {', '.join(COLUMNS)}.")
    return replace(match, header=header, unit=_remarked_unit(match.name, header) or match.unit)
