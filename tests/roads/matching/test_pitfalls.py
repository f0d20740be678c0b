"""Ordinary traces that have broken other matchers."""

import numpy as np
import pytest
from roads.matching.sketches import OFF, along, grid, length_m, noise

STREET = {1: (0, 500, 1000, 2000), 2: (500, 500 + 300j), 3: (1000, 1000 - 300j)}
TUNNEL = {"tunnel": "yes", "maxspeed": "80"}


def test_a_gap_between_two_portals_is_the_tunnel_that_fits_the_time(sketch):
    surface = 0, 1000, {"maxspeed": "30"}
    roads = sketch({1: (-500, 0), 2: (0, 300 + 150j, 700 + 150j, 1000, TUNNEL), 3: surface, 4: (1000, 1500)})
    places = np.append(along(-500, -20, step_m=20), along(1020, 1500, step_m=20))
    assert roads.route(roads.match(places, time=np.append(np.arange(25), 79 + np.arange(25)))) == [1, 2, 4]


def test_fixes_all_the_way_are_the_road_above_a_tunnel(sketch):
    roads = sketch({1: (-500, 0), 2: (0, 500 + 2j, 1000, {"tunnel": "yes"}), 3: (0, 1000), 4: (1000, 1500)})
    assert roads.route(roads.match(along(-500, 1500))) == [1, 3, 4]


@pytest.mark.parametrize("drift_m", [0, 4])
def test_a_stop_does_not_split_the_trip(sketch, rng, drift_m):
    roads = sketch(STREET)
    matched = roads.match([*along(0, 490), *(495 + noise(rng, 600, drift_m, 0.95)), *along(500, 900)])
    assert roads.route(matched) == [1]
    assert length_m(matched) == pytest.approx(900, abs=1)


@pytest.mark.parametrize("stray", [500 + 80j, 300, 500 + 250j, 40_000j])
def test_one_stray_point_causes_no_u_turns(sketch, stray):
    roads, places = sketch(STREET), along(0, 900)
    places[52] = stray
    matched = roads.match(places)
    assert length_m(matched) == pytest.approx(900, abs=1)
    assert roads.metres(matched.places) == pytest.approx(along(0, 900), abs=0.1)
    assert matched.places.probability[52] < 0.1 < matched.legs.probability.min()


def test_a_cell_fix_miles_away_among_sparse_fixes_is_ignored(sketch):
    roads = sketch({1: (0, 1000, 3000), 2: (1000, 1000 + 9000j)})
    assert roads.route(roads.match([100, 500, 900, 1000 + 8000j, 1700, 2100], time=30 * np.arange(6))) == [1]


@pytest.mark.parametrize("turn_m", [790, 800, 810, 2000])
def test_a_real_reversal_is_followed(sketch, turn_m):
    roads = sketch(STREET)
    matched = roads.match(along(600, turn_m, 600, step_m=5))
    assert length_m(matched) == pytest.approx(2 * (turn_m - 600), abs=31)
    assert matched.legs.edge[-1] == matched.legs.edge[0] ^ 1


def test_a_small_step_back_changes_nothing(sketch):
    roads = sketch(STREET)
    plain, with_spur = roads.match(along(0, 900)), roads.match([*along(0, 900), 899])
    assert with_spur.legs.edge.tolist() == plain.legs.edge.tolist()
    assert length_m(with_spur) == pytest.approx(900, abs=1.01)


@pytest.mark.parametrize("step_m", [10, 200])
def test_a_round_trip_is_the_whole_loop(sketch, step_m):
    places = along(50, 400, 400 + 400j, 400j, 0, 50, step_m=step_m)
    matched = sketch(grid(5)).match(places, time=np.arange(len(places)) * step_m / 10)
    assert length_m(matched) == pytest.approx(1600, abs=1)


def test_laps_of_one_closed_way_are_all_counted(sketch):
    lap = 0, 300, 300 + 200j, 200j
    assert length_m(sketch({1: (*lap, 0)}).match(along(*lap * 3, 0))) == pytest.approx(3000, abs=1)


@pytest.mark.parametrize("interval_s", [60, 300])
def test_sparse_fixes_on_a_motorway_stay_joined(sketch, interval_s):
    bends = [1000 * n + 400j * (n % 3) for n in range(41)]
    exits = {n + 1: (bends[n], bends[n] + 900j) for n in range(1, 40)}
    roads = sketch({1: (*bends, {"highway": "motorway"})} | exits)
    places = along(*bends, step_m=33 * interval_s)
    assert roads.route(roads.match(places, time=interval_s * np.arange(len(places)))) == [1]


def test_an_unmapped_stretch_is_flagged_and_the_rest_is_matched(sketch):
    roads, places = sketch(STREET), along(0, 200, 200 - 300j, 800 - 300j, 800, 1500)
    matched = roads.match(places)
    assert roads.route(matched) == [1, OFF, 1]
    off_map = np.array(roads.ways(matched.places.edge), str) == OFF
    assert off_map[places.imag < -45].all()
    assert not off_map[places.imag == 0].any()
    assert matched.legs.probability.min() > 0.9


def test_a_ferry_may_stray_far_from_its_line(sketch):
    ferry = {"route": "ferry", "motor_vehicle": "yes"}
    places = along(-300, 0, 1000 + 120j, 2000 + 120j, 3000, 3300)
    by_ferry, by_bridge = (sketch({1: (-300, 0), 2: (0, 3000, tags), 3: (3000, 3300)}) for tags in (ferry, {}))
    assert by_ferry.route(by_ferry.match(places, sigma_m=3)) == [1, 2, 3]
    assert by_ferry.route(by_ferry.match(places[150:], sigma_m=3)) == [2, 3]
    assert OFF in by_bridge.route(by_bridge.match(places, sigma_m=3))


def test_sparse_fixes_keep_to_the_main_road_and_show_the_doubt(sketch):
    beside = 0, 50 + 14j, 950 + 14j, 1000, {"highway": "residential"}
    roads = sketch({1: (-1000, 0, 1000, 2000, {"highway": "primary"}), 2: beside})
    matched = roads.match([-700, 500 + 10j, 1700], time=[0, 90, 180])
    assert roads.route(matched) == [1]
    assert 0.5 < matched.places.probability[1] < 0.95
    assert matched.places.probability[[0, 2]].min() > 0.99


@pytest.mark.parametrize(("speed_kmh", "least", "most"), [(130, 0.95, 1), (335, 0, 0.2)])
def test_confidence_accounts_for_time(sketch, speed_kmh, least, most):
    roads = sketch({1: (0, 3000, 10_000, {"highway": "motorway", "maxspeed": "130"}), 2: (3000, 3000 + 500j)})
    matched = roads.match([100, 9000], time=[0, 8900 / (speed_kmh / 3.6)])
    assert roads.route(matched) == [1]
    assert least <= matched.legs.probability.min() <= matched.legs.probability.max() <= most


@pytest.mark.parametrize("step_m", [1, 10, 700])
def test_every_edge_has_its_entry_and_exit_time(sketch, step_m):
    places = along(100, 1500, step_m=step_m)
    legs = sketch(STREET).match(places, time=1e9 + np.arange(len(places)) * step_m / 10).legs
    assert legs.entered - 1e9 == pytest.approx([0, 40, 90], abs=0.01)
    assert legs.left - 1e9 == pytest.approx([40, 90, 140], abs=0.01)
