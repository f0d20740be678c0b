"""What the matcher works out once about a network. It is linear in size: there is no distance table."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from lanefix.core.arrays import Floats, Indices, Integers
from lanefix.core.geodesy import offset_m
from lanefix.roads.matching.grid import fill_cells
from lanefix.roads.matching.records import Float32, Int32, Records, layout
from lanefix.roads.network import TUNNEL, Network

# By road class, for ways without a limit.
USUAL_SPEED_MPS = np.array([110, 90, 65, 55, 45, 35, 28, 15, 12, 20]) / 3.6
# A vehicle is anywhere across the carriageway, with equal chance.
VARIANCE_OF_UNIT_WIDTH = 1 / 12
LEAST_VARIANCE_M2 = 0.25


class Edge:
    """All that a search needs to know of an edge."""

    head_lon: float
    head_lat: float
    length_m: float
    speed_mps: Float32  # of free-flowing traffic
    variance_m2: Float32  # of a vehicle's distance from the drawn line
    arrives_east: Float32  # the unit vector along its last segment
    arrives_north: Float32
    first_next: Int32  # the edges that leave its head are leaving[first_next:end_next]
    end_next: Int32
    first_ban: Int32  # the turn restrictions that end with it are bans_by_last[first_ban:end_ban]
    end_ban: Int32
    access: Int32
    in_tunnel: bool


class Index(NamedTuple):
    edges: NDArray[np.void]  # of `Edge`
    bans_by_last: Indices
    cells: Integers  # see `grid`
    cell_links: Indices


class Roads(NamedTuple):
    """The parts of a network and its index that kernels read."""

    edges: Records[Edge]
    leaving: Indices
    first_vertex: Indices
    lon: Floats
    lat: Floats
    along_m: Floats
    first_banned: Indices
    banned: Indices
    bans_by_last: Indices
    cells: Integers
    cell_links: Indices


def build_index(network: Network) -> Index:
    graph = network.graph
    last_banned = graph.banned[graph.first_banned[1:] - 1]
    bans_by_last = np.argsort(last_banned, kind="stable").astype(np.int32)
    return Index(_describe_edges(network, last_banned), bans_by_last, *fill_cells(network))


def roads_of(network: Network, index: Index) -> Roads:
    graph = network.graph
    edges = index.edges.view(layout(Edge))
    arrays = edges, graph.leaving, *network.geometry, graph.first_banned, graph.banned, *index[1:]
    return Roads._make(_read_only(cast(NDArray[np.generic], array)) for array in arrays)


def _read_only(array: NDArray[np.generic]) -> NDArray[np.generic]:
    """Numba compiles anew for each mix of writable and read-only arguments."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view


def _describe_edges(network: Network, last_banned: Indices) -> NDArray[np.void]:
    geometry, graph, ways = network.geometry, network.graph, network.ways
    way = np.repeat(graph.way, 2)
    last, first = geometry.first[1:] - 1, geometry.first[:-1]
    head, before_head = np.column_stack([last, first]).ravel(), np.column_stack([last - 1, first + 1]).ravel()
    east, north = offset_m(geometry.lat[before_head], geometry.lon[before_head], geometry.lat[head], geometry.lon[head])
    last_segment_m = np.hypot(east, north).clip(1e-9)
    bans = np.bincount(last_banned, minlength=len(way))
    speed_mps = np.where(ways.limit_mps > 0, ways.limit_mps, USUAL_SPEED_MPS[ways.road_class])

    edges = np.zeros(len(way), layout(Edge))
    edges["head_lon"], edges["head_lat"] = geometry.lon[head], geometry.lat[head]
    edges["length_m"] = np.repeat(graph.length_m, 2)
    edges["speed_mps"] = speed_mps[way]
    edges["variance_m2"] = (ways.sigma_m**2 + VARIANCE_OF_UNIT_WIDTH * ways.width_m**2)[way].clip(LEAST_VARIANCE_M2)
    edges["arrives_east"], edges["arrives_north"] = east / last_segment_m, north / last_segment_m
    edges["first_next"], edges["end_next"] = graph.first_leaving[graph.head], graph.first_leaving[graph.head + 1]
    edges["end_ban"] = np.cumsum(bans)
    edges["first_ban"] = edges["end_ban"] - bans
    edges["access"] = graph.access
    edges["in_tunnel"] = (ways.features & TUNNEL)[way] > 0
    return edges
