"""From the tables of any number of vehicles to their trajectories."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.core.series import stretches
from lanefix.core.tables import ANCHORS, FIXES, RANGES, Schema
from lanefix.positioning.cooperative.links import Links
from lanefix.positioning.journey import Journey, Unplaced
from lanefix.positioning.method import Method
from lanefix.positioning.profiles import PROFILES
from lanefix.positioning.raw import RAW_KINDS, Raw
from lanefix.positioning.settings import Settings
from lanefix.positioning.snapshot_mode import tabulate_snapshots
from lanefix.positioning.solution import Solution, Tabulator
from lanefix.positioning.vehicle import LATEST_S, Vehicle
from lanefix.ranging.readings import link_readings
from lanefix.roads.fleet import announce_misses
from lanefix.roads.route import MatchedTrip, Route
from lanefix.satellites import Orbits

LOCATING_KINDS = (FIXES.name, RANGES.name, *RAW_KINDS)

_NAMES = "vehicle", "other", "anchor"
_NEARBY_S = 10.0
_ENOUGH_COVERED = 0.9


def locate_fleet(
    tables: Mapping[str, pl.DataFrame], settings: Settings, ledger: Ledger, progress: Callable[[float], None]
) -> Solution:
    """`tables` are as the readers give them."""
    method, tabulator, links = Method(settings.causal, progress), Tabulator(), None
    anchors = tables.get(ANCHORS.name)
    if anchors is not None and RANGES.name not in tables:
        ledger.dropped(ANCHORS.name, len(anchors), "anchors, since no ranges were given")
    if settings.mode == "snapshot" and tables.keys().isdisjoint(RAW_KINDS):
        from lanefix.positioning.link_snapshots import tabulate_link_snapshots  # SciPy is slow to import.

        readings = link_readings(tables[RANGES.name], ledger, False, settings.path_loss)
        ledger.dropped("odometry", len(tables.get("odometry", ())), "odometry rows, which snapshot mode does not use")
        fixes, height_m = tables.get(FIXES.name), settings.height_m
        tabulate_link_snapshots(readings, anchors, fixes, ledger, tabulator, height_m=height_m, policy=settings.policy)
        journeys: Iterable[Journey] = ()
    elif settings.mode != "snapshot" and (RANGES.name in tables or not PROFILES[settings.profile].on_roads):
        from lanefix.positioning.cooperative.cooperation import cooperate

        fleet = _links(tables, settings, ledger)
        trips = list(_trips(tables, fleet, settings, method.part(0.0, 0.5), ledger, tabulator))
        known = _NO_ANCHORS if anchors is None else anchors
        journeys, links = cooperate(trips, fleet, known, settings, method.part(0.5, 1.0), ledger)
    else:
        journeys = (
            one for one in _trips(tables, None, settings, method, ledger, tabulator) if isinstance(one, Journey)
        )
    routes = _tabulate(journeys, settings, tabulator)
    if not len(tabulator):
        causes = [str(entry) for entry in ledger if entry.action == "dropped"]
        raise InputError(f"No position can be given. {'; '.join(causes[-2:])}")
    solution, roads = tabulator.solution(list(ledger)), settings.roads
    if RANGES.name in tables:
        solution = replace(solution, links=links, anchors=anchors)
    if roads is None:
        return solution
    route, notice = Route(roads.network, routes).legs, announce_misses(roads, routes)
    return replace(solution, ledger=roads.ledger + solution.ledger, route=route, notice=notice)


def _no_rows(schema: Schema) -> pl.DataFrame:
    return pl.DataFrame(
        schema={name: pl.String if name in _NAMES else pl.Float64 for name in ("vehicle", *schema.needs)}
    )


_NO_FIXES, _NO_RANGES, _NO_ANCHORS = map(_no_rows, (FIXES, RANGES, ANCHORS))


def _links(tables: Mapping[str, pl.DataFrame], settings: Settings, ledger: Ledger) -> Links:
    ranges = tables.get(RANGES.name, _NO_RANGES)
    ranges = ranges if settings.causal else ranges.drop("received", strict=False)
    readings = link_readings(ranges, ledger, settings.causal, settings.path_loss)
    timely = readings.filter(pl.col("received") <= pl.col("time") + LATEST_S)
    ledger.dropped(RANGES.name, len(readings) - len(timely), f"readings received over {LATEST_S:.0f} s late")
    return Links.of(timely, keep_strengths=settings.policy is not None)


def _trips(
    tables: Mapping[str, pl.DataFrame],
    links: Links | None,
    settings: Settings,
    method: Method,
    ledger: Ledger,
    tabulator: Tabulator,
) -> Iterator[Journey | Unplaced]:
    """Every vehicle's trips, by its own sensors. Snapshots go straight to the tabulator."""
    vehicles, anchors = _by_vehicle(tables), set(tables.get(ANCHORS.name, _NO_ANCHORS)["anchor"])
    if both := sorted(name for name in anchors & vehicles.keys() if vehicles[name].keys() != {RANGES.name}):
        raise InputError(f"{both[0]!r} is both an anchor and a vehicle. Rename one of them.")
    # A tag that is only ever heard is a vehicle too, and an anchor that listens is none.
    names = sorted((vehicles.keys() | set(() if links is None else links.seats)) - anchors)
    orbits = Orbits.of(tables) if any(kind in tables for kind in RAW_KINDS) else None
    shares = np.cumsum([0, *(1 + sum(map(len, vehicles.get(name, {}).values())) for name in names)])
    for name, (begin, end) in zip(names, pairwise(shares / max(shares[-1], 1)), strict=True):
        rows, link_times = vehicles.get(name, {}), np.empty(0) if links is None else links.times_of(name)
        raw = _raw_to_use(name, rows, orbits, settings, ledger) if orbits else None
        if raw is not None and settings.mode == "snapshot":
            for kind, what in ("odometry", "odometry rows"), (RANGES.name, "ranges"):
                ledger.dropped(name, len(rows.get(kind, ())), f"{what}, which snapshot mode does not use")
            tabulate_snapshots(name, raw, ledger, tabulator)
        elif raw is not None or (settings.mode != "snapshot" and (FIXES.name in rows or len(link_times))):
            vehicle = Vehicle(name, method.part(begin, end), settings, link_times, ledger, tabulator)
            fixes = rows.get(FIXES.name, _NO_FIXES) if raw is None else raw.fixes(name)
            yield from vehicle.locate(fixes, raw.ranges if raw else None, rows.get("odometry", _NO_FIXES))
        else:
            unused = sum(len(table) for kind, table in rows.items() if kind not in RAW_KINDS)
            ledger.dropped(name, unused, "rows of a vehicle with nothing to locate it by")
        method.progress(end)


def _tabulate(journeys: Iterable[Journey], settings: Settings, tabulator: Tabulator) -> list[MatchedTrip]:
    """Corrects each by the map, if there is one, and returns their routes."""
    routes, counts = [], Counter[str]()
    for journey in journeys:
        name, trip, lanes = journey.vehicle, journey.trip, list[pl.Series]()
        counts[name] += 1
        if (roads := settings.roads) is not None:
            from lanefix.positioning.on_road.correction import follow_roads

            on_road = follow_roads(roads, trip.track, trip.reckoned, journey.silence_s, settings.causal)
            trip, lanes = replace(trip, track=on_road.track), on_road.columns
            routes.append(MatchedTrip(name, counts[name], on_road.trace, on_road.matched))
        totals = {"distance_m": float(trip.track.steps_m() @ trip.slope_factor), "fix_sigma_m": journey.fix_sigma_m}
        tabulator.add_trip(name, counts[name], trip, journey.measured, journey.shown, totals, lanes)
    return routes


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
