"""The rows of a trace as kernels hold them, and the choice of the keys: the rows on which the route is decided.

Positions close together share their error, and a stop is one place however long it lasts. So only rows some way
apart enter the model, and the others are placed on its route afterwards. Every choice here rests on earlier rows alone.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lanefix.core.jit import jitable
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.plane import Plane, distance_m
from lanefix.roads.matching.records import Records, layout
from lanefix.roads.trace import Trace

NOMINAL_SPEED_MPS = 10.0
DENSE_S = 5.0  # over a longer interval, the speeds at its ends say little of the distance driven
GAP_INTERVALS = 5.0  # this many usual intervals without a row are an outage
# A position is vague, as when a filter coasts through a tunnel, if its sigma passes both of these.
VAGUE_M, VAGUE_OVER_USUAL = 15.0, 3.0
# A key is taken after this long, even if the vehicle has not moved or is still coasting.
LONGEST_STOP_S, LONGEST_COASTING_S = 60.0, 600.0
MEDIAN_STEP = 1.05  # running medians move by this factor
MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in sigmas
MOST_NOISE_M = 30.0  # with more, any track through a town would fit its streets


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
    interval_s: float
    odometer_m: float  # by the speeds, or else at a nominal speed, or else by the count of rows
    guesses: int  # how many of the odometer's increments so far lacked speeds
    outages: int  # how many rows so far were vague or came after a gap
    stated: bool  # whether it came with a covariance
    vague: bool
    coasting: bool  # vague, and vaguer than the row before


class Habits:
    """What has been learnt of the trip so far."""

    noise_m: float  # of positions that state no covariance
    usual_sigma_m: float
    usual_interval_s: float
    farthest_m: float  # from the last key


def append_rows(held: NDArray[np.void], trace: Trace) -> NDArray[np.void]:
    if not ((np.abs(trace.lat) <= 90) & (np.abs(trace.lon) <= 360)).all():
        raise ValueError("every row of a trace needs a longitude and latitude on the globe")
    rows = np.empty(len(held) + len(trace.lon), layout(Row))
    rows[: len(held)] = held
    columns = trace.time, trace.lon, trace.lat, *trace.covariance.T, trace.speed, trace.course, trace.sigma_course
    for name, column in zip(Row.__annotations__, columns, strict=False):
        rows[name][len(held) :] = column
    return rows


@jitable
def take_in(rows: Records[Row], position: int, habits: Habits, model: Model) -> None:
    """Fill in a row's derived fields."""
    row = rows[position]
    if position == 0:
        habits.noise_m, habits.usual_interval_s = model.least_noise_m, math.inf
    _settle_covariance(row, habits.noise_m)
    if position == 0:
        habits.usual_sigma_m = max(row.sigma_m, 1.0)
        row.interval_s, row.odometer_m, row.guesses, row.outages = 0.0, 0.0, 0, 0
        row.vague = row.coasting = False
    else:
        _follow(row, rows[position - 1], habits)


@jitable
def _settle_covariance(row: Row, noise_m: float) -> None:
    row.stated = row.east_m2 >= 0 and row.north_m2 >= 0 and math.isfinite(row.east_m2 * row.north_m2)
    if not row.stated:
        row.east_m2 = row.north_m2 = noise_m**2
    if not row.stated or not row.east_north_m2**2 <= row.east_m2 * row.north_m2:
        row.east_north_m2 = 0.0
    row.sigma_m = math.sqrt((row.east_m2 + row.north_m2) / 2)


@jitable
def _follow(row: Row, before: Row, habits: Habits) -> None:
    row.interval_s = interval_s = row.time - before.time
    speed = (abs(row.speed) + abs(before.speed)) / 2
    measured = 0 <= interval_s <= DENSE_S and math.isfinite(speed)
    driven_m = (speed if measured else NOMINAL_SPEED_MPS) * (interval_s if interval_s >= 0 else 1.0)
    row.odometer_m, row.guesses = before.odometer_m + driven_m, before.guesses + (not measured)
    row.vague = interval_s <= DENSE_S and row.sigma_m > max(VAGUE_M, VAGUE_OVER_USUAL * habits.usual_sigma_m)
    row.coasting = row.vague and row.sigma_m > before.sigma_m
    row.outages = before.outages + (row.vague or interval_s > GAP_INTERVALS * max(habits.usual_interval_s, 1.0))
    if interval_s > 0:
        habits.usual_interval_s = min(interval_s, 2 * habits.usual_interval_s)


@jitable
def is_key(row: Row, last_key: Row, at_last_key: Plane, habits: Habits, model: Model) -> bool:
    elapsed_s = row.time - last_key.time
    if row.coasting:
        return elapsed_s >= LONGEST_COASTING_S
    moved_m = distance_m(at_last_key, row.lon, row.lat)
    spacing_m = max(model.spacing_m, model.spacing_sigmas * row.sigma_m)
    habits.farthest_m = max(habits.farthest_m, moved_m)
    # Without a key where a vehicle turns back, its route would stop short of there.
    turned_back = spacing_m / 2 < moved_m < habits.farthest_m - row.sigma_m
    return moved_m >= spacing_m or turned_back or (elapsed_s >= LONGEST_STOP_S and not row.vague)


@jitable
def learn_from_key(key: Row, off_road_m: float, habits: Habits, model: Model) -> None:
    """`off_road_m` is the key's distance from its likeliest place, or zero if that is on no road."""
    habits.farthest_m = 0.0
    habits.usual_sigma_m = _towards(habits.usual_sigma_m, max(key.sigma_m, 1.0))
    if not key.stated:
        noise_m = _towards(habits.noise_m, off_road_m / MEDIAN_DEVIATION)
        habits.noise_m = min(max(noise_m, model.least_noise_m), MOST_NOISE_M)


@jitable
def _towards(median: float, value: float) -> float:
    return median * MEDIAN_STEP if value > median else median / MEDIAN_STEP
