"""Sorts one file's table into the kinds of `lanefix.core.tables`, and cleans each."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags
from lanefix.core.tables import ANCHORS, FIXES, ODOMETRY, PSEUDORANGES, RANGES
from lanefix.formats.cleaning.anchors import clean_anchors
from lanefix.formats.cleaning.chronology import repair_epoch_times, repair_times
from lanefix.formats.cleaning.links import clean_links
from lanefix.formats.cleaning.pseudoranges import clean_pseudoranges
from lanefix.formats.cleaning.values import clean_positions, drop
from lanefix.formats.cleaning.vehicles import fill_blank_vehicles
from lanefix.formats.reading import NoUsableRowsError, Source
from lanefix.formats.tabular.columns import unitless

_ODOMETER_NAMES = {"wheel_speed_mps": "speed_mps", unitless("wheel_speed_mps"): unitless("speed_mps")}


def split_kinds(table: pl.DataFrame, source: Source) -> dict[str, pl.DataFrame]:
    """The rows of each kind, by schema name. Columns of no schema are still there."""
    kinds: dict[str, pl.DataFrame] = {}
    for rows in _unstacked(table):
        kinds |= _cleaned(fill_blank_vehicles(rows, source), source)
    kinds = {kind: rows for kind, rows in kinds.items() if len(rows)}
    if not kinds:
        losses = [entry for entry in source.ledger if entry.source == source.name and entry.action == "dropped"]
        causes = "; ".join(f"{entry.count:,} {entry.reason}" for entry in losses)
        cause = f"no usable position or motion ({causes})" if len(table) or causes else "no rows of data"
        raise NoUsableRowsError(f"{source.name}: {cause}. Check that the device had a fix, and the export its rows.")
    return kinds


def _unstacked(table: pl.DataFrame) -> list[pl.DataFrame]:
    """Parts the ranges and the anchors from the other sheets or sections of their file."""
    marks = [table[name].is_null() for name in ("other", "anchor") if name in table]
    if not any(mark.any() for mark in marks):
        return [table]
    groups = (rows for _, rows in table.group_by(marks, maintain_order=True))
    return [rows.select(column.name for column in rows if column.count()) for rows in groups]


def _cleaned(table: pl.DataFrame, source: Source) -> dict[str, pl.DataFrame]:
    if "pseudorange_m" in table:
        return {PSEUDORANGES.name: repair_epoch_times(clean_pseudoranges(table, source), source)}
    if "other" in table:
        return {RANGES.name: clean_links(table, source)}
    if "anchor" in table:
        return {ANCHORS.name: clean_anchors(table, source)}
    return _fixes_and_odometry(table, source)


def _fixes_and_odometry(table: pl.DataFrame, source: Source) -> dict[str, pl.DataFrame]:
    pairs = [pair for pair in (("lat", "lon"), ("easting", "northing")) if all(name in table for name in pair)]
    placed = np.isfinite(table[pairs[0][0]].to_numpy()) if pairs else np.zeros(len(table), dtype=np.bool_)
    if _speed_is_the_odometers(table, placed, bool(pairs)):
        table = table.rename({new: old for old, new in _ODOMETER_NAMES.items()}, strict=False)
    measured = np.zeros(len(table), dtype=np.bool_)
    for name in {"wheel_speed_mps", "yaw_rate_radps"} & set(table.columns):
        measured |= np.isfinite(table[name].to_numpy())

    kinds = {}
    if pairs:
        kinds[FIXES.name] = clean_positions(table.filter(placed | ~measured) if measured.any() else table, source)
    else:
        drop(table, ~measured, "rows without a readable speed or yaw rate", source)
    if measured.any():
        kinds[ODOMETRY.name] = _odometry(table.filter(measured))
    return {kind: repair_times(rows, source) if "time" in rows else rows for kind, rows in kinds.items()}


def _speed_is_the_odometers(table: pl.DataFrame, placed: Flags, has_positions: bool) -> bool:
    """A plain speed is the receiver's, unless there is no receiver or it goes on with the gyro between fixes."""
    if "speed_mps" not in table or "wheel_speed_mps" in table:
        return False
    if not has_positions:
        return True
    return "yaw_rate_radps" in table and bool(np.isfinite(table["speed_mps"].to_numpy()[~placed]).any())


def _odometry(table: pl.DataFrame) -> pl.DataFrame:
    table = table.drop("lat", "lon", *_ODOMETER_NAMES.values(), strict=False).rename(_ODOMETER_NAMES, strict=False)
    if "reversing" in table and "speed_mps" in table:
        speed = pl.col("speed_mps")
        table = table.with_columns(pl.when("reversing").then(-speed.abs()).otherwise(speed))
    return table
