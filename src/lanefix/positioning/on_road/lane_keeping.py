"""Gives the estimator a track and the road beside it, and reads off the track's error and the lane."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.series import latest
from lanefix.estimation.events import Estimates, Events, observations
from lanefix.estimation.filter import Filter
from lanefix.positioning.method import Method, Observed
from lanefix.positioning.on_road import lane_model as model
from lanefix.positioning.on_road.alignment import Alignment
from lanefix.positioning.on_road.lane_model import BESIDE, EAST, EAST_RATE, MAP_SHIFT, NORTH, NORTH_RATE
from lanefix.positioning.track import Track

_SURE_OF_ROAD = 0.8
_READING_EVERY_M = 8.0  # a driver's weaving is alike over shorter distances
_WEAVE_M = 0.3
_ASKEW_RAD, _TURNING_RAD, _WEAVE_PER_RAD = 0.1, 0.3, 10.0  # a vehicle at an angle to the road is cutting a corner
_TURN_RAD = 0.7
_MAP_MEMORY_M, _LANE_MEMORY_M = 300.0, 400.0
_RENEWED_BY_NEW_LANES = 0.5
_RECKONED_MEMORY_S, _RECEIVER_MEMORY_S = 20.0, 0.5  # of an error in velocity
_ERROR_MEMORY_S = (2.0, 200.0)
_WHITE_SHARE = 0.03  # of the track's error
_SLIP_M2_PER_M = 1e-4
_JUMP_SHARE = 0.5
_CLOSE_ROWS_S = 3.0


class Keeping(NamedTuple):
    """A row for each of the track's. Vectors are north + i east."""

    shift: Complexes  # from the track to the vehicle
    rate: Complexes  # likewise for the velocity
    covariance: Floats  # as a track's
    left_m: Floats  # of the middle of the real road
    sigma_left_m: Floats
    in_lane: Floats  # [row, lane]: the probability of keeping to it; the rest is of keeping to none
    unread_m: Floats  # how far the vehicle is from where the road was last, or next, of use


def keep_lanes(track: Track, smooth_path: Flags, road: Alignment, method: Method) -> Keeping | None:
    """None if the road is nowhere of use. `jumped` is how far the track has left the path of its own velocities.

    Where there is a `smooth_path`, odometry or coasting makes it, and an error in velocity lasts.
    """
    driven_m, jumps = np.cumsum(track.steps_m()), _jumps(track) * method.causal
    jumped = np.cumsum(jumps)
    askew = np.maximum(np.abs(np.angle(np.exp(1j * track.course) / road.ahead)) - 2 * track.sigma_heading, 0.0)
    usable = np.flatnonzero((road.probability > _SURE_OF_ROAD) & (road.lanes > 0) & (askew < _TURNING_RAD))
    read = usable[np.diff(driven_m[usable] // _READING_EVERY_M, prepend=-1.0) > 0]
    if not len(read):
        return None
    context = np.hstack([_error_context(track, smooth_path, jumps), _road_context(road, read, driven_m)])
    sigma = np.sqrt(track.variance_m2 / 2)
    tracked = observations(model.TRACKED, track.time, _pairs(jumped), _WHITE_SHARE * sigma[:, None], context)
    across = _across(road.take(read), track.time[read], jumped[read], askew[read])
    sensors = [Observed(tracked, tracked.time), Observed(across, across.time)]
    estimates, _ = method.estimate(_start(track, jumped[0], method), sensors, track.time, ())
    return _keeping(estimates, jumped, road, read, driven_m, method.causal)


def _jumps(track: Track) -> Complexes:
    """How far each row lies from where the velocities lead. A causal track jumps at each reading."""
    dt, velocity = np.diff(track.time), track.velocity
    steps = track.take(slice(1, None)).offset_from(track.take(slice(None, -1)))
    return np.append(0.0, np.where(dt > _CLOSE_ROWS_S, 0.0, steps - dt * (velocity[1:] + velocity[:-1]) / 2))


def _pairs(vectors: Complexes) -> Floats:
    return np.column_stack([vectors.imag, vectors.real])


def _start(track: Track, jumped: complex, method: Method) -> Filter:
    mean, sigma = np.zeros(model.LANE_KEEPING.size), np.ones(model.LANE_KEEPING.size)
    mean[[EAST, NORTH]] = jumped.imag, jumped.real
    sigma[[EAST, NORTH]] = 100 * np.sqrt(track.variance_m2[0])
    sigma[[EAST_RATE, NORTH_RATE]] = track.sigma_velocity[0]
    modes = np.arange(model.LANE_KEEPING.modes) == BESIDE
    began = track.time[0] - 1e-3  # so that the first row too opens a step, in which the lanes are chosen
    tuning, policy = model.Habits(), Method(causal=True).policy()
    return Filter(model.LANE_KEEPING, began, mean, np.diag(sigma**2), tuning=tuning, policy=policy, modes=modes)


def _error_context(track: Track, smooth_path: Flags, jumps: Complexes) -> Floats:
    """How the track's errors carry over from each row to the next."""
    dt, sigma = np.diff(track.time, prepend=track.time[0]), track.sigma_velocity
    before, memory_s = np.append(sigma[0], sigma[:-1]), np.where(smooth_path, _RECKONED_MEMORY_S, _RECEIVER_MEMORY_S)
    rate_kept = np.exp(-dt / memory_s) * np.minimum(sigma / np.maximum(before, 1e-9), 1.0)
    variance = track.variance_m2 / 2
    # Over a long step the velocities say nothing of the path.
    slip = np.where(dt > _CLOSE_ROWS_S, 10 * variance, _SLIP_M2_PER_M * np.abs(track.speed) * dt)
    slip += _JUMP_SHARE * np.abs(jumps) ** 2
    # An error lasts for as long as the path takes to drift by as much: any shorter, and it would be averaged again.
    lasts_s = np.clip(variance / np.maximum(sigma**2 * memory_s, 1e-9), *_ERROR_MEMORY_S)
    east, north, both = track.covariance.T
    volume = np.sqrt(np.maximum(east * north - both**2, 0.0))
    spread = np.column_stack([east + volume, north + volume, both]) / np.sqrt(east + north + 2 * volume)[:, None]
    return np.column_stack([spread, np.exp(-dt / lasts_s), rate_kept, sigma**2 - (rate_kept * before) ** 2, slip])


def _road_context(road: Alignment, read: Integers, driven_m: Floats) -> Floats:
    """How the road has changed since the reading before. It is moved on only at readings."""
    here, before = road.take(read), road.take(np.append(read[0], read[:-1]))
    driven = np.diff(driven_m[read], prepend=-1e9)
    kerb, far = here.sides_m
    turn = np.angle(here.ahead / before.ahead)  # to the right
    turned = (np.abs(turn) > _TURN_RAD) & (here.way_id != before.way_id)
    unseen = np.maximum(driven - 5 * _READING_EVERY_M, 0.0) / _LANE_MEMORY_M
    redrawn = (here.lanes != before.lanes) | (np.abs(kerb - before.sides_m[0]) > 1.0)
    renewed = np.where(turned, 1.0, 1.0 - np.exp(-unseen) * (1.0 - _RENEWED_BY_NEW_LANES * redrawn))
    kept = np.exp(-driven / _MAP_MEMORY_M) * (1.0 - renewed) * np.minimum(here.sigma_m / before.sigma_m, 1.0)
    towards_kerb = turned * np.sign(turn) * np.sign(far - kerb)
    gain = here.sigma_m**2 - (kept * before.sigma_m) ** 2
    context = np.zeros((len(driven_m), model.TURN + 1 - model.MAP_KEPT))
    context[:, 0] = 1.0
    driven = np.minimum(driven, _LANE_MEMORY_M)
    context[read] = np.column_stack([kept, gain, here.lanes, driven, renewed, towards_kerb])
    return context


def _across(road: Alignment, times: Floats, jumped: Complexes, askew: Floats) -> Events:
    middles, borders = np.zeros((len(times), model.LANE_KEEPING.modes)), np.nan_to_num(road.borders_m)
    middles[:, 0:BESIDE:2][:, : borders.shape[1]] = borders
    middles[:, 1:BESIDE:2] = (middles[:, 0 : BESIDE - 1 : 2] + middles[:, 2:BESIDE:2]) / 2
    middles[:, BESIDE] = np.mean(road.sides_m, axis=0)
    sigma = np.hypot(_WEAVE_M, _WEAVE_PER_RAD * np.maximum(askew - _ASKEW_RAD, 0.0))
    context = np.hstack([_pairs(road.left), middles])
    return observations(model.ACROSS, times, road.across(jumped - road.offset), sigma, context)


def _keeping(
    estimates: Estimates, jumped: Complexes, road: Alignment, read: Integers, driven_m: Floats, causal: bool
) -> Keeping:
    mean, spread = estimates.mean, estimates.covariance
    shift = mean[:, NORTH] + 1j * mean[:, EAST] - jumped
    effects = np.column_stack([_pairs(road.left), np.full(len(shift), -1.0)])
    sigma_left = np.sqrt(np.abs(np.einsum("ri,rij,rj->r", effects, spread, effects)))

    rows = np.arange(len(shift))
    last, following = read[latest(read, rows)], read[np.minimum(np.searchsorted(read, rows), len(read) - 1)]
    nearest = last if causal else np.where(driven_m - driven_m[last] <= driven_m[following] - driven_m, last, following)
    unread_m = np.where(causal & (rows < read[0]), np.inf, np.abs(driven_m - driven_m[nearest]))
    same_road = (np.abs(np.angle(road.ahead / road.ahead[nearest])) < _TURN_RAD) & (road.lanes == road.lanes[nearest])
    in_lane = estimates.modes[nearest, 1 : 2 * road.borders_m.shape[1] - 1 : 2]
    return Keeping(
        shift,
        mean[:, NORTH_RATE] + 1j * mean[:, EAST_RATE],
        np.column_stack([spread[:, EAST, EAST], spread[:, NORTH, NORTH], spread[:, EAST, NORTH]]),
        road.across(road.offset + shift) - mean[:, MAP_SHIFT],
        sigma_left,
        in_lane * (same_road * np.exp(-unread_m / _LANE_MEMORY_M))[:, None],
        unread_m,
    )
