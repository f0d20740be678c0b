"""The anchors, and what the chosen vehicle measured of them and of other vehicles."""

import math
from collections.abc import Iterator

import polars as pl
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure

from lanefix.report import palette
from lanefix.report.parts import Key, Layer
from lanefix.report.plots import add_tooltip
from lanefix.report.scene import Scene

_LINKS_BUDGET, _ANCHORS_BUDGET = 30_000, 5_000
_ENDS = ("x", "y", "to_x", "to_y")
_REVERSED = {"vehicle": "other", "lat": "other_lat", "lon": "other_lon"}


def anchors(scene: Scene, plot: figure) -> Iterator[Layer]:
    table = scene.solution.anchors
    if table is None or table.is_empty():
        return
    if len(table) > _ANCHORS_BUDGET:
        scene.notes.append(f"{_ANCHORS_BUDGET:,} of {len(table):,} anchors, those in use first")
        used = [] if scene.links is None else scene.links["other"].unique().to_list()
        table = table.sort(~pl.col("anchor").is_in(used), maintain_order=True).head(_ANCHORS_BUDGET)
    source = ColumnDataSource(scene.project(table).select("anchor", "x", "y").to_dict(as_series=False))
    masts = plot.scatter("x", "y", source=source, marker="triangle", size=14, color=palette.ANCHOR, line_color="white")
    masts.name = "anchors"
    add_tooltip(plot, [masts], {"Anchor": "@anchor"})
    yield Layer(Key("Anchors", palette.ANCHOR, "triangle"), [masts])


def links(scene: Scene, plot: figure) -> Iterator[Layer]:
    """`templates/links.js` picks the rows to draw. They follow the pointer, so they are on the overlay."""
    if scene.links is None or (sampled := _sampled(scene, scene.links)).is_empty():
        return
    far = scene.project(sampled.select(lat="other_lat", lon="other_lon")).select(to_x="x", to_y="y")
    every = scene.source(scene.project(sampled).hstack(far), "time", "moment", "discounted", *_ENDS)
    every.name = "links"
    for key in (Key("Links", palette.ANCHOR, "line"), Key("Discounted links", palette.REJECTED, "dashes")):
        # Only what a plot refers to reaches the page, and a tag is enough.
        shown = ColumnDataSource({end: [] for end in _ENDS}, name=f"shown {key.label.lower()}", tags=[every])
        lines = plot.segment(*_ENDS, source=shown, level="overlay", color=key.colour, line_alpha=0.8)
        lines.glyph.update(line_dash=[5, 4] if key.shape == "dashes" else [], line_width=1.25)
        ends = plot.scatter("to_x", "to_y", source=shown, level="overlay", color=key.colour, size=4)
        yield Layer(key, [lines, ends])


def _sampled(scene: Scene, readings: pl.DataFrame) -> pl.DataFrame:
    """One reading a second of each link, as both of its ends see it. A `moment` is one vehicle's second."""
    places = (*_REVERSED, *_REVERSED.values())
    own = readings.select("time", "discounted", *places, second=pl.col("time").dt.epoch("s")).drop_nulls()
    turned = own.rename(_REVERSED | {theirs: ours for ours, theirs in _REVERSED.items()})
    both = pl.concat([own, turned], how="diagonal").filter(pl.col("vehicle").is_in(scene.vehicles))
    both = both.sort("vehicle", "time", ~pl.col("discounted"))
    both = both.unique(("vehicle", "other", "second"), keep="first", maintain_order=True)
    both = both.with_columns(moment=pl.struct("vehicle", "second").rle_id().cast(pl.Int32))
    if (stride := math.ceil(len(both) / _LINKS_BUDGET)) <= 1:
        return both
    scene.notes.append(f"the links of one second in {stride:,}")
    return both.filter(pl.col("moment") % stride == 0)
