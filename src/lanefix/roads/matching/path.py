"""The best path through the lattice, as pieces of edges with their probabilities."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import ENTRY, NONE, STRAY, Lattice
from lanefix.roads.matching.posterior import NEGLIGIBLE
from lanefix.roads.matching.records import Records
from lanefix.roads.trace import OFF_MAP

NEARBY_STEPS = 2  # hypotheses that pass along an edge this many keys apart mean the same pass
EVEN_HASTE = 4.0  # the cost of haste at which a path is as likely wrong as right


class Piece:
    edge: int
    from_m: float
    to_m: float
    start_m: float  # along the path
    probability: float
    haste: float
    first_step: int
    last_step: int


class Anchor:
    """Where the path is at a key."""

    row: int
    piece: int
    along_m: float
    stray: bool


class Path(NamedTuple):
    pieces: Records[Piece]  # filled from the back, so that the last piece is the last item
    anchors: Records[Anchor]  # one for each step


@jitable
def trace_back(roads: Roads, lattice: Lattice, steps: int, path: Path) -> int:
    """Write the best path, and return the position of its first piece."""
    number, first, joined, haste = lattice.steps[steps - 1].best, len(path.pieces), False, 0.0
    to_m = lattice.nodes[number].along_m
    while number != NONE:
        node = lattice.nodes[number]
        if not joined:
            first -= 1
            piece = path.pieces[first]
            piece.edge, piece.to_m, piece.last_step, piece.probability, piece.haste = (
                node.edge,
                to_m,
                node.step,
                0,
                haste,
            )
        piece = path.pieces[first]
        piece.from_m, piece.first_step = node.along_m, node.step
        if node.kind != ENTRY:
            anchor = path.anchors[node.step]
            anchor.row, anchor.piece, anchor.along_m = lattice.steps[node.step].row, first, node.along_m
            anchor.stray, haste = node.kind == STRAY, node.haste
            piece.haste = max(piece.haste, haste)
        number, joined = node.parent, node.kind != ENTRY
        if number != NONE and not joined:
            parent = lattice.nodes[number]
            by_junction = node.edge != OFF_MAP and parent.edge != OFF_MAP and node.along_m == 0
            to_m = roads.edges[parent.edge].length_m if by_junction else parent.along_m
    start_m = 0.0
    for position in range(first, len(path.pieces)):
        piece = path.pieces[position]
        piece.start_m = start_m
        start_m += piece.to_m - piece.from_m
    return first


@jitable
def credit_pieces(lattice: Lattice, steps: int, path: Path, first: int) -> None:
    """Give each piece the mass of all the hypotheses that pass along its edge at about that time."""
    earliest = first
    for number in range(lattice.steps[steps - 1].end_node):
        node = lattice.nodes[number]
        if node.mass < NEGLIGIBLE:
            continue
        begins, ends = node.parent == NONE, node.kind != ENTRY and node.step == steps - 1
        if not (begins or ends or node.kind == ENTRY):
            continue
        while path.pieces[earliest].last_step < node.step - NEARBY_STEPS:
            earliest += 1
        position = _piece_on(path, earliest, node.edge, node.step)
        if position == NONE:
            continue
        if begins or node.kind == ENTRY:
            path.pieces[position].probability += node.mass
        # Those that start later or end sooner on the same path doubt the place along it, and not the roads.
        if begins and node.edge != OFF_MAP:
            _credit_roads(path, first, position, node.mass)
        if ends and node.kind != STRAY and node.edge != OFF_MAP:
            _credit_roads(path, position + 1, len(path.pieces), node.mass)
    for position in range(first, len(path.pieces)):
        piece = path.pieces[position]
        piece.probability = min(piece.probability, 1.0)
        if piece.haste > 0:
            piece.probability /= 1 + math.expm1(piece.haste) / math.expm1(EVEN_HASTE)


@jitable
def _piece_on(path: Path, earliest: int, edge: int, step: int) -> int:
    """The piece on an edge that is nearest in time to a step, if one is near."""
    nearest, least = NONE, NEARBY_STEPS + 1
    for position in range(earliest, len(path.pieces)):
        piece = path.pieces[position]
        if piece.first_step > step + NEARBY_STEPS:
            break
        apart = max(piece.first_step - step, step - piece.last_step - 1, 0)
        if piece.edge == edge and apart < least:
            nearest, least = position, apart
    return nearest


@jitable
def _credit_roads(path: Path, first: int, end: int, mass: float) -> None:
    for position in range(first, end):
        if path.pieces[position].edge != OFF_MAP:
            path.pieces[position].probability += mass
