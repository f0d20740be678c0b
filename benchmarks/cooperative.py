"""Locating by links, as the tables of docs/cooperative.md. Name `recordings`, `town` or `fleet` to run only that."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from _timing import RECORDINGS, measure_locate, need_recordings
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import ExtendedKalmanFilter
from pyproj import Proj

import lanefix

DATA = RECORDINGS.parent / "v2x"
PLANE, EPOCH = Proj(proj="aeqd", lat_0=45, lon_0=7, ellps="WGS84"), 1.2e9
MODES = "smooth", "causal"
UWB_SIGMA_M, FLEET_S = 0.15, 60


def read(folder, name, epoch=0.0):
    table = pl.read_csv(next(folder.glob(f"{name}.csv*")), infer_schema_length=None)
    if "x_m" in table.columns:
        lon, lat = PLANE(table["x_m"].to_numpy(), table["y_m"].to_numpy(), inverse=True)
        table = table.with_columns(lat=lat, lon=lon)
    if "t_s" not in table.columns:
        return table
    vehicle = pl.col("robot").cast(pl.String) if "robot" in table.columns else pl.lit(folder.name)
    return table.with_columns(time=pl.col("t_s") + epoch, vehicle=vehicle)


def first_pose(truth):
    heading = (90 - pl.col("heading_rad").degrees()) % 360
    start = truth.group_by("vehicle").first()
    return start.select("vehicle", "time", "lat", "lon", accuracy_m=0.03, heading_deg=heading, sigma_heading_deg=1.0)


def at_20_hz(rates):
    """Each of a vehicle's rates holds until the next."""
    grid = rates.group_by("vehicle").agg(tick=pl.int_range((pl.min("time") * 20).ceil(), (pl.max("time") * 20).floor()))
    grid = grid.explode("tick").select("vehicle", time=pl.col("tick") / 20)
    return grid.sort("time").join_asof(rates.sort("time"), on="time", by="vehicle", check_sortedness=False)


def robots(seeing_anchors):
    truth, rates, seen, marks = (
        read(DATA / "mrclam/run6", n) for n in ("truth", "odometry", "measurements", "landmarks")
    )
    clocks = pl.concat(one.group_by("vehicle").agg(first=pl.min("time"), last=pl.max("time")) for one in (rates, truth))
    shared = pl.col("time").is_between(clocks["first"].max(), clocks["last"].min())
    seen = seen.filter(shared, (pl.col("subject") <= 5) | pl.col("vehicle").is_in(list(seeing_anchors)))
    bearing = {"bearing_deg": -pl.col("bearing_rad").degrees(), "sigma_bearing_deg": 1.7}
    ranges = seen.select("vehicle", "time", "range_m", other="subject", sigma_range_m=0.2, **bearing).drop_nulls()
    odometry = at_20_hz(rates.select("vehicle", "time", speed_mps="v_mps", yaw_rate_radps="omega_radps")).filter(shared)
    truth = truth.filter(shared)
    return [first_pose(truth), odometry, ranges, marks.select("lat", "lon", anchor="subject")], truth[::10]


def mower():
    truth, steps, heard, beacons = (
        read(DATA / "plaza/plaza1", n, EPOCH) for n in ("truth", "odometry", "ranges", "beacons")
    )
    began = pl.col("time").shift(fill_value=truth["time"][0])
    speed, yaw_rate = (pl.col(name) / (pl.col("time") - began) for name in ("distance_m", "dheading_rad"))
    odometry = at_20_hz(steps.select("vehicle", time=began, speed_mps=speed, yaw_rate_radps=yaw_rate))
    ranges = heard.select("vehicle", "time", "range_m", other="beacon", sigma_range_m=0.55)
    return [first_pose(truth), odometry, ranges, beacons.select("lat", "lon", anchor="beacon")], truth


def outdoor(run):
    """The tables, the truth at the times of the ranges, and the RMSE of a gated EKF at those."""
    heard, truth = (read(DATA / "uwb_outdoor" / run, name) for name in ("ranges", "truth"))
    heard = heard.filter(pl.col("time").is_between(truth["time"].min(), truth["time"].max())).sort("time")
    at = {name: np.interp(heard["time"], truth["time"], truth[name]) for name in ("x_m", "y_m", "lat", "lon")}
    truth = heard.select("vehicle", "time", **at)
    masts = heard.group_by("anchor").first()
    lon, lat = PLANE(masts["anchor_x_m"].to_numpy(), masts["anchor_y_m"].to_numpy(), inverse=True)
    tables = [
        truth[:1].select("vehicle", "time", "lat", "lon", accuracy_m=0.15, height_m=1.0),
        heard.select("vehicle", "time", "range_m", other="anchor", sigma_range_m=UWB_SIGMA_M),
        masts.select("anchor", lat=lat, lon=lon, height_m="anchor_z_m"),
    ]
    places = truth.select("x_m", "y_m").to_numpy()
    peer_m = np.sqrt(np.mean(np.sum((gated_ekf(heard, places[0]) - places) ** 2, axis=1)))
    return tables, truth.unique("time").sort("time"), peer_m


def gated_ekf(heard, start):
    """Constant velocity with a density of 0.5 m2/s3, and a gate of three sigmas."""
    ekf, places = ExtendedKalmanFilter(4, 1), []
    ekf.x, ekf.P, ekf.R = np.array([*start, 0.0, 0.0]), np.diag([0.01, 0.01, 1.0, 1.0]), UWB_SIGMA_M**2
    for dt, value, *anchor in heard.select(pl.col("time").diff().fill_null(0), "range_m", "^anchor_._m$").rows():
        ekf.F, ekf.Q = np.eye(4) + dt * np.eye(4, k=2), np.kron(Q_continuous_white_noise(2, dt, 0.5), np.eye(2))
        ekf.predict()
        apart = np.array([*ekf.x[:2], 1.0]) - anchor
        length = np.linalg.norm(apart)
        slopes = np.array([[*apart[:2] / length, 0.0, 0.0]])
        if (value - length) ** 2 < 9 * (slopes @ ekf.P @ slopes.T + ekf.R).item():
            ekf.update(np.array([value]), lambda _, h=slopes: h, lambda _, r=length: np.array([r]))
        places.append(ekf.x[:2].copy())
    return np.array(places)


def cells(tables, truth, **options):
    truth = truth.select("vehicle", "time", "lat", "lon")
    scores = [lanefix.evaluate(lanefix.locate(tables, mode, rate=10, **options).table, truth) for mode in MODES]
    return np.array([[score.rmse_m, score.inside_95_percent] for score in scores]).ravel()


def show(name, figures, *more):
    print("|", " | ".join([name, *map(format, figures, (".3f", ".0f") * 2), *more]), "|", flush=True)


def recordings():
    need_recordings()
    print("| Recording | Smooth, m | Coverage % | Causal, m | Coverage % | Gated EKF, m |")
    for name, seeing in ("Five robots", "12345"), ("One of them sees anchors", "1"), ("None does", ""):
        show(name, cells(*robots(seeing), profile="robot"))
    show("Mower", cells(*mower(), profile="robot"))
    for run in "los_a1", "los_a2", "los_b3", "nlos_a1", "nlos_b3":
        tables, truth, peer_m = outdoor(run)
        show(f"UWB {run}", cells(tables, truth, profile="robot"), f"{peer_m:.3f}")


def town():
    print("| Sources | Smooth, m | Coverage % | Causal, m | Coverage % |")
    with tempfile.TemporaryDirectory() as folder:
        towns, roads = [lanefix.simulate_town(folder, seed=seed) for seed in (4, 5, 6)], Path(folder, "roads.osm")
        own = ["gnss", "odometry"]
        for logs, options in (
            (own, {}),
            ([*own, "ranges", "anchors"], {}),
            ([*own, "ranges", "anchors"], {"map": roads}),
        ):
            figures = [cells([one.logs[name] for name in logs], one.truth, **options) for one in towns]
            show(", ".join([*logs, *options]), np.mean(figures, axis=0))


def fleet():
    """Copies of the town side by side keep the density of traffic as it is."""
    logs = lanefix.simulate_town(seed=4).logs
    until = logs["gnss"]["time"].min() + np.timedelta64(FLEET_S, "s").item()
    print(f"| Vehicles | Mode | CPU s for {FLEET_S} s of driving | Peak MB |")
    for copies in 1, 4, 34:
        with tempfile.TemporaryDirectory() as folder:
            for name, log in logs.items():
                log = log.filter(pl.col("time") < until) if "time" in log.columns else log
                moved = (
                    log.with_columns(pl.col("^(vehicle|other|anchor)$") + f"-{n}", pl.col("^lon$") + 0.03 * n)
                    for n in range(copies)
                )
                pl.concat(moved).write_parquet(Path(folder, f"{name}.parquet"))
            for mode in MODES:
                seconds, peak_mb = measure_locate(folder, *(f"{name}.parquet" for name in logs), "--mode", mode)
                print(f"| {30 * copies:,} | {mode} | {seconds:.1f} | {peak_mb:,.0f} |", flush=True)


if __name__ == "__main__":
    for part in fleet, recordings, town:  # the fleet first, since a child's peak memory starts at its parent's
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
