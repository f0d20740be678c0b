"""Locating by links, on made-up drives whose geometry comes from pyproj, in the town, and on real robots."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from drives import START_S, WGS84, Drive, between, during

import lanefix
from lanefix.positioning.cooperative import together
from lanefix.positioning.scoring import score

MODES = "smooth", "causal"
LIGHT_MPS = 299_792_458.0
LOOP = [(4, 6, 0), (10, 6, 0), (8, 6, 120), (10, 6, 0), (8, 6, 120), (10, 6, 0), (8, 6, 120), (4, 0, 0), (4, 0, 0)]
VELOCITY = "speed_mps", "course_deg", "accuracy_m"
SIGMAS = {"range_m": 0.3, "toa_s": 1e-9, "tdoa_s": 1.4e-9, "bearing_deg": 0.5, "doppler_hz": 2.0, "rss_dbm": 1.0}


def parked(lat, lon):
    return Drive([(70, 0, 0)], lat, lon)


def masts_around(drive, count=4, radius_m=90.0):
    middle = np.full(count, drive.lon.mean()), np.full(count, drive.lat.mean())
    lon, lat, _ = WGS84.fwd(*middle, np.arange(count) * 360 / count + 20, np.full(count, radius_m))
    return {f"m{number}": parked(*place) for number, place in enumerate(zip(lat, lon, strict=True))}


def anchor_table(masts):
    return pl.DataFrame([{"anchor": name, "lat": one.lat[0], "lon": one.lon[0]} for name, one in masts.items()])


def sight(one, other, time):
    azimuth, _, metres = WGS84.inv(*(drive.at(name, time) for drive in (one, other) for name in ("lon", "lat")))
    return azimuth, metres


def links(name, drive, others, columns=("range_m",), rate=2.0, seed=0):
    """What `drive` reads of each of `others`. Time differences are against the first of them."""
    rng, tables, (reference, first) = np.random.default_rng(seed), [], next(iter(others.items()))
    time = np.arange(START_S + 0.13, min(one.time[-1] for one in (drive, *others.values())) - 0.1, 1 / rate)
    for other_name, other in others.items():
        azimuth, metres = sight(drive, other, time)
        closing = (sight(drive, other, time - 0.05)[1] - sight(drive, other, time + 0.05)[1]) / 0.1
        true = {
            "range_m": metres,
            "toa_s": metres / LIGHT_MPS,
            "tdoa_s": (metres - sight(drive, first, time)[1]) / LIGHT_MPS,
            "bearing_deg": (azimuth - drive.at("heading", time)) % 360,
            "doppler_hz": closing * 5.89e9 / LIGHT_MPS,
            "rss_dbm": -40 - 20 * np.log10(metres),
        }
        read = {column: rng.normal(true[column], SIGMAS[column]) for column in columns}
        read |= {f"sigma_{column}": SIGMAS[column] for column in columns}
        if "tdoa_s" in columns:
            read["reference"] = reference
        if "tdoa_s" not in columns or other_name != reference:
            tables.append(pl.DataFrame({"vehicle": name, "time": time, "other": other_name, **read}))
    return pl.concat(tables)


def named(name, *tables):
    return [table.with_columns(vehicle=pl.lit(name)) for table in tables]


def true_start(drive):
    return drive.fixes(white=0.02, drift=0.02, columns=("heading_deg", "sigma_heading_deg", "accuracy_m"))[:1]


def inside_percent(drive, table):
    truth = pl.DataFrame({"time": drive.time, "lat": drive.lat, "lon": drive.lon})
    return lanefix.evaluate(table, truth).inside_95_percent


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("column", ["range_m", "toa_s", "tdoa_s", "bearing_deg", "doppler_hz", "rss_dbm"])
def test_each_kind_of_reading_takes_out_a_receiver_s_error(mode, column):
    drive = Drive(LOOP, seed=3)
    masts = masts_around(drive, 6, 60.0)
    own = named("car", drive.fixes(drift=5.0, columns=VELOCITY), drive.odometry())
    heard = [links("car", drive, masts, [column], rate=4.0), anchor_table(masts)]
    alone, helped = (
        between(lanefix.locate(inputs, mode, path_loss="-40,2").table, 15, 70) for inputs in (own, own + heard)
    )
    assert drive.rmse(helped) < 0.4 * drive.rmse(alone)
    assert helped["time"].equals(alone["time"])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("with_odometry", [False, True])
@pytest.mark.parametrize("place", [(48.0, 11.0), (-0.0002, 179.9998)], ids=["Munich", "equator and antimeridian"])
def test_a_vehicle_with_no_fix_is_located_by_anchors(mode, with_odometry, place):
    drive = Drive(LOOP, *place)
    masts = masts_around(drive)
    inputs = [links("car", drive, masts), anchor_table(masts), *named("car", drive.odometry()) * with_odometry]
    solution = lanefix.locate(inputs, mode)
    assert len(solution.table) >= 65 and solution.fixes.is_empty()
    assert drive.rmse(solution.table) < (0.3 if with_odometry else 0.8)
    assert inside_percent(drive, solution.table) > 80
    assert solution.figures()["distance_m"] == pytest.approx(drive.distance_m, rel=0.05)


@pytest.mark.parametrize("mode", MODES)
def test_a_tag_that_anchors_listen_to_is_a_vehicle_and_they_are_not(mode):
    drive = Drive(LOOP)
    masts = masts_around(drive)
    heard = pl.concat([links(name, mast, {"tag": drive}, seed=seed) for seed, (name, mast) in enumerate(masts.items())])
    table = lanefix.locate([heard, anchor_table(masts)], mode).table
    assert set(table["vehicle"]) == {"tag"}
    assert drive.rmse(table) < 0.8


@pytest.mark.parametrize("mode", MODES)
def test_a_vehicle_with_one_fix_is_held_by_the_others(mode):
    drive = Drive(LOOP)
    others = masts_around(drive, 3)
    fixes = [named(name, one.fixes(white=0.1, drift=0.1, columns=VELOCITY))[0] for name, one in others.items()]
    inputs = [*fixes, *named("car", true_start(drive), drive.odometry(bias=0.01)), links("car", drive, others)]
    assert drive.rmse(lanefix.locate(inputs, mode).table.filter(vehicle="car")) < 0.5


@pytest.mark.parametrize("mode", MODES)
def test_a_place_is_passed_down_a_chain_by_range_and_bearing(mode):
    first, second, third = (Drive(LOOP, lat=48.0 + 2e-4 * place, seed=place) for place in range(3))
    precise = first.fixes(white=0.05, drift=0.05, columns=(*VELOCITY, "heading_deg", "sigma_heading_deg"))
    inputs = [
        *named("a", precise, first.odometry()),
        *named("b", second.odometry()),
        links("a", first, {"b": second}, ["range_m", "bearing_deg"]),
        links("b", second, {"c": third}, ["range_m", "bearing_deg"]),
    ]
    table = between(lanefix.locate(inputs, mode).table, 25, 66)
    assert second.rmse(table.filter(vehicle="b")) < 0.7
    assert third.rmse(table.filter(vehicle="c")) < 4.0  # only b's own motion shows its heading


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("count", [2, 5])
def test_links_round_a_loop_tell_no_more_than_the_receivers_together(mode, count):
    """With perfect links and no anchor, the variance of each of n equal receivers could fall to an nth at best."""
    cars = masts_around(parked(48.0, 11.0), count, 20.0)
    own = [named(name, car.fixes(columns=VELOCITY))[0] for name, car in cars.items()]
    heard = [links(a, cars[a], {b: cars[b]}, rate=10.0, seed=seed) for seed, (a, b) in enumerate(combinations(cars, 2))]
    alone, helped = (lanefix.locate(inputs, mode).table.select(pl.min("^sigma_.*$")) for inputs in (own, own + heard))
    ratios = (helped.to_numpy() / alone.to_numpy()) ** 2
    assert 1 / count <= ratios.min() < 0.95


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("scale", "bias_m"), [(1.07, 0.0), (1.0, 3.0), (0.95, -1.5)])
def test_range_scale_and_bias_are_learnt(mode, scale, bias_m):
    drive = Drive(LOOP)
    masts = masts_around(drive)
    heard = links("car", drive, masts).with_columns(pl.col("range_m") * scale + bias_m)
    inputs = [heard, anchor_table(masts), *named("car", drive.fixes(columns=VELOCITY), drive.odometry())]
    assert drive.rmse(between(lanefix.locate(inputs, mode).table, 30, 70)) < 0.4


@pytest.mark.parametrize("mode", MODES)
def test_arrival_times_from_an_unsynchronised_clock_give_no_confident_track(mode):
    drive = Drive(LOOP)
    masts = masts_around(drive, 5)
    heard = links("car", drive, masts, ["toa_s"]).with_columns(pl.col("toa_s") + 1e-6)
    table = lanefix.locate([*named("car", true_start(drive)), heard, anchor_table(masts)], mode).table
    assert inside_percent(drive, between(table, 5, 66)) > 60


def test_no_calibration_is_invented_for_a_vehicle_parked_among_three_anchors():
    drive = Drive([(3600, 0, 0)])
    masts = masts_around(parked(48.0003, 11.0), 3)
    for mast in masts.values():
        mast.time = np.linspace(drive.time[0], drive.time[-1], len(mast.time))
    assert drive.rmse(lanefix.locate([links("car", drive, masts, rate=1.0), anchor_table(masts)]).table) < 0.4


@pytest.mark.parametrize("mode", MODES)
def test_a_blocked_link_is_discounted_and_counted(mode):
    drive = Drive(LOOP)
    masts = masts_around(drive)
    is_blocked = (pl.col("other") == "m1") & during(20, 35)
    heard = links("car", drive, masts).with_columns(pl.col("range_m") + 4.0 * is_blocked)
    inputs = [heard, anchor_table(masts), *named("car", drive.fixes(columns=VELOCITY), drive.odometry())]
    solution = lanefix.locate(inputs, mode)
    assert drive.rmse(between(solution.table, 20, 35)) < 0.4
    discounted = solution.links.filter(pl.col("trust") < 0.1)
    assert len(between(discounted.filter(other="m1"), 20, 35)) >= 28 and len(discounted) < 0.1 * len(heard)
    assert any("blocked" in entry.reason and entry.count == len(discounted) for entry in solution.ledger)


def test_a_tag_is_found_again_after_a_silence():
    drive = Drive(LOOP)
    masts = masts_around(drive)
    table = lanefix.locate([links("car", drive, masts).filter(~during(12, 40)), anchor_table(masts)], "causal").table
    assert set(between(table, 14, 39)["status"]) == {"bridged"}
    assert drive.rmse(between(table, 43, 60)) < 0.8


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("with_odometry", [False, True])
def test_a_wrong_start_is_recovered_from(mode, with_odometry):
    drive = Drive(LOOP)
    masts, start = masts_around(drive), true_start(drive).with_columns(pl.col("lat") + 4e-4)
    own = named("car", start, *[drive.odometry()] * with_odometry)
    table = lanefix.locate([*own, links("car", drive, masts).filter(during(1, 99)), anchor_table(masts)], mode).table
    assert drive.rmse(between(table, 15, 66)) < 0.8


def test_causal_rows_use_only_what_had_been_received():
    one, other = Drive(LOOP), Drive(LOOP, lat=48.0003, heading=100.0, seed=1)
    masts = masts_around(one)
    heard = pl.concat([links("a", one, masts), links("b", other, {"a": one, "m0": masts["m0"]}, ["range_m"], seed=1)])
    heard = heard.with_columns(received=pl.col("time") + np.random.default_rng(0).exponential(0.3, len(heard)))
    own = [*named("a", one.fixes(columns=VELOCITY), one.odometry()), *named("b", true_start(other), other.odometry())]
    whole = lanefix.locate([*own, heard, anchor_table(masts)], "causal", rate=5).table
    early = [*(table.filter(during(0, 40)) for table in own), heard.filter(pl.col("received") < START_S + 40)]
    part = between(lanefix.locate([*early, anchor_table(masts)], "causal", rate=5).table, 0, 39.7)
    assert part.equals(between(whole, 0, 39.7))


@pytest.mark.parametrize("mode", MODES)
def test_a_robot_needs_no_links(mode):
    drive = Drive([(3, 0.5, 0), (10, 0.5, 0), (2, 0, 0), (4, 0, 170), (2, -0.4, 0), (20, -0.4, 60), (2, 0, 0)])
    fixes = drive.fixes(white=0.05, drift=0.05, outage=(12, 40), columns=("heading_deg", "accuracy_m"))
    table = lanefix.locate([fixes, drive.odometry(bias=0.001)], mode, profile="robot").table
    assert drive.rmse(table) < 0.5
    assert between(table, 25, 38)["speed_mps"].max() < -0.3


def test_readings_that_cannot_be_used_are_counted():
    drive = Drive(LOOP)
    heard = links("car", drive, {"stranger": parked(48.001, 11.0)})
    fixes = named("car", drive.fixes())
    solution, alone = lanefix.locate([*fixes, heard]), lanefix.locate(fixes)
    assert drive.rmse(solution.table) == pytest.approx(drive.rmse(alone.table), abs=0.05)
    assert solution.table["sigma_east_m"].median() == pytest.approx(alone.table["sigma_east_m"].median(), rel=0.05)
    assert any("'stranger'" in entry.reason and entry.count == len(heard) for entry in solution.ledger)
    with pytest.raises(lanefix.InputError, match="No position can be given"):
        lanefix.locate(heard)


def test_one_name_cannot_be_both_an_anchor_and_a_vehicle():
    drive = Drive(LOOP)
    masts = masts_around(drive)
    with pytest.raises(lanefix.InputError, match="'m0' is both"):
        lanefix.locate([*named("m0", drive.fixes()), links("car", drive, masts), anchor_table(masts)])


def test_windows_of_the_joint_fit_change_little(monkeypatch):
    drive = Drive(LOOP)
    masts = masts_around(drive)
    inputs = [links("car", drive, masts), anchor_table(masts), *named("car", true_start(drive), drive.odometry())]
    whole = drive.errors(lanefix.locate(inputs).table)
    monkeypatch.setattr(together, "WINDOW_KEYS", 90)
    assert np.abs(drive.errors(lanefix.locate(inputs).table) - whole).max() < 0.05


def test_in_the_town_ranging_helps_and_ellipses_stay_honest():
    town = lanefix.simulate_town(seed=4)
    own = [town.gnss, town.odometry]
    alone, helped = (
        score(lanefix.locate(inputs, "causal").table, town.truth) for inputs in (own, [*own, town.ranges, town.anchors])
    )
    assert helped.rmse_m < 0.7 * alone.rmse_m
    assert 88 < helped.inside_95_percent < 99


DRIVE = Drive(LOOP)
MASTS = masts_around(DRIVE)
ANCHORS, HEARD = anchor_table(MASTS), links("car", DRIVE, MASTS)
FIXES, ODOMETRY = named("car", DRIVE.fixes(columns=VELOCITY), DRIVE.odometry())


def dropped(solution, words):
    return sum(entry.count for entry in solution.ledger if words in entry.reason)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("period_s", [10, 30])
def test_links_carry_a_vehicle_between_sparse_fixes(mode, period_s):
    table = lanefix.locate([FIXES[::period_s], ODOMETRY, HEARD, ANCHORS], mode, rate=1).table
    assert DRIVE.rmse(table) < 0.6
    assert inside_percent(DRIVE, table) > 75


def test_odometry_counts_after_only_two_fixes():
    assert DRIVE.rmse(lanefix.locate([FIXES[:2], ODOMETRY, HEARD, ANCHORS]).table) < 0.15


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rate", [None, 5])
def test_a_trip_begins_with_links_that_come_before_its_first_fix(mode, rate):
    solution = lanefix.locate([FIXES[30:], ODOMETRY, HEARD, ANCHORS], mode, rate=rate)
    table = solution.table
    assert len(solution.trips) == 1 and len(table) >= 65 * (rate or 1)
    assert table["time"].is_sorted() and table["time"].is_unique().all()
    assert DRIVE.rmse(table) < 0.8
    assert solution.figures()["distance_m"] == pytest.approx(DRIVE.distance_m, rel=0.05)


def test_links_that_cannot_place_a_vehicle_before_its_first_fix_are_counted():
    solution = lanefix.locate([FIXES[30:], HEARD.filter(other="m0"), ANCHORS])
    assert len(solution.table) == len(FIXES[30:])
    assert dropped(solution, "before a first fix") == 1


def test_a_later_first_fix_leaves_causal_rows_as_they_were():
    whole = lanefix.locate([FIXES[30:], ODOMETRY, HEARD, ANCHORS], "causal").table
    part = lanefix.locate([ODOMETRY.filter(during(0, 25)), HEARD.filter(during(0, 25)), ANCHORS], "causal").table
    assert between(part, 0, 24.5).equals(between(whole, 0, 24.5))


@pytest.mark.parametrize("period_s", [1, 10])
def test_later_links_leave_causal_rows_as_they_were(period_s):
    own = [FIXES[::period_s], ODOMETRY]
    alone, helped = (
        DRIVE.errors(between(lanefix.locate(inputs, "causal").table, 0, 30))
        for inputs in (own, [*own, HEARD.filter(during(30, 99)), ANCHORS])
    )
    assert helped == pytest.approx(alone, abs=1e-6)


def test_inputs_that_go_unused_are_counted():
    assert dropped(lanefix.locate([FIXES, ANCHORS]), "no ranges") == len(ANCHORS)
    assert dropped(lanefix.locate([ODOMETRY, HEARD, ANCHORS], "snapshot"), "odometry rows") == len(ODOMETRY)
    no_gyro = ODOMETRY.drop("yaw_rate_radps")
    assert dropped(lanefix.locate([no_gyro, HEARD, ANCHORS]), "odometry rows") == len(ODOMETRY)
