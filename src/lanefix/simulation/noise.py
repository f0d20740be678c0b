"""The kinds of randomness that drivers and sensors are built from. The processes have unit variance."""

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.simulation.plane import Points

_WAVES = 4


def check_seed(seed: int) -> None:
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number that is 0 or more.")


def gauss_markov(shape: tuple[int, ...], memory_steps: float, rng: np.random.Generator) -> Floats:
    """Stationary noise whose correlation along the first axis falls to 1/e after `memory_steps`."""
    kept = np.exp(-1 / memory_steps)
    values = rng.standard_normal(shape)
    values[1:] *= np.sqrt(1 - kept**2)
    for step in range(1, len(values)):
        values[step] += kept * values[step - 1]
    return values


def planar_gauss_markov(shape: tuple[int, ...], memory_steps: float, rng: np.random.Generator) -> Points:
    """Independent Gauss-Markov noise on each axis of the plane."""
    return gauss_markov((*shape, 2), memory_steps, rng).view(np.complex128)[..., 0]


def undulation(distance_m: Floats, wavelength_m: tuple[float, float], rng: np.random.Generator) -> Floats:
    """Smooth noise that never exceeds 2.83: a sum of four waves, their lengths drawn from the range given."""
    cycles = distance_m[:, None] / rng.uniform(*wavelength_m, _WAVES) + rng.random(_WAVES)
    return np.asarray(np.sin(2 * np.pi * cycles).sum(axis=1) * np.sqrt(2 / _WAVES))


def either_sign(size_range: tuple[float, float], count: int, rng: np.random.Generator) -> Floats:
    """Values whose size is uniform in the range, so that none is harmlessly near zero."""
    return np.asarray(rng.choice([-1.0, 1.0], count) * rng.uniform(*size_range, count))
