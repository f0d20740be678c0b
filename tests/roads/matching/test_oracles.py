"""The search and the spatial index against SciPy and Shapely, and the probabilities against simulated truth."""

import numpy as np
import pytest
import shapely
from roads.matching.sketches import along, grid, length_m, noise, wander
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from lanefix.roads.matching import match_trace, near_roads
from lanefix.roads.matching.model import Model


@pytest.mark.parametrize("origin", [(8.5, 47.4), (180, 0), (-179.999, 70)])
@pytest.mark.parametrize("radius_m", [5, 60, 700])
def test_nearness_is_shapelys(sketch, rng, origin, radius_m):
    lines = noise(rng, 20, 900)[:, None] + np.cumsum(noise(rng, 80, 200).reshape(20, 4), axis=1)
    roads, places = sketch(dict(enumerate(map(tuple, lines), 1)), origin=origin), noise(rng, 3000, 1500)
    drawn = shapely.multilinestrings(np.stack([lines.real, lines.imag], axis=2))
    distance_m = shapely.distance(drawn, shapely.points(places.real, places.imag))
    trace, clear = roads.trace(places), np.abs(distance_m - radius_m) > 0.1 + radius_m / 1000
    near = near_roads(roads.network, roads.index, trace.lon, trace.lat, radius_m)
    assert near[clear].tolist() == (distance_m < radius_m)[clear].tolist()
    assert 0 < near.mean() < 1


def test_no_road_is_near_a_position_off_the_globe_or_at_a_pole(sketch):
    roads, lon, lat = sketch({1: (0, 100)}), np.array([8.5, 47.4, np.nan, 0]), np.array([47.4, 120, 0, 90])
    assert near_roads(roads.network, roads.index, lon, lat, 50).tolist() == [True, False, False, False]


def test_with_free_turns_the_way_between_two_fixes_is_dijkstras(sketch, rng):
    corners = 1000 * (rng.random(150) + 1j * rng.random(150)) * 3
    triangles = Delaunay(np.column_stack([corners.real, corners.imag])).simplices
    start, end = np.unique(np.sort(np.concatenate([triangles[:, :2], triangles[:, 1:]])), axis=0).T
    roads = sketch({way: (corners[a], corners[b]) for way, (a, b) in enumerate(zip(start, end, strict=True), 1)})
    shortest_m = dijkstra(coo_array((np.abs(corners[start] - corners[end]), (start, end)), (150, 150)), directed=False)
    for a, b in rng.integers(0, 150, (50, 2)):
        trace = roads.trace(corners[[a, b]], time=[0, 600], sigma_m=0.1)
        matched = match_trace(roads.network, roads.index, trace, Model(turn=0.0, sharp_turn=0.0))
        assert length_m(matched) == pytest.approx(shortest_m[a, b], abs=1)


@pytest.mark.parametrize(("interval_s", "lag_s"), [(1, 0), (10, 0), (20, np.inf), (40, np.inf)])
def test_probabilities_are_calibrated_in_a_simulated_town(sketch, rng, interval_s, lag_s):
    roads, corners = sketch(grid(30)), wander(rng, 30, 3000)
    true = along(*corners)[3:]
    time = np.arange(0, len(true), interval_s)
    trace = roads.trace((true + noise(rng, len(true), 5, 0.95))[time], time=time)
    legs = roads.stream(lag_s).finish(trace).legs
    geometry, link = roads.network.geometry, legs.edge >> 1
    east, north = roads.plane(geometry.lon, geometry.lat)
    vertices = np.round(east) + 1j * np.round(north)
    tail, head = (vertices[geometry.first[link] + (legs.edge + end) % 2] for end in (0, 1))
    block = (legs.entered[:, None] // 10 + np.arange(-4, 5)).clip(0, len(corners) - 2).astype(int)
    right = ((corners[block] == tail[:, None]) & (corners[block + 1] == head[:, None])).any(axis=1)
    assert legs.probability.mean() == pytest.approx(right.mean(), abs=0.1)
    assert right[legs.probability > 0.99].mean() > 0.9
