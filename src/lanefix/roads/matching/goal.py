"""What the costs of one step depend on: how far apart its keys are, and what was seen between them."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.plane import Plane, distance_m, plane_at
from lanefix.roads.matching.rows import NOMINAL_SPEED_MPS, Row

USUAL_ROAD_VARIANCE_M2 = 8.0
SLOWEST_COURSE_MPS = 1.5  # below this speed, a course is noise
CLOCK_SLACK_S = 1.5  # times are often rounded to the second
ODOMETER_ERROR = 0.05  # as a share of the distance
HALF_SPARSE_S, LONGEST_UNSEEN_S = 30.0, 120.0  # a longer silence is more likely a stop than a longer drive
# Fixes fail in tunnels. While they are missing, a metre in the open counts as this much detour.
UNSEEN_IN_THE_OPEN = 0.5


class Goal(NamedTuple):
    """A key to be reached."""

    plane: Plane  # centred on it
    sigma_m: float
    chord_m: float  # from the last key
    sparseness: float  # from 0 for a dense trace towards 1
    weight: float  # the share of an observation that it is worth
    persistence: float  # of the last key's error
    course_east: float
    course_north: float
    course_precision: float  # zero without a course
    allowed_s: float  # infinite if unknown
    slack_m: float  # of the distance between the two keys' places
    travelled_m: float  # by the speeds; NaN if unknown
    travelled_variance_m2: float
    coasting: bool  # whether the speeds say more of its place along the road than its position does
    # Costs
    per_detour_m: float
    per_delay_s: float
    per_open_m: float  # outside tunnels


@jitable
def goal_of(key: Row, last_key: Row, model: Model) -> Goal:
    plane = plane_at(key.lon, key.lat)
    chord_m, elapsed_s = distance_m(plane, last_key.lon, last_key.lat), key.time - last_key.time
    timed = elapsed_s > 0
    span_s = elapsed_s if timed else max(chord_m, model.spacing_m) / NOMINAL_SPEED_MPS
    blind = key.outages > last_key.outages
    unseen_s = min(key.interval_s if key.interval_s > 0 and not blind else span_s, LONGEST_UNSEEN_S)
    travelled_m = key.odometer_m - last_key.odometer_m if timed and key.guesses == last_key.guesses else math.nan
    way_m = travelled_m if blind and travelled_m > chord_m else chord_m
    free_m = max(model.detour_m, 2 * key.sigma_m) + model.detour_share * way_m + model.detour_mps * unseen_s
    course_east, course_north, course_precision = _course_of(key, model)
    persistence = 0.0 if key.vague else model.persistence * math.exp(-span_s / model.persistence_s)
    allowed_s = elapsed_s + CLOCK_SLACK_S if timed else math.inf
    return Goal(
        plane=plane,
        sigma_m=key.sigma_m,
        chord_m=chord_m,
        sparseness=unseen_s / (unseen_s + HALF_SPARSE_S),
        weight=span_s / (span_s + model.half_weight_s),
        persistence=persistence,
        course_east=course_east,
        course_north=course_north,
        course_precision=course_precision,
        allowed_s=allowed_s,
        slack_m=3 * (key.sigma_m + last_key.sigma_m),
        travelled_m=travelled_m,
        travelled_variance_m2=last_key.sigma_m**2 + USUAL_ROAD_VARIANCE_M2 + (ODOMETER_ERROR * travelled_m) ** 2,
        coasting=key.vague & math.isfinite(travelled_m),
        per_detour_m=1 / free_m,
        per_delay_s=1 / (model.delay_s + model.delay_share * min(span_s, 2 * chord_m / NOMINAL_SPEED_MPS)),
        per_open_m=blind * UNSEEN_IN_THE_OPEN / free_m,
    )


@jitable
def _course_of(key: Row, model: Model) -> tuple[float, float, float]:
    if key.vague or abs(key.speed) < SLOWEST_COURSE_MPS or not math.isfinite(key.course):
        return 0.0, 0.0, 0.0
    variance = model.course_slack**2 + (key.sigma_course**2 if key.sigma_course > 0 else 0.0)
    return math.sin(key.course), math.cos(key.course), 1 / variance
