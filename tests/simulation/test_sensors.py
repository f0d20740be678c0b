import numpy as np
import polars as pl
import pytest
from pyproj import Geod
from scipy.stats import kurtosis

from lanefix.simulation import town as town_module
from lanefix.simulation.clock import TICK_S, instants


def fix_errors(town):
    """Each fix beside the truth, with its error and its surroundings."""
    fixes = town.gnss.join(town.truth, on=["vehicle", "time"], suffix="_true", maintain_order="left")
    assert len(fixes) == len(town.gnss)
    azimuth, _, metres = Geod(ellps="WGS84").inv(*fixes["lon_true", "lat_true", "lon", "lat"].to_numpy().T)
    error = metres * 1j * np.exp(-1j * np.radians(azimuth))
    position = town.traffic.position[ticks_of(fixes), columns_of(fixes, town)]
    return fixes.with_columns(
        metres=metres,
        east=error.real,
        across=(error / town.streets.canyon.direction).imag,
        in_canyon=town.streets.canyon.contains(position),
        in_tunnel=town.streets.tunnel.contains(position),
    )


def ticks_of(table):
    seconds = (table["time"].to_numpy() - instants(np.array(0))) / np.timedelta64(1, "s")
    ticks = np.round(seconds / TICK_S).astype(int)
    np.testing.assert_allclose(ticks * TICK_S, seconds, atol=1e-6)
    return ticks


def columns_of(table, town):
    return np.searchsorted(town.traffic.vehicles, table["vehicle"].to_numpy())


def test_receivers_are_poor_with_lasting_and_heavy_tailed_errors(any_town):
    fixes = fix_errors(any_town)
    assert 5 <= np.sqrt((fixes["metres"] ** 2).mean()) < 8
    assert fixes["metres"].median() >= 3
    later = fixes.join(fixes.with_columns(pl.col("time").dt.offset_by("-10s")), on=["vehicle", "time"])
    assert later.select(pl.corr("east", "east_right", method="spearman")).item() >= 0.5
    assert kurtosis(fixes["across"]) > 1


def test_the_canyon_makes_errors_larger_and_biased(any_town):
    fixes = fix_errors(any_town)
    inside, outside = fixes.filter("in_canyon"), fixes.remove("in_canyon")
    assert inside["metres"].mean() > 1.5 * outside["metres"].mean()
    assert inside["across"].mean() - outside["across"].mean() > 3
    assert inside["accuracy_m"].mean() > 1.3 * outside["accuracy_m"].mean()


def test_the_tunnel_interrupts_fixes(any_town):
    assert not fix_errors(any_town)["in_tunnel"].any()
    gaps = any_town.gnss.select(pl.col("time").diff().over("vehicle").dt.total_seconds()).to_series()
    assert gaps.median() == 1
    assert (gaps > 12).sum() >= 3


def test_receivers_have_their_own_phases(town):
    assert town.gnss["time"].dt.millisecond().n_unique() > 5


def test_the_other_receiver_readings_are_useful_but_imperfect(town):
    fixes = fix_errors(town)
    assert 0.4 < (fixes["metres"] < fixes["accuracy_m"]).mean() < 0.68
    assert 4 < (fixes["height_m"] - fixes["height_m_true"]).std() < 12
    assert 0.05 < (fixes["speed_mps"] - fixes["speed_mps_true"]).std() < 0.3
    moving = fixes.filter(pl.col("speed_mps_true") > 5)
    assert 0.2 < ((moving["course_deg"] - moving["heading_deg"] + 180) % 360 - 180).std() < 2
    assert fixes.filter(pl.col("speed_mps") < 0.4)["course_deg"].is_null().all()


def test_odometry_has_the_errors_that_the_town_declares(town):
    assert (town.sensor_errors["odometer_scale"] - 1).abs().is_between(0.01, 0.03).all()
    for vehicle, scale, bias_radps, offset_s in town.sensor_errors.iter_rows():
        log = town.odometry.filter(vehicle=vehicle)
        measured_at = log.with_columns(pl.col("time") - pl.duration(milliseconds=round(1000 * offset_s)))
        at = ticks_of(measured_at), columns_of(log, town)
        speed, gyro_error = town.traffic.speed_mps[at], log["yaw_rate_radps"] - town.traffic.yaw_rate_radps[at]
        assert log["speed_mps"].sum() / speed.sum() == pytest.approx(scale, abs=1e-3)
        assert (log["speed_mps"].to_numpy()[speed == 0] == 0).all()
        assert gyro_error.mean() == pytest.approx(bias_radps, rel=0.4)
        assert 1e-3 < gyro_error.std() < 3e-3


def test_truth_spans_the_logs_of_the_connected_vehicles(any_town):
    gnss, odometry, truth = (
        table.group_by("vehicle").agg(first=pl.min("time"), last=pl.max("time")).sort("vehicle")
        for table in (any_town.gnss, any_town.odometry, any_town.truth)
    )
    assert truth["vehicle"].to_list() == gnss["vehicle"].to_list() == list(any_town.traffic.vehicles[:30])
    assert (truth["first"] == gnss["first"]).all()
    assert (odometry["first"] - truth["first"]).dt.total_milliseconds().is_between(0, 100).all()
    assert (odometry["last"] - truth["last"]).dt.total_milliseconds().is_between(0, 100).all()


def test_one_sensor_drawing_more_numbers_changes_no_other(town, monkeypatch):
    simulate_fixes = town_module.simulate_fixes

    def greedy(plan, motion, rng):
        rng.random()
        return simulate_fixes(plan, motion, rng)

    monkeypatch.setattr(town_module, "simulate_fixes", greedy)
    changed = town_module.build_town(1)
    assert not changed.gnss.equals(town.gnss)
    assert changed.sensor_errors.equals(town.sensor_errors)
    # The fixes decide where odometry begins and ends, so compare the time that every vehicle logs.
    logged = pl.col("time").dt.minute().is_between(1, 3)
    assert changed.odometry.filter(logged).equals(town.odometry.filter(logged))
