"""The best path through the lattice, as pieces of edges with their probabilities."""

import math
from typing import NamedTuple

from lanefix.core.arrays import Integers
from lanefix.core.jit import jitable
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import ENTRY, NONE, STATE, STRAY, Lattice, Node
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
    first_piece: Integers  # one
    anchors: Records[Anchor]  # one for each step


@jitable
def trace_back(roads: Roads, lattice: Lattice, steps: int, path: Path) -> None:
    """Write the best path, from its end to its start."""
    number, position, joined, haste = lattice.steps[steps - 1].best, len(path.pieces), False, 0.0
    to_m = lattice.nodes[number].along_m
    while number != NONE:
        node = lattice.nodes[number]
        position -= not joined
        piece = path.pieces[position]
        if not joined:
            piece.edge, piece.to_m, piece.last_step = node.edge, to_m, node.step
            piece.probability, piece.haste = 0.0, haste
        piece.from_m, piece.first_step = node.along_m, node.step
        number, joined = node.parent, node.kind != ENTRY
        if joined:
            anchor = path.anchors[node.step]
            anchor.row, anchor.piece, anchor.along_m = lattice.steps[node.step].row, position, node.along_m
            anchor.stray, haste = node.kind == STRAY, node.haste
            piece.haste = max(piece.haste, haste)
        elif number != NONE:
            parent = lattice.nodes[number]
            to_m = roads.edges[parent.edge].length_m if node.listed else parent.along_m
    path.first_piece[0] = position
    _measure(path)


@jitable
def _measure(path: Path) -> None:
    start_m = 0.0
    for position in range(path.first_piece[0], len(path.pieces)):
        piece = path.pieces[position]
        piece.start_m = start_m
        start_m += piece.to_m - piece.from_m


@jitable
def credit_pieces(lattice: Lattice, steps: int, path: Path) -> None:
    """Give each piece the mass of all the hypotheses that pass along its edge at about that time."""
    earliest = path.first_piece[0]
    for number in range(lattice.steps[steps - 1].end_node):
        node = lattice.nodes[number]
        ends = node.kind == STATE and node.step == steps - 1
        if node.mass >= NEGLIGIBLE and (ends or node.kind == ENTRY or node.parent == NONE):
            while path.pieces[earliest].last_step < node.step - NEARBY_STEPS:
                earliest += 1
            position = _piece_on(path, earliest, node.edge, node.step)
            if position != NONE:
                _credit(path, position, node, ends)
    for position in range(path.first_piece[0], len(path.pieces)):
        piece = path.pieces[position]
        piece.probability = min(piece.probability, 1.0)
        if piece.haste > 0:
            piece.probability /= 1 + math.expm1(piece.haste) / math.expm1(EVEN_HASTE)


@jitable
def _credit(path: Path, position: int, node: Node, ends: bool) -> None:
    """Hypotheses that start later or end sooner on the same path doubt the place along it, and not its roads."""
    if node.kind == ENTRY or node.parent == NONE:
        path.pieces[position].probability += node.mass
    if node.parent == NONE and node.edge != OFF_MAP:
        _credit_roads(path, path.first_piece[0], position, node.mass)
    if ends and node.edge != OFF_MAP:
        _credit_roads(path, position + 1, len(path.pieces), node.mass)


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
