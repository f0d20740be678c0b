"""The place of each row on the best path."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import heavy_tailed
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.path import Anchor, Path
from lanefix.roads.matching.projection import Stretch, precision_of, project
from lanefix.roads.matching.records import Records
from lanefix.roads.matching.rows import Plane, Row
from lanefix.roads.trace import OFF_MAP

FITS = 9.0  # a misfit up to this raises no doubt


class Spot(NamedTuple):
    """A place on the path."""

    piece: int
    along_m: float


@jitable
def spot_of(anchor: Anchor) -> Spot:
    return Spot(anchor.piece, anchor.along_m)


@jitable
def path_distance_m(path: Path, spot: Spot) -> float:
    piece = path.pieces[spot.piece]
    return piece.start_m + spot.along_m - piece.from_m


@jitable
def next_anchor(path: Path, steps: int, step: int, rows: Records[Row]) -> int:
    """The first step from `step` on whose key says where the vehicle was; failing that, the newest."""
    while step < steps - 1 and (path.anchors[step].stray or rows[path.anchors[step].row].vague):
        step += 1
    return step


@jitable
def nearest_spot(roads: Roads, path: Path, start: Spot, end: Spot, row: Row, plane: Plane) -> tuple[Spot, float]:
    """The place on a road between two others that best explains a position, and its misfit."""
    best, least = start, math.inf
    for position in range(start.piece, end.piece + 1):
        piece = path.pieces[position]
        if piece.edge == OFF_MAP:
            continue
        from_m = start.along_m if position == start.piece else piece.from_m
        to_m = end.along_m if position == end.piece else piece.to_m
        precision = precision_of(row, roads.edges[piece.edge].variance_m2)
        foot = project(roads, Stretch(piece.edge, from_m, max(to_m, from_m), 0.0, 0.0, 0.0), plane, precision)
        if foot.misfit < least:
            best, least = Spot(position, foot.along_m), foot.misfit
    return best, least


@jitable
def spot_between(path: Path, start: Spot, end: Spot, share: float) -> Spot:
    """The place some share of the way from one to another."""
    wanted_m = (1 - share) * path_distance_m(path, start) + share * path_distance_m(path, end)
    position = start.piece
    while position < end.piece and path.pieces[position + 1].start_m < wanted_m:
        position += 1
    piece = path.pieces[position]
    along_m = min(piece.from_m + wanted_m - piece.start_m, piece.to_m)
    return Spot(position, max(along_m, start.along_m if position == start.piece else piece.from_m))


@jitable
def off_map_between(path: Path, start: Spot, end: Spot) -> int:
    """The first piece off the map from one place to another, or the piece after `end` if there is none."""
    position = start.piece
    while position <= end.piece and path.pieces[position].edge != OFF_MAP:
        position += 1
    return position


@jitable
def trust(misfit: float, model: Model) -> float:
    """The chance that a position so far from its place belongs to the route at all."""
    return 1.0 if misfit <= FITS else 1 / (1 + math.exp(heavy_tailed(misfit, model) - model.stray))
