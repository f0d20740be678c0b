"""Snapshots of vehicles that can be located only through each other."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lanefix.core.geodesy import offset_m
from lanefix.core.series import column_of
from lanefix.positioning.link_epochs import doubt_m2, rise_m
from lanefix.positioning.link_places import position_rows
from lanefix.ranging.graph import relative_graphs
from lanefix.ranging.measurements import RANGE

_FEWEST_ANCHORS = 3  # fewer leave the mirror image open


def graph_positions(rows: pl.DataFrame, located: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Of the epochs among the `placed_readings` that are not yet `located`, those that a relative graph settles."""
    is_mutual, epoch = pl.col("other_lat").is_null(), ["vehicle", "time"]
    rows = rows.filter(pl.col("kind") == RANGE, pl.col("own_lat").is_null())
    wanted = rows.filter(is_mutual).select(epoch).unique().join(located, on=epoch, how="anti")
    rows = rows.join(wanted, on="time", how="semi").filter(~(is_mutual & pl.col("turned")))
    rows = rows.filter(pl.col("other").filter(~is_mutual).n_unique().over("time") >= _FEWEST_ANCHORS)
    for moment in rows.sort(epoch, maintain_order=True).partition_by("time"):
        for positions in _solved(moment):
            yield positions.join(wanted, on=epoch, how="semi")


def _solved(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    level_m = np.sqrt(np.maximum(column_of(rows, "value") ** 2 - rise_m(rows, "other") ** 2, 0.0))
    sigma_m = np.sqrt(column_of(rows, "sigma") ** 2 + doubt_m2(rows, "other"))
    known = rows.drop_nulls("other_lat").unique("other", maintain_order=True)
    for graph in relative_graphs(rows["vehicle"].to_list(), rows["other"].to_list(), level_m, sigma_m):
        anchors = known.filter(pl.col("other").is_in(graph.nodes))
        if len(anchors) >= _FEWEST_ANCHORS:
            lat, lon = column_of(anchors, "other_lat"), column_of(anchors, "other_lon")
            offsets = np.column_stack(offset_m(lat[:1], lon[:1], lat, lon))
            placed = graph.on_anchors(dict(zip(anchors["other"], offsets, strict=True)))
            settled = placed.firm & ~np.isin(graph.nodes, anchors["other"].to_list())
            if not placed.ambiguous and settled.any():
                names = pl.DataFrame({"vehicle": graph.nodes, "time": rows["time"][0]}).filter(settled)
                heads = names.with_columns(other_lat=lat[0], other_lon=lon[0], own_height_m=pl.lit(None, pl.Float64))
                yield position_rows(heads, placed.places[settled], placed.covariance[settled])
