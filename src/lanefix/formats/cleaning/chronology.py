"""Repairs the dates of one file: GPS week rollovers, and stray rows from another era."""

import datetime as dt
import time

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.times import GPS_EPOCH_UNIX, SECONDS_PER_DAY, SECONDS_PER_WEEK, WEEK_ROLLOVER_S, midnight_unix
from lanefix.formats.cleaning.values import drop
from lanefix.formats.reading import Source

_LATEST_UNIX = 7.25e9  # The year 2199.
_ERA_GAP_S = 30 * SECONDS_PER_DAY
_LONE_GAP_S = SECONDS_PER_DAY / 2
_NEIGHBOURS_S = 600.0
_NEXT_FIX_S = 120.0
_ZONE_STEP_S = 900.0  # Every zone has its midnight on a quarter of an hour.


def repair_times(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """The rows with believable times. They must come in the file's own order, and keep it."""
    given = table["time"].to_numpy()
    table = drop(table, ~(np.abs(given) < _LATEST_UNIX), "rows without a possible time", source)
    if table.is_empty():
        return table
    tomorrow = time.time() + SECONDS_PER_DAY
    times = given = table["time"].to_numpy()
    stray = np.zeros(len(times), dtype=np.bool_)
    if np.ptp(times) > _LONE_GAP_S:
        times = _advance_stuck_dates(table, times, source)
        times = _undo_rollover_jump(times, tomorrow, source)
        stray = _in_stray_era(times, tomorrow) | _is_lone_misdated_row(times)
        stray &= not stray.all()  # There is then no rest of the log to stray from.
    times = times + _whole_file_shift(times[~stray], tomorrow, source)
    if (shift := times - given).any():
        table = _shifted(table, shift)
    return drop(table, stray, "rows dated far from the rest of the log", source)


def repair_epoch_times(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """`repair_times` for a table with several rows per time, in which each epoch has one vote."""
    times = table["time"].to_numpy()
    firsts = np.flatnonzero(np.concatenate([[True], times[1:] != times[:-1]]))[: len(times)]
    epochs = repair_times(pl.DataFrame({"time": times[firsts], "epoch": np.arange(len(firsts))}), source)
    shifts = np.full(len(firsts), np.nan)
    shifts[epochs["epoch"].to_numpy()] = epochs["time"].to_numpy() - times[firsts[epochs["epoch"].to_numpy()]]
    if not shifts.any():
        return table
    shift = np.repeat(shifts, np.diff(firsts, append=len(times)))
    return _shifted(table, shift).filter(~np.isnan(shift))


def drop_stopped_clock(fixes: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Without `time` if a vehicle's whole track has a single one, as exporters of drawn routes write."""
    if (
        "time" not in fixes
        or np.ptp(fixes["time"].to_numpy())
        or fixes["lat"].n_unique() <= fixes["vehicle"].n_unique()
    ):
        return fixes
    source.ledger.assumed(source.name, "the positions are in driving order, as they all have the same time")
    return fixes.drop("time")


def _shifted(table: pl.DataFrame, shift: Floats) -> pl.DataFrame:
    return table.with_columns(pl.col(name) + pl.Series(shift) for name in ("time", "received") if name in table)


def _eras(times: Floats, gap_s: float) -> Integers:
    """Numbers each row by the stretch of time it is in, where stretches lie more than `gap_s` apart."""
    ordered = np.sort(times)
    return np.searchsorted(ordered[1:][np.diff(ordered) > gap_s], times, side="right")


def _advance_stuck_dates(table: pl.DataFrame, times: Floats, source: Source) -> Floats:
    """Adds a day where the clock passes midnight and the date follows late, or never."""
    steps = np.diff(times)
    leaps = np.flatnonzero(np.abs(steps) > _LONE_GAP_S) + 1
    stuck = np.zeros(len(times), dtype=np.bool_)
    for leap in np.flatnonzero((np.abs(steps[leaps - 1] + SECONDS_PER_DAY) < _NEXT_FIX_S) & (leaps > 1)):
        row, end = int(leaps[leap]), leaps[leap + 1] if leap + 1 < len(leaps) else len(times)
        last, first = times[row - 1], times[row] + SECONDS_PER_DAY
        if times[row - 2] > last or last // _ZONE_STEP_S >= first // _ZONE_STEP_S:
            continue
        # A day that is listed twice, or once for each vehicle, also starts again after midnight.
        earlier = times[:row][~stuck[:row]]
        is_new = not ((earlier >= times[row:end].min()) & (earlier <= times[row:end].max())).any()
        catches_up = end < len(times) and 0 < steps[end - 1] - SECONDS_PER_DAY < _NEXT_FIX_S
        one_vehicle = "vehicle" not in table or table["vehicle"][row] in table["vehicle"][:row]
        stuck[row:end] = one_vehicle and (catches_up or is_new)
    source.ledger.repaired(source.name, np.count_nonzero(stuck), "dates that did not turn at midnight, moved forward")
    return times + SECONDS_PER_DAY * stuck


def _undo_rollover_jump(times: Floats, tomorrow: float, source: Source) -> Floats:
    """Joins two stretches that lie 1024 weeks apart. The later is right unless it is still to come."""
    if np.ptp(times) < WEEK_ROLLOVER_S - SECONDS_PER_WEEK:
        return times
    ordered, eras = np.sort(times), _eras(times, _ERA_GAP_S)

    def has_counterpart(shift_s: float) -> Flags:
        first, last = (np.searchsorted(ordered, times + shift_s + side * SECONDS_PER_DAY) for side in (-1, 1))
        return np.isin(eras, eras[last > first])

    early = has_counterpart(WEEK_ROLLOVER_S) & (times + WEEK_ROLLOVER_S < tomorrow)
    late = has_counterpart(-WEEK_ROLLOVER_S) & (times > tomorrow)
    source.ledger.repaired(source.name, np.count_nonzero(early), "dates 1024 weeks early (GPS rollover), moved forward")
    source.ledger.repaired(source.name, np.count_nonzero(late), "dates 1024 weeks late (GPS rollover), moved back")
    return np.select([early, late], [times + WEEK_ROLLOVER_S, times - WEEK_ROLLOVER_S], times)


def _in_stray_era(times: Floats, tomorrow: float) -> Flags:
    """A few rows a month or more from the others, or any number from a clock that was not yet set."""
    eras = _eras(times, _ERA_GAP_S)
    sizes = np.bincount(eras)
    impossible = (times < GPS_EPOCH_UNIX + _ERA_GAP_S) | (times > tomorrow)
    few = (sizes <= 3) & (sizes * 3 <= sizes.max())
    years_off = np.abs(times - np.median(times)) > 12 * _ERA_GAP_S
    stray: Flags = few[eras] | (years_off & (sizes[eras] * 10 <= sizes.max()) & (sizes[eras] <= 30))
    unset = ~np.isin(eras, eras[~impossible])
    return stray if (stray | unset).all() else stray | unset


def _is_lone_misdated_row(times: Floats) -> Flags:
    """A row half a day from every other, written between two that are minutes apart."""
    eras = _eras(times, _LONE_GAP_S)
    interrupts = np.zeros(len(times), dtype=np.bool_)
    interrupts[1:-1] = np.abs(times[2:] - times[:-2]) < _NEIGHBOURS_S
    lone: Flags = np.bincount(eras)[eras] == 1
    return lone & interrupts


def _whole_file_shift(times: Floats, tomorrow: float, source: Source) -> float:
    """Moves a log that is dated implausibly to the user's date. Without one, it only warns."""
    first = float(times.min())
    could_have_rolled_over = first + WEEK_ROLLOVER_S < tomorrow
    if not could_have_rolled_over and first < tomorrow:
        return 0.0
    if source.options.date is not None:
        days = (midnight_unix(source.options.date) - first // SECONDS_PER_DAY * SECONDS_PER_DAY) / SECONDS_PER_DAY
        rollovers = round(days * SECONDS_PER_DAY / WEEK_ROLLOVER_S) * WEEK_ROLLOVER_S
        # The user's date may be local, or that of another file in the same run.
        shift = rollovers if abs(days * SECONDS_PER_DAY - rollovers) <= 12 * _ERA_GAP_S else days * SECONDS_PER_DAY
        source.ledger.repaired(
            source.name, len(times) if shift else 0, f"dates moved to start on {_day(first + shift)}"
        )
        return shift
    if first > GPS_EPOCH_UNIX:
        likely = _day(first + (tomorrow - first) // WEEK_ROLLOVER_S * WEEK_ROLLOVER_S)
        source.ledger.assumed(
            source.name, f"the date {_day(first)} is right; if it is a GPS week rollover, --date {likely} repairs it"
        )
    return 0.0


def _day(unix: float) -> dt.date:
    return dt.date(1970, 1, 1) + dt.timedelta(seconds=unix)
