"""One step of interacting multiple models (Blom and Bar-Shalom, 1988). With one mode it is the plain filter."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.core.jit import jitable
from lanefix.estimation.linalg import cholesky, collapse, copy_matrix, copy_vector, solve_lower
from lanefix.estimation.model import Model, Step
from lanefix.estimation.robust import log_likelihood, trust_in
from lanefix.estimation.transforms import Moments, motion_transform, sensor_transform

_NEGLIGIBLE = 1e-5  # a mode less likely than this is not run until it can be switched into again
_NEVER = 1e-100  # keeps a way into whichever modes are allowed


class Mixture(NamedTuple):
    """A Gaussian for each mode, and how likely each is."""

    probabilities: Floats
    means: Floats
    covariances: Floats


class Mixing(NamedTuple):
    """What a prediction leaves behind for the smoother."""

    origins: Floats  # [j, i]: given mode j now, the chance of mode i before
    means: Floats  # where each mode started from
    covariances: Floats
    crosses: Floats  # the covariance of where each mode ended with where it started


@jitable
def _in_mode(step: Step, mode: int) -> Step:
    return Step(step.dt, mode, step.kind, step.value, step.context, step.follows_reading, step.tuning)


@jitable
def _normalise(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    for i in range(len(values)):
        values[i] /= total
    return total


def predictor(model: Model) -> Callable[[Mixture, Step, Flags, Mixing, Moments, Floats], bool]:
    """A function that mixes the modes and moves each `step.dt` on. It is False if a covariance is invalid."""
    n, modes, switch, add_noise = model.size, model.modes, model.switch, model.add_noise
    transform = motion_transform(model)

    @jitable
    def predict(belief: Mixture, step: Step, allowed: Flags, mixing: Mixing, moved: Moments, chances: Floats) -> bool:
        for i in range(modes):
            for j in range(modes):
                chances[j] = 0.0
            if belief.probabilities[i] > 0.0:
                switch(belief.means[i], belief.covariances[i], _in_mode(step, i), chances)
            for j in range(modes):
                mixing.origins[j, i] = belief.probabilities[i] * max(chances[j], _NEVER)
        for j in range(modes):
            belief.probabilities[j] = _normalise(mixing.origins[j]) * allowed[j]
        _normalise(belief.probabilities)
        for j in range(modes):
            if belief.probabilities[j] < _NEGLIGIBLE:
                belief.probabilities[j] = 0.0
            else:
                collapse(mixing.origins[j], belief.means, belief.covariances, n, mixing.means[j], mixing.covariances[j])
        _normalise(belief.probabilities)
        for j in range(modes):
            if belief.probabilities[j] > 0.0:
                if not transform(mixing.means[j], mixing.covariances[j], _in_mode(step, j), n, moved):
                    return False
                copy_vector(moved.mean, n, belief.means[j])
                copy_matrix(moved.covariance, n, belief.covariances[j])
                copy_matrix(moved.cross, n, mixing.crosses[j])
                add_noise(mixing.means[j], _in_mode(step, j), belief.covariances[j])
        return True

    return predict


def corrector(model: Model) -> Callable[[Mixture, Step, Floats, float, float, Moments, Floats], float]:
    """A function that updates every mode with one reading, whose variance is `sigma` squared over `weight`.

    It returns the trust that the most trusting mode gave the reading, or NaN if a covariance is invalid.
    """
    n, modes, sizes = model.size, model.modes, tuple(sensor.size for sensor in model.sensors)
    transform, tolerances = sensor_transform(model), tuple(sensor.tolerance for sensor in model.sensors)
    noise_scales = np.array(model.noise_scales)

    @jitable
    def correct(
        belief: Mixture, step: Step, sigma: Floats, weight: float, width: float, read: Moments, scores: Floats
    ) -> float:
        m, most_trust, best = sizes[step.kind], 0.0, -math.inf
        for mode in range(modes):
            if belief.probabilities[mode] == 0.0:
                continue
            mean, covariance = belief.means[mode], belief.covariances[mode]
            if not transform(mean, covariance, _in_mode(step, mode), m, read):
                return math.nan
            # The innovation rides in a last column, so that one solve whitens it with the cross-covariance.
            doubt = 0.0
            for i in range(m):
                variance = (noise_scales[step.kind, mode] * sigma[i]) ** 2
                doubt += read.covariance[i, i] / (m * variance)
                read.covariance[i, i] += variance / weight
                read.cross[i, n] = step.value[i] - read.mean[i]
            if not cholesky(read.covariance, m, read.root):
                return math.nan
            solve_lower(read.root, m, n + 1, read.cross)
            surprise, volume = 0.0, 1.0
            for i in range(m):
                surprise += read.cross[i, n] * read.cross[i, n]
                volume *= read.root[i, i]
            if not surprise < math.inf:
                return math.nan
            own_width = width * tolerances[step.kind][int(read.cross[0, n] > 0.0)]
            share = trust_in(surprise, doubt, own_width)
            for i in range(m):
                for j in range(n):
                    gain = read.cross[i, j]
                    mean[j] += share * gain * read.cross[i, n]
                    for k in range(n):
                        covariance[j, k] -= share * (gain * read.cross[i, k])
            most_trust = max(most_trust, share)
            if modes > 1:
                scores[mode] = log_likelihood(surprise, own_width) - math.log(volume)
                best = max(best, scores[mode])
        if modes > 1:
            for mode in range(modes):
                if belief.probabilities[mode] > 0.0:
                    belief.probabilities[mode] *= math.exp(max(scores[mode] - best, -200.0))
            _normalise(belief.probabilities)
        return most_trust

    return correct


def recoverer(model: Model) -> Callable[[Mixture, Step], None]:
    """A function that widens every mode of a lost filter."""
    modes, widen = model.modes, model.recover

    @jitable
    def recover(belief: Mixture, step: Step) -> None:
        for mode in range(modes):
            widen(belief.means[mode], _in_mode(step, mode), belief.covariances[mode])

    return recover
