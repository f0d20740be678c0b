"""One vehicle: its readings screened, cut into trips and followed."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.ledger import Ledger
from lanefix.core.trips import trip_starts
from lanefix.estimation.robust import REJECTED
from lanefix.positioning import schedule, screening
from lanefix.positioning.journey import ROW_PERIOD_S, Journey, Unplaced, with_close_rows
from lanefix.positioning.method import Method
from lanefix.positioning.noise import usual_error_m
from lanefix.positioning.pieces import follow_in_pieces
from lanefix.positioning.profiles import PROFILES
from lanefix.positioning.raw import residuals_m, signal_table
from lanefix.positioning.readings import Fixes, Odometry, Readings
from lanefix.positioning.settings import Settings
from lanefix.positioning.solution import FROZEN, LATE, OUTCLASSED, OUTLIER, STRAY, USED, Tabulator
from lanefix.positioning.trip import Sensors
from lanefix.positioning.velocity_checks import believable
from lanefix.satellites import Ranges

LATEST_S = 30.0  # causal mode has no use for a row that takes longer than this to arrive
_FRESH_S = 3.0
_SPARSE_S, _FEWEST_FIXES = 5.0, 5
_SET_ASIDE = {
    FROZEN: "fixes that repeat a position while the vehicle moves on",
    STRAY: "fixes too far from the others to be driven to",
    OUTLIER: "fixes that the rest of the drive contradicts",
    OUTCLASSED: "fixes that come between much more accurate ones",
    LATE: f"fixes received over {LATEST_S:.0f} s late",
}


@dataclass(frozen=True)
class Vehicle:
    name: str
    method: Method
    settings: Settings
    link_times: Floats  # when it took part in a link's reading, in order
    ledger: Ledger
    tabulator: Tabulator

    def locate(
        self, fix_table: pl.DataFrame, ranges: Ranges | None, odometry_table: pl.DataFrame
    ) -> list[Journey | Unplaced]:
        """Where there are `ranges`, the fixes are their snapshots."""
        if not self.method.causal:
            fix_table, odometry_table = (table.drop("received", strict=False) for table in (fix_table, odometry_table))
            ranges = ranges and ranges._replace(received=ranges.time)
        fixes = believable(Fixes.of(fix_table), self.method.causal, self.ledger, self.name)
        everything = Sensors(fixes, ranges, self._plausible(Odometry.of(odometry_table)))
        verdicts = self._screen(fixes)
        starts = trip_starts(
            [(ranges or fixes).time, self.link_times, *(channel.time for channel in everything.odometry)],
            self.method.causal,
        )
        if not self.method.causal:
            starts = np.union1d(starts, screening.teleports(fixes.take(verdicts == USED)))
        trips: list[Journey | Unplaced] = []
        for begin, end in pairwise([*starts, np.inf]):
            sensors, rows = everything.during(begin, end), slice(*np.searchsorted(fixes.time, [begin, end]))
            usable = fixes.time[rows][verdicts[rows] == USED]
            link_times = self.link_times[slice(*np.searchsorted(self.link_times, [begin, end]))]
            if ranges is None and self._beyond_the_car_models(usable, link_times):
                trips.append(self._unplaced(sensors, verdicts[rows] == USED, link_times))
                continue
            unused = max(np.searchsorted(one.time, usable[0] - 1 if len(usable) else end) for one in sensors.odometry)
            lead = self._lead(sensors, verdicts[rows] == USED, link_times)
            self.ledger.dropped(self.name, 0 if lead else unused, "odometry rows before a trip's first fix")
            trips += lead
            if len(usable):
                method = self.method.part(rows.start / len(fixes), rows.stop / len(fixes))
                trips.append(self._follow(sensors, verdicts[rows], link_times, method))
            elif sensors.ranges:
                self.ledger.dropped(
                    self.name,
                    len(sensors.ranges.time),
                    "raw epochs of a trip in which none is both solvable and on time",
                )
        if ranges is None:
            for verdict, reason in _SET_ASIDE.items():
                self.ledger.dropped(self.name, np.count_nonzero(verdicts == verdict), reason)
        self.tabulator.add_fixes(fix_table, verdicts)
        return trips

    def _beyond_the_car_models(self, fix_times: Floats, link_times: Floats) -> bool:
        """A track from scant fixes cuts corners, and errs too suddenly for links to correct it."""
        fixes, links, gaps = len(fix_times), len(link_times), np.diff(fix_times)
        if not PROFILES[self.settings.profile].on_roads:
            return fixes + links > 0
        if not links or fixes < 2:
            return links > 0
        if self.method.causal:  # settled by the second fix, so that later rows cannot change it
            return bool(gaps[0] > _SPARSE_S and link_times[0] < fix_times[1])
        return links > fixes and (fixes < _FEWEST_FIXES or bool(np.median(gaps) > _SPARSE_S))

    def _lead(self, sensors: Sensors, used: Flags, link_times: Floats) -> list[Unplaced]:
        """The stretch in which links come well before the first fix, as on the way out of a car park."""
        first = sensors.fixes.received[used].min(initial=np.inf)
        if not len(link_times) or link_times[0] > first - _SPARSE_S:
            return []
        before = sensors.during(-np.inf, first)
        lead = self._unplaced(before, np.zeros(len(before.fixes), bool), link_times[link_times < first])
        return [replace(lead, end=first - ROW_PERIOD_S, leads=True) if used.any() else lead]

    def _unplaced(self, sensors: Sensors, used: Flags, link_times: Floats) -> Unplaced:
        sensors = sensors._replace(fixes=sensors.fixes.take(used))
        times = np.concatenate([link_times, sensors.fixes.time, *(channel.time for channel in sensors.odometry)])
        span = times.min(), times.max()
        return Unplaced(self.name, sensors.as_received(), *span, self.settings.rate_hz, self.method.causal)

    def _plausible(self, odometry: Odometry) -> Odometry:
        kept = []
        for channel, (name, limit) in zip(odometry, screening.FASTEST_READINGS.items(), strict=True):
            impossible, late = np.abs(channel.value) > limit, channel.received > channel.time + LATEST_S
            self.ledger.dropped(self.name, np.count_nonzero(impossible), f"{name} beyond any road vehicle's")
            self.ledger.dropped(self.name, np.count_nonzero(late & ~impossible), f"{name} over {LATEST_S:.0f} s late")
            kept.append(channel.take(~(impossible | late)))
        return Odometry(*kept)

    def _screen(self, fixes: Fixes) -> Integers:
        verdicts = np.where(fixes.received > fixes.time + LATEST_S, LATE, USED)
        arrival = fixes.arrival_order()
        for verdict, screen in ((OUTCLASSED, screening.outclassed), (FROZEN, screening.frozen)):
            rows = arrival[verdicts[arrival] == USED]
            if len(rows):
                verdicts[rows[screen(fixes.take(rows), self.method.causal)]] = verdict
        if not self.method.causal:
            rows = np.flatnonzero(verdicts == USED)
            verdicts[rows[screening.strays(fixes.take(rows))]] = STRAY
        return verdicts

    def _follow(self, sensors: Sensors, verdicts: Integers, link_times: Floats, method: Method) -> Journey:
        """Locates one trip, and marks its outliers in `verdicts`."""
        fixes, ranges, odometry = sensors
        used = np.flatnonzero(verdicts == USED)
        # A causal row can say nothing until a fix has arrived. Smoothing reaches back to the first raw epoch.
        begin = fixes.received[used].min()
        if ranges is not None:
            begin = begin if method.causal else ranges.time[np.argmax(np.diff(ranges.starts) > 0)]
            ranges = ranges.during(min(begin, fixes.time[used[0]]), np.inf)
        epochs = Readings(ranges.time, ranges.received) if ranges else fixes.take(slice(used[0], None))
        end = max(begin, *link_times[-1:], *(readings.time[-1] for readings in (epochs, *odometry) if len(readings)))
        asked = schedule.rows(epochs.time, begin, end, self.settings.rate_hz, method.causal)
        # Shorter steps change an estimate a little, so causal ones wait for the first link.
        close_from = max([begin, *link_times[:1]]) if method.causal else begin
        times, shown = with_close_rows(*asked, close_from, end) if len(link_times) else asked

        trip = follow_in_pieces(Sensors(fixes.take(used), ranges, odometry), times, method, self.ledger, self.name)
        if ranges is None:
            verdicts[used[trip.trust < REJECTED]] = OUTLIER
            heard = verdicts[used[0] :] == USED
        else:
            heard = np.bincount(ranges.epoch, trip.trust >= REJECTED, len(epochs)) > 0
            self.ledger.dropped(self.name, np.sum(trip.trust < REJECTED), "ranges that look reflected or faulty")
            residual_m = residuals_m(ranges, trip.track, trip.height, trip.trust)
            self.tabulator.add_signals(signal_table(self.name, ranges, residual_m, trip.trust))
        measured, silence_s = self._measured(epochs, heard, times), epochs.take(heard).as_received().silence_s(times)
        return Journey(self.name, trip, measured, silence_s, shown, usual_error_m(fixes.take(used)))

    def _measured(self, epochs: Readings, heard: Flags, times: Floats) -> Flags:
        """Whether the latest epoch was used and is still fresh, and the next is not yet overdue."""
        arrival = epochs.arrival_order()
        received = epochs.received[arrival]
        due_s = schedule.usual_step_s(received, self.method.causal) * (1.5 if self.settings.rate_hz else 0.99)
        until = np.append(-np.inf, np.where(heard[arrival], received + np.minimum(due_s, _FRESH_S), -np.inf))
        return times < until[np.searchsorted(received, times, side="right")]
