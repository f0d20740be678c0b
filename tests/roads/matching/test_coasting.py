"""A filter's output through a tunnel: the position runs straight on, and its sigma grows."""

import numpy as np
import pytest
from roads.matching.sketches import along, noise

TUNNEL = {"tunnel": "yes"}
BORE = 0, 300, 600 + 200j, 800 + 700j
CURVED = {1: (-500, 0), 2: (*BORE, TUNNEL), 3: (800 + 700j, 800 + 1200j)}


def coasted(true, speed=10.0, growth_m=3.0):
    """The columns of a drive that is blind from where it reaches east 0 until north 700."""
    blind = (true.real > 0) & (true.imag < 700)
    seconds = np.cumsum(blind) * blind
    places = np.where(blind, speed * seconds, true)
    course = np.where(true.imag < 700, np.pi / 2, 0)
    return places, {"sigma_m": 2 + growth_m * seconds, "speed": np.where(blind, speed, 10), "course": course}


@pytest.mark.parametrize("speed", [8.0, 10.0, 12.0])
def test_hindsight_spreads_the_rows_between_the_portals(sketch, speed):
    roads, true = sketch(CURVED), along(-500, *BORE, 800 + 1200j)
    places, columns = coasted(true, speed)
    matched = roads.match(places, **columns)
    assert roads.route(matched) == [1, 2, 3]
    assert roads.metres(matched.places) == pytest.approx(true, abs=12)
    assert matched.places.probability.min() > 0.95


def test_without_lag_they_carry_on_along_the_road_at_their_speed(sketch):
    roads, true = sketch(CURVED), along(-500, *BORE, 800 + 1200j)
    places, columns = coasted(true)
    answer = roads.stream(0).push(roads.trace(places, **columns)).places
    assert roads.metres(answer) == pytest.approx(true, abs=25)
    assert answer.probability.min() > 0.9


def test_the_probability_falls_at_a_fork_and_recovers_at_the_exit(sketch):
    roads = sketch(CURVED | {4: (300, 600 - 200j, 800 - 700j, TUNNEL)})
    true = along(-500, *BORE, 800 + 1200j)
    places, columns = coasted(true)
    probability = roads.stream(0).push(roads.trace(places, **columns)).places.probability
    assert probability[true.real < 250].min() > 0.9
    assert probability[(true.imag > 50) & (true.imag < 600)] == pytest.approx(0.5, abs=0.1)
    assert probability[true.imag > 750].min() > 0.95


@pytest.mark.parametrize("lag_s", [0, np.inf])
def test_positions_that_stay_poor_are_still_followed(sketch, rng, lag_s):
    corners = 0, 2000, 2000 + 3000j, 5000 + 3000j, 5000
    roads, true = sketch({1: corners, 2: (2000, 5000)}), along(*corners)
    sigma_m = np.where(np.arange(len(true)) < 100, 2, 25)
    trace = roads.trace(true + sigma_m * noise(rng, len(true), 1, 0.9), sigma_m=sigma_m, speed=10.5)
    places = roads.stream(lag_s).finish(trace).places
    assert np.percentile(np.abs(roads.metres(places) - true), 95) < 75
