import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from formats.table_samples import START, Reading, drive, workbook

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.inputs import input_files, read_positions
from lanefix.formats.reading import ReadOptions


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.write_csv(path)
    return path


def test_tables_in_memory():
    expected = drive().select(pl.lit("7").alias("vehicle"), pl.all())
    arrays = {column.name: column.to_numpy() for column in drive()} | {"vehicle": np.full(60, 7)}
    frame = pd.DataFrame(arrays)
    instants = pd.to_datetime(frame["time"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    for table in (
        expected.with_columns(nested=pl.concat_list("lat", "lon")),
        arrays | {"vehicle": "7", "unused": object()},
        arrays | {"time": arrays["time"].astype("datetime64[s]"), "vehicle": [7.0] * 60},
        frame.assign(time=instants, vehicle="7"),
        frame.convert_dtypes(),
        frame.drop(columns="time").set_index(instants.rename(None)),
    ):
        assert Reading(table).fixes.equals(expected)


def test_format_is_picked_by_content(tmp_path):
    drive().write_parquet(tmp_path / "van.csv")
    (tmp_path / "van.xlsx.gz").write_bytes(gzip.compress(drive().write_csv().encode()))
    for name in ("van.csv", "van.xlsx.gz"):
        assert Reading(str(tmp_path / name)).fixes.equals(drive().select(pl.lit("van").alias("vehicle"), pl.all()))


def test_a_workbook_with_titles_dates_and_several_sheets(tmp_path):
    def sheet(lat):
        rows = [[(25569 + (time + 0.25) / 86400,), lat, lon] for time, _, lon in drive(5).rows()]
        return [["Route report"], ["Time", "Latitude", "Longitude"], *rows, ["Total"]]

    (tmp_path / "fleet").write_bytes(workbook({"Notes": [["Hello"]], "007": sheet(50.1234567), "008": sheet(51.0)}))
    fixes = Reading(tmp_path / "fleet").fixes
    assert fixes.row(0) == ("007", START + 0.25, 50.1234567, 9.42)
    assert fixes["vehicle"].to_list() == ["007"] * 5 + ["008"] * 5


def test_a_workbook_with_date_and_time_cells_and_a_sheet_of_odometry(tmp_path):
    fixes = [["Date", "Time", "Lat", "Lon"], [(45798,), (29645 / 86400,), 50, 9]]
    (tmp_path / "van").write_bytes(workbook({"gps": fixes, "can": [["time", "speed"], [START, 3]]}))
    reading = Reading(tmp_path / "van")
    assert (reading.fixes.rows(), reading.odometry.rows()) == ([("van", START, 50, 9)], [("van", START, 3)])


def test_a_folder_stands_for_its_logs(tmp_path):
    logs = [save(drive(), tmp_path / "a.csv"), save(drive(start=START + 900), tmp_path / "later" / "b.csv")]
    (tmp_path / "README.md").write_text("Logs of the time that we drove north.\n")
    (tmp_path / "photo.png").write_bytes(bytes(range(256)))
    (tmp_path / ".hidden").write_text("x")
    reading = Reading(tmp_path)
    assert len(reading.fixes) == 120
    assert reading.said.count("file skipped") == 2
    assert set(input_files([tmp_path, drive()])) == {*logs, tmp_path / "README.md", tmp_path / "photo.png"}


def test_an_ambiguous_log_in_a_folder_is_not_skipped(tmp_path):
    save(drive(), tmp_path / "a.csv")
    (tmp_path / "b.csv").write_text("time,lat,lon\n03/04/2025 10:00:00,50,9\n")
    with pytest.raises(InputError, match=r"b\.csv.*--day-order"):
        Reading(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"time,lat,lon\n", "no rows"),
        (b"lat,lon\n50,9\n", "no column for time"),
        (b"time,lat,lon\n1747815245,0,0\n", "0,0"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "log.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"log\.csv: .*{cause}"):
        Reading(tmp_path / "log.csv")


def test_two_vehicles_under_one_name_are_refused(tmp_path):
    paths = [
        save(drive(), tmp_path / "red" / "a.csv"),
        save(drive(start=START + 0.5, lon=9.5), tmp_path / "blue" / "b.csv"),
    ]
    with pytest.raises(InputError, match=r"a\.csv and .*b\.csv.*--vehicle-from"):
        Reading(paths)
    assert set(Reading(paths, vehicle_from="file").fixes["vehicle"]) == {"a", "b"}
    assert set(Reading(tmp_path, vehicle_from="folder").fixes["vehicle"]) == {"red", "blue"}
    with pytest.raises(InputError, match="--column vehicle="):
        Reading(pl.concat([drive(), drive(lon=9.5)]))


def test_a_second_receiver_and_its_outliers_are_not_a_second_vehicle():
    second = drive(start=START + 0.5).with_columns(pl.col("lon") + (pl.int_range(pl.len()) % 30 == 9))
    assert len(Reading([drive(), second]).fixes) == 120


def test_unnamed_odometry_joins_the_only_named_vehicle():
    reading = Reading([drive().with_columns(vehicle=pl.lit("007")), drive().select("time", speed_mps=11.0)])
    assert set(reading.odometry["vehicle"]) == {"007"}


def test_an_id_names_vehicles_only_if_it_repeats():
    assert set(Reading(drive().with_columns(id=pl.int_range(pl.len()) % 2)).fixes["vehicle"]) == {"0", "1"}
    assert set(Reading(drive().with_columns(id=pl.int_range(pl.len()))).fixes["vehicle"]) == {"vehicle"}


def test_a_vehicle_named_once_per_group_of_rows():
    table = drive(5).with_columns(vehicle=pl.Series(["a", None, "b", "", None]))
    assert Reading(table).fixes["vehicle"].to_list() == list("aabbb")


def test_disorder_and_duplicates():
    reading = Reading(pl.concat([drive(), drive().head(7)]).reverse())
    assert reading.fixes.drop("vehicle").equals(drive())
    assert "dropped 7: duplicate rows" in reading.said
    assert "out of time order" in reading.said


def test_a_resent_row_counts_from_its_first_arrival():
    table = pl.concat([drive(1).with_columns(received=START + delay) for delay in (9, 2)])
    assert Reading(table).fixes["received"].to_list() == [START + 2]


def test_of_conflicting_fixes_the_most_accurate_is_kept_whole():
    rough = drive(1, lat=50.32).with_columns(accuracy=900.0, height=5.0)
    reading = Reading([rough, drive(1).with_columns(accuracy=3.0)])
    assert reading.fixes.select("lat", "accuracy_m", "height_m").rows() == [(50.31, 3, None)]
    assert "table 1: dropped 1: rows that contradict" in reading.said


def test_speed_and_gyro_files_merge():
    times = np.array([0, 1, 2]) + START
    reading = Reading([{"time": times[:2], "speed_mps": [1, 2]}, {"time": times[1:], "yaw_rate_radps": [0.1, 0.2]}])
    assert reading.tables.keys() == {"odometry"}
    assert reading.odometry.drop("vehicle", "time").rows() == [(1, None), (2, 0.1), (None, 0.2)]
    assert not reading.said


def test_one_table_may_hold_fixes_and_faster_odometry():
    table = drive().with_columns(pl.when(pl.int_range(pl.len()) % 10 == 0).then(pl.col("lat", "lon")))
    reading = Reading(table.with_columns(speed_mps=11.0, yaw_rate_radps=0.0))
    assert reading.fixes.shape == (6, 4)
    assert reading.odometry.shape == (60, 4)
    assert not reading.said


def test_positions_for_evaluation():
    trajectory = drive().with_columns(vehicle=pl.lit("007"), trip=1, corr_en=-0.5, status=pl.lit("measured"))
    found = read_positions(trajectory, ReadOptions(), Ledger())
    assert found.columns == ["vehicle", "trip", "time", "lat", "lon", "corr_en"]
    assert read_positions(drive().with_columns(vehicle=None), ReadOptions(), Ledger()).equals(drive())
    with pytest.raises(InputError, match="no positions"):
        read_positions(drive().select("time", speed=1), ReadOptions(), Ledger())


def test_the_quirky_tables_match_their_truth(recordings):
    for folder in sorted((recordings / "logs").glob("csv_*")):
        case = json.loads((folder / "case.json").read_text())
        if case["expect"] == "error":
            with pytest.raises(InputError, match="|".join(case["mentions"])):
                Reading(folder / "input.csv")
            continue
        fixes = Reading(folder / "input.csv").fixes
        truth = read_positions(folder / "truth.csv", ReadOptions(), Ledger())
        assert fixes["time"].equals(truth["time"]), folder.name
        assert (fixes["lat"] - truth["lat"]).abs().median() < 1e-4, folder.name


def test_recorded_drives_are_read_unchanged(recordings):
    for path in sorted((recordings / "gnss").glob("*/gnss.csv")):
        paths = [each for each in (path, path.with_name("odometry.csv")) if each.exists()]
        for each, table in zip(paths, Reading(paths).tables.values(), strict=True):
            original = pl.read_csv(each).unique("time", keep="first").sort("time")
            for header, name in (("lat", "lat"), ("speed", "speed_mps"), ("yaw_rate", "yaw_rate_radps")):
                assert header not in original or table[name].equals(original[header]), each
