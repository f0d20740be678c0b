"""`lanefix match`, and the files that it writes."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import shapely
from village import WAYS, Village

import lanefix

VILLAGE = Village()


@pytest.fixture
def run(tmp_path):
    VILLAGE.write(tmp_path)
    pl.DataFrame(VILLAGE.drive(100, 1000, 1000 + 400j, 1300 + 400j)).write_csv(tmp_path / "van.csv")

    def run(line):
        command = [sys.executable, "-m", "lanefix", *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_the_route_is_written_and_summed_up(run, tmp_path):
    done = run("match van.csv --map village.osm -o route.geojson --json")
    figures, features = json.loads(done.stdout), json.loads((tmp_path / "route.geojson").read_text())["features"]
    legs = [feature["properties"] for feature in features]
    assert [(leg["way_id"], leg["off_map"]) for leg in legs] == [(11, False), (11, False), (12, False), (None, True)]
    assert (legs[0]["vehicle"], legs[0]["entered"][:19]) == ("van", "2025-06-15T15:07:00")
    assert VILLAGE.metres(*features[0]["geometry"]["coordinates"][0]) == pytest.approx(100, abs=0.1)
    assert figures["distance_m"] == pytest.approx(1600, abs=20) and figures["notice"] in done.stderr
    assert "km off the map" in run("match van.csv --map village.osm -o route.csv").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("match van.csv --map village.osm -o van.csv", "would be overwritten"),
        ("match van.csv --map roads.geojson -o roads.geojson", "would be overwritten"),
        ("match van.csv --map village.osm -o route.gpx", ".geojson, .csv, .parquet"),
        ("match van.csv --map missing.osm -o route.csv", "missing.osm"),
        ("match village.osm --map van.csv -o route.csv", "not a road map"),
    ],
)
def test_mistakes_are_refused(run, tmp_path, line, cause):
    (tmp_path / "roads.geojson").write_text("{}")
    done = run(line)
    assert done.returncode == 2 and cause in done.stderr and not (tmp_path / "route.csv").exists()


def test_tables_hold_the_lines_as_text_and_no_formula(tmp_path):
    roads = lanefix.RoadMap.open(VILLAGE.write(tmp_path, {11: (WAYS[11][0], {"name": '=1+"é"'})}), cache=False)
    for suffix, read, name in ((".csv", pl.read_csv, '\'=1+"é"'), (".parquet", pl.read_parquet, '=1+"é"')):
        legs = lanefix.match(VILLAGE.drive(100, 900), roads, output=tmp_path / f"route{suffix}").legs
        written = read(tmp_path / f"route{suffix}")
        line = shapely.get_coordinates(shapely.from_wkt(written["wkt"].item()))
        assert pytest.approx(np.array(legs.select("lon", "lat").row(0)), abs=1e-9) == line.T
        assert written["name"].item() == name


def test_a_leg_is_cut_at_the_antimeridian(tmp_path):
    village = Village(-16.8, 179.997)
    roads, drive = lanefix.RoadMap.open(village.write(tmp_path), cache=False), village.drive(100, 900)
    for name in ("route.geojson", "route.csv"):
        lanefix.match(drive, roads, output=tmp_path / name)
    crossing, beyond = shapely.from_geojson((tmp_path / "route.geojson").read_text()).geoms
    west, east = crossing.geoms
    assert west.coords[-1] == (180, east.coords[0][1]) and east.coords[0][0] == -180
    assert crossing.length + beyond.length == pytest.approx(800 / 106_590, rel=0.01)
    assert list(map(shapely.from_wkt, pl.read_csv(tmp_path / "route.csv")["wkt"])) == [crossing, beyond]
