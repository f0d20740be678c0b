"""The WGS84 ellipsoid: short distances with no projection, and Earth-centred coordinates."""

from typing import TypeAlias

import numpy as np

from lanefix.core.arrays import Floats, Value
from lanefix.core.jit import jitable

Vector: TypeAlias = tuple[float, float, float]

SEMI_MAJOR_AXIS_M = 6378137.0
FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)


@jitable
def metres_per_radian(lat_rad: Value) -> tuple[Value, Value]:
    """The ground length of a radian of longitude and of latitude."""
    cosine = np.cos(lat_rad)
    squeeze = 1 - ECCENTRICITY_SQUARED * (1 - cosine * cosine)
    prime_vertical = SEMI_MAJOR_AXIS_M / np.sqrt(squeeze)
    return prime_vertical * cosine, prime_vertical * (1 - ECCENTRICITY_SQUARED) / squeeze


def wrap_degrees(angle_deg: Value) -> Value:
    """The same direction, or longitude, in [-180, 180)."""
    return (angle_deg + 180.0) % 360.0 - 180.0


def wrap_radians(angle_rad: Floats) -> Floats:
    """The same direction, or longitude, within half a turn of 0. A small angle keeps all its digits."""
    return angle_rad - 2 * np.pi * np.round(angle_rad / (2 * np.pi))


def offset_m(from_lat: Floats, from_lon: Floats, to_lat: Floats, to_lon: Floats) -> tuple[Floats, Floats]:
    """Metres east and north from one place to another, the short way round. Good to 0.01% up to 50 km."""
    east, north = metres_per_radian(np.radians((from_lat + to_lat) / 2))
    return east * np.radians(wrap_degrees(to_lon - from_lon)), north * np.radians(to_lat - from_lat)


@jitable
def ecef_from_geodetic(lat_rad: Value, lon_rad: Value, height_m: Value) -> tuple[Value, Value, Value]:
    """Earth-centred, Earth-fixed x, y and z in metres."""
    sine = np.sin(lat_rad)
    prime_vertical = SEMI_MAJOR_AXIS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
    from_axis = (prime_vertical + height_m) * np.cos(lat_rad)
    z = (prime_vertical * (1 - ECCENTRICITY_SQUARED) + height_m) * sine
    return from_axis * np.cos(lon_rad), from_axis * np.sin(lon_rad), z


@jitable
def geodetic_from_ecef(x: Value, y: Value, z: Value) -> tuple[Value, Value, Value]:
    """Latitude and longitude in radians, and height in metres (Bowring 1976). Good to a micrometre near the ground."""
    from_axis = np.sqrt(x * x + y * y)
    stretched = z / (1 - FLATTENING)
    radius = np.sqrt(from_axis * from_axis + stretched * stretched)
    evolute = ECCENTRICITY_SQUARED * SEMI_MAJOR_AXIS_M / (radius * radius * radius)
    rise = z + evolute * stretched * stretched * stretched / (1 - FLATTENING)
    run = from_axis - evolute * from_axis * from_axis * from_axis
    length = np.sqrt(rise * rise + run * run)
    sine, cosine = rise / length, run / length
    height_m = from_axis * cosine + z * sine - SEMI_MAJOR_AXIS_M * np.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
    return np.arctan2(rise, run), np.arctan2(y, x), height_m


@jitable
def local_axes(lat_rad: float, lon_rad: float) -> tuple[Vector, Vector, Vector]:
    """The unit vectors east, north and up, in ECEF."""
    sin_lat, cos_lat, sin_lon, cos_lon = np.sin(lat_rad), np.cos(lat_rad), np.sin(lon_rad), np.cos(lon_rad)
    east = -sin_lon, cos_lon, 0.0
    north = -sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat
    return east, north, (cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)


@jitable
def along_axes(axes: tuple[Vector, Vector, Vector], x: float, y: float, z: float) -> Vector:
    """An ECEF vector's parts east, north and up, given `local_axes`."""
    east, north, up = axes
    return east[0] * x + east[1] * y, north[0] * x + north[1] * y + north[2] * z, up[0] * x + up[1] * y + up[2] * z
