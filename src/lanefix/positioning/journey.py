"""A trip on its way to the trajectory: once its own sensors have been used, and before links and a map are."""

import math
from dataclasses import dataclass

import numpy as np

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.positioning import schedule
from lanefix.positioning.trip import Sensors, Trip

ROW_PERIOD_S = 0.25  # links are read between any rows, so a vehicle that has some needs rows this close


@dataclass(frozen=True)
class Journey:
    """Arrays have a row for each of the track's."""

    vehicle: str
    trip: Trip
    measured: Flags
    silence_s: Floats  # since its position was last measured
    shown: slice | Integers  # the rows that were asked for
    fix_sigma_m: float | None


@dataclass(frozen=True)
class Unplaced:
    """A trip that the models of a road vehicle cannot follow: a robot's, or one with a single fix or none."""

    vehicle: str
    sensors: Sensors  # in their order of arrival
    begin: float
    end: float
    rate_hz: float | None
    causal: bool

    def rows(self, begin: float) -> tuple[Floats, Integers]:
        epochs = np.union1d(begin, self.sensors.fixes.time[self.sensors.fixes.time > begin])
        end = max(begin, self.end)
        return with_close_rows(*schedule.rows(epochs, begin, end, self.rate_hz, self.causal), begin, end)


def with_close_rows(times: Floats, shown: slice, begin: float, end: float) -> tuple[Floats, Integers]:
    """The same rows among more. They reach from `begin` to just past `end`."""
    grid = np.arange(math.ceil(begin / ROW_PERIOD_S), math.ceil(end / ROW_PERIOD_S) + 1) * ROW_PERIOD_S
    close = np.unique(np.concatenate([[begin], times, grid]))
    return close, np.searchsorted(close, times[shown])
