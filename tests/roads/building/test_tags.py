"""What tags say of access, class, limits and accuracy."""

import math

import pytest
from map_files import ROAD, counted, osm, read, straight_road

from lanefix.roads import network as net
from lanefix.roads.building import units
from lanefix.roads.network import OPEN, RESTRICTED, WRONG_WAY


def tags_in(text):
    return ROAD | dict(tag.split("=") for tag in text.split())


@pytest.mark.parametrize(
    ("tags", "along", "against"),
    [
        ("", OPEN, OPEN),
        ("oneway=yes", OPEN, WRONG_WAY),
        ("oneway=Yes", OPEN, WRONG_WAY),
        ("oneway=-1", WRONG_WAY, OPEN),
        ("highway=motorway", OPEN, WRONG_WAY),
        ("highway=motorway oneway=no", OPEN, OPEN),
        ("highway=motorway oneway=reversible", OPEN, OPEN),
        ("junction=roundabout", OPEN, WRONG_WAY),
        ("oneway=yes oneway:bicycle=no", OPEN, WRONG_WAY),
        ("oneway=yes oneway:bus=no", OPEN, RESTRICTED),
        ("oneway=yes oneway:conditional=-1@(17:00-20:00)", OPEN, RESTRICTED),
        ("access=private", RESTRICTED, RESTRICTED),
        ("access=no motorcar=yes", OPEN, OPEN),
        ("access=yes motor_vehicle=destination", RESTRICTED, RESTRICTED),
        ("vehicle=no motor_vehicle=permissive", OPEN, OPEN),
        ("motor_vehicle:backward=no", OPEN, RESTRICTED),
        ("highway=busway", RESTRICTED, RESTRICTED),
        ("highway=pedestrian motor_vehicle=delivery", RESTRICTED, RESTRICTED),
        ("highway=pedestrian psv=yes", RESTRICTED, RESTRICTED),
    ],
)
def test_access(tags, along, against, tmp_path):
    network, _ = read(straight_road(tags_in(tags)), tmp_path)
    assert network.graph.access.tolist() == [along, against]


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({"highway": "footway", "access": "yes"}, "paths"),
        ({"highway": "steps", "motor_vehicle": "yes"}, "paths"),
        ({"highway": "construction", "construction": "primary"}, "being built"),
        ({"highway": "proposed"}, "planned"),
        ({"highway": "service", "area": "yes"}, "areas"),
        ({"route": "ferry", "foot": "yes"}, "ferries"),
        ({"route": "ferry", "motor_vehicle": "yes", "motorcar": "no"}, "ferries"),
    ],
)
def test_what_is_no_road_is_counted_and_makes_no_junction(tags, reason, tmp_path):
    nodes = {1: (0, 0), 2: (50, 0), 3: (100, 0), 4: (50, 50)}
    network, ledger = read(osm(nodes, {1: ([1, 2, 3], ROAD), 2: ([2, 4], tags)}), tmp_path)
    assert (len(network.graph.way), counted(ledger, reason)) == (1, 1)


@pytest.mark.parametrize(
    ("tags", "road_class", "features", "sigma_m"),
    [
        ("tunnel=no bridge=no", net.RESIDENTIAL, 0, 1.5),
        ("highway=trunk_link bridge=viaduct", net.TRUNK, net.SLIP_ROAD | net.BRIDGE, 1.5),
        ("highway=unclassified junction=roundabout", net.MINOR, net.ROUNDABOUT, 1.5),
        ("lanes=2", net.RESIDENTIAL, net.LANES_STATED, 1.5),
        ("lanes=2 width=7", net.RESIDENTIAL, net.LANES_STATED, 0.5),
        ("tunnel=yes", net.RESIDENTIAL, net.TUNNEL, 5),
        ("tunnel=building_passage", net.RESIDENTIAL, net.TUNNEL, 1.5),
        ("tunnel=yes lanes=2 width=7", net.RESIDENTIAL, net.TUNNEL | net.LANES_STATED, 0.5),
    ],
)
def test_class_features_and_accuracy(tags, road_class, features, sigma_m, tmp_path):
    ways = read(straight_road(tags_in(tags)), tmp_path)[0].ways
    assert (ways.road_class[0], ways.features[0], ways.sigma_m[0]) == (road_class, features, sigma_m)


def test_a_car_ferry_is_a_vague_road_without_lanes(tmp_path):
    network, _ = read(straight_road({"route": "ferry", "motor_vehicle": "yes"}), tmp_path)
    assert (network.ways.road_class[0], network.ways.sigma_m[0]) == (net.FERRY, 50)
    assert (network.graph.access.tolist(), network.borders.lanes.tolist()) == ([OPEN, OPEN], [0, 0])


def test_unreadable_numbers_are_counted(tmp_path):
    network, ledger = read(straight_road(tags_in("lanes=many width=narrow maxspeed=fast")), tmp_path)
    assert counted(ledger, "cannot be read") == 3
    assert math.isnan(network.ways.limit_mps[0])


@pytest.mark.parametrize(
    ("text", "kmh"),
    [
        ("50", 50),
        ("50 km/h", 50),
        ("30 mph", 48.28032),
        ("10 knots", 18.52),
        ("de:zone30", 30),
        ("50;70", 70),
        ("walk", 7),
    ],
)
def test_speeds(text, kmh):
    assert units.speed_mps(text) * 3.6 == pytest.approx(kmh)


@pytest.mark.parametrize("text", ["none", "signals", "ro:urban", "0", "-5", "nan", "50 furlongs"])
def test_limits_without_a_number(text):
    assert units.speed_mps(text) is None


@pytest.mark.parametrize(
    ("text", "metres"), [("7", 7), ("7,5 m", 7.5), ("20 ft", 6.096), ("16'3\"", 4.953), ("12'", 3.6576)]
)
def test_lengths(text, metres):
    assert units.length_m(text) == pytest.approx(metres)
