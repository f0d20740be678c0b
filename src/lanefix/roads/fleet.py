"""From the fixes of any number of vehicles to their routes."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lanefix.core.ledger import Ledger
from lanefix.core.series import joined
from lanefix.roads.coverage import MOST_MISSES, miss_notice
from lanefix.roads.route import MatchedTrip, Route
from lanefix.roads.trace import OFF_MAP
from lanefix.roads.traces import vehicle_traces
from lanefix.roads.trips import match_trips

if TYPE_CHECKING:
    from lanefix.roads.roadmap import RoadMap

_log = logging.getLogger("lanefix")


def match_fleet(
    roads: "RoadMap", tables: Sequence[pl.DataFrame], ledger: Ledger, progress: Callable[[float], None]
) -> Route:
    """`tables` are as `read_traces` gives them."""
    vehicles: dict[str, list[MatchedTrip]] = defaultdict(list)
    done, total = 0, sum(map(len, tables))
    for table in tables:
        for vehicle, whole, stated_trip in vehicle_traces(table):
            for trace, matched in match_trips(roads.network, roads.index, whole, stated_trip):
                vehicles[vehicle].append(MatchedTrip(vehicle, len(vehicles[vehicle]) + 1, trace, matched))
                done += len(trace.lon)
                progress(done / total)
    trips = [trip for vehicle in sorted(vehicles) for trip in vehicles[vehicle]]
    return Route(roads.network, trips, tuple(ledger), announce_misses(roads, trips))


def announce_misses(roads: "RoadMap", trips: Sequence[MatchedTrip]) -> str | None:
    """Logs a notice, and returns it. Only trips that leave the map count, so that one shows among thousands."""
    astray = [trip for trip in trips if _share_off_map(trip) > MOST_MISSES]
    if not astray:
        return None
    positions = joined([trip.trace for trip in astray])
    notice = miss_notice(roads, positions.lon, positions.lat)
    if notice is None:
        return None
    if len(astray) < len(trips):
        others = f" and {len(astray) - 1:,} more" if len(astray) > 1 else ""
        notice = f"Trip {astray[0].number} of {astray[0].vehicle!r}{others}: {notice}"
    _log.warning(notice)
    return notice


def _share_off_map(trip: MatchedTrip) -> float:
    return np.count_nonzero(trip.matched.places.edge == OFF_MAP) / len(trip.trace.lon)
