"""One trip, from its readings to its track."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.core.ledger import Ledger
from lanefix.core.series import held, latest
from lanefix.positioning.from_fixes import baseline_from_fixes
from lanefix.positioning.from_ranges import baseline_from_ranges
from lanefix.positioning.fusion import Calibration, fuse
from lanefix.positioning.method import Method
from lanefix.positioning.readings import Fixes, Odometry
from lanefix.positioning.track import Track
from lanefix.satellites import Ranges

_UNSURE_HEADING_RAD = 0.5
_CRAWLING_MPS = 0.5
_UNSEEN_MPS2, _UNSEEN_MPS = 1.2, 5.0


class Sensors(NamedTuple):
    """All that a vehicle read, in time order. Where there are `ranges`, the fixes are their snapshots."""

    fixes: Fixes
    ranges: Ranges | None
    odometry: Odometry

    def during(self, begin: float, end: float) -> "Sensors":
        odometry = Odometry(*(channel.during(begin, end) for channel in self.odometry))
        return Sensors(self.fixes.during(begin, end), self.ranges and self.ranges.during(begin, end), odometry)

    def as_received(self) -> "Sensors":
        return Sensors(self.fixes.as_received(), self.ranges, Odometry(*(one.as_received() for one in self.odometry)))

    @property
    def reading_times(self) -> Floats:
        """Of the receiver's readings that are given a trust: its ranges, or else its fixes."""
        return self.fixes.time if self.ranges is None else self.ranges.time[self.ranges.epoch]


@dataclass(frozen=True)
class Trip:
    track: Track
    height: Floats
    slope_factor: Floats
    reckoned: Flags  # the rows that both an odometer and a gyro carried
    trust: Floats  # in each range, or else each fix
    calibration: Calibration


def follow_trip(sensors: Sensors, times: Floats, method: Method, ledger: Ledger, vehicle: str) -> Trip:
    arrival, (fixes, ranges, odometry) = sensors.fixes.arrival_order(), sensors.as_received()
    share = 0.2 if any(map(len, odometry)) else 1.0  # of the work
    if ranges is None:
        baseline = replace(baseline_from_fixes(fixes, times, method.part(0.0, share)), rows=arrival)
    else:
        baseline = baseline_from_ranges(ranges, fixes, times, method.part(0.0, share))
    track, trust, calibration, reckoned = fuse(baseline, odometry, method.part(share, 1.0), ledger, vehicle)
    unseen_m = np.where(reckoned, 0.0, _unseen_m(times, baseline.measured, method.causal))
    track.covariance[:, :2] += (baseline.steady_m**2 + unseen_m**2)[:, None]
    track.heading[:] = _shown_heading(track, fixes, method.causal)
    by_row = np.empty(len(trust))
    by_row[baseline.rows] = trust
    return Trip(track, baseline.height, baseline.slope_factor, reckoned, by_row, calibration)


def _unseen_m(times: Floats, measured: Flags, causal: bool) -> Floats:
    """What turns and stops may add to the error away from any reading. A Gaussian model makes too little of them."""
    read = np.where(measured, times, np.nan)
    since_s = np.nan_to_num(times - held(read, causal=True), nan=np.inf)
    until_s = np.inf if causal else np.nan_to_num(held(read[::-1], causal=True)[::-1] - times, nan=np.inf)
    blind_s = 1 / np.maximum(1 / np.maximum(since_s, 1e-3) + 1 / np.maximum(until_s, 1e-3), 1e-6)
    return np.minimum(_UNSEEN_MPS2 * blind_s / 2, _UNSEEN_MPS) * blind_s


def _shown_heading(track: Track, fixes: Fixes, causal: bool) -> Floats:
    """Held wherever the vehicle is too slow to show one."""
    clear = (track.sigma_heading < _UNSURE_HEADING_RAD) | (np.abs(track.speed) > _CRAWLING_MPS)
    # A heading that comes with its own sigma is the body's, as from two antennas, and holds even when parked.
    known = latest(fixes.received, track.time)
    better = (fixes.sigma_heading[known] < track.sigma_heading) & (fixes.time[known] == track.time)
    stated = np.where(better, fixes.heading[known], np.nan)
    return held(np.where(np.isnan(stated) & clear, track.heading, stated), causal)
