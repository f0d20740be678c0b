"""The roads that the chosen vehicle was matched to."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from bokeh.plotting import figure

from lanefix.report import palette
from lanefix.report.parts import Key, Layer
from lanefix.report.plots import CLOSE_BY, FROM_AFAR, add_tooltip
from lanefix.report.scene import Scene
from lanefix.report.streets import OFF_THE_MAP, SURE, UNSURE

_STREETS_BUDGET = 3_000
_KEYS = (
    Key(SURE, palette.ROUTE, "band"),
    Key(UNSURE, palette.DOUBTFUL, "dashes"),
    Key(OFF_THE_MAP, palette.OFF_MAP, "dashes"),
)
_STYLES: dict[str, dict[str, Any]] = {
    SURE: {"line_width": 7},
    UNSURE: {"line_width": 9, "line_dash": [10, 4]},
    OFF_THE_MAP: {"line_width": 13, "line_dash": [3, 4]},
}
_TOOLTIP = {"Street": "@street", "Probability": "@probability{0%}", "Entered": "@start{%F %T} UTC"}


def route(scene: Scene, plot: figure) -> Iterator[Layer]:
    if scene.streets is None:
        return
    drawn = _drawn(scene, scene.streets)
    for key in _KEYS:
        if len(own := drawn.filter(kind=key.label)):
            source = scene.source(own, "x", "y", "street", "probability", "start")
            lines = plot.multi_line("x", "y", source=source, color=key.colour, line_join="round", **_STYLES[key.label])
            lines.update(name=key.label, level="underlay")  # below the lane markings
            renderers = [lines]
            if key.label == SURE:  # Among lanes, a band along the road's middle would pass for the lane driven.
                thin = plot.multi_line("x", "y", source=source, color=key.colour, line_width=2, level="underlay")
                lines.tags, thin.tags = [FROM_AFAR], [CLOSE_BY]
                renderers.append(thin)
            add_tooltip(plot, renderers, _TOOLTIP)
            yield Layer(key, renderers)


def _drawn(scene: Scene, streets: pl.DataFrame) -> pl.DataFrame:
    """With the lists `x` and `y`. Of too many, those that deserve a look come first, and then the longest."""
    if len(streets) > _STREETS_BUDGET:
        scene.notes.append(f"{_STREETS_BUDGET:,} of {len(streets):,} stretches of the route")
        worth = pl.struct(pl.col("kind") != SURE, "length_m")
        streets = streets.filter(worth.rank("ordinal", descending=True) <= _STREETS_BUDGET)
    # Numbered as trips, so that thinning keeps the ends of each.
    vertices = scene.project(streets.select("lon", "lat").with_row_index("trip").explode("lon", "lat"))
    lines = scene.thin_path(vertices, "bends of the route").group_by("trip", maintain_order=True).agg("x", "y")
    return streets.hstack(lines.drop("trip"))
