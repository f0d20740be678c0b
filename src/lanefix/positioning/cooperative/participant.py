"""One trip's part in the fleet's estimate, from round to round."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats, Integers
from lanefix.core.series import held, latest, taken
from lanefix.positioning.cooperative.link_model import HEIGHT, RANGE_SCALE
from lanefix.positioning.cooperative.links import Ends, Links
from lanefix.positioning.cooperative.member import Belief, Member
from lanefix.positioning.cooperative.reckoning import Bearing, Start, first_fix, reckoned_member, stated_bearing
from lanefix.positioning.cooperative.sights import Seats
from lanefix.positioning.cooperative.starts import shown_bearing, start_among
from lanefix.positioning.journey import Journey, Unplaced
from lanefix.positioning.profiles import Profile
from lanefix.positioning.track import Track

_ANCHORS_REMEMBERED = 12  # readings


@dataclass
class Participant:
    """There is no `member` until the trip has a start, and no `belief` until that has been estimated."""

    trip: Journey | Unplaced
    links: Links
    profile: Profile
    causal: bool
    member: Member | None = None
    belief: Belief | None = None
    _beginning: tuple[Start | None, Bearing | None] = field(default=(None, None), init=False)

    def seats(self, begin: float, end: float) -> Integers:
        seats = self.links.seats.get(self.trip.vehicle, np.empty(0, np.int64))
        time = self.links.time[seats % max(len(self.links), 1)]
        return seats[(time >= begin) & (time <= end)]

    @property
    def taken_seats(self) -> Integers:
        """Those within the span of its keys."""
        assert self.member is not None
        return self.seats(*self.member.base.time[[0, -1]])

    def prepare(self, ends: Ends) -> None:
        """Make its member, or make it anew if its start or heading has now become known sooner."""
        if isinstance(self.trip, Journey):
            self.member = self.member or Member.following(self.trip, self.profile, self.causal)
            return
        (start, bearing), (fixes, _, odometry) = self._beginning, self.trip.sensors
        starts = [start, first_fix(fixes) if len(fixes) else None]
        until = min((one.time for one in starts if one), default=self.trip.end)
        if until > self.trip.begin or not any(starts):
            seats = Seats.of(self.links, self.seats(self.trip.begin, until))
            starts.append(start_among(self.links, seats, ends, self.profile))
        bearings = [bearing, stated_bearing(fixes, self.profile), self.belief and shown_bearing(self.track(), odometry)]
        start = min(filter(None, starts), key=lambda one: one.received, default=None)
        bearing = min(filter(None, bearings), key=lambda one: one.time, default=None)
        if start is not None and (start, bearing) != self._beginning:
            self._beginning, self.belief = (start, bearing), None
            self.member = reckoned_member(self.trip, start, bearing, self.profile)

    def track(self) -> Track:
        assert self.member is not None and self.belief is not None
        return self.member.track(self.belief, self.causal)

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

    def journey(self, heard_at: Floats) -> Journey:
        """With its corrected track. `heard_at` is when each reading that counted became known, in order."""
        assert self.member is not None
        journey, track = self.member.journey, self.track()
        if isinstance(self.trip, Unplaced):
            clear = np.where(track.sigma_heading < 1.0, track.heading, np.nan)
            track = replace(track, heading=held(clear, self.causal))
        since_s = track.time - np.append(-np.inf, heard_at)[np.searchsorted(heard_at, track.time, side="right")]
        return replace(
            journey,
            trip=replace(journey.trip, track=track),
            measured=journey.measured | (since_s < 1.0),
            silence_s=np.minimum(journey.silence_s, since_s),
        )
