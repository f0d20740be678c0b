"""Cuts lines into links at their junctions, and mends what a cut extract or a slip of the mouse left behind."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats, Indices, Integers
from lanefix.core.geodesy import offset_m
from lanefix.core.ledger import Ledger
from lanefix.core.series import spans
from lanefix.formats.maps.content import Lines
from lanefix.roads.building.ragged import firsts, owners
from lanefix.roads.network import Geometry

_SAME_PLACE_M = 0.001


class Links(NamedTuple):
    """Those of one line follow each other, in its order."""

    geometry: Geometry
    line: Integers
    head: Indices  # as in `Graph`
    node_ids: Integers  # the file's id for each node, sorted
    merged: dict[int, int]  # the id that took the place of another


class _Vertices(NamedTuple):
    line: Integers
    run: Integers  # a stretch of a line with no node missing
    node: Integers
    lon: Floats
    lat: Floats

    def where(self, kept: Flags) -> "_Vertices":
        return _Vertices(self.line[kept], self.run[kept], self.node[kept], self.lon[kept], self.lat[kept])


def links_of(lines: Lines, wanted: Flags, source: str, ledger: Ledger) -> Links:
    """Only the `wanted` lines count, so a footpath makes no junction."""
    line, is_missing = owners(lines.first), np.isnan(lines.lon)
    vertices = _Vertices(line, line + np.cumsum(is_missing), lines.node, lines.lon, lines.lat)
    vertices, merged = _without_repeats(vertices.where(wanted[line] & ~is_missing), source, ledger)
    vertices = vertices.where(np.bincount(vertices.run)[vertices.run] > 1)

    survives, has_gap = (np.bincount(of, minlength=len(wanted)) > 0 for of in (vertices.line, line[is_missing]))
    ledger.repaired(source, (survives & has_gap).sum(), "roads with nodes missing from the file, cut back to the rest")
    ledger.dropped(source, (wanted & ~survives).sum(), "roads without two neighbouring nodes in the file")

    start, end = _cuts(vertices.run, vertices.node)
    node_ids, head = np.unique(vertices.node[np.column_stack([end, start]).ravel()], return_inverse=True)
    _, rows = spans(start, end + 1)
    geometry = geometry_of(firsts(end + 1 - start), vertices.lon[rows], vertices.lat[rows])
    return Links(geometry, vertices.line[start], head.astype(np.int32), node_ids, merged)


def geometry_of(first: Indices, lon: Floats, lat: Floats) -> Geometry:
    steps_m = np.zeros(len(lon))
    steps_m[1:] = _steps_m(lon, lat)
    steps_m[first[:-1]] = 0.0
    total_m = np.cumsum(steps_m)
    return Geometry(first, lon, lat, total_m - np.repeat(total_m[first[:-1]], np.diff(first)))


def _steps_m(lon: Floats, lat: Floats) -> Floats:
    return np.hypot(*offset_m(lat[:-1], lon[:-1], lat[1:], lon[1:]))


def _without_repeats(vertices: _Vertices, source: str, ledger: Ledger) -> tuple[_Vertices, dict[int, int]]:
    """Without those in the same place as the one before, and with the ids that this merges."""
    stays_put = (_steps_m(vertices.lon, vertices.lat) < _SAME_PLACE_M) | (np.diff(vertices.node) == 0)
    repeats = np.zeros(len(vertices.run), bool)
    repeats[1:] = stays_put & (np.diff(vertices.run) == 0)
    ledger.repaired(source, repeats.sum(), "nodes in the same place as the one before, merged with it")
    merged = _merged_ids(vertices.node, np.flatnonzero(repeats))
    kept = vertices.where(~repeats)
    renamed = np.isin(kept.node, list(merged))
    kept.node[renamed] = [merged[old] for old in kept.node[renamed].tolist()]
    return kept, merged


def _merged_ids(node: Integers, repeats: Integers) -> dict[int, int]:
    """Roads may join at either of two nodes in one place, so they must become one node everywhere."""
    groups: dict[int, set[int]] = {}
    for one, other in zip(node[repeats - 1].tolist(), node[repeats].tolist(), strict=True):
        if one != other:
            group = groups.get(one, {one}) | groups.get(other, {other})
            groups.update(dict.fromkeys(group, group))
    return {old: min(group) for old, group in groups.items()}


def _cuts(run: Integers, node: Integers) -> tuple[Integers, Integers]:
    """The first and last vertex of each link. A loop is halved, so that a link's two nodes always differ."""
    _, which, uses = np.unique(node, return_inverse=True, return_counts=True)
    is_cut = (uses[which] > 1) | (np.diff(run, prepend=-1) != 0) | (np.diff(run, append=-1) != 0)

    def between_cuts() -> tuple[Integers, Integers]:
        cuts = np.flatnonzero(is_cut)
        within_run = np.diff(run[cuts]) == 0
        return cuts[:-1][within_run], cuts[1:][within_run]

    start, end = between_cuts()
    is_cut[((start + end) // 2)[node[start] == node[end]]] = True
    return between_cuts()
