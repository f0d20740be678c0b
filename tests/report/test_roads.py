"""Roads, the route and lanes in the report."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from report.drives import START_S, corner, drive, solved, wander
from village import WAYS, Village

import lanefix
from lanefix.report import Findings, palette, render_page

VILLAGE = Village()
HOSTILE = "<img src=x onerror=alert(1)> & @time"


def on_roads(folder, table, ways=WAYS):
    roads = lanefix.RoadMap.open(VILLAGE.write(folder, ways), cache=False)
    table = table.with_columns(lane=pl.lit(2, pl.Int8), lane_probability=0.75)
    return replace(solved(table), route=roads.match(table).legs), roads


def place(east_m, north_m):
    return drive("", [east_m], [north_m]), 0


def test_streets_are_listed_and_named_on_hover_as_plain_text(open_report, tmp_path):
    solution, roads = on_roads(tmp_path, corner("van"), WAYS | {11: (WAYS[11][0], {"name": HOSTILE})})
    report = open_report(solution, roads=roads)
    assert [(row[0], row[2]) for row in report.rows("Route")] == [(HOSTILE, "1.00 km"), ("North Road", "0.80 km")]
    assert HOSTILE in report.tooltip(report.on_map(*place(600, 0)))
    assert report.page.locator("#credit").is_visible()


def test_doubtful_and_unmapped_legs_stand_out(open_report, tmp_path):
    solution, roads = on_roads(tmp_path, corner("van"), {11: WAYS[11], 13: WAYS[13]})
    legs = solution.route.with_columns(probability=pl.when(pl.int_range(pl.len()) == 0).then(0.6).otherwise(1.0))
    report = open_report(replace(solution, route=legs), roads=roads, simulated=True)
    assert [row[0] for row in report.rows("Route")] == ["High Street (doubtful)", "High Street", "No mapped road"]
    assert {"Route", "Doubtful route", "Off the map"} <= set(report.text(".legend").splitlines())
    assert "No mapped road" in report.tooltip(report.on_map(*place(1000, 500)))
    assert "44." in report.text("[aria-label=Route] p") and not report.page.locator("#credit").is_visible()


def test_carriageways_show_to_scale_from_close_by(open_report, tmp_path):
    solution, roads = on_roads(tmp_path, corner("van"))
    report = open_report(solution, roads=roads)
    report.page.get_by_label("95% ellipses").uncheck()
    report.drag(report.on_chart(START_S + 58), report.on_chart(START_S + 70))
    colours = [report.colour(report.on_map(*place(645, north_m))) for north_m in (-12, -5.5, 5.5, 12)]
    assert colours == [None, palette.PAVED, palette.PAVED, None]
    report.page.get_by_label("Roads and lanes").uncheck()
    report.page.get_by_label("Zoom in").click()
    report.settle()
    assert report.colour(report.on_map(*place(645, 5.5))) is None


def test_a_crossing_is_paved_where_its_roads_overlap(open_report, tmp_path):
    solution, roads = on_roads(tmp_path, corner("van"))
    report = open_report(solution, roads=roads)
    report.page.get_by_label("95% ellipses").uncheck()
    report.drag(report.on_chart(START_S + 45), report.on_chart(START_S + 55))
    assert report.colour(report.on_map(*place(500.7, -5.5))) == palette.PAVED


def test_the_lane_is_read_out_and_scored(open_report, tmp_path):
    solution, roads = on_roads(tmp_path, corner("van"))
    truth = solution.table.with_columns(lane=1 + (pl.int_range(pl.len()) >= 50))
    report = open_report(solution, truth, roads=roads)
    report.hover(report.on_chart(START_S + 60))
    assert report.text("#readout").endswith("lane 2 (75%)")
    assert report.rows("Lanes") == [["70% to 80%", "200", "75.0%", "75.0%"]]


def test_only_nearby_roads_are_drawn_and_no_more_than_a_page_holds(tmp_path):
    blocks = np.arange(-150, 151) * 50
    streets = [*(blocks + 1j * north for north in blocks), *(east + 1j * blocks for east in blocks)]
    ways = {number: (line.tolist(), {"name": f"Street {number}"}) for number, line in enumerate(streets, 1)}
    solution, roads = on_roads(tmp_path, pl.concat(wander(str(n), 3000, n)[::10] for n in range(100)), ways)
    plain, page = (
        render_page(Findings.of(replace(solution, route=None))),
        render_page(Findings.of(solution, roads=roads)),
    )
    assert b"15,000 of " in page and len(page) - len(plain) < 3e6


@pytest.mark.parametrize("origin", [(60.0, 10.0), (10.0, 60.0)])
def test_a_map_elsewhere_or_a_standing_vehicle_still_gives_a_page(open_report, tmp_path, origin):
    solution, roads = on_roads(tmp_path, drive("van", [50.0] * 5, [0.0] * 5, origin=origin))
    assert len(open_report(solution, roads=roads).rows("Route")) == 1
