"""The map's roads near the drives: lines from afar, and carriageways with their lanes from close by."""

from collections.abc import Iterator

from bokeh.models import ColumnDataSource
from bokeh.models.renderers.renderer import Renderer
from bokeh.plotting import figure

from lanefix.core.arrays import Complexes, Floats
from lanefix.report import palette
from lanefix.report.parts import Key, Layer
from lanefix.report.plots import CLOSE_BY, FROM_AFAR
from lanefix.report.road_shapes import carriageways, centre_lines, links_by_nearness, within_budget
from lanefix.report.scene import Scene

_LINES_BUDGET, _LANES_BUDGET = 30_000, 6_000  # in vertices of the map


def roads(scene: Scene, plot: figure) -> Iterator[Layer]:
    if scene.findings.roads is None:
        return
    network = scene.findings.roads.network
    near = links_by_nearness(network, scene.track, scene.solution.route)
    if not len(near):
        return
    drawn, marked = (within_budget(network, near, budget) for budget in (_LINES_BUDGET, _LANES_BUDGET))
    if len(marked) < len(near):
        scene.notes.append(
            f"the lanes of {len(marked):,} and the lines of {len(drawn):,} of {len(near):,} roads nearby"
        )
    surfaces, dividers, edges = carriageways(scene, network, marked)
    always, from_afar = (
        plot.line(*_xy(centre_lines(scene, network, links)), color=palette.ROADS, line_width=2.5, level="underlay")
        for links in (drawn[len(marked) :], marked)
    )
    # All in one row, which takes least room. The page's script parts them, or their overlaps would be holes.
    outlines = ColumnDataSource(
        {axis: [values] for axis, values in zip("xy", _xy(surfaces), strict=True)}, name="paved"
    )
    close_by: list[Renderer] = [
        plot.patches("x", "y", source=outlines, color=palette.PAVED, line_width=0.5, level="underlay"),
        plot.line(*_xy(dividers), color="white", line_width=1.5, line_dash=[8, 8]),
        plot.line(*_xy(edges), color="white", line_width=1.5),
    ]
    from_afar.tags = [FROM_AFAR]
    for renderer in close_by:
        renderer.tags = [CLOSE_BY]
    yield Layer(Key("Roads and lanes", palette.ROADS, "band"), [always, from_afar, *close_by])


def _xy(places: Complexes) -> tuple[Floats, Floats]:
    return places.real.copy(), places.imag.copy()
