"""The model's costs: of a position given a place, and of the way from one key to the next."""

import math

from lanefix.core.jit import jitable
from lanefix.roads.matching.goal import USUAL_ROAD_VARIANCE_M2, Goal
from lanefix.roads.matching.index import Edge
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.projection import Foot
from lanefix.roads.matching.rows import NOMINAL_SPEED_MPS
from lanefix.roads.network import OPEN, RESTRICTED, WRONG_WAY

REACH_SIGMAS = 8.0  # a road farther from a position explains it worse than no road does
FASTEST_ROAD_MPS = 30.0
SHARP_FROM, SHARP_AT = 0.4, 0.8  # cosines of the angle left between the two roads: turns of 114 and 143 degrees
# Speeds are believed up to this multiple of the road's and this much more.
SPEEDING_FACTOR, SPEEDING_MPS = 1.3, 18.0
PER_EXCESS_SPEED = 15.0  # the cost of going twice as fast as that, but for the cap
# Wrong times and speeds must not cost the route.
MOST_HASTE, MOST_ODOMETER_MISFIT = 10.0, 4.0


@jitable
def heavy_tailed(misfit: float, model: Model) -> float:
    """The cost of a squared standardised error under Student's t."""
    return (model.tail + 1) / 2 * math.log(1 + misfit / model.tail)


@jitable
def spread_m(edge: Edge, goal: Goal) -> float:
    """The standard deviation of a key's distance from the edge that the vehicle is on."""
    return math.sqrt(goal.sigma_m**2 + edge.variance_m2)


@jitable
def position_cost(foot: Foot, edge: Edge, goal: Goal, model: Model) -> float:
    """Of a position and course, for a vehicle at `foot`."""
    cost = heavy_tailed(foot.misfit, model)
    if edge.variance_m2 > USUAL_ROAD_VARIANCE_M2:  # a wide road explains any one position less well
        cost += math.log((goal.sigma_m**2 + edge.variance_m2) / (goal.sigma_m**2 + USUAL_ROAD_VARIANCE_M2)) / 2
    if goal.course_precision > 0:
        squared_angle = 2 * (1 - foot.heads_east * goal.course_east - foot.heads_north * goal.course_north)
        cost += heavy_tailed(max(squared_angle, 0.0) * goal.course_precision, model)
    return goal.weight * cost


@jitable
def cost_per_m(edge: Edge, goal: Goal, model: Model) -> float:
    """Of driving along an edge, besides the detour that it makes."""
    cost = goal.per_delay_s * max(1 / edge.speed_mps - 1 / FASTEST_ROAD_MPS, 0.0)
    if edge.access == WRONG_WAY:
        cost += model.wrong_way_per_m
    return cost if edge.in_tunnel else cost + goal.per_open_m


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
def turn_cost(edge: Edge, following_reversed: Edge, model: Model) -> float:
    """Of going from one edge to another, which is given by its reverse. A mere bend is free."""
    if edge.end_next - edge.first_next <= 2:
        return 0.0
    cosine = edge.arrives_east * following_reversed.arrives_east + edge.arrives_north * following_reversed.arrives_north
    sharpness = min(max((cosine - SHARP_FROM) / (SHARP_AT - SHARP_FROM), 0.0), 1.0)
    return model.turn * max(1 + cosine, 0.0) + model.sharp_turn * sharpness


@jitable
def least_time_s(speed_mps: float, driven_m: float) -> float:
    return driven_m / (SPEEDING_FACTOR * speed_mps + SPEEDING_MPS)


@jitable
def haste_cost(driven_m: float, least_s: float, goal: Goal) -> float:
    """Of covering a path in less time than its roads allow."""
    if driven_m <= goal.slack_m or least_s <= goal.allowed_s:
        return 0.0
    excess = least_s * (1 - goal.slack_m / driven_m) / goal.allowed_s - 1
    return min(PER_EXCESS_SPEED * max(excess, 0.0), MOST_HASTE)


@jitable
def stray_cost(goal: Goal, model: Model) -> float:
    return model.stray + model.sparse_stray * goal.sparseness


@jitable
def unmapped_cost(goal: Goal, model: Model) -> float:
    """Of getting to a key by no mapped road. That is no faster than a road, and counts as twice the straight line."""
    haste = haste_cost(goal.chord_m, least_time_s(NOMINAL_SPEED_MPS, goal.chord_m), goal)
    return haste + goal.per_detour_m * goal.chord_m + model.sparse_off_map * goal.sparseness


@jitable
def odometer_cost(driven_m: float, goal: Goal, model: Model) -> float:
    """Of a path whose length is not what the speeds add up to."""
    if math.isnan(goal.travelled_m):
        return 0.0
    squared_m2 = (driven_m - goal.travelled_m) ** 2
    if goal.coasting:
        return heavy_tailed(squared_m2 / goal.travelled_variance_m2, model)
    variance_m2 = goal.travelled_variance_m2 + goal.sigma_m**2 + model.detour_m**2
    return min(heavy_tailed(squared_m2 / variance_m2, model), MOST_ODOMETER_MISFIT)


@jitable
def overshoots(driven_m: float, goal: Goal) -> bool:
    """Whether a coasting vehicle cannot have come this far. Its position is too vague to end a search."""
    return goal.coasting and driven_m > goal.travelled_m + REACH_SIGMAS * math.sqrt(goal.travelled_variance_m2)
