"""Where a vehicle pulls off the road or onto it. Read as lanes, a forecourt would pass for an error in position."""

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.core.series import taken
from lanefix.positioning.on_road.alignment import Alignment
from lanefix.positioning.track import Track

_SWERVE_M, _WITHIN_M = 7.0, 100.0  # two lanes: reflections between buildings mimic a swerve of one
_PARALLEL_SINE = 0.6  # after a turn, a steady error in position lies differently across the road


def swerves(track: Track, road: Alignment, following: Flags, driven_m: Floats, causal: bool) -> Flags:
    """Which of the rows `following` the road belong to a swerve, as shown by both positions and velocities."""
    rows = np.flatnonzero(following)
    here, count = taken(road, rows), np.arange(len(rows))
    before = np.minimum(np.searchsorted(driven_m[rows], driven_m[rows] - _WITHIN_M), np.maximum(count - 1, 0))
    kerb, far = here.sides_m
    outside_m = np.maximum(np.abs(here.across(here.offset) - (kerb + far) / 2) - np.abs(far - kerb) / 2, 0.0)
    steered_m = np.cumsum(road.across(track.velocity) * road.mapped * np.diff(track.time, prepend=track.time[0]))[rows]
    turn = here.ahead / here.ahead[before]

    found = (np.abs(outside_m - outside_m[before]) > _SWERVE_M) & (np.abs(turn.imag) < _PARALLEL_SINE)
    # A vehicle that backs up finds itself beside the other direction's lanes without having steered.
    found &= (np.abs(steered_m - steered_m[before]) > _SWERVE_M) | (turn.real < 0)
    if not causal:  # with hindsight, from where it began
        found = np.minimum.accumulate(np.where(found, before, len(rows))[::-1])[::-1] <= count
    swerving = np.zeros(len(driven_m), bool)
    swerving[rows] = found
    return swerving
