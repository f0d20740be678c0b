"""Places in a plane that fit the ranges between them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import spsolve

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.estimation.robust import trust_in
from lanefix.ranging.descent import WIDTH, Links, losses
from lanefix.ranging.measurements import RANGE
from lanefix.ranging.multilateration import Fixes, multilaterate_epochs
from lanefix.ranging.network import Network

_WIDTHS = (16 * WIDTH, 4 * WIDTH, WIDTH)  # narrowed step by step, lest a poor start condemn good links
_MOST_STEPS, _SETTLED = 30, 1e-3
_LEAST_DAMPING, _MOST_DAMPING = 1e-7, 1e3
_UNFOLDINGS, _WORTH_MOVING = 4, 2.0


def scaled_layout(nodes: int, links: Network, range_m: Floats) -> Floats:
    """Classical multidimensional scaling of a connected graph, with shortest paths for missing links (MDS-MAP)."""
    direct = np.full((nodes, nodes), np.inf)
    np.minimum.at(direct, (links.observer, links.other), np.maximum(range_m, links.sigma / 10))  # zero means no link
    squares = shortest_path(direct, directed=False) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    strengths, vectors = np.linalg.eigh(-centred / 2)
    places: Floats = vectors[:, -2:] * np.sqrt(np.maximum(strengths[-2:], links.sigma.min() ** 2))
    return places


def refined(places: Floats, links: Network, range_m: Floats, pinned: Flags) -> Floats:
    """The robust fit nearest `places`, with nodes that were folded onto the wrong side put right."""
    for width in _WIDTHS:
        places = _descended(places, links, range_m, pinned, width)
    for _ in range(_UNFOLDINGS):
        unfolded = _unfolded(places, links, range_m, pinned)
        if np.array_equal(unfolded, places):
            break
        places = _descended(unfolded, links, range_m, pinned, WIDTH)
    return places


def residuals_of(places: Floats, links: Network, range_m: Floats) -> Floats:
    """In standard deviations."""
    return (range_m - links.lengths(places)) / links.sigma


def _descended(places: Floats, links: Network, range_m: Floats, pinned: Flags, width: float) -> Floats:
    """By reweighted Levenberg-Marquardt steps, whose damping also holds what no link does."""
    movable, damping = sparse.diags_array(np.repeat(1.0 * ~pinned, 2)), 1e-3
    resistance = sparse.eye_array(places.size) * np.mean(links.sigma**-2)
    residuals = residuals_of(places, links, range_m)
    for _ in range(_MOST_STEPS):
        root_trust = np.sqrt(trust_in(residuals**2, np.zeros(1), width))
        slopes = sparse.diags_array(root_trust / links.sigma) @ links.slopes(places) @ movable
        step = spsolve((slopes.T @ slopes + damping * resistance).tocsc(), slopes.T @ (root_trust * residuals))
        trial = residuals_of(places + step.reshape(-1, 2), links, range_m)
        gain = losses(residuals, width).sum() - losses(trial, width).sum()
        if gain > 0:
            places, residuals = places + step.reshape(-1, 2), trial
        damping = max(damping / 10, _LEAST_DAMPING) if gain > 0 else damping * 100
        if abs(gain) < _SETTLED * (width / WIDTH) ** 2 or damping > _MOST_DAMPING:
            break
    return places


def foldable(places: Floats, links: Network, range_m: Floats) -> Flags:
    """The nodes that would fit about as well somewhere else, while their neighbours stayed."""
    return _relocated(places, links, range_m)[0].ambiguous


def _unfolded(places: Floats, links: Network, range_m: Floats, pinned: Flags) -> Floats:
    """The nodes that gain most by being located afresh move, but never two that are linked."""
    fixes, link, neighbour, first = _relocated(places, links, range_m)
    savings = losses(residuals_of(places, links, range_m))[link] - losses(fixes.residuals)
    gain = np.where(fixes.solved & ~pinned, np.add.reduceat(savings, first), 0.0)
    moves = (gain > _WORTH_MOVING) & (gain > np.maximum.reduceat(gain[neighbour], first))
    return np.where(moves[:, None], fixes.position, places)


def _relocated(places: Floats, links: Network, range_m: Floats) -> tuple[Fixes, Integers, Integers, Integers]:
    """Each node from its neighbours; the link and neighbour of each of its readings; and where its readings begin."""
    node, neighbour = np.r_[links.observer, links.other], np.r_[links.other, links.observer]
    order = np.argsort(node, kind="stable")
    node, neighbour, link = node[order], neighbour[order], order % len(range_m)
    ends, edges = np.pad(places[neighbour], ((0, 0), (0, 1))), np.searchsorted(node, np.arange(len(places) + 1))
    fixes = multilaterate_epochs(Links(np.full(len(node), RANGE), range_m[link], links.sigma[link], ends, ends), edges)
    return fixes, link, neighbour, edges[:-1]
