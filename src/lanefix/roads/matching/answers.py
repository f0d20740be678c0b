"""Turning the best path into answers: a place for each row, and a leg for each edge once it has been left."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import NONE
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.path import Path, Piece
from lanefix.roads.matching.placing import (
    FITS,
    Spot,
    nearest_spot,
    next_anchor,
    off_map_between,
    path_distance_m,
    spot_between,
    spot_of,
    trust,
)
from lanefix.roads.matching.records import Records
from lanefix.roads.matching.rows import Row, plane_at
from lanefix.roads.trace import OFF_MAP


class Place:
    edge: int
    along_m: float
    probability: float


class Leg:
    edge: int
    from_m: float
    to_m: float
    entered: float
    left: float
    probability: float
    first_row: int


class Tally:
    rows: int  # of those held, how many have been answered
    rows_dropped: int  # from the front of those held
    legs: int  # in `Answers.legs`; the last is still being driven


class Answers(NamedTuple):
    places: Records[Place]  # one for each row held
    legs: Records[Leg]
    tally: Records[Tally]  # one


@jitable
def answer_rows(
    roads: Roads,
    rows: Records[Row],
    end_row: int,
    path: Path,
    first_piece: int,
    steps: int,
    answers: Answers,
    model: Model,
) -> None:
    """Place the unanswered rows before `end_row`, each between the row before it and the next key."""
    tally = answers.tally[0]
    step = 0
    while step < steps - 1 and path.anchors[step].row < tally.rows:
        step += 1
    spot, continuous = _resume(path, first_piece, steps, step, answers)
    for position in range(tally.rows, end_row):
        while path.anchors[step].row < position:
            step = step + 1
        step = next_anchor(path, steps, step, rows) if position else 0
        reached, belief = _place(roads, rows, position, path, spot, step, model)
        if continuous:
            _drive(path, spot, reached, rows[position - 1].time, rows[position].time, position, answers)
        else:
            _open_leg(path.pieces[reached.piece], reached.along_m, rows[position].time, position, answers)
        spot, continuous = reached, True
        place, piece = answers.places[position], path.pieces[spot.piece]
        place.edge, place.probability = piece.edge, piece.probability * belief
        place.along_m = math.nan if piece.edge == OFF_MAP else spot.along_m
    tally.rows = end_row


@jitable
def _resume(path: Path, first_piece: int, steps: int, step: int, answers: Answers) -> tuple[Spot, bool]:
    """Where the last answer lies on the path, if it does: later keys may have overturned it."""
    if answers.tally[0].legs == 0:
        return spot_of(path.anchors[0]), False
    leg, before = answers.legs[answers.tally[0].legs - 1], path.anchors[max(step - 1, 0)]
    found, last = NONE, path.anchors[min(step + 1, steps - 1)].piece
    for position in range(first_piece, last + 1):
        if path.pieces[position].edge == leg.edge and found < before.piece:
            found = position
    if found == NONE:
        return spot_of(before), False
    piece = path.pieces[found]
    leg.probability = piece.probability
    return Spot(found, min(max(leg.to_m, piece.from_m), piece.to_m)), True


@jitable
def _place(
    roads: Roads, rows: Records[Row], position: int, path: Path, start: Spot, step: int, model: Model
) -> tuple[Spot, float]:
    """A row's place from `start` up to a step's key, and how far its position bears that out."""
    row, anchor = rows[position], path.anchors[step]
    end = spot_of(anchor)
    if end.piece < start.piece or (end.piece == start.piece and end.along_m < start.along_m):
        end = start
    at_key = position == anchor.row
    off_map = off_map_between(path, start, end)
    belief = 1.0
    if not row.vague:
        nearest, misfit = nearest_spot(roads, path, end if at_key else start, end, row, plane_at(row.lon, row.lat))
        if misfit <= FITS:
            return nearest, belief
        belief = trust(misfit, model)
        if belief > 0.5 and off_map > end.piece:
            return nearest, belief
    if at_key:
        return end, 1.0 if path.pieces[end.piece].edge == OFF_MAP else belief
    if off_map <= end.piece:
        return Spot(off_map, 0.0), 1.0
    since_m = rows[position - 1].odometer_m
    share = (row.odometer_m - since_m) / max(rows[anchor.row].odometer_m - since_m, 1e-9)
    return spot_between(path, start, end, share), belief


@jitable
def _drive(path: Path, start: Spot, end: Spot, since: float, until: float, row: int, answers: Answers) -> None:
    """Extend the legs from one row's place to the next's, at a steady speed."""
    start_m = path_distance_m(path, start)
    length_m = path_distance_m(path, end) - start_m
    off_map = off_map_between(path, start, end)
    for position in range(start.piece + 1, end.piece + 1):
        piece, leg = path.pieces[position], answers.legs[answers.tally[0].legs - 1]
        share = (piece.start_m - start_m) / length_m if length_m > 0 else 0.0
        if off_map <= end.piece:
            share = 1.0 if position > off_map else 0.0
        leg.to_m = max(leg.to_m, path.pieces[position - 1].to_m)
        leg.left = since + min(max(share, 0.0), 1.0) * (until - since)
        _open_leg(piece, piece.from_m, leg.left, row, answers)
    leg = answers.legs[answers.tally[0].legs - 1]
    leg.to_m, leg.left = max(leg.to_m, end.along_m), until


@jitable
def _open_leg(piece: Piece, from_m: float, time: float, row: int, answers: Answers) -> None:
    tally = answers.tally[0]
    leg = answers.legs[tally.legs]
    tally.legs += 1
    leg.edge, leg.probability, leg.first_row = piece.edge, piece.probability, tally.rows_dropped + row
    leg.from_m = leg.to_m = from_m
    leg.entered = leg.left = time
