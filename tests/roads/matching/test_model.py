"""What the matcher makes of the map's rules, and of each thing that a trace can say."""

import numpy as np
import pytest
from roads.matching.sketches import OFF, along, assert_sound, grid, length_m, noise, streamed, wander

from lanefix.roads.matching import match_trace
from lanefix.roads.matching.model import Model
from lanefix.roads.trace import OFF_MAP

ROAD = {1: (0, 500, 1000), 2: (500, 500 + 300j)}
ONE_WAY = {"oneway": "yes"}


def diamond(north=None, north_m=100):
    """Two ways round from 0 to 400: by 2 and 3 in the north, or by 4 in the south."""
    top = 200 + 1j * north_m
    return {1: (-300, 0), 2: (0, top, north or {}), 3: (top, 400), 4: (0, 200 - 150j, 400), 5: (400, 700)}


def unseen(roads):
    return roads.match([-200, 600], time=[0, 80])


def test_equal_rivals_between_two_fixes_get_half_each(sketch):
    matched = unseen(sketch(diamond(north_m=150)))
    assert matched.legs.probability[[0, -1]] == pytest.approx(1, abs=0.01)
    assert matched.legs.probability[1:-1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("tags", "bans"),
    [({"oneway": "-1"}, []), ({"access": "private"}, []), ({}, [(1, 0j, 2)]), ({}, [(1, 2, 3)])],
    ids=["one-way", "private", "banned turn", "banned by way of a road"],
)
def test_a_rule_is_obeyed_unless_the_fixes_show_otherwise(sketch, tags, bans):
    free, ruled = sketch(diamond()), sketch(diamond(tags), bans)
    assert free.route(unseen(free)) == [1, 2, 3, 5]
    assert ruled.route(unseen(ruled)) == [1, 4, 5]
    assert ruled.route(ruled.match(along(-200, 0, 200 + 100j, 400, 600))) == [1, 2, 3, 5]


def test_a_ban_by_way_of_a_road_binds_only_those_who_came_from_its_start(sketch):
    roads = sketch(diamond() | {6: (-200 - 200j, 0)}, [(1, 2, 3)])
    assert roads.route(roads.match([-100 - 100j, 600], time=[0, 80])) == [6, 2, 3, 5]


def test_the_carriageway_is_that_of_the_direction_of_travel(sketch):
    roads = sketch({1: (0, 1000, ONE_WAY), 2: (1000 + 12j, 12j, ONE_WAY)})
    assert roads.route(roads.match(along(100 + 10j, 900 + 10j))) == [1]


def test_a_course_tells_the_road_and_direction_of_a_single_fix(sketch):
    roads = sketch(ROAD)
    with_course, without = (roads.match([505 + 5j], course=course, speed=8) for course in (np.pi, np.nan))
    assert (roads.route(with_course), with_course.places.edge[0] % 2) == ([2], 1)
    assert without.places.probability[0] < 0.5 < with_course.places.probability[0]


@pytest.mark.parametrize(("east_m", "north_m", "way"), [(30, 2, 2), (2, 30, 1)])
def test_the_shape_of_a_covariance_counts(sketch, east_m, north_m, way):
    roads = sketch(ROAD)
    trace = roads.trace([520 + 20j])._replace(covariance=np.array([[east_m**2, north_m**2, 0.0]]))
    assert roads.route(streamed(roads.stream(0), trace)) == [way]


@pytest.mark.parametrize(("width", "route"), [("4", [OFF]), ("30", [1])])
def test_a_precise_track_is_on_a_road_only_if_that_is_wide_enough(sketch, width, route):
    roads = sketch({1: (0, 1000, {"width": width})})
    assert roads.route(roads.match(along(14j, 1000 + 14j), sigma_m=0.3)) == route


def test_a_visit_to_a_car_park_is_off_the_map(sketch, rng):
    roads = sketch(ROAD)
    parked = 200 - 50j + noise(rng, 600, 2, 0.95)
    matched = roads.match([*along(0, 200, 200 - 50j), *parked, *along(200 - 50j, 200, 450)])
    assert roads.route(matched) == [1, OFF, 1]


def test_a_track_far_from_the_map_is_one_leg_off_it(sketch):
    roads = sketch(ROAD)
    matched = roads.match(along(5000j, 1000 + 5000j))
    assert (roads.route(matched), matched.legs.probability[0]) == ([OFF], pytest.approx(1))


@pytest.mark.parametrize("step_m", [10, 300])
def test_roads_that_do_not_meet_are_bridged_off_the_map(sketch, step_m):
    roads, places = sketch({1: (0, 1000), 2: (1005, 3000)}), along(0, 3000, step_m=step_m)
    assert roads.route(roads.match(places, time=np.arange(len(places)) * step_m / 10)) == [1, OFF, 2]


def test_a_steady_offset_does_not_lead_onto_a_parallel_road(sketch):
    roads = sketch({1: (-500, 0, 300, 800), 2: (0, 40 + 14j, 260 + 14j, 300)})
    trace = roads.trace(along(-500 + 9j, 800 + 9j))
    assert roads.route(match_trace(roads.network, roads.index, trace)) == [1]
    assert roads.route(match_trace(roads.network, roads.index, trace, Model(persistence=0.0))) == [1, 2, 1]


@pytest.mark.parametrize(
    "time_of",
    [lambda row: row / 10, lambda row: row // 10, lambda row: 0 * row, lambda row: np.nan * row],
    ids=["10 Hz", "whole seconds", "one time", "no times"],
)
def test_times_may_be_dense_repeated_or_absent(sketch, rng, time_of):
    places = along(*wander(rng, 8, 30), step_m=1)[50:-50]
    matched = sketch(grid(8)).match(places + noise(rng, len(places), 3, 0.99), time=time_of(np.arange(len(places))))
    assert length_m(matched) == pytest.approx(2900, abs=15)
    assert matched.legs.probability.min() > 0.9


@pytest.mark.parametrize(("sigma_m", "correlation"), [(5, 0), (8, 0.97), (15, 0), (25, 0.9)])
def test_a_noise_level_that_is_not_stated_is_learnt(sketch, rng, sigma_m, correlation):
    places = along(*wander(rng, 8, 100, 200))
    matched = sketch(grid(8, 200)).match(places + noise(rng, len(places), sigma_m, correlation))
    assert length_m(matched) == pytest.approx(20_000, rel=0.03)
    assert (matched.places.edge == OFF_MAP).mean() < 0.02


@pytest.mark.parametrize("origin", [(180, -16.8), (32.5, 0), (0, 51.5), (15.6, 78.2)])
def test_a_map_may_lie_anywhere(sketch, origin):
    roads = sketch({1: (-800 - 300j, 200 + 100j), 2: (200 + 100j, -400 + 700j)}, origin=origin)
    places = along(-800 - 300j, 200 + 100j, -400 + 700j)
    assert roads.metres(roads.match(places).places) == pytest.approx(places, abs=0.5)


@pytest.mark.parametrize("lag_s", [0, 5, np.inf])
def test_nonsense_gets_a_sound_answer(sketch, rng, lag_s):
    roads = sketch(grid(6) | {99: (0, -60, -60 - 60j, 0, ONE_WAY)})
    for _ in range(30):
        count = rng.integers(1, 200)
        steps = noise(rng, count, 1) * rng.choice([0, 5, 30, 300, 5000], count, p=[0.1, 0.4, 0.4, 0.08, 0.02])
        trace = roads.trace(
            250 + 250j + np.cumsum(steps) * rng.choice([0.1, 1]),
            time=np.cumsum(rng.choice([0, 0.1, 1, 60, 1e5], count)),
            sigma_m=rng.choice([np.nan, 0, 0.01, 5, 300, 1e7], count),
            speed=rng.choice([np.nan, -3, 0, 10, 1e4], count),
            course=rng.choice([np.nan, 0, 2, 100], count),
        )
        assert_sound(roads.network, trace, streamed(roads.stream(lag_s), trace), joined=lag_s == np.inf)


def test_no_rows_give_no_legs(sketch):
    assert [len(part.edge) for part in sketch(ROAD).match([])] == [0, 0]


def test_a_row_without_a_position_is_refused(sketch):
    with pytest.raises(ValueError, match="on the globe"):
        sketch(ROAD).match([0, np.nan])
