"""The compiled backward pass: Rauch-Tung-Striebel smoothing from the stored predictions.

Modes are collapsed into one Gaussian a step, and their probabilities smoothed as in Kim (1994).
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.jit import compiled, jitable
from lanefix.estimation.events import REPORT, Estimates, Events
from lanefix.estimation.forward import DONE, Hindsight, Trail
from lanefix.estimation.linalg import add_product, cholesky, copy_matrix, copy_vector, mirror, solve_lower, solve_upper
from lanefix.estimation.model import Model, Step
from lanefix.estimation.transforms import Moments, sensor_transform

_MOST_LEVERAGE = 0.95  # collapsing the modes blurs a leverage that is any nearer to 1


class Smoothed(NamedTuple):
    """The belief given all events, as it is carried back in time."""

    probabilities: Floats
    mean: Floats
    covariance: Floats


class Findings(NamedTuple):
    """How each event looks beside all the others."""

    surprise: Floats  # squared Mahalanobis distance from what they predict, over the sensor's tolerance squared
    doubt: Floats  # that prediction's variance over the reading's own
    modes: Floats  # in proportion to their probabilities


Backward = Callable[[Smoothed, float, Events, Any, Hindsight, Trail, Estimates, Findings], int]


@jitable
def _step_back(belief: Smoothed, means: Floats, covariances: Floats, n: int, work: Floats) -> bool:
    root, gain, change, product = work[0], work[1], work[2], work[3]
    if not cholesky(covariances[1], n, root):
        return False
    copy_matrix(covariances[2], n, gain)
    solve_lower(root, n, n, gain)
    solve_upper(root, n, gain)  # now the transpose of the smoother's gain
    for i in range(n):
        root[0, i] = belief.mean[i] - means[1, i]
        belief.mean[i] = means[0, i]
        for j in range(n):
            change[i, j] = belief.covariance[i, j] - covariances[1, i, j]
            belief.covariance[i, j] = covariances[0, i, j]
            product[i, j] = 0.0
    for k in range(n):
        for i in range(n):
            belief.mean[i] += gain[k, i] * root[0, k]
    add_product(change, gain, n, False, product)
    add_product(gain, product, n, True, belief.covariance)
    mirror(belief.covariance, n)
    return True


@jitable
def _modes_back(probabilities: Floats, origins: Floats, modes: int, work: Floats) -> None:
    copy_vector(probabilities, modes, work)
    for i in range(modes):
        probabilities[i] = 0.0
        for j in range(modes):
            probabilities[i] += origins[j, i] * work[j]


@jitable
def _likeliest(probabilities: Floats) -> int:
    best = 0
    for mode in range(len(probabilities)):
        if probabilities[mode] > probabilities[best]:
            best = mode
    return best


@jitable
def _leave_out(value: Floats, sigma: Floats, scale: float, weight: float, read: Moments, m: int) -> tuple[float, float]:
    """A reading's surprise and doubt, had it been left out of the estimate: its own pull would hide its error."""
    surprise, doubt = 0.0, 0.0
    for i in range(m):
        variance = (scale * sigma[i]) ** 2
        rest = 1.0 - min(read.covariance[i, i] * weight / variance, _MOST_LEVERAGE)
        error, predicted = (value[i] - read.mean[i]) / rest, read.covariance[i, i] / rest
        surprise += error * error / (predicted + variance)
        doubt += predicted / variance
    return surprise, doubt / m


@cache
def backward_kernel(model: Model) -> Backward:
    n, modes, reported, room = model.size, model.modes, model.reported or model.size, model.room
    sizes, transform = tuple(sensor.size for sensor in model.sensors), sensor_transform(model)
    reconsider, tolerances = model.reconsider, tuple(sensor.tolerance for sensor in model.sensors)
    noise_scales = np.array(model.noise_scales)

    def backward(
        kept: Smoothed,
        since: float,
        events: Events,
        tuning: Any,
        hindsight: Hindsight,
        trail: Trail,
        estimates: Estimates,
        findings: Findings,
    ) -> int:
        squares, vectors, work = np.empty((3, room, room)), np.empty((2, room)), np.empty((5, n, n))
        moments = Moments(vectors[0], squares[0], squares[1], squares[2], vectors[1], np.empty((2 * n, room)))
        belief, scores = Smoothed(kept.probabilities, kept.mean, work[4]), np.empty(modes)
        copy_matrix(kept.covariance, n, belief.covariance)
        steps, rows = len(trail.means), len(estimates.mean)
        for k in range(len(events.time) - 1, -1, -1):
            dt, kind = events.time[k] - (events.time[k - 1] if k else since), events.kind[k]
            mode = _likeliest(belief.probabilities)
            step = Step(dt, mode, kind, events.value[k], events.context[k], False, tuning)
            copy_vector(belief.probabilities, modes, findings.modes[k])
            reconsider(belief.mean, step, findings.modes[k])
            if kind == REPORT:
                rows -= 1
                copy_vector(belief.mean, n, estimates.mean[rows])
                copy_matrix(belief.covariance, reported, estimates.covariance[rows])
                copy_vector(belief.probabilities, modes, estimates.modes[rows])
            else:
                if not transform(belief.mean, belief.covariance, step, sizes[kind], moments):
                    return k
                scale, weight = noise_scales[kind, mode], hindsight.weights[k]
                surprise, doubt = _leave_out(step.value, events.sigma[k], scale, weight, moments, sizes[kind])
                tolerance = tolerances[kind][int(step.value[0] > moments.mean[0])]
                findings.surprise[k], findings.doubt[k] = surprise / (tolerance * tolerance), doubt
            if dt > 0.0:
                steps -= 1
                if not _step_back(belief, trail.means[steps], trail.covariances[steps], n, work):
                    return k
                _modes_back(belief.probabilities, trail.origins[steps], modes, scores)
        copy_matrix(belief.covariance, n, kept.covariance)
        return DONE

    return compiled(backward)
