"""Turn restrictions, on this plan of nodes (1 to 8) and ways (10 to 16):

      4       7
      |13     |15
1 -10- 2 -11- 8 -11- 3 -12- 5 -16- 6
"""

import pytest
from map_files import ROAD, assert_sound, bans, counted, osm, read, way_ids

from lanefix.core.ledger import Ledger
from lanefix.roads.building import read_network

NODES = {1: (0, 0), 2: (100, 0), 8: (200, 0), 3: (300, 0), 5: (400, 0), 6: (500, 0), 4: (100, 100), 7: (200, 100)}
LINES = {10: [1, 2], 11: [3, 8, 2], 12: [3, 5], 13: [2, 4], 15: [8, 7], 16: [5, 6]}


def banned_ways(folder, sources, via, targets, tags):
    members = [
        *(("way", way, "from") for way in sources),
        *(("way" if number in LINES else "node", number, "via") for number in via),
        *(("way", way, "to") for way in targets),
    ]
    ways = {number: (line, ROAD) for number, line in LINES.items()}
    network, ledger = read(osm(NODES, ways, [(members, {"type": "restriction"} | tags)]), folder)
    assert_sound(network)
    return sorted(way_ids(network, ban) for ban in bans(network)), ledger


@pytest.mark.parametrize(
    ("rule", "sources", "via", "targets", "expected"),
    [
        ("no_left_turn", [10], [2], [13], [[10, 13]]),
        ("no_u_turn", [10], [2], [10], [[10, 10]]),
        ("only_straight_on", [10], [2], [11], [[10, 10], [10, 13]]),
        ("no_entry", [10, 11], [2], [13], [[10, 13], [11, 13]]),
        ("no_exit", [13], [2], [10, 11], [[13, 10], [13, 11]]),
        ("no_straight_on", [10], [11], [12], [[10, 11, 11, 12]]),
        ("no_straight_on", [10], [12, 11], [16], [[10, 11, 11, 12, 16]]),
        (
            "only_straight_on",
            [12],
            [11],
            [10],
            [[12, 11, 11], [12, 11, 11, 11], [12, 11, 11, 13], [12, 11, 15], [12, 12]],
        ),
    ],
)
def test_bans(rule, sources, via, targets, expected, tmp_path):
    assert banned_ways(tmp_path, sources, via, targets, {"restriction": rule})[0] == expected


@pytest.mark.parametrize(
    ("tags", "binds"),
    [
        ({"restriction": "no_left_turn", "except": "psv;bicycle"}, True),
        ({"restriction:motorcar": "no_left_turn"}, True),
        ({"restriction": "no_left_turn", "except": "psv; motorcar"}, False),
        ({"restriction:hgv": "no_left_turn"}, False),
        ({"restriction:conditional": "no_left_turn @ (07:00-09:00)"}, False),
        ({"restriction": "no_left_turn", "hour_on": "07:00"}, False),
        ({"restriction": "no_right_turn_on_red"}, False),
    ],
)
def test_only_what_always_binds_cars_is_a_ban(tags, binds, tmp_path):
    found, ledger = banned_ways(tmp_path, [10], [2], [13], tags)
    assert (len(found), counted(ledger, "do not bind")) == (binds, not binds)


@pytest.mark.parametrize(
    ("sources", "via", "targets"),
    [([10], [2], [99]), ([10], [3], [12]), ([10], [12], [16]), ([11], [8], [15]), ([], [2], [13])],
    ids=["outside the extract", "wrong node", "gap", "either direction", "no start"],
)
def test_a_broken_restriction_bans_nothing(sources, via, targets, tmp_path):
    found, ledger = banned_ways(tmp_path, sources, via, targets, {"restriction": "only_left_turn"})
    assert (found, counted(ledger, "members are missing")) == ([], 1)


def test_all_of_monacos_restrictions_are_understood(recordings):
    ledger = Ledger()
    network = read_network(recordings / "roads/sim/monaco/network.osm.pbf", ledger)
    assert counted(ledger, "turn restrictions") == 0
    assert len(bans(network)) >= 27
