"""One model for every filter in the study. They differ only in their tuning and in the readings that they get."""

import math
from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Complexes, Floats
from lanefix.estimation import Events, Filter, Model, Sensor, Step, jitable
from lanefix.estimation.events import REPORT
from lanefix.ranging.measurements import closing_speed
from lanefix.studies.doppler.scenario import (
    ACCELERATION_MPS2,
    CALM_MPS,
    GPS_M,
    GPS_MPS,
    PERSISTENCE_S,
    ROUGH_MPS,
    STEPS,
    TIMES_S,
    Runs,
    State,
)

# Each has two slots: along the road, then across it.
_PLACE, _VELOCITY, _BIAS, _STATES = 0, 2, 4, 6
_GPS, _DOPPLER = range(2)
_SWITCH = 0.1
_UNKNOWN = 1e6

# Nearer than this many sigmas of the two places' errors, the direction to a neighbour is too vague to linearise about.
_GUARD_SIGMAS = 3.0
# An error that persists through a pass counts once, and not at each of these steps.
_STEPS_IN_A_PASS = 25


class _Tuning(NamedTuple):
    bias_m: float


class Tracks(NamedTuple):
    """Every run's estimates, as [run, step]. `covariance` is the place's."""

    state: State
    covariance: Floats


class Shifts(NamedTuple):
    """Doppler readings as [run, step, neighbour], with each neighbour's state. Those with no sigma are not used."""

    closing_mps: Floats
    sigma_mps: Floats
    neighbours: State


@jitable
def _move(state: Floats, step: Step, out: Floats) -> None:
    for axis in range(2):
        out[_PLACE + axis] = state[_PLACE + axis] + step.dt * state[_VELOCITY + axis]
        out[_VELOCITY + axis] = state[_VELOCITY + axis]
        out[_BIAS + axis] = math.exp(-step.dt / PERSISTENCE_S) * state[_BIAS + axis]


@jitable
def _add_noise(state: Floats, step: Step, covariance: Floats) -> None:
    for axis in range(2):
        place, velocity, bias = _PLACE + axis, _VELOCITY + axis, _BIAS + axis
        gained = (ACCELERATION_MPS2[axis] * step.dt) ** 2
        covariance[place, place] += gained * step.dt**2 / 4
        covariance[place, velocity] += gained * step.dt / 2
        covariance[velocity, place] += gained * step.dt / 2
        covariance[velocity, velocity] += gained
        covariance[bias, bias] += step.tuning.bias_m**2 * (1 - math.exp(-2 * step.dt / PERSISTENCE_S))


@jitable
def _switch(mean: Floats, covariance: Floats, step: Step, chances: Floats) -> None:
    chances[step.mode], chances[1 - step.mode] = 1 - _SWITCH, _SWITCH


@jitable
def _gps(state: Floats, step: Step, out: Floats) -> None:
    for axis in range(2):
        out[_PLACE + axis] = state[_PLACE + axis] + state[_BIAS + axis]
        out[_VELOCITY + axis] = state[_VELOCITY + axis]


@jitable
def _doppler(state: Floats, step: Step, out: Floats) -> None:
    """The context is the neighbour's place and velocity."""
    other = step.context
    along, across = other[_PLACE] - state[_PLACE], other[_PLACE + 1] - state[_PLACE + 1]
    along_mps, across_mps = other[_VELOCITY] - state[_VELOCITY], other[_VELOCITY + 1] - state[_VELOCITY + 1]
    out[0] = closing_speed(along, across, 0.0, along_mps, across_mps)


_SENSORS = Sensor(_gps, 4, linear=True), Sensor(_doppler, 1, noise=(1.0, ROUGH_MPS / CALM_MPS))
_MODEL = Model(_STATES, _move, _add_noise, _SENSORS, linear=True, modes=2, switch=_switch, reported=2)


def track(gps: State, bias_m: float, shifts: Shifts | None = None) -> Tracks:
    """Filter each run, taking `bias_m` of the GPS error to persist. With no `shifts` this is a plain Kalman filter."""
    events = _events(gps, math.sqrt(GPS_M**2 - bias_m**2), shifts)
    vague = np.diag([_UNKNOWN] * _BIAS + [bias_m**2] * 2)
    start = Filter(_MODEL, 0.0, np.zeros(_STATES), vague, tuning=_Tuning(bias_m))
    runs = (Events(*(part[run] for part in events)) for run in range(len(gps.place)))
    estimates = [start.copy().advance(run.take(~np.isnan(run.sigma[:, 0]))).estimates for run in runs]
    means: Complexes = np.array([each.mean for each in estimates]).view(np.complex128)
    return Tracks(State(means[..., 0], means[..., 1]), np.array([each.covariance for each in estimates]))


def exact_shifts(runs: Runs, rough: Tracks) -> Shifts:
    """With neighbours that know just where they are, and how fast they go."""
    return _shifts(runs, rough, runs.neighbours, 0.0, 0.0, 1)


def noisy_shifts(runs: Runs, rough: Tracks, persistent: bool) -> Shifts:
    """With neighbours that pass on their own GPS, whose error adds to that of each reading."""
    return _shifts(runs, rough, runs.neighbours_gps, GPS_M, GPS_MPS, _STEPS_IN_A_PASS if persistent else 1)


def _shifts(runs: Runs, rough: Tracks, told: State, place_m: float, speed_mps: float, repeats: int) -> Shifts:
    """The geometry comes from `rough`, a filter without Doppler, so that nothing later or true is used."""
    apart, relative = (theirs - ours[..., None] for theirs, ours in zip(told, rough.state, strict=True))
    per_metre = (relative / apart).imag  # The line of sight's rate of turn is also how the reading varies with place.
    sigma_mps = np.sqrt(CALM_MPS**2 + speed_mps**2 + repeats * (per_metre * place_m) ** 2)
    vagueness_m = np.sqrt(place_m**2 + np.trace(rough.covariance, axis1=2, axis2=3) / 2)
    usable = runs.heard & (np.abs(apart) > _GUARD_SIGMAS * vagueness_m[..., None])
    return Shifts(runs.closing_mps, np.where(usable, sigma_mps, np.nan), told)


def _events(gps: State, white_m: float, shifts: Shifts | None) -> Events:
    """As [run, event]: at each step the fix, a reading of each neighbour, and a report."""
    neighbours = 0 if shifts is None else shifts.closing_mps.shape[2]
    kinds = np.array([_GPS, *[_DOPPLER] * neighbours, REPORT])
    shape = len(gps.place), STEPS, len(kinds)
    value, sigma, context = np.zeros((*shape, 4)), np.ones((*shape, 4)), np.zeros((*shape, 4))
    value[:, :, 0], sigma[:, :, 0] = _numbers(gps), (white_m, white_m, GPS_MPS, GPS_MPS)
    if shifts is not None:
        value[:, :, 1:-1, 0], sigma[:, :, 1:-1, 0] = shifts.closing_mps, shifts.sigma_mps
        context[:, :, 1:-1] = _numbers(shifts.neighbours)
    parts = np.broadcast_to(TIMES_S[:, None], shape), np.broadcast_to(kinds, shape), value, sigma, context
    return Events._make(part.reshape(shape[0], -1, *part.shape[3:]) for part in parts)


def _numbers(state: State) -> Floats:
    return np.stack(state, axis=-1).view(np.float64)
