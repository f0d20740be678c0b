"""Reads GeoJSON points, and lines with a time for each vertex. Where no times are needed, any line will do."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from lanefix.core.errors import InputError
from lanefix.formats.device_fixes import no_fix, no_times
from lanefix.formats.device_text import head
from lanefix.formats.limits import MAX_NESTING
from lanefix.formats.reading import Reader, Source
from lanefix.formats.tabular.columns import interpret
from lanefix.formats.tabular.headers import has_time, match_headers
from lanefix.formats.text import utf8_lines

Row = dict[str, str]

_SIGNATURE = re.compile(rb'"type"\s*:\s*"Feature|"features"\s*:\s*\[')
_COLLECTION = re.compile(r'"features"\s*:\s*\[')
_BETWEEN_FEATURES = re.compile(r"[\s,]*")  # Python's \s takes in the record separator of RFC 8142.
_AXES = ("lon", "lat", "height")
_VERTEX_TIMES = ("coordTimes", "times", "timestamps", "time")
_UNUSED = "features that are neither points nor lines with a time for each vertex"
_MOST_PROPERTIES = 200
_ROWS_AT_ONCE = 20_000  # Bounds how many are held as Python objects.

# Numbers stay text, so that they are read just as a table's cells are.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def recognises(data: bytes) -> bool:
    start = head(data)
    return start.startswith((b"{", b"\x1e{")) and bool(_SIGNATURE.search(start))


def read(source: Source) -> pl.DataFrame:
    drawn: list[list[Row]] = []
    cells = _cells((row for feature in _features(source) for row in _rows(feature, source, drawn)), source)
    if drawn and not has_time(match_headers(cells.columns, source.options.columns)):
        source.ledger.dropped(source.name, len(cells), "points beside the lines")
        cells = _cells((row | {"trip": str(number)} for number, line in enumerate(drawn) for row in line), source)
    else:
        source.ledger.dropped(source.name, len(drawn), _UNUSED)
    if cells.is_empty():
        raise no_times(source) if source.needs_times else no_fix(source)
    return interpret(cells, source)


def _cells(rows: Iterator[Row], source: Source) -> pl.DataFrame:
    names: list[str] = []
    tables = []
    while batch := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        names = list(dict.fromkeys(itertools.chain(names, *batch)))[:_MOST_PROPERTIES]
        try:
            tables.append(
                pl.DataFrame([pl.Series(name, [row.get(name) for row in batch], pl.String) for name in names])
            )
        except UnicodeError as error:
            raise InputError(f"{source.name}: a \\u escape names no character. Export the file again.") from error
    return pl.concat(tables, how="diagonal") if tables else pl.DataFrame()


def _features(source: Source) -> Iterator[object]:
    """The features of a collection, or of a file with one a line. Decoding them singly saves a cut-off file."""
    text = utf8_lines(source).decode()
    at = collection.end() if (collection := _COLLECTION.search(text)) else 0
    while (gap := _BETWEEN_FEATURES.match(text, at)) and (start := gap.end()) < len(text) and text[start] != "]":
        try:
            feature, at = _DECODER.raw_decode(text, start)
        except RecursionError as error:
            raise _too_deep(source) from error
        except json.JSONDecodeError as error:
            if text.find('"Feature"', error.pos) >= 0:
                raise InputError(f"{source.name}, line {error.lineno}: not JSON ({error.msg}). Repair it.") from error
            source.ledger.dropped(source.name, 1, "feature cut off at the end of the file")
            return
        if text.count("[", start, at) + text.count("{", start, at) > MAX_NESTING:
            _check_nesting(feature, source)
        yield feature


def _check_nesting(feature: object, source: Source) -> None:
    level = [feature]
    for _ in range(MAX_NESTING):
        level = [item for value in level for item in (value.values() if isinstance(value, dict) else _list(value))]
    if level:
        raise _too_deep(source)


def _too_deep(source: Source) -> InputError:
    return InputError(f"{source.name}: JSON nested over {MAX_NESTING} levels deep. Export it again.")


def _rows(feature: object, source: Source, drawn: list[list[Row]]) -> Iterator[Row]:
    """Lines without times go to `drawn` instead, if the source may use them."""
    geometry, properties = (_object(_object(feature).get(member)) for member in ("geometry", "properties"))
    coordinates = _list(geometry.get("coordinates"))
    cells = {name: str(value) for name, value in properties.items() if isinstance(value, str | bool)}
    if geometry.get("type") == "Point":
        yield _position(coordinates) | cells | _position(coordinates[:2])
        return

    per_vertex = properties | _object(properties.get("coordinateProperties"))
    times = next((found for name in _VERTEX_TIMES if (found := _list(per_vertex.get(name)))), [])
    lines = [coordinates]
    if geometry.get("type") == "MultiLineString":
        lines = [_list(line) for line in coordinates]
        times = [time for part in times for time in _list(part) or [part]]
    # A line's other properties, such as a speed, describe the whole of it.
    named_by = match_headers(list(cells), source.options.columns).get("vehicle", [])
    vehicle = {match.header: cells[match.header] for match in named_by}
    if times and len(times) == sum(map(len, lines)):
        for vertex, time in zip(itertools.chain(*lines), times, strict=True):
            yield vehicle | _position(_list(vertex)) | {"time": time if isinstance(time, str) else ""}
    elif geometry.get("type") in ("LineString", "MultiLineString") and not source.needs_times:
        drawn += [[vehicle | _position(_list(vertex)) for vertex in line] for line in lines]
    else:
        source.ledger.dropped(source.name, 1, _UNUSED)


def _position(coordinates: list[Any]) -> Row:
    return {axis: value for axis, value in zip(_AXES, coordinates, strict=False) if isinstance(value, str)}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


READER = Reader("GeoJSON", recognises, read)
