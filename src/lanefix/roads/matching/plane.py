"""Metres east and north of one position. Each position has its own plane, so a map may span any part of the globe."""

import math
from typing import NamedTuple

from lanefix.core.geodesy import metres_per_radian
from lanefix.core.jit import jitable


class Plane(NamedTuple):
    lon: float
    lat: float
    east_m_per_deg: float
    north_m_per_deg: float


@jitable
def plane_at(lon: float, lat: float) -> Plane:
    east, north = metres_per_radian(math.radians(lat))
    return Plane(lon, lat, math.radians(east), math.radians(north))


@jitable
def shifted(plane: Plane, east_m: float, north_m: float) -> Plane:
    """The same plane with its origin a short way off."""
    lon, lat = plane.lon + east_m / plane.east_m_per_deg, plane.lat + north_m / plane.north_m_per_deg
    return Plane(lon, lat, plane.east_m_per_deg, plane.north_m_per_deg)


@jitable
def on_plane(plane: Plane, lon: float, lat: float) -> tuple[float, float]:
    east_deg = lon - plane.lon
    if abs(east_deg) > 180:
        east_deg -= math.copysign(360.0, east_deg)
    return east_deg * plane.east_m_per_deg, (lat - plane.lat) * plane.north_m_per_deg


@jitable
def norm(east: float, north: float) -> float:
    """`math.hypot` guards against overflow, which takes several times as long."""
    return math.sqrt(east * east + north * north)


@jitable
def distance_m(plane: Plane, lon: float, lat: float) -> float:
    east, north = on_plane(plane, lon, lat)
    return norm(east, north)
