"""What the receivers reported, or what each epoch of their raw measurements gave alone."""

from collections.abc import Iterator

import polars as pl
from bokeh.plotting import figure

from lanefix.report import palette
from lanefix.report.parts import Key, Layer
from lanefix.report.plots import add_tooltip
from lanefix.report.scene import Scene

REASONS = {
    "frozen": "Repeats a position while the vehicle moves on",
    "stray": "Too far from the other fixes to be driven to",
    "outlier": "Contradicted by the rest of the drive",
    "outclassed": "It comes between much more accurate fixes",
    "late": "Received too late to be used",
}
_REJECTED_BUDGET = 5_000


def used(scene: Scene, plot: figure) -> Iterator[Layer]:
    if scene.findings.mode == "snapshot" or scene.solution.fixes.is_empty():
        return
    fixes = scene.thin(_placed(scene, pl.col("verdict") == "used"), scene.fixes_are, ["apart_m"])
    dots = plot.scatter("x", "y", source=scene.source(fixes, "x", "y"), size=3, color=palette.FIXES, line_color=None)
    yield Layer(Key(scene.fixes_are.capitalize(), palette.FIXES, "dot"), [dots])


def rejected(scene: Scene, plot: figure) -> Iterator[Layer]:
    fixes = scene.thin(_placed(scene, pl.col("verdict") != "used"), "rejected fixes", ["apart_m"], _REJECTED_BUDGET)
    if fixes.is_empty():
        return
    fixes = fixes.with_columns(reason=pl.col("verdict").cast(pl.String).replace(REASONS))
    source = scene.source(fixes, "x", "y", "time", "reason")
    crosses = plot.scatter("x", "y", source=source, marker="x", size=9, color=palette.REJECTED, line_width=1.5)
    crosses.name = "rejected"
    add_tooltip(plot, [crosses], {"Rejected": "@reason", "Time": "@time{%F %T} UTC"})
    yield Layer(Key(f"Rejected {scene.fixes_are}", palette.REJECTED, "cross"), [crosses])


def _placed(scene: Scene, wanted: pl.Expr) -> pl.DataFrame:
    """With each fix's distance from the trajectory, by which thinning keeps the wildest."""
    track = scene.project(scene.solution.table.select("vehicle", "time", "lat", "lon"))
    fixes = scene.project(scene.solution.fixes.filter(wanted))
    both = fixes.join_asof(track, on="time", by="vehicle", strategy="nearest", check_sortedness=False)
    apart = ((pl.col("x") - pl.col("x_right")) ** 2 + (pl.col("y") - pl.col("y_right")) ** 2).sqrt()
    return both.select(*fixes.columns, apart_m=apart * pl.col("ground_m"))
