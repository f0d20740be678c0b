"""One trip's part in the fleet's estimate, from round to round."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.series import held, latest, running_median, taken
from lanefix.positioning.cooperative.link_model import HEIGHT, RANGE_SCALE
from lanefix.positioning.cooperative.links import Ends, Links
from lanefix.positioning.cooperative.member import Belief, Member
from lanefix.positioning.cooperative.reckoning import Bearing, Start, first_fix, reckoned_member, stated_bearing
from lanefix.positioning.cooperative.sights import Seats
from lanefix.positioning.cooperative.starts import lost_at, shown_bearing, start_among
from lanefix.positioning.cooperative.weighing import Verdict
from lanefix.positioning.journey import Journey, Unplaced
from lanefix.positioning.method import Observed
from lanefix.positioning.profiles import Profile
from lanefix.positioning.track import Track
from lanefix.ranging.measurements import RANGE

_ANCHORS_REMEMBERED = 12  # readings
_YARDSTICK_SIGMAS = 25.0
_PLAINLY, _RANGES_REMEMBERED, _MOST_MISFITS = 10.0, 25, 0.7


@dataclass
class Participant:
    """There is no `member` until the trip has a start, and no `belief` until that has been estimated."""

    trip: Journey | Unplaced
    links: Links
    profile: Profile
    causal: bool
    member: Member | None = None
    belief: Belief | None = None
    _miscalibrated_since: float = field(default=np.inf, init=False)
    _judged_since: float = field(default=np.inf, init=False)  # a later scouting does not overrule an earlier one
    _lost_rows: list[int] = field(default_factory=list, init=False)
    _beginning: tuple[Start | None, Bearing | None] = field(default=(None, None), init=False)

    @property
    def has_receiver(self) -> bool:
        return isinstance(self.trip, Journey)

    def seats(self, begin: float, end: float) -> Integers:
        seats = self.links.seats_of(self.trip.vehicle)
        time = self.links.time[seats % len(self.links)]
        return seats[(time >= begin) & (time <= end)]

    @property
    def taken_seats(self) -> Integers:
        """Those within the span of its keys."""
        assert self.member is not None
        return self.seats(*self.member.base.time[[0, -1]])

    def prepare(self, ends: Ends, among_vehicles: bool = False) -> None:
        """Make its member, or make it anew if its start or heading has now become known sooner."""
        if isinstance(self.trip, Journey):
            self.member = self.member or Member.following(self.trip, self.profile, self.causal)
            return
        (start, bearing), (fixes, _, odometry) = self._beginning, self.trip.sensors
        starts = [start, first_fix(fixes) if len(fixes) else None]
        until = min((one.time for one in starts if one), default=self.trip.end)
        if until > self.trip.begin or not any(starts):
            seats = Seats.of(self.links, self.seats(self.trip.begin, until))
            seats = taken(seats, among_vehicles | ends.anchored[seats.far])
            starts.append(start_among(self.links, seats, ends, self.profile))
        bearings = [bearing, stated_bearing(fixes, self.profile), self.belief and shown_bearing(self.track(), odometry)]
        start = min(filter(None, starts), key=lambda one: one.received, default=None)
        bearing = min(filter(None, bearings), key=lambda one: one.time, default=None)
        if start is not None and (start, bearing) != self._beginning:
            self._beginning, self.belief = (start, bearing), None
            self.member = reckoned_member(self.trip, start, bearing, self.profile)

    def lost(self, seats: Seats, verdict: Verdict) -> Flags:
        """Where it had lost its way in this round or any before. A receiver never lets it."""
        if not self.has_receiver and self.belief is not None:
            self._lost_rows += seats.row[lost_at(self.links, seats, verdict)].tolist()
        return np.isin(seats.row, self._lost_rows)

    def estimate(self, sights: Sequence[Observed], caution: Floats, scouting: bool, ends: Ends) -> None:
        """Most ranges are well calibrated, and a free scale would only soak up other errors.

        So it is set free only for `scouting`, and afterwards from the time at which that found it to be bad.
        """
        assert self.member is not None
        self.member.suspect_ranges(-np.inf if scouting else self._miscalibrated_since)
        self.belief = self.member.estimate(sights, caution)
        if scouting:
            times = self.member.base.time if self.causal else np.full(len(self.member.keys), -np.inf)
            known, bad = self.belief.calibration()
            unsettled = (times < self._judged_since) & self._has_a_yardstick(ends)
            self._miscalibrated_since = times[bad & unsettled].min(initial=self._miscalibrated_since)
            self._judged_since = times[known].min(initial=self._judged_since)

    def _has_a_yardstick(self, ends: Ends) -> Flags:
        """At each key, whether anything gives a true length to hold the ranges against.

        A receiver does. Otherwise far ends must lie well apart or have bearings, and with no fix it must have moved.
        """
        assert self.member is not None and self.belief is not None
        keys, seats = self.member.base.time, Seats.of(self.links, self.taken_seats)
        seats = taken(seats, (self.links.kind[seats.row] == RANGE) & np.isfinite(ends.track.lon[seats.far]))
        if isinstance(self.trip, Journey) or not len(seats.row):
            return np.full(len(keys), self.has_receiver)
        needed_m = _YARDSTICK_SIGMAS * self.links.sigma[seats.row[0]]
        apart = ends.track.take(seats.far).apart_m(ends.track.take(seats.far[:1])) > needed_m
        apart |= self.links.oblique[seats.row] > 0
        track = self.track()
        moved = track.apart_m(track.take(slice(1))) > needed_m
        since = max(
            self.links.received[seats.row[apart]].min(initial=np.inf),
            min(track.time[moved].min(initial=np.inf), self.trip.sensors.fixes.received.min(initial=np.inf)),
        )
        return np.asarray(keys >= since if self.causal else np.full(len(keys), since < np.inf))

    def track(self) -> Track:
        assert self.member is not None and self.belief is not None
        return self.member.track(self.belief)

    def publish(self, ends: Ends) -> None:
        """Put its estimate in its seats."""
        assert self.member is not None
        seats = self.taken_seats
        times = ends.track.time[seats]
        if self.belief is None:
            ends.track.put(seats, self.member.journey.trip.track.at(times))
            return
        ends.track.put(seats, self.track().at(times))
        ends.calibration[seats] = self.belief.states[latest(self.member.base.time, times), RANGE_SCALE:]

    def set_heights(self, ends: Ends, up_m: Floats, corrected: bool) -> None:
        """Fill in how far above it lie the anchors that it read: above its base, or as `corrected` by its belief."""
        assert self.member is not None
        seats = Seats.of(self.links, self.taken_seats)
        seats = taken(seats, np.isfinite(ends.height[seats.far]))
        key = latest(self.member.base.time, self.links.time[seats.row])
        usual = pl.Series(ends.height[seats.far]).rolling_mean(_ANCHORS_REMEMBERED, min_samples=1).to_numpy()
        own = self.member.heights[key]
        own = np.where(np.isnan(own), usual - self.profile.below_anchors_m, own)
        if corrected and self.belief is not None:
            own += self.belief.states[key, HEIGHT]
        for seat in (seats.far, seats.reference):
            up_m[seat] = ends.height[seat] - own

    def _unexplained_m(self, verdict: Verdict, times: Floats) -> Floats:
        """Ranges that fit no place, as under an unsynchronised clock, say only that it is somewhere within reach."""
        rows = np.sort(self.taken_seats % len(self.links))
        rows = rows[(self.links.kind[rows] == RANGE) & np.isfinite(verdict.residual[rows])]
        misfits = pl.Series(np.abs(verdict.residual[rows]) > _PLAINLY * self.links.sigma[rows])
        share = misfits.rolling_mean(_RANGES_REMEMBERED, center=not self.causal).fill_null(0.0).to_numpy()
        reach_m = running_median(self.links.value[rows], _RANGES_REMEMBERED, self.causal) * (share > _MOST_MISFITS)
        return np.append(0.0, reach_m)[np.searchsorted(self.links.received[rows], times, side="right")]

    def journey(self, heard_at: Floats, verdict: Verdict) -> Journey:
        """With its corrected track. `heard_at` is when each reading that counted became known, in order."""
        assert self.member is not None
        journey, track = self.member.journey, self.track()
        if self.has_receiver:
            # The model averages a track again, so rows that no link has reached keep the receiver's own.
            unaided = (track.time < heard_at.min(initial=np.inf)) & (self.causal or not len(heard_at))
            track.put(unaided, journey.trip.track.take(unaided))
        else:
            clear = np.where(track.sigma_heading < 1.0, track.heading, np.nan)
            covariance = track.covariance + self._unexplained_m(verdict, track.time)[:, None] ** 2 * (1, 1, 0)
            track = replace(track, heading=held(clear, self.causal), covariance=covariance)
        since_s = track.time - np.append(-np.inf, heard_at)[np.searchsorted(heard_at, track.time, side="right")]
        return replace(
            journey,
            trip=replace(journey.trip, track=track),
            measured=journey.measured | (since_s < 1.0),
            silence_s=np.minimum(journey.silence_s, since_s),
        )
