"""A position from readings of distance to known places, robustly and with no starting guess."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.errors import InputError
from lanefix.core.series import taken
from lanefix.ranging import search
from lanefix.ranging.descent import WIDTH, Links
from lanefix.ranging.measurements import LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.seeds import MOST_SEEDS

DISTANCE_KINDS = (RANGE, RANGE_DIFFERENCE, LOG_RANGE)
AS_GOOD = 9.0  # a rival whose sum of squares is within this of the best fits about as well
_VAGUEST_M = 3000.0
_ELLIPSE = 9.21  # squared standard deviations


@dataclass(frozen=True)
class Fix:
    """position: metres east and north, [2], of an observer at up = 0.
    covariance: [2, 2], about that position only: it does not cover the rival.
    residuals: each reading less its prediction, in standard deviations. NaN for those that were not used.
        The error that time differences share is taken out of theirs.
    rival: another place, outside the ellipse, that fits about as well; or None.
    """

    position: Floats
    covariance: Floats
    residuals: Floats
    rival: Floats | None

    @property
    def ambiguous(self) -> bool:
        return self.rival is not None


class Fixes(NamedTuple):
    """As in `Fix`, with a row for each epoch, and NaN for None. `residuals` has a row for each reading."""

    position: Floats
    covariance: Floats
    residuals: Floats
    rival: Floats
    bound_m: Floats  # the Cramer-Rao bound on RMS error there, which trusts every reading

    @property
    def solved(self) -> Flags:
        return ~np.isnan(self.position[:, 0])

    @property
    def ambiguous(self) -> Flags:
        return ~np.isnan(self.rival[:, 0])


def multilaterate(
    kind: ArrayLike, value: ArrayLike, sigma: ArrayLike, others: ArrayLike, references: ArrayLike | None = None
) -> Fix | None:
    """The observer's place, or None if the readings do not fix it.

    `others` and `references` are [n, 3] metres east, north and above the observer; references are NaN where unused.
    Kinds other than RANGE, RANGE_DIFFERENCE and LOG_RANGE are passed over, as are readings with a number missing.
    """
    links = _checked(kind, value, sigma, others, references)
    used = np.isin(links.kind, DISTANCE_KINDS) & np.isfinite(links.value + links.sigma + links.others.sum(axis=1))
    used &= (links.kind != RANGE_DIFFERENCE) | np.isfinite(links.references.sum(axis=1))
    fixes = multilaterate_epochs(taken(links, used), np.array([0, used.sum()]))
    if not fixes.solved[0]:
        return None
    residuals = np.full(len(used), np.nan)
    residuals[used] = fixes.residuals
    return Fix(fixes.position[0], fixes.covariance[0], residuals, fixes.rival[0] if fixes.ambiguous[0] else None)


def multilaterate_epochs(links: Links, edges: Integers, starts: Floats | None = None, robust: bool = True) -> Fixes:
    """Epoch i is solved alone from the rows between edges[i] and edges[i + 1], which must all be usable.

    Given `starts`, [epochs, 2], each epoch only descends from its own, which is quicker and sees no rivals.
    """
    epochs = len(edges) - 1
    found, residuals = np.empty((epochs, search.RESULT_COLUMNS)), np.empty(len(links.kind))
    starts = np.full((epochs, 2), np.nan) if starts is None else np.array(starts, order="C")
    seeds = np.empty((MOST_SEEDS, 3))
    search.search(_writable(links), np.array(edges), starts, WIDTH if robust else np.inf, seeds, found, residuals)
    unsolved = ~(found[:, search.VARIANCE_EAST] + found[:, search.VARIANCE_NORTH] < _VAGUEST_M**2)
    found[unsolved], residuals[np.repeat(unsolved, np.diff(edges))] = np.nan, np.nan
    position, rival = found[:, [search.EAST, search.NORTH]], found[:, [search.RIVAL_EAST, search.RIVAL_NORTH]]
    entries = [search.VARIANCE_EAST, search.COVARIANCE, search.COVARIANCE, search.VARIANCE_NORTH]
    covariance = found[:, entries].reshape(-1, 2, 2)
    close = np.flatnonzero(found[:, search.RIVAL_MARGIN] < AS_GOOD)
    outside = are_apart((rival - position)[close], covariance[close])
    rival[~np.isin(np.arange(epochs), close[outside])] = np.nan
    return Fixes(position, covariance, residuals, rival, found[:, search.BOUND])


def edges_of(epoch: Integers) -> Integers:
    """Where each epoch's rows begin, and the last one's end, given the sorted epoch of each row."""
    return np.append(np.flatnonzero(np.diff(epoch, prepend=-1)), len(epoch))


def are_apart(gaps: Floats, covariances: Floats) -> Flags:
    """Whether each gap, [n, 2], reaches outside its 99% ellipse."""
    outside: Flags = np.einsum("ni,nij,nj->n", gaps, np.linalg.pinv(covariances, hermitian=True), gaps) > _ELLIPSE
    return outside


def residuals_at(links: Links, places: Floats) -> Floats:
    """(value - predicted) / sigma, with the observer of each reading at its row of `places`, [n, 2]."""
    residuals = np.empty(len(places))
    search.misfits(_writable(links), np.array(places, order="C"), residuals)
    return residuals


def _writable(links: Links) -> Links:
    """Any other kind of array would be compiled for anew."""
    return Links._make(np.require(column, None, ["C", "W"]) for column in links)


def _checked(
    kind: ArrayLike, value: ArrayLike, sigma: ArrayLike, others: ArrayLike, references: ArrayLike | None
) -> Links:
    values, ends = np.asarray(value, float), np.asarray(others, float)
    second_ends = np.full(ends.shape, np.nan) if references is None else np.asarray(references, float)
    if values.ndim != 1 or not ends.shape == second_ends.shape == (len(values), 3):
        raise InputError(f"Values of shape {values.shape} have ends of shape {ends.shape}: give [n] and [n, 3].")
    if {np.shape(kind), np.shape(sigma)} - {(), values.shape} or (np.asarray(sigma, float) <= 0).any():
        raise InputError("Give one kind and one sigma above zero for each value, or one for them all.")
    return Links(np.full(len(values), kind, np.int64), values, np.full(len(values), sigma, float), ends, second_ends)
