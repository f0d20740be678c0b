"""Which nodes a set of distances holds in place.

A node on one link swings, and one on two can flip; so can whole limbs. An equilibrium stress finds them all: every
layout with the same distances lies in the kernel of its matrix (Connelly 2005; Gortler, Healy and Thurston 2010).
The answer depends on the links alone, and holds for all but coincidental layouts such as nodes in a line.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.ranging.measurements import RANGE
from lanefix.ranging.network import Network

_TRIANGLES_TRIED = 40
_NULL, _STILL = 1e-10, 1e-6


def firm_nodes(nodes: int, pairs: Integers, anchors: Sequence[int] = ()) -> Flags:
    """The largest body found that has only one shape, apart from its mirror image, and contains the `anchors`."""
    among_anchors = np.array(list(combinations(anchors, 2)), np.int64).reshape(-1, 2)
    pairs = np.unique(np.sort(np.vstack([pairs, among_anchors])), axis=0)
    kernel = _stress_kernel(nodes, pairs)
    if kernel.shape[1] <= 3 < nodes:
        return np.ones(nodes, bool)
    firm = np.isin(np.arange(nodes), anchors if len(anchors) else pairs[0])
    for triangle in islice(_triangles(nodes, pairs, anchors), _TRIANGLES_TRIED):
        if not firm[triangle].all() or firm.sum() == len(anchors):
            still_at_base = np.linalg.svd(kernel[triangle])[2][3:]
            body = np.linalg.norm(kernel @ still_at_base.T, axis=1) < _STILL
            firm = body if body.sum() > firm.sum() else firm
    return firm


def _stress_kernel(nodes: int, pairs: Integers) -> Floats:
    """As columns. Three belong to the affine maps, and any more to ways of bending."""
    random = np.random.default_rng(0)  # any generic layout and stress give the same answer
    places, (one, two) = random.normal(size=(nodes, 2)), pairs.T
    links = Network.of(RANGE, one, two, 1.0)
    rigidity, tension = links.slopes(places), random.normal(size=len(pairs))
    relief = np.linalg.pinv((rigidity.T @ rigidity).toarray(), _NULL, hermitian=True)
    for _ in range(2):  # the second pass removes the rounding of the first
        tension -= rigidity @ (relief @ (rigidity.T @ tension))
    stress = np.zeros((nodes, nodes))
    stress[one, two] = stress[two, one] = tension / links.lengths(places)
    strengths, vectors = np.linalg.eigh(np.diag(stress.sum(axis=1)) - stress)
    return vectors[:, np.abs(strengths) < _NULL]


def _triangles(nodes: int, pairs: Integers, anchors: Sequence[int]) -> Iterator[list[int]]:
    """Three anchors; or those on two anchors; or, with none, one on each link, the best connected first."""
    linked = np.zeros((nodes, nodes), bool)
    linked[pairs[:, 0], pairs[:, 1]] = linked[pairs[:, 1], pairs[:, 0]] = True
    degree = linked.sum(axis=1)
    if len(anchors) >= 3:
        yield list(anchors[:3])
    elif len(anchors):
        yield from ([*anchors, int(third)] for third in np.flatnonzero(linked[list(anchors)].all(axis=0)))
    else:
        for one, two in pairs[np.argsort(-degree[pairs].min(axis=1), kind="stable")]:
            if (common := linked[one] & linked[two]).any():
                yield [one, two, int(np.argmax(common * degree))]
