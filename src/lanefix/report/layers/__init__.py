"""The map's layers, from the bottom up. Each function draws on the map, and yields what can be switched off."""

from collections.abc import Callable, Iterable

from bokeh.plotting import figure

from lanefix.report.layers import fixes, fleet, links, roads, route, trajectory, truth
from lanefix.report.parts import Layer
from lanefix.report.scene import Scene

LAYERS: tuple[Callable[[Scene, figure], Iterable[Layer]], ...] = (
    roads.roads,
    fleet.other_vehicles,
    route.route,
    trajectory.ellipses,
    fixes.used,
    truth.truth,
    trajectory.path,
    trajectory.starts,
    trajectory.stops,
    fixes.rejected,
    links.anchors,
    links.links,
)
