"""Snapshot mode for ranges: each epoch's own solution is a row."""

import numpy as np
import polars as pl

from lanefix.core.ledger import Ledger
from lanefix.core.series import stretches
from lanefix.positioning.link_epochs import has_known_ends, placed_readings
from lanefix.positioning.link_graphs import graph_positions
from lanefix.positioning.link_places import fix_places, nearest_in_time
from lanefix.positioning.link_positions import link_positions
from lanefix.positioning.snapshot_mode import tabulate_positions
from lanefix.positioning.solution import USED, Tabulator
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.multilateration import DISTANCE_KINDS

_EPOCH = ["vehicle", "time"]


def tabulate_link_snapshots(
    readings: pl.DataFrame,
    anchors: pl.DataFrame | None,
    fixes: pl.DataFrame | None,
    ledger: Ledger,
    tabulator: Tabulator,
    *,
    height_m: float | None = None,
    policy: Policy | None = None,
) -> None:
    """Tabulate every vehicle that has `link_readings` or fixes, and the fixes themselves.

    An epoch is solved from its links to anchors and to vehicles with a fix at that time, and joined with the vehicle's
    own fix. Failing that, it is solved in the relative graph of that time. Fixes that took no part are rows too.
    """
    unused = len(readings) - readings["kind"].is_in(DISTANCE_KINDS).sum()
    ledger.dropped("ranges", unused, "bearings and Doppler shifts, which snapshot mode does not use")
    places = fix_places(fixes)
    rows = placed_readings(readings, anchors, places, height_m)
    if rows.select((pl.col("own_height_m").is_null() & (pl.col("other_variance_east") == 0)).any()).item():
        ledger.assumed("ranges", "vehicles of unknown height to be level with the anchors (--height gives it)")
    located, doubtful = link_positions(rows.filter(has_known_ends()), policy)
    located = pl.concat([located, *graph_positions(rows, located)])
    located = pl.concat([located, _fixes_alone(places, located)]).sort(_EPOCH)
    lost = rows.filter(pl.col("own_lat").is_null()).select(_EPOCH).unique().join(located, on=_EPOCH, how="anti")
    _count(
        lost.join(doubtful, on=_EPOCH, how="semi"),
        ledger,
        "epochs whose links disagree, or fit two places about as well",
    )
    _count(lost.join(doubtful, on=_EPOCH, how="anti"), ledger, "epochs with too few links to known places")
    if len(located):
        given = located[:0] if fixes is None else fixes
        tabulator.add_fixes(given, np.full(len(given), USED))
        for vehicle, own in stretches(located["vehicle"]):
            tabulate_positions(vehicle, located[own], tabulator)


def _fixes_alone(places: pl.DataFrame, located: pl.DataFrame) -> pl.DataFrame:
    """The fixes that have no part in a located epoch."""
    near = nearest_in_time(places, located.select(_EPOCH).sort("time"))
    sigmas = {f"sigma_{axis}_m": pl.col(f"variance_{axis}").sqrt() for axis in ("east", "north")}
    return near.filter(pl.col("time_right").is_null()).with_columns(**sigmas, corr_en=0.0).select(located.columns)


def _count(lost: pl.DataFrame, ledger: Ledger, reason: str) -> None:
    for vehicle, count in lost["vehicle"].value_counts().sort("vehicle").rows():
        ledger.dropped(vehicle, count, reason)
