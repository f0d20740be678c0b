"""Routes, a leg a row, as GeoJSON features or as tables with the line in well-known text."""

from typing import BinaryIO

import polars as pl

from lanefix.formats.writers.geojson import COLLECTION_END, COLLECTION_START, feature_start
from lanefix.formats.writers.lines import cut_at_antimeridian, on
from lanefix.formats.writers.spelling import rounded, write_rows
from lanefix.formats.writers.tables import write_csv, write_parquet


def write_route_geojson(legs: pl.DataFrame, file: BinaryIO) -> None:
    properties = [name for name in legs.columns if name not in ("lat", "lon")]
    file.write(COLLECTION_START)
    write_rows(
        legs.select(properties).hstack(_lines(legs, "[{},{}]", "[", "]")),
        file,
        feature_start("type", properties),
        pl.col("coordinates") + "}}",
        on("has_next", ","),
    )
    file.write(COLLECTION_END)


def write_route_csv(legs: pl.DataFrame, file: BinaryIO) -> None:
    write_csv(_with_well_known_text(legs), file)


def write_route_parquet(legs: pl.DataFrame, file: BinaryIO) -> None:
    write_parquet(_with_well_known_text(legs), file)


def _with_well_known_text(legs: pl.DataFrame) -> pl.DataFrame:
    text = pl.format("{} {}", pl.col("type").str.to_uppercase(), "coordinates")
    return legs.drop("lat", "lon").hstack(_lines(legs, "{} {}", "(", ")").select(wkt=text))


def _lines(legs: pl.DataFrame, position: str, opening: str, closing: str) -> pl.DataFrame:
    """Each leg's `coordinates` as text, and its `type`: several lines if it crosses the antimeridian."""
    # Each leg is drawn as a trip of its own would be.
    points = cut_at_antimeridian(legs.select("vehicle", "lat", "lon").with_row_index("trip").explode("lat", "lon"))
    spelled = on("opens_line", opening), pl.format(position, rounded("lon"), rounded("lat")), on("closes_line", closing)
    points = points.select("trip", "opens_line", text=pl.concat_str(spelled, ignore_nulls=True))
    lines = points.group_by("trip", maintain_order=True).agg(pl.col("text").str.join(","), pl.sum("opens_line"))
    is_cut = pl.col("opens_line") > 1
    return lines.select(
        type=pl.when(is_cut).then(pl.lit("MultiLineString")).otherwise(pl.lit("LineString")),
        coordinates=pl.when(is_cut).then(opening + pl.col("text") + closing).otherwise("text"),
        has_next=pl.col("trip") + 1 < pl.len(),
    )
