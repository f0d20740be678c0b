"""The Cramer-Rao bound on horizontal position, for any mix of links.

It is the least covariance that an unbiased estimate can have. Nothing in it depends on what was measured, so it knows
nothing of blocked links.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.errors import InputError
from lanefix.ranging.measurements import BEARING, CLOSING_SPEED, RANGE_DIFFERENCE
from lanefix.ranging.network import Network

MOST_NODES = 1000  # the algebra is dense
_NULL, _ASTIR = 1e-11, 1e-10  # an eigenvalue that counts as zero, and a share in its vector that does not


@dataclass(frozen=True)
class Bound:
    """`covariance` is [nodes, 2, 2], east and north: zero for anchors, and infinite where links leave a node free."""

    covariance: Floats

    @property
    def rms_m(self) -> Floats:
        """The bound on each node's root mean square distance from the truth."""
        return np.sqrt(self.covariance[:, 0, 0] + self.covariance[:, 1, 1])


def cramer_rao_bound(
    places: ArrayLike,
    prior_m: ArrayLike,
    links: Network,
    *,
    velocities: ArrayLike | None = None,
    headings_known: bool = True,
) -> Bound:
    """places: [nodes, 2], or [nodes, 3] with heights that are taken as known.
    prior_m: each node's standard deviation along an axis without the links: 0 for an anchor, infinite for an unknown.
    velocities: [nodes, 2], taken as known. Closing speeds need them.
    headings_known: if not, each observer's bearings share one unknown offset.

    The time differences of one observer against one reference share that arrival's error, which is half the variance
    of the most precise of them.
    """
    places, prior = np.asarray(places, float), np.asarray(prior_m, float)
    moving = None if velocities is None else np.asarray(velocities, float)
    _check(places, prior, links, moving)
    free = np.flatnonzero(prior > 0)
    delays, delay_of = _shared(links.kind == RANGE_DIFFERENCE, links.observer * len(places) + links.reference)
    headings, _ = _shared((links.kind == BEARING) & (not headings_known), links.observer)
    delay_variance = np.full(delays.shape[1], np.inf)
    np.minimum.at(delay_variance, delay_of, links.sigma[links.kind == RANGE_DIFFERENCE] ** 2 / 2)

    by_place = links.slopes(places, moving)[:, (2 * free[:, None] + [0, 1]).ravel()]
    slopes = sparse.hstack([by_place, delays, headings], format="csr")
    information = (slopes.T @ sparse.diags_array(1 / (links.sigma**2 - delays @ delay_variance)) @ slopes).toarray()
    information += np.diag(np.r_[np.repeat(prior[free] ** -2, 2), 1 / delay_variance, np.zeros(headings.shape[1])])
    covariance = np.zeros((len(places), 2, 2))
    covariance[free] = _node_blocks(information, len(free))
    return Bound(covariance)


def _shared(members: Flags, key: Integers) -> tuple[sparse.csr_array, Integers]:
    """A column of ones for each key among the member rows, and the column of each member."""
    keys, column = np.unique(key[members], return_inverse=True)
    ones = np.ones(len(column)), (np.flatnonzero(members), column)
    return sparse.csr_array(ones, shape=(len(members), len(keys))), column


def _node_blocks(information: Floats, nodes: int) -> Floats:
    """The diagonal blocks of the inverse, where it has one."""
    diagonal = np.diag(information).copy()
    diagonal[: 2 * nodes] = np.repeat(diagonal[: 2 * nodes].reshape(-1, 2).sum(axis=1), 2)  # whichever way axes point
    scale = np.where(diagonal > 0, diagonal, 1.0) ** -0.5
    strengths, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    seen, vectors = strengths > _NULL, vectors[: 2 * nodes].reshape(nodes, 2, len(strengths))
    roots = vectors[:, :, seen] / np.sqrt(strengths[seen]) * scale[: 2 * nodes].reshape(nodes, 2, 1)
    blocks: Floats = roots @ roots.transpose(0, 2, 1)
    blocks[(vectors[:, :, ~seen] ** 2).sum(axis=(1, 2)) > _ASTIR] = np.inf
    return blocks


def _check(places: Floats, prior: Floats, links: Network, velocities: Floats | None) -> None:
    if places.shape[1:] not in ((2,), (3,)) or not np.isfinite(places).all():
        raise InputError(f"The places have shape {places.shape}: give finite metres as [nodes, 2] or [nodes, 3].")
    if len(places) > MOST_NODES:
        raise InputError(f"There are {len(places):,} nodes, and the bound takes {MOST_NODES:,}. Give a part at a time.")
    if prior.shape != (len(places),) or not (prior >= 0).all():
        raise InputError("Give `prior_m` for each node: 0 for an anchor, and infinity for an unknown place.")
    ends = np.r_[links.observer, links.other, links.reference[links.kind == RANGE_DIFFERENCE]]
    if len(strays := ends[(ends < 0) | (ends >= len(places))]):
        raise InputError(f"A link names node {strays[0]}: number ends and references from 0 to {len(places) - 1}.")
    if CLOSING_SPEED in links.kind if velocities is None else velocities.shape != (len(places), 2):
        raise InputError("Give `velocities` as [nodes, 2] metres a second. Closing speeds need them.")
