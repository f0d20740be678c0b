"""Snapshot mode: each raw epoch's own solution is a row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from lanefix.core.ledger import Ledger
from lanefix.core.trips import trip_starts
from lanefix.estimation.robust import REJECTED
from lanefix.positioning.fusion import Calibration
from lanefix.positioning.method import Method
from lanefix.positioning.noise import FixNoise
from lanefix.positioning.point import follow_fixes
from lanefix.positioning.raw import Raw, signal_table
from lanefix.positioning.readings import Fixes
from lanefix.positioning.solution import USED, Tabulator
from lanefix.positioning.track import Track
from lanefix.positioning.trip import Trip

_STANDING_MPS = 0.3


def tabulate_snapshots(vehicle: str, raw: Raw, ledger: Ledger, tabulator: Tabulator) -> None:
    table = raw.fixes(vehicle)
    ledger.dropped(vehicle, len(raw.ranges.time) - len(table), "epochs with too few sound satellites for a position")
    doubted = np.count_nonzero(raw.snapshots.weight < REJECTED)
    ledger.dropped(vehicle, doubted, "ranges that look reflected or faulty, or are of those epochs")
    tabulator.add_fixes(table, np.full(len(table), USED))
    tabulator.add_signals(signal_table(vehicle, raw.ranges, raw.snapshots.residual_m, raw.snapshots.weight))
    tabulate_positions(vehicle, table, tabulator, ("satellites", "hdop", "pdop"))


def tabulate_positions(vehicle: str, table: pl.DataFrame, tabulator: Tabulator, qualities: Sequence[str] = ()) -> None:
    """Each row of a table of fixes with `corr_en` goes into the trajectory as it is, with its `qualities` columns."""
    time = table["time"].to_numpy()
    for number, (first, last) in enumerate(pairwise([*np.searchsorted(time, trip_starts([time])), len(time)]), 1):
        rows = table[first:last]
        fixes, ones = Fixes.of(rows), np.ones(len(rows))
        east, north = rows["sigma_east_m"].to_numpy(), rows["sigma_north_m"].to_numpy()
        covariance = np.column_stack([east**2, north**2, rows["corr_en"].to_numpy() * east * north])
        standing = fixes.speed < _STANDING_MPS
        (lon, lat), heading = fixes.place.T, np.where(standing, np.nan, fixes.course)
        track = Track(fixes.time, lon, lat, covariance, fixes.speed, heading, ones, standing)
        trip = Trip(track, fixes.height, ones, ones < 0, ones, Calibration())
        totals = {"distance_m": _distance_m(track, fixes), "fix_sigma_m": float(np.median(fixes.sigma))}
        tabulator.add_trip(vehicle, number, trip, ones > 0, slice(None), totals, rows.select(qualities))


def _distance_m(track: Track, fixes: Fixes) -> float:
    """With no Doppler speed, the steps between snapshots would add up their noise, so they are smoothed first."""
    if np.isnan(track.speed).mean() > 0.02:
        track, _ = follow_fixes(fixes, FixNoise.of(fixes, causal=False), fixes.time, Method(causal=False))
    return float(track.steps_m().sum())
