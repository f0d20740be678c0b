"""Each vehicle is estimated alone against what the round before said of the others, so the cost is linear.

The first rounds use anchors only. Those estimates owe nothing to any neighbour, so they are safe for all to use. A
neighbour's later estimate may hold what it learnt from this vehicle, so it is used only where it is surer than this
vehicle's own, which an echo cannot be.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.series import taken
from lanefix.positioning.cooperative.links import Ends, Links
from lanefix.positioning.cooperative.participant import Participant
from lanefix.positioning.cooperative.sights import Seats, sights
from lanefix.positioning.cooperative.spells import blocked_evidence
from lanefix.positioning.cooperative.starts import reacquired
from lanefix.positioning.cooperative.weighing import Comparison, Verdict, blur, compare, judge, news
from lanefix.positioning.journey import Unplaced
from lanefix.positioning.track import Track

_ALONE, _WITH_A_RECEIVER, _WITHOUT = 2, 4, 7  # the number of rounds

_LEAST_CAUTION, _READINGS_REMEMBERED = 1.6, 50

Choice = Callable[[Verdict], Flags]


class Fleet:
    """Every participant, with the latest estimate of each link's ends and the verdict that follows from it."""

    def __init__(
        self, links: Links, participants: Sequence[Participant], ends: Ends, choose: Choice, causal: bool
    ) -> None:
        self.links, self.participants, self.ends, self.choose, self.causal = links, participants, ends, choose, causal
        for one in participants:
            if not isinstance(one.trip, Unplaced):
                one.prepare(ends)
                one.publish(ends)
        unaided = self._compared()
        self._evidence = blocked_evidence(links, unaided.residual, unaided.unsure, unaided.line, causal)
        self._followed, self._curving = np.isfinite(unaided.residual), np.zeros(len(links))
        self.verdict = judge(links, unaided, self._evidence, self._curving, causal)

    @property
    def located(self) -> list[Participant]:
        return [one for one in self.participants if one.member is not None]

    def heights(self, corrected: bool) -> Floats:
        up_m = np.full(len(self.links.party), np.nan)
        for one in self.located:
            one.set_heights(self.ends, up_m, corrected)
        return up_m

    def publish(self, changed: Sequence[Participant], doubt: float = 1.0, is_first: bool = False) -> None:
        for one in changed:
            one.publish(self.ends)
        compared = self._compared()
        if is_first:
            # Only once: an estimate made vaguer by it would ask for more, round after round.
            self._curving = np.where(self._followed, compared.curving, 0.0)
        self.verdict = judge(self.links, compared, self._evidence, self._curving, self.causal, doubt)

    def _compared(self) -> Comparison:
        return compare(self.links, self.ends, np.nan_to_num(self.heights(True)))


def run_rounds(fleet: Fleet, progress: Callable[[float], None]) -> None:
    alone = fleet.ends.copy()
    rounds = _WITHOUT if any(isinstance(one.trip, Unplaced) for one in fleet.participants) else _WITH_A_RECEIVER
    for number in range(rounds):
        if number == _ALONE:
            alone = fleet.ends.copy()
        active = [one for one in fleet.participants if number < _WITH_A_RECEIVER or isinstance(one.trip, Unplaced)]
        for one in active:
            one.prepare(alone if number < _ALONE else fleet.ends)
        active = [one for one in active if one.member is not None]
        _estimate(fleet, active, alone, number >= _ALONE)
        fleet.publish(active, is_first=number == 0)
        progress((number + 1) / rounds)


def _estimate(fleet: Fleet, active: Sequence[Participant], alone: Ends, together: bool) -> None:
    links, verdict, up_m = fleet.links, fleet.verdict, fleet.heights(False)
    chosen, sigma = fleet.choose(verdict), verdict.sigma
    fresh = news(links, verdict.line, active[0].profile.error_memory_s) if active else sigma
    for one in active:
        assert one.member is not None
        seats = Seats.of(links, one.taken_seats)
        seats = taken(seats, chosen[seats.row])
        latest = fleet.ends if together else alone
        if not together:
            seats = taken(seats, alone.anchored[seats.far])
        far, reference = (_safe(latest, alone, seats.own, seat) for seat in (seats.far, seats.reference))
        shared = blur(links, seats.row, verdict.line[seats.row], far, ~seats.observing)
        shared += reference.variance_m2 / 2 * (seats.reference != seats.far)
        widened = np.sqrt(sigma[seats.row] ** 2 + shared / fresh[seats.row])
        found, waiting = reacquired(one.member, links, seats, latest, one.profile)
        read, _ = sights(one.member, links, seats, (far, reference), up_m, np.where(waiting, np.nan, widened))
        caution = _caution(links, seats.row, verdict, one.member.base.time)
        one.belief = one.member.estimate([found, read], caution, one.causal)


def _caution(links: Links, rows: Integers, verdict: Verdict, times: Floats) -> Floats:
    """Links err in ways that last and leave no residual, and the more so the less of their sigma shows as scatter."""
    scatter = pl.Series(verdict.noise[rows] / links.sigma[rows]).rolling_mean(_READINGS_REMEMBERED, min_samples=1)
    known = np.searchsorted(links.received[rows], times, side="right")
    return np.append(1.0, _LEAST_CAUTION / np.minimum(scatter.to_numpy(), 1.0))[known]


def _safe(latest: Ends, alone: Ends, own: Integers, seats: Integers) -> Track:
    track, mine = alone.track.take(seats), latest.track.take(own)
    newer = latest.track.take(seats)
    surer = np.isfinite(newer.lon) & (np.isnan(mine.lon) | (newer.variance_m2 < mine.variance_m2))
    track.put(surer, newer.take(surer))
    return track
