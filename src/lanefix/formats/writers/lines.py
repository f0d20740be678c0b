"""Trips as lines that a flat map draws correctly: cut at the antimeridian, as RFC 7946 section 3.1.9 asks."""

import numpy as np
import polars as pl

from lanefix.core.geodesy import wrap_degrees


def with_breaks(table: pl.DataFrame) -> pl.DataFrame:
    """Adds the flags `opens_X` and `closes_X`, for X in vehicle, trip and line, which nest in that order."""
    vehicle = pl.col("vehicle").ne_missing(pl.col("vehicle").shift())
    trip = vehicle | pl.col("trip").ne_missing(pl.col("trip").shift())
    line = trip | (pl.col("lon").diff().abs() > 180)
    return table.with_columns(opens_vehicle=vehicle, opens_trip=trip, opens_line=line).with_columns(
        pl.col(f"opens_{unit}").shift(-1, fill_value=True).alias(f"closes_{unit}")
        for unit in ("vehicle", "trip", "line")
    )


def vertices(table: pl.DataFrame) -> pl.DataFrame:
    """A trajectory's `cut_at_antimeridian`, where each trip's first point has the trip's `start` and `end` times."""
    time, points = pl.col("time"), cut_at_antimeridian(table.select("vehicle", "trip", "time", "lat", "lon"))
    span = {"start": on("opens_trip", time), "end": on("opens_trip", on("closes_trip", time).backward_fill())}
    return points.with_columns(**span).drop("time")


def cut_at_antimeridian(table: pl.DataFrame) -> pl.DataFrame:
    """The points to draw, with the flags of `with_breaks`. Each line has two or more.

    A line that meets the antimeridian ends on it, and the next starts there.
    """
    flagged = with_breaks(table)
    crosses = (flagged["closes_line"] & ~flagged["closes_trip"]).to_numpy()
    alone = (flagged["opens_trip"] & flagged["closes_trip"]).to_numpy()
    copies = 1 + 2 * crosses + alone
    points = table[np.repeat(np.arange(table.height), copies)]

    lat, lon = points["lat"].to_numpy(writable=True), points["lon"].to_numpy(writable=True)
    after = np.cumsum(copies)[crosses]
    before = after - 3
    edge = np.copysign(180.0, lon[before])
    step = wrap_degrees(lon[after] - lon[before])
    share = np.divide(edge - lon[before], step, out=np.zeros(len(step)), where=step != 0)
    lat[before + 1] = lat[before + 2] = lat[before] + share * (lat[after] - lat[before])
    lon[before + 1], lon[before + 2] = edge, -edge
    return with_breaks(points.with_columns(lat=lat, lon=lon))


def on(flag: str, text: str | pl.Expr) -> pl.Expr:
    """`text` in the rows where the flag is set, and null in the others."""
    return pl.when(pl.col(flag)).then(pl.lit(text) if isinstance(text, str) else text)
