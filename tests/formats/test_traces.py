"""Positions without times, which matching takes and locating refuses."""

import json

import polars as pl
import pytest

import lanefix
from lanefix.core.ledger import Ledger
from lanefix.formats.inputs import read_traces
from lanefix.formats.reading import ReadOptions

LINES = [[[9.3, 50.3], [9.1, 50.1], [9.3, 50.3]], [[8.5, 49.5], [8.25, 49.75]]]
ROWS = [(trip, lon, lat) for trip, line in enumerate(LINES) for lon, lat in line]


def gpx(line_tag, point_tag, extra=""):
    lines = ("".join(f'<{point_tag} lat="{lat}" lon="{lon}"/>' for lon, lat in line) for line in LINES)
    return f"<gpx>{extra}{''.join(f'<{line_tag}>{line}</{line_tag}>' for line in lines)}</gpx>"


def geojson(*geometries):
    features = [{"type": "Feature", "geometry": {"type": kind, "coordinates": xy}} for kind, xy in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features})


def well_known(line):
    return f"LINESTRING Z ({', '.join(f'{lon} {lat} 12.5' for lon, lat in line)})"


FILES = {
    "csv": "Exported route\n\ntrip_id;Latitude;Longitude\n" + "".join(f"{'ba'[t]};{y};{x}\n" for t, x, y in ROWS),
    "blank times": "time,trip,lat,lon\n" + "".join(f",{t},{y},{x}\n" for t, x, y in ROWS),
    "lists": "TIMESTAMP,POLYLINE\n" + "".join(f'1399392858,"{line}"\n' for line in [LINES[0], [], LINES[1]]),
    "wkt": "name,wkt\n" + "".join(f'a,"{well_known(line)}"\n' for line in LINES),
    "tracks": gpx("trk", "trkpt"),
    "routes": gpx("rte", "rtept", '<wpt lat="1" lon="2"/>'),
    "lines": geojson(("Point", [1.5, 2.5]), *(("LineString", line) for line in LINES)),
    "multiline": geojson(("MultiLineString", LINES)),
}


def read(given, **options):
    ledger = Ledger()
    return read_traces(given, ReadOptions(**options), ledger), [entry.reason for entry in ledger]


@pytest.mark.parametrize("kind", FILES)
def test_lines_keep_their_order_and_stay_apart(tmp_path, kind):
    (path := tmp_path / "drawn").write_text(FILES[kind])
    [table], reasons = read(path)
    assert table.select(pl.col("trip").rle_id(), "lon", "lat").rows() == ROWS and "time" not in table
    assert "the positions are in driving order, as they have no times" in reasons
    with pytest.raises(lanefix.InputError, match=r"drawn: .*time"):
        lanefix.locate(path)


def test_columns_may_be_named_by_number(tmp_path):
    (path := tmp_path / "bare.csv").write_text("50.3,9.3\n50.1,9.1\n")
    [table], _ = read(path, columns={"lat": "1", "lon": "2"})
    assert table["lat"].to_list() == [50.3, 50.1]


def test_one_time_for_a_whole_track_is_no_time_but_one_for_a_fleet_is():
    table = {"time": [1.7e9] * 3, "lat": [50.3, 50.1, 50.2], "lon": [9.0] * 3}
    [track], _ = read(table)
    assert track["lat"].to_list() == table["lat"] and "time" not in track
    assert "time" in read(table | {"vehicle": list("abc")})[0][0]


def test_a_drawn_line_in_a_folder_of_recordings_is_skipped(tmp_path):
    (tmp_path / "plan.geojson").write_text(FILES["lines"])
    assert len(read(tmp_path)[0][0]) == len(ROWS)
    (tmp_path / "log.csv").write_text("time,lat,lon\n1700000000,50.1,9.1\n")
    [table], reasons = read(tmp_path)
    assert len(table) == 1 and "file skipped: it has no times, unlike the others in its folder" in reasons


def test_odometry_alone_is_refused():
    with pytest.raises(lanefix.InputError, match="no position fixes"):
        read({"time": [1.7e9], "speed_mps": [3.0]})


@pytest.mark.parametrize(
    ("name", "rows", "trips", "first"),
    [("porto_taxi.csv", 8733, 150, (41.1669, -8.613234)), ("denver_no_times.gpx", 778, 1, None)],
)
def test_recordings(recordings, name, rows, trips, first):
    [table], _ = read(recordings / "roads/fleet" / name)
    assert (len(table), table["trip"].n_unique()) == (rows, trips)
    assert first is None or table.filter(trip=0).select("lat", "lon").row(0) == first
