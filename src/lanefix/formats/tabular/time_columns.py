"""Finds a table's times, which may be spread over several columns."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.core.times import GPS_EPOCH_UNIX, SECONDS_PER_DAY, SECONDS_PER_WEEK, gps_to_unix, midnight_unix
from lanefix.formats.reading import Source
from lanefix.formats.tabular.headers import Match
from lanefix.formats.tabular.numbers import as_text
from lanefix.formats.tabular.timestamps import (
    CLOCK,
    SMALLEST_EPOCH_COUNT,
    as_numbers,
    counts_per_second,
    is_packed_clock,
    parse_times,
    typical,
    unpack_clock,
)

_SPREADSHEET_DAY_ZERO = r"^(1899-12-3[01]|1900-01-01)[ T]"  # What a spreadsheet puts before a bare time of day.
_WEEK_EDGE_S = 600.0
_MILLISECONDS = re.compile(r"(?:ms|itow|milliseconds)[)\]]*$", re.IGNORECASE)


def read_times(raw: pl.DataFrame, matches: Mapping[str, list[Match]], source: Source) -> pl.Series:
    """Unix seconds for each row, null where unreadable. The series is named after the column that it came from."""
    columns = {name: raw[found[0].header] for name, found in matches.items()}
    if "meridiem" in columns and "time" in columns:
        columns["time"] = as_text(columns["time"]) + " " + as_text(columns["meridiem"]).fill_null("")
        raw = raw.with_columns(columns["time"])
    times = _without_milliseconds(raw, columns, matches, source)
    if "millisecond" in columns and (times % 1 == 0).all():
        milliseconds = np.nan_to_num(_numbers(columns["millisecond"]))
        if ((milliseconds >= 0) & (milliseconds < 1000)).all():  # Larger ones count from power-on.
            return times + pl.Series(milliseconds / 1000)
    return times


def _without_milliseconds(
    raw: pl.DataFrame, columns: Mapping[str, pl.Series], matches: Mapping[str, list[Match]], source: Source
) -> pl.Series:
    candidates = matches.get("time", [])
    dated = next((match for match in candidates if _has_date(raw[match.header], match.unit)), None)
    if dated is not None:
        if len(candidates) > 1:
            source.ledger.assumed(source.name, f"the time is {dated.header!r} (--column time=HEADER picks another)")
        return parse_times(raw[dated.header], source, dated.unit)

    date = columns.get("date", columns.get("day"))
    if date is not None and {"year", "month", "day"} <= columns.keys():
        date = as_text(columns["year"]) + "-" + as_text(columns["month"]) + "-" + as_text(columns["day"])
    if "gps_seconds" in columns and ("gps_week" in columns or date is None):
        return _from_gps(columns["gps_seconds"], columns.get("gps_week"), source)
    clock = columns.get("time", columns.get("second"))
    if clock is not None and date is None and ("gps_week" in columns or _is_seconds_of_week(clock)):
        return _from_gps(clock, columns.get("gps_week"), source)

    if {"hour", "minute", "second"} <= columns.keys():
        hours, minutes, seconds = (_numbers(columns[name]) for name in ("hour", "minute", "second"))
        clock = _spell_clock(hours * 3600 + minutes * 60 + seconds).rename(columns["hour"].name)
    if date is None:
        return parse_times(columns["time"], source, candidates[0].unit)
    return parse_times(date if clock is None else _joined(date, clock), source)


def _has_date(values: pl.Series, unit: float | None) -> bool:
    """Whether a column tells the day as well as the time of day."""
    if isinstance(values.dtype, pl.Datetime):
        return True
    # Numbers are quicker to look at whole than to sample.
    sample = values if values.dtype.is_numeric() else values.drop_nulls().gather_every(max(1, values.count() // 100))
    if (numbers := as_numbers(sample)) is not None:
        return typical(numbers) * (unit or 1.0) >= SMALLEST_EPOCH_COUNT
    sample = sample.cast(pl.String).str.replace(_SPREADSHEET_DAY_ZERO, "")
    dated = sample.str.contains(r"\d[-/.]\d\d?[-/.]\d+[-_ T,]+\d|(^|[^\d.,:+-])\d{4}|\d[-/ ]\p{L}{3}")
    return bool(2 * dated.sum() > sample.str.contains(r"\d").sum())


def _is_seconds_of_week(clock: pl.Series) -> bool:
    """Whether a column called "GPS time" holds numbers too big for a time of day."""
    if "gps" not in clock.name.lower():
        return False
    numbers = _numbers(clock)
    return typical(numbers) > SECONDS_PER_DAY and not is_packed_clock(numbers)


def _joined(date: pl.Series, clock: pl.Series) -> pl.Series:
    """One text from a date column and a time-of-day column."""
    date_text = as_text(date)
    if (days := as_numbers(date)) is not None:
        if 32_874 < typical(days) < 54_789 and not date_text.str.starts_with("0").any():  # Spreadsheet days.
            date_text = (pl.Series(days - 25_569, nan_to_null=True).cast(pl.Int32, strict=False)).cast(pl.Date)
        else:
            date_text = date_text.str.zfill(6)
    if (numbers := as_numbers(clock)) is not None:
        if typical(numbers) < 1:
            clock_text = _spell_clock(np.round(numbers * SECONDS_PER_DAY, 3))
        else:
            clock_text = _spell_clock(unpack_clock(numbers) if is_packed_clock(numbers) else numbers)
    else:
        clock_text = as_text(clock).str.replace(_SPREADSHEET_DAY_ZERO, "")
    day_text = date_text.cast(pl.String).str.replace(rf"[ T]{CLOCK}.*", "")
    if day_text.n_unique() > day_text.count():  # Reports give each date once, on the first of its rows.
        day_text = day_text.forward_fill()
    return (day_text + " " + clock_text).rename(f"{date.name} {clock.name}")


def _spell_clock(seconds_of_day: Floats) -> pl.Series:
    within_day = np.where((seconds_of_day >= 0) & (seconds_of_day < SECONDS_PER_DAY), seconds_of_day, np.nan)
    nanoseconds = pl.Series(np.round(within_day * 1e6) * 1e3, nan_to_null=True).cast(pl.Int64)
    return nanoseconds.cast(pl.Time, strict=False).dt.to_string("%H:%M:%S%.f")


def _numbers(values: pl.Series) -> Floats:
    numbers = as_numbers(values)
    return np.full(len(values), np.nan) if numbers is None else numbers


def _from_gps(seconds_column: pl.Series, week_column: pl.Series | None, source: Source) -> pl.Series:
    seconds = _numbers(seconds_column)
    size = typical(seconds)
    if size > 1e3 * SECONDS_PER_WEEK:  # Counted from the GPS epoch.
        week, seconds = np.zeros(len(seconds)), seconds / counts_per_second(size)
    else:
        in_milliseconds = size > 2 * SECONDS_PER_WEEK or bool(_MILLISECONDS.search(seconds_column.name))
        seconds = seconds / (1e3 if in_milliseconds else 1.0)
        week = _given_week(seconds, seconds_column.name, source) if week_column is None else _numbers(week_column)
        week = _continuous_weeks(week, seconds, source)
    source.ledger.assumed(source.name, f"{seconds_column.name!r} is GPS time, so leap seconds were taken off for UTC")
    return pl.Series(seconds_column.name, gps_to_unix(week, seconds), nan_to_null=True)


def _given_week(seconds: Floats, header: str, source: Source) -> Floats:
    """The week that puts the first row nearest to noon on the user's date."""
    if source.options.date is None:
        raise InputError(f"{source.name}: column {header!r} has no GPS week beside it, so no date. Give --date.")
    noon = midnight_unix(source.options.date) + SECONDS_PER_DAY / 2 - GPS_EPOCH_UNIX
    first = next(iter(seconds[~np.isnan(seconds)]), 0.0)
    return np.full(len(seconds), np.round((noon - first) / SECONDS_PER_WEEK))


def _continuous_weeks(week: Floats, seconds: Floats, source: Source) -> Floats:
    """Mends week numbers that change a little before or after the seconds wrap, or not at all."""
    rows = np.flatnonzero(~np.isnan(week + seconds))
    step = np.diff(week[rows] * SECONDS_PER_WEEK + seconds[rows])
    at_edge = np.minimum(seconds[rows], SECONDS_PER_WEEK - seconds[rows])[1:] < _WEEK_EDGE_S
    slipped = at_edge & (np.abs(np.abs(step) - SECONDS_PER_WEEK) < _WEEK_EDGE_S)
    correction = np.zeros(len(week))
    correction[rows[1:]] = -np.cumsum(np.where(slipped, np.sign(step), 0.0))
    source.ledger.repaired(source.name, np.count_nonzero(correction), "GPS weeks out of step with the seconds, mended")
    return week + correction
