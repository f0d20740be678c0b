"""Which links pass near a place: a sorted list of the cells of longitude and latitude that each link touches."""

import math

import numpy as np

from lanefix.core.arrays import Floats, Indices, Integers
from lanefix.core.geodesy import wrap_degrees
from lanefix.core.jit import jitable
from lanefix.roads.network import Network

CELL_DEG = 0.001
COLUMNS = 360_000
# Links are entered by points this far apart at most, so a query looks half as far again.
SPACING_M = 60.0


def fill_cells(network: Network) -> tuple[Integers, Indices]:
    """Cell numbers in ascending order, and a link that touches each."""
    link, lon, lat = _points_along_links(network)
    cell = _count_cells(lat + 90) * COLUMNS + _count_cells(lon + 180) % COLUMNS
    new = np.ones(len(cell), bool)
    new[1:] = (cell[1:] != cell[:-1]) | (link[1:] != link[:-1])
    order = np.argsort(cell[new], kind="stable")
    return cell[new][order], link[new][order].astype(np.int32)


def _count_cells(degrees: Floats) -> Integers:
    return np.floor(degrees / CELL_DEG).astype(np.int64)


def _points_along_links(network: Network) -> tuple[Integers, Floats, Floats]:
    """The middles of equal parts of each link."""
    geometry, length_m = network.geometry, network.graph.length_m
    parts = (length_m // SPACING_M).astype(np.int64) + 1
    link = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(link)) - (np.cumsum(parts) - parts)[link]
    link_start = np.cumsum(length_m) - length_m  # as if the links were laid end to end
    at_vertex = np.repeat(link_start, np.diff(geometry.first)) + geometry.along_m
    at_point = link_start[link] + (part + 0.5) * (length_m / parts)[link]
    vertex = np.searchsorted(at_vertex, at_point).clip(geometry.first[link] + 1, geometry.first[link + 1] - 1) - 1
    share = (at_point - at_vertex[vertex]) / (geometry.along_m[vertex + 1] - geometry.along_m[vertex])
    lon = geometry.lon[vertex] + share * wrap_degrees(geometry.lon[vertex + 1] - geometry.lon[vertex])
    return link, lon, geometry.lat[vertex] + share * (geometry.lat[vertex + 1] - geometry.lat[vertex])


@jitable
def runs_around(lat: float, north_m_per_deg: float, radius_m: float) -> tuple[int, int]:
    """The range of runs to ask `entries_of_run` for. A row of cells has two: one each side of the antimeridian."""
    half_height = (radius_m + SPACING_M / 2) / north_m_per_deg
    south, north = max(lat - half_height, -90.0), min(lat + half_height, 90.0)
    return 2 * math.floor((south + 90) / CELL_DEG), 2 * math.floor((north + 90) / CELL_DEG) + 2


@jitable
def entries_of_run(cells: Integers, run: int, lon: float, east_m_per_deg: float, radius_m: float) -> tuple[int, int]:
    """The range of entries in one run of cells around a longitude."""
    half_width = min((radius_m + SPACING_M / 2) / east_m_per_deg, 180.0)
    west = math.floor((lon - half_width + 180) / CELL_DEG)
    end = math.floor((lon + half_width + 180) / CELL_DEG) + 1 - west + west % COLUMNS
    row_start = run // 2 * COLUMNS
    if run % 2 == 0:
        first, last = west % COLUMNS, min(end, COLUMNS)
    elif end > COLUMNS:
        first, last = 0, end - COLUMNS
    else:
        return 0, 0
    return _first_from(cells, row_start + first), _first_from(cells, row_start + last)


@jitable
def _first_from(cells: Integers, cell: int) -> int:
    low, high = 0, len(cells)
    while low < high:
        middle = (low + high) // 2
        if cells[middle] < cell:
            low = middle + 1
        else:
            high = middle
    return low
