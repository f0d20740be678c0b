"""The place on an edge that best explains a position."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.index import Edge, Roads
from lanefix.roads.matching.plane import Plane, norm, on_plane
from lanefix.roads.matching.rows import Row


class Precision(NamedTuple):
    """An inverse covariance."""

    east: float
    north: float
    east_north: float


class Stretch(NamedTuple):
    """The part of an edge to look on, and what is expected of the place besides nearness to the position."""

    edge: int
    from_m: float
    to_m: float
    per_detour_m: float  # the cost of each metre by which the way there from `from_m` is not straight at the position
    expected_m: float  # where the speeds put the vehicle,
    expected_precision: float  # and how firmly


class Foot(NamedTuple):
    along_m: float
    east_m: float  # from the position
    north_m: float
    misfit: float  # the squared Mahalanobis distance
    heads_east: float  # the unit vector along the edge
    heads_north: float


@jitable
def whole_edge(roads: Roads, edge: int) -> Stretch:
    return Stretch(edge, 0.0, roads.edges[edge].length_m, 0.0, 0.0, 0.0)


@jitable
def precision_of(row: Row, edge: Edge) -> Precision:
    """Of a position about the drawn line of the edge that the vehicle is on."""
    east, north = row.east_m2 + edge.variance_m2, row.north_m2 + edge.variance_m2
    scale = 1 / (east * north - row.east_north_m2**2)
    return Precision(north * scale, east * scale, -row.east_north_m2 * scale)


@jitable
def project(roads: Roads, stretch: Stretch, plane: Plane, precision: Precision) -> Foot:
    """The best place on a stretch for the position at the plane's origin."""
    length_m = roads.edges[stretch.edge].length_m
    backward = stretch.edge % 2 == 1
    vertex, last = _segment_at(roads, stretch.edge, length_m - stretch.from_m if backward else stretch.from_m)
    east, north = on_plane(plane, roads.lon[vertex], roads.lat[vertex])
    start_m = length_m - roads.along_m[vertex] if backward else roads.along_m[vertex]
    best, least = Foot(stretch.from_m, east, north, math.inf, 0.0, 1.0), math.inf
    while True:
        vertex += -1 if backward else 1
        next_east, next_north = on_plane(plane, roads.lon[vertex], roads.lat[vertex])
        end_m = length_m - roads.along_m[vertex] if backward else roads.along_m[vertex]
        per_m = 1 / max(end_m - start_m, 1e-9)
        heads = (next_east - east) * per_m, (next_north - north) * per_m
        foot = _foot_on_segment(stretch, precision, (east, north), heads, start_m, end_m)
        way_m = foot.along_m + norm(foot.east_m, foot.north_m)
        cost = (foot.misfit + stretch.expected_precision * (foot.along_m - stretch.expected_m) ** 2) / 2
        cost += stretch.per_detour_m * way_m
        if cost < least:
            best, least = foot, cost
        if vertex == last or end_m >= stretch.to_m or stretch.per_detour_m * end_m > least:
            return best
        east, north, start_m = next_east, next_north, end_m


@jitable
def _segment_at(roads: Roads, edge: int, along_link_m: float) -> tuple[int, int]:
    """The vertex at which an edge enters the segment that holds a place, and the edge's last vertex."""
    first, last = roads.first_vertex[edge // 2], roads.first_vertex[edge // 2 + 1] - 1
    low, high = first, last
    while high - low > 1:
        middle = (low + high) // 2
        if roads.along_m[middle] <= along_link_m:
            low = middle
        else:
            high = middle
    return (high, first) if edge % 2 == 1 else (low, last)


@jitable
def _foot_on_segment(
    stretch: Stretch,
    precision: Precision,
    start: tuple[float, float],
    heads: tuple[float, float],
    start_m: float,
    end_m: float,
) -> Foot:
    weighted_east = precision.east * heads[0] + precision.east_north * heads[1]
    weighted_north = precision.east_north * heads[0] + precision.north * heads[1]
    pull = stretch.expected_precision * (stretch.expected_m - start_m)
    pull -= weighted_east * start[0] + weighted_north * start[1]
    stiffness = stretch.expected_precision + weighted_east * heads[0] + weighted_north * heads[1]
    along_m = start_m + pull / max(stiffness, 1e-30)
    along_m = min(max(along_m, start_m, stretch.from_m), end_m, stretch.to_m)
    east, north = start[0] + (along_m - start_m) * heads[0], start[1] + (along_m - start_m) * heads[1]
    misfit = precision.east * east**2 + 2 * precision.east_north * east * north + precision.north * north**2
    return Foot(along_m, east, north, misfit, heads[0], heads[1])
