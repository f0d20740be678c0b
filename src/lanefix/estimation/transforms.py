"""Carrying a Gaussian through a function: exactly if it is linear, else by cubature."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable
from lanefix.estimation.linalg import cholesky, mirror
from lanefix.estimation.model import Model, Sensor, StateFunction, Step


class Moments(NamedTuple):
    """The function's output, in the leading part of each array, and the room needed to work it out."""

    mean: Floats
    covariance: Floats
    cross: Floats  # the covariance of output i with state j
    root: Floats
    point: Floats
    images: Floats


# (mean, covariance, step, size of the output, moments) -> whether the covariance was valid
Transform = Callable[[Floats, Floats, Step, int, Moments], bool]


def _exact(function: StateFunction, n: int) -> Transform:
    """Applying the function to rows of the covariance multiplies by its matrix, and skips all of its zeros."""

    @jitable
    def transform(mean: Floats, covariance: Floats, step: Step, m: int, out: Moments) -> bool:
        function(mean, step, out.mean)
        for j in range(n):
            function(covariance[j], step, out.point)
            for i in range(m):
                out.cross[i, j] = out.point[i]
        for i in range(m):
            function(out.cross[i, :n], step, out.covariance[i])
        mirror(out.covariance, m)
        return True

    return transform


def _cubature(function: StateFunction, n: int) -> Transform:
    """The third-degree spherical-radial rule of Arasaratnam and Haykin, "Cubature Kalman filters" (2009)."""
    radius, weight = math.sqrt(n), 0.5 / n

    @jitable
    def transform(mean: Floats, covariance: Floats, step: Step, m: int, out: Moments) -> bool:
        if not cholesky(covariance, n, out.root):
            return False
        for k in range(2 * n):
            reach = -radius if k % 2 else radius
            for j in range(n):
                out.point[j] = mean[j] + reach * out.root[k // 2, j]
            function(out.point[:n], step, out.images[k])
        for i in range(m):
            total = 0.0
            for k in range(2 * n):
                total += out.images[k, i]
            out.mean[i] = weight * total
            for k in range(2 * n):
                out.images[k, i] -= out.mean[i]
        for i in range(m):
            for j in range(m):
                out.covariance[i, j] = 0.0
            for k in range(2 * n):
                factor = weight * out.images[k, i]
                for j in range(m):
                    out.covariance[i, j] += factor * out.images[k, j]
            for j in range(n):
                out.cross[i, j] = 0.0
            for k in range(n):
                factor = weight * radius * (out.images[2 * k, i] - out.images[2 * k + 1, i])
                for j in range(n):
                    out.cross[i, j] += factor * out.root[k, j]
        mirror(out.covariance, m)
        return True

    return transform


def by_kind(sensors: list[tuple[int, Sensor]]) -> StateFunction:
    """One function that calls the event's own sensor."""
    (kind, sensor), *others = sensors
    if not others:
        return sensor.measure
    first, rest = sensor.measure, by_kind(others)

    @jitable
    def measure(state: Floats, step: Step, out: Floats) -> None:
        if step.kind == kind:
            first(state, step, out)
        else:
            rest(state, step, out)

    return measure


def motion_transform(model: Model) -> Transform:
    return (_exact if model.linear else _cubature)(model.move, model.size)


def _either(kinds: tuple[int, ...], own: Transform, rest: Transform) -> Transform:
    @jitable
    def transform(mean: Floats, covariance: Floats, step: Step, m: int, out: Moments) -> bool:
        return own(mean, covariance, step, m, out) if step.kind in kinds else rest(mean, covariance, step, m, out)

    return transform


def _dispatch(choices: list[tuple[tuple[int, ...], Transform]]) -> Transform:
    """A balanced tree, since each level compiles all that lies below it again."""
    if len(choices) == 1:
        return choices[0][1]
    first, rest = choices[: len(choices) // 2], choices[len(choices) // 2 :]
    return _either(tuple(kind for kinds, _ in first for kind in kinds), _dispatch(first), _dispatch(rest))


@cache
def sensor_transform(model: Model) -> Transform:
    """Each linear sensor gets a small transform of its own. The others share one, which is slow to compile."""
    curved = [(kind, one) for kind, one in enumerate(model.sensors) if not one.linear]
    shared = [(tuple(kind for kind, _ in curved), _cubature(by_kind(curved), model.size))] if curved else []
    own = [((kind,), _exact(one.measure, model.size)) for kind, one in enumerate(model.sensors) if one.linear]
    return _dispatch([*shared, *own])
