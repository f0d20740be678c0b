"""Cleans and joins tables of ranges: what vehicles measured of each other and of anchors."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from lanefix.core.constellations import SPEED_OF_LIGHT_MPS
from lanefix.core.tables import LINK_READINGS, RANGES
from lanefix.formats.cleaning.chronology import repair_epoch_times
from lanefix.formats.cleaning.values import blank_impossible, drop
from lanefix.formats.cleaning.vehicles import Part
from lanefix.formats.reading import NoUsableRowsError, Source
from lanefix.formats.tabular.ids import FLOAT_ID, ID_COLUMNS

_TINY = 1e-15
_FARTHEST_M = 50e3
_LONGEST_FLIGHT_S = _FARTHEST_M / SPEED_OF_LIGHT_MPS
# Radios write 0 or -1 for an exchange that failed.
_POSSIBLE = {
    **dict.fromkeys(("range_m", "sigma_range_m"), (_TINY, _FARTHEST_M)),
    **dict.fromkeys(("toa_s", "sigma_toa_s", "sigma_tdoa_s"), (_TINY, _LONGEST_FLIGHT_S)),
    **dict.fromkeys(("rss_dbm", "first_path_dbm"), (-200.0, -_TINY)),
    "tdoa_s": (-_LONGEST_FLIGHT_S, _LONGEST_FLIGHT_S),
    "bearing_deg": (-720.0, 720.0),
    "doppler_hz": (-1e6, 1e6),
    "carrier_hz": (1e6, 1e12),
    "sigma_bearing_deg": (_TINY, 360.0),
    "sigma_doppler_hz": (_TINY, 1e6),
    "sigma_rss_dbm": (_TINY, 100.0),
}


def clean_links(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """The rows that name the other end and have a possible reading, in the file's own order."""
    readings = [name for name in LINK_READINGS if name in table]
    if readings == ["tdoa_s"] and "reference" not in table:
        raise NoUsableRowsError(
            f"{source.name}: a time difference needs the anchor or vehicle that it is measured against, and no column "
            "names one. Give --column reference=HEADER."
        )
    given = len(table)
    table = drop(table, (table["other"] == "").to_numpy(), "ranges that do not name the other end", source)
    table = _blank_unreferenced(blank_impossible(table, source, _POSSIBLE), source)
    empty = table.select(pl.all_horizontal(pl.col(readings).is_null())).to_series().to_numpy()
    table = drop(table, empty, "ranges without a usable reading", source)
    if given and table.is_empty():
        raise NoUsableRowsError(
            f"{source.name}: no row has both the other end and a possible {' or '.join(readings)}. If the unit is "
            "another, name it, as in --column range_mm=HEADER or --column toa_ns=HEADER."
        )
    return repair_epoch_times(table, source)


def merge_links(parts: Sequence[Part]) -> pl.DataFrame | None:
    """Sorted by vehicle and time. A row that is given twice counts once, from its earliest `received`."""
    tables = [_without_loops(part.table, part.source).with_columns(input=number) for number, part in enumerate(parts)]
    if not any(map(len, tables)):
        return None
    table = pl.concat(tables, how="diagonal")
    columns = [name for name in RANGES.columns if name in table and table[name].count()]
    table = table.sort("vehicle", "time", *{"received"} & {*columns}, nulls_last=True, maintain_order=True)
    first = table.select(pl.struct(name for name in columns if name != "received").is_first_distinct()).to_series()
    for part, count in zip(parts, np.bincount(table["input"].filter(~first).to_numpy()), strict=False):
        part.source.ledger.dropped(part.source.name, count, "duplicate rows")
    return table.filter(first).select(columns)


def spelled_like(table: pl.DataFrame, vehicles: Iterable[str]) -> pl.DataFrame:
    """Where other logs call a vehicle 6.0, so must the links, whose own ids have lost that fraction."""
    spellings = {whole[1]: name for name in vehicles if (whole := re.fullmatch(FLOAT_ID, name))}
    return table.with_columns(pl.col(name).replace(spellings) for name in ID_COLUMNS if name in table and spellings)


def _blank_unreferenced(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    if "tdoa_s" not in table:
        return table
    referenced = (pl.col("reference") != pl.col("other")).fill_null(False) if "reference" in table else pl.lit(False)
    kept = table.with_columns(pl.when(referenced).then("tdoa_s").alias("tdoa_s"))
    count = table["tdoa_s"].count() - kept["tdoa_s"].count()
    source.ledger.repaired(source.name, count, "time differences without a reference other than `other`, left blank")
    return kept


def _without_loops(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    return drop(table, (table["vehicle"] == table["other"]).to_numpy(), "ranges from a vehicle to itself", source)
