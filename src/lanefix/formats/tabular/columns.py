"""Turns a table with any headers and any kind of cell into one with Lanefix's names and units.

Beside the columns of `lanefix.core.tables`, the result may have these, which `lanefix.formats.inputs` consumes:
`easting` and `northing`, `wheel_speed_mps`, and the flags `void`, `reversing` and `unitless(name)`.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from lanefix.core.errors import InputError
from lanefix.formats.reading import NotALogError, Source
from lanefix.formats.tabular.aliases import COLUMNS
from lanefix.formats.tabular.coordinates import coordinate_cells
from lanefix.formats.tabular.headers import (
    MOTION_COLUMNS,
    RANGE_COLUMNS,
    TIME_COLUMNS,
    Match,
    has_link_reading,
    has_time,
    is_log,
    match_headers,
    same_header,
)
from lanefix.formats.tabular.ids import as_ids, link_ids
from lanefix.formats.tabular.line_cells import holds_lines, vertex_cells
from lanefix.formats.tabular.numbers import as_text, from_degrees_and_minutes, parse_numbers, uses_decimal_comma
from lanefix.formats.tabular.time_columns import read_times
from lanefix.formats.tabular.timestamps import parse_times
from lanefix.formats.tabular.units import unit_size
from lanefix.formats.tabular.zones import with_stated_zone

NETWORK_ACCURACY_M = 1000.0

_CALENDAR = ("year", "month", "hour", "minute", "second", "millisecond", "gps_week")
_QUANTITIES = [name for name, (kind, _) in COLUMNS.items() if kind not in ("text", "time") and name not in _CALENDAR]
_LABELS = ("trip", "lane")  # Words in these are no sign of damage.
_VOID_WORDS = r"v|void|invalid|no[ _-]?fix"
_FLAGS = (
    ("void", "valid", rf"(?i)^(false|f|0|0[.,]0+|no|n|none|{_VOID_WORDS})$"),
    ("void", "status", rf"(?i)^({_VOID_WORDS})$"),
    ("reversing", "gear", r"(?i)^(r|rev|reverse|-1)$"),
)


def unitless(name: str) -> str:
    """The flag on a column whose unit nothing stated."""
    return f"{name} is unitless"


def interpret(raw: pl.DataFrame, source: Source) -> pl.DataFrame:
    """The rows that have a time, or all if none has and none need, in their own order. Unknown columns are left out."""
    raw = pl.DataFrame([_plain(column) for column in raw if _holds_values(column.dtype)])
    matches = match_headers(raw.columns, source.options.columns)
    require_log(matches, raw.columns, source)
    for name, wanted in source.options.columns.items():
        if not any(same_header(header, wanted) for header in raw.columns):
            source.ledger.assumed(source.name, f"--column {name}={wanted} is for other files, as it has no such header")
    if "time_zone" in matches:
        source = with_stated_zone(as_text(raw[matches["time_zone"][0].header]).drop_nulls().unique(), source)
    cells, times = _cells(raw, matches, source)
    units = {name: found[0].unit for name, found in matches.items()}
    cells |= coordinate_cells(cells, source)
    table = ({} if times is None else {"time": times}) | _quantities(cells, units, source) | _flags(cells)
    table |= {name: as_text(cells[name]) for name in ("system", "sat") if name in cells}
    if "trip" in cells and table["trip"].count() < cells["trip"].count():  # named in words
        table["trip"] = as_text(cells["trip"]).rank("dense").cast(pl.Float64)
    if "received" in cells:
        table["received"] = parse_times(cells["received"], source, units["received"])
    if "other" in cells or "anchor" in cells:
        table |= link_ids(cells)
    elif (vehicle := _vehicle(cells, source)) is not None:
        table["vehicle"] = vehicle
    if "provider" in cells:
        table |= _network_accuracy(cells["provider"], table.get("accuracy_m"), source)
    return pl.DataFrame(table)


def require_log(matches: Mapping[str, list[Match]], headers: Sequence[str], source: Source) -> None:
    """Raises unless the columns make a log, naming what is missing."""
    if is_log(matches, source.needs_times):
        return
    shown = ", ".join(repr(header[:30]) for header in headers[:12]) + (", ..." if len(headers) > 12 else "")
    if not has_time(matches) and (source.needs_times or "pseudorange_m" in matches or has_link_reading(matches)):
        missing, remedy = "time", "--column time=HEADER"
    elif "pseudorange_m" in matches:
        missing = next(name for name in RANGE_COLUMNS if name not in matches)
        remedy = f"--column {missing}=HEADER"
    elif has_link_reading(matches):
        missing, remedy = "the other end of each link", "--column other=HEADER"
    else:
        missing = "latitude and longitude, speed or yaw rate" if source.needs_times else "latitude and longitude"
        remedy = "--column lat=HEADER --column lon=HEADER"
    raise NotALogError(f"{source.name}: no column for {missing} among {shown or 'its headers'}. Give {remedy}.")


def _holds_values(kind: pl.DataType) -> bool:
    return not (kind.is_nested() or kind.is_object() or kind == pl.Binary)


def _plain(column: pl.Series) -> pl.Series:
    """Categories as text and durations as seconds, under a name that Polars cannot take for a pattern."""
    if column.name.startswith("^") or column.name == "*":
        column = column.rename(f" {column.name}")
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_microseconds() / 1e6
    return column.cast(pl.String) if isinstance(column.dtype, pl.Categorical | pl.Enum) else column


def _cells(
    raw: pl.DataFrame, matches: dict[str, list[Match]], source: Source
) -> tuple[dict[str, pl.Series], pl.Series | None]:
    """Each recognised column's cells, and the times of their rows if they have any."""
    if "anchor" in matches:
        return {name: raw[found[0].header] for name, found in matches.items()}, None
    clocks = (raw[match.header] for name in TIME_COLUMNS for match in matches.get(name, ()))
    if holds_lines(raw, matches):
        cells = vertex_cells(raw, matches, source)
    elif source.needs_times or "other" in matches or any(clock.count() for clock in clocks):
        raw, times = _timed_rows(raw, matches, source)
        return {name: raw[found[0].header] for name, found in matches.items()}, times
    else:
        timeless = matches.keys() - {*MOTION_COLUMNS, "received"}
        cells = {name: raw[matches[name][0].header] for name in timeless}
    source.ledger.assumed(source.name, "the positions are in driving order, as they have no times")
    return cells, None


def _timed_rows(raw: pl.DataFrame, matches: dict[str, list[Match]], source: Source) -> tuple[pl.DataFrame, pl.Series]:
    """Leaves out blank rows, totals and repeated headers. A row of units under the header updates `matches`."""
    times = read_times(raw, matches, source)
    if not times.has_nulls():
        return raw, times
    untimed = times.is_null()
    if untimed[0]:
        for name, (best, *_) in matches.items():
            if size := unit_size(COLUMNS[name][0], str(raw[best.header][0])):
                matches[name] = [Match(best.header, name, size, best.rank)]

    text = pl.concat_str(pl.all().cast(pl.String), separator=" ", ignore_nulls=True).str.strip_chars()
    lost = raw.filter(untimed).select(text).to_series()
    lost = lost.filter(lost != "")
    if untimed.all() and len(lost):
        raise InputError(
            f"{source.name}: no readable date and time in column {times.name!r}; the first row is {lost[0][:80]!r}. "
            "Use ISO 8601 or Unix seconds, or give --column time=HEADER."
        )
    source.ledger.dropped(source.name, len(lost), "rows without a readable time, such as totals or repeated headers")
    return raw.filter(~untimed), times.drop_nulls()


def _quantities(
    cells: Mapping[str, pl.Series], units: Mapping[str, float | None], source: Source
) -> dict[str, pl.Series]:
    names = [name for name in _QUANTITIES if name in cells]
    decimal_comma = uses_decimal_comma(cells[name] for name in names)
    table = {}
    for name in names:
        dimension = COLUMNS[name][0]
        table[name], unit_stated = parse_numbers(cells[name], dimension, units.get(name), decimal_comma)
        if name in MOTION_COLUMNS and not unit_stated:
            table[unitless(name)] = pl.repeat(True, len(table[name]), eager=True)
        if dimension != "coordinate" and name not in _LABELS and table[name].null_count() > cells[name].null_count():
            garbled = as_text(cells[name].filter(table[name].is_null())).str.contains(r"\d").sum()
            source.ledger.repaired(source.name, int(garbled), f"unreadable cells in {cells[name].name!r}, left blank")
    for name in ("lat", "lon"):
        if (packed := table.pop(f"{name}_ddmm", None)) is not None:
            table.setdefault(name, from_degrees_and_minutes(packed))
    if "height_m" in cells and any(word in cells["height_m"].name.lower() for word in ("alt", "ele")):
        source.ledger.assumed(source.name, f"{cells['height_m'].name!r} is height above the ellipsoid")
    return table


def _flags(cells: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    flags: dict[str, pl.Series] = {}
    for flag, name, pattern in _FLAGS:
        if name in cells:
            raised = as_text(cells[name]).str.contains(pattern).fill_null(False)
            flags[flag] = flags[flag] | raised if flag in flags else raised
    return flags


def _vehicle(cells: Mapping[str, pl.Series], source: Source) -> pl.Series | None:
    if "vehicle" in cells:
        return as_ids(cells["vehicle"])
    if "id" in cells:
        ids = as_text(cells["id"])
        if 0 < ids.n_unique() * 3 <= len(ids) - ids.null_count():  # A row's own id would not repeat.
            source.ledger.assumed(source.name, f"{cells['id'].name!r} names the vehicle, as its values repeat")
            return ids
    return None


def _network_accuracy(provider: pl.Series, accuracy: pl.Series | None, source: Source) -> dict[str, pl.Series]:
    unrated = as_text(provider).str.contains(r"(?i)^(network|cell|gsm|lbs|wi-?fi|nlp)").fill_null(False)
    if accuracy is None:
        accuracy = pl.repeat(None, len(provider), dtype=pl.Float64, eager=True)
    unrated &= ~(accuracy > 0).fill_null(False)
    reason = f"network fixes without an accuracy, given {NETWORK_ACCURACY_M:.0f} m"
    source.ledger.repaired(source.name, int(unrated.sum()), reason)
    return {"accuracy_m": accuracy.set(unrated, NETWORK_ACCURACY_M)}
