"""Cuts lines into links at their junctions, and mends what a cut extract or a slip of the mouse left behind."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats, Indices, Integers
from lanefix.core.geodesy import offset_m
from lanefix.core.ledger import Ledger
from lanefix.formats.maps.content import Lines
from lanefix.roads.building.ragged import firsts, owners, spans
from lanefix.roads.network import Geometry

_SAME_PLACE_M = 0.001


class Links(NamedTuple):
    """Those of one line follow each other, in its order."""

    geometry: Geometry
    line: Integers
    head: Indices  # as in `Graph`
    node_ids: Integers  # the file's id for each node, sorted
    merged: dict[int, int]  # the id that took the place of another


def links_of(lines: Lines, wanted: Flags, source: str, ledger: Ledger) -> Links:
    """Only the `wanted` lines count, so a footpath makes no junction."""
    line = owners(lines.first)
    kept, is_missing = wanted[line], np.isnan(lines.lon)
    damaged = np.unique(line[kept & is_missing])
    # A run is a stretch of a line with no node missing.
    run = line + np.cumsum(is_missing)
    line, run, node, lon, lat = (column[kept & ~is_missing] for column in (line, run, *lines[1:]))

    repeats = np.zeros(len(run), bool)
    repeats[1:] = (np.diff(run) == 0) & (_steps_m(lon, lat) < _SAME_PLACE_M)
    repeats[1:] |= (np.diff(run) == 0) & (np.diff(node) == 0)
    ledger.repaired(source, repeats.sum(), "nodes in the same place as the one before, merged with it")
    merged = _merged_ids(node, np.flatnonzero(repeats))
    renamed = np.isin(node, list(merged))
    node[renamed] = [merged[old] for old in node[renamed].tolist()]

    kept = ~repeats & (np.bincount(run[~repeats], minlength=run.max(initial=0) + 1)[run] > 1)
    line, run, node, lon, lat = (column[kept] for column in (line, run, node, lon, lat))
    survives = np.bincount(line, minlength=len(wanted)) > 0
    ledger.repaired(source, survives[damaged].sum(), "roads with nodes missing from the file, cut back to the rest")
    ledger.dropped(source, (wanted & ~survives).sum(), "roads without two neighbouring nodes in the file")

    start, end = _cuts(run, node)
    node_ids, head = np.unique(np.column_stack([node[end], node[start]]).ravel(), return_inverse=True)
    vertices = spans(start, end + 1)
    geometry = geometry_of(firsts(end + 1 - start), lon[vertices], lat[vertices])
    return Links(geometry, line[start], head.astype(np.int32), node_ids, merged)


def geometry_of(first: Indices, lon: Floats, lat: Floats) -> Geometry:
    steps_m = np.zeros(len(lon))
    steps_m[1:] = _steps_m(lon, lat)
    steps_m[first[:-1]] = 0.0
    total_m = np.cumsum(steps_m)
    return Geometry(first, lon, lat, total_m - np.repeat(total_m[first[:-1]], np.diff(first)))


def _steps_m(lon: Floats, lat: Floats) -> Floats:
    return np.hypot(*offset_m(lat[:-1], lon[:-1], lat[1:], lon[1:]))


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
