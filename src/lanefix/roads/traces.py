"""From a table of fixes to the traces that the matcher takes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.fixes import horizontal_sigmas, speed_and_course
from lanefix.core.series import column_of, first_known, stretches, taken
from lanefix.roads.trace import Trace


class VehicleTrace(NamedTuple):
    vehicle: str
    trace: Trace
    stated_trip: Floats  # of each row; NaN where the input tells none


def vehicle_traces(fixes: pl.DataFrame) -> Iterator[VehicleTrace]:
    """`fixes` is sorted by vehicle, and has the columns that the readers give."""
    trace, stated_trip = _trace(fixes), column_of(fixes, "trip")
    for vehicle, rows in stretches(fixes["vehicle"]):
        yield VehicleTrace(vehicle, taken(trace, rows), stated_trip[rows])


def _trace(fixes: pl.DataFrame) -> Trace:
    east, north = horizontal_sigmas(fixes)
    covariance = np.column_stack(
        [east * east, north * north, east * north * np.nan_to_num(column_of(fixes, "corr_en"))]
    )
    speed, course = speed_and_course(fixes)
    reversing = column_of(fixes, "speed_mps") < 0
    heading = np.radians(column_of(fixes, "heading_deg") + 180 * reversing)
    sigma_course = np.where(np.isnan(course), np.radians(column_of(fixes, "sigma_heading_deg")), np.nan)
    # Copies, since a read-only array would have the matcher compiled again.
    time, lon, lat = (column_of(fixes, name).copy() for name in ("time", "lon", "lat"))
    return Trace(time, lon, lat, covariance, speed, first_known(course, heading), sigma_course)
