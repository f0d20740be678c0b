"""From the tables of any number of vehicles to their trajectories."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.core.series import stretches
from lanefix.positioning.method import Method
from lanefix.positioning.raw import RAW_KINDS, Raw
from lanefix.positioning.snapshot_mode import tabulate_snapshots
from lanefix.positioning.solution import Solution, Tabulator
from lanefix.positioning.vehicle import Vehicle
from lanefix.roads.fleet import announce_misses
from lanefix.roads.roadmap import RoadMap
from lanefix.roads.route import Route
from lanefix.satellites import Orbits

Mode = Literal["smooth", "causal", "snapshot"]
RECEIVER_KINDS = ("fixes", *RAW_KINDS)

_NO_ROWS = pl.DataFrame(schema={"time": pl.Float64})
_NEARBY_S = 10.0
_ENOUGH_COVERED = 0.9


@dataclass(frozen=True)
class Settings:
    mode: Mode = "smooth"
    rate_hz: float | None = None  # rows on a regular grid
    systems: str | None = None  # letters such as "GC"
    height_m: float | None = None  # known, for snapshots
    roads: RoadMap | None = None


def locate_fleet(
    tables: Mapping[str, pl.DataFrame], settings: Settings, ledger: Ledger, progress: Callable[[float], None]
) -> Solution:
    """`tables` are as the readers give them."""
    vehicles, tabulator = _by_vehicle(tables), Tabulator()
    orbits = Orbits.of(tables) if any(kind in tables for kind in RAW_KINDS) else None
    shares = np.cumsum([0, *(sum(map(len, rows.values())) for rows in vehicles.values())])
    for (name, rows), (begin, end) in zip(vehicles.items(), pairwise(shares / shares[-1]), strict=True):
        raw = _raw_to_use(name, rows, orbits, settings, ledger) if orbits else None
        if raw is not None and settings.mode == "snapshot":
            ledger.dropped(name, len(rows.get("odometry", ())), "odometry rows, which snapshot mode does not use")
            tabulate_snapshots(name, raw, ledger, tabulator)
        elif raw is not None or ("fixes" in rows and settings.mode != "snapshot"):
            method = Method(settings.mode == "causal", progress).part(begin, end)
            vehicle = Vehicle(name, method, settings.rate_hz, settings.roads, ledger, tabulator)
            fixes = rows["fixes"] if raw is None else raw.fixes(name)
            vehicle.locate(fixes, raw.ranges if raw else None, rows.get("odometry", _NO_ROWS))
        else:
            unused = sum(len(table) for kind, table in rows.items() if kind not in RAW_KINDS)
            ledger.dropped(name, unused, "rows of a vehicle with nothing to locate it by")
        progress(end)
    if not len(tabulator):
        causes = [str(entry) for entry in ledger if entry.action == "dropped"]
        raise InputError(f"No position can be given. {'; '.join(causes[-2:])}")
    solution, roads, trips = tabulator.solution(list(ledger)), settings.roads, tabulator.routes
    if roads is None:
        return solution
    route, notice = Route(roads.network, trips).legs, announce_misses(roads, trips)
    return replace(solution, ledger=roads.ledger + solution.ledger, route=route, notice=notice)


def _by_vehicle(tables: Mapping[str, pl.DataFrame]) -> dict[str, dict[str, pl.DataFrame]]:
    """Each vehicle's rows of each kind, as slices that share the sorted tables' memory."""
    vehicles: dict[str, dict[str, pl.DataFrame]] = defaultdict(dict)
    for kind, table in tables.items():
        if "vehicle" in table.columns:
            for name, rows in stretches(table["vehicle"]):
                vehicles[name][kind] = table[rows]
    return dict(sorted(vehicles.items()))


def _raw_to_use(
    name: str, rows: Mapping[str, pl.DataFrame], orbits: Orbits, settings: Settings, ledger: Ledger
) -> Raw | None:
    """A receiver's fixes come from its raw measurements, so only one of the two may count: the raw, if they serve."""
    count = sum(len(rows.get(kind, ())) for kind in RAW_KINDS)
    if not count:
        return None
    has_choice = "fixes" in rows and settings.mode != "snapshot" and settings.systems is None
    try:
        raw = Raw.of(rows, orbits, settings.systems, settings.height_m, ledger)
    except InputError as lack:
        if not has_choice:
            raise
        ledger.dropped(name, count, f"raw signals, in favour of the fixes: {str(lack).removeprefix(f'{name}: ')}")
        return None
    solved = raw.ranges.time[raw.snapshots.solved]
    if has_choice:
        time = rows["fixes"]["time"].to_numpy()
        covered = np.searchsorted(solved, time - _NEARBY_S) < np.searchsorted(solved, time + _NEARBY_S)
        if covered.mean() < _ENOUGH_COVERED:
            ledger.dropped(
                name, count, f"raw signals, in favour of the fixes: they cover {covered.mean():.0%} of those"
            )
            return None
    if not len(solved):
        ledger.dropped(name, count, "raw signals: no epoch has four satellites with orbits (add navigation files)")
        return None
    ledger.dropped(name, len(rows.get("fixes", ())), "of the receiver's own fixes, since its raw signals are used")
    return raw
