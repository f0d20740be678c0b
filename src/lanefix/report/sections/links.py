"""How well the readings between vehicles, and to anchors, agree with the trajectories."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lanefix.estimation.robust import REJECTED
from lanefix.report import palette, wording
from lanefix.report.parts import Chart, Key, Row, Section, Table
from lanefix.report.plots import blank_chart
from lanefix.report.scene import Scene
from lanefix.report.sections.tables import MOST_ROWS, Record


class _Kind(NamedTuple):
    label: str
    unit: str
    per_si_unit: float = 1.0


_KINDS = {
    "range": _Kind("Range", " m"),
    "bearing": _Kind("Bearing", "°", math.degrees(1)),
    "closing_speed": _Kind("Doppler", " m/s"),
    "range_difference": _Kind("Time difference", " m"),
    "log_range": _Kind("Signal strength", "%", 100.0),
}
_KEPT = pl.col("residual").filter(~pl.col("discounted"))
_FIGURES = {
    "readings": pl.len(),
    "share": pl.mean("discounted"),
    "median": _KEPT.median(),
    "rms": _KEPT.pow(2).mean().sqrt(),
    "sigma": pl.median("sigma"),
}
_HEADERS = ("Readings", "Discounted", "Median", "RMS", "Sigma")
_BINS, _SHOWN_QUANTILES = 80, (0.002, 0.98)


def links(scene: Scene) -> Section | None:
    readings = scene.links
    if readings is None:
        return None
    lead = (
        f"A reading is discounted, as blocked or faulty, if it kept under {REJECTED:.0%} of its weight. A residual is"
        " the reading less what the trajectories imply, so a blocked range has a positive one. The median and RMS are"
        " of the residuals that were not discounted, and sigma is the error that was expected."
    )
    if unheard := _unheard_anchors(scene, readings):
        lead += f" No vehicle measured {wording.listed(unheard)}."
    blocks = (_by_kind(readings), _histogram(readings), _by_anchor(readings))
    return Section("Links", lead, [block for block in blocks if block is not None])


def _unheard_anchors(scene: Scene, readings: pl.DataFrame) -> list[str]:
    anchors = scene.solution.anchors
    return [] if anchors is None else sorted(set(anchors["anchor"]) - set(readings["other"].unique()))


def _by_kind(readings: pl.DataFrame) -> Table:
    totals = readings.group_by("kind", "to_anchor").agg(**_FIGURES)
    records = totals.sort(pl.col("kind").cast(pl.Enum(list(_KINDS))), "to_anchor").iter_rows(named=True)
    rows = [Row(["Anchors" if record["to_anchor"] else "Vehicles", *_cells(record)]) for record in records]
    return Table(["To", "Kind", *_HEADERS], rows, text_columns=2, caption="By kind")


def _by_anchor(readings: pl.DataFrame) -> Table | None:
    totals = readings.filter("to_anchor").group_by("other", "kind").agg(**_FIGURES).sort("other", "kind")
    if totals.is_empty():
        return None
    caption = "By anchor" + (f" (the {MOST_ROWS:,} busiest of {len(totals):,})" if len(totals) > MOST_ROWS else "")
    busiest = totals.filter(pl.col("readings").rank("ordinal", descending=True) <= MOST_ROWS)
    rows = [Row([record["other"], *_cells(record)]) for record in busiest.iter_rows(named=True)]
    return Table(["Anchor", "Kind", *_HEADERS], rows, text_columns=2, caption=caption)


def _cells(record: Record) -> Sequence[str]:
    kind = _KINDS[record["kind"]]

    def size(name: str, sign: str = "") -> str:
        return wording.number(record[name] and record[name] * kind.per_si_unit, f"{sign}z,.2f", kind.unit)

    counts = f"{record['readings']:,}", f"{record['share']:.1%}"
    return kind.label, *counts, size("median", "+"), size("rms"), size("sigma")


def _histogram(readings: pl.DataFrame) -> Chart | None:
    """Of the commonest kind. The wildest residuals go in the end bins, or they would squeeze the rest into one."""
    known = readings.drop_nulls("residual")
    if known.is_empty():
        return None
    name = known["kind"].mode().sort()[0]
    kind, own = _KINDS[name], known.filter(kind=name)
    residuals = kind.per_si_unit * own["residual"].to_numpy()
    residuals = residuals.clip(*np.quantile(residuals, _SHOWN_QUANTILES))
    every, edges = np.histogram(residuals, _BINS)
    discounted, _ = np.histogram(residuals[own["discounted"].to_numpy()], edges)
    plot = blank_chart()
    plot.y_range.update(start=0)
    keys = Key("Kept", palette.ANCHOR, "square"), Key("Discounted", palette.REJECTED, "square")
    for key, bottom, top in zip(keys, (discounted, np.zeros_like(every)), (every, discounted), strict=True):
        plot.quad(edges[:-1], edges[1:], top, bottom, color=key.colour, line_color=None)
    return Chart(f"{kind.label}: readings by residual ({kind.unit.strip()}), the rest in the end bars", plot, keys)
