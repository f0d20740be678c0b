import csv
import json
import os
from xml.etree import ElementTree

import gpxpy
import numpy as np
import polars as pl
import pytest
from device_logs import NOON

from lanefix.core.errors import InputError, LanefixError
from lanefix.core.ledger import Ledger
from lanefix.core.tables import TRAJECTORY
from lanefix.formats.inputs import read_positions
from lanefix.formats.output import TRAJECTORY_SUFFIXES, check_destination, whole_file, write_trajectory
from lanefix.formats.reading import ReadOptions
from lanefix.formats.writers import spelling

KML = "{http://www.opengis.net/kml/2.2}"


def trajectory(**changes):
    columns = {
        "vehicle": ["007", "007", "007", '=<b>&"é'],
        "trip": [1, 1, 2, 1],
        "time": [int(NOON * 1e6) + step for step in (0, 100_001, 900_000_000, 0)],
        "lat": [1.23456e-7, 1e-5, 0.001, -50.123456789],
        "lon": [9.42, 9.42001, 9.421, -120.123456789],
        "height_m": [187.1234, None, 187.0, -3.0],
        "speed_mps": 12.5,
        "heading_deg": [40.0, None, 41.0, 42.0],
        "sigma_east_m": 1.5,
        "sigma_north_m": 2.5,
        "corr_en": -0.25,
        "status": "measured",
    }
    return pl.DataFrame(columns | changes).cast(TRAJECTORY)


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setattr(spelling, "_ROWS_AT_ONCE", 3)

    def write(table, suffix):
        write_trajectory(table, tmp_path / f"out{suffix}")
        return tmp_path / f"out{suffix}"

    return write


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".geojson", ".gpx"])
def test_reads_back(written, suffix):
    table = trajectory()
    back = read_positions(written(table.with_columns(lane=2), suffix), ReadOptions(), Ledger())
    assert back["vehicle", "trip"].rows() == table["vehicle", "trip"].rows()
    np.testing.assert_allclose(back["time"], table["time"].dt.epoch("us") / 1e6, rtol=0, atol=5e-7)
    numbers = [name for name, dtype in TRAJECTORY.items() if dtype == pl.Float64]
    np.testing.assert_allclose(back[numbers], table[numbers], rtol=0, atol=1e-9)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".geojson", ".gpx"])
def test_lanes_read_back_with_their_gaps(written, suffix):
    on_road = trajectory().with_columns(
        way_id=pl.Series([2**53 + 1, None, -7, 1]),
        lane=pl.Series([2, None, 1, 3], dtype=pl.Int8),
        lane_probability=pl.Series([0.5, None, 1.0, 0.25]),
    )
    path = written(on_road, suffix)
    lanes = ["lane", "lane_probability"]
    assert read_positions(path, ReadOptions(), Ledger()).select(lanes).rows() == on_road.select(lanes).rows()
    assert suffix == ".parquet" or str(2**53 + 1) in path.read_text()


def test_csv_spelling(written):
    table = trajectory(sigma_east_m=1e-9, corr_en=0.9999999, heading_deg=359.99999, speed_mps=float("nan"))
    with written(table, ".csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == list(TRAJECTORY)
    assert rows[1]["time"] == "2025-05-21T12:00:00.100001Z"
    found = [rows[0][name] for name in ("lat", "sigma_east_m", "corr_en", "heading_deg", "speed_mps")]
    assert found == ["0.000000123", "0.0001", "0.9999", "0", ""]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@a", "\ta", "\ra"])
def test_an_id_cannot_run_in_a_spreadsheet(written, name):
    assert pl.read_csv(written(trajectory(vehicle=pl.Series([name] * 4)), ".csv"))["vehicle"][0] == f"'{name}"


def test_gpxpy_reads_a_track_a_vehicle_and_a_segment_a_trip(written):
    tracks = gpxpy.parse(written(trajectory(), ".gpx").read_text(encoding="utf-8")).tracks
    found = {track.name: [len(segment.points) for segment in track.segments] for track in tracks}
    assert found == {"007": [2, 1], '=<b>&"é': [1]}


def test_kml_has_a_folder_a_vehicle_whatever_its_name(written):
    root = ElementTree.parse(written(trajectory(vehicle=["]]>\0"] * 3 + ["<script>"]), ".kml"))
    found = {
        folder.findtext(f"{KML}name"): len(folder.findall(f"{KML}Placemark")) for folder in root.iter(f"{KML}Folder")
    }
    assert found == {"]]>\ufffd": 2, "<script>": 1}


def test_lines_are_cut_at_the_antimeridian(written):
    table = trajectory(vehicle="van", trip=1, lat=[0.0, 4.0, 6.0, 8.0], lon=[179.0, -177.0, -179.0, 179.0])
    expected = [[[179, 0], [180, 1]], [[-180, 1], [-177, 4], [-179, 6], [-180, 7]], [[180, 7], [179, 8]]]
    assert json.loads(written(table, ".geojson").read_bytes())["features"][0]["geometry"]["coordinates"] == expected
    lines = [element.text.split() for element in ElementTree.parse(written(table, ".kml")).iter(f"{KML}coordinates")]
    assert [[list(map(float, point.split(","))) for point in line] for line in lines] == expected
    assert written(table, ".gpx").read_text().count("<trkseg>") == 3


@pytest.mark.parametrize("suffix", TRAJECTORY_SUFFIXES)
def test_an_empty_trajectory_is_a_valid_file(written, suffix):
    parse = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".geojson": lambda path: json.loads(path.read_bytes())}
    parse.get(suffix, ElementTree.parse)(written(trajectory().clear(), suffix))


@pytest.mark.parametrize(
    "name, cause",
    [
        ("out.txt", r"\.csv, \.parquet"),
        ("missing/out.csv", "does not exist"),
        ("logs", "is a folder"),
        ("in.csv", "among the inputs"),
        ("link.csv", "among the inputs"),
        ("logs/day.csv", "among the inputs"),
        ("x" * 300 + ".csv", "cannot be written"),
    ],
    ids=range(7),
)
def test_bad_destinations(tmp_path, name, cause):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/day.csv").touch()
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(InputError, match=cause):
        check_destination(tmp_path / name, [tmp_path / "in.csv", tmp_path / "logs", tmp_path / "absent.csv"])


def test_an_unwritable_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    with pytest.raises(InputError, match="not writable"):
        check_destination(tmp_path / "out.csv", [])


@pytest.mark.parametrize("failure, raised", [(KeyboardInterrupt, KeyboardInterrupt), (OSError, LanefixError)])
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, failure, raised):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(raised), whole_file(path) as draft:
        draft.write_text("half")
        raise failure
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_result_has_ordinary_permissions(written, tmp_path):
    (tmp_path / "plain").touch()
    assert written(trajectory(), ".CSV").stat().st_mode == (tmp_path / "plain").stat().st_mode
