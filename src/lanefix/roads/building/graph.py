"""Packs links, bans and names into a network's arrays."""

import itertools
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import polars as pl

from lanefix.core.arrays import Bytes, Codes, Indices
from lanefix.roads.building.ragged import firsts
from lanefix.roads.network import Geometry, Graph

Ban: TypeAlias = tuple[int, ...]  # edges that may not be driven one after another


def graph_of(geometry: Geometry, way: Indices, head: Indices, access: Codes) -> Graph:
    """With every turn allowed."""
    tail = head.reshape(-1, 2)[:, ::-1].ravel()
    return Graph(
        length_m=geometry.along_m[geometry.first[1:] - 1],
        way=way,
        head=head,
        access=access,
        first_leaving=firsts(np.bincount(tail)),
        leaving=np.argsort(tail, kind="stable").astype(np.int32),
        first_banned=np.zeros(1, np.int32),
        banned=np.zeros(0, np.int32),
    )


def with_bans(graph: Graph, bans: Iterable[Ban]) -> Graph:
    ordered = sorted(set(bans))
    return graph._replace(
        first_banned=firsts([len(ban) for ban in ordered]),
        banned=np.fromiter(itertools.chain.from_iterable(ordered), np.int32),
    )


def edges_after(graph: Graph, edge: int) -> list[int]:
    """All that leave the node it leads to, its own reverse included."""
    node = graph.head[edge]
    edges: list[int] = graph.leaving[graph.first_leaving[node] : graph.first_leaving[node + 1]].tolist()
    return edges


def packed_names(names: pl.Series) -> tuple[Indices, Bytes]:
    """`first_letter` and `names`, as in `Ways`."""
    letters = np.frombuffer(names.str.join("").item().encode(), np.uint8).copy()
    return firsts(names.str.len_bytes().to_numpy()), letters
