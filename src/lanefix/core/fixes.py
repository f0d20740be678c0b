"""What a table of fixes says of their uncertainty and motion, whichever columns it says it in."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.series import column_of, first_known

FINEST_M = 0.02
_HDOP_M = 3.0  # the error along each axis that a dilution of precision of 1 stands for
_RADIUS_68 = 1.51  # an accuracy is taken as Android defines it: the radius that holds 68% of the fixes


def horizontal_sigmas(fixes: pl.DataFrame, unstated_m: float = np.nan) -> tuple[Floats, Floats]:
    """Metres east and north: as stated, or else as an accuracy or a dilution of precision implies."""
    implied = column_of(fixes, "accuracy_m") / _RADIUS_68, column_of(fixes, "hdop") * _HDOP_M
    overall = first_known(*implied, np.full(len(fixes), unstated_m))
    east, north = (first_known(column_of(fixes, f"sigma_{axis}_m"), overall) for axis in ("east", "north"))
    return np.maximum(east, FINEST_M), np.maximum(north, FINEST_M)


def speed_and_course(fixes: pl.DataFrame) -> tuple[Floats, Floats]:
    """Unsigned m/s, and radians clockwise from north. NaN where they are not given."""
    velocity = column_of(fixes, "vel_east_mps"), column_of(fixes, "vel_north_mps")
    speed = first_known(np.hypot(*velocity), np.abs(column_of(fixes, "speed_mps")))
    return speed, first_known(np.arctan2(*velocity), np.radians(column_of(fixes, "course_deg")))
