"""The loop over a trace's rows, which serves whole traces and streams alike."""

import math
from typing import NamedTuple

from lanefix.core.jit import compiled, jitable
from lanefix.roads.matching.answers import answer_rows
from lanefix.roads.matching.goal import goal_of
from lanefix.roads.matching.heap import Queued
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import MOST_NODES, STATE, Lattice, forget_before
from lanefix.roads.matching.legs import Answers
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.off_map import begin_step, land
from lanefix.roads.matching.path import Path, credit_pieces, trace_back
from lanefix.roads.matching.plane import norm, plane_at
from lanefix.roads.matching.posterior import weigh
from lanefix.roads.matching.records import Records
from lanefix.roads.matching.rows import Habits, Row, is_key, learn_from_key, take_in
from lanefix.roads.matching.search import search
from lanefix.roads.matching.states import ignore_key
from lanefix.roads.trace import OFF_MAP

# When the lattice has this many nodes, or this many rows wait, the older half is answered whatever the lag.
FULL_NODES, FULL_ROWS = 2 * MOST_NODES, 50_000
NODES = FULL_NODES + 2 * MOST_NODES  # a step may fill it, and one more is taken before it is emptied
STEPS = NODES // 2
MOST_ROWS_A_STEP = 10_000  # rows are held back to the last key, even through an endless stop without times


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
    """Take in the new rows and answer those that are due. Returns false if the legs must be read before it goes on."""
    progress, tally = work.progress[0], answers.tally[0]
    while tally.legs + NODES <= len(answers.legs):
        if progress.rows < len(rows):
            keyed = _take_in_next(rows, work, model)
            due = _due(rows, work, tally.rows, lag_s)
        elif finishing and tally.rows < len(rows):
            keyed, due = False, len(rows)
        else:
            return True
        # Answers use the newest row too. If it is no key, its step is not counted, and the next overwrites it.
        steps = progress.steps
        if keyed or (due > tally.rows and work.lattice.steps[steps - 1].row < progress.rows - 1):
            _take_step(roads, rows, work, model)
            steps += 1
        if keyed:
            _keep_step(rows, work, model)
        if due > tally.rows:
            weigh(work.lattice, steps, model)
            trace_back(roads, work.lattice, steps, work.path)
            credit_pieces(work.lattice, steps, work.path)
            answer_rows(roads, rows, due, work.path, steps, answers, model)
            _forget_answered(work.lattice, progress, due)
    return False


@jitable
def _take_in_next(rows: Records[Row], work: Work, model: Model) -> bool:
    """Returns whether the row is a key."""
    progress = work.progress[0]
    take_in(rows, progress.rows, progress, model)
    progress.rows += 1
    if not progress.steps or progress.rows - work.lattice.steps[progress.steps - 1].row > MOST_ROWS_A_STEP:
        return True
    last_key = rows[work.lattice.steps[progress.steps - 1].row]
    return is_key(rows[progress.rows - 1], last_key, plane_at(last_key.lon, last_key.lat), progress, model)


@jitable
def _take_step(roads: Roads, rows: Records[Row], work: Work, model: Model) -> None:
    """From the last key to the newest row."""
    lattice, step, newest = work.lattice, work.progress[0].steps, work.progress[0].rows - 1
    key = rows[newest]
    goal = goal_of(key, rows[lattice.steps[step - 1].row] if step else key, model)
    begin_step(lattice, step, newest, goal, model)
    if step:
        search(roads, lattice, work.heap, step, key, goal, model)
        ignore_key(lattice, step, goal, model)
    land(roads, lattice, step, key, goal, model)


@jitable
def _keep_step(rows: Records[Row], work: Work, model: Model) -> None:
    progress = work.progress[0]
    best = work.lattice.nodes[work.lattice.steps[progress.steps].best]
    on_road = best.kind == STATE and best.edge != OFF_MAP
    off_road_m = norm(best.error_east_m, best.error_north_m) if on_road else 0.0
    learn_from_key(rows[progress.rows - 1], off_road_m, progress, model)
    progress.steps += 1


@jitable
def _due(rows: Records[Row], work: Work, answered: int, lag_s: float) -> int:
    """The end of the rows to answer now. Once one has waited for the lag, all that have waited half of it are."""
    due, newest = answered, work.progress[0].rows - 1
    if _waited_s(rows, answered, newest) >= lag_s:
        due += 1
        while due <= newest and _waited_s(rows, due, newest) >= lag_s / 2:
            due += 1
    if newest - answered >= FULL_ROWS:
        due = max(due, newest - FULL_ROWS // 2)
    steps, step = work.lattice.steps, work.progress[0].steps - 1
    if step >= 0 and steps[step].end_node >= FULL_NODES:
        end_node = steps[step].end_node
        while end_node - steps[step - 1].first_node < FULL_NODES // 2:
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
    end_node = lattice.steps[step].end_node
    while step and lattice.steps[step].row >= answered:
        step -= 1
    if step and end_node - lattice.steps[step - 1].first_node < FULL_NODES // 2:
        step -= 1
    if step:
        forget_before(lattice, step, progress.steps)
        progress.steps -= step
