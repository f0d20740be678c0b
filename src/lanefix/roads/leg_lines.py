"""The line on the ground of each leg of a route."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.geodesy import offset_m
from lanefix.core.series import spans
from lanefix.roads.geometry import places_on
from lanefix.roads.network import Network
from lanefix.roads.trace import OFF_MAP, Legs, Trace

_SAME_PLACE_M = 1e-3


class Vertices(NamedTuple):
    leg: Integers
    lon: Floats
    lat: Floats


def leg_lines(network: Network, trace: Trace, legs: Legs, trip: Integers) -> Vertices:
    """The vertices of all legs in driving order, where `trip` tells which legs belong together.

    A leg off the map runs through its fixes, from the end of the leg before it to the start of the next.
    """
    on_map = np.flatnonzero(legs.edge != OFF_MAP)
    starts, ends = (
        Vertices(on_map, *places_on(network, legs.edge[on_map], along_m[on_map])[:2])
        for along_m in (legs.from_m, legs.to_m)
    )
    pieces = (
        _lent(ends, +1, legs, trip),
        starts,
        _bends(network, legs, on_map),
        _fixes(trace, legs),
        ends,
        _lent(starts, -1, legs, trip),
    )
    leg, lon, lat = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(leg, kind="stable")
    order = np.repeat(order, np.where(np.bincount(leg)[leg[order]] == 1, 2, 1))  # A line needs two vertices.
    return Vertices(leg[order], lon[order], lat[order])


def lengths_m(lines: Vertices, legs: Legs) -> Floats:
    steps_m = np.hypot(*offset_m(lines.lat[:-1], lines.lon[:-1], lines.lat[1:], lines.lon[1:]))
    drawn_m = np.bincount(lines.leg[1:], steps_m * (np.diff(lines.leg) == 0), len(legs.edge))
    return np.where(legs.edge == OFF_MAP, drawn_m, legs.to_m - legs.from_m)


def _bends(network: Network, legs: Legs, on_map: Integers) -> Vertices:
    """The map's own vertices between each leg's ends."""
    geometry, link = network.geometry, legs.edge[on_map] >> 1
    owner, vertex = spans(geometry.first[link], geometry.first[link + 1])
    leg, link = on_map[owner], link[owner]
    backwards = legs.edge[leg] & 1 == 1
    vertex = np.where(backwards, geometry.first[link + 1] - 1 - (vertex - geometry.first[link]), vertex)
    along_m = np.where(backwards, network.graph.length_m[link] - geometry.along_m[vertex], geometry.along_m[vertex])
    between = (along_m > legs.from_m[leg] + _SAME_PLACE_M) & (along_m < legs.to_m[leg] - _SAME_PLACE_M)
    return Vertices(leg[between], geometry.lon[vertex[between]], geometry.lat[vertex[between]])


def _fixes(trace: Trace, legs: Legs) -> Vertices:
    off_map = np.flatnonzero(legs.edge == OFF_MAP)
    owner, row = spans(legs.first_row[off_map], np.append(legs.first_row, len(trace.lon))[off_map + 1])
    return Vertices(off_map[owner], trace.lon[row], trace.lat[row])


def _lent(vertices: Vertices, step: int, legs: Legs, trip: Integers) -> Vertices:
    """Those of `vertices` whose neighbour, `step` legs on in the same trip, is off the map: as that neighbour's."""
    neighbour = np.clip(vertices.leg + step, 0, len(trip) - 1)
    wanted = (legs.edge[neighbour] == OFF_MAP) & (trip[neighbour] == trip[vertices.leg])
    return Vertices(neighbour[wanted], vertices.lon[wanted], vertices.lat[wanted])
