"""With hindsight, the fleet's states are fitted all at once, which gains what the rounds' caution leaves unused."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.series import joined, taken
from lanefix.estimation import joint
from lanefix.estimation.events import merge
from lanefix.estimation.filter import Filter
from lanefix.estimation.robust import trust_in
from lanefix.positioning.cooperative.fleet import Fleet
from lanefix.positioning.cooperative.link_model import FIRST_LINK, LINKED, READING_NOISE
from lanefix.positioning.cooperative.participant import Participant
from lanefix.positioning.cooperative.sights import Seats, sights
from lanefix.positioning.track_error import EAST, EAST_RATE, NORTH, NORTH_RATE
from lanefix.ranging.measurements import CLOSING_SPEED

WINDOW_KEYS = 100_000  # of all vehicles together, which bounds the working memory
_OVERLAP_S = 15.0
# Step by step, the loss narrows, and less of a residual is put down to the doubt in the ends.
_WIDTHS_AND_DOUBTS = ((6.0, 0.5), (4.0, 0.25), (2.5, 0.1), (2.0, 0.03), (2.0, 0.03))


class _Part(NamedTuple):
    """The keys of one participant within a window."""

    one: Participant
    keys: slice


def fit_together(fleet: Fleet, progress: Callable[[float], None]) -> None:
    located = fleet.located
    windows = list(_windows(located))
    for done, (width, doubt) in enumerate(_WIDTHS_AND_DOUBTS, 1):
        up_m = fleet.heights(False)
        sigma = np.where(fleet.chosen, fleet.verdict.sigma, np.nan)
        changes = [_solve(fleet, parts, up_m, sigma, width) for parts, _ in windows]
        for (parts, (begin, end)), change in zip(windows, changes, strict=True):
            for (one, keys), rows in zip(parts, change, strict=True):
                assert one.member is not None and one.belief is not None
                time = one.member.base.time[keys]
                one.belief.states[keys] += rows * ((time >= begin) & (time < end))[:, None]
        fleet.publish(located, doubt)
        progress(done / len(_WIDTHS_AND_DOUBTS))


def _windows(located: Sequence[Participant]) -> Iterator[tuple[list[_Part], tuple[float, float]]]:
    """Each window's parts, and the span of time for which its answer counts."""
    times = [one.member.base.time for one in located if one.member]
    cuts = np.sort(np.concatenate(times))[WINDOW_KEYS::WINDOW_KEYS]
    for begin, end in pairwise([-np.inf, *np.unique(cuts), np.inf]):
        spans = [slice(*np.searchsorted(time, [begin - _OVERLAP_S, end + _OVERLAP_S])) for time in times]
        yield (
            [_Part(one, keys) for one, keys in zip(located, spans, strict=True) if keys.stop > keys.start],
            (begin, end),
        )


def _solve(fleet: Fleet, parts: Sequence[_Part], up_m: Floats, sigma: Floats, width: float) -> list[Floats]:
    firsts = np.cumsum([0, *(keys.stop - keys.start for _, keys in parts)])
    step_of_seat, spans = np.full(len(fleet.links.party), -1), []
    for (one, keys), first in zip(parts, firsts, strict=False):
        assert one.member is not None
        time = one.member.base.time[keys]
        spans.append(one.seats(time[0], time[-1]))
        step_of_seat[spans[-1]] = first + np.searchsorted(time, fleet.ends.track.time[spans[-1]])
    chains, rows = [], []
    for part, first, span in zip(parts, firsts, spans, strict=False):
        seats = Seats.of(fleet.links, span)
        # A reading counts once: at its observer, unless that is not among the unknowns.
        seats = taken(seats, seats.observing | (step_of_seat[seats.far] < 0))
        chain, own = _linearised(fleet, part, seats, step_of_seat[seats.far], up_m, sigma[seats.row], width)
        chains.append(chain)
        rows.append(own._replace(step=own.step + first))
    return np.split(joint.solve(chains, joined(rows)), firsts[1:-1])


def _linearised(
    fleet: Fleet, part: _Part, seats: Seats, far_step: Integers, up_m: Floats, sigma: Floats, width: float
) -> tuple[joint.Chain, joint.Rows]:
    (one, keys), track = part, fleet.ends.track
    member, belief = one.member, one.belief
    assert member is not None and belief is not None
    (read, _, _), usable = sights(
        member, fleet.links, seats, (track.take(seats.far), track.take(seats.reference)), up_m, sigma
    )
    begin, end = member.base.time[keys][[0, -1]]
    fixes = [sensor.events.take((sensor.events.time >= begin) & (sensor.events.time <= end)) for sensor in member.fixes]
    events, places = merge([member.steps.take(keys), *fixes, read])
    start = member.start()
    if before := keys.start:
        prior = belief.states[before - 1], np.diag(4 * belief.variances[before - 1])
        start = Filter(LINKED, member.base.time[before - 1], *prior)
    chain = joint.linearise(start, events, belief.states[keys], belief.modes[keys])

    other_step = np.full(len(events.time), -1)
    other_step[places[-1]] = far_step[usable]
    event, column = np.nonzero(np.arange(2) < np.array([sensor.size for sensor in LINKED.sensors])[events.kind, None])
    kind, step, misfit = events.kind[event], chain.step[event], chain.misfit[event, column]
    noise = np.where(kind >= FIRST_LINK, belief.modes[keys][step] @ READING_NOISE, 1.0)
    sigma = events.sigma[event, column] * noise
    weight = np.sqrt(trust_in((misfit / sigma) ** 2, 0 * sigma, width)) / sigma
    slopes = chain.slopes[event, column] * weight[:, None]
    # A link reads only how its ends differ, so moving the far one is moving this one the other way.
    other_slopes, tied = np.zeros_like(slopes), (other_step[event] >= 0)[:, None]
    other_slopes[:, [EAST, NORTH]] = -slopes[:, [EAST, NORTH]] * tied
    closing = tied & (kind == FIRST_LINK + CLOSING_SPEED)[:, None]
    other_slopes[:, [EAST_RATE, NORTH_RATE]] = -slopes[:, [EAST_RATE, NORTH_RATE]] * closing
    return chain, joint.Rows(misfit * weight, step, slopes, np.maximum(other_step[event], 0), other_slopes)
