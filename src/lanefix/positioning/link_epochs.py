"""Readings of distance, gathered into epochs and given the places of their far ends."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats, Integers
from lanefix.core.geodesy import offset_m
from lanefix.core.series import column_of
from lanefix.positioning.link_places import anchor_places, places_at
from lanefix.ranging.descent import Links
from lanefix.ranging.learning.episodes import Episodes
from lanefix.ranging.learning.offers import Offers
from lanefix.ranging.measurements import LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.multilateration import DISTANCE_KINDS, edges_of

ROUND_S = 0.02  # a radio polls its anchors one after another, and a car moves half a metre in this time


def placed_readings(
    readings: pl.DataFrame, anchors: pl.DataFrame | None, fixes: pl.DataFrame, height_m: float | None
) -> pl.DataFrame:
    """The readings of distance in a `link_readings` table, once for each end that is a vehicle, by vehicle and time.

    `time` becomes that of the epoch. `turned` marks the copy for the far end. The places of `fix_places` or of the
    anchors are added as own_lat, other_lat, reference_lat and so on, null where unknown.
    """
    surveyed = anchor_places(anchors)
    rows = readings.filter(pl.col("kind").is_in(DISTANCE_KINDS)).with_columns(turned=False)
    vehicles = pl.concat([readings["vehicle"], fixes["vehicle"]]).unique()
    turned = rows.filter(pl.col("kind") != RANGE_DIFFERENCE, pl.col("other").is_in(vehicles.implode()))
    rows = pl.concat([rows, turned.with_columns(vehicle="other", other="vehicle", turned=True)])
    rows = rows.filter(~pl.col("vehicle").is_in(surveyed["anchor"].implode()))
    rows = _in_rounds(rows.sort("vehicle", "time", maintain_order=True)).sort("time", maintain_order=True)
    for role, name in ("own", "vehicle"), ("other", "other"), ("reference", "reference"):
        rows = rows.hstack(places_at(rows.select("time", vehicle=name), surveyed, fixes).rename(f"{role}_{{}}".format))
    if height_m is not None:
        rows = rows.with_columns(own_height_m=height_m, own_variance_up=0.0)
    return rows.sort("vehicle", "time", maintain_order=True)


def _in_rounds(rows: pl.DataFrame) -> pl.DataFrame:
    """A brief burst of one vehicle's readings takes the time of its last. A steady stream is left as it is."""
    time = pl.col("time")
    begins = (time.diff() > ROUND_S / 2) | (pl.col("vehicle") != pl.col("vehicle").shift())
    ended = pl.when(time.max() - time.min() <= ROUND_S).then(time.max()).otherwise(time)
    return rows.with_columns(ended.over(begins.fill_null(True).cum_sum()).alias("time"))


def has_known_ends() -> pl.Expr:
    is_referred = (pl.col("kind") != RANGE_DIFFERENCE) | pl.col("reference_lat").is_not_null()
    return pl.col("other_lat").is_not_null() & is_referred


def rise_m(rows: pl.DataFrame, role: str) -> Floats:
    """Of an anchor above the observer. Other vehicles, and ends with a height unknown, are taken to be level."""
    rise = pl.when(pl.col(f"{role}_variance_east") == 0).then(pl.col(f"{role}_height_m") - pl.col("own_height_m"))
    return rows.select(rise.fill_null(0.0)).to_series().to_numpy()


def doubt_m2(rows: pl.DataFrame, role: str) -> Floats:
    """What the uncertain place of an end adds to the variance of a range."""
    return np.nan_to_num(column_of(rows, f"{role}_variance_east") + column_of(rows, f"{role}_variance_north")) / 2


def height_doubt_m2(rows: pl.DataFrame) -> Floats:
    """What the observer's uncertain height adds to the variance of a range, which is most beneath an anchor."""
    rise, variance = rise_m(rows, "other"), np.nan_to_num(column_of(rows, "own_variance_up"))
    steepness = (rise**2 + variance) / np.maximum(column_of(rows, "value") ** 2, 1.0)
    return np.where((rows["kind"].to_numpy() == RANGE) & (rise != 0), variance * np.minimum(steepness, 1.0), 0.0)


class Epochs(NamedTuple):
    """Placed readings with known ends, in metres from each epoch's first `other`, whose row is in `heads`."""

    links: Links
    edges: Integers
    heads: pl.DataFrame

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        epoch = rows.select(pl.struct("vehicle", "time").rle_id()).to_series().to_numpy().astype(np.int64)
        edges = edges_of(epoch)
        origin = column_of(rows, "other_lat")[edges[epoch]], column_of(rows, "other_lon")[edges[epoch]]

        def ends(role: str) -> Floats:
            east, north = offset_m(*origin, column_of(rows, f"{role}_lat"), column_of(rows, f"{role}_lon"))
            return np.column_stack([east, north, rise_m(rows, role)])

        kind, value = rows["kind"].to_numpy().astype(np.int64), column_of(rows, "value")
        per_metre = np.exp(-np.where(kind == LOG_RANGE, value, 0.0))
        doubt = (doubt_m2(rows, "other") + doubt_m2(rows, "reference") + height_doubt_m2(rows)) * per_metre**2
        sigma = np.sqrt(column_of(rows, "sigma") ** 2 + doubt)
        return cls(Links(kind, value, sigma, ends("other"), ends("reference")), edges, rows[edges[:-1]])


def episodes_of(rows: pl.DataFrame) -> Episodes:
    """Placed readings with known ends, for the learner."""
    epochs = Epochs.of(rows)
    return Episodes(
        epochs.links, column_of(rows, "scattered_db"), Offers.of(rows), np.full((len(epochs.heads), 2), np.nan)
    )
