"""Where and how a vehicle begins that no receiver follows."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Complexes, Flags, Floats
from lanefix.core.series import taken
from lanefix.positioning.cooperative.links import Ends, Links
from lanefix.positioning.cooperative.member import Member
from lanefix.positioning.cooperative.reckoning import Bearing, Start
from lanefix.positioning.cooperative.sights import Seats
from lanefix.positioning.cooperative.weighing import Verdict
from lanefix.positioning.heading import SIGMA_RAD, headings
from lanefix.positioning.method import Observed
from lanefix.positioning.profiles import Profile
from lanefix.positioning.readings import Odometry
from lanefix.positioning.track import Track
from lanefix.positioning.track_error import pairs
from lanefix.ranging.measurements import BEARING, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.multilateration import multilaterate

_WINDOW_S, _RETRY_S, _BLIND_S = 2.0, 0.2, 5.0
_MOST_READINGS = 24
_PLAINLY, _LOST_READINGS, _LOST_SHARE = 5.0, 16, 0.55
_VAGUEST_SHARE, _ALWAYS_GOOD_M = 0.5, 5.0  # of the distance to the ends
_CAUTION = 3.0  # the readings that gave the start are used again


def start_among(links: Links, seats: Seats, ends: Ends, profile: Profile) -> Start | None:
    """The first place that readings to located ends leave in no doubt."""
    known = np.isfinite(ends.track.lon[seats.far] + ends.track.lon[seats.reference])
    seats = taken(seats, known & (seats.observing | (links.kind[seats.row] != RANGE_DIFFERENCE)))
    time, received = links.time[seats.row], links.received[seats.row]
    complete = np.flatnonzero(np.diff(received, append=np.inf) > 0)
    for last in complete[np.diff(received[complete] // _RETRY_S, prepend=-np.inf) > 0]:
        rows = np.arange(max(last + 1 - _MOST_READINGS, 0), last + 1)
        rows = rows[np.abs(time[last] - time[rows]) <= _WINDOW_S]
        stale_m = profile.usual_mps * np.abs(time[last] - time[rows])
        if found := _place(links, taken(seats, rows), ends, stale_m):
            return Start(time[last], received[last], *found)
    return None


def reacquired(
    member: Member, links: Links, seats: Seats, ends: Ends, profile: Profile, lost: Flags
) -> tuple[Observed, Flags]:
    """A fresh start where it is `lost`, and after each silence that nothing carried it through.

    Also the readings that must wait for one: a filter so unsure would settle on any place that fits the first of them.
    """
    received, base = links.received[seats.row], member.base
    key = np.minimum(np.searchsorted(base.time, received), len(base.time) - 1)
    blind_s = np.minimum(np.diff(received, prepend=base.time[0]), member.journey.silence_s[member.keys[key]])
    waiting, starts = np.zeros(len(received), bool), []
    for first in np.flatnonzero(lost | ((blind_s > _BLIND_S) & ~member.journey.trip.reckoned[member.keys[key]])):
        rows = slice(first, np.searchsorted(received, received[first] + _WINDOW_S))
        start = start_among(links, taken(seats, rows), ends, profile)
        waiting[rows] = start is None or received[rows] < start.received
        if start is not None and start.received <= base.time[-1]:
            # Causal mode must not widen a step on the word of a reading that had yet to arrive.
            starts.append(start._replace(time=start.received, sigma_m=_carried_m(start, profile)))
    time, known, lon, lat, sigma_m = np.reshape(starts, (-1, len(Start._fields))).T
    member.release(time, profile)
    return member.placed(time, known, lon, lat, sigma_m[:, None]), waiting


def _carried_m(start: Start, profile: Profile) -> float:
    return float(np.hypot(start.sigma_m, profile.usual_mps * (start.received - start.time)))


def lost_at(links: Links, seats: Seats, verdict: Verdict) -> Flags:
    """Where most readings begin to disagree plainly with the estimate."""
    rows = seats.row
    wrong = verdict.residual[rows] ** 2 > _PLAINLY**2 * (links.sigma[rows] ** 2 + verdict.unsure[rows])
    share = pl.Series(wrong).rolling_mean(_LOST_READINGS).fill_null(0.0).to_numpy()
    lost = np.flatnonzero(share > _LOST_SHARE)
    firsts = np.zeros(len(rows), bool)
    firsts[lost[np.diff(links.received[rows[lost]], prepend=-np.inf) > _BLIND_S]] = True
    return firsts


def _place(links: Links, seats: Seats, ends: Ends, stale_m: Floats) -> tuple[float, float, float] | None:
    far, origin = ends.track.take(seats.far), ends.track.take(seats.far[-1:])
    kind, value = links.kind[seats.row], links.value[seats.row]
    slack_m = np.hypot(np.sqrt(far.variance_m2 / 2), stale_m)
    others, references = far.offset_from(origin), ends.track.take(seats.reference).offset_from(origin)
    # Seen by a neighbour at a range and a bearing, it needs nothing more.
    for seen in np.flatnonzero((kind == BEARING) & ~seats.observing & np.isfinite(far.heading))[-1:]:
        for ranged in np.flatnonzero((kind == RANGE) & (links.party[seats.far] == links.party[seats.far[seen]]))[-1:]:
            place = others[seen] + value[ranged] * np.exp(1j * (far.heading[seen] + value[seen]))
            askew = np.hypot(links.sigma[seats.row[seen]], far.sigma_heading[seen])
            sigma_m = links.sigma[seats.row[ranged]] + slack_m[[seen, ranged]].max() + value[ranged] * askew
            return _at(origin, place, sigma_m, others)
    in_metres = np.isin(kind, (RANGE, RANGE_DIFFERENCE))
    sigma = np.hypot(links.sigma[seats.row], slack_m * in_metres)
    if len(np.unique(links.party[[*seats.far, *seats.reference]])) < 3:
        return None
    fix = multilaterate(kind, value, sigma, *(np.pad(pairs(end), ((0, 0), (0, 1))) for end in (others, references)))
    if fix is None or fix.ambiguous:
        return None
    return _at(origin, complex(*fix.position[::-1]), np.sqrt(np.trace(fix.covariance)), others)


def _at(origin: Track, offset: complex, sigma_m: float, others: Complexes) -> tuple[float, float, float] | None:
    """None for a place too vague for the readings that follow to be near linear."""
    if _CAUTION * sigma_m > max(_VAGUEST_SHARE * np.abs(others - offset).mean(), _ALWAYS_GOOD_M):
        return None
    place = origin.shifted(np.array([offset]))
    return place.lon[0], place.lat[0], _CAUTION * sigma_m


def shown_bearing(track: Track, odometry: Odometry) -> Bearing | None:
    """The first heading that a track made without the odometry shows."""
    if not all(map(len, odometry)):
        return None
    heading, _ = headings(track, np.ones(len(track.time), bool), odometry, 0.0)
    known = np.flatnonzero(np.isfinite(heading))
    return Bearing(track.time[known[0]], heading[known[0]], SIGMA_RAD) if len(known) else None
