"""Where the ends of links are known to be at one moment: anchors always, and vehicles near the time of a fix."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.geodesy import metres_per_radian, wrap_degrees
from lanefix.core.series import column_of, table_of
from lanefix.positioning.readings import Fixes

CARRY_S = 0.5  # receivers and radios keep their own time, so a fix is carried this far at its own velocity
_UNSTATED_MPS, _STATED_MPS = 15.0, 1.0  # the error of a fix's velocity, taken as zero if it has none
_PLACE = ("lat", "lon", "height_m", "variance_east", "variance_north", "variance_up")


def fix_places(fixes: pl.DataFrame | None) -> pl.DataFrame:
    """vehicle, time, the columns of `places_at`, east_mps and north_mps, in order of time."""
    if fixes is None:
        fixes = pl.DataFrame(schema={"vehicle": pl.String()} | dict.fromkeys(("time", "lat", "lon"), pl.Float64()))
    read = Fixes.of(fixes)
    place = dict(
        zip(
            _PLACE,
            (read.lat, read.lon, read.height, read.sigma_east**2, read.sigma_north**2, read.sigma_up**2),
            strict=True,
        )
    )
    course = np.where(read.speed < _STATED_MPS, np.nan_to_num(read.course), read.course)  # a standing vehicle has none
    velocity = {"east_mps": read.speed * np.sin(course), "north_mps": read.speed * np.cos(course)}
    return fixes.select("vehicle", "time").hstack(table_of({**place, **velocity})).sort("time")


def anchor_places(anchors: pl.DataFrame | None) -> pl.DataFrame:
    if anchors is None:
        anchors = pl.DataFrame(schema={"anchor": pl.String(), "lat": pl.Float64(), "lon": pl.Float64()})
    heights = pl.Series("height_m", column_of(anchors, "height_m"), nan_to_null=True)
    return anchors.select("anchor", "lat", "lon", heights, variance_east=0.0, variance_north=0.0, variance_up=0.0)


def nearest_in_time(asked: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Each row joined with its vehicle's nearest within CARRY_S, whose time is `time_right`. Both are in time order."""
    return asked.join_asof(
        known, on="time", by="vehicle", strategy="nearest", tolerance=CARRY_S, coalesce=False, check_sortedness=False
    )


def places_at(asked: pl.DataFrame, anchors: pl.DataFrame, fixes: pl.DataFrame) -> pl.DataFrame:
    """lat, lon, height_m, and variance_east, _north and _up of each `vehicle`, or anchor, at its `time`; or null."""
    near = nearest_in_time(asked, fixes)
    ahead_s = (column_of(near, "time") - column_of(near, "time_right"))[:, None]
    velocity = near.select("east_mps", "north_mps").to_numpy()
    lat, lon = _moved(column_of(near, "lat"), column_of(near, "lon"), np.nan_to_num(velocity) * ahead_s)
    variance = near.select("variance_east", "variance_north").to_numpy()
    east, north = (variance + (np.where(np.isnan(velocity), _UNSTATED_MPS, _STATED_MPS) * ahead_s) ** 2).T
    carried = table_of(dict(zip(_PLACE, (lat, lon, near["height_m"], east, north, near["variance_up"]), strict=True)))
    surveyed = asked.join(anchors, left_on="vehicle", right_on="anchor", how="left", maintain_order="left")
    return pl.DataFrame([surveyed[name].fill_null(carried[name]) for name in _PLACE])


def position_rows(heads: pl.DataFrame, offset: Floats, covariance: Floats) -> pl.DataFrame:
    """A table of fixes, from metres east and north of each head's `other`."""
    lat, lon = _moved(column_of(heads, "other_lat"), column_of(heads, "other_lon"), offset)
    east, north = np.sqrt(covariance[:, 0, 0]), np.sqrt(covariance[:, 1, 1])
    ellipse = {"sigma_east_m": east, "sigma_north_m": north, "corr_en": covariance[:, 0, 1] / (east * north)}
    return heads.select("vehicle", "time", height_m="own_height_m").hstack(
        table_of({"lat": lat, "lon": lon, **ellipse})
    )


def _moved(lat: Floats, lon: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """The inverse of `offset_m`, for [n, 2] metres east and north."""
    north = np.degrees(offset[:, 1] / metres_per_radian(np.radians(lat))[1])
    east = np.degrees(offset[:, 0] / metres_per_radian(np.radians(lat + north / 2))[0])
    return lat + north, wrap_degrees(lon + east)
