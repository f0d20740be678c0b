"""The error of a finished track, as the first states of a model that brings new evidence to it.

A track's velocities trace a path that is right in shape, and its positions are right on the whole. The state is how far
the vehicle lies from that path, so the same evidence can correct a track however it was made. Lengths are metres.
Pairs are east and north, and complex numbers north + i east.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.jit import jitable
from lanefix.core.series import latest
from lanefix.estimation.events import Estimates, Events, observations
from lanefix.estimation.model import Sensor, Step
from lanefix.estimation.motion import add_acceleration
from lanefix.positioning.track import CLOSE_ROWS_S, Track

# The vehicle less the path, the rate of that, and the track less the vehicle.
EAST, NORTH, EAST_RATE, NORTH_RATE, ERROR_EAST, ERROR_NORTH, ERROR_STATES = range(7)
# The kind of event that opens each step, and its context. A GAIN is a variance.
TRACKED = 0
GAIN_EAST, GAIN_NORTH, GAIN_BOTH, ERROR_KEPT, RATE_KEPT, RATE_GAIN, SLIP, ERROR_CONTEXT = range(8)

SILENT_S = 1.5
_PERIOD_S = 0.5
_SMOOTH_MEMORY_S, _ROUGH_MEMORY_S = 20.0, 0.5  # of an error in velocity
_ERROR_MEMORY_S = (2.0, 200.0)
_NEW_ERROR = 0.8  # a sigma that shrinks to less than this share of itself belongs to a new error
_WHITE_SHARE = 0.03
_SLIP_M2_PER_M = 1e-4
_JUMP_SHARE = 0.5  # of a jump's square, which may be owed to the path rather than to the position
_CLEAR_SPEED_MPS = 2.0


@jitable
def move_error(state: Floats, step: Step, out: Floats) -> None:
    context = step.context
    for axis in (EAST, NORTH):
        out[axis] = state[axis] + step.dt * state[EAST_RATE + axis] * (1.0 + context[RATE_KEPT]) / 2
        out[EAST_RATE + axis] = context[RATE_KEPT] * state[EAST_RATE + axis]
        out[ERROR_EAST + axis] = context[ERROR_KEPT] * state[ERROR_EAST + axis]


@jitable
def add_error_noise(step: Step, covariance: Floats) -> None:
    context = step.context
    for axis in (EAST, NORTH):
        add_acceleration(covariance, (axis, axis), (EAST_RATE + axis, EAST_RATE + axis), context[RATE_GAIN], step.dt)
        covariance[axis, axis] += context[SLIP]
        covariance[ERROR_EAST + axis, ERROR_EAST + axis] += context[GAIN_EAST + axis]
        covariance[ERROR_EAST + axis, ERROR_NORTH - axis] += context[GAIN_BOTH]


@jitable
def _tracked(state: Floats, step: Step, out: Floats) -> None:
    out[0], out[1] = state[EAST] + state[ERROR_EAST], state[NORTH] + state[ERROR_NORTH]


TRACK_SENSOR = Sensor(_tracked, 2, linear=True)


def pairs(vectors: Complexes) -> Floats:
    return np.column_stack([vectors.imag, vectors.real])


def position_variance(estimates: Estimates) -> Floats:
    return np.abs(estimates.covariance[:, EAST, EAST] + estimates.covariance[:, NORTH, NORTH])


def key_rows(time: Floats, silence_s: Floats, reckoned: Flags | bool = False) -> Integers:
    """The rows to work on: about two a second at most. Without odometry, each is the first after a reading."""
    before_s = np.append(np.inf, silence_s[:-1])
    fresh = silence_s < before_s + np.diff(time, prepend=time[0]) - 1e-4
    rows = np.flatnonzero(fresh | reckoned | (silence_s > SILENT_S) | np.isinf(before_s))
    is_due = np.diff(time[rows] // _PERIOD_S, prepend=-np.inf) > 0
    return np.asarray(rows[is_due | (fresh & (before_s > SILENT_S))[rows]])


class TrackError(NamedTuple):
    """A row for each of the track's."""

    jumped: Complexes  # the track less the path: a causal track jumps at each reading
    sigma_m: Floats  # of the part of the track's error that is new at every row
    context: Floats

    @classmethod
    def of(cls, track: Track, smooth_path: Flags, causal: bool) -> "TrackError":
        """Odometry, or coasting, gives a `smooth_path`, along which an error in velocity lasts."""
        dt, velocity, variance = np.diff(track.time, prepend=track.time[0]), track.velocity, track.variance_m2 / 2
        before = track.take(np.maximum(np.arange(len(dt)) - 1, 0))
        jumps = track.offset_from(before) - dt * (velocity + before.velocity) / 2
        jumps *= causal & (dt <= CLOSE_ROWS_S)
        slip = _SLIP_M2_PER_M * np.abs(velocity) * dt + _JUMP_SHARE * np.abs(jumps) ** 2
        slip += 10 * variance * (dt > CLOSE_ROWS_S)

        sigma, earlier = track.sigma_velocity, before.sigma_velocity
        memory_s = np.where(smooth_path, _SMOOTH_MEMORY_S, _ROUGH_MEMORY_S)
        rate_kept = np.exp(-dt / memory_s) * np.minimum(sigma / np.maximum(earlier, 1e-9), 1.0)
        rate_gain = sigma**2 - (rate_kept * earlier) ** 2

        # An error lasts for as long as the path takes to drift by as much: any shorter, and it is averaged twice.
        lasts_s = np.clip(variance / np.maximum(sigma**2 * memory_s, 1e-9), *_ERROR_MEMORY_S)
        shrunk = np.sqrt(track.variance_m2 / before.variance_m2)
        kept = np.exp(-dt / lasts_s) * np.where(shrunk < _NEW_ERROR, shrunk, 1.0) * (dt > 0)
        gain = _positive(track.covariance - kept[:, None] ** 2 * before.covariance, (1 - kept**2) * variance / 10)
        context = np.column_stack([gain, kept, rate_kept, rate_gain, slip])
        return cls(np.cumsum(jumps), _WHITE_SHARE * np.sqrt(variance), context)

    def events(self, times: Floats, more_context: Floats) -> Events:
        context = np.hstack([self.context, more_context])
        return observations(TRACKED, times, pairs(self.jumped), self.sigma_m[:, None], context)


def _positive(covariance: Floats, least: Floats) -> Floats:
    """Widened all round, where that is needed for a variance of at `least` in every direction."""
    east, north, both = covariance.T
    lift = np.maximum(least - (east + north) / 2 + np.hypot((east - north) / 2, both), 0.0)
    return np.column_stack([east + lift, north + lift, both])


class Correction(NamedTuple):
    """What was learnt of a track, at its key rows."""

    shift: Complexes  # from the track to the vehicle
    rate: Complexes  # likewise for the velocity
    covariance: Floats  # as a track's

    @classmethod
    def of(cls, estimates: Estimates, jumped: Complexes) -> "Correction":
        mean, spread = estimates.mean, estimates.covariance
        covariance = np.column_stack([spread[:, EAST, EAST], spread[:, NORTH, NORTH], spread[:, EAST, NORTH]])
        return cls.from_states(mean, covariance, jumped)

    @classmethod
    def from_states(cls, states: Floats, covariance: Floats, jumped: Complexes) -> "Correction":
        shift = states[:, NORTH] + 1j * states[:, EAST] - jumped
        return cls(shift, states[:, NORTH_RATE] + 1j * states[:, EAST_RATE], covariance)

    def applied(self, track: Track, key_times: Floats, effect: Floats, causal: bool) -> Track:
        """At each key, it has a share `effect` of its full effect."""
        shift, rate, covariance, effect, since = (
            between(values, key_times, track.time, causal) for values in (*self, effect, key_times)
        )
        clear = np.abs(track.velocity) > _CLEAR_SPEED_MPS
        change = 1.0 + clear * effect * rate / np.where(clear, track.velocity, 1.0)
        return replace(
            track.shifted(effect * (shift + rate * (track.time - since))),
            covariance=track.covariance + effect[:, None] * (covariance - track.covariance),
            speed=track.speed * np.abs(change),
            heading=track.heading + np.angle(change),
        )


def between(values: NDArray[Any], key_times: Floats, times: Floats, causal: bool) -> NDArray[Any]:
    """Rows given at `key_times`, held until `times` if `causal`, and else interpolated."""
    before = latest(key_times, times)
    if causal:
        return values[before]
    after = np.minimum(before + 1, len(key_times) - 1)
    share = np.clip((times - key_times[before]) / np.maximum(key_times[after] - key_times[before], 1e-9), 0.0, 1.0)
    return np.asarray(values[before] + share.reshape(-1, *[1] * (values.ndim - 1)) * (values[after] - values[before]))
