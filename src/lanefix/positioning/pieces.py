"""A very long trip is followed in overlapping pieces, so that working memory does not grow with its length."""

from itertools import pairwise

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.ledger import Ledger
from lanefix.core.series import latest
from lanefix.positioning.fusion import Calibration
from lanefix.positioning.method import Method
from lanefix.positioning.track import Track
from lanefix.positioning.trip import Sensors, Trip, follow_trip

PIECE_READINGS = 150_000
OVERLAP_S = 600.0  # many times the memory of a receiver's drift, and time enough to learn the odometry's errors
_SHORTEST_PIECE_S = 4 * OVERLAP_S


def follow_in_pieces(sensors: Sensors, times: Floats, method: Method, ledger: Ledger, vehicle: str) -> Trip:
    """As `follow_trip`, which it is for all but very long trips."""
    read = sensors.reading_times
    cuts = _cuts(np.concatenate([read, times, *(channel.time for channel in sensors.odometry)]), times)
    if not cuts:
        return follow_trip(sensors, times, method, ledger, vehicle)
    fixed = sensors.fixes.time
    tracks, rows, calibrations, trust = [], [], [], np.ones(len(read))
    for number, (begin, end) in enumerate(pairwise([-np.inf, *cuts, np.inf])):
        # A piece reaches out to a fix on either side, so that none begins or ends blind.
        first = fixed[latest(fixed, np.array([begin - OVERLAP_S]))[0]] if number else begin
        last = end if method.causal else np.append(fixed, np.inf)[np.searchsorted(fixed, end + OVERLAP_S)] + 1e-3
        piece, at = sensors.during(first, last), times[(times >= first) & (times < last)]
        part = method.part(number / (len(cuts) + 1), (number + 1) / (len(cuts) + 1))
        trip = follow_trip(piece, at, part, ledger, vehicle)
        own, piece_read = (at >= begin) & (at < end), piece.reading_times
        tracks.append(trip.track.take(own))
        rows.append((trip.height[own], trip.slope_factor[own], trip.reckoned[own]))
        calibrations.append(trip.calibration)
        trust[(read >= begin) & (read < end)] = trip.trust[(piece_read >= begin) & (piece_read < end)]
    height, slope_factor, reckoned = map(np.concatenate, zip(*rows, strict=True))
    usual = pl.DataFrame(np.array(calibrations), nan_to_null=True).median().fill_null(np.nan).row(0)
    return Trip(Track.joined(tracks), height, slope_factor, reckoned, trust, Calibration(*usual))


def _cuts(events: Floats, times: Floats) -> list[float]:
    """Counted from the start, so that later readings move none. Each is the time of a row."""
    cuts = [float(times[0])]
    if len(events) > PIECE_READINGS:
        events.sort()
        while (row := np.searchsorted(events, cuts[-1]) + PIECE_READINGS) < len(events):
            after = np.searchsorted(times, max(events[row], cuts[-1] + _SHORTEST_PIECE_S))
            if after == len(times):
                break
            cuts.append(float(times[after]))
    return cuts[1:]
