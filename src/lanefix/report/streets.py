"""A route as people tell it: street by street."""

import polars as pl

from lanefix.roads.route import DOUBTFUL

SURE, UNSURE, OFF_THE_MAP = "Route", "Doubtful route", "Off the map"


def streets(legs: pl.DataFrame) -> pl.DataFrame:
    """Joins the legs that follow one another along one street, and are alike in `kind`.

    vehicle, trip, kind, street, start, end, length_m, probability (the least), wrong_way, and the lists lon and lat.
    """
    kind = pl.when("off_map").then(pl.lit(OFF_THE_MAP)).when(pl.col("probability") < DOUBTFUL).then(pl.lit(UNSURE))
    street = pl.when("off_map").then(pl.lit("No mapped road")).otherwise(pl.col("name").fill_null("Unnamed road"))
    named = legs.with_columns(kind=kind.otherwise(pl.lit(SURE)), street=street)
    alike = ("vehicle", "trip", "kind", "street", "wrong_way")
    runs = named.group_by(pl.struct(alike).rle_id().alias("run"), maintain_order=True)
    totals = pl.sum("length_m"), pl.min("probability"), pl.col("lon", "lat").explode()
    return runs.agg(pl.first(*alike), *totals, start=pl.first("entered"), end=pl.last("left")).drop("run")
