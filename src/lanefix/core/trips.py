"""Where one trip ends and the next begins."""

from collections.abc import Sequence

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.series import running_median

TRIP_SILENCE_S = 300.0
_LONG_MEMORY = 10_000


def trip_starts(sensors: Sequence[Floats], causal: bool = False) -> Floats:
    """The first time of each trip, given the times at which each sensor reported."""
    times = np.unique(np.concatenate(sensors))
    gaps = np.diff(times)
    silent = np.flatnonzero(gaps >= TRIP_SILENCE_S)
    if len(silent):
        usual = running_median(gaps, _LONG_MEMORY, causal)[silent] if causal else np.median(gaps)
        silent = silent[gaps[silent] >= 3 * usual]
    starts: Floats = times[np.append(0, silent + 1)]
    return starts
