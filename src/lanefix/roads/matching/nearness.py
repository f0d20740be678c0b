"""Whether positions are near any road."""

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.core.jit import compiled, jitable
from lanefix.roads.matching.grid import entries_of_run, runs_around
from lanefix.roads.matching.index import Index, Roads, roads_of
from lanefix.roads.matching.plane import Plane, plane_at
from lanefix.roads.matching.projection import Precision, project, whole_edge
from lanefix.roads.network import Network


def near_roads(network: Network, index: Index, lon: Floats, lat: Floats, radius_m: float) -> Flags:
    """Whether a road passes within `radius_m` of each position. None does of one that is not on the globe."""
    near = np.asarray((np.abs(lat) <= 90) & (np.abs(lon) <= 360))
    _keep_near(roads_of(network, index), np.array(lon, float), np.array(lat, float), float(radius_m), near)
    return near


@compiled
def _keep_near(roads: Roads, lon: Floats, lat: Floats, radius_m: float, near: Flags) -> None:
    for row in range(len(near)):
        near[row] = near[row] and _has_road(roads, plane_at(lon[row], lat[row]), radius_m)


@jitable
def _has_road(roads: Roads, plane: Plane, radius_m: float) -> bool:
    first_run, end_run = runs_around(plane.lat, plane.north_m_per_deg, radius_m)
    for run in range(first_run, end_run):
        first, end = entries_of_run(roads.cells, run, plane.lon, plane.east_m_per_deg, radius_m)
        for entry in range(first, end):
            whole = whole_edge(roads, 2 * roads.cell_links[entry])
            if project(roads, whole, plane, Precision(1.0, 1.0, 0.0)).misfit <= radius_m**2:
                return True
    return False
