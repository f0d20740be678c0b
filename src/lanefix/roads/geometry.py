"""Places along the edges of a network."""

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.geodesy import offset_m, wrap_degrees
from lanefix.roads.network import Network


def places_on(network: Network, edge: Integers, along_m: Floats) -> tuple[Floats, Floats, Floats]:
    """Longitude and latitude in degrees, and the direction of travel in radians clockwise from north, in [0, 2 pi).

    `along_m` counts from the start of each edge. A place beyond either end is that end.
    """
    lon, lat = network.geometry.lon, network.geometry.lat
    vertex, fraction = segments_at(network, edge, along_m)
    east, north = offset_m(lat[vertex], lon[vertex], lat[vertex + 1], lon[vertex + 1])
    return (
        wrap_degrees(lon[vertex] + fraction * wrap_degrees(lon[vertex + 1] - lon[vertex])),
        lat[vertex] + fraction * (lat[vertex + 1] - lat[vertex]),
        (np.arctan2(east, north) + np.pi * (edge & 1)) % (2 * np.pi),
    )


def segments_at(network: Network, edge: Integers, along_m: Floats) -> tuple[Integers, Floats]:
    """The vertex that comes before each place in its link's own order, and the fraction of the way to the next."""
    geometry, link = network.geometry, edge >> 1
    length_m = network.graph.length_m[link]
    target_m = np.clip(np.where(edge & 1, length_m - along_m, along_m), 0, length_m)
    # Bisect all the links at once. `searchsorted` would need a running total over the whole network.
    low, high = geometry.first[link].astype(np.int64), geometry.first[link + 1].astype(np.int64) - 1
    while (high - low > 1).any():
        middle = (low + high) // 2
        reached = geometry.along_m[middle] <= target_m
        low, high = np.where(reached, middle, low), np.where(reached, high, middle)
    start_m = geometry.along_m[low]
    return low, (target_m - start_m) / (geometry.along_m[low + 1] - start_m)
