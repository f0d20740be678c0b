"""The page for raw measurements, in a browser."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import skies
from report.drives import START_S, corner, solved, under_satellites

from lanefix.core.ledger import Ledger
from lanefix.formats.inputs import read_positions
from lanefix.formats.output import write_trajectory
from lanefix.formats.reading import ReadOptions
from lanefix.positioning.fleet import locate_fleet
from lanefix.positioning.settings import Settings
from lanefix.report import wording

_BARS = """() => model("history").renderers.map(({data_source: {data}}) =>
    [[...new Set(data.satellite)], Math.min(...data.start) / 1000, Math.max(...data.end) / 1000])"""


def labelled(report):
    return report.page.evaluate("model('labels').data_source.data.satellite")


def with_signals(solution, **columns):
    return replace(solution, signals=solution.signals.with_columns(**columns))


@pytest.fixture(scope="module")
def snapshots():
    """A receiver with no Doppler, and so with neither speed nor heading."""
    navigation = skies.constellation()
    signals = skies.observe(navigation, range(20)).with_columns(vehicle=pl.lit("van"), doppler_hz=pl.lit(None, float))
    return locate_fleet(navigation | {"signals": signals}, Settings("snapshot"), Ledger(), lambda share: None)


def test_a_reflection_shows_in_the_sky_the_table_and_the_history(open_report):
    second = pl.col("time").dt.epoch("s") - START_S
    reflected = (pl.col("sat") == 2) & second.is_between(30, 179)
    solution = with_signals(
        under_satellites(solved(corner("van")), 3),
        azimuth_deg=90.0 * (pl.col("sat") - 1),
        elevation_deg=30.0,
        residual_m=pl.when(reflected).then(40.0).otherwise(-0.5),
        trust=pl.when(reflected).then(0.09).otherwise(0.11),
    )
    report = open_report(solution, solution.table)
    assert report.rows("Satellites") == [
        ["G01", "200", "0.0%", "30°", "40 dB-Hz", "\N{MINUS SIGN}0.50 m"],
        ["G03", "200", "0.0%", "30°", "40 dB-Hz", "\N{MINUS SIGN}0.50 m"],
        ["C02", "200", "75.0%", "30°", "40 dB-Hz", "+40.00 m"],
    ]
    assert report.page.evaluate(_BARS) == [
        [["G01", "C02", "G03"], START_S, START_S + 200],
        [["C02"], START_S + 30, START_S + 180],
    ]
    report.page.get_by_role("region", name="Satellites").scroll_into_view_if_needed()
    zenith, north, east = (np.array(report.on_sky(*place)) for place in ([0, 0], [0, 60], [60, 0]))
    radius = (east - zenith)[0]
    assert radius > 100
    assert north - zenith == pytest.approx([0, -radius], abs=1)
    assert "G01" in report.tooltip(north)
    assert "150 of 200" in report.tooltip(east)
    assert "150 distrusted" in report.text(".headlines")
    assert "Snapshots alone" in report.text("main")
    assert "fixes" not in report.text("main").lower()


def test_the_charts_follow_the_vehicle(open_report):
    solution = under_satellites(solved(corner("bus"), corner("car"), corner("van")), 2)
    own = ((pl.col("vehicle") == "bus") & (pl.col("sat") == 1)) | ((pl.col("vehicle") == "van") & (pl.col("sat") == 2))
    report = open_report(replace(solution, signals=solution.signals.filter(own)))
    for vehicle, seen in (("bus", ["G01"]), ("car", []), ("van", ["C02"])):
        report.page.select_option("#vehicle", vehicle)
        report.settle()
        assert labelled(report) == seen
        assert sorted({name for names, *_ in report.page.evaluate(_BARS) for name in names}) == seen
    assert "Fixes used" in report.text(".headlines")  # The car has no raw measurements.


@pytest.mark.parametrize("blank", ["cn0_dbhz", "residual_m", "azimuth_deg", "elevation_deg"])
@pytest.mark.parametrize("up_to_sat", [1, 2])
def test_missing_values(open_report, blank, up_to_sat):
    solution = under_satellites(solved(corner("van")), 2)
    report = open_report(with_signals(solution, **{blank: pl.when(pl.col("sat") > up_to_sat).then(blank)}))
    assert (wording.MISSING in report.rows("Satellites")[0]) == (blank != "azimuth_deg")


def test_snapshot_mode(open_report, snapshots):
    assert snapshots.table["speed_mps"].is_null().all()
    report = open_report(snapshots, snapshots.table, mode="snapshot")
    assert "each epoch is solved alone" in report.text(".subtitle")
    assert "PDOP" in report.text(".headlines")
    assert len(labelled(report)) == len(report.rows("Satellites")) == snapshots.table["satellites"].max()
    report.hover(report.on_chart(skies.START + 5))
    assert "measured" in report.text("#readout")
    assert report.text(".timeline output") == ""
    for absent in ("nan", "fixes", "snapshots alone", "sensor errors"):
        assert absent not in report.text("main").lower()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".geojson", ".gpx", ".kml"])
def test_every_format_takes_snapshots(snapshots, tmp_path, suffix):
    path = tmp_path / f"snapshots{suffix}"
    write_trajectory(snapshots.table, path)
    if suffix == ".kml":
        assert len(ElementTree.parse(path).findtext(".//{*}coordinates").split()) == len(snapshots.table)
    else:
        assert b"pdop" in path.read_bytes()
        back = read_positions(path, ReadOptions(), Ledger())
        np.testing.assert_allclose(back["lat", "lon"], snapshots.table["lat", "lon"], atol=1e-8, rtol=0)
