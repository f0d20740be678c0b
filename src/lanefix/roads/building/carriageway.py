"""Where the lanes of a way lie, from its tags.

The rules are those of the OpenStreetMap wiki's pages Key:lanes, Key:width, Lanes and Key:placement.
"""

import itertools
import re
from typing import NamedTuple

from lanefix.formats.maps.content import Tags
from lanefix.roads.building import access
from lanefix.roads.building.units import lane_count, length_m
from lanefix.roads.network import FERRY, SERVICE, TRUNK, WRONG_WAY

_USUAL_LANE_M = (3.65, 3.5, 3.5, 3.25, 3.25, 3.0, 3.0, 3.0, 3.0)  # by road class
_NARROWEST_LANE_M = 1.8
_WIDEST_LANE_M = 4.5  # What a carriageway has beyond that is parking or shoulders.
_WIDEST_ROAD_M = 100.0
_FERRY_WIDTH_M = 20.0
_PLACEMENT = re.compile(r"(left|middle|right)_of:(\d\d?)")
_ACROSS_LANE = {"left": 0.0, "middle": 0.5, "right": 1.0}


class Carriageway(NamedTuple):
    """Each direction's borders are as in `CrossSections`: from the kerb, in metres to its own left of the line."""

    forward_m: tuple[float, ...]
    backward_m: tuple[float, ...]
    width_m: float
    lanes_stated: bool
    width_stated: bool


class _Counts(NamedTuple):
    forward: int
    middle: int  # for turning from either direction
    backward: int
    stated: bool
    shared: bool = False  # Both directions use the `forward` lanes.


def carriageway(tags: Tags, keeps_left: bool) -> Carriageway:
    road_class = access.road_class(tags)
    if road_class == FERRY:
        return Carriageway((), (), _FERRY_WIDTH_M, lanes_stated=False, width_stated=False)
    width_m = _plausible(length_m(tags.get("width:carriageway") or tags.get("width", "")), _WIDEST_ROAD_M)
    counts = _counts(tags, width_m)
    total = counts.forward + counts.middle + counts.backward
    if width_m and width_m < total * _NARROWEST_LANE_M:  # Someone measured one lane.
        width_m = None
    lane_m = min(width_m / total, _WIDEST_LANE_M) if width_m else _USUAL_LANE_M[road_class]

    # Lanes and borders go from left to right, looking along the way.
    forward_from, backward_from = (0, total - counts.backward) if keeps_left else (total - counts.forward, 0)
    surveyed = _surveyed_widths(tags, counts, keeps_left)
    across = [0.0, *itertools.accumulate(width or lane_m for width in surveyed)]
    forward = across[forward_from : forward_from + counts.forward + 1] if counts.forward else []
    backward = across[backward_from : backward_from + counts.backward + 1] if counts.backward else []
    line_m = _drawn_line(tags, forward, backward[::-1], centre_m=across[-1] / 2)

    from_kerb = 1 if keeps_left else -1
    return Carriageway(
        forward_m=tuple(line_m - border for border in forward[::from_kerb]),
        backward_m=tuple(border - line_m for border in (forward if counts.shared else backward)[::-from_kerb]),
        width_m=max(width_m or 0.0, across[-1]),
        lanes_stated=counts.stated,
        width_stated=bool(width_m) or all(surveyed),
    )


def _counts(tags: Tags, width_m: float | None) -> _Counts:
    total, forward, middle, backward = (
        lane_count(tags.get(f"lanes{part}", "")) for part in ("", ":forward", ":both_ways", ":backward")
    )
    road_class, (along, against) = access.road_class(tags), access.access(tags)
    if WRONG_WAY in (along, against) or access.takes_turns(tags):
        stated = total or (backward if along == WRONG_WAY else forward)
        is_main = road_class <= TRUNK and not tags["highway"].endswith("_link") and not access.takes_turns(tags)
        count = stated or (2 if is_main else 1)
        if along == WRONG_WAY:
            return _Counts(0, 0, count, bool(stated))
        return _Counts(count, 0, 0, bool(stated), shared=against != WRONG_WAY)

    middle = middle or 0
    if forward and backward:
        return _Counts(forward, middle, backward, stated=True)
    if not total and (forward or backward):
        return _Counts(forward or 1, middle, backward or 1, stated=False)
    is_narrow = width_m < _WIDEST_LANE_M if width_m else road_class >= SERVICE
    through = total - middle if total else (1 if is_narrow else 2)
    if through < 2:
        return _Counts(1, 0, 0, stated=bool(total), shared=True)
    if forward and forward < through:
        return _Counts(forward, middle, through - forward, stated=True)
    if backward and backward < through:
        return _Counts(through - backward, middle, backward, stated=True)
    # The map does not say whose an odd lane is.
    return _Counts(through - through // 2, middle, through // 2, stated=bool(total) and through % 2 == 0)


def _surveyed_widths(tags: Tags, counts: _Counts, keeps_left: bool) -> list[float | None]:
    """Of each lane, from left to right. Tags list them so for the direction that they describe."""

    def listed(direction: str, count: int) -> list[float | None]:
        alone = tags.get("width:lanes", "") if count == counts.forward + counts.backward else ""
        parts = tags.get(f"width:lanes:{direction}", alone).split("|")
        widths = [_plausible(length_m(part.strip()), 2 * _WIDEST_LANE_M) for part in parts]
        return widths if len(widths) == count else [None] * count

    forward, backward = listed("forward", counts.forward), listed("backward", counts.backward)[::-1]
    middle = listed("both_ways", counts.middle)
    return forward + middle + backward if keeps_left else backward + middle + forward


def _drawn_line(tags: Tags, forward: list[float], backward: list[float], centre_m: float) -> float:
    """How far it is from the left side. Each direction's borders start at its own left."""
    alone = [] if forward and backward else forward or backward
    for key, borders in (("placement:forward", forward), ("placement:backward", backward), ("placement", alone)):
        found = _PLACEMENT.fullmatch(tags.get(key, ""))
        if found and 0 < (lane := int(found[2])) < len(borders):
            return borders[lane - 1] + _ACROSS_LANE[found[1]] * (borders[lane] - borders[lane - 1])
    return centre_m


def _plausible(width_m: float | None, most_m: float) -> float | None:
    return width_m if width_m and _NARROWEST_LANE_M <= width_m <= most_m else None
