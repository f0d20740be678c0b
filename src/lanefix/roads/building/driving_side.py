"""Which side of the road traffic keeps to, where nobody has said."""

from typing import Literal, TypeAlias

import numpy as np

from lanefix.core.arrays import Codes, Flags, Floats
from lanefix.core.geodesy import offset_m
from lanefix.core.ledger import Ledger
from lanefix.core.series import spans
from lanefix.roads.building.left_hand import keeps_left_at
from lanefix.roads.building.ragged import owners
from lanefix.roads.network import Geometry

Side: TypeAlias = Literal["left", "right"]

# Bends at a roundabout's junctions go unseen, so this is about one whole roundabout.
_TELLING_TURN_RAD = np.pi


def keeps_left(lon: Floats, lat: Floats, circling_rad: Floats, source: str, ledger: Ledger) -> Flags:
    """For roads at these places, each of which turns `circling_rad` clockwise round a roundabout.

    The region decides, unless the roundabouts contradict it, as they may near a border.
    """
    left = keeps_left_at(lon, lat)
    evidence = "as is the rule where the map lies"
    if np.where(left, circling_rad, -circling_rad).sum() < -_TELLING_TURN_RAD:
        left[:] = circling_rad.sum() > 0
        evidence = "as its roundabouts show"
    if left.size:
        side = "left" if left.all() else "left in some parts and right in others" if left.any() else "right"
        ledger.assumed(source, f"traffic keeps {side}, {evidence} (--driving-side names the side)")
    return left


def circling_rad(geometry: Geometry, sense: Codes) -> Floats:
    """How far traffic turns clockwise along each link. `sense` is 1 with its vertices, -1 against, or 0 to skip it."""
    links = np.flatnonzero(sense)
    first = geometry.first.astype(np.int64)
    _, bend = spans(first[links] + 1, first[links + 1] - 1)
    lon, lat = geometry.lon, geometry.lat
    before, after = (np.arctan2(*offset_m(lat[at], lon[at], lat[at + 1], lon[at + 1])) for at in (bend - 1, bend))
    turn_rad = (after - before + np.pi) % (2 * np.pi) - np.pi
    return np.bincount(owners(first)[bend], turn_rad, minlength=len(sense)).astype(np.float64) * sense
