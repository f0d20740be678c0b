"""The place of a row on the best path."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import heavy_tailed
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.path import Anchor, Path
from lanefix.roads.matching.plane import plane_at
from lanefix.roads.matching.projection import Stretch, precision_of, project
from lanefix.roads.matching.records import Records
from lanefix.roads.matching.rows import Row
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
def off_map_between(path: Path, start: Spot, end: Spot) -> int:
    """The first piece off the map from one place to another, or the piece after `end` if there is none."""
    position = start.piece
    while position <= end.piece and path.pieces[position].edge != OFF_MAP:
        position += 1
    return position


@jitable
def place_row(
    roads: Roads, rows: Records[Row], position: int, path: Path, start: Spot, anchor: Anchor, model: Model
) -> tuple[Spot, float]:
    """A row's place from `start` up to an anchor, and the chance that its position belongs to the route at all.

    A position that says nothing, because it is vague or a stray, gets its place from the odometer.
    """
    row, end, at_key = rows[position], spot_of(anchor), position == anchor.row
    if end.piece < start.piece or (end.piece == start.piece and end.along_m < start.along_m):
        end = start
    off_map, belief = off_map_between(path, start, end), 1.0
    if not row.vague:
        nearest, misfit = _nearest_spot(roads, path, end if at_key else start, end, row)
        if misfit <= FITS:
            return nearest, belief
        belief = 1 / (1 + math.exp(heavy_tailed(min(misfit, 1e12), model) - model.stray))
        if belief > 0.5 and off_map > end.piece:
            return nearest, belief
    if at_key:
        return end, 1.0 if path.pieces[end.piece].edge == OFF_MAP else belief
    if off_map <= end.piece:
        return Spot(off_map, 0.0), 1.0
    since_m = rows[position - 1].odometer_m
    share = (row.odometer_m - since_m) / max(rows[anchor.row].odometer_m - since_m, 1e-9)
    return _spot_between(path, start, end, share), belief


@jitable
def _nearest_spot(roads: Roads, path: Path, start: Spot, end: Spot, row: Row) -> tuple[Spot, float]:
    """The place on a road between two others that best explains a position, and its misfit."""
    best, least, plane = start, math.inf, plane_at(row.lon, row.lat)
    for position in range(start.piece, end.piece + 1):
        piece = path.pieces[position]
        if piece.edge == OFF_MAP:
            continue
        from_m = start.along_m if position == start.piece else piece.from_m
        to_m = end.along_m if position == end.piece else piece.to_m
        stretch = Stretch(piece.edge, from_m, max(to_m, from_m), 0.0, 0.0, 0.0)
        foot = project(roads, stretch, plane, precision_of(row, roads.edges[piece.edge]))
        if foot.misfit < least:
            best, least = Spot(position, foot.along_m), foot.misfit
    return best, least


@jitable
def _spot_between(path: Path, start: Spot, end: Spot, share: float) -> Spot:
    wanted_m = (1 - share) * path_distance_m(path, start) + share * path_distance_m(path, end)
    position = start.piece
    while position < end.piece and path.pieces[position + 1].start_m < wanted_m:
        position += 1
    piece = path.pieces[position]
    along_m = min(piece.from_m + wanted_m - piece.start_m, piece.to_m)
    return Spot(position, max(along_m, start.along_m if position == start.piece else piece.from_m))
