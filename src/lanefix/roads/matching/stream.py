"""Matching a whole trace, or one that arrives in parts."""

import math
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lanefix.roads.matching.heap import Queued
from lanefix.roads.matching.index import Index, roads_of
from lanefix.roads.matching.kernel import NODES, STEPS, Progress, Work, advance
from lanefix.roads.matching.lattice import Lattice, Node, Step
from lanefix.roads.matching.legs import Answers, Leg, Place, Tally
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.path import Anchor, Path, Piece
from lanefix.roads.matching.records import layout, reserve
from lanefix.roads.matching.rows import Row, append_rows
from lanefix.roads.matching.search import HEAP_SIZE
from lanefix.roads.network import Network
from lanefix.roads.trace import OFF_MAP, Legs, Matched, Places, Trace

_USUAL_MODEL = Model()
_NO_ROWS = Trace(*(np.empty((0, 3) if name == "covariance" else 0) for name in Trace._fields))


def match_trace(network: Network, index: Index, trace: Trace, model: Model = _USUAL_MODEL) -> Matched:
    """The likeliest route with hindsight, from the first position to the last, and each position's place on it."""
    return Stream(network, index, math.inf, model).finish(trace)


class Stream:
    """Matches one trip as its rows arrive. How they are split between pushes changes nothing.

    A row is answered by the first row that is `lag_s` later, or sooner, but never before half that time has passed.
    With no lag it is answered at once, from the past alone. A leg is given once it has been left, and its `first_row`
    counts from the start of the trip. Answers are final: where later rows overturn one, the legs do not join up.
    """

    def __init__(self, network: Network, index: Index, lag_s: float, model: Model = _USUAL_MODEL) -> None:
        if not lag_s >= 0:
            raise ValueError(f"the lag must be 0 or more seconds, not {lag_s}")
        self._roads, self._lag_s, self._model = roads_of(network, index), float(lag_s), model
        self._start_trip()

    def push(self, trace: Trace) -> Matched:
        """Take in the next rows, and return the rows and legs that are now decided."""
        return self._advance(trace, finishing=False)

    def finish(self, trace: Trace = _NO_ROWS) -> Matched:
        """Take in the last rows, if any, and return all that is left. The next push starts another trip."""
        matched = self._advance(trace, finishing=True)
        self._start_trip()
        return matched

    def _start_trip(self) -> None:
        self._rows = np.empty(0, layout(Row))
        self._nodes, self._steps = np.empty(0, layout(Node)), np.empty(0, layout(Step))
        self._open_leg = np.empty(0, layout(Leg))
        self._tally, self._progress = np.zeros(1, layout(Tally)), np.zeros(1, layout(Progress))

    def _advance(self, trace: Trace, finishing: bool) -> Matched:
        rows: Any = append_rows(self._rows, trace)
        tally, answered = self._tally[0], self._tally[0].rows
        nodes, steps = _with_room(self._nodes, NODES), _with_room(self._steps, STEPS)
        lattice = Lattice(nodes, steps, np.empty(2 * len(self._roads.edges), np.int32))
        path = Path(reserve(Piece, NODES), np.empty(1, np.int64), reserve(Anchor, STEPS))
        work = Work(lattice, reserve(Queued, HEAP_SIZE), path, cast(Any, self._progress))
        places: Any = reserve(Place, len(rows))
        closed, done = [], False
        while not done:
            legs = _with_room(self._open_leg, NODES + 4096)
            answers = Answers(places, legs, cast(Any, self._tally))
            done = advance(self._roads, rows, work, answers, self._lag_s, finishing, self._model)
            count = tally.legs if done and finishing else max(tally.legs - 1, 0)
            closed.append(legs[:count].copy())
            self._open_leg = legs[count : tally.legs].copy()
            tally.legs -= count
        matched = _tabulate(places[answered : tally.rows], closed)
        if not finishing:
            self._keep(rows, nodes, steps)
        return matched

    def _keep(self, rows: NDArray[np.void], nodes: NDArray[np.void], steps: NDArray[np.void]) -> None:
        """Hold on to no more than the next push needs, so that an idle stream is small."""
        progress, tally = self._progress[0], self._tally[0]
        if not progress.steps:
            return
        self._steps = steps[: progress.steps].copy()
        self._nodes = nodes[: self._steps["end_node"][-1]].copy()
        dropped = self._steps["row"][0]
        self._rows = rows[dropped:].copy()
        self._steps["row"] -= dropped
        progress.rows -= dropped
        tally.rows -= dropped
        tally.rows_dropped += dropped


def _with_room(held: NDArray[np.void], count: int) -> Any:
    records = np.empty(count, held.dtype)
    records[: len(held)] = held
    return records


def _tabulate(places: NDArray[np.void], closed: list[NDArray[np.void]]) -> Matched:
    legs = Legs._make(np.concatenate([part[name] for part in closed]) for name in Legs._fields)
    legs.from_m[legs.edge == OFF_MAP] = legs.to_m[legs.edge == OFF_MAP] = np.nan
    return Matched(Places._make(places[name].copy() for name in Places._fields), legs)
