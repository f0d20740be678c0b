"""Gives the estimator a track and the road beside it, and reads off the track's error and the lane."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.series import latest, taken
from lanefix.estimation.events import Estimates, Events, observations
from lanefix.estimation.filter import Filter
from lanefix.estimation.forward import Policy
from lanefix.positioning.method import CAUSAL_WIDTH, Method, Observed
from lanefix.positioning.on_road.alignment import Alignment
from lanefix.positioning.on_road.lane_model import ACROSS, BESIDE, LANE_KEEPING, MAP_SHIFT, Habits
from lanefix.positioning.on_road.swerves import swerves
from lanefix.positioning.track import Track
from lanefix.positioning.track_error import (
    EAST,
    EAST_RATE,
    NORTH,
    NORTH_RATE,
    Correction,
    TrackError,
    pairs,
    position_variance,
)

_SURE_OF_ROAD = 0.8
_READING_EVERY_M = 8.0  # a driver's weaving is alike over shorter distances
_WEAVE_M = 0.3
_ASKEW_RAD, _TURNING_RAD, _WEAVE_PER_RAD = 0.1, 0.3, 10.0  # a vehicle at an angle to the road is cutting a corner
_TURN_RAD, _U_TURN_RAD = 0.7, 2.5
_MAP_MEMORY_M, _LANE_MEMORY_M = 300.0, 400.0
_RENEWED_BY_NEW_LANES = 0.5
_FULL_EFFECT_M, _NO_EFFECT_M = 100.0, 300.0  # from the nearest reading
_SMOOTHED_EVIDENCE = 0.45  # smoothing carries a lane back through the modes alone, which makes it too sure
_MISSED_CHANGE = 0.12  # without odometry, the chance that the lane is left open by a change that passed for drift


class Keeping(NamedTuple):
    """A row for each of the track's. The first three make a `Correction`."""

    shift: Complexes
    rate: Complexes
    covariance: Floats
    effect: Floats  # the share of the correction to apply: none far from any road
    in_lane: Floats  # [row, lane]: the probability, given the road


def keep_lanes(track: Track, smooth_path: Flags, road: Alignment, causal: bool) -> Keeping:
    driven_m = np.cumsum(track.steps_m())
    askew = np.maximum(np.abs(np.angle(np.exp(1j * track.course) * np.conj(road.ahead))) - 2 * track.sigma_heading, 0.0)
    following = (road.probability > _SURE_OF_ROAD) & (road.lanes > 0) & (askew < _TURNING_RAD)
    swerving = swerves(track, road, following, driven_m, causal)
    usable = np.flatnonzero(following & ~swerving & (track.speed >= 0))
    read = usable[np.diff(driven_m[usable] // _READING_EVERY_M, prepend=-1.0) > 0]
    error = TrackError.of(track, smooth_path, causal)

    def estimated(rows: Integers) -> Estimates:
        tracked = error.events(track.time, _road_context(road, rows, driven_m, swerving))
        across = _across(taken(road, rows), track.time[rows], error.jumped[rows], askew[rows])
        sensors = [Observed(tracked, tracked.time), Observed(across, across.time)]
        return Method(causal).estimate(_start(track), sensors, track.time, ())[0]

    # Even with no reading of the road the ellipse shrinks, since the track's rows are averaged again. That is undone.
    unaided_m2 = position_variance(estimated(read[:0]))
    estimates = estimated(read)
    correction = Correction.of(estimates, error.jumped)
    correction.covariance[:] *= np.maximum(track.variance_m2 / unaided_m2, 1.0)[:, None]
    nearest, unread_m = _nearest_reading(read, driven_m, causal)
    effect = np.interp(unread_m, (_FULL_EFFECT_M, _NO_EFFECT_M), (1.0, 0.0))
    in_lane = _lane_probabilities(estimates, road, correction.shift, nearest, unread_m)
    return Keeping(*correction, effect, in_lane if causal else _tempered(in_lane, road, smooth_path))


def _start(track: Track) -> Filter:
    """Just before the first row, so that it too opens a step, which brings the other variances and the lanes."""
    variance = np.zeros(LANE_KEEPING.size)
    variance[[EAST, NORTH]] = 1e4 * track.variance_m2[0]
    variance[[EAST_RATE, NORTH_RATE]] = track.sigma_velocity[0] ** 2
    modes, began = np.arange(LANE_KEEPING.modes) == BESIDE, track.time[0] - 1e-3
    policy = Policy(CAUSAL_WIDTH)
    return Filter(LANE_KEEPING, began, 0 * variance, np.diag(variance), tuning=Habits(), policy=policy, modes=modes)


def _road_context(road: Alignment, read: Integers, driven_m: Floats, swerving: Flags) -> Floats:
    """How the road has changed since the reading before. It is moved on only at readings."""
    here, before = taken(road, read), taken(road, np.append(read[:1], read[:-1]))
    driven = np.diff(driven_m[read], prepend=-np.inf)
    kerb, far = here.sides_m
    to_right = np.angle(here.ahead / before.ahead)
    turned = np.abs(to_right) > np.where(here.way_id == before.way_id, _U_TURN_RAD, _TURN_RAD)
    swerved = np.diff(np.cumsum(swerving)[read], prepend=0) > 0
    unseen = np.maximum(driven - 5 * _READING_EVERY_M, 0.0) / _LANE_MEMORY_M
    redrawn = (here.lanes != before.lanes) | (np.abs(kerb - before.sides_m[0]) > 1.0)
    renewed = np.where(turned | swerved, 1.0, 1.0 - np.exp(-unseen) * (1.0 - _RENEWED_BY_NEW_LANES * redrawn))
    kept = np.exp(-driven / _MAP_MEMORY_M) * (1.0 - renewed) * np.minimum(here.sigma_m / before.sigma_m, 1.0)
    gain = here.sigma_m**2 - (kept * before.sigma_m) ** 2
    towards_kerb = turned * np.sign(to_right) * np.sign(far - kerb)
    columns = kept, gain, here.lanes, np.minimum(driven, _LANE_MEMORY_M), renewed, towards_kerb
    context = np.tile(np.eye(len(columns))[0], (len(driven_m), 1))
    context[read] = np.column_stack(columns)
    return context


def _across(road: Alignment, times: Floats, jumped: Complexes, askew: Floats) -> Events:
    middles, borders = np.zeros((len(times), LANE_KEEPING.modes)), np.nan_to_num(road.borders_m)
    middles[:, 0 : 2 * borders.shape[1] : 2] = borders
    middles[:, 1:BESIDE:2] = (middles[:, 0 : BESIDE - 1 : 2] + middles[:, 2:BESIDE:2]) / 2
    middles[:, BESIDE] = np.mean(road.sides_m, axis=0)
    sigma = np.hypot(_WEAVE_M, _WEAVE_PER_RAD * np.maximum(askew - _ASKEW_RAD, 0.0))
    return observations(ACROSS, times, road.across(jumped - road.offset), sigma, np.hstack([pairs(road.left), middles]))


def _nearest_reading(read: Integers, driven_m: Floats, causal: bool) -> tuple[Integers, Floats]:
    """For each row, the row of the nearest reading that it may know of, and how far away that is."""
    rows = np.arange(len(driven_m))
    if not len(read):
        return rows, np.full(len(rows), np.inf)
    nearest = read[latest(read, rows)]
    if causal:
        return nearest, np.where(rows < read[0], np.inf, driven_m - driven_m[nearest])
    following = read[np.minimum(np.searchsorted(read, rows), len(read) - 1)]
    nearest = np.where(driven_m - driven_m[nearest] <= driven_m[following] - driven_m, nearest, following)
    return nearest, np.abs(driven_m - driven_m[nearest])


def _lane_probabilities(
    estimates: Estimates, road: Alignment, shift: Complexes, nearest: Integers, unread_m: Floats
) -> Floats:
    """The modes tell which lane a vehicle keeps to. Where it keeps to none, its position decides."""
    same_road = (np.abs(np.angle(road.ahead / road.ahead[nearest])) < _TURN_RAD) & (road.lanes == road.lanes[nearest])
    keeping = estimates.modes[nearest, 1 : 2 * road.borders_m.shape[1] - 1 : 2]
    keeping *= (same_road * np.exp(-unread_m / _LANE_MEMORY_M))[:, None]
    effects = np.zeros_like(estimates.mean)
    effects[:, [EAST, NORTH]], effects[:, MAP_SHIFT] = pairs(road.left), -1.0
    variance = np.abs(np.einsum("ri,rij,rj->r", effects, estimates.covariance, effects))
    variance += road.sigma_m**2 * ~(same_road & np.isfinite(unread_m))  # no reading has brought this road's error yet
    shares = road.shares(road.across(road.offset + shift) - estimates.mean[:, MAP_SHIFT], np.sqrt(variance))
    return np.asarray(keeping + (1.0 - keeping.sum(axis=1, keepdims=True)) * shares)


def _tempered(in_lane: Floats, road: Alignment, smooth_path: Flags) -> Floats:
    softer = np.maximum(in_lane, 0.0) ** _SMOOTHED_EVIDENCE
    softer /= np.maximum(softer.sum(axis=1, keepdims=True), 1e-9)
    softer += _MISSED_CHANGE * ~smooth_path[:, None] * (road.even_shares() - softer)
    return np.asarray(softer * in_lane.sum(axis=1, keepdims=True))
