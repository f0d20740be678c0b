"""Locating with a map, on made-up drives and in the simulated town."""

import json

import numpy as np
import polars as pl
import pytest
from drives import CITY, WGS84, Drive, between, during, seconds

import lanefix
from lanefix.positioning.on_road import correction
from lanefix.positioning.scoring import score

MODES = "smooth", "causal"
VELOCITY = "speed_mps", "course_deg", "accuracy_m"
STRAIGHT = [(80, 15, 0)]
ONE_LANE = {"highway": "primary", "oneway": "yes", "lanes": "1", "width": "3.5"}
THREE_LANES = ONE_LANE | {"lanes": "3", "width": "10.5"}


def road_along(drive, folder, tags=ONE_LANE, left_m=0.0):
    """A map of one road, whose middle lies `left_m` to the left of the drive."""
    driven = np.cumsum(drive.speed) * 0.02
    rows = np.append(np.unique(driven // 4, return_index=True)[1], len(driven) - 1)
    lon, lat, _ = WGS84.fwd(drive.lon[rows], drive.lat[rows], drive.heading[rows] - 90, np.full(len(rows), left_m))
    line = {"type": "LineString", "coordinates": np.column_stack([lon, lat]).tolist()}
    path = folder / f"roads{left_m}.geojson"
    feature = {"type": "Feature", "properties": tags, "geometry": line}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return path


def shifted(fixes, azimuth, metres):
    rows = len(fixes)
    lon, lat, _ = WGS84.fwd(fixes["lon"], fixes["lat"], np.full(rows, azimuth), np.full(rows, metres))
    return fixes.with_columns(lon=np.array(lon), lat=np.array(lat))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("place", [(48.0, 11.0), (-0.002, 179.998)], ids=["Munich", "equator and antimeridian"])
def test_a_road_cuts_the_error(tmp_path, mode, place):
    drive = Drive(CITY, *place)
    inputs = [drive.fixes(drift=3.0, columns=VELOCITY), drive.odometry()]
    alone, helped = (lanefix.locate(inputs, mode, map=roads) for roads in (None, road_along(drive, tmp_path)))
    assert drive.rmse(helped.table) < 0.7 * drive.rmse(alone.table)
    assert helped.table["time"].equals(alone.table["time"])
    assert helped.route["length_m"].sum() == pytest.approx(drive.distance_m, rel=0.02)
    assert "lane" not in alone.table.columns and alone.route is None


def test_a_turn_pins_the_place_along_the_road(tmp_path):
    drive = Drive([(20, 10, 0), (6, 10, 90), (20, 10, 0)], heading=0.0, speed=10.0)
    ahead = shifted(drive.fixes(white=0.2, drift=0.01, columns=VELOCITY[:2]), 0.0, 4.0)
    table = lanefix.locate([ahead, drive.odometry()], map=road_along(drive, tmp_path)).table
    assert drive.rmse(between(table, 5, 18)) < 1.5


@pytest.mark.parametrize("mode", MODES)
def test_the_route_carries_a_receiver_through_a_curved_tunnel(tmp_path, mode):
    drive = Drive([(30, 15, 0), (20, 15, 70), (20, 15, -120), (20, 15, 50), (30, 15, 0)], speed=15.0)
    fixes = drive.fixes(outage=(30, 90), columns=VELOCITY)
    alone, helped = (
        between(lanefix.locate(fixes, mode, map=roads, rate=5).table, 30, 90)
        for roads in (None, road_along(drive, tmp_path, ONE_LANE | {"tunnel": "yes"}))
    )
    assert drive.rmse(alone) > 60
    assert drive.rmse(helped) < 12
    askew = (helped["heading_deg"] - drive.at("heading", seconds(helped)) + 180) % 360 - 180
    assert askew.abs().median() < 5


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("accuracy_m", "apart_m"), [(0.1, 4.0), (1.0, 10.0), (4.0, 25.0), (4.0, 300.0)])
def test_a_vehicle_beside_the_road_is_not_dragged(tmp_path, mode, accuracy_m, apart_m):
    drive = Drive(STRAIGHT, speed=15.0)
    fixes = drive.fixes(white=accuracy_m / 5, drift=accuracy_m / 2, columns=VELOCITY)
    roads = road_along(drive, tmp_path, left_m=apart_m)
    alone, helped = (lanefix.locate(fixes, mode, map=one).table for one in (None, roads))
    assert drive.rmse(helped) < 1.2 * drive.rmse(alone) + 0.05
    assert helped["lane_probability"].fill_null(0).mean() < 0.1


@pytest.mark.parametrize("mode", MODES)
def test_a_rough_map_does_not_spoil_precise_fixes(tmp_path, mode):
    drive = Drive()
    fixes = drive.fixes(rate=5, white=0.02, drift=0.03, columns=VELOCITY)
    roads = road_along(drive, tmp_path, {"highway": "residential", "oneway": "yes"}, left_m=2.0)
    assert drive.rmse(lanefix.locate(fixes, mode, map=roads).table) < 0.1


@pytest.mark.parametrize(("side", "lane"), [("right", 1), ("left", 3)])
def test_lanes_count_from_the_kerb(tmp_path, side, lane):
    drive = Drive(STRAIGHT, speed=15.0)
    fixes, roads = drive.fixes(white=0.1, drift=0.3, columns=VELOCITY), road_along(drive, tmp_path, THREE_LANES, 3.5)
    table = lanefix.locate(fixes, map=roads, driving_side=side).table
    assert set(table["lane"]) == {lane}
    assert table["lane_probability"].min() > 0.9


def test_the_lane_is_in_doubt_where_the_data_cannot_tell(tmp_path):
    drive = Drive(STRAIGHT, speed=15.0)
    fixes = drive.fixes(white=0.1, drift=0.01, columns=VELOCITY[:2]).with_columns(accuracy_m=6.0)
    table = lanefix.locate(fixes, map=road_along(drive, tmp_path, THREE_LANES)).table
    assert table["lane_probability"].max() < 0.65


def test_a_track_that_misses_the_map_is_left_alone_and_told_of(tmp_path):
    drive, mirrored = Drive(), Drive(lat=11.0, lon=48.0)
    fixes = drive.fixes()
    solution = lanefix.locate(fixes, map=road_along(mirrored, tmp_path))
    assert solution.table.drop("way_id", "lane", "lane_probability").equals(lanefix.locate(fixes).table)
    assert solution.table["way_id"].is_null().all() and solution.route["off_map"].all()
    assert "miss the map" in solution.notice


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rows", [slice(0, 1), slice(0, 2), slice(53, 62), slice(None, None, 30)])
def test_short_parked_and_sparse_logs(tmp_path, mode, rows):
    drive = Drive()
    table = lanefix.locate(drive.fixes()[rows], mode, map=road_along(drive, tmp_path)).table
    assert drive.rmse(table) < 6
    assert table["way_id"].is_not_null().all()


def test_causal_rows_ignore_later_data(tmp_path):
    drive = Drive()
    inputs = [drive.fixes(outage=(70, 95), columns=VELOCITY), drive.odometry().filter(during(0, 60))]
    roads = road_along(drive, tmp_path, THREE_LANES)
    whole = lanefix.locate(inputs, "causal", map=roads, rate=4).table
    part = lanefix.locate([table.filter(during(0, 120)) for table in inputs], "causal", map=roads, rate=4).table
    assert part.equals(whole[: len(part)])


def test_pieces_join_without_a_seam(tmp_path, monkeypatch):
    drive = Drive()
    fixes, roads = drive.fixes(columns=VELOCITY), road_along(drive, tmp_path)
    whole = lanefix.locate(fixes, map=roads).table
    monkeypatch.setattr(correction, "PIECE_ROWS", 50)
    assert np.abs(drive.errors(lanefix.locate(fixes, map=roads).table) - drive.errors(whole)).max() < 1e-3


@pytest.mark.parametrize("mode", MODES)
def test_in_the_town_the_map_helps_and_lane_probabilities_hold(tmp_path, mode):
    town = lanefix.simulate_town(tmp_path, seed=4)
    alone, helped = (
        score(lanefix.locate(town.gnss, mode, map=roads, rate=10).table, town.truth)
        for roads in (None, tmp_path / "roads.osm")
    )
    assert helped.rmse_m < 0.8 * alone.rmse_m
    assert helped.inside_95_percent > 85
    assert helped.lanes.right_percent > 85
    assert helped.lanes.calibration_error_percent < 5


@pytest.mark.parametrize(
    ("options", "message"),
    [({"mode": "snapshot", "map": "roads.osm"}, "Leave out --map"), ({"driving_side": "left"}, "Add --map")],
)
def test_options_that_do_not_go_together(options, message):
    with pytest.raises(lanefix.InputError, match=message):
        lanefix.locate(pl.DataFrame(), **options)


def test_the_map_is_never_overwritten(tmp_path):
    drive = Drive(STRAIGHT)
    roads = road_along(drive, tmp_path)
    with pytest.raises(lanefix.InputError, match="among the inputs"):
        lanefix.locate(drive.fixes(), map=roads, output=roads)


def pooled(drive, make_inputs, mode, roads, **options):
    """Over a few draws of the noise: the RMSE, and the share of rows within their ellipse's longer axis."""
    errors, inside = [], []
    for seed in range(4):
        drive.rng = np.random.default_rng(seed)
        table = lanefix.locate(make_inputs(), mode, map=roads, **options).table
        east, north, corr = table.select("sigma_east_m", "sigma_north_m", "corr_en").to_numpy().T
        longer = (east**2 + north**2) / 2 + np.hypot((east**2 - north**2) / 2, east * north * corr)
        errors.append(drive.errors(table))
        inside.append(errors[-1] ** 2 < 5.99 * longer)
    return np.sqrt(np.mean(np.concatenate(errors) ** 2)), np.concatenate(inside).mean()


FORECOURT = [(30, 10, 0), (2, 5, 25), (4, 5, 0), (2, 5, -25), (4, 0, 0), (90, 0, 0)]
UNMAPPED_SLIP_ROAD = [(25, 10, 0), (2, 10, 6), (45, 10, 0)]


@pytest.mark.parametrize(("mode", "most"), [("smooth", 1.1), ("causal", 1.5)])
@pytest.mark.parametrize("legs", [FORECOURT, UNMAPPED_SLIP_ROAD], ids=["forecourt", "slip road"])
def test_a_vehicle_that_pulls_off_the_road_is_let_go(tmp_path, mode, most, legs):
    drive, roads = Drive(legs, speed=10.0), road_along(Drive(STRAIGHT, speed=15.0), tmp_path)
    (alone, _), (helped, _) = (
        pooled(drive, lambda: drive.fixes(drift=3.0, columns=VELOCITY), mode, one) for one in (None, roads)
    )
    assert helped < most * alone


@pytest.mark.parametrize("mode", MODES)
def test_reversing_is_not_a_move_to_the_other_side(tmp_path, mode):
    drive = Drive([(20, 10, 0), (5, 0, 0), (3, -2, 0), (30, -2, 0), (3, 0, 0), (5, 10, 0), (20, 10, 0)], speed=10.0)
    roads = road_along(Drive(STRAIGHT, speed=15.0), tmp_path, {"highway": "primary", "lanes": "4"}, left_m=5.25)
    (alone, _), (helped, _) = (
        pooled(drive, lambda: [drive.fixes(drift=3.0, columns=VELOCITY), drive.odometry()], mode, one)
        for one in (None, roads)
    )
    assert helped < 1.05 * alone


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rate", [None, 1])
def test_sparse_fixes_keep_an_honest_ellipse(tmp_path, mode, rate):
    drive = Drive(CITY * 2)
    roads = road_along(drive, tmp_path)
    _, inside = pooled(drive, lambda: drive.fixes(rate=0.2, drift=3.0, columns=VELOCITY), mode, roads, rate=rate)
    assert inside > 0.9


def test_rows_between_sparse_fixes_do_not_leap_along_the_route(tmp_path):
    drive = Drive([(25, 10, 0), (12, 10, 170), (25, 10, 0), (12, 10, -170)] * 8, speed=10.0)
    table = lanefix.locate(drive.fixes(rate=1 / 30), map=road_along(drive, tmp_path), rate=1).table
    assert table["speed_mps"].max() < 20
