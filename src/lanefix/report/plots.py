"""Blank plots in the page's style, and what layers and charts add to them alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from bokeh.models import (
    BasicTicker,
    ColumnDataSource,
    DatetimeTicker,
    DatetimeTickFormatter,
    FactorRange,
    HoverTool,
    Range1d,
)
from bokeh.models.renderers.renderer import DataRenderer
from bokeh.plotting import figure

from lanefix.report import palette

ELLIPSE = ("x", "y", "width", "height", "angle")
FROM_AFAR, CLOSE_BY = "from afar", "close by"  # Tags by which the page's script shows a renderer at one scale only.
_AXIS_WIDTH_PX = 48  # The same for all charts, so that their times line up.


def blank_plot(**options: Any) -> figure:
    """It fills the box that the page's style sheet gives it."""
    bare = {"tools": "", "toolbar_location": None, "outline_line_color": None, "min_border": 0}
    return figure(**{"sizing_mode": "stretch_both", **bare, **options})


def blank_chart(**options: Any) -> figure:
    plot = blank_plot(min_border_left=_AXIS_WIDTH_PX, min_border_right=16, min_border_top=6, **options)
    for axis in (*plot.xaxis, *plot.yaxis):
        axis.update(axis_line_color=None, major_tick_line_color=None, minor_tick_line_color=None, major_tick_out=0)
        axis.update(major_label_text_font=palette.FONT, major_label_text_color=palette.MUTED)
    plot.grid.grid_line_color = palette.GRID
    if not isinstance(plot.y_range, FactorRange):
        plot.yaxis.ticker = plot.ygrid.ticker = BasicTicker(desired_num_ticks=4)
    return plot


def blank_time_chart(times: Range1d, **options: Any) -> figure:
    plot = blank_chart(x_axis_type="datetime", x_range=times, **options)
    plot.xaxis.formatter = DatetimeTickFormatter(
        milliseconds="%M:%S.%3N", seconds="%T", minsec="%T", minutes="%R", hourmin="%R", hours="%R", days="%d %b"
    )
    plot.xaxis.ticker = DatetimeTicker(desired_num_ticks=5)
    return plot


def no_ellipses(name: str) -> ColumnDataSource:
    """For the page's script to find by `name`, and fill."""
    return ColumnDataSource({column: [] for column in ELLIPSE}, name=name)


def add_tooltip(plot: figure, renderers: Sequence[DataRenderer], lines: Mapping[str, str]) -> None:
    """`lines` are Bokeh templates such as "@reason", so users' text must come through a column and never be in them.

    The columns `time` and `start` take a format such as "@time{%T}".
    """
    formatters: Any = {"@time": "datetime", "@start": "datetime"}
    plot.add_tools(HoverTool(renderers=list(renderers), tooltips=list(lines.items()), formatters=formatters, limit=1))
