"""The robust misfit of one observer's readings, and the way down to its nearest minimum.

A place is (east, north, delay). The delay is the error of the arrival that time differences share as their reference:
estimating it gives them their true covariance, and lets a blocked reference be discounted like any other link.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.jit import jitable
from lanefix.estimation.robust import log_likelihood, trust_in
from lanefix.ranging.measurements import LOG_RANGE, RANGE_DIFFERENCE, distance

WIDTH = 2.0  # standard deviations, beyond which a reading's pull fades

Place: TypeAlias = tuple[float, float, float]

_MOST_STEPS, _MOST_HALVINGS, _SETTLED = 60, 12, 1e-7
_STRAIGHT = 0.25  # of the mean link's length: a longer step could leap to another minimum
_LEAST_INFORMATION = 1e-8  # per square metre: a direction that no reading sees is known to 10 km


class Links(NamedTuple):
    """Readings of distance by observers at up = 0. Ends are [n, 3] metres east, north and up."""

    kind: Integers
    value: Floats
    sigma: Floats
    others: Floats
    references: Floats


class Epoch(NamedTuple):
    """The rows of one observer at one time."""

    first: int
    end: int
    leader: int  # the first time difference, whose reference is the shared one; or -1
    width: float  # of the loss: WIDTH, or infinite for plain least squares


def losses(residuals: Floats, width: float = WIDTH) -> Floats:
    """The terms of `cost`, for a whole array."""
    surprise = (residuals / width) ** 2
    return np.asarray(width**2 * (np.minimum(surprise, 1.0) + np.log(np.maximum(surprise, 1.0))))


@jitable
def _reach(ends: Floats, row: int, place: Place) -> tuple[float, float, float]:
    """The distance to an end, and its slopes east and north."""
    east, north = ends[row, 0] - place[0], ends[row, 1] - place[1]
    length = distance(east, north, ends[row, 2])
    return length, -east / length, -north / length


@jitable
def misfit(links: Links, epoch: Epoch, row: int, place: Place) -> tuple[float, float, float, float]:
    """The reading less its prediction, and the prediction's three slopes, all in standard deviations.

    Row `epoch.end` stands for the shared reference's own arrival, which has half a difference's variance.
    """
    if row == epoch.end:
        sigma = links.sigma[epoch.leader] * math.sqrt(0.5) if epoch.leader >= 0 else 1.0
        return -place[2] / sigma, 0.0, 0.0, 1.0 / sigma
    predicted, east, north = _reach(links.others, row, place)
    sigma, shared = links.sigma[row], 0.0
    if links.kind[row] == LOG_RANGE:
        predicted, east, north = math.log(predicted), east / predicted, north / predicted
    elif links.kind[row] == RANGE_DIFFERENCE:
        ends = links.references
        length, less_east, less_north = _reach(ends, row, place)
        predicted, east, north = predicted - length, east - less_east, north - less_north
        if epoch.leader >= 0 and ends[row, 0] == ends[epoch.leader, 0] and ends[row, 1] == ends[epoch.leader, 1]:
            predicted, shared = predicted - place[2], -1.0
            sigma = math.sqrt(max(sigma**2 - links.sigma[epoch.leader] ** 2 / 2, sigma**2 / 2))
    return (links.value[row] - predicted) / sigma, east / sigma, north / sigma, shared / sigma


@jitable
def cost(links: Links, epoch: Epoch, place: Place) -> float:
    """A sum of squares in which large terms grow only logarithmically."""
    total = 0.0
    for row in range(epoch.first, epoch.end + 1):
        total -= 2 * log_likelihood(misfit(links, epoch, row, place)[0] ** 2, epoch.width)
    return total


@jitable
def newton_step(links: Links, epoch: Epoch, place: Place) -> tuple[Place, tuple[float, float, float]]:
    """The reweighted Gauss-Newton step, and the covariance (east, north, between them) with the delay eliminated."""
    ee = nn = _LEAST_INFORMATION
    en = ed = nd = dd = pull_east = pull_north = pull_delay = 0.0
    for row in range(epoch.first, epoch.end + 1):
        r, e, n, d = misfit(links, epoch, row, place)
        w = trust_in(r * r, 0.0, epoch.width)
        ee, en, nn = ee + w * e * e, en + w * e * n, nn + w * n * n
        ed, nd, dd = ed + w * e * d, nd + w * n * d, dd + w * d * d
        pull_east, pull_north, pull_delay = pull_east + w * r * e, pull_north + w * r * n, pull_delay + w * r * d
    ee, en, nn = ee - ed * ed / dd, en - ed * nd / dd, nn - nd * nd / dd
    pull_east, pull_north = pull_east - ed * pull_delay / dd, pull_north - nd * pull_delay / dd
    determinant = max(ee * nn - en * en, _LEAST_INFORMATION * (ee + nn) / 2)
    east, north = (nn * pull_east - en * pull_north) / determinant, (ee * pull_north - en * pull_east) / determinant
    step = east, north, (pull_delay - ed * east - nd * north) / dd
    return step, (nn / determinant, ee / determinant, -en / determinant)


@jitable
def descend(links: Links, epoch: Epoch, place: Place) -> tuple[Place, float]:
    """The minimum below `place`, and its cost."""
    lowest, longest_m = cost(links, epoch, place), 0.0
    for row in range(epoch.first, epoch.end):
        longest_m += _STRAIGHT * _reach(links.others, row, place)[0] / (epoch.end - epoch.first)
    for _ in range(_MOST_STEPS):
        step = newton_step(links, epoch, place)[0]
        gain, share = 0.0, longest_m / max(math.hypot(step[0], step[1]), longest_m)
        for _ in range(_MOST_HALVINGS):
            trial = place[0] + share * step[0], place[1] + share * step[1], place[2] + share * step[2]
            gain = lowest - cost(links, epoch, trial)
            if gain > 0:
                place, lowest = trial, lowest - gain
                break
            share /= 3
        if not gain > _SETTLED:
            break
    return place, lowest
