"""A trip on its way to the trajectory: once its own sensors have been used, and before links and a map are."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.positioning import schedule
from lanefix.positioning.track import Track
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

    def after(self, lead: "Journey") -> "Journey":
        """One trip of the two. The lead gives way at this one's first row."""
        count = int(np.searchsorted(lead.trip.track.time, self.trip.track.time[0]))
        early, late = (np.arange(len(one.measured))[one.shown] for one in (lead, self))

        def both(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([first[:count], second])

        trip = replace(
            self.trip,
            track=Track.joined([lead.trip.track.take(slice(count)), self.trip.track]),
            height=both(lead.trip.height, self.trip.height),
            slope_factor=both(lead.trip.slope_factor, self.trip.slope_factor),
            reckoned=both(lead.trip.reckoned, self.trip.reckoned),
        )
        measured, silence_s = both(lead.measured, self.measured), both(lead.silence_s, self.silence_s)
        shown = np.append(early[early < count], count + late)
        return replace(self, trip=trip, measured=measured, silence_s=silence_s, shown=shown)


@dataclass(frozen=True)
class Unplaced:
    """A trip that the models of a road vehicle cannot follow: a robot's, or one with links and scant fixes."""

    vehicle: str
    sensors: Sensors  # in their order of arrival
    begin: float
    end: float
    rate_hz: float | None
    causal: bool
    leads: bool = False  # whether it is only the stretch before the first fix of the journey that follows

    def rows(self, begin: float) -> tuple[Floats, Integers]:
        epochs = np.union1d(begin, self.sensors.fixes.time[self.sensors.fixes.time > begin])
        end = max(begin, self.end)
        return with_close_rows(*schedule.rows(epochs, begin, end, self.rate_hz, self.causal), begin, end)


def with_close_rows(times: Floats, shown: slice, begin: float, end: float) -> tuple[Floats, Integers]:
    """The same rows among more. They reach from `begin` to just past `end`."""
    grid = np.arange(math.ceil(begin / ROW_PERIOD_S), math.ceil(end / ROW_PERIOD_S) + 1) * ROW_PERIOD_S
    close = np.unique(np.concatenate([[begin], times, grid]))
    return close, np.searchsorted(close, times[shown])
