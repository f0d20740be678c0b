"""Cleans and joins tables of anchors: the fixed, surveyed ends of links."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.geodesy import offset_m
from lanefix.core.tables import ANCHORS
from lanefix.formats.cleaning.values import blank_impossible, clean_positions, drop
from lanefix.formats.cleaning.vehicles import Part
from lanefix.formats.reading import Source

_SAME_PLACE_M = 0.1  # Degrees that are rounded to six decimals move by up to 0.08 m.


def clean_anchors(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """The rows that have a name and a place."""
    table = table.filter(pl.any_horizontal(pl.col("anchor") != "", pl.exclude("anchor").is_not_null()))
    table = drop(table, (table["anchor"] == "").to_numpy(), "anchors without a name", source)
    return blank_impossible(clean_positions(table, source), source)


def merge_anchors(parts: Sequence[Part]) -> pl.DataFrame | None:
    """One row for each anchor, sorted by name."""
    if not parts:
        return None
    table = pl.concat([part.table.with_columns(input=number) for number, part in enumerate(parts)], how="diagonal")
    columns = [name for name in (*ANCHORS.needs, *ANCHORS.may_have) if name in table and table[name].count()]
    agreed = table.select(pl.col(*columns, "input").drop_nulls().first().over("anchor"))
    _refuse_two_places(table, agreed, parts)
    first = table["anchor"].is_first_distinct()
    for part, count in zip(parts, np.bincount(table["input"].filter(~first).to_numpy()), strict=False):
        part.source.ledger.dropped(part.source.name, count, "anchors that were already given")
    return agreed.filter(first).select(columns).sort("anchor")


def _refuse_two_places(table: pl.DataFrame, agreed: pl.DataFrame, parts: Sequence[Part]) -> None:
    east, north = offset_m(*(each[name].to_numpy() for each in (table, agreed) for name in ("lat", "lon")))
    up = (table["height_m"] - agreed["height_m"]).fill_null(0).to_numpy() if "height_m" in agreed else 0.0
    apart_m = np.sqrt(east**2 + north**2 + up**2)
    if apart_m[row := int(apart_m.argmax())] > _SAME_PLACE_M:
        files = " and ".join(dict.fromkeys(parts[each["input"][row]].source.name for each in (agreed, table)))
        raise InputError(
            f"{files}: anchor {table['anchor'][row]!r} is in two places {apart_m[row]:,.1f} m apart. Keep one of them, "
            "or name them differently. The places of something that moves need `vehicle` in place of `anchor`."
        )
