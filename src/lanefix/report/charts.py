"""Whole charts of plain numbers, which need no script of the page's own."""

from collections.abc import Mapping

import numpy as np
from bokeh.models import FactorRange
from numpy.typing import ArrayLike

from lanefix.report import palette, wording
from lanefix.report.parts import Chart, Key
from lanefix.report.plots import blank_chart

_BAR_PX, _FRAME_PX = 26, 60
_ROOM_FOR_LABELS = 1.12


def line_chart(title: str, x: ArrayLike, series: Mapping[str, ArrayLike]) -> Chart:
    """A line for each of `series`, by its label, above zero. `title` names both axes and their units."""
    plot = blank_chart()
    plot.y_range.update(start=0)
    keys = [Key(label, palette.SERIES[number], "line") for number, label in enumerate(series)]
    for key, values in zip(keys, series.values(), strict=True):
        plot.line(np.asarray(x), np.asarray(values), color=key.colour, line_width=2, line_join="round")
    return Chart(title, plot, keys)


def bar_chart(title: str, values: Mapping[str, float], unit: str = "") -> Chart:
    """A bar for each positive value, by its label, from the top down."""
    labels, lengths = list(values), list(values.values())
    plot = blank_chart(x_range=(0, _ROOM_FOR_LABELS * max(lengths)), y_range=FactorRange(factors=labels[::-1]))
    plot.ygrid.visible = False
    plot.hbar(labels, 0.6, lengths, color=palette.TRACK)
    spelled = [wording.number(length, ",.2f") for length in lengths]
    font = {"text_font": {"value": palette.FONT}, "text_font_size": "12px", "text_color": palette.INK}
    plot.text(lengths, labels, spelled, x_offset=5, text_baseline="middle").glyph.update(**font)
    return Chart(title, plot, unit=unit, least_height_px=_FRAME_PX + _BAR_PX * len(labels))
