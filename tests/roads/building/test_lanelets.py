"""Lanelet2 maps."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from map_files import assert_same_arrays, assert_sound, bans, counted, osm, plane, read, way_ids

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.roads.building import read_network
from lanefix.roads.building.graph import edges_after
from lanefix.roads.geometry import places_on
from lanefix.roads.network import OPEN, RESTRICTED, WRONG_WAY
from lanefix.roads.sections import cross_sections


def lanelet_map(*lanelets):
    """Each is a left border, a right border and perhaps tags. Equal points are one node."""
    nodes, ways, relations = {}, {}, []
    for left, right, *tags in lanelets:
        members = []
        for role, points in (("left", left), ("right", right)):
            refs = tuple(nodes.setdefault(point, len(nodes) + 1) for point in points)
            members.append(("way", ways.setdefault(refs, len(ways) + 1), role))
        relations.append((members, {"type": "lanelet", "subtype": "road"} | dict(*tags)))
    places = {number: point for point, number in nodes.items()}
    return osm(places, {number: (refs, {}) for refs, number in ways.items()}, relations)


def north(east, start=0, end=50):
    return [(east, start), (east, end)]


def turns(network):
    graph = network.graph
    usable = np.flatnonzero(graph.access != WRONG_WAY).tolist()
    pairs = {
        (edge, after) for edge in usable for after in edges_after(graph, edge) if after in usable and after != edge ^ 1
    }
    return pairs - set(bans(network))


@pytest.mark.parametrize(
    ("side", "kerb_lanelet", "borders"), [("right", 2, [-3.5, 0.5, 3.5]), ("left", 1, [3.5, 0.5, -3.5])]
)
def test_lanes_side_by_side_are_one_link(side, kerb_lanelet, borders, tmp_path):
    content = lanelet_map((north(0), north(3), {"speed_limit": "36 km/h"}), (north(3), north(7)))
    network, _ = read(content, tmp_path, driving_side=side)
    found = cross_sections(network, np.array([0, 1]), np.array([20.0, 20.0]))
    assert (network.ways.id.tolist(), network.ways.limit_mps[0], found.lanes.tolist()) == ([kerb_lanelet], 10, [2, 0])
    assert found.borders_m[0] == pytest.approx(borders, abs=0.01)


@pytest.mark.parametrize(("left_step", "right_step"), [(1, -1), (-1, 1), (-1, -1)])
def test_the_sides_give_the_direction_however_they_were_drawn(left_step, right_step, tmp_path):
    drawn = lanelet_map((north(0)[::left_step], north(3)[::right_step]))
    assert_same_arrays(read(drawn, tmp_path)[0], read(lanelet_map((north(0), north(3))), tmp_path)[0])


def test_a_widening_two_way_lane_is_the_same_from_both_ends(tmp_path):
    network, _ = read(lanelet_map(([(-1, 0), (-3, 50)], [(1, 0), (3, 50)], {"one_way": "no"})), tmp_path)
    found = cross_sections(network, np.array([0, 1]), np.array([12.5, 37.5]))
    assert network.graph.access.tolist() == [OPEN, OPEN]
    np.testing.assert_allclose(found.borders_m, [[-1.5, 1.5]] * 2, atol=0.01)


def test_a_link_leads_only_where_one_of_its_lanes_does(tmp_path):
    """Lanes 1 and 2 part into 3 and 4, and a slip road, 5, merges into 4 alone."""
    content = lanelet_map(
        (north(0), north(3)),
        (north(3), north(6)),
        ([(0, 50), (-9, 99)], [(3, 50), (-6, 99)]),
        (north(3, 50, 99), north(6, 50, 99)),
        ([(20, 0), (3, 50)], [(23, 0), (6, 50)]),
    )
    network, _ = read(content, tmp_path)
    assert sorted(way_ids(network, turn) for turn in turns(network)) == [[2, 3], [2, 4], [5, 4]]


def test_lanes_for_others_are_left_out_or_restricted(tmp_path):
    others = {"subtype": "crosswalk"}, {"subtype": "bicycle_lane"}, {"participant:pedestrian": "yes"}
    buses = {"subtype": "bus_lane"}, {"participant:vehicle:bus": "yes"}
    content = lanelet_map(*((north(9 * k), north(9 * k + 3), tags) for k, tags in enumerate(others + buses)))
    network, ledger = read(content, tmp_path)
    assert (network.graph.access[::2].tolist(), counted(ledger, "not meant")) == ([RESTRICTED] * 2, 3)


def test_a_lanelet_with_a_node_missing_is_counted(tmp_path):
    content = re.sub('<node id="1".*', "", lanelet_map((north(0), north(3)), (north(3), north(6))))
    network, ledger = read(content, tmp_path)
    assert (network.ways.id.tolist(), counted(ledger, "lack a whole")) == ([2], 1)


def test_maps_without_places_or_roads_are_refused(tmp_path):
    with pytest.raises(InputError, match="no lat and lon"):
        read(re.sub(r'(lat|lon)="[^"]*"', r'\1=""', lanelet_map((north(0), north(3)))), tmp_path)
    with pytest.raises(InputError, match="no lanelet that a motor vehicle can use"):
        read(lanelet_map((north(0), north(3), {"subtype": "walkway"})), tmp_path)


# The counts are those of the Lanelet2 library's routing graph for vehicles, with successors merged by link.
@pytest.mark.parametrize(("name", "lanelets", "successions"), [("karlsruhe", 328, 285), ("kashiwanoha", 77, 91)])
def test_real_maps(recordings, name, lanelets, successions):
    path = recordings / "roads" / "lanelet2" / f"{name}.osm"
    network = read_network(path, Ledger())
    assert_sound(network)
    assert (network.borders.lanes[::2].sum(), len(turns(network))) == (lanelets, successions)

    project, root = plane((network.geometry.lon[0], network.geometry.lat[0])), ElementTree.parse(path)
    nodes = {node.get("id"): project(float(node.get("lon")), float(node.get("lat"))) for node in root.iter("node")}
    sides = {member.get("ref") for member in root.iter("member") if member.get("role") in ("left", "right")}
    drawn = [[nodes[nd.get("ref")] for nd in way.iter("nd")] for way in root.iter("way") if way.get("id") in sides]
    edge = np.repeat(np.flatnonzero(network.graph.access == OPEN), 5)
    along_m = np.random.default_rng(1).random(len(edge)) * network.graph.length_m[edge >> 1]
    lon, lat, heading = places_on(network, edge, along_m)
    east, up = project(lon, lat)
    borders = east + 1j * up - np.exp(-1j * heading) * cross_sections(network, edge, along_m).borders_m.T
    borders = borders[np.isfinite(borders)]
    error_m = shapely.distance(shapely.points(borders.real, borders.imag), shapely.MultiLineString(drawn))
    assert np.percentile(error_m, 95) < 0.1
