import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from filterpy.kalman import IMMEstimator, KalmanFilter
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2
from toy_models import (
    CALM_OR_WILD,
    DENSITIES,
    RADAR_SIGMA,
    SWITCH,
    TURN_NOISE,
    TURN_START,
    TURNING,
    moved,
    read,
    turning_run,
    with_reports,
)

from lanefix.estimation import filter as filter_module
from lanefix.estimation.delays import advance_with_delays
from lanefix.estimation.events import merge, observations, reports
from lanefix.estimation.filter import EstimationError, Filter
from lanefix.estimation.forward import Policy, forward_kernel
from lanefix.estimation.motion import Agility, constant_velocity

ROBUST = Policy(width=3.0, patience_s=5.0)


def line_filter(policy=ROBUST):
    return Filter(constant_velocity(1), 0.0, [0, 0], np.diag([1e8, 25.0]), tuning=Agility(0.01), policy=policy)


def line(rng, count=80):
    times = np.arange(1.0, count + 1)
    return times, 2 * times + rng.normal(0, 1, count)


def test_agrees_with_stone_soups_cubature_filter():
    from stonesoup.models.measurement.nonlinear import NonLinearGaussianMeasurement
    from stonesoup.models.transition.nonlinear import GaussianTransitionModel
    from stonesoup.predictor.kalman import CubatureKalmanPredictor
    from stonesoup.types.array import StateVectors
    from stonesoup.types.detection import Detection
    from stonesoup.types.hypothesis import SingleHypothesis
    from stonesoup.types.state import GaussianState
    from stonesoup.updater.kalman import CubatureKalmanUpdater

    class Turn(GaussianTransitionModel):
        ndim_state = 5

        def function(self, state, noise=False, time_interval=None, **_):
            points = np.asarray(state.state_vector, float).T
            return StateVectors(np.transpose([moved(point, time_interval.total_seconds()) for point in points]))

        def covar(self, time_interval, **_):
            return np.diag(TURN_NOISE * time_interval.total_seconds())

    class Radar(NonLinearGaussianMeasurement):
        ndim_meas = 2

        def function(self, state, noise=False, **_):
            return StateVectors(np.transpose([read(point) for point in np.asarray(state.state_vector, float).T]))

    times, _, values, _ = turning_run(np.random.default_rng(0))
    times = times.round(3)  # Stone Soup keeps times to the microsecond
    ours = Filter(TURNING, 0.0, *TURN_START).advance(with_reports(times, values, RADAR_SIGMA)).estimates

    sensor = Radar(ndim_state=5, mapping=(0, 1), noise_covar=np.diag(RADAR_SIGMA**2))
    predictor, updater, start = CubatureKalmanPredictor(Turn()), CubatureKalmanUpdater(sensor), dt.datetime(2020, 1, 1)
    state = GaussianState(*TURN_START, timestamp=start)
    for time, value, mean, covariance in zip(times, values, ours.mean, ours.covariance, strict=True):
        when = start + dt.timedelta(seconds=time)
        state = updater.update(SingleHypothesis(predictor.predict(state, when), Detection(value, timestamp=when)))
        np.testing.assert_allclose(mean, np.ravel(state.state_vector).astype(float), rtol=0, atol=1e-8)
        np.testing.assert_allclose(covariance, np.asarray(state.covar, float), rtol=0, atol=1e-8)


@pytest.mark.parametrize("noise", [(), (0.5, 3.0)], ids=["regimes of motion", "and of noise"])
def test_multiple_models_agree_with_filterpy(noise):
    model = replace(CALM_OR_WILD, sensors=(replace(CALM_OR_WILD.sensors[0], noise=noise),))
    rng, times = np.random.default_rng(1), np.arange(1.0, 61)
    values = np.cumsum(np.cumsum(rng.normal(0, 2, 60) * (times // 15 % 2))) + rng.normal(0, 1, 60)
    ours = Filter(model, 0.0, [0, 0], np.eye(2)).advance(with_reports(times, values, 1.0)).estimates

    bank = [KalmanFilter(2, 1) for _ in DENSITIES]
    for one, density, scale in zip(bank, DENSITIES, noise or (1, 1), strict=True):
        one.R *= scale**2
        one.F, one.H, one.Q = np.array([[1.0, 1], [0, 1]]), np.array([[1.0, 0]]), np.diag([0, density])
    theirs = IMMEstimator(bank, [0.5, 0.5], np.array([[1 - SWITCH, SWITCH], [SWITCH, 1 - SWITCH]]))
    for value, mean, covariance, modes in zip(values, *ours, strict=True):
        theirs.predict()
        theirs.update(value)
        np.testing.assert_allclose(mean, theirs.x.ravel(), atol=1e-9)
        np.testing.assert_allclose(covariance, theirs.P, atol=1e-9)
        np.testing.assert_allclose(modes, theirs.mu, atol=1e-9)


def test_errors_are_as_large_as_the_covariance_says():
    rng, runs, nees = np.random.default_rng(2), 400, []
    for _ in range(runs):
        _, truth, _, events = turning_run(rng)
        mean, covariance, _ = Filter(TURNING, 0.0, *TURN_START).advance(events).estimates
        nees.append(np.einsum("ki,kij,kj->k", mean - truth, np.linalg.inv(covariance), mean - truth))
    low, high = chi2.interval(0.9999, 5 * runs)
    assert low < np.sum(nees, axis=0).min() and np.sum(nees, axis=0).max() < high


@given(st.lists(st.integers(0, 160), max_size=12))
def test_splitting_the_input_anywhere_changes_nothing(cuts):
    times, values = line(np.random.default_rng(3))
    values[20] += 50
    values[40:] += 1e4  # so that reweighting and recovery are split too
    events = with_reports(times, values, 1.0)

    def start():
        return Filter(CALM_OR_WILD, 0.0, [0, 0], np.eye(2), policy=ROBUST)

    whole, running, edges = start().advance(events), start(), [0, *sorted(cuts), 160]
    parts = [running.advance(events.take(slice(*edges[i : i + 2]))) for i in range(len(edges) - 1)]
    assert whole.trust.min() < 0.01
    assert np.array_equal(np.concatenate([part.trust for part in parts]), whole.trust)
    for column, pieces in zip(whole.estimates, zip(*(part.estimates for part in parts), strict=True), strict=True):
        assert np.array_equal(np.concatenate(pieces), column)


def test_an_outlier_barely_pulls():
    times, values = line(np.random.default_rng(4))
    values[50] += 500
    robust, textbook = (line_filter(p).advance(with_reports(times, values, 1.0)) for p in (ROBUST, Policy()))
    assert abs(robust.estimates.mean[50, 0] - 2 * times[50]) < 2 < 100 < textbook.estimates.mean[50, 0] - 2 * times[50]


@pytest.mark.parametrize(("wrong", "right_from"), [(slice(0, 1), 6), (slice(0, 40), 48)], ids=["first", "diverged"])
def test_recovers(wrong, right_from):
    times, values = line(np.random.default_rng(5))
    values[wrong] += 3000
    events = with_reports(times, values, 1.0)
    error = line_filter().advance(events).estimates.mean[:, 0] - 2 * times
    locked_out = line_filter(Policy(width=3.0)).advance(events).estimates.mean[:, 0] - 2 * times
    assert np.abs(error[right_from:]).max() < 4
    assert abs(locked_out[right_from]) > 1000


def test_late_events_count_from_when_they_arrive():
    rng = np.random.default_rng(6)
    times, values = line(rng, 40)
    arrivals = times + rng.choice([0.0, 0.5, 4.0], len(times))
    events, (rows, _) = merge([observations(0, times, values, 1.0), reports(times)])
    received = events.time.copy()
    received[rows] = arrivals
    found = advance_with_delays(line_filter(), events, received).estimates
    for row, time in enumerate(times):
        known = events.take((received <= time) & (events.time <= time))
        np.testing.assert_array_equal(found.mean[row], line_filter().advance(known).estimates.mean[-1])


def test_an_indefinite_covariance_is_an_error_not_a_nan():
    *_, events = turning_run(np.random.default_rng(7))
    covariance = np.eye(5)
    covariance[0, 1] = covariance[1, 0] = 2.0
    with pytest.raises(EstimationError, match="indefinite"):
        Filter(TURNING, 0.0, TURN_START[0], covariance).advance(events)


@pytest.mark.parametrize(
    "events",
    [
        observations(0, [2.0, 1.0], [0.0, 0.0], 1.0),
        observations(0, [-1.0], [0.0], 1.0),
        observations(1, [1.0], [0.0], 1.0),
    ],
    ids=["out of order", "before the start", "unknown sensor"],
)
def test_bad_events_are_refused(events):
    with pytest.raises(ValueError, match="event"):
        line_filter().advance(events)


def test_uncompiled_code_gives_the_same_and_stays_within_its_arrays(monkeypatch):
    *_, events = turning_run(np.random.default_rng(8), 10)
    compiled = Filter(TURNING, 0.0, *TURN_START).advance(events).estimates
    monkeypatch.setattr(filter_module, "forward_kernel", lambda model: forward_kernel(model).py_func)
    plain = Filter(TURNING, 0.0, *TURN_START).advance(events).estimates
    np.testing.assert_allclose(plain.covariance, compiled.covariance, atol=1e-11)
    np.testing.assert_allclose(plain.mean, compiled.mean, atol=1e-11)
