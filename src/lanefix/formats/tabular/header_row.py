"""Finds the header among the titles, notes and blank rows at the top of a table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lanefix.formats.reading import NotALogError, Source
from lanefix.formats.tabular.columns import require_log
from lanefix.formats.tabular.headers import Match, has_position, is_log, match_headers
from lanefix.formats.tabular.zones import with_stated_zone

SEARCHED_ROWS = 200
_ROWS_PAST_A_WEAK_HEADER = 10
_ZONE_TITLE = re.compile(r"(?:time[ _]?zone|zeitzone|times (?:are )?in)(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class HeaderRow:
    """`names` are unique. `row` counts from 0, and is -1 for a table whose columns the user gave by number."""

    row: int
    separator: str
    names: list[str]
    matches: dict[str, list[Match]]


def find_header(splits: Iterable[tuple[int, str, Sequence[str]]], source: Source) -> HeaderRow:
    """The best header among (row number, separator, cells), which offers each way to split each row in turn."""
    mapping = source.options.columns
    best = HeaderRow(0, ",", [], {})
    widest = best
    for row, separator, cells in splits:
        # A title like "Date: ..., Speed: ..." can pass for a header of odometry, but not for one of positions.
        if is_log(best.matches) and row > best.row + (0 if has_position(best.matches) else _ROWS_PAST_A_WEAK_HEADER):
            break
        if row == 0 and len(cells) > len(widest.names):
            widest = HeaderRow(-1, separator, [str(number + 1) for number in range(len(cells))], {})
        if sum(not cell.lstrip("+- ")[:1].isdigit() for cell in cells) < min(2, len(cells)) and best.names:
            continue
        names = unique_names(cells)
        found = HeaderRow(row, separator, names, match_headers(names, mapping))
        if _merit(found, source) > _merit(best, source):
            best = found

    numbered = match_headers(widest.names, mapping)
    if not is_log(best.matches, source.needs_times) and is_log(numbered, source.needs_times):
        return HeaderRow(-1, widest.separator, widest.names, numbered)
    if not best.matches:
        raise NotALogError(
            f"{source.name}: not a known log format, nor a table with time and position headers. Name its columns by "
            "header or number: --column time=1 --column lat=2 --column lon=3."
        )
    require_log(best.matches, best.names, source)
    return best


def zone_in_titles(titles: Iterable[str], source: Source) -> Source:
    """Takes up a line above the header such as "Time zone: UTC+02:00"."""
    found = filter(None, map(_ZONE_TITLE.search, titles))
    return with_stated_zone((title[1].lstrip(' ":;,=|\t') for title in found), source)


def unique_names(cells: Sequence[str]) -> list[str]:
    """Trimmed headers. Blank and repeated ones are numbered, which also keeps them from being recognised."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip().lstrip("#%\ufeff").strip()
        while not name or name in names:
            name = f"{name} column {number}".strip()
        names[name] = None
    return list(names)


def _merit(header: HeaderRow, source: Source) -> tuple[bool, bool, bool, int, bool]:
    """Spaces come last, as the words of "GPS Time, Device Time" would pass for more columns than there are."""
    usable = is_log(header.matches, source.needs_times)
    placed, punctuated = usable and has_position(header.matches), usable and header.separator != " "
    return usable, placed, punctuated, len(header.matches), bool(header.names)
