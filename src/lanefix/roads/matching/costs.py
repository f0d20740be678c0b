"""The model's costs: of a position given a place, and of the way from one key to the next."""

import math
from typing import NamedTuple

from lanefix.core.jit import jitable
from lanefix.roads.matching.index import Edge
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.projection import Foot
from lanefix.roads.matching.rows import Plane, Row, distance_m, plane_at
from lanefix.roads.network import OPEN, RESTRICTED, WRONG_WAY

USUAL_ROAD_VARIANCE_M2 = 8.0
REACH_SIGMAS = 8.0  # a road farther from a position explains it worse than no road does
FASTEST_ROAD_MPS = 30.0
SLOWEST_COURSE_MPS = 1.5  # below this speed, a course is noise
GAP_IN_THE_OPEN = 0.5  # a metre driven outside a tunnel while fixes were missing counts as this much detour
# Speeds are believed up to this multiple of the road's and this much more.
SPEEDING_FACTOR, SPEEDING_MPS = 1.3, 12.0
CLOCK_SLACK_S = 1.5  # times are often rounded to the second
MOST_HASTE = 10.0  # wrong times must not cost the route
ODOMETER_ERROR = 0.05


class Goal(NamedTuple):
    """A key to be reached, and what the costs of getting there depend on."""

    plane: Plane
    weight: float  # the share of an independent observation that the position is worth
    per_detour_m: float
    per_delay_s: float
    allowed_s: float  # infinite if unknown
    slack_m: float  # of the distance between the two keys' places
    travelled_m: float  # by the speeds; NaN if unknown
    travelled_precision: float
    course_east: float
    course_north: float
    course_precision: float
    off_map: float  # the cost of getting there by no mapped road


@jitable
def goal_of(row: Row, before: Row, model: Model) -> Goal:
    plane = plane_at(row.lon, row.lat)
    chord_m, elapsed_s = distance_m(plane, before.lon, before.lat), row.time - before.time
    timed = elapsed_s > 0
    span_s = elapsed_s if timed else max(chord_m, model.spacing_m) / FASTEST_ROAD_MPS * 3
    weight = span_s / (span_s + model.correlation_s)
    per_detour_m = 1 / (max(model.detour_m, 2 * row.sigma_m) + model.detour_share * chord_m)
    per_delay_s = 1 / (model.delay_s + model.delay_share * min(span_s, chord_m / 5))
    travelled_m = row.odometer_m - before.odometer_m if timed and row.guessed == before.guessed else math.nan
    travelled_variance = before.sigma_m**2 + USUAL_ROAD_VARIANCE_M2 + (ODOMETER_ERROR * travelled_m) ** 2
    has_course = math.isfinite(row.course) and not abs(row.speed) < SLOWEST_COURSE_MPS and not row.vague
    course_variance = model.course_slack**2 + (row.sigma_course**2 if row.sigma_course > 0 else 0.0)
    return Goal(
        plane,
        weight,
        per_detour_m,
        per_delay_s,
        elapsed_s + CLOCK_SLACK_S if timed else math.inf,
        3 * (row.sigma_m + before.sigma_m),
        travelled_m,
        1 / travelled_variance,
        math.sin(row.course) if has_course else 0.0,
        math.cos(row.course) if has_course else 0.0,
        1 / course_variance if has_course else 0.0,
        weight * model.off_map + per_detour_m * chord_m,
    )


@jitable
def heavy_tailed(misfit: float, model: Model) -> float:
    """The cost of a squared standardised error under Student's t."""
    return (model.tail + 1) / 2 * math.log(1 + misfit / model.tail)


@jitable
def reach_m(row: Row, road_variance_m2: float) -> float:
    return REACH_SIGMAS * math.sqrt(row.sigma_m**2 + road_variance_m2)


@jitable
def position_cost(foot: Foot, edge: Edge, row: Row, goal: Goal, model: Model) -> float:
    """Of a position and course, for a vehicle at `foot`. A wide road explains any one position less well."""
    cost = heavy_tailed(foot.misfit, model)
    cost += max(math.log((row.sigma_m**2 + edge.variance_m2) / (row.sigma_m**2 + USUAL_ROAD_VARIANCE_M2)), 0.0) / 2
    if goal.course_precision > 0:
        squared_angle = 2 * (1 - foot.heads_east * goal.course_east - foot.heads_north * goal.course_north)
        cost += heavy_tailed(max(squared_angle, 0.0) * goal.course_precision, model)
    return goal.weight * cost


@jitable
def cost_per_m(edge: Edge, row: Row, goal: Goal, model: Model) -> float:
    """Of driving along an edge, besides the detour that it makes."""
    cost = goal.per_delay_s * max(1 / edge.speed_mps - 1 / FASTEST_ROAD_MPS, 0.0)
    if edge.access == WRONG_WAY:
        cost += model.wrong_way_per_m
    if (row.after_gap or row.vague) and not edge.in_tunnel:
        cost += GAP_IN_THE_OPEN * goal.per_detour_m
    return cost


@jitable
def access_cost(edge: Edge, model: Model) -> float:
    if edge.access == OPEN:
        return 0.0
    return model.restricted if edge.access == RESTRICTED else model.wrong_way


@jitable
def entry_cost(edge: Edge, following: Edge, model: Model) -> float:
    """A driver who is already on a closed road does not pay again."""
    return 0.0 if following.access == edge.access else access_cost(following, model)


@jitable
def turn_cost(edge: Edge, next_reversed: Edge, model: Model) -> float:
    """Of going from one edge to another, which is given by its reverse. A mere bend is free."""
    if edge.end_next - edge.first_next <= 2:
        return 0.0
    opposed = edge.arrives_east * next_reversed.arrives_east + edge.arrives_north * next_reversed.arrives_north
    return model.turn * max(1 + opposed, 0.0)


@jitable
def least_time_s(edge: Edge, driven_m: float) -> float:
    return driven_m / (SPEEDING_FACTOR * edge.speed_mps + SPEEDING_MPS)


@jitable
def haste_cost(driven_m: float, least_s: float, goal: Goal) -> float:
    """Of covering a path in less time than its roads allow."""
    excess = least_s * (1 - goal.slack_m / max(driven_m, goal.slack_m, 1.0)) / goal.allowed_s - 1
    return min(MOST_HASTE * max(excess, 0.0), MOST_HASTE)


@jitable
def odometer_cost(driven_m: float, row: Row, goal: Goal, model: Model) -> float:
    """Of a path whose length is not what the speeds add up to."""
    if math.isnan(goal.travelled_m):
        return 0.0
    variance = 1 / goal.travelled_precision + (0.0 if row.vague else row.sigma_m**2 + model.detour_m**2)
    return min(
        heavy_tailed((driven_m - goal.travelled_m) ** 2 / variance, model), MOST_HASTE if row.vague else model.u_turn
    )
