"""Takes the picture in docs/report.png. From the repository's root: `PYTHONPATH=tests python -m report.picture`."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from PIL import Image
from report.browsing import OpenReport, launched

import lanefix

WIDTH = 1280


def busiest_turn(solution):
    """The vehicle and time with the most links, among those that are turning on the move."""
    turn_deg = pl.col("heading_deg").diff().over("vehicle").abs()
    turning = solution.table.filter(turn_deg.is_between(10, 90), pl.col("speed_mps") > 4)
    seconds = ("vehicle", pl.col("time").dt.epoch("s"))
    links = solution.links.group_by(*seconds).agg(links=pl.n_unique("other"))
    return links.join(turning.select(seconds), on=("vehicle", "time")).sort("links", "vehicle", "time").row(-1)[:2]


with TemporaryDirectory() as folder, launched() as browser:
    solution = lanefix.demo(folder).solution
    page = browser.new_page(viewport={"width": WIDTH, "height": 820}, device_scale_factor=1.25, offline=True)
    report = OpenReport(page, Path(folder) / "report.html", solution)
    vehicle, moment_s = busiest_turn(solution)
    page.locator("#vehicle").select_option(vehicle)
    report.drag(report.on_chart(moment_s - 18), report.on_chart(moment_s + 9))
    report.hover(report.on_chart(moment_s))
    page.evaluate("document.activeElement.blur()")
    explorer = page.locator("#explorer").bounding_box()
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": explorer["y"] + explorer["height"] + 7})
Image.open(io.BytesIO(shot)).save("docs/report.png", optimize=True)
