"""Turns u-blox navigation messages into one row an epoch."""

from dataclasses import replace

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats, Integers
from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.core.series import first_known
from lanefix.core.times import GPS_EPOCH_UNIX, SECONDS_PER_WEEK, gps_to_unix, midnight_unix
from lanefix.formats import nmea
from lanefix.formats.device_fixes import Solution, fixes_table, floats, midnight
from lanefix.formats.device_text import HEAD_BYTES
from lanefix.formats.reading import NotALogError, Reader, Source
from lanefix.formats.ubx import messages
from lanefix.formats.ubx.frames import SYNC, Frames, find_frames
from lanefix.formats.ubx.raw import read_signals

# UBX says more about each fix, so NMEA is read in its place only where it has this many times the fixes.
_NMEA_ADVANTAGE = 1.1


def recognises(data: bytes) -> bool:
    head = data[:HEAD_BYTES]
    return SYNC in head and len(find_frames(head).messages) > 0


def read(source: Source) -> pl.DataFrame:
    """A capture that holds NMEA too gives each fix twice, so only one of the two protocols is read."""
    if not nmea.READER.recognises(source.data):
        return _read_ubx(source)
    trial = replace(source, ledger=Ledger())
    ubx_fixes, nmea_fixes = (_count_fixes(protocol, trial) for protocol in (_UBX_ALONE, nmea.READER))
    chosen = _UBX_ALONE if ubx_fixes * _NMEA_ADVANTAGE > nmea_fixes else nmea.READER
    if ubx_fixes and nmea_fixes:
        source.ledger.assumed(source.name, f"UBX and NMEA describe the same fixes, and {chosen.name} is read")
    return chosen.read(source)


def _count_fixes(protocol: Reader, source: Source) -> int:
    try:
        return protocol.read(source).height
    except InputError:
        return 0


def _read_ubx(source: Source) -> pl.DataFrame:
    frames = find_frames(source.data)
    source.ledger.dropped(source.name, frames.damaged, "UBX frames cut short or with a wrong checksum")
    epochs = max((message.table(frames) for message in messages.POSITIONS), key=len).select("place", "week_ms")
    if epochs.is_empty():
        raise NotALogError(f"{source.name}: its UBX messages give no position. Enable NAV-PVT on the receiver.")

    def of(message: messages.Message) -> pl.DataFrame:
        # Matching on the place too keeps apart the weeks of a long log.
        return epochs.join_asof(
            message.table(frames), on="place", by="week_ms", strategy="nearest", check_sortedness=False
        )

    pvt = of(messages.PVT)
    columns = {
        "time": _times(source, frames, pvt),
        **_position(pvt, of(messages.HPPOSLLH), of(messages.POSLLH)),
        **_motion(pvt, of(messages.VELNED), of(messages.PVT_HEADING)),
    }
    fix_type = _fix_type([pvt, of(messages.SOL), of(messages.STATUS)])
    columns["height_m"][fix_type == messages.FIX_2D] = np.nan
    return fixes_table(source, columns, _solution(fix_type))


def _flagged(name: str, bits: int) -> pl.Expr:
    return (pl.col(name) & bits) == bits


def _position(pvt: pl.DataFrame, precise: pl.DataFrame, plain: pl.DataFrame) -> dict[str, Floats]:
    valid = ~_flagged("position_flags", messages.POSITION_INVALID)
    ordinary = {
        "lat": pl.col("lat_e7") / 1e7,
        "lon": pl.col("lon_e7") / 1e7,
        "height_m": pl.col("height_mm") / 1e3,
        "accuracy_m": pl.col("accuracy_mm") / 1e3,
        "sigma_up_m": pl.col("sigma_up_mm") / 1e3,
    }
    refined = {
        "lat": ordinary["lat"] + pl.col("lat_e9") / 1e9,
        "lon": ordinary["lon"] + pl.col("lon_e9") / 1e9,
        "height_m": ordinary["height_m"] + pl.col("height_e4") / 1e4,
        "accuracy_m": pl.col("accuracy_e4") / 1e4,
        "sigma_up_m": pl.col("sigma_up_e4") / 1e4,
    }
    return {
        name: first_known(
            floats(precise, pl.when(valid).then(refined[name])),
            floats(pvt, pl.when(valid).then(value)),
            floats(plain, value),
        )
        for name, value in ordinary.items()
    }


def _motion(pvt: pl.DataFrame, velocity: pl.DataFrame, heading: pl.DataFrame) -> dict[str, Floats]:
    has_heading = floats(pvt, _flagged("fix_flags", messages.HEADING_VALID)) == 1
    return {
        **{
            f"vel_{axis}_mps": first_known(floats(pvt, f"{axis}_mmps") / 1e3, floats(velocity, f"{axis}_cmps") / 1e2)
            for axis in ("east", "north")
        },
        "heading_deg": np.where(has_heading, floats(heading, "heading_e5") / 1e5 % 360, np.nan),
        "sigma_heading_deg": np.where(has_heading, floats(heading, "sigma_heading_e5") / 1e5, np.nan),
    }


def _fix_type(reports: list[pl.DataFrame]) -> Floats:
    """Each epoch's `fix_type`: 0 where the receiver distrusts it, and NaN where no message says."""
    trusted = pl.col("fix_type") * _flagged("fix_flags", messages.FIX_OK)
    return first_known(*(floats(report, trusted) for report in reports))


def _solution(fix_type: Floats) -> Integers:
    measured = np.isnan(fix_type) | np.isin(
        fix_type, (messages.FIX_2D, messages.FIX_3D, messages.FIX_WITH_DEAD_RECKONING)
    )
    return np.select(
        [measured, fix_type == messages.DEAD_RECKONING], [Solution.SATELLITE, Solution.DEAD_RECKONED], Solution.VOID
    )


def _times(source: Source, frames: Frames, pvt: pl.DataFrame) -> Floats:
    """Unix seconds from NAV-PVT's calendar, else from the time of week and the nearest message that has a date."""
    stated = _calendar_time(pvt, messages.PVT_DATE_AND_TIME_VALID)
    if np.isfinite(stated).any():
        return stated
    utc = messages.TIMEUTC.table(frames)
    week_of_utc = _week(_calendar_time(utc, messages.TIMEUTC_WEEK_AND_TIME_VALID), floats(utc, "week_ms") / 1e3)
    dated = [
        messages.SOL.table(frames).filter(_flagged("fix_flags", messages.SOL_WEEK_VALID)),
        messages.TIMEGPS.table(frames).filter(_flagged("time_flags", messages.TIMEGPS_WEEK_VALID)),
        utc.with_columns(week=week_of_utc).drop_nans("week"),
    ]
    rough_time = GPS_EPOCH_UNIX + pl.col("week") * SECONDS_PER_WEEK + pl.col("week_ms") / 1e3
    references = pl.concat(table.select("place", reference=rough_time) for table in dated).sort("place")
    if references.height:
        reference = floats(pvt.join_asof(references, on="place", strategy="nearest"), "reference")
    elif source.options.date:
        reference = np.full(pvt.height, midnight_unix(source.options.date))
    else:
        raise InputError(f"{source.name}: no UBX message gives the date. Name the UTC date with --date YYYY-MM-DD.")
    seconds_of_week = floats(pvt, "week_ms") / 1e3
    return gps_to_unix(_week(reference, seconds_of_week), seconds_of_week)


def _calendar_time(table: pl.DataFrame, valid_bits: int) -> Floats:
    clock_s = 3600 * pl.col("hour") + 60 * pl.col("minute") + pl.col("second") + pl.col("nanosecond") / 1e9
    day = midnight(*(floats(table, name) for name in ("year", "month", "day")))
    return day + floats(table, pl.when(_flagged("time_flags", valid_bits)).then(clock_s))


def _week(near_time: Floats, seconds_of_week: Floats) -> Floats:
    """The GPS week that puts a time of week nearest to a Unix time."""
    return np.round((near_time - GPS_EPOCH_UNIX - seconds_of_week) / SECONDS_PER_WEEK)


_UBX_ALONE = Reader("UBX", recognises, _read_ubx)
READER = Reader("UBX", recognises, read, read_signals)
