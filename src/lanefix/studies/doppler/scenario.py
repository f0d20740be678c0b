"""A car meets oncoming traffic on a straight road. Places and velocities are complex, with the road along the reals."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Complexes, Flags, Floats
from lanefix.core.constellations import SPEED_OF_LIGHT_MPS
from lanefix.simulation.noise import planar_gauss_markov

STEPS, STEP_S = 100, 0.2
TIMES_S = STEP_S * np.arange(STEPS)
ACCELERATION_MPS2 = (0.495**0.5, 0.005**0.5)  # Along the road and across it.
GPS_M, GPS_MPS = 10.0, 7.5**0.5
# Where GPS error persists, this much of GPS_M does, and the rest is white.
PERSISTENT_M, PERSISTENCE_S = 99**0.5, 30.0
_METRES_PER_CYCLE = SPEED_OF_LIGHT_MPS / 5.89e9
CALM_MPS, ROUGH_MPS = 100 * _METRES_PER_CYCLE, 120 * _METRES_PER_CYCLE
_ROUGH_FROM_S, _ROUGH_UNTIL_S = 6.0, 16.0

_SPEEDS_MPS = (50 / 3.6, 60 / 3.6)
_LANE_M = 3.5
_MEAN_GAP_M, _ONCOMING = 100.0, 24
_NEIGHBOURS, _REACH_M = 4, 300.0


class State(NamedTuple):
    place: Complexes
    velocity: Complexes


class Runs(NamedTuple):
    """The car's arrays are [run, step], and those of its nearest neighbours [run, step, neighbour]."""

    truth: State
    gps: State
    neighbours: State
    neighbours_gps: State
    closing_mps: Floats
    heard: Flags


def simulate(runs: int, persistent_m: float, rng: np.random.Generator) -> Runs:
    """`persistent_m` of every receiver's error is correlated in time. The same draws are made whatever it is."""
    own, oncoming = _own_motion(runs, rng), _oncoming_motion(runs, rng)
    nearest = np.argsort(np.abs(oncoming.place - own.place[..., None]))[..., :_NEIGHBOURS]
    neighbours, neighbours_gps = (
        State(*(np.take_along_axis(part, nearest, axis=2) for part in state))
        for state in (oncoming, _by_gps(oncoming, persistent_m, rng))
    )
    apart, relative = neighbours.place - own.place[..., None], neighbours.velocity - own.velocity[..., None]
    rough = (TIMES_S >= _ROUGH_FROM_S) & (TIMES_S < _ROUGH_UNTIL_S)
    noise_mps = np.where(rough, ROUGH_MPS, CALM_MPS)[:, None] * rng.standard_normal(apart.shape)
    closing_mps = -(relative * apart.conj()).real / np.abs(apart) + noise_mps
    return Runs(own, _by_gps(own, persistent_m, rng), neighbours, neighbours_gps, closing_mps, abs(apart) <= _REACH_M)


def _own_motion(runs: int, rng: np.random.Generator) -> State:
    along, across = (rng.normal(0, size, (runs, STEPS)) for size in ACCELERATION_MPS2)
    gained = STEP_S * np.asarray(along + 1j * across)
    velocity = rng.uniform(*_SPEEDS_MPS, (runs, 1)) + np.cumsum(gained, axis=1)
    return State(STEP_S * np.cumsum(velocity - gained / 2, axis=1), velocity)


def _oncoming_motion(runs: int, rng: np.random.Generator) -> State:
    start = np.cumsum(rng.exponential(_MEAN_GAP_M, (runs, 1, _ONCOMING)), axis=2) - _REACH_M + 1j * _LANE_M
    velocity = np.repeat(-rng.uniform(*_SPEEDS_MPS, start.shape), STEPS, axis=1).astype(np.complex128)
    return State(start + TIMES_S[:, None] * velocity, velocity)


def _by_gps(true: State, persistent_m: float, rng: np.random.Generator) -> State:
    shape = true.place.shape
    white_place, white_velocity = rng.standard_normal((2, *shape, 2)).view(np.complex128)[..., 0]
    persistent = planar_gauss_markov((STEPS, shape[0], *shape[2:]), PERSISTENCE_S / STEP_S, rng).swapaxes(0, 1)
    error = persistent_m * persistent + np.sqrt(GPS_M**2 - persistent_m**2) * white_place
    return State(true.place + error, true.velocity + GPS_MPS * white_velocity)
