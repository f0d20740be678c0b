"""Puts the page together."""

from importlib.metadata import version

from bokeh.core.json_encoder import serialize_json
from bokeh.document import Document
from bokeh.resources import Resources
from jinja2 import Environment, PackageLoader, StrictUndefined

from lanefix.core.geodesy import SEMI_MAJOR_AXIS_M
from lanefix.report import headlines, palette
from lanefix.report.findings import Findings
from lanefix.report.map import TILE_SERVER, draw_map
from lanefix.report.parts import Chart
from lanefix.report.scene import Scene
from lanefix.report.sections import SECTIONS
from lanefix.report.timeline import draw_timeline


def render_page(findings: Findings) -> bytes:
    """The whole page, in UTF-8."""
    scene = Scene(findings)
    chart_map, timeline = draw_map(scene), draw_timeline(scene)
    sections = [section for write in SECTIONS if (section := write(scene))]
    charts = [*timeline, *(block for section in sections for block in section.blocks if isinstance(block, Chart))]
    document = Document()
    for plot in (chart_map.plot, *(chart.plot for chart in charts)):
        document.add_root(plot)
    page = _templates().get_template("page.html")
    text = page.render(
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
        drawings=document.to_json(deferred=False),
    )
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
