"""The shape of a group from its pairwise ranges, and its place among anchors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.sparse.csgraph import connected_components

from lanefix.core.arrays import Flags, Floats
from lanefix.core.errors import InputError
from lanefix.estimation.robust import trust_in
from lanefix.ranging.bound import MOST_NODES, cramer_rao_bound
from lanefix.ranging.descent import WIDTH, losses
from lanefix.ranging.layout import foldable, refined, residuals_of, scaled_layout
from lanefix.ranging.measurements import RANGE
from lanefix.ranging.multilateration import AS_GOOD, are_apart
from lanefix.ranging.network import Network
from lanefix.ranging.rigidity import firm_nodes


@dataclass(frozen=True)
class AnchoredGraph:
    """places: [nodes, 2] in the anchors' frame, with their `covariance`, [nodes, 2, 2].
    firm: the nodes whose place the ranges settle. The others could swing or flip, as can one whose
        neighbours are nearly in a line, and their places are guesses.
    mirror: the places of the reflected graph, if it fits about as well; else None.
    """

    nodes: tuple[str, ...]
    places: Floats
    covariance: Floats
    firm: Flags
    mirror: Floats | None

    @property
    def ambiguous(self) -> bool:
        return self.mirror is not None


@dataclass(frozen=True)
class RelativeGraph:
    """Connected nodes, and the ranges between them."""

    nodes: tuple[str, ...]
    links: Network
    range_m: Floats

    @cached_property
    def places(self) -> Floats:
        """[nodes, 2] metres, right up to a shift, a turn and a reflection."""
        start = scaled_layout(len(self.nodes), self.links, self.range_m)
        return refined(start, self.links, self.range_m, np.zeros(len(self.nodes), bool))

    @property
    def firm(self) -> Flags:
        """The nodes of the largest body whose shape the ranges settle. The others could swing or flip."""
        return firm_nodes(len(self.nodes), self.links.pairs)

    @property
    def residuals(self) -> Floats:
        """Of each link, in standard deviations."""
        return residuals_of(self.places, self.links, self.range_m)

    def on_anchors(self, anchors: Mapping[str, ArrayLike]) -> AnchoredGraph:
        """Refitted with these nodes at their metres east and north. Two are needed, and leave the mirror image open."""
        pinned = np.array([name in anchors for name in self.nodes])
        known = [np.asarray(anchors[name], float) for name in self.nodes if name in anchors]
        if len(known) < 2 or not all(place.shape == (2,) and np.isfinite(place).all() for place in known):
            raise InputError(
                f"The graph of {self.nodes[0]} has {len(known)} anchors: give two or more, as (east, north)."
            )
        images = [refined(start, self.links, self.range_m, pinned) for start in self._images(pinned, np.array(known))]
        costs = [losses(residuals_of(image, self.links, self.range_m)).sum() for image in images]
        places, mirror = (images[which] for which in np.argsort(costs))
        trust = trust_in(residuals_of(places, self.links, self.range_m) ** 2, np.zeros(1), WIDTH)
        trusted = self.links._replace(sigma=self.links.sigma / np.sqrt(trust))
        covariance = cramer_rao_bound(places, np.where(pinned, 0.0, np.inf), trusted).covariance
        rigid = firm_nodes(len(self.nodes), self.links.pairs, np.flatnonzero(pinned).tolist())
        judged = rigid & ~pinned & np.isfinite(covariance[:, 0, 0])
        is_open = abs(costs[0] - costs[1]) < AS_GOOD and are_apart((mirror - places)[judged], covariance[judged]).any()
        firm = pinned | judged & ~foldable(places, self.links, self.range_m)
        return AnchoredGraph(self.nodes, places, covariance, firm, mirror if is_open else None)

    def _images(self, pinned: Flags, known: Floats) -> list[Floats]:
        """The closest fit to the anchors, and its reflection in the line that they lie nearest to."""
        centre, offsets = known.mean(axis=0), self.places - self.places[pinned].mean(axis=0)
        turned = offsets @ orthogonal_procrustes(offsets[pinned], known - centre)[0]
        across = np.linalg.svd(known - centre)[2][1]
        images = [centre + turned, centre + turned - 2 * np.outer(turned @ across, across)]
        for image in images:
            image[pinned] = known
        return images


def relative_graphs(
    first: Sequence[str], second: Sequence[str], range_m: ArrayLike, sigma_m: ArrayLike = 0.3
) -> list[RelativeGraph]:
    """A graph for each connected group of up to 1,000 nodes, largest first. Links may be missing, repeated or NaN."""
    ranges = np.asarray(range_m, float)
    if not ranges.shape == (len(first),) == (len(second),):
        raise InputError("Give two names and one range for each link.")
    names, ends = np.unique(np.array([first, second], str), return_inverse=True)
    links, measured = Network.of(RANGE, ends[0], ends[1], sigma_m), np.isfinite(ranges)
    adjacency = sparse.coo_array((np.ones(measured.sum()), tuple(ends[:, measured])), shape=(len(names),) * 2)
    group, graphs = connected_components(adjacency, directed=False)[1], []
    for label in np.unique(group[links.observer[measured]]):
        members, rows = np.flatnonzero(group == label), measured & (group[links.observer] == label)
        if len(members) > MOST_NODES:
            raise InputError(f"{len(members):,} nodes are connected, and a graph takes {MOST_NODES:,}. Split the area.")
        one, two = np.searchsorted(members, ends[:, rows])
        part = Network.of(RANGE, one, two, links.sigma[rows])
        graphs.append(RelativeGraph(tuple(names[members].tolist()), part, ranges[rows]))
    return sorted(graphs, key=lambda graph: -len(graph.nodes))
