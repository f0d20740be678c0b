"""Lane borders from tags, and the side that traffic keeps to."""

import numpy as np
import pytest
from map_files import LONDON, ROAD, ZURICH, osm, read, straight_road

from lanefix.roads.building.left_hand import keeps_left_at
from lanefix.roads.network import KEEPS_LEFT
from lanefix.roads.sections import cross_sections

LEFT_HAND_CITIES = {
    "Dublin": (-6.26, 53.35), "Dover": (1.31, 51.13), "Aberdeen": (-2.1, 57.15), "Valletta": (14.51, 35.9),
    "Nicosia": (33.37, 35.17), "Karachi": (67.0, 24.86), "Peshawar": (71.58, 34.01), "Chennai": (80.27, 13.08),
    "Kathmandu": (85.32, 27.72), "Dhaka": (90.41, 23.81), "Colombo": (79.86, 6.93), "Bangkok": (100.5, 13.76),
    "Singapore": (103.82, 1.35), "Jakarta": (106.85, -6.21), "Kota Kinabalu": (116.07, 5.98), "Tokyo": (139.69, 35.69),
    "Sapporo": (141.35, 43.06), "Naha": (127.68, 26.21), "Fukuoka": (130.4, 33.59), "Hong Kong": (114.17, 22.3),
    "Perth": (115.86, -31.95), "Darwin": (130.84, -12.46), "Auckland": (174.76, -36.85), "Nairobi": (36.82, -1.29),
    "Cape Town": (18.42, -33.92), "Durban": (31.02, -29.86), "Lusaka": (28.32, -15.39), "Kingston": (-76.8, 18.0),
    "Georgetown": (-58.16, 6.8), "Port of Spain": (-61.51, 10.66),
}  # fmt: skip
RIGHT_HAND_CITIES = {
    "Calais": (1.86, 50.95), "Cherbourg": (-1.62, 49.64), "Kabul": (69.21, 34.56), "Lhasa": (91.14, 29.65),
    "Yangon": (96.2, 16.87), "Phnom Penh": (104.93, 11.56), "Manila": (120.98, 14.6), "Davao": (125.6, 7.07),
    "Shenzhen": (114.06, 22.54), "Busan": (129.08, 35.18), "Taipei": (121.57, 25.03), "Vladivostok": (131.89, 43.12),
    "Kigali": (30.06, -1.94), "Luanda": (13.23, -8.84), "Lubumbashi": (27.48, -11.66), "Antananarivo": (47.5, -18.9),
    "Miami": (-80.19, 25.76), "Santiago de Cuba": (-75.82, 20.02), "San Juan": (-66.1, 18.47),
}  # fmt: skip


def sections(tags, folder, **options):
    network, _ = read(straight_road(ROAD | dict(tag.split("=") for tag in tags.split())), folder, **options)
    found = cross_sections(network, np.array([0, 1]), np.array([30.0, 30.0]))
    assert found.lanes.tolist() == np.maximum(np.isfinite(found.borders_m).sum(axis=1) - 1, 0).tolist()
    return [row[np.isfinite(row)].round(3).tolist() for row in found.borders_m], found.stated[0]


@pytest.mark.parametrize(
    ("tags", "forward", "backward", "stated"),
    [
        ("", [-3, 0], [-3, 0], False),
        ("oneway=yes", [-1.5, 1.5], [], False),
        ("highway=motorway", [-3.65, 0, 3.65], [], False),
        ("lanes=1", [-1.5, 1.5], [-1.5, 1.5], True),
        ("width=4", [-2, 2], [-2, 2], False),
        ("lanes=4 width=14", [-7, -3.5, 0], [-7, -3.5, 0], True),
        ("lanes=2 oneway=-1", [], [-3, 0, 3], True),
        ("lanes=2 oneway=reversible", [-3, 0, 3], [-3, 0, 3], True),
        ("lanes=3", [-4.5, -1.5, 1.5], [-4.5, -1.5], False),
        ("lanes=3 lanes:backward=2", [-4.5, -1.5], [-4.5, -1.5, 1.5], True),
        ("lanes:forward=2 lanes:backward=1", [-4.5, -1.5, 1.5], [-4.5, -1.5], True),
        ("lanes=3 lanes:both_ways=1", [-4.5, -1.5], [-4.5, -1.5], True),
        ("lanes=2 width=16", [-4.5, 0], [-4.5, 0], True),
        ("lanes=4 width=3", [-6, -3, 0], [-6, -3, 0], True),
        ("lanes=2 oneway=yes width:lanes=2|4", [-3, 1, 3], [], True),
        ("lanes=2 oneway=yes width:lanes=|4", [-3.5, 0.5, 3.5], [], True),
        ("lanes=3 lanes:forward=1 width:lanes:backward=2|5", [-5, -2], [-5, 0, 2], True),
        ("lanes=3 oneway=yes placement=right_of:1", [-6, -3, 0, 3], [], True),
        ("lanes=2 oneway=yes placement=middle_of:2", [-1.5, 1.5, 4.5], [], True),
        ("lanes=3 lanes:forward=2 placement:backward=left_of:1", [-6, -3, 0], [-3, 0], True),
        ("lanes=2 oneway=yes placement=transition", [-3, 0, 3], [], True),
    ],
)
def test_borders(tags, forward, backward, stated, tmp_path):
    assert sections(tags, tmp_path) == ([forward, backward], stated)


@pytest.mark.parametrize("tags", ["", "lanes=1", "lanes=3 oneway=yes", "lanes=5 lanes:forward=1 lanes:both_ways=1"])
def test_left_hand_traffic_is_the_mirror_image(tags, tmp_path):
    on_right, on_left = (sections(tags, tmp_path, driving_side=side)[0] for side in ("right", "left"))
    assert on_left == [[-border for border in direction] for direction in on_right]


def test_lane_widths_are_listed_from_the_left_on_either_side(tmp_path):
    assert sections("lanes=2 oneway=yes width:lanes=2|4", tmp_path, driving_side="left")[0] == [[3, 1, -3], []]


@pytest.mark.parametrize(
    ("origin", "tags", "option", "left", "is_assumed"),
    [
        (ZURICH, {}, None, False, True),
        (LONDON, {}, None, True, True),
        (LONDON, {"driving_side": "right"}, None, False, False),
        (ZURICH, {"driving_side": "right"}, "left", True, False),
    ],
)
def test_the_option_beats_the_tag_which_beats_the_region(origin, tags, option, left, is_assumed, tmp_path):
    network, ledger = read(straight_road(ROAD | tags, origin), tmp_path, driving_side=option)
    assert bool(network.ways.features[0] & KEEPS_LEFT) == left
    assert any("traffic keeps" in entry.reason for entry in ledger) == is_assumed


@pytest.mark.parametrize(("origin", "oneway", "side"), [(ZURICH, "yes", "left"), (LONDON, "-1", "right")])
def test_roundabouts_overrule_the_region(origin, oneway, side, tmp_path):
    clockwise = {step: (20 * np.sin(step * np.pi / 6), 20 * np.cos(step * np.pi / 6)) for step in range(1, 13)}
    ring = [*clockwise, 1], ROAD | {"junction": "roundabout", "oneway": oneway}
    network, ledger = read(osm(clockwise, {1: ring}, origin=origin), tmp_path)
    assert bool(network.ways.features[0] & KEEPS_LEFT) == (side == "left")
    assert any(f"keeps {side}, as its roundabouts show" in entry.reason for entry in ledger)


def test_the_regions_hold_the_right_cities():
    cities = LEFT_HAND_CITIES | RIGHT_HAND_CITIES
    left = keeps_left_at(*np.transpose(list(cities.values())))
    assert {city for city, is_left in zip(cities, left, strict=True) if is_left} == set(LEFT_HAND_CITIES)
