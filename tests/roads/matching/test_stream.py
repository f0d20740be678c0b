"""Streams: their lag, their memory, and that they are one algorithm with the matching of whole traces."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from roads.matching.sketches import (
    along,
    assert_same,
    assert_sound,
    grid,
    length_m,
    noise,
    rows_of,
    streamed,
    wander,
)

from lanefix.roads.matching import match_trace, stream
from lanefix.roads.matching.kernel import advance


@pytest.fixture
def town(sketch):
    return sketch(grid(8))


@pytest.fixture
def trace(town, rng):
    """With a stop, a stray, a gap, and a way out of town and back."""
    corners = wander(rng, 8, 25)
    places = np.concatenate([along(*corners), np.full(90, corners[-1]), along(corners[-1], -300 - 150j, 0, 700)])
    places[40] += 900j
    kept = np.delete(np.arange(len(places)), slice(120, 150))
    return town.trace((places + noise(rng, len(places), 5, 0.9))[kept], time=kept)


@pytest.mark.parametrize("lag_s", [0, 3, 30, np.inf])
def test_how_the_rows_are_split_changes_nothing(town, trace, rng, lag_s):
    whole = streamed(town.stream(lag_s), trace)
    assert_sound(town.network, trace, whole, joined=False)
    for cuts in (range(1, len(trace.lon)), np.sort(rng.integers(0, len(trace.lon), 40))):
        assert_same(streamed(town.stream(lag_s), trace, cuts), whole)


def test_an_endless_lag_is_hindsight(town, trace):
    assert_same(streamed(town.stream(np.inf), trace, [100]), match_trace(town.network, town.index, trace))


def test_half_a_minute_of_lag_finds_the_route_of_hindsight(town, rng):
    places = along(*wander(rng, 8, 200))[5:-5]
    trace = town.trace(places + noise(rng, len(places), 5, 0.9))
    matched = streamed(town.stream(30), trace)
    assert_sound(town.network, trace, matched)
    assert matched.legs.edge.tolist() == match_trace(town.network, town.index, trace).legs.edge.tolist()


@pytest.mark.parametrize("lag_s", [0, 4, 20])
def test_no_row_waits_longer_than_the_lag(town, trace, lag_s):
    live, answered = town.stream(lag_s), 0
    for row, time in enumerate(trace.time):
        answered += len(live.push(rows_of(trace, row, row + 1)).places.edge)
        assert (trace.time <= time - lag_s).sum() <= answered <= (trace.time <= time - lag_s / 2).sum()


def test_noise_at_a_junction_does_not_flip_the_route_to_and_fro(town, rng):
    places = [*along(100j, 295 + 100j), *(300 + 100j + noise(rng, 50, 1.5)), *along(305 + 100j, 600 + 100j)]
    matched = streamed(town.stream(0), town.trace(places))
    assert len(matched.legs.edge) == len(set(matched.legs.edge))


@pytest.mark.parametrize(("lag_s", "moving"), [(0, True), (30, True), (30, False)])
def test_a_stream_holds_no_more_as_it_goes_on(town, rng, lag_s, moving):
    lap = along(0, 700, 700 + 700j, 700j, 0)[:-1] * moving
    live, sizes = town.stream(lag_s), []
    for number in range(40):
        live.push(town.trace(lap + noise(rng, len(lap), 3), time=number * len(lap) + np.arange(len(lap))))
        sizes.append(len(pickle.dumps(live)))
    assert max(sizes[20:]) < 1.5 * max(sizes[:20])


def test_an_endless_stop_without_times_is_not_held(town):
    live, stop = town.stream(5), town.trace(np.full(10_000, 50), time=np.nan)
    sizes = [live.push(stop) and len(pickle.dumps(live)) for _ in range(12)]
    assert max(sizes[6:]) < 1.5 * max(sizes[:6])


def test_a_trace_too_long_for_the_lattice_is_matched_in_parts_that_join(town, rng):
    places = along(*wander(rng, 8, 12_000))[5:-5]
    trace = town.trace(places + noise(rng, len(places), 2))
    matched = match_trace(town.network, town.index, trace)
    assert_sound(town.network, trace, matched)
    assert length_m(matched) == pytest.approx(1_200_000 - 100, abs=15)
    assert_same(streamed(town.stream(np.inf), trace, [777, 60_000]), matched)


def test_a_stream_starts_afresh_after_it_has_finished(town, trace):
    live = town.stream(5)
    assert_same(streamed(live, trace), streamed(live, trace))


def test_threads_do_not_disturb_each_other(town, trace):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: streamed(town.stream(0), trace, range(50, 400, 50)), range(12))
    for other in others:
        assert_same(other, first)


@pytest.mark.parametrize("lag_s", [0, np.inf])
def test_the_kernel_gives_the_same_uncompiled_where_bounds_are_checked(town, trace, monkeypatch, lag_s):
    expected = streamed(town.stream(lag_s), trace)
    monkeypatch.setattr(stream, "advance", getattr(advance, "py_func", advance))
    matched = streamed(town.stream(lag_s), trace)
    assert matched.legs.edge.tolist() == expected.legs.edge.tolist()
    # Rounding may break a tie the other way.
    assert np.isclose(matched.places.along_m, expected.places.along_m, atol=1e-3, equal_nan=True).mean() > 0.99
    assert matched.places.probability == pytest.approx(expected.places.probability, abs=1e-3)


@pytest.mark.parametrize("lag_s", [-1, np.nan])
def test_a_lag_must_be_a_duration(town, lag_s):
    with pytest.raises(ValueError, match="0 or more seconds"):
        town.stream(lag_s)
