"""How ways are cut into links, and places along them."""

import itertools
from contextlib import suppress

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from map_files import ROAD, assert_sound, counted, osm, plane, read

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.roads.building import read_network
from lanefix.roads.geometry import places_on
from lanefix.roads.sections import cross_sections

ROW = {number: (100 * number, 0) for number in range(1, 7)}
ELLIPSOID = pyproj.Geod(ellps="WGS84")


def test_a_way_is_cut_at_junctions_alone(tmp_path):
    network, _ = read(osm(ROW | {9: (300, 50)}, {1: (list(ROW), ROAD), 2: ([9, 3], ROAD)}), tmp_path)
    assert network.graph.length_m == pytest.approx([200, 300, 50], abs=0.02)
    assert network.graph.way.tolist() == [0, 0, 1]
    assert network.graph.head[0] == network.graph.head[3] == network.graph.head[4]


def test_no_road_is_drawn_across_missing_nodes(tmp_path):
    network, ledger = read(osm(ROW, {1: ([98, 1, 2, 99, 4, 5], ROAD), 2: ([6, 97], ROAD)}), tmp_path)
    assert network.graph.length_m == pytest.approx([100, 100], abs=0.02)
    assert (counted(ledger, "cut back"), counted(ledger, "without two")) == (1, 1)


def test_two_nodes_in_one_place_are_one_junction(tmp_path):
    nodes = ROW | {7: ROW[2], 8: (200, 50), 9: (200, -50)}
    ways = {1: ([1, 1, 2, 7, 3], ROAD), 2: ([8, 2], ROAD), 3: ([9, 7], ROAD)}
    network, ledger = read(osm(nodes, ways), tmp_path)
    assert sorted(np.diff(network.graph.first_leaving)) == [1, 1, 1, 1, 4]
    assert counted(ledger, "same place") == 2


def test_a_loop_is_halved(tmp_path):
    square = {1: (0, 0), 2: (50, 0), 3: (50, 50), 4: (0, 50)}
    network, _ = read(osm(square, {1: ([1, 2, 3, 4, 1], ROAD)}), tmp_path)
    assert network.graph.length_m == pytest.approx([100, 100], abs=0.02)
    assert network.graph.head.tolist() == [1, 0, 0, 1]


def test_a_road_crosses_the_antimeridian_the_short_way(tmp_path):
    network, _ = read(osm({1: (-100, 0), 2: (100, 0)}, {1: ([1, 2], ROAD)}, origin=(180, -16.8)), tmp_path)
    lon, lat, heading = places_on(network, np.array([0, 1, 0]), np.array([150.0, 150.0, 999.0]))
    assert plane((180, -16.8))(lon, lat)[0] == pytest.approx([50, -50, 100], abs=0.02)
    assert np.degrees(heading) == pytest.approx([90, 270, 90])
    assert (np.abs(lon) <= 180).all()


def test_no_places_are_no_trouble(tmp_path):
    network, _ = read(osm(ROW, {1: ([1, 2], ROAD)}), tmp_path)
    nowhere = np.zeros(0, np.int64), np.zeros(0)
    assert places_on(network, *nowhere)[0].shape == (0,)
    assert cross_sections(network, *nowhere).borders_m.shape == (0, 2)


@given(st.lists(st.lists(st.integers(1, 10), max_size=7), max_size=5))
def test_any_tangle_keeps_its_length(tmp_path_factory, lines):
    """Nodes 7 and 8 lie on 1 and 2, and 9 and 10 are missing."""
    nodes = {number: (100 * (number % 3), 100 * (number % 2)) for number in range(1, 9)}
    pairs = [pair for line in lines for pair in itertools.pairwise(line) if set(pair) <= set(nodes)]
    expected_m = sum(np.hypot(*np.subtract(nodes[a], nodes[b])) for a, b in pairs)
    found_m = 0
    with suppress(InputError):
        ways = {number: (line, ROAD) for number, line in enumerate(lines)}
        network, _ = read(osm(nodes, ways), tmp_path_factory.mktemp("tangle"))
        assert_sound(network)
        found_m = network.graph.length_m.sum()
    assert found_m == pytest.approx(expected_m, rel=1e-3)


@pytest.mark.parametrize("name", ["seattle", "sim/monaco", "sim/baltimore", "sanfrancisco", "kubicka/13"])
def test_real_networks_agree_with_pyproj_and_shapely(recordings, name):
    network = read_network(recordings / "roads" / name / "network.osm.pbf", Ledger())
    assert_sound(network)
    geometry, random = network.geometry, np.random.default_rng(1)
    edges = random.integers(len(network.graph.head), size=60)
    along_m = random.random(60) * network.graph.length_m[edges >> 1]
    for edge, at_m, lon, lat, heading in zip(edges, along_m, *places_on(network, edges, along_m), strict=True):
        vertices = np.arange(*geometry.first[edge >> 1 :][:2])[:: -1 if edge & 1 else 1]
        course = geometry.lon[vertices], geometry.lat[vertices]
        assert network.graph.length_m[edge >> 1] == pytest.approx(ELLIPSOID.line_length(*course), rel=1e-5)
        line = shapely.LineString(np.column_stack(plane((lon, lat))(*course)))
        here, ahead = shapely.get_coordinates(line.interpolate([at_m, at_m + 0.001]))
        assert here == pytest.approx([0, 0], abs=0.1)
        assert (ahead - here) / 0.001 == pytest.approx([np.sin(heading), np.cos(heading)], abs=0.01)
