"""Turn restrictions as sequences of banned edges, after the OpenStreetMap wiki's page Relation:restriction."""

from collections.abc import Iterator, Sequence

import numpy as np

from lanefix.core.arrays import Integers
from lanefix.core.ledger import Ledger
from lanefix.formats.maps.content import Relation, Tags
from lanefix.roads.building.graph import Ban, edges_after
from lanefix.roads.building.links import Links
from lanefix.roads.network import WRONG_WAY, Graph

_RULE_KEYS = ("restriction:motorcar", "restriction:motor_vehicle", "restriction:vehicle", "restriction")
_CARS = frozenset(("motorcar", "motor_vehicle", "vehicle"))
_HOURS = frozenset(("day_on", "hour_on", "time", "restriction:conditional"))


def bans_of(
    restrictions: Sequence[Relation], way_ids: Integers, links: Links, graph: Graph, source: str, ledger: Ledger
) -> Iterator[Ban]:
    """`way_ids` gives the id of each link's way."""
    finder = _Finder(way_ids, links, graph)
    for relation in restrictions:
        rule = _rule_for_cars(relation.tags)
        if rule is None:
            ledger.dropped(source, 1, "turn restrictions that do not bind all cars at all hours")
        elif not (paths := finder.paths(relation)):
            ledger.dropped(source, 1, "turn restrictions whose members are missing or describe no one possible turn")
        elif rule.startswith("no_"):
            yield from paths
        else:
            yield from _departures(paths, graph)


def _rule_for_cars(tags: Tags) -> str | None:
    rule = next((tags[key] for key in _RULE_KEYS if key in tags), "")
    exempt = {vehicle.strip() for vehicle in tags.get("except", "").split(";")}
    binds = rule.startswith(("no_", "only_")) and not rule.endswith("_on_red")
    return rule if binds and _CARS.isdisjoint(exempt) and _HOURS.isdisjoint(tags) else None


def _departures(paths: list[Ban], graph: Graph) -> set[Ban]:
    """Every way of starting on one of the only paths allowed, and then leaving them."""
    beginnings = {path[:length] for path in paths for length in range(1, len(path))}
    continued = {(*beginning, edge) for beginning in beginnings for edge in edges_after(graph, beginning[-1])}
    return continued - beginnings - set(paths)


class _Finder:
    """Finds the edges that a relation's ways and node stand for."""

    def __init__(self, way_ids: Integers, links: Links, graph: Graph) -> None:
        self._by_id = np.argsort(way_ids, kind="stable")
        self._ids = way_ids[self._by_id]
        self._links, self._graph = links, graph

    def paths(self, relation: Relation) -> list[Ban]:
        """From each `from` way to each `to` way. A pair that could be joined in several ways is left out."""
        found = []
        for source in relation.ids("way", "from"):
            approaches = [path for edge in self._edges(source) for path in self._through(edge, relation)]
            for target in relation.ids("way", "to"):
                exits = self._edges(target)
                joined = [(*path, edge) for path in approaches for edge in exits if self._meet(path[-1], edge)]
                if len(joined) == 1:
                    found += joined
        return found

    def _through(self, edge: int, relation: Relation) -> list[Ban]:
        """The edge and those of the `via` ways, which may be listed in any order, if it leads to them."""
        if nodes := relation.ids("node", "via"):
            reached = self._links.node_ids[self._graph.head[edge]]
            return [(edge,)] if reached == self._links.merged.get(nodes[0], nodes[0]) else []
        path, remaining = [edge], {via: self._courses(via) for via in relation.ids("way", "via")}
        while remaining:
            onward = [
                (via, course)
                for via, courses in remaining.items()
                for course in courses
                if self._meet(path[-1], course[0])
            ]
            if not onward:
                return []
            via, course = onward[0]
            path += course
            del remaining[via]
        return [tuple(path)]

    def _courses(self, way_id: int) -> list[list[int]]:
        """The way from end to end, in each direction in which it may be driven."""
        edges = self._edges(way_id)
        both = [edge for edge in edges if not edge & 1], [edge for edge in reversed(edges) if edge & 1]
        return [course for course in both if course and all(map(self._meet, course, course[1:]))]

    def _edges(self, way_id: int) -> list[int]:
        if way_id.bit_length() > 63:
            return []
        links = self._by_id[self._ids.searchsorted(way_id) : self._ids.searchsorted(way_id, side="right")].tolist()
        return [edge for link in links for edge in (2 * link, 2 * link + 1) if self._graph.access[edge] != WRONG_WAY]

    def _meet(self, edge: int, following: int) -> bool:
        return bool(self._graph.head[edge] == self._graph.head[following ^ 1])
