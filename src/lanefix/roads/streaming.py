"""Matches tables of fixes as they arrive, for any number of vehicles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.core.ledger import Entry, Ledger
from lanefix.core.series import joined, taken
from lanefix.formats.inputs import Input, read_traces
from lanefix.formats.reading import NoUsableRowsError, ReadOptions
from lanefix.roads.matching import Stream
from lanefix.roads.matching.index import Index
from lanefix.roads.network import Network
from lanefix.roads.route import MatchedTrip, Route
from lanefix.roads.trace import OFF_MAP, Legs, Matched, Places, Trace
from lanefix.roads.traces import vehicle_traces
from lanefix.roads.trips import later_starts

_ROWS_REMEMBERED = 100  # to tell a silence from the usual interval
_NO_NUMBERS, _NO_ROWS = np.empty(0), np.empty(0, np.int64)
_NO_TRACE = Trace(*[_NO_NUMBERS] * len(Trace._fields))._replace(covariance=np.empty((0, 3)))
_NOTHING = Matched(Places(_NO_ROWS, _NO_NUMBERS, _NO_NUMBERS), Legs._make([_NO_ROWS, *[_NO_NUMBERS] * 5, _NO_ROWS]))


@dataclass(frozen=True)
class Decided:
    """The rows of `Route.places` and `Route.legs` that have become final, and the ledger of the input just read."""

    places: pl.DataFrame
    legs: pl.DataFrame
    ledger: tuple[Entry, ...]


class _Answer(NamedTuple):
    placed: MatchedTrip  # with the rows of its places
    driven: MatchedTrip  # with the rows of its legs
    repeats_a_leg: bool  # The first was given before, and is here for a stretch off the map to start from.


class RouteStream:
    """Each fix is answered by the push that brings its vehicle `lag_s` further, or sooner."""

    def __init__(self, network: Network, index: Index, lag_s: float, **reading: Any) -> None:
        if not lag_s >= 0:
            raise InputError(f"lag_s is {lag_s}. Give the seconds that an answer may wait, 0 or more.")
        self._network, self._index, self._lag_s, self._options = network, index, lag_s, ReadOptions(**reading)
        self._vehicles: dict[str, _Vehicle] = {}

    def push(self, inputs: Input | Sequence[Input]) -> Decided:
        """Take in timed fixes. Those no later than their vehicle's newest are dropped."""
        ledger = Ledger()
        answers: list[_Answer] = []
        try:
            tables = read_traces(inputs, self._options, ledger, needs_times=True)
        except NoUsableRowsError:  # A live receiver may have no fix for a while. The ledger has the cause.
            tables = []
        for name, trace, stated_trip in (each for table in tables for each in vehicle_traces(table)):
            if name not in self._vehicles:
                self._vehicles[name] = _Vehicle(name, Stream(self._network, self._index, self._lag_s))
            answers += self._vehicles[name].push(trace, stated_trip, ledger)
        return self._tabulate(answers, ledger)

    def finish(self, vehicle: str | None = None) -> Decided:
        """Answer all that is left of one vehicle, or of every one, and forget it."""
        names = sorted(self._vehicles) if vehicle is None else self._vehicles.keys() & {vehicle}
        return self._tabulate([self._vehicles.pop(name).finish() for name in names], Ledger())

    def _tabulate(self, answers: Sequence[_Answer], ledger: Ledger) -> Decided:
        nothing = MatchedTrip("", 0, _NO_TRACE, _NOTHING)
        placed, driven, repeats = zip(_Answer(nothing, nothing, False), *answers, strict=True)
        is_new = [np.arange(len(trip.matched.legs.edge)) >= old for trip, old in zip(driven, repeats, strict=True)]
        legs = Route(self._network, driven).legs.filter(np.concatenate(is_new))
        return Decided(Route(self._network, placed).places, legs, tuple(ledger))


class _Vehicle:
    """Holds the rows and legs that later answers need."""

    def __init__(self, name: str, stream: Stream) -> None:
        self._name, self._stream, self._trip = name, stream, 0
        self._times, self._stated_trips = _NO_NUMBERS, _NO_NUMBERS
        self._start_trip()

    def push(self, trace: Trace, stated_trip: Floats, ledger: Ledger) -> Iterator[_Answer]:
        fresh = trace.time > self._times.max(initial=-np.inf)
        ledger.dropped(self._name, np.count_nonzero(~fresh), "fixes no later than one pushed before")
        trace, remembered = taken(trace, fresh), len(self._times)
        times, trips = np.append(self._times, trace.time), np.append(self._stated_trips, stated_trip[fresh])
        self._times, self._stated_trips = times[-_ROWS_REMEMBERED:], trips[-_ROWS_REMEMBERED:]
        starts, first = later_starts(times, trips, causal=True) - remembered, 0
        for start in starts[starts >= 0]:
            yield self.finish(taken(trace, slice(first, start)))
            first = start
        rest = taken(trace, slice(first, None))
        yield self._answer(rest, self._stream.push(rest), finishing=False)

    def finish(self, last: Trace = _NO_TRACE) -> _Answer:
        answer = self._answer(last, self._stream.finish(last), finishing=True)
        self._start_trip()
        return answer

    def _start_trip(self) -> None:
        self._trip += 1
        self._rows, self._legs = _NO_TRACE, _NOTHING.legs
        self._rows_dropped = self._rows_answered = 0

    def _answer(self, pushed: Trace, matched: Matched, finishing: bool) -> _Answer:
        rows, legs = joined([self._rows, pushed]), joined([self._legs, matched.legs])
        repeats_a_leg = len(self._legs.edge) > 0 and self._legs.edge[0] != OFF_MAP
        first, self._rows_answered = self._rows_answered, self._rows_answered + len(matched.places.edge)
        answered = taken(rows, slice(first - self._rows_dropped, self._rows_answered - self._rows_dropped))
        # A stretch off the map is drawn up to the road that follows it, so it waits for that leg.
        on_map = np.flatnonzero(legs.edge != OFF_MAP)
        ready = len(legs.edge) if finishing else on_map.max(initial=-1) + 1
        given = taken(legs._replace(first_row=legs.first_row - self._rows_dropped), slice(ready))

        self._legs = taken(legs, slice(max(ready - 1, 0), None))
        needed = int(self._legs.first_row[0]) if len(self._legs.edge) else 0
        self._rows, self._rows_dropped = taken(rows, slice(needed - self._rows_dropped, None)), needed
        return _Answer(
            MatchedTrip(self._name, self._trip, answered, matched),
            MatchedTrip(self._name, self._trip, rows if ready else _NO_TRACE, Matched(matched.places, given)),
            repeats_a_leg,
        )
