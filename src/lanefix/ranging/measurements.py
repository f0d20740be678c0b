"""What a link reads, given where its two ends are. Every solver, bound and filter uses these functions."""

import math

from lanefix.core.jit import jitable

# Kinds of reading, in SI units. A time of arrival is a RANGE, and a signal strength a LOG_RANGE (of metres, base e).
RANGE, BEARING, CLOSING_SPEED, RANGE_DIFFERENCE, LOG_RANGE = range(5)

_CLOSEST_M = 1e-3


@jitable
def distance(east: float, north: float, up: float) -> float:
    """Of the other end, which lies this many metres from the observer. Never quite zero."""
    return math.sqrt(east * east + north * north + up * up + _CLOSEST_M * _CLOSEST_M)


@jitable
def bearing(east: float, north: float, heading: float, near: float) -> float:
    """Clockwise from the observer's heading, and within half a turn of `near`, so that differences need no wrapping."""
    return near + (math.atan2(east, north) - heading - near + math.pi) % (2 * math.pi) - math.pi


@jitable
def closing_speed(east: float, north: float, up: float, east_mps: float, north_mps: float) -> float:
    """Given the other end's velocity less the observer's."""
    return -(east * east_mps + north * north_mps) / distance(east, north, up)
