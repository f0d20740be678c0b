"""The charts beside the map, which share one axis of time. `templates/timeline.js` links them to the pointer."""

from collections.abc import Callable

import polars as pl
from bokeh.models import BasicTicker, BoxSelectTool, ColumnDataSource, Range1d, WheelZoomTool
from bokeh.plotting import figure

from lanefix.report import palette
from lanefix.report.parts import Chart, Key
from lanefix.report.plots import blank_time_chart
from lanefix.report.scene import Scene

_SHADED = {"stopped": palette.FIXES, "bridged": palette.BRIDGED}
_SHADE = "38"  # opacity, as the last two digits of a colour


def speed(scene: Scene, plot: figure) -> Chart:
    _line(plot, scene.track_source, "speed_kmh")
    keys = [Key(status.capitalize(), colour + _SHADE, "square") for status, colour in _SHADED.items()]
    return Chart("Speed", plot, keys, "km/h")


def uncertainty(scene: Scene, plot: figure) -> Chart:
    _line(plot, scene.track_source, "major_m")
    return Chart("Uncertainty", plot, [Key("Longer radius of the 95% ellipse", palette.TRACK, "line")], "m")


def error(scene: Scene, plot: figure) -> Chart | None:
    located, receivers = scene.findings.located, scene.findings.receivers
    if located is None:
        return None
    errors = scene.thin(scene.with_trips(located.errors), "errors of the trajectory", ["error_m"])
    _line(plot, scene.line_source(errors, "error_m"), "error_m")
    keys = [Key("Trajectory", palette.TRACK, "line")]
    if receivers is not None:
        errors = scene.thin(receivers.errors, f"errors of {scene.fixes_are}", ["error_m"])
        source = scene.source(errors, "time", "error_m")
        plot.scatter("time", "error_m", source=source, size=2.5, color=palette.FIXES, line_color=None, level="underlay")
        keys.append(Key(scene.fixes_are.capitalize(), palette.FIXES, "dot"))
    return Chart("Error against truth", plot, keys, "m")


def lane(scene: Scene, plot: figure) -> Chart | None:
    """Lanes count from 1, which leaves the axis below them to the probability."""
    if not scene.lane_columns:
        return None
    plot.yaxis.ticker = plot.ygrid.ticker = BasicTicker(desired_num_ticks=4, min_interval=1)
    plot.line("time", "lane_probability", source=scene.track_source, color=palette.PROBABILITY, line_width=1.5)
    _line(plot, scene.track_source, "lane")
    keys = [Key("Counted from the kerb", palette.TRACK, "line"), Key("Its probability", palette.PROBABILITY, "line")]
    return Chart("Lane", plot, keys, decimals=0)


CHARTS: tuple[Callable[[Scene, figure], Chart | None], ...] = (speed, uncertainty, lane, error)


def draw_timeline(scene: Scene) -> list[Chart]:
    spans = _status_spans(scene)
    charts = (draw(scene, _time_plot(scene.times, spans)) for draw in CHARTS)
    return [chart for chart in charts if chart is not None]


def _line(plot: figure, source: ColumnDataSource, column: str) -> None:
    """The page reads out the line of this name, and scales the chart to it."""
    plot.line("time", column, source=source, name="reading", color=palette.TRACK, line_width=1.5, line_join="round")


def _time_plot(times: Range1d, spans: dict[str, ColumnDataSource]) -> figure:
    plot = blank_time_chart(times, y_range=Range1d())
    # The page's script zooms to the selection. Bokeh's own box zoom would undo to another vehicle's times.
    window = BoxSelectTool(dimensions="width", renderers=[])
    zoom = WheelZoomTool(dimensions="width", modifiers="ctrl")  # A plain turn still scrolls the page.
    plot.add_tools(window, zoom)
    plot.toolbar.update(active_drag=window, active_scroll=zoom)
    for status, source in spans.items():
        plot.vstrip("start", "end", source=source, color=_SHADED[status] + _SHADE, line_color=None, level="image")
    return plot


def _status_spans(scene: Scene) -> dict[str, ColumnDataSource]:
    until = pl.col("time").shift(-1).over("vehicle", "trip").fill_null(pl.col("time"))
    runs = scene.track.with_columns(end=until).group_by(
        pl.struct("vehicle", "trip", "status").rle_id().alias("run"), maintain_order=True
    )
    spans = runs.agg(pl.first("vehicle", "status"), start=pl.first("time"), end=pl.last("end"))
    return {status: scene.source(spans.filter(status=status), "start", "end") for status in _SHADED}
