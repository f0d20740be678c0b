"""Puts the page together."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from bokeh.core.json_encoder import serialize_json
from bokeh.document import Document
from bokeh.models import Plot
from bokeh.resources import Resources
from jinja2 import Environment, PackageLoader, StrictUndefined

from lanefix.core.geodesy import SEMI_MAJOR_AXIS_M
from lanefix.report import headlines, palette
from lanefix.report.findings import Findings
from lanefix.report.map import TILE_SERVER, draw_map
from lanefix.report.parts import Chart, Table
from lanefix.report.scene import Scene
from lanefix.report.sections import SECTIONS
from lanefix.report.timeline import draw_timeline


def render_page(findings: Findings) -> bytes:
    """The whole page, in UTF-8."""
    scene = Scene(findings)
    chart_map, timeline = draw_map(scene), draw_timeline(scene)
    sections = [section for write in SECTIONS if (section := write(scene))]
    charts = [*timeline, *(block for section in sections for block in section.blocks if isinstance(block, Chart))]
    return _render(
        "page.html",
        [chart_map.plot, *(chart.plot for chart in charts)],
        title=headlines.title(scene),
        subtitle=headlines.subtitle(scene),
        headlines=headlines.headlines(scene),
        simulated=findings.simulated,
        credits_osm=findings.credits_osm,
        vehicles=scene.vehicles,
        map=chart_map,
        timeline=timeline,
        sections=sections,
        thinned=scene.notes,
    )


def render_study(title: str, command: str, findings: Sequence[str], table: Table, charts: Sequence[Chart]) -> bytes:
    """The page of an experiment that `command` repeats, in UTF-8."""
    plots = [chart.plot for chart in charts]
    return _render("study.html", plots, title=title, command=command, findings=findings, table=table, charts=charts)


def _render(template: str, plots: Sequence[Plot], **content: Any) -> bytes:
    document = Document()
    for plot in plots:
        document.add_root(plot)
    text = _templates().get_template(template).render(drawings=document.to_json(deferred=False), **content)
    return text.encode(errors="replace")  # A file's name need not be valid Unicode.


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("lanefix.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies.update({"json.dumps_function": serialize_json, "json.dumps_kwargs": {"pretty": False}})
    templates.tests["chart"] = lambda block: isinstance(block, Chart)
    templates.globals.update(
        # The core alone: without the others, the page is smaller and nothing in it is taken for mathematics.
        bokeh=Resources("inline", components=["bokeh"], minified=True, log_level="warn").render_js(),
        earth_radius_m=SEMI_MAJOR_AXIS_M,
        palette=palette,
        tile_server=TILE_SERVER,
        version=version("lanefix"),
    )
    return templates
