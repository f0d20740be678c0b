"""`RoadMap.match`: from tables to a route."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyproj
import pytest
from village import START_S, Village

import lanefix
from lanefix.core.ledger import Ledger
from lanefix.formats.cleaning.datums import wgs84_to_bd09, wgs84_to_gcj02
from lanefix.formats.inputs import read_traces
from lanefix.formats.reading import ReadOptions
from lanefix.roads.traces import vehicle_traces

VILLAGE = Village()
DETOUR = (0, 100, 100 + 300j, 400 + 300j, 400, 900)


@pytest.fixture
def roads(tmp_path):
    return lanefix.RoadMap.open(VILLAGE.write(tmp_path), cache=False)


def lines(legs):
    return [VILLAGE.metres(lon, lat) for lon, lat in legs.select("lon", "lat").iter_rows()]


def gaps_m(legs):
    drawn = lines(legs)
    return np.abs([later[0] - earlier[-1] for earlier, later in pairwise(drawn)])


def seconds(times):
    return times.dt.epoch("us").to_numpy() / 1e6 - START_S


@pytest.mark.parametrize("step", [1, -1])
def test_legs_run_in_driving_order_from_the_first_fix_to_the_last(roads, step):
    legs = roads.match(VILLAGE.drive(*(100, 1000, 1000 + 400j)[::step])).legs
    expected = [[100, 200, 500], [500, 1000], [1000, 1000 + 300j, 1000 + 400j]][::step]
    assert lines(legs) == [pytest.approx(line[::step], abs=0.1) for line in expected]
    assert legs.select("way_id", "name").rows() == [*[(11, "High Street")] * 2, (12, "North Road")][::step]
    assert legs["length_m"].to_list() == pytest.approx([400, 500, 400], abs=0.1)
    assert seconds(legs["entered"]) == pytest.approx([0, 40, 90], abs=0.1)
    assert legs["speed_mps"].to_list() == pytest.approx([10] * 3, abs=0.1)


def test_each_fix_gets_its_place_on_the_road(roads):
    places = roads.match(pd.DataFrame(VILLAGE.drive(1004 + 500j, 1004 + 700j))).places
    assert VILLAGE.metres(places["lon"], places["lat"]) == pytest.approx(1000 + 1j * np.arange(500, 701, 10), abs=0.1)
    assert VILLAGE.metres(places["fix_lon"], places["fix_lat"]).real == pytest.approx(1004)
    assert set(places["way_id"]) == {12}


def test_a_stretch_off_the_map_keeps_its_fixes_and_joins_the_roads(roads, caplog):
    route = roads.match(VILLAGE.drive(*DETOUR))
    off = route.legs.filter("off_map")
    assert off.select("way_id", "name").rows() == [(None, None)]
    assert np.abs(lines(off)[0] - (250 + 300j)).min() < 0.01 and gaps_m(route.legs).max() < 0.01
    assert route.figures()["off_map_m"] == pytest.approx(900, abs=80)
    assert caplog.messages == [route.notice] and "% of the positions are over 50 m" in route.notice


def test_driving_against_a_one_way_street_is_flagged(roads):
    legs = roads.match(VILLAGE.drive(700 - 400j, 500 - 200j, 500, 900)).legs
    assert legs.select("name", "wrong_way").rows() == [("Mill Lane", True), ("High Street", False)]


def test_a_pause_ends_the_trip_and_leaves_the_route_connected(roads):
    before, after = VILLAGE.drive(100, 460), VILLAGE.drive(540, 900, start_s=7200)
    legs = roads.match([before, after]).legs
    assert legs["trip"].to_list() == [1, 2, 2] and gaps_m(legs).max() < 0.01
    assert legs["length_m"].to_list() == pytest.approx([360, 40, 400], abs=0.1)
    assert seconds(legs["left"]) == pytest.approx([36, np.nan, 7236], nan_ok=True)
    assert legs["speed_mps"].is_null().to_list() == [False, True, True]


def test_a_pause_off_the_map_parts_the_stretch(roads):
    route = roads.match([VILLAGE.drive(0, 200, 200 + 300j), VILLAGE.drive(200 + 300j, 200, 450, start_s=7200)])
    assert route.legs.select("trip", "off_map").rows() == [(1, False), (1, True), (2, True), (2, False)]
    assert gaps_m(route.legs).max() < 0.01 and seconds(route.legs["entered"])[2] == 7200


def test_no_route_is_made_up_for_a_long_way_in_silence(roads):
    legs = roads.match([VILLAGE.drive(0, 300), VILLAGE.drive(1000 + 400j, 1000 + 700j, start_s=7200)]).legs
    assert legs.select("trip", "name").rows() == [(1, "High Street"), (2, "North Road")]


def test_vehicles_come_in_order_with_or_without_times(roads):
    untimed = {name: VILLAGE.drive(900, 600)[name] for name in ("lat", "lon")}
    tables = [VILLAGE.drive(0, 300) | {"vehicle": "b"}, untimed | {"vehicle": "b"}, untimed | {"vehicle": "a"}]
    route = roads.match(tables)
    summary = route.legs.select("vehicle", "trip", pl.col("entered").is_null())
    assert summary.rows() == [("a", 1, True), ("b", 1, False), ("b", 2, True)]
    assert [line[0] for line in lines(route.legs)] == pytest.approx([900, 0, 900], abs=0.1)
    assert route.places["vehicle"].to_list() == ["a"] * 31 + ["b"] * 62


def test_one_fix_makes_a_leg_of_no_length(roads):
    for place in (300, 300 + 2000j):
        legs = roads.match(VILLAGE.drive(place, place)).legs
        assert lines(legs) == [pytest.approx([place, place], abs=0.1)] and legs["length_m"].item() == 0


def test_a_trajectory_is_matched_with_its_own_uncertainty(roads):
    table = lanefix.locate(VILLAGE.drive(100, 1000, 1000 + 400j)).table.with_columns(corr_en=0.5)
    [(_, trace, _)] = vehicle_traces(*read_traces(table, ReadOptions(), Ledger()))
    assert trace.covariance[:, 2] == pytest.approx(0.5 * (table["sigma_east_m"] * table["sigma_north_m"]).to_numpy())
    assert np.degrees(trace.course[10]) == pytest.approx(90, abs=2)
    assert roads.match(table).legs["way_id"].to_list() == [11, 11, 12]


def test_accuracy_and_velocity_reach_the_matcher():
    stated = {"accuracy_m": [15.1, None, None], "hdop": [1.0, 2.0, None], "speed_kmh": 36.0, "course": 90.0}
    [(_, trace, _)] = vehicle_traces(*read_traces(VILLAGE.drive(0, 20) | stated, ReadOptions(), Ledger()))
    assert trace.covariance[:, 0] == pytest.approx([100, 36, np.nan], nan_ok=True)
    assert (trace.speed, trace.course) == (pytest.approx(10), pytest.approx(np.pi / 2))


def test_a_track_elsewhere_is_kept_and_told_how_far(roads):
    route = roads.match(VILLAGE.drive(-30_000, -29_000))
    assert route.legs["off_map"].to_list() == [True] and "about 29 km away" in route.notice
    assert "swapped" not in route.notice


def test_one_swapped_vehicle_shows_in_a_fleet(roads):
    drive = VILLAGE.drive(0, 900)
    swapped = drive | {"lat": drive["lon"], "lon": drive["lat"], "vehicle": "odd"}
    notice = roads.match([swapped, *(drive | {"vehicle": str(n)} for n in range(30))]).notice
    assert notice.startswith("Trip 1 of 'odd': ") and "latitude and longitude swapped" in notice


@pytest.mark.parametrize(("datum", "shift"), [("GCJ-02", wgs84_to_gcj02), ("BD-09", wgs84_to_bd09)])
def test_a_chinese_datum_is_named(tmp_path, datum, shift):
    village = Village(31.2, 121.5)
    roads, drive = lanefix.RoadMap.open(village.write(tmp_path), cache=False), village.drive(0, 1000, 1000 + 500j)
    drive["lon"], drive["lat"] = shift(drive["lon"], drive["lat"])
    assert f"give --crs {datum}" in roads.match(drive).notice
    assert roads.match(drive, crs=datum).notice is None


@pytest.mark.parametrize("cache", [True, False])
def test_a_map_can_be_sent_to_another_process(tmp_path, cache):
    sent = pickle.dumps(lanefix.RoadMap.open(VILLAGE.write(tmp_path), cache))
    assert (len(sent) < 500) == cache
    assert pickle.loads(sent).match(VILLAGE.drive(0, 300)).legs["way_id"].to_list() == [11]


@pytest.mark.parametrize("rows", [1, 7, 100])
def test_a_stream_gives_the_same_route_however_it_is_split(roads, rows):
    drives = [VILLAGE.drive(*DETOUR), VILLAGE.drive(1000 + 700j, 1000, 800, start_s=7200)]
    table = pl.concat(pl.DataFrame(drive) for drive in drives)
    stream = roads.stream(lag_s=20)

    def streamed(parts):
        answers = [*map(stream.push, parts), stream.finish()]
        return pl.concat(each.legs for each in answers), pl.concat(each.places for each in answers)

    (legs, places), at_once = streamed(table.iter_slices(rows)), streamed([table])
    assert legs.equals(at_once[0]) and places.equals(at_once[1]) and len(places) == len(table)
    assert legs.select("trip", "way_id").equals(roads.match(table).legs.select("trip", "way_id"))
    assert gaps_m(legs.filter(trip=1)).max() < 0.01


def test_a_stream_answers_each_vehicle_within_the_lag(roads):
    stream = roads.stream(lag_s=5)
    places = stream.push([VILLAGE.drive(0, 300) | {"vehicle": "a"}, VILLAGE.drive(900, 700) | {"vehicle": "b"}]).places
    assert seconds(places.filter(vehicle="a")["time"]).max() >= 25
    assert 15 <= seconds(places.filter(vehicle="b")["time"]).max() < 20


def test_a_streamed_trip_that_ends_off_the_map_takes_no_fix_of_the_next(roads):
    stream = roads.stream(lag_s=10)
    stream.push(VILLAGE.drive(0, 200, 200 + 300j))
    legs = stream.push(VILLAGE.drive(800, 830, start_s=7200)).legs
    assert lines(legs)[-1][-1] == pytest.approx(200 + 300j, abs=0.01)
    assert stream.finish("another").legs.is_empty() and stream.finish("vehicle").legs["trip"].to_list() == [2]


def test_a_stream_counts_what_it_cannot_use(roads):
    stream = roads.stream()
    stream.push(VILLAGE.drive(0, 300))
    late, unfixed = stream.push(VILLAGE.drive(0, 100)), stream.push({"time": [START_S], "lat": [0.0], "lon": [0.0]})
    assert [entry.count for entry in (*late.ledger, *unfixed.ledger)] == [11, 1] and late.places.is_empty()
    with pytest.raises(lanefix.InputError, match="no column for time"):
        stream.push({"lat": [60.0], "lon": [10.0]})


def test_a_reported_trace_with_one_time_is_matched_along_its_whole_length(recordings):
    folder = recordings / "roads/graphhopper"
    route = lanefix.match(folder / "issue-13.gpx", folder / "map-issue13.osm.gz")
    traced_m = pyproj.Geod(ellps="WGS84").line_length(*route.places.select("fix_lon", "fix_lat").to_numpy().T)
    assert len(route.places) == 29 and not route.legs["off_map"].any()
    assert route.figures()["distance_m"] == pytest.approx(traced_m, abs=10)


def test_thirteen_fixes_give_the_streets_of_the_seven_hundred_they_came_from(recordings):
    folder = recordings / "roads/sanfrancisco"
    roads = lanefix.RoadMap.open(folder / "network.osm.pbf")
    dense, sparse = (roads.match(folder / f"testtrace_{name}.gpx").legs for name in ("36", "36sparse"))
    assert sparse["name"].equals(dense["name"]) and dense["name"][0] == "6th Avenue"
