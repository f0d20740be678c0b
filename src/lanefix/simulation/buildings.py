"""What stands between the streets, and hides one radio from another."""

import numpy as np
from scipy.spatial import KDTree

from lanefix.core.arrays import Flags
from lanefix.simulation.plane import Points, distances_along
from lanefix.simulation.streets import StreetPlan

# The carriageway and its pavements are open ground. All that lies further from a centreline is built on.
_OPEN_GROUND_M = 12.0
_STREET_STEP_M = 4.0
_ALONG_SIGHTLINE = np.linspace(0.15, 0.85, 8)


def behind_buildings(plan: StreetPlan, starts: Points, ends: Points) -> Flags:
    """Whether each straight line leaves the open ground beside the streets."""
    streets = np.concatenate([_stepped(street.centreline) for street in plan.streets])
    # Whole metres, as the same ground is crossed again and again.
    crossed = np.round(starts[:, None] + (ends - starts)[:, None] * _ALONG_SIGHTLINE)
    places, which = np.unique(crossed, return_inverse=True)
    from_street_m, _ = KDTree(np.c_[streets.real, streets.imag]).query(np.c_[places.real, places.imag])
    return np.asarray((from_street_m > _OPEN_GROUND_M)[which].any(axis=1))


def _stepped(line: Points) -> Points:
    along_m = distances_along(line)
    return np.asarray(np.interp(np.arange(0, along_m[-1], _STREET_STEP_M), along_m, line), np.complex128)
