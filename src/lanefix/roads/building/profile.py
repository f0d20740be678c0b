"""All that a way's tags say about driving on it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from lanefix.formats.maps.content import Tags
from lanefix.roads.building import access
from lanefix.roads.building.carriageway import Carriageway, carriageway
from lanefix.roads.building.units import lane_count, length_m, speed_mps
from lanefix.roads.network import BRIDGE, FERRY, KEEPS_LEFT, LANES_STATED, ROUNDABOUT, SLIP_ROAD, TUNNEL

# How far a drawn line may lie from where it should.
_SURVEYED_SIGMA_M = 0.5
_TRACED_SIGMA_M = 1.5  # From aerial pictures or GNSS tracks,
_TUNNEL_SIGMA_M = 5.0  # neither of which shows a tunnel.
_FERRY_SIGMA_M = 50.0

_LIMIT_KEYS = ("maxspeed", "maxspeed:forward", "maxspeed:backward")
_NO_NUMBER = ("none", "signals", "variable", "0")


class Profile(NamedTuple):
    road_class: int
    features: int
    access: tuple[int, int]  # along the way and against it
    limit_mps: float
    sigma_m: float
    carriageway: Carriageway


def profile(tags: Tags, keeps_left: bool) -> Profile:
    road_class, lanes = access.road_class(tags), carriageway(tags, keeps_left)
    features = (
        TUNNEL * (tags.get("tunnel", "no") != "no" or tags.get("covered") == "yes")
        | BRIDGE * (tags.get("bridge", "no") != "no")
        | ROUNDABOUT * access.is_roundabout(tags)
        | SLIP_ROAD * tags.get("highway", "").endswith("_link")
        | KEEPS_LEFT * keeps_left
        | LANES_STATED * lanes.lanes_stated
    )
    limit_mps = max(filter(None, (speed_mps(tags.get(key, "")) for key in _LIMIT_KEYS)), default=math.nan)
    return Profile(road_class, features, access.access(tags), limit_mps, _sigma_m(tags, lanes), lanes)


def unreadable_keys(tags: Tags) -> Iterator[str]:
    """Those whose values `profile` passes over."""
    for key, read in (("lanes", lane_count), ("width", length_m)):
        if key in tags and not read(tags[key]):
            yield key
    limit = tags.get("maxspeed", "none")
    if limit not in _NO_NUMBER and ":" not in limit and not speed_mps(limit):
        yield "maxspeed"


def _sigma_m(tags: Tags, lanes: Carriageway) -> float:
    if access.road_class(tags) == FERRY:
        return _FERRY_SIGMA_M
    if lanes.width_stated:
        return _SURVEYED_SIGMA_M if lanes.lanes_stated else _TRACED_SIGMA_M
    # A passage through a building is as plain to see as the building.
    return _TRACED_SIGMA_M if tags.get("tunnel", "no") in ("no", "building_passage") else _TUNNEL_SIGMA_M
