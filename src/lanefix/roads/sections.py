"""The lanes across a road, at places along it."""

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.roads.geometry import segments_at
from lanefix.roads.network import LANES_STATED, CrossSections, Network


def cross_sections(network: Network, edge: Integers, along_m: Floats) -> CrossSections:
    """`along_m` counts from the start of each edge. There are borders for the widest place, and at least two."""
    borders, link = network.borders, edge >> 1
    count, stride = borders.lanes[edge].astype(np.int64), borders.stride[edge].astype(np.int64)
    vertex, fraction = segments_at(network, edge, along_m)
    first = borders.first[edge] + (vertex - network.geometry.first[link]) * stride

    exists = (np.arange(count.max(initial=1) + 1) <= count[:, None]) & (count[:, None] > 0)
    place, border = np.nonzero(exists)
    before, after = (borders.left_m[first[place] + border + step].astype(np.float64) for step in (0, stride[place]))
    borders_m = np.full(exists.shape, np.nan)
    borders_m[exists] = before + fraction[place] * (after - before)
    stated = network.ways.features[network.graph.way[link]] & LANES_STATED > 0
    return CrossSections(count, borders_m, stated)
