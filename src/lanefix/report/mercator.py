"""Web Mercator, which keeps shapes true at any place and lines up with map tiles."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.geodesy import SEMI_MAJOR_AXIS_M, wrap_degrees

_HIGHEST_LAT = 89.999  # The poles lie at infinity.


def central_lon(lon: Floats) -> float:
    """The meridian opposite the widest stretch with no position, so that the map's edge cuts no drive."""
    occupied = np.unique(np.round(lon))
    gaps = np.diff(occupied, append=occupied[0] + 360.0)
    return wrap_degrees(float(occupied[gaps.argmax()] + gaps.max() / 2 + 180.0))


def project(table: pl.DataFrame, centre_lon: float) -> pl.DataFrame:
    """Adds `x` and `y` for `lat` and `lon`, and `ground_m`, the length of their unit. `x` may run past 180 degrees."""
    lon = centre_lon + wrap_degrees(table["lon"].to_numpy() - centre_lon)
    lat = np.radians(np.clip(table["lat"].to_numpy(), -_HIGHEST_LAT, _HIGHEST_LAT))
    x, y = SEMI_MAJOR_AXIS_M * np.radians(lon), SEMI_MAJOR_AXIS_M * np.arcsinh(np.tan(lat))
    return table.with_columns(x=compressible(x), y=compressible(y), ground_m=np.cos(lat))


def compressible(metres: Floats) -> Floats:
    """Rounded to about a millimetre in binary, which leaves zeros for the page's compression to remove."""
    return np.round(metres * 1024) / 1024
