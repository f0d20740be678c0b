"""Tables of ranges and anchors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from formats.table_samples import START, Reading, drive, read_text, workbook

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.inputs import read_positions, read_traces
from lanefix.formats.reading import ReadOptions

MASTS = {"anchor": ["007", "6"], "lat": [50.31, 50.32], "lon": [9.42, 9.43]}


def heard(**columns):
    rows = max((len(values) for values in columns.values() if isinstance(values, list)), default=1)
    return pl.DataFrame({"time": START + np.arange(rows), "vehicle": "van", "other": "rsu"} | columns)


@pytest.mark.parametrize("store", ["csv", "parquet", "pandas", "dict"])
def test_every_container_gives_the_same_sorted_tables(tmp_path, store):
    ranges = {
        "time": [START + 1, START, START, START],
        "vehicle": ["b", "b", "b", "a"],
        "other": ["6", "6", "007", "b"],
    }
    inputs = [ranges | {"range_m": [4.0, 3.0, 2.0, 1.0]}, MASTS]
    if store == "pandas":
        inputs = list(map(pd.DataFrame, inputs))
    elif store != "dict":
        for number, table in enumerate(inputs):
            getattr(pl.DataFrame(table), f"write_{store}")(tmp_path / f"{number}.{store}")
        inputs = tmp_path
    read = Reading(inputs)
    assert read.tables["ranges"].rows() == [
        ("a", START, "b", 1.0),
        ("b", START, "6", 3.0),
        ("b", START, "007", 2.0),
        ("b", START + 1, "6", 4.0),
    ]
    assert read.tables["anchors"].rows() == [("007", 50.31, 9.42), ("6", 50.32, 9.43)]
    assert (read.tables.keys(), read.said) == ({"ranges", "anchors"}, "")


def test_a_workbook_holds_a_sheet_of_each_kind(tmp_path):
    sheets = {
        "Masts": [["Survey"], ["anchor", "lat", "lon"], [6, 50.31, 9.42], ["007", 50.32, 9.43]],
        "Radio": [["time", "anchor", "range"], [START, 6, 12.5], [START, "007", 8]],
        "Wheels": [["time", "speed_mps"], [START, 3]],
    }
    (tmp_path / "van.xlsx").write_bytes(workbook(sheets))
    tables = Reading(tmp_path).tables
    assert tables["anchors"].rows() == [("007", 50.32, 9.43), ("6", 50.31, 9.42)]
    assert tables["ranges"].rows() == [("van", START, "6", 12.5), ("van", START, "007", 8)]
    assert tables["odometry"].rows() == [("van", START, 3)]


@pytest.mark.parametrize(
    ("header", "cell", "name", "value"),
    [
        ("distance", "12.5", "range_m", 12.5),
        ("range_mm", "12500", "range_m", 12.5),
        ("RSSI", "-71 dBm", "rss_dbm", -71),
        ("toa_ns", "50", "toa_s", 5e-8),
        ("toa", "5e-08", "toa_s", 5e-8),
        ("bearing", "-30", "bearing_deg", -30),
        ("bearing_rad", "-1", "bearing_deg", -57.29578),
        ("Doppler (kHz)", "0.4", "doppler_hz", 400),
    ],
)
def test_aliases_and_units(tmp_path, header, cell, name, value):
    ranges = read_text(tmp_path, f"timestamp,tag,target,{header}\n{START},van,rsu,{cell}\n").tables["ranges"]
    assert ranges.to_dicts() == [{"vehicle": "van", "time": START, "other": "rsu", name: pytest.approx(value)}]


def test_an_id_is_the_same_however_it_is_typed(tmp_path):
    (tmp_path / "ranges.csv").write_text(
        f"time,vehicle,other,range\n{START},1.0,6.0,5\n{START},1,2,5\n{START},1,6.5,5\n"
    )
    (tmp_path / "fixes.csv").write_text(f"time,vehicle,lat,lon\n{START},1,50,9\n{START},2.0,50,9\n")
    read = Reading([tmp_path, heard(vehicle=[1.0], other=[7.0], range_m=5), MASTS | {"anchor": [6, 7]}])
    assert read.tables["ranges"]["vehicle", "other"].rows() == [("1", "6"), ("1", "2.0"), ("1", "6.5"), ("1", "7")]
    assert read.tables["anchors"]["anchor"].to_list() == ["6", "7"]
    assert read.fixes["vehicle"].to_list() == ["1", "2.0"]


@pytest.mark.parametrize(
    "extra", [{"target": "depot", "bearing": 10.0, "distance": 5.0, "rssi": -70.0}, {"other": "x", "distance": 5.0}]
)
def test_fixes_and_odometry_with_like_columns_stay_what_they_are(extra):
    columns = {name: pl.lit(value) for name, value in extra.items()}
    assert Reading(drive().with_columns(beacon=1, **columns)).tables.keys() == {"fixes"}
    assert Reading(drive().select("time", speed_mps=11.0, **columns)).tables.keys() == {"odometry"}


def test_the_first_kind_wins_where_its_own_names_are_used():
    read = Reading(heard(range_m=5.0, lat=50.0, lon=9.0))
    assert read.tables.keys() == {"ranges"}
    assert Reading(MASTS | {"time": [START, START], "distance": [5, 6]}).tables.keys() == {"ranges"}
    assert Reading(MASTS | {"time": [START, START]}).tables.keys() == {"anchors"}


def test_columns_named_for_one_table_leave_the_others_alone():
    inputs = [drive().with_columns(id=pl.int_range(60)), {"id": ["a"], "lat": [50.0], "lon": [9.0]}]
    read = Reading(
        [*inputs, {"time": [START], "mac": ["a"], "d": [90]}], columns={"anchor": "id", "other": "mac", "range_cm": "d"}
    )
    assert {kind: len(table) for kind, table in read.tables.items()} == {"fixes": 60, "ranges": 1, "anchors": 1}
    assert read.tables["ranges"].row(0) == ("vehicle", START, "a", 0.9)


def test_what_cannot_be_used_is_counted():
    others, ranges = ["rsu", "van", None, "rsu", "rsu", "rsu"], [5.0, 5.0, 5.0, -1.0, np.inf, np.nan]
    table = heard(other=others, range_m=ranges, rss_dbm=[0.0, -60.0, -60.0, -60.0, None, None])
    read = Reading(table)
    assert read.tables["ranges"]["range_m", "rss_dbm"].rows() == [(5.0, None), (None, -60.0)]
    assert read.said.replace("table 1: ", "").splitlines() == [
        "dropped 1: ranges that do not name the other end",
        "repaired 2: impossible values of range_m, left blank",
        "repaired 1: impossible values of rss_dbm, left blank",
        "dropped 2: ranges without a usable reading",
        "dropped 1: ranges from a vehicle to itself",
    ]


def test_a_duplicate_counts_once_from_its_first_arrival():
    late, early = (heard(range_m=[5.0], received=START + delay) for delay in (2, 1))
    read = Reading([late, early, heard(range_m=[5.1])])
    assert read.tables["ranges"]["range_m", "received"].rows() == [(5.0, START + 1), (5.1, None)]
    assert read.said == "table 1: dropped 1: duplicate rows"


def test_a_time_difference_needs_its_reference():
    read = Reading(heard(tdoa_ns=[-10.0, 10.0, 10.0], reference=["base", None, "rsu"]))
    assert read.tables["ranges"]["tdoa_s", "reference"].rows() == [(-1e-8, "base")]
    assert "repaired 2: time differences without a reference" in read.said
    assert Reading(heard(tdoa_s=1e-8, range_m=5.0)).tables["ranges"].columns == ["vehicle", "time", "other", "range_m"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (heard(tdoa_s=1e-8), "--column reference=HEADER"),
        (heard(toa=50.0), "possible toa_s.*--column toa_ns=HEADER"),
        (heard(range_m=5.0).drop("other"), "the other end of each link.*--column other=HEADER"),
        (heard(range_m=5.0).drop("time"), "no column for time"),
        (MASTS | {"anchor": ["a", "a"]}, r"anchor 'a' is in two places 1,32\d\.\d m apart"),
        ({"anchor": ["a", "a"], "lat": [50, 50], "lon": [9, 9], "height": [5, 8]}, "two places 3.0 m apart"),
    ],
)
def test_refusals_name_the_cause(table, message):
    with pytest.raises(InputError, match=f"table 1: .*{message}"):
        Reading(table)


def test_an_anchor_given_twice_is_one():
    read = Reading([MASTS, MASTS | {"height_m": [200.0, None]}])
    assert read.tables["anchors"]["anchor", "height_m"].rows() == [("007", 200.0), ("6", None)]
    assert read.said == "table 2: dropped 2: anchors that were already given"


def test_unnamed_ranges_belong_to_the_only_vehicle():
    read = Reading([heard(range_m=5.0).drop("vehicle"), drive().with_columns(vehicle=pl.lit("bus")), MASTS])
    assert read.tables["ranges"]["vehicle"].to_list() == ["bus"]


def test_matching_and_scoring_pass_over_them(tmp_path):
    for name, table in {"fixes": drive(), "ranges": heard(range_m=5.0), "anchors": pl.DataFrame(MASTS)}.items():
        table.write_csv(tmp_path / f"{name}.csv")
    ledger = Ledger()
    assert list(map(len, read_traces(tmp_path, ReadOptions(), ledger))) == [60]
    assert [(entry.count, entry.reason.partition(",")[0]) for entry in ledger] == [(2, "anchors"), (1, "ranges")]
    assert len(read_positions(tmp_path, ReadOptions(), Ledger())) == 60
