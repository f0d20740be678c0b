"""Which roads to draw, and their shapes. Places are the map's x + iy, and NaN parts one shape from the next."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Complexes, Floats, Integers
from lanefix.core.geodesy import SEMI_MAJOR_AXIS_M
from lanefix.core.series import spans
from lanefix.report.mercator import compressible
from lanefix.report.scene import Scene
from lanefix.roads.geometry import places_on
from lanefix.roads.network import Network
from lanefix.roads.sections import cross_sections

_REACHES_M = (400.0, 100.0, 25.0)  # A road is in reach from one to three times as far.
_COLUMNS = 1 << 32  # of the grid; more than any reach needs
_JUNCTION_M = 9.0  # Markings end this far before a junction.
_SHARPEST_MITRE = 0.5


class Carriageways(NamedTuple):
    surfaces: Complexes
    dividers: Complexes  # between lanes that run the same way
    edges: Complexes  # beyond the last lane, where the oncoming ones begin


def links_by_nearness(network: Network, track: pl.DataFrame, legs: pl.DataFrame | None) -> Integers:
    """The links near the track: first those of the ways that were driven, then the others by their distance."""
    geometry, nearness = network.geometry, np.zeros(len(network.graph.way), np.int64)
    around = (np.arange(-1, 2)[:, None] * _COLUMNS + np.arange(-1, 2)).ravel()
    for reach_m in _REACHES_M:
        visited = np.unique(_cells(track["lon"].to_numpy(), track["lat"].to_numpy(), reach_m))
        in_reach = np.isin(_cells(geometry.lon, geometry.lat, reach_m), visited[:, None] + around)
        nearness += np.logical_or.reduceat(in_reach, geometry.first[:-1])
    if legs is not None:
        nearness += len(_REACHES_M) * np.isin(network.ways.id, legs["way_id"].drop_nulls())[network.graph.way]
    return np.argsort(-nearness, kind="stable")[: np.count_nonzero(nearness)]


def within_budget(network: Network, links: Integers, vertices: int) -> Integers:
    return links[np.cumsum(np.diff(network.geometry.first)[links]) <= vertices]


def centre_lines(scene: Scene, network: Network, links: Integers) -> Complexes:
    geometry = network.geometry
    link, vertex = spans(geometry.first[links], geometry.first[links + 1])
    return _parted(_projected(scene, geometry.lon[vertex], geometry.lat[vertex])[0], link)


def carriageways(scene: Scene, network: Network, links: Integers) -> Carriageways:
    geometry, graph = network.geometry, network.graph
    edges = np.concatenate([2 * links, 2 * links + 1])
    owner, vertex = spans(geometry.first[edges >> 1], geometry.first[(edges >> 1) + 1])
    edge, length_m = edges[owner], graph.length_m[edges[owner] >> 1]
    along_m = np.where(edge & 1, length_m - geometry.along_m[vertex], geometry.along_m[vertex])
    in_driving_order = np.lexsort((along_m, edge))
    edge, along_m, length_m = edge[in_driving_order], along_m[in_driving_order], length_m[in_driving_order]

    borders, lanes = _borders(scene, network, edge, along_m)
    kerb, far, paved = borders[:, 0], borders[np.arange(len(edge)), lanes], lanes > 0
    # Out along the kerb, and back along the far border.
    outline = np.concatenate([kerb[paved], far[paved][::-1]]), np.concatenate([edge[paved], edge[paved][::-1]])

    is_junction = np.diff(graph.first_leaving) > 2
    start_m, short_m = (np.minimum(_JUNCTION_M * is_junction[graph.head[e]], length_m / 2) for e in (edge ^ 1, edge))
    borders, lanes = _borders(scene, network, edge, np.clip(along_m, start_m, length_m - short_m))
    row, border = spans(np.ones_like(lanes), np.maximum(lanes, 1))
    dividers = _parted(borders[row, border], edge[row] * borders.shape[1] + border)
    two_way = np.flatnonzero((lanes > 0) & np.isin(edge ^ 1, edge[lanes > 0]) & (edge & 1 == 0))
    return Carriageways(_parted(*outline), dividers, _parted(borders[two_way, lanes[two_way]], edge[two_way]))


def _cells(lon: Floats, lat: Floats, side_m: float) -> Integers:
    """The number of each place's cell in a grid, whose cells are narrower away from the equator."""
    side_deg = np.degrees(side_m / SEMI_MAJOR_AXIS_M)
    return np.asarray(lat // side_deg * _COLUMNS + lon // side_deg, np.int64)


def _projected(scene: Scene, lon: Floats, lat: Floats) -> tuple[Complexes, Floats]:
    """The places, and the length of the map's unit at each."""
    x, y, ground_m = scene.project(pl.DataFrame({"lon": lon, "lat": lat})).select("x", "y", "ground_m").to_numpy().T
    return x + 1j * y, ground_m


def _borders(scene: Scene, network: Network, edge: Integers, along_m: Floats) -> tuple[Complexes, Integers]:
    """[place, border] from the kerb outwards, and the count of lanes."""
    middle, ground_m = _projected(scene, *places_on(network, edge, along_m)[:2])
    either_side = (np.clip(along_m + step_m, 0, network.graph.length_m[edge >> 1]) for step_m in (-0.1, 0.1))
    left = -np.mean([np.exp(-1j * places_on(network, edge, at_m)[2]) for at_m in either_side], axis=0)
    mitred = left / np.maximum(np.abs(left) ** 2, _SHARPEST_MITRE)
    sections = cross_sections(network, edge, along_m)
    return middle[:, None] + (mitred / ground_m)[:, None] * sections.borders_m, sections.lanes


def _parted(places: Complexes, shape: Integers) -> Complexes:
    """The places shape by shape, each in the order given."""
    order = np.argsort(shape, kind="stable")
    rounded = compressible(places.real[order]) + 1j * compressible(places.imag[order])
    return np.insert(rounded, np.flatnonzero(np.diff(shape[order])) + 1, complex(np.nan, np.nan))
