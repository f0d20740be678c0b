"""Matches a vehicle's trace trip by trip, keeping the route connected where it only paused."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.geodesy import offset_m
from lanefix.core.series import taken
from lanefix.core.trips import trip_starts
from lanefix.roads.matching import match_trace
from lanefix.roads.matching.index import Index
from lanefix.roads.network import Network
from lanefix.roads.trace import OFF_MAP, Matched, Trace

# A receiver that wakes needs some seconds for its first fix. Across more, the way taken would be a guess.
_RESUMES_WITHIN_M = 200.0


def match_trips(network: Network, index: Index, trace: Trace, stated_trip: Floats) -> Iterator[tuple[Trace, Matched]]:
    """Trips that each begin where the last one ended are matched as one, and cut apart afterwards."""
    starts = later_starts(trace.time, stated_trip)
    resumes = _resumes(trace, starts)
    for first, end in pairwise([0, *starts[~resumes], len(trace.time)]):
        chain = taken(trace, slice(first, end))
        matched = match_trace(network, index, chain)
        pauses = starts[slice(*np.searchsorted(starts, [first + 1, end]))] - first
        for rows in map(slice, [0, *pauses], [*pauses, end - first]):
            yield taken(chain, rows), _part(chain, matched, rows) if len(pauses) else matched


def _resumes(trace: Trace, starts: Integers) -> Flags:
    """Whether each trip begins no farther from the last one's end than a sparse log's own fixes lie apart."""
    if not len(starts) or np.isnan(trace.time[0]):
        return np.zeros(len(starts), bool)
    steps_m = np.hypot(*offset_m(trace.lat[:-1], trace.lon[:-1], trace.lat[1:], trace.lon[1:]))
    within_trips = np.append(np.delete(steps_m, starts - 1), 0.0)
    return np.asarray(steps_m[starts - 1] <= _RESUMES_WITHIN_M + np.quantile(within_trips, 0.9))


def later_starts(time: Floats, stated_trip: Floats, causal: bool = False) -> Integers:
    """The first row of each trip but the first: after a silence, or where the input says that another begins."""
    stated = np.flatnonzero(np.abs(np.diff(stated_trip)) > 0) + 1
    if np.isnan(time[0]):
        return stated
    return np.union1d(stated, np.searchsorted(time, trip_starts([time], causal)[1:]))


def _part(trace: Trace, matched: Matched, rows: slice) -> Matched:
    """The route from the fix before `rows` to the last of them. What was driven in the pause has no known time."""
    places, first_row = matched.places, matched.legs.first_row
    before, last = max(rows.start - 1, 0), rows.stop - 1
    first_leg, last_leg = np.searchsorted(first_row, [before, last], side="right") - 1
    if matched.legs.edge[first_leg] == OFF_MAP and first_leg < last_leg and first_row[first_leg + 1] == rows.start:
        first_leg += 1  # Without a fix of this trip, nothing is left of it.
    legs = taken(matched.legs, np.arange(first_leg, last_leg + 1))
    if legs.edge[0] != OFF_MAP and places.edge[before] != OFF_MAP:
        legs.from_m[0] = np.clip(places.along_m[before], legs.from_m[0], legs.to_m[0])
    if legs.edge[-1] != OFF_MAP:
        legs.to_m[-1] = np.clip(places.along_m[last], legs.from_m[-1], legs.to_m[-1])
    for times in (legs.entered, legs.left):
        times[times < trace.time[rows.start]] = np.nan
    legs.left[-1] = trace.time[last]
    legs.first_row[:] = np.maximum(legs.first_row - rows.start, 0)
    if legs.first_row[1:2].any() or len(legs.edge) == 1:  # The pause fell within this leg.
        legs.entered[0] = trace.time[rows.start]
    return Matched(taken(places, rows), legs)
