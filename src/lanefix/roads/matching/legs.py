"""The route as it is given out: a leg for each edge, with the times at which it was entered and left."""

from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.path import Path, Piece
from lanefix.roads.matching.placing import Spot, off_map_between, path_distance_m
from lanefix.roads.matching.records import Records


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
def open_leg(answers: Answers, piece: Piece, from_m: float, time: float, row: int) -> None:
    tally = answers.tally[0]
    leg = answers.legs[tally.legs]
    tally.legs += 1
    leg.edge, leg.probability, leg.first_row = piece.edge, piece.probability, tally.rows_dropped + row
    leg.from_m = leg.to_m = from_m
    leg.entered = leg.left = time


@jitable
def extend_legs(answers: Answers, path: Path, start: Spot, end: Spot, time: float, row: int) -> None:
    """Drive at a steady speed from the last row's place to this row's. A stretch off the map takes all the time."""
    leg = answers.legs[answers.tally[0].legs - 1]
    since, start_m = leg.left, path_distance_m(path, start)
    length_m = path_distance_m(path, end) - start_m
    off_map = off_map_between(path, start, end)
    for position in range(start.piece + 1, end.piece + 1):
        piece = path.pieces[position]
        share = min((piece.start_m - start_m) / length_m, 1.0) if length_m > 0 else 0.0
        if off_map <= end.piece:
            share = 1.0 if position > off_map else 0.0
        leg.to_m = max(leg.to_m, path.pieces[position - 1].to_m)
        leg.left = since + max(share, 0.0) * (time - since)
        open_leg(answers, piece, piece.from_m, leg.left, row)
        leg = answers.legs[answers.tally[0].legs - 1]
    leg.to_m, leg.left = max(leg.to_m, end.along_m), time
