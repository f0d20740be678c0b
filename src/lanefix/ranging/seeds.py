"""Places from which to look for an epoch's minima. They are written as rows of east and north."""

import math

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable
from lanefix.ranging.descent import Epoch, Links, Place, cost, misfit
from lanefix.ranging.measurements import LOG_RANGE, RANGE_DIFFERENCE

_PAIRED = 10  # the readings whose circles are crossed with each other
_SPOKES, _RINGS = 8, (0.5, 1.5, 6.0)  # in units of the spread of the other ends
MOST_SEEDS = _PAIRED * (_PAIRED - 1) + _SPOKES * len(_RINGS)


@jitable
def _radius(links: Links, row: int) -> float:
    length = math.exp(links.value[row]) if links.kind[row] == LOG_RANGE else links.value[row]
    return math.sqrt(max(length * length - links.others[row, 2] ** 2, 0.0))


@jitable
def sow_crossings(links: Links, epoch: Epoch, seeds: Floats) -> int:
    """Where the circles of two ranges cross, or come closest. Returns the number of seeds."""
    count, stride, ends = 0, max(epoch.end - epoch.first - 1, 0) // _PAIRED + 1, links.others
    for one in range(epoch.first, epoch.end, stride):
        for two in range(one + stride, epoch.end, stride):
            east, north = ends[two, 0] - ends[one, 0], ends[two, 1] - ends[one, 1]
            base = east * east + north * north
            if base > 0 and links.kind[one] != RANGE_DIFFERENCE and links.kind[two] != RANGE_DIFFERENCE:
                along = (1 + (_radius(links, one) ** 2 - _radius(links, two) ** 2) / base) / 2
                aside = math.sqrt(max(_radius(links, one) ** 2 / base - along * along, 1e-4))
                for side in (-aside, aside):
                    seeds[count, 0] = ends[one, 0] + along * east - side * north
                    seeds[count, 1] = ends[one, 1] + along * north + side * east
                    count += 1
    return count


@jitable
def sow_rings(links: Links, epoch: Epoch, seeds: Floats, count: int) -> int:
    """Around the other ends, for time differences, which draw no circles."""
    east = north = spread = 0.0
    for row in range(epoch.first, epoch.end):
        east += links.others[row, 0] / (epoch.end - epoch.first)
        north += links.others[row, 1] / (epoch.end - epoch.first)
    for row in range(epoch.first, epoch.end):
        spread = max(spread, math.hypot(links.others[row, 0] - east, links.others[row, 1] - north), 1.0)
    for ring in _RINGS:
        for spoke in range(_SPOKES):
            angle = 2 * math.pi * spoke / _SPOKES + ring
            seeds[count, 0] = east + ring * spread * math.cos(angle)
            seeds[count, 1] = north + ring * spread * math.sin(angle)
            count += 1
    return count


@jitable
def seeded(links: Links, epoch: Epoch, east: float, north: float) -> tuple[Place, float]:
    """With the cheapest of the delays that would make one time difference fit there, or none; and its cost."""
    delay, lowest = 0.0, cost(links, epoch, (east, north, 0.0))
    if epoch.leader >= 0:
        for row in range(epoch.leader, epoch.end):
            residual, _, _, by_delay = misfit(links, epoch, row, (east, north, 0.0))
            if by_delay != 0:
                height = cost(links, epoch, (east, north, residual / by_delay))
                if height < lowest:
                    delay, lowest = residual / by_delay, height
    return (east, north, delay), lowest
