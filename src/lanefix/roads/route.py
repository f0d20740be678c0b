"""What the matcher found, as tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Integers
from lanefix.core.ledger import Entry
from lanefix.core.series import Columns, as_datetimes, joined, table_of
from lanefix.roads.geometry import places_on
from lanefix.roads.leg_lines import leg_lines, lengths_m
from lanefix.roads.network import WRONG_WAY, Network
from lanefix.roads.trace import OFF_MAP, Matched, Trace

DOUBTFUL = 0.8  # A leg that is less probable is shown and counted as doubtful.


class MatchedTrip(NamedTuple):
    vehicle: str
    number: int
    trace: Trace
    matched: Matched


@dataclass(frozen=True, eq=False)
class Route:
    """The roads that vehicles took. The tables are made when first asked for, in order of vehicle and driving.

    ledger: every record dropped or repaired, and every assumption made.
    notice: what to tell the user, if positions miss the map.
    """

    network: Network = field(repr=False)
    trips: Sequence[MatchedTrip] = field(repr=False)
    ledger: tuple[Entry, ...] = ()
    notice: str | None = None

    @cached_property
    def legs(self) -> pl.DataFrame:
        """A row for each piece of road between junctions, and for each stretch on no mapped road.

        vehicle, trip, way_id, name, off_map, entered, left, length_m, speed_mps, probability, wrong_way,
        and the line as the lists lon and lat.
        """
        network, counts = self.network, [len(trip.matched.legs.edge) for trip in self.trips]
        first_rows = np.cumsum([0, *(len(trip.trace.lon) for trip in self.trips[:-1])])
        legs = joined([trip.matched.legs for trip in self.trips])
        legs = legs._replace(first_row=legs.first_row + np.repeat(first_rows, counts))
        lines = leg_lines(network, joined([trip.trace for trip in self.trips]), legs, _numbered(counts))
        length_m, duration_s = lengths_m(lines, legs), legs.left - legs.entered
        columns: Columns = {
            **self._owners(counts),
            **_ways(network, legs.edge),
            "entered": as_datetimes(legs.entered),
            "left": as_datetimes(legs.left),
            "length_m": length_m,
            "speed_mps": length_m / np.where(duration_s > 0, duration_s, np.nan),
            "probability": legs.probability,
            "wrong_way": (legs.edge != OFF_MAP) & (network.graph.access[legs.edge] == WRONG_WAY),
        }
        drawn = table_of(lines._asdict()).group_by("leg", maintain_order=True).agg("lon", "lat")
        return table_of(columns).hstack(drawn.drop("leg"))

    @cached_property
    def places(self) -> pl.DataFrame:
        """A row for each fix: where on the road it was, or where it was given if that is off the map.

        vehicle, trip, time, lat, lon, way_id, name, off_map, probability, and the fix itself as fix_lat and fix_lon.
        """
        trace, places = joined([trip.trace for trip in self.trips]), joined([t.matched.places for t in self.trips])
        on_map, lon, lat = places.edge != OFF_MAP, trace.lon.copy(), trace.lat.copy()
        lon[on_map], lat[on_map], _ = places_on(self.network, places.edge[on_map], places.along_m[on_map])
        columns: Columns = {
            **self._owners([len(trip.trace.lon) for trip in self.trips]),
            "time": as_datetimes(trace.time),
            "lat": lat,
            "lon": lon,
            **_ways(self.network, places.edge),
            "probability": places.probability,
            "fix_lat": trace.lat,
            "fix_lon": trace.lon,
        }
        return table_of(columns)

    def figures(self) -> dict[str, Any]:
        """The totals over all vehicles."""
        return {
            "vehicles": len({trip.vehicle for trip in self.trips}),
            "trips": len(self.trips),
            "fixes": sum(len(trip.trace.lon) for trip in self.trips),
            "fixes_off_map": sum(int((trip.matched.places.edge == OFF_MAP).sum()) for trip in self.trips),
            "legs": len(self.legs),
            **route_lengths(self.legs),
        }

    def _owners(self, counts: Sequence[int]) -> Columns:
        """The vehicle and trip of each row, given how many rows each trip has."""
        rows = _numbered(counts)
        return {
            "vehicle": pl.Series([trip.vehicle for trip in self.trips], dtype=pl.String)[rows],
            "trip": np.array([trip.number for trip in self.trips], np.int32)[rows],
        }


def route_lengths(legs: pl.DataFrame) -> dict[str, float]:
    """The whole distance, and the parts of it that deserve a look."""
    length_m = pl.col("length_m")
    totals = legs.select(
        distance_m=length_m.sum(),
        off_map_m=length_m.filter("off_map").sum(),
        doubtful_m=length_m.filter(~pl.col("off_map") & (pl.col("probability") < DOUBTFUL)).sum(),
        wrong_way_m=length_m.filter("wrong_way").sum(),
    )
    return totals.row(0, named=True)


def way_names(network: Network, ways: Iterable[int]) -> pl.Series:
    """Null for a way that has none."""
    letters, first = network.ways.names, network.ways.first_letter
    return pl.Series([letters[first[way] : first[way + 1]].tobytes().decode() or None for way in ways], dtype=pl.String)


def _numbered(counts: Sequence[int]) -> Integers:
    return np.repeat(np.arange(len(counts)), counts)


def _ways(network: Network, edge: Integers) -> Columns:
    off_map = edge == OFF_MAP
    ways, which = np.unique(network.graph.way[edge >> 1], return_inverse=True)
    rows = pl.Series(which).scatter(np.flatnonzero(off_map), None)
    return {
        "way_id": pl.Series(network.ways.id[ways]).gather(rows),
        "name": way_names(network, ways).gather(rows),
        "off_map": off_map,
    }
