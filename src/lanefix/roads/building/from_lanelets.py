"""A network from Lanelet2's lanes. Those that run side by side in one direction make one link, and one way.

Where lanes part or merge, the lines of the links at a node end beside each other, not in one point.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Indices
from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.maps.content import Lanelet
from lanefix.roads.building.driving_side import Side, keeps_left
from lanefix.roads.building.graph import Ban, edges_after, graph_of, packed_names, with_bans
from lanefix.roads.building.lanelet_tags import access, is_two_way, road_class
from lanefix.roads.building.links import geometry_of
from lanefix.roads.building.ragged import firsts
from lanefix.roads.building.strips import Shape, oriented, shape_of, side_by_side
from lanefix.roads.building.units import speed_mps
from lanefix.roads.network import KEEPS_LEFT, LANES_STATED, WRONG_WAY, Borders, Graph, Network, Ways

_SIGMA_M = 0.15

Gate: TypeAlias = tuple[int, int]  # the nodes on the left and right of a vehicle as it leaves a lanelet


class _Strip(NamedTuple):
    lanelets: Sequence[Lanelet]  # from right to left
    shape: Shape

    @property
    def access(self) -> tuple[int, int]:
        along = min(access(lanelet.tags) for lanelet in self.lanelets)
        return along, along if is_two_way(self.lanelets[0].tags) else WRONG_WAY

    @property
    def exits(self) -> tuple[set[Gate], set[Gate]]:
        """Along it and against it."""
        return (
            {(lanelet.left.nodes[-1], lanelet.right.nodes[-1]) for lanelet in self.lanelets},
            {(lanelet.right.nodes[0], lanelet.left.nodes[0]) for lanelet in self.lanelets},
        )


def network_of_lanelets(lanelets: Sequence[Lanelet], source: str, ledger: Ledger, side: Side | None) -> Network:
    strips = list(_strips(lanelets, source, ledger))
    if not strips:
        raise InputError(f"{source}: holds no lanelet that a motor vehicle can use. Give a map with `subtype=road`.")
    lon, lat, _ = zip(*(strip.shape for strip in strips), strict=True)
    geometry = geometry_of(firsts([len(line) for line in lon]), np.concatenate(lon), np.concatenate(lat))
    if side is None:
        start = geometry.first[:-1]
        left = keeps_left(geometry.lon[start], geometry.lat[start], np.zeros(len(strips)), source, ledger)
    else:
        left = np.full(len(strips), side == "left")

    exits = [gates for strip in strips for gates in strip.exits]
    edge_access = np.array([strip.access for strip in strips], np.int8).ravel()
    graph = graph_of(geometry, np.arange(len(strips), dtype=np.int32), _heads(exits), edge_access)
    return Network(geometry, with_bans(graph, _false_turns(graph, exits)), _ways(strips, left), _borders(strips, left))


def _strips(lanelets: Sequence[Lanelet], source: str, ledger: Ledger) -> Iterator[_Strip]:
    roads = [oriented(lanelet) for lanelet in lanelets if access(lanelet.tags) != WRONG_WAY]
    ledger.dropped(source, len(lanelets) - len(roads), "lanelets not meant for motor vehicles")
    one_way = side_by_side([lanelet for lanelet in roads if not is_two_way(lanelet.tags)])
    for strip in (*one_way, *([lanelet] for lanelet in roads if is_two_way(lanelet.tags))):
        if shape := shape_of(strip):
            yield _Strip(strip, shape)
        else:
            ledger.dropped(source, len(strip), "lanelets of no length")


def _heads(exits: Sequence[set[Gate]]) -> Indices:
    """Edges lead to one node if they end at one gate, from whichever side."""
    from scipy.sparse import coo_array, csgraph

    first_edge: dict[frozenset[int], int] = {}
    pairs = [(edge, first_edge.setdefault(frozenset(gate), edge)) for edge, ends in enumerate(exits) for gate in ends]
    joins = coo_array((np.ones(len(pairs)), tuple(np.transpose(pairs))), shape=(len(exits), len(exits)))
    return np.array(csgraph.connected_components(joins, directed=False)[1], np.int32)


def _false_turns(graph: Graph, exits: Sequence[set[Gate]]) -> Iterator[Ban]:
    """Pairs of edges that meet at a node, although no lane of the one leads into a lane of the other."""
    for edge in np.flatnonzero(graph.access != WRONG_WAY).tolist():
        for onward in edges_after(graph, edge):
            leads_on = any(gate[::-1] in exits[onward ^ 1] for gate in exits[edge])
            if not leads_on and graph.access[onward] != WRONG_WAY and onward != edge ^ 1:
                yield edge, onward


def _ways(strips: Sequence[_Strip], left: Flags) -> Ways:
    at_kerb = [strip.lanelets[-1 if is_left else 0] for strip, is_left in zip(strips, left, strict=True)]
    limits = ([speed_mps(lane.tags.get("speed_limit", "").lower()) for lane in strip.lanelets] for strip in strips)
    names = [lanelet.tags.get("road_name") or lanelet.tags.get("name", "") for lanelet in at_kerb]
    return Ways(
        np.array([lanelet.id for lanelet in at_kerb], np.int64),
        np.array([road_class(lanelet.tags) for lanelet in at_kerb], np.int8),
        (LANES_STATED | KEEPS_LEFT * left).astype(np.uint8),
        np.array([max(filter(None, speeds), default=math.nan) for speeds in limits], np.float32),
        np.array([np.ptp(strip.shape.borders_m, axis=1).mean() for strip in strips], np.float32),
        np.full(len(strips), _SIGMA_M, np.float32),
        *packed_names(pl.Series(names)),
    )


def _borders(strips: Sequence[_Strip], left: Flags) -> Borders:
    tables: list[Floats] = []
    for strip, is_left in zip(strips, left, strict=True):
        along = strip.shape.borders_m[:, :: -1 if is_left else 1]
        tables += along, along[:, :0] if strip.access[1] == WRONG_WAY else -along[:, ::-1]
    stride = np.array([table.shape[1] for table in tables], np.int8)
    return Borders(
        lanes=np.maximum(stride - 1, 0),
        first=firsts([table.size for table in tables])[:-1],
        stride=stride,
        left_m=np.concatenate([table.ravel() for table in tables], dtype=np.float32),
    )
