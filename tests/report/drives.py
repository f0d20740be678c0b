"""Solutions made to order, so that the page is tested apart from the estimator."""

from dataclasses import replace

import numpy as np
import polars as pl

from lanefix.core.geodesy import metres_per_radian, wrap_degrees
from lanefix.core.series import as_datetimes
from lanefix.core.tables import SYSTEMS
from lanefix.positioning.solution import VERDICTS, Solution

START_S = 1_750_000_020.0  # 2025-06-15 15:07:00 UTC
SPEED_MPS = 10.0


def drive(vehicle, east_m, north_m, *, rate_hz=1.0, origin=(60.0, 10.0), **columns):
    """A trajectory through places in metres from `origin`. `columns` replace its plain values."""
    per_lon, per_lat = metres_per_radian(np.radians(origin[0]))
    table = pl.DataFrame(
        {
            "time": as_datetimes(START_S + np.arange(len(east_m)) / rate_hz),
            "lat": origin[0] + np.degrees(np.asarray(north_m) / per_lat),
            "lon": wrap_degrees(origin[1] + np.degrees(np.asarray(east_m) / per_lon)),
        }
    )
    plain = {"vehicle": vehicle, "trip": 1, "speed_mps": SPEED_MPS, "status": "measured"}
    plain |= {"sigma_east_m": 2.0, "sigma_north_m": 2.0, "corr_en": 0.0}
    return table.with_columns(**{name: pl.lit(value) for name, value in (plain | columns).items()})


def corner(vehicle, **options):
    """A kilometre east, bridged from second 20 to 29; a stop from 100 to 119; and 800 m north."""
    second = np.arange(200)
    stopped = (second >= 100) & (second < 120)
    status = np.where(stopped, "stopped", np.where((second >= 20) & (second < 30), "bridged", "measured"))
    east, north = SPEED_MPS * np.minimum(second, 100), SPEED_MPS * np.maximum(second - 119, 0)
    return drive(vehicle, east, north, status=status, speed_mps=np.where(stopped, 0.0, SPEED_MPS), **options)


def wander(vehicle, rows, seed):
    """At 10 Hz, with a sharp turn about every minute."""
    random = np.random.default_rng(seed)
    heading = np.cumsum(random.normal(0, 0.003, rows) + (random.random(rows) < 1 / 600) * random.normal(0, 1.5, rows))
    speed = SPEED_MPS + 5 * np.sin(np.arange(rows) / 300) + random.normal(0, 0.05, rows)
    path = np.cumsum(speed * np.exp(1j * heading)) / 10
    sigma = 2 + random.random(rows)
    return drive(vehicle, path.real, path.imag, rate_hz=10, speed_mps=speed, sigma_east_m=sigma, corr_en=0.3)


def solved(*drives, outliers=(), ledger=()):
    """The fixes lie a metre or so from the trajectory, but the rows `outliers` lie 110 m north and are rejected."""
    table = pl.concat(drives)
    rejected = np.isin(np.arange(len(table)), outliers)
    north_deg = np.where(rejected, 1e-3, np.random.default_rng(0).normal(0, 1e-5, len(table)))
    verdict = pl.Series("verdict", ["used", "outlier"], VERDICTS).gather(rejected.astype(int))
    fixes = table.select("vehicle", "time", pl.col("lat") + north_deg, "lon", verdict)
    span = {"start": pl.first("time"), "end": pl.last("time")}
    standing = pl.col("status") == "stopped"
    stops = table.filter(standing).group_by("vehicle", "trip", maintain_order=True).agg(pl.first("lat", "lon"), **span)
    stops = stops.with_columns(duration_s=(pl.col("end") - pl.col("start")).dt.total_seconds().cast(float))
    trips = table.group_by("vehicle", "trip", maintain_order=True).agg(
        **span, stops=standing.any().cast(int), stopped_s=standing.sum().cast(float), distance_m=pl.sum("speed_mps")
    )
    trips = trips.with_columns(fix_sigma_m=1.5, odometer_scale=1.02, gyro_bias_radps=-0.001, clock_offset_s=0.25)
    return Solution(table, fixes, trips, stops, tuple(ledger))


def under_satellites(solution, in_view):
    """GPS and BeiDou by turns. Each satellite crosses the sky in four hours, and low ones are often reflected."""
    rows = solution.table.select("vehicle", "time").join(
        pl.DataFrame({"slot": range(in_view)}), how="cross", maintain_order="left_right"
    )
    slot, random = rows["slot"].to_numpy(), np.random.default_rng(0)
    passes, along = np.divmod((rows["time"].dt.epoch("s").to_numpy() - START_S) / 14_400 + slot / in_view + 0.01, 1)
    sat = (1 + slot + in_view * (passes % 2)).astype(np.int16)
    east, north = 160 * (along - 0.5), 55 * np.sin(sat) + 20 * np.sin(3 * along + sat)
    elevation = np.maximum(90 - np.hypot(east, north), 5)
    reflected = random.random(len(rows)) > elevation / 30
    signals = rows.drop("slot").with_columns(
        system=pl.Series(["G", "C"], dtype=SYSTEMS).gather(slot % 2),
        sat=sat,
        azimuth_deg=np.degrees(np.arctan2(east, north)) % 360,
        elevation_deg=elevation,
        cn0_dbhz=40.0,
        residual_m=random.normal(0, 1, len(rows)) + 30 * reflected,
        trust=np.where(reflected, 0.01, 1.0),
    )
    return replace(solution, signals=signals)


def linked(solution, anchors, blocked=lambda rows: np.zeros(len(rows), bool)):
    """At every row each vehicle ranges to the next one and to each of `anchors`, a drive that stands for their places.

    The rows that `blocked` flags read 5 m long, and are discounted.
    """
    own = solution.table.select("vehicle", "time", "lat", "lon")
    names = own["vehicle"].unique(maintain_order=True)
    theirs = own.rename({"vehicle": "other", "lat": "other_lat", "lon": "other_lon"})
    following = own.with_columns(other=pl.col("vehicle").replace_strict(names, names.shift(-1)))
    anchors = anchors.select("lat", "lon", anchor="vehicle")
    to_anchors = own.join(anchors.select(other="anchor", other_lat="lat", other_lon="lon"), how="cross")
    parts = (
        following.join(theirs, on=("other", "time")).with_columns(to_anchor=False),
        to_anchors.with_columns(to_anchor=True),
    )
    rows = pl.concat(parts, how="diagonal").sort("vehicle", "time", "other")
    faulty = np.asarray(blocked(rows))
    residual = np.random.default_rng(0).normal(0, 0.3, len(rows)) + 5 * faulty
    readings = {"value": 50.0, "residual": residual, "sigma": 0.3, "trust": np.where(faulty, 0.01, 1.0)}
    return replace(solution, links=rows.with_columns(kind=pl.lit("range"), **readings), anchors=anchors)
