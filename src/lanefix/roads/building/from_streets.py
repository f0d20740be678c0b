"""A network from centre lines with OpenStreetMap's tags."""

import itertools
from collections.abc import Sequence

import numpy as np

from lanefix.core.arrays import Flags, Integers
from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.maps.content import Streets, Tags
from lanefix.roads.building import access
from lanefix.roads.building.driving_side import Side, circling_rad, keeps_left
from lanefix.roads.building.graph import graph_of, packed_names, with_bans
from lanefix.roads.building.links import Links, links_of
from lanefix.roads.building.profile import Profile, profile, unreadable_keys
from lanefix.roads.building.ragged import firsts
from lanefix.roads.building.restrictions import bans_of
from lanefix.roads.network import WRONG_WAY, Borders, Network, Ways


def network_of_streets(streets: Streets, source: str, ledger: Ledger, side: Side | None) -> Network:
    styles = [{key: value.strip().lower() for key, value in tags.items()} for tags in streets.styles]
    is_road = _road_styles(styles, np.bincount(streets.style, minlength=len(styles)), source, ledger)[streets.style]
    links = links_of(streets.lines, is_road, source, ledger)
    if not links.line.size:
        remedy = "Export the ways with their nodes." if is_road.any() else "Give a map with ways tagged `highway`."
        raise InputError(f"{source}: holds no road that a motor vehicle can use. {remedy}")

    lines, first_link, way = np.unique(links.line, return_index=True, return_inverse=True)
    style = streets.style[lines]
    if side is None:
        left = _keeps_left(styles, streets.style[links.line], links, source, ledger)[first_link]
    else:
        left = np.full(len(lines), side == "left")
    kinds, kind = np.unique(2 * style + left, return_inverse=True)
    profiles = [profile(styles[number // 2], keeps_left=bool(number % 2)) for number in kinds.tolist()]

    edge_access = np.array([road.access for road in profiles], np.int8)[kind[way]].ravel()
    graph = graph_of(links.geometry, way.astype(np.int32), links.head, edge_access)
    bans = bans_of(streets.restrictions, streets.id[links.line], links, graph, source, ledger)
    ways = Ways(
        streets.id[lines],
        np.array([road.road_class for road in profiles], np.int8)[kind],
        np.array([road.features for road in profiles], np.uint8)[kind],
        np.array([road.limit_mps for road in profiles], np.float32)[kind],
        np.array([road.carriageway.width_m for road in profiles], np.float32)[kind],
        np.array([road.sigma_m for road in profiles], np.float32)[kind],
        *packed_names(streets.name.gather(lines)),
    )
    return Network(links.geometry, with_bans(graph, bans), ways, _borders(profiles, kind[way]))


def _road_styles(styles: Sequence[Tags], uses: Integers, source: str, ledger: Ledger) -> Flags:
    reasons = [access.why_no_road(tags) for tags in styles]
    for tags, reason, count in zip(styles, reasons, uses, strict=True):
        if reason:
            ledger.dropped(source, count, reason)
        else:
            for key in unreadable_keys(tags):
                ledger.repaired(source, count, f"roads whose `{key}` cannot be read, treated as having none")
    return np.array([reason is None for reason in reasons], bool)


def _keeps_left(styles: Sequence[Tags], style: Integers, links: Links, source: str, ledger: Ledger) -> Flags:
    """For each link. On a way, `driving_side` marks an exception, so it says nothing of other ways."""
    left, right = (np.array([tags.get("driving_side") == side for tags in styles])[style] for side in ("left", "right"))
    untagged = ~(left | right)
    geometry, start = links.geometry, links.geometry.first[:-1][untagged]
    turn_rad = circling_rad(geometry, np.array([_circling_sense(tags) for tags in styles], np.int8)[style])
    left[untagged] = keeps_left(geometry.lon[start], geometry.lat[start], turn_rad[untagged], source, ledger)
    result: Flags = left
    return result


def _circling_sense(tags: Tags) -> int:
    if not access.is_roundabout(tags):
        return 0
    along, against = access.access(tags)
    return (against == WRONG_WAY) - (along == WRONG_WAY)


def _borders(profiles: Sequence[Profile], kind: Integers) -> Borders:
    """Links of one kind share their borders."""
    borders = [side for road in profiles for side in (road.carriageway.forward_m, road.carriageway.backward_m)]
    lengths = np.array([len(side) for side in borders])
    row = (2 * kind[:, None] + (0, 1)).ravel()
    return Borders(
        lanes=np.maximum(lengths - 1, 0).astype(np.int8)[row],
        first=firsts(lengths)[row],
        stride=np.zeros(len(row), np.int8),
        left_m=np.fromiter(itertools.chain.from_iterable(borders), np.float32),
    )
