"""Finds the lanelets in a Lanelet2 map, which is OpenStreetMap XML with a relation for each stretch of lane."""

import numpy as np

from lanefix.core.errors import InputError
from lanefix.formats.maps.content import Border, Lanelet, Relation
from lanefix.formats.maps.osm_xml import Document
from lanefix.formats.reading import Source


def recognises(document: Document) -> bool:
    return any(map(_is_lanelet, document.relations))


def lanelets(document: Document, source: Source) -> list[Lanelet]:
    if not document.node_ids.size:
        raise InputError(
            f"{source.name}: the nodes have no lat and lon, so the map has no place on Earth."
            " Export it with geographic coordinates, not local_x and local_y alone."
        )
    found = []
    for relation in filter(_is_lanelet, document.relations):
        left, right = (_border(document, relation, side) for side in ("left", "right"))
        if left and right:
            found.append(Lanelet(relation.id, relation.tags, left, right))
        else:
            source.ledger.dropped(source.name, 1, "lanelets that lack a whole left or right border")
    return found


def _is_lanelet(relation: Relation) -> bool:
    return relation.tags.get("type") == "lanelet"


def _border(document: Document, lanelet: Relation, side: str) -> Border | None:
    ids = lanelet.ids("way", side)
    if len(ids) != 1 or ids[0] not in document.ways:
        return None
    _, nodes, lon, lat = document.lines([document.ways[ids[0]]])
    has_length = np.diff(lon).any() or np.diff(lat).any()
    return Border(tuple(nodes.tolist()), lon, lat) if has_length and np.isfinite(lon).all() else None
