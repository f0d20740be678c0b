"""Each vehicle is estimated alone against what the round before said of the others, so the cost is linear.

Round 0 scouts for badly calibrated ranges. Round 1 uses anchors only: its estimates owe nothing to any neighbour, so
they are safe for all to use. A neighbour's later estimate may hold what it learnt from this vehicle, so it is used only
where it is clearly surer than this vehicle's own, which an echo cannot be.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.series import taken
from lanefix.positioning.cooperative.fleet import Fleet
from lanefix.positioning.cooperative.links import Ends, Links
from lanefix.positioning.cooperative.participant import Participant
from lanefix.positioning.cooperative.sights import Seats, sights
from lanefix.positioning.cooperative.starts import reacquired
from lanefix.positioning.cooperative.weighing import Verdict, blur, news
from lanefix.positioning.track import Track

_SCOUTING, _ALONE, _TOGETHER = range(3)
_ROUNDS_WITH_A_RECEIVER, _ROUNDS_WITHOUT = 4, 7  # each passes a place on by one more link
_SURER = 1.5  # in variance
_LEAST_CAUTION, _READINGS_REMEMBERED = 1.6, 50


def run_rounds(fleet: Fleet, progress: Callable[[float], None]) -> None:
    rounds = _ROUNDS_WITH_A_RECEIVER if all(one.has_receiver for one in fleet.participants) else _ROUNDS_WITHOUT
    for number in range(rounds):
        if number <= _TOGETHER:
            safe = fleet.ends.copy()
        active = [one for one in fleet.participants if number < _ROUNDS_WITH_A_RECEIVER or not one.has_receiver]
        up_m, chosen = np.full(len(fleet.links.party), np.nan), fleet.chosen
        for done, one in enumerate(active):
            one.prepare(fleet.ends, among_vehicles=number >= _TOGETHER)
            if one.member is not None:
                one.set_heights(fleet.ends, up_m, corrected=False)
                _estimate(fleet, one, safe, number, chosen, up_m)
            progress((number + done / len(active)) / rounds)
        (fleet.learn_from_scouts if number == _SCOUTING else fleet.publish)([one for one in active if one.member])


def _estimate(fleet: Fleet, one: Participant, safe: Ends, number: int, chosen: Flags, up_m: Floats) -> None:
    assert one.member is not None
    links, verdict, seats = fleet.links, fleet.verdict, Seats.of(fleet.links, one.taken_seats)
    # Without a receiver, a vehicle's first round with its neighbours may be its first chance to scout.
    scouting = number == _SCOUTING or (number == _TOGETHER and not one.has_receiver)
    with_neighbours = number >= _TOGETHER or (scouting and one.has_receiver)
    seats = taken(seats, chosen[seats.row] & (with_neighbours | safe.anchored[seats.far]))
    far, reference = (_usable(fleet.ends, safe, seats.own, seat) for seat in (seats.far, seats.reference))
    shared = blur(links, seats.row, verdict.line[seats.row], far, ~seats.observing)
    shared += reference.variance_m2 / 2 * (seats.reference != seats.far)
    sigma = np.sqrt(verdict.sigma[seats.row] ** 2 + shared / news(links, seats.row, verdict.line, far, one.profile))
    found, waiting = reacquired(one.member, links, seats, fleet.ends, one.profile, one.lost(seats, verdict))
    read, _ = sights(one.member, links, seats, (far, reference), up_m, np.where(waiting, np.nan, sigma))
    one.estimate([found, read], _caution(links, seats.row, verdict, one.member.base.time), scouting, fleet.ends)


def _caution(links: Links, rows: Integers, verdict: Verdict, times: Floats) -> Floats:
    """Links err in ways that last and leave no residual, and the more so the less of their sigma shows as scatter."""
    scatter = pl.Series(verdict.noise[rows] / links.sigma[rows]).rolling_mean(_READINGS_REMEMBERED, min_samples=1)
    known = np.searchsorted(links.received[rows], times, side="right")
    return np.append(1.0, _LEAST_CAUTION / np.minimum(scatter.to_numpy(), 1.0))[known]


def _usable(latest: Ends, safe: Ends, own: Integers, seats: Integers) -> Track:
    track, mine, newer = safe.track.take(seats), latest.track.take(own), latest.track.take(seats)
    surer = np.isfinite(newer.lon) & (np.isnan(mine.lon) | (_SURER * newer.variance_m2 < mine.variance_m2))
    track.put(surer, newer.take(surer))
    return track
