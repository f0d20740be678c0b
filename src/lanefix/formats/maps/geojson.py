"""Reads roads from GeoJSON lines, which meet wherever they share a vertex."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.formats.device_text import head
from lanefix.formats.maps.content import ROAD_KEYS, Lines, Streets, streets_of
from lanefix.formats.maps.properties import id_of, tags_of
from lanefix.formats.reading import Source
from lanefix.formats.text import utf8_lines

_GAP = re.compile(r"\s*")  # Python's \s takes in the record separator of RFC 8142.
_STEPS_PER_DEGREE = 10**7  # Vertices that agree to a centimetre are one node.


class _Road(NamedTuple):
    id: int | None
    tags: dict[str, str]
    vertices: Floats


def recognises(data: bytes) -> bool:
    return head(data).startswith((b"{", b"\x1e{"))


def read(source: Source) -> Streets:
    documents = list(_documents(source))
    if "elements" in documents[0]:
        raise InputError(f"{source.name}: this is Overpass's own JSON, not GeoJSON. Ask Overpass for [out:xml].")
    features = [_object(item) for document in documents for item in _list(document.get("features", [document]))]
    roads = _without_copies([road for feature in features for road in _roads(feature, source)], source)
    if not roads:
        raise InputError(f"{source.name}: holds no LineString or MultiLineString. Export the roads as GeoJSON lines.")
    tags = [road.tags for road in roads]
    if not any(key in road for road in tags for key in ROAD_KEYS):
        source.ledger.assumed(source.name, "every line is a minor road, since none has a `highway` property")
        tags = [road | {"highway": "road"} for road in tags]
    if any(road.id is None for road in roads):
        source.ledger.assumed(source.name, "a line with no whole number for an id has its place in the file, from 1")
    ids = [place if road.id is None else road.id for place, road in enumerate(roads, start=1)]

    lon, lat = _degrees(np.concatenate([road.vertices for road in roads]), documents[0].get("crs"), source)
    column, row = (np.round(angle * _STEPS_PER_DEGREE).astype(np.int64) for angle in (lon, lat + 90))
    node = (column % (360 * _STEPS_PER_DEGREE) << 31) + row
    first = np.cumsum([0, *(len(road.vertices) for road in roads)])
    return streets_of(ids, tags, Lines(first, node, lon, lat), restrictions=())


def _documents(source: Source) -> Iterator[dict[str, Any]]:
    """One collection, or a feature on each line."""
    text, decoder, at = utf8_lines(source).decode(), json.JSONDecoder(), 0
    while (gap := _GAP.match(text, at)) and gap.end() < len(text):
        try:
            document, at = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            place = f"{source.name}, line {error.lineno}"
            raise InputError(f"{place}: the JSON is damaged or cut off ({error.msg}). Export it again.") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{source.name}: the JSON cannot be read ({error}). Export it again.") from error
        yield _object(document)


def _roads(feature: dict[str, Any], source: Source) -> Iterator[_Road]:
    geometry = _object(feature.get("geometry", feature))
    if geometry.get("type") not in ("LineString", "MultiLineString"):
        source.ledger.dropped(source.name, 1, "features that are not lines")
        return
    tags = tags_of(_object(feature.get("properties")))
    coordinates = _list(geometry.get("coordinates"))
    # OSMnx writes a two-way road a second time, backwards, with the same tags.
    step = -1 if tags.get("reversed") == "yes" and tags.get("oneway") == "no" else 1
    for line in [coordinates] if geometry["type"] == "LineString" else coordinates:
        if (vertices := _vertices(line)) is None:
            source.ledger.dropped(source.name, 1, "lines whose coordinates are not two or more pairs of numbers")
        else:
            yield _Road(id_of(tags, feature.get("id")), tags, vertices[::step])


def _vertices(line: Any) -> Floats | None:
    try:
        vertices = np.array([(x, y) for x, y, *_ in line], np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    return vertices if vertices.ndim == 2 and len(vertices) > 1 and np.isfinite(vertices).all() else None


def _without_copies(roads: list[_Road], source: Source) -> list[_Road]:
    distinct: dict[tuple[object, ...], _Road] = {}
    for road in roads:
        highway, course = road.tags.get("highway"), road.vertices.tobytes()
        oneway = road.tags.get("oneway", "yes" if highway == "motorway" else "no")
        if oneway == "no":
            course = min(course, road.vertices[::-1].tobytes())
        distinct.setdefault((course, oneway, highway, road.tags.get("layer")), road)
    source.ledger.dropped(source.name, len(roads) - len(distinct), "second copies of lines")
    return list(distinct.values())


def _degrees(vertices: Floats, crs: object, source: Source) -> tuple[Floats, Floats]:
    """GDAL and GeoPandas still write the `crs` member that RFC 7946 withdrew."""
    x, y = vertices.T
    if name := _object(_object(crs).get("properties")).get("name"):
        import pyproj

        try:
            x, y = pyproj.Transformer.from_crs(str(name), "EPSG:4326", always_xy=True).transform(x, y)
        except pyproj.exceptions.ProjError as error:
            raise InputError(f"{source.name}: unknown crs {name!r}. Export it in WGS84 (EPSG:4326).") from error
    outside = ~((np.abs(x) <= 360) & (np.abs(y) <= 90))
    if outside.any():
        raise InputError(
            f"{source.name}: {vertices[outside.argmax()].tolist()} is not a longitude and a latitude, in that order."
            " Export it in WGS84, as `ogr2ogr -t_srs EPSG:4326` does."
        )
    return np.where(np.abs(x) > 180, x - np.copysign(360, x), x), y


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
