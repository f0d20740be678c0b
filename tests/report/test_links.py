from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from report.drives import START_S, corner, drive, linked, solved, wander

from lanefix.report import Findings, palette, render_page

HOSTILE = "</script><img src=x onerror=alert(1)> @x $$y$$"
MASTS = pl.concat([drive("north", [500], [300]), drive(HOSTILE, [600], [-200])])


@pytest.fixture(scope="module")
def solution():
    """The bus drives 100 m south of the van, and neither can see the northern anchor."""
    pair = solved(drive("bus", 10.0 * np.arange(200), np.full(200, -100.0)), corner("van"))
    return linked(pair, MASTS, lambda rows: rows["other"] == "north")


def drawn(report):
    """How many links are on the map, and how many discounted ones."""
    return [report.page.evaluate(f"model('shown {name}').data.x.length") for name in ("links", "discounted links")]


def test_the_pointer_shows_the_links_of_its_moment_from_either_end(open_report, solution):
    report = open_report(solution)
    assert drawn(report) == [16, 8]
    report.page.locator("#vehicle").select_option("van")
    report.hover(report.on_chart(START_S + 50))
    assert drawn(report) == [2, 1]
    assert report.text("#readout").endswith("3 links, 1 discounted")
    assert report.colour(report.on_map(solution.table, 50), "overlays") == palette.ANCHOR
    assert report.colour(report.on_map(MASTS, 0), "overlays") == palette.REJECTED


def test_links_can_be_switched_off(open_report, solution):
    report = open_report(solution)
    report.page.locator("#vehicle").select_option("van")
    report.page.get_by_label("Discounted links").uncheck()
    report.settle()
    assert report.colour(report.on_map(MASTS, 0), "overlays") is None
    assert report.colour(report.on_map(MASTS, 0)) == palette.ANCHOR


def test_the_tables_count_each_kind_and_anchor_and_names_stay_text(open_report, solution):
    unheard = pl.concat([solution.anchors, solution.anchors.head(1).with_columns(anchor=pl.lit("spare"))])
    bearings = solution.links.filter(~pl.col("to_anchor")).with_columns(kind=pl.lit("bearing"), residual=np.radians(2))
    report = open_report(replace(solution, anchors=unheard, links=pl.concat([solution.links, bearings])))
    rows = report.rows("Links")
    assert [row[:4] for row in rows] == [
        ["Vehicles", "Range", "200", "0.0%"],
        ["Anchors", "Range", "800", "50.0%"],
        ["Vehicles", "Bearing", "200", "0.0%"],
        [HOSTILE, "Range", "400", "0.0%"],
        ["north", "Range", "400", "100.0%"],
    ]
    assert float(rows[1][5].removesuffix(" m")) == pytest.approx(0.3, abs=0.03)
    assert rows[2][4:6] == ["+2.00°", "2.00°"]
    assert "No vehicle measured spare." in report.text("section[aria-label=Links]")
    assert "Link readings used\n800\n400 discounted" in report.text(".headlines")
    assert HOSTILE in report.tooltip(report.on_map(MASTS, 1))


@pytest.mark.parametrize("with_fixes", [[], ["van"]], ids=["no fixes", "one vehicle has none"])
def test_vehicles_need_no_fixes(open_report, solution, with_fixes):
    sparse = replace(solution, fixes=solution.fixes.filter(pl.col("vehicle").is_in(with_fixes)))
    report = open_report(sparse, solution.table)
    assert [row[6] for row in report.rows("Vehicles")] == ["0", "200" if with_fixes else "0"]
    assert ("Fixes used" in report.text(".headlines")) == bool(with_fixes)


def test_links_with_an_unknown_end_are_counted_and_not_drawn(open_report, solution):
    unknown = {name: pl.lit(None, pl.Float64) for name in ("other_lat", "other_lon", "residual")}
    report = open_report(replace(solution, links=solution.links.with_columns(**unknown), anchors=None))
    assert report.rows("Links")[0][2:6] == ["200", "0.0%", "\N{EN DASH}", "\N{EN DASH}"]
    assert "links" not in report.text(".legend").lower()


def test_a_robots_few_metres_fill_the_map(open_report):
    robot = solved(drive("robot", np.zeros(60), np.linspace(0, 6, 60), sigma_east_m=0.02, sigma_north_m=0.02))
    report = open_report(robot)
    (_, south), (_, north) = (report.on_map(robot.table, row) for row in (0, 59))
    assert south - north > 250


def test_a_thousand_vehicles_make_a_small_page():
    fleet = solved(*(wander(f"van {number:04}", 100, seed=number) for number in range(1000)))
    page = render_page(Findings.of(linked(fleet, MASTS)))
    assert len(page) < 7e6
    assert b"the links of one second in 2" in page
