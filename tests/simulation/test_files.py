import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from lanefix.core.errors import InputError
from lanefix.jobs.simulate import simulate_town

HEADERS = {
    "logs/gnss.csv": "vehicle,time,lat,lon,height_m,accuracy_m,speed_mps,course_deg",
    "logs/odometry.csv": "vehicle,time,speed_mps,yaw_rate_radps",
    "logs/ranges.csv": "vehicle,time,other,range_m,sigma_range_m,rss_dbm",
    "truth.csv": "vehicle,time,lat,lon,lane,height_m,speed_mps,heading_deg",
}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "new" / "town"
    simulate_town(folder)
    return folder


def test_the_files_hold_sensor_readings_and_truth_apart(written):
    files = contents(written)
    assert files.keys() == {*HEADERS, "logs/anchors.csv", "roads.osm"}
    assert files["logs/anchors.csv"].startswith(b"anchor,lat,lon,height_m\nrsu1,")
    for name, header in HEADERS.items():
        first, second, _ = files[name].decode().split("\n", 2)
        assert first == header
        assert re.match(r"car01,\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z,", second)


def test_the_files_lose_nothing_of_the_tables(written, town):
    for name, table in zip(
        [*HEADERS, "logs/anchors.csv"], (town.gnss, town.odometry, town.ranges, town.truth, town.anchors), strict=True
    ):
        assert_frame_equal(pl.read_csv(written / name, try_parse_dates=True), table, check_exact=True)


def test_a_seed_fixes_every_byte_and_other_files_are_left_alone(written, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "mine.csv").write_bytes(b"kept")
    simulate_town(tmp_path, seed=2)
    assert all(contents(tmp_path)[name] != contents(written)[name] for name in HEADERS)
    simulate_town(str(tmp_path), seed=1)
    assert contents(tmp_path) == {**contents(written), "logs/mine.csv": b"kept"}


def test_nothing_is_written_unless_everything_can_be(tmp_path):
    (tmp_path / "truth.csv").mkdir()
    with pytest.raises(InputError, match=r"truth\.csv"):
        simulate_town(tmp_path)
    assert contents(tmp_path) == {}


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "town").write_bytes(b"kept")
    with pytest.raises(InputError, match="cannot make this folder"):
        simulate_town(tmp_path / "town")
    assert contents(tmp_path) == {"town": b"kept"}


def test_an_unknown_network_is_refused():
    with pytest.raises(InputError, match="Use ideal"):
        simulate_town(network="pigeon")


def test_a_negative_seed_is_refused():
    with pytest.raises(InputError, match="0 or more"):
        simulate_town(seed=-1)
