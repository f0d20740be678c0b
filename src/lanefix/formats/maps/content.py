"""What a map file holds, before any tag is given a meaning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats, Integers

Tags: TypeAlias = Mapping[str, str]

# A way with none of these keys is no road.
ROAD_KEYS = ("highway", "route")
RESTRICTION_TYPES = ("restriction", "restriction:motorcar")
# The keys that bear on driving. Ways that agree in all of them share a style, which is then interpreted only once.
STYLE_KEY = (
    "(?:highway|route|area|junction|tunnel|bridge|covered|driving_side|service|busway|bus|psv|taxi|hgv|goods"
    "|(?:access|vehicle|motor_vehicle|motorcar|oneway|maxspeed|lanes|width|placement)"
    "(?::(?:forward|backward|both_ways|lanes|carriageway|conditional|bus|psv|taxi|motor_vehicle|motorcar))*)"
)
_is_style_key = re.compile(STYLE_KEY).fullmatch


class Member(NamedTuple):
    kind: str  # "node", "way" or "relation"
    id: int
    role: str


class Relation(NamedTuple):
    id: int
    tags: Tags
    members: Sequence[Member]

    def ids(self, kind: str, role: str) -> list[int]:
        return [member.id for member in self.members if (member.kind, member.role) == (kind, role)]


class Lines(NamedTuple):
    """Line k has the vertices from first[k] up to first[k + 1]. Lines meet where they have a node in common."""

    first: Integers
    node: Integers
    lon: Floats  # NaN where the file lacks the node
    lat: Floats


@dataclass(frozen=True)
class Streets:
    """A map of centre lines. Way k is drawn by line k, and has the tags styles[style[k]]."""

    id: Integers
    name: pl.Series  # or its road number, or empty
    style: Integers
    styles: Sequence[Tags]
    lines: Lines
    restrictions: Sequence[Relation]


class Border(NamedTuple):
    """One side of a lanelet, in the order in which it was drawn."""

    nodes: tuple[int, ...]
    lon: Floats
    lat: Floats


class Lanelet(NamedTuple):
    """A stretch of one lane."""

    id: int
    tags: Tags
    left: Border
    right: Border


def streets_of(ids: Sequence[int], tags: Sequence[Tags], lines: Lines, restrictions: Sequence[Relation]) -> Streets:
    """For readers that have each way's tags as a mapping."""
    wanted = set(filter(_is_style_key, {key for way in tags for key in way}))
    numbers: dict[tuple[tuple[str, str], ...], int] = {}
    style = [numbers.setdefault(tuple(tag for tag in way.items() if tag[0] in wanted), len(numbers)) for way in tags]
    names = pl.Series([way.get("name") or way.get("ref", "") for way in tags], dtype=pl.String)
    styles = [dict(pairs) for pairs in numbers]
    return Streets(np.array(ids, np.int64), names, np.array(style, np.int64), styles, lines, restrictions)
