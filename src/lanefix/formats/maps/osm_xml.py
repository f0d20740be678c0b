"""Reads OpenStreetMap XML, as the API, Overpass, JOSM and Lanelet2's tools write it.

libosmium would be faster, but it keeps what JOSM marks as deleted, rounds places to a centimetre, and refuses the
many Lanelet2 files that state no version.
"""

import itertools
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.parsers import expat

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.errors import InputError
from lanefix.formats.device_text import head
from lanefix.formats.maps.content import (
    RESTRICTION_TYPES,
    ROAD_KEYS,
    Lines,
    Member,
    Relation,
    Streets,
    Tags,
    streets_of,
)
from lanefix.formats.reading import Source

_ROOT = re.compile(rb"<osm[\s>/]")


class Way(NamedTuple):
    tags: Tags
    nodes: Sequence[int]


@dataclass(frozen=True)
class Document:
    node_ids: Integers  # sorted
    places: Floats  # [node, (lon, lat)], then a row of NaN
    ways: dict[int, Way]
    relations: list[Relation]

    def lines(self, ways: Sequence[Way]) -> Lines:
        first = np.cumsum([0, *(len(way.nodes) for way in ways)])
        node = np.fromiter(itertools.chain.from_iterable(way.nodes for way in ways), np.int64, first[-1])
        after = np.searchsorted(self.node_ids, node, side="right")
        row = np.where(after > np.searchsorted(self.node_ids, node), after - 1, -1)
        return Lines(first, node, self.places[row, 0], self.places[row, 1])

    def streets(self) -> Streets:
        roads = {number: way for number, way in self.ways.items() if not way.tags.keys().isdisjoint(ROAD_KEYS)}
        restrictions = [relation for relation in self.relations if relation.tags.get("type") in RESTRICTION_TYPES]
        ways = list(roads.values())
        return streets_of(list(roads), [way.tags for way in ways], self.lines(ways), restrictions)


def recognises(data: bytes) -> bool:
    start = head(data)
    return start.startswith(b"<") and bool(_ROOT.search(start))


def parse(source: Source) -> Document:
    collector = _Collector()
    parser = expat.ParserCreate()
    parser.StartElementHandler = collector.start
    parser.EntityDeclHandler = _refuse_entity
    try:
        parser.Parse(source.data.lstrip(), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InputError(
            f"{source.name}, line {error.lineno}: the XML is damaged or cut off ({cause}). Export it again."
        ) from error
    except (LookupError, ValueError, OverflowError) as error:
        cause = f"an element lacks its attribute {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{source.name}, line {parser.CurrentLineNumber}: {cause}. Repair it.") from error
    source.ledger.dropped(source.name, collector.deleted, "nodes, ways and relations marked as deleted")
    source.ledger.dropped(source.name, collector.repeated, "earlier copies of ways that appear twice")
    return collector.document()


def _refuse_entity(*_: object) -> None:
    raise ValueError("declares an XML entity, which no map needs")


class _Collector:
    """Each child element goes to the containers that the last node, way or relation opened."""

    def __init__(self) -> None:
        self.deleted = self.repeated = 0
        self._node_ids, self._places = array("q"), array("d")
        self._ways: dict[int, Way] = {}
        self._relations: dict[int, Relation] = {}
        self._tags: dict[str, str] = {}
        self._nodes = array("q")
        self._members: list[Member] = []

    def start(self, element: str, attributes: dict[str, str]) -> None:
        if element == "nd":
            self._add_vertex(attributes)
        elif element == "tag":
            self._tags[attributes["k"]] = attributes.get("v", "")
        elif element == "member":
            self._members.append(Member(attributes["type"], int(attributes["ref"]), attributes.get("role", "")))
        elif element in ("node", "way", "relation"):
            self._open(element, attributes)

    def document(self) -> Document:
        ids = np.array(self._node_ids, np.int64)
        order = np.argsort(ids, kind="stable")
        places = np.vstack([np.reshape(self._places, (-1, 2))[order], [np.nan, np.nan]])
        places[~(np.abs(places) <= (180, 90)).all(axis=1)] = np.nan
        return Document(ids[order], places, self._ways, list(self._relations.values()))

    def _open(self, element: str, attributes: dict[str, str]) -> None:
        self._tags, self._nodes, self._members = {}, array("q"), []
        number = int(attributes["id"])
        if number.bit_length() > 63:
            raise ValueError(f"the id {number} does not fit in 64 bits")
        if attributes.get("action") == "delete" or attributes.get("visible") == "false":
            self.deleted += 1
        elif element == "node":
            self._add_node(number, attributes)
        elif element == "relation":
            self._relations[number] = Relation(number, self._tags, self._members)
        else:
            earlier = self._ways.get(number)
            self.repeated += earlier is not None
            # Overpass repeats a way without its tags when it recurses.
            self._tags.update(earlier.tags if earlier else {})
            self._ways[number] = Way(self._tags, self._nodes)

    def _add_vertex(self, attributes: dict[str, str]) -> None:
        """Overpass's `out geom` puts places here, and in a relation's members gives them no id."""
        if "ref" in attributes:
            self._nodes.append(int(attributes["ref"]))
            if "lat" in attributes:
                self._add_node(self._nodes[-1], attributes)

    def _add_node(self, number: int, attributes: dict[str, str]) -> None:
        if attributes.get("lon") and attributes.get("lat"):
            self._places.extend((float(attributes["lon"]), float(attributes["lat"])))
            self._node_ids.append(number)
