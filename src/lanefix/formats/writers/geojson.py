"""Trajectories as GeoJSON: a line feature for each trip, then a point feature with every column for each row."""

from typing import BinaryIO

import polars as pl

from lanefix.formats.writers.lines import on, vertices
from lanefix.formats.writers.spelling import write_rows

COLLECTION_START, COLLECTION_END = b'{"type":"FeatureCollection","features":[\n', b"]}\n"
_POSITION = pl.format("[{},{}]", "lon", "lat")


def write_geojson(table: pl.DataFrame, file: BinaryIO) -> None:
    file.write(COLLECTION_START)
    write_rows(
        vertices(table),
        file,
        on("opens_trip", feature_start(pl.lit("MultiLineString"), ["vehicle", "trip", "start", "end"]) + "["),
        on("opens_line", "["),
        _POSITION,
        on("closes_line", "]"),
        on("closes_trip", "]}}"),
        pl.lit(","),
    )
    write_rows(
        table.with_columns(has_next=pl.int_range(pl.len()) + 1 < pl.len()),
        file,
        feature_start(pl.lit("Point"), [name for name in table.columns if name not in ("lat", "lon")]),
        _POSITION + "}}",
        on("has_next", ","),
    )
    file.write(COLLECTION_END)


def feature_start(geometry: str | pl.Expr, properties: list[str]) -> pl.Expr:
    """A feature, up to where its coordinates go. `geometry` gives its type."""
    return pl.concat_str(
        pl.lit('{"type":"Feature","properties":'),
        pl.struct(properties).struct.json_encode(),
        pl.lit(',"geometry":{"type":"'),
        geometry,
        pl.lit('","coordinates":'),
    )
