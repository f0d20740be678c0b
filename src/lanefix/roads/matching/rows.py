"""The rows of a trace as kernels hold them, and the choice of the keys: the rows on which the route is decided.

Positions close together share their error, and a stop is one place however long it lasts. So only rows some way
apart enter the model, and the others are placed on its route afterwards. Every choice here rests on earlier rows alone.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanefix.core.geodesy import metres_per_radian
from lanefix.core.jit import jitable
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.records import Records, layout
from lanefix.roads.trace import Trace

NOMINAL_SPEED_MPS = 10.0
DENSE_S = 5.0  # over a longer interval, the speeds at its ends say little of the distance driven
# A position is vague, as when a filter coasts through a tunnel, if its sigma passes both of these.
VAGUE_M, VAGUE_OVER_USUAL = 15.0, 3.0
# A key is taken after this long, even if the vehicle has not moved or its positions are vague.
LONGEST_STOP_S, LONGEST_VAGUE_S = 60.0, 180.0
TRACKING_STEP = 1.05  # running medians move by this factor


class Row:
    time: float
    lon: float
    lat: float
    east_m2: float
    north_m2: float
    east_north_m2: float
    speed: float
    course: float
    sigma_course: float
    # Worked out by `take_in`:
    sigma_m: float
    odometer_m: float  # by the speeds, or else at a nominal speed, or else by the count of rows
    guessed: int  # how many of the odometer's increments so far lacked speeds
    stated: bool  # whether it came with a covariance
    vague: bool
    after_gap: bool  # whether rows are missing before it


class Habits:
    """What has been learnt of the receiver so far."""

    noise_m: float  # of positions that state no covariance
    usual_sigma_m: float
    interval_s: float


class Plane(NamedTuple):
    """Metres east and north of one position."""

    lon: float
    lat: float
    east_m_per_deg: float
    north_m_per_deg: float


def append_rows(held: NDArray[np.void], trace: Trace) -> NDArray[np.void]:
    rows = np.empty(len(held) + len(trace.lon), layout(Row))
    rows[: len(held)] = held
    columns = trace.time, trace.lon, trace.lat, *trace.covariance.T, trace.speed, trace.course, trace.sigma_course
    for name, column in zip(Row.__annotations__, columns, strict=False):
        rows[name][len(held) :] = column
    return rows


@jitable
def plane_at(lon: float, lat: float) -> Plane:
    east, north = metres_per_radian(math.radians(lat))
    return Plane(lon, lat, math.radians(east), math.radians(north))


@jitable
def on_plane(plane: Plane, lon: float, lat: float) -> tuple[float, float]:
    east_deg = lon - plane.lon
    if abs(east_deg) > 180:
        east_deg -= math.copysign(360.0, east_deg)
    return east_deg * plane.east_m_per_deg, (lat - plane.lat) * plane.north_m_per_deg


@jitable
def distance_m(plane: Plane, lon: float, lat: float) -> float:
    east, north = on_plane(plane, lon, lat)
    return math.sqrt(east * east + north * north)


@jitable
def track_median(median: float, value: float) -> float:
    return median * TRACKING_STEP if value > median else median / TRACKING_STEP


@jitable
def take_in(rows: Records[Row], position: int, habits: Habits) -> None:
    """Fill in a row's derived fields."""
    row = rows[position]
    row.stated = row.east_m2 >= 0 and row.north_m2 >= 0 and math.isfinite(row.east_m2 + row.north_m2)
    if not row.stated:
        row.east_m2 = row.north_m2 = habits.noise_m**2
    if not row.stated or not row.east_north_m2**2 <= row.east_m2 * row.north_m2:
        row.east_north_m2 = 0.0
    row.sigma_m = math.sqrt((row.east_m2 + row.north_m2) / 2)
    if position == 0:
        row.odometer_m, row.guessed, row.vague, row.after_gap = 0.0, 0, False, False
        habits.usual_sigma_m = max(row.sigma_m, 1.0)
        return
    before = rows[position - 1]
    elapsed_s = row.time - before.time
    speed = (abs(row.speed) + abs(before.speed)) / 2
    measured = elapsed_s <= DENSE_S and math.isfinite(speed)
    row.odometer_m = before.odometer_m + (speed if measured else NOMINAL_SPEED_MPS) * (
        elapsed_s if elapsed_s >= 0 else 1
    )
    row.guessed = before.guessed + (0 if measured else 1)
    row.vague = elapsed_s <= DENSE_S and row.sigma_m > max(VAGUE_M, VAGUE_OVER_USUAL * habits.usual_sigma_m)
    row.after_gap = elapsed_s > DENSE_S * max(habits.interval_s, 1.0)
    if elapsed_s > 0:
        habits.interval_s = elapsed_s if math.isnan(habits.interval_s) else (3 * habits.interval_s + elapsed_s) / 4


@jitable
def is_key(row: Row, last_key: Row, at_last_key: Plane, model: Model) -> bool:
    elapsed_s = row.time - last_key.time
    if row.vague:
        return elapsed_s >= LONGEST_VAGUE_S
    spacing_m = max(model.spacing_m, model.spacing_sigmas * row.sigma_m)
    return elapsed_s >= LONGEST_STOP_S or distance_m(at_last_key, row.lon, row.lat) >= spacing_m
