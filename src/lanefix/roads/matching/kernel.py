"""The loop over a trace's rows, which serves whole traces and streams alike."""

import math
from typing import NamedTuple

from lanefix.core.jit import compiled, jitable
from lanefix.roads.matching.answers import Answers, answer_rows
from lanefix.roads.matching.costs import goal_of
from lanefix.roads.matching.heap import Queued
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import STATE, Lattice, forget_before
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.path import Path, credit_pieces, trace_back
from lanefix.roads.matching.posterior import weigh
from lanefix.roads.matching.records import Records
from lanefix.roads.matching.rows import Habits, Plane, Row, distance_m, is_key, plane_at, take_in, track_median
from lanefix.roads.matching.search import search
from lanefix.roads.matching.states import MOST_NODES, begin_step, ignore_key, land
from lanefix.roads.trace import OFF_MAP

# When the lattice has this many nodes, or this many rows wait, the older half is answered whatever the lag.
FULL_NODES, FULL_ROWS = 120_000, 50_000
NODES = FULL_NODES + 3 * MOST_NODES
STEPS = NODES // 2
MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in sigmas
MOST_NOISE_M = 100.0


class Progress(Habits):
    rows: int  # of those held, how many have been taken in
    steps: int


class Work(NamedTuple):
    lattice: Lattice
    heap: Records[Queued]
    path: Path
    progress: Records[Progress]  # one


@compiled
def advance(
    roads: Roads, rows: Records[Row], work: Work, answers: Answers, lag_s: float, finishing: bool, model: Model
) -> bool:
    """Take in the new rows, and answer those that are due. Returns false if it stopped early for the legs to be read."""
    lattice, progress, tally = work.lattice, work.progress[0], answers.tally[0]
    at_key = plane_at(0.0, 0.0)
    if progress.steps:
        key = rows[lattice.steps[progress.steps - 1].row]
        at_key = plane_at(key.lon, key.lat)
    while tally.legs + NODES <= len(answers.legs):
        if progress.rows < len(rows):
            newest = progress.rows
            progress.rows += 1
            take_in(rows, newest, progress)
            keyed = not progress.steps or is_key(
                rows[newest], rows[lattice.steps[progress.steps - 1].row], at_key, model
            )
            due = _due(rows, newest, work, tally.rows, lag_s)
        elif finishing and tally.rows < len(rows):
            newest, keyed, due = len(rows) - 1, False, len(rows)
        else:
            return True
        # A row that is no key gets a step of its own only while answers are read off, and is then forgotten.
        steps = progress.steps
        if keyed or (due > tally.rows and lattice.steps[steps - 1].row < newest):
            at_newest = _take_step(roads, rows, newest, work, model)
            steps += 1
            if keyed:
                at_key, progress.steps = at_newest, steps
                _learn(lattice, progress, rows[newest], at_key, model)
        if due > tally.rows:
            weigh(lattice, steps, model)
            first_piece = trace_back(roads, lattice, steps, work.path)
            credit_pieces(lattice, steps, work.path, first_piece)
            answer_rows(roads, rows, due, work.path, first_piece, steps, answers, model)
            _forget_answered(lattice, progress, due)
    return False


@jitable
def _take_step(roads: Roads, rows: Records[Row], position: int, work: Work, model: Model) -> Plane:
    lattice, step, row = work.lattice, work.progress[0].steps, rows[position]
    goal = goal_of(row, rows[lattice.steps[step - 1].row] if step else row, model)
    begin_step(lattice, step, position, goal, model)
    if step:
        search(roads, lattice, work.heap, step, row, goal, model)
        ignore_key(lattice, step, goal, model)
    land(roads, lattice, step, row, goal, model)
    return goal.plane


@jitable
def _learn(lattice: Lattice, progress: Progress, key: Row, at_key: Plane, model: Model) -> None:
    progress.usual_sigma_m = track_median(progress.usual_sigma_m, max(key.sigma_m, 1.0))
    best = lattice.nodes[lattice.steps[progress.steps - 1].best]
    if not key.stated and best.kind == STATE and best.edge != OFF_MAP:
        noise_m = track_median(progress.noise_m, distance_m(at_key, best.lon, best.lat) / MEDIAN_DEVIATION)
        progress.noise_m = min(max(noise_m, model.least_noise_m), MOST_NOISE_M)


@jitable
def _due(rows: Records[Row], newest: int, work: Work, answered: int, lag_s: float) -> int:
    """The end of the rows to answer now. Once one has waited for the lag, all that have waited half of it are."""
    due, steps, count = answered, work.lattice.steps, work.progress[0].steps
    if _waited_s(rows, answered, newest) >= lag_s:
        while due <= newest and _waited_s(rows, due, newest) >= lag_s / 2:
            due += 1
    if newest - answered >= FULL_ROWS:
        due = max(due, newest - FULL_ROWS // 2)
    if count and steps[count - 1].end_node >= FULL_NODES:
        step = count - 1
        while step and steps[count - 1].end_node - steps[step - 1].first_node < FULL_NODES // 2:
            step -= 1
        due = max(due, steps[step].row + 1, answered + 1)
    return due


@jitable
def _waited_s(rows: Records[Row], position: int, newest: int) -> float:
    """Rows without times count as a second apart."""
    waited_s = rows[newest].time - rows[position].time
    return float(newest - position) if math.isnan(waited_s) else max(waited_s, 0.0)


@jitable
def _forget_answered(lattice: Lattice, progress: Progress, answered: int) -> None:
    """Keep the last two keys that are answered, if there is room, so that the path can be picked up again."""
    step = progress.steps - 1
    while step and lattice.steps[step].row >= answered:
        step -= 1
    if step and lattice.steps[progress.steps - 1].end_node - lattice.steps[step - 1].first_node < FULL_NODES // 2:
        step -= 1
    if step:
        forget_before(lattice, step, progress.steps)
        progress.steps -= step
