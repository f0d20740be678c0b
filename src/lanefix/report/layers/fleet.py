"""Every vehicle's path, faintly, behind the chosen one."""

from collections.abc import Iterator

from bokeh.models import ColumnDataSource, TapTool
from bokeh.plotting import figure

from lanefix.report import palette
from lanefix.report.parts import Key, Layer
from lanefix.report.plots import add_tooltip
from lanefix.report.scene import Scene


def other_vehicles(scene: Scene, plot: figure) -> Iterator[Layer]:
    if len(scene.vehicles) == 1:
        return
    trips = scene.track.select("vehicle", "trip", "x", "y").partition_by("vehicle", "trip")
    data = {
        "name": [trip["vehicle"][0] for trip in trips],
        "xs": [trip["x"].to_numpy() for trip in trips],
        "ys": [trip["y"].to_numpy() for trip in trips],
    }
    lines = plot.multi_line("xs", "ys", source=ColumnDataSource(data, name="fleet"), color=palette.OTHERS)
    lines.update(level="underlay", selection_glyph=None, nonselection_glyph=None)
    add_tooltip(plot, [lines], {"Vehicle": "@name"})
    plot.add_tools(TapTool(renderers=[lines], mode="replace"))
    yield Layer(Key("Other vehicles", palette.OTHERS, "line"), [lines])
