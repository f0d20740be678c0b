"""Reads tables with a whole line in each row: a list of positions, or a LINESTRING in well-known text."""

from collections.abc import Mapping

import polars as pl

from lanefix.formats.device_fixes import no_times
from lanefix.formats.reading import Source
from lanefix.formats.tabular.headers import Match, has_position

_LINE = r"(?i)^\s*(\[\s*[\[(]|(SRID=4326;)?(multi)?linestring)"
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_VERTEX = rf"[\[(]\s*{_NUMBER}\s*,\s*{_NUMBER}|[(,]\s*{_NUMBER}\s+{_NUMBER}"
_WELL_KNOWN_VERTEX = r"^[(,]([^,]*)$"
_SAMPLE_ROWS = 200


def holds_lines(raw: pl.DataFrame, matches: Mapping[str, list[Match]]) -> bool:
    if "lat_lon" not in matches or has_position(matches.keys() - {"lat_lon"}):
        return False
    return bool(raw[matches["lat_lon"][0].header].head(_SAMPLE_ROWS).cast(pl.String).str.contains(_LINE).any())


def vertex_cells(raw: pl.DataFrame, matches: Mapping[str, list[Match]], source: Source) -> dict[str, pl.Series]:
    """A row for each vertex, with each line as a trip. A line's time or speed describes the whole, so is left out."""
    if source.needs_times:
        raise no_times(source)
    cells = {name: raw[matches[name][0].header] for name in ("lat_lon", "vehicle", "id") if name in matches}
    lines = pl.DataFrame(cells).with_columns(pl.col("lat_lon").str.extract_all(_VERTEX)).with_row_index("trip")
    drawn = lines.filter(pl.col("lat_lon").list.len() > 0)
    source.ledger.dropped(source.name, len(lines) - len(drawn), "rows whose line has no positions")
    vertices = drawn.explode("lat_lon").with_columns(pl.col("lat_lon").str.replace(_WELL_KNOWN_VERTEX, "POINT (${1})"))
    return {"trip": vertices["trip"]} | {name: vertices[name].rename(own.name) for name, own in cells.items()}
