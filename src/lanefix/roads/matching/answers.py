"""Answering rows from the best path, in a way that continues the answers already given."""

import math

from lanefix.core.jit import jitable
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import NONE
from lanefix.roads.matching.legs import Answers, Leg, extend_legs, open_leg
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.path import Path
from lanefix.roads.matching.placing import Spot, place_row, spot_of
from lanefix.roads.matching.records import Records
from lanefix.roads.matching.rows import Row
from lanefix.roads.trace import OFF_MAP


@jitable
def answer_rows(
    roads: Roads, rows: Records[Row], end_row: int, path: Path, steps: int, answers: Answers, model: Model
) -> None:
    """Place the unanswered rows before `end_row`, each between the row before it and the next key."""
    tally = answers.tally[0]
    step = _step_of(path, 0, tally.rows)
    spot, joined = _resume(path, steps, step, answers)
    for position in range(tally.rows, end_row):
        step = _step_of(path, step, position)
        while position and step < steps - 1 and (path.anchors[step].stray or rows[path.anchors[step].row].vague):
            step += 1
        start, time = spot, rows[position].time
        spot, belief = place_row(roads, rows, position, path, start, path.anchors[step], model)
        piece, last_leg = path.pieces[spot.piece], answers.legs[max(tally.legs - 1, 0)]
        if joined:
            extend_legs(answers, path, start, spot, time, position)
        elif tally.legs and (belief < 0.5 or _is_just_behind(roads, piece.edge, spot.along_m, last_leg, model)):
            last_leg.left = time
        else:
            if tally.legs:  # it has been overturned
                last_leg.probability = min(last_leg.probability, 1 - piece.probability)
            open_leg(answers, piece, spot.along_m, time, position)
            joined = True
        leg, place = answers.legs[tally.legs - 1], answers.places[position]
        place.edge, place.probability = leg.edge, leg.probability * belief
        place.along_m = math.nan if leg.edge == OFF_MAP else max(spot.along_m, leg.from_m) if joined else leg.to_m
    tally.rows = end_row


@jitable
def _step_of(path: Path, step: int, row: int) -> int:
    """The first step from `step` on that ends at or after a row."""
    while path.anchors[step].row < row:
        step += 1
    return step


@jitable
def _resume(path: Path, steps: int, step: int, answers: Answers) -> tuple[Spot, bool]:
    """Where the last answer lies on the path, if it does: later keys may have overturned it."""
    before = path.anchors[max(step - 1, 0)]
    if answers.tally[0].legs == 0:
        return spot_of(before), False
    leg, found = answers.legs[answers.tally[0].legs - 1], NONE
    for position in range(path.first_piece[0], path.anchors[min(step + 1, steps - 1)].piece + 1):
        if path.pieces[position].edge == leg.edge and found < before.piece:
            found = position
    if found == NONE:
        return spot_of(before), False
    piece = path.pieces[found]
    leg.probability = piece.probability
    return Spot(found, min(max(leg.to_m, piece.from_m), piece.to_m)), True


@jitable
def _is_just_behind(roads: Roads, edge: int, along_m: float, leg: Leg, model: Model) -> bool:
    """Whether a place leads to a leg that was hardly begun. Noise at a junction must not flip the route to and fro."""
    if edge == OFF_MAP or leg.edge == OFF_MAP or edge == leg.edge ^ 1:
        return False
    leads_there = roads.edges[edge].first_next == roads.edges[leg.edge ^ 1].first_next
    return leads_there and roads.edges[edge].length_m - along_m + leg.to_m < model.spacing_m
