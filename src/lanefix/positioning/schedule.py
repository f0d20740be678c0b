"""The times at which the trajectory has rows."""

import math

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.core.series import running_median

MOST_GRID_ROWS = 20_000_000
_SHORTEST_BRIDGE_STEP_S = 1.0
_INTERVALS_REMEMBERED = 15


def usual_step_s(epochs: Floats, causal: bool) -> Floats:
    """After each epoch, the usual interval or a second, whichever is longer."""
    gaps = np.diff(epochs)
    if not len(gaps):
        return np.array([_SHORTEST_BRIDGE_STEP_S])
    usual = running_median(gaps, _INTERVALS_REMEMBERED, causal)
    return np.asarray(
        np.maximum(np.append(usual[0], usual) if causal else np.append(usual, usual[-1]), _SHORTEST_BRIDGE_STEP_S)
    )


def rows(epochs: Floats, begin: float, end: float, rate_hz: float | None, causal: bool) -> tuple[Floats, slice]:
    """The times to estimate at, and which of them to show. There is always one."""
    if rate_hz is None:
        times = _epoch_rows(epochs, end, causal)
        return times[times >= begin] if times[-1] >= begin else np.array([begin]), slice(None)
    # Stops, mileage and the checks on odometry need a row a second, however few are asked for.
    finer = math.ceil(1 / rate_hz)
    if (end - begin) * rate_hz * finer > MOST_GRID_ROWS:
        raise InputError(f"--rate {rate_hz:g} would need over {MOST_GRID_ROWS:,} rows for one trip; lower or omit it")
    # Whole multiples of the period, so that all vehicles share their times.
    ticks = np.arange(math.floor(begin * rate_hz * finer), math.ceil(end * rate_hz * finer) + 1)
    times = ticks / (rate_hz * finer)
    within = (times >= begin) & (times <= end)
    if not within.any():
        return np.array([begin]), slice(None)
    first = int(-ticks[within][0] % finer)
    return times[within], slice(first if first < within.sum() else 0, None, finer)


def _epoch_rows(epochs: Floats, end: float, causal: bool) -> Floats:
    """Every epoch, and more at the usual step where epochs are missing and on until `end`."""
    gaps, step = np.diff(epochs), usual_step_s(epochs, causal)
    counts = np.append(np.maximum(np.round(gaps / step[:-1]), 1), (end - epochs[-1]) // step[-1] + 1).astype(int)
    nth = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray(np.repeat(epochs, counts) + nth * np.repeat(step, counts))
