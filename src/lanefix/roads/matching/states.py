"""Where on the roads a vehicle may be at a key: ahead of where it was, or still there because the key is a stray."""

import math

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import (
    cost_per_m,
    haste_cost,
    least_time_s,
    odometer_cost,
    position_cost,
    spread_m,
    stray_cost,
)
from lanefix.roads.matching.goal import Goal
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import (
    MOST_NODES,
    STATE,
    STRAY,
    Lattice,
    Node,
    add_node,
    bound,
    consider_best,
    inherit,
    node_for,
    offer,
    size_of,
)
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.plane import norm, shifted
from lanefix.roads.matching.projection import Foot, Stretch, precision_of, project
from lanefix.roads.matching.rows import Row
from lanefix.roads.trace import OFF_MAP

# No more of an error is expected to persist. Otherwise a vehicle could drift from a road by degrees, at no cost.
PERSISTING_SIGMAS = 2.0


@jitable
def stop_on_edge(
    roads: Roads, lattice: Lattice, step: int, number: int, here_m: float, key: Row, goal: Goal, model: Model
) -> None:
    """Offer the state that lies ahead of a node, which is `here_m` from the key, on its own edge."""
    node = lattice.nodes[number]
    edge, foot = roads.edges[node.edge], _foot_ahead(roads, node, key, goal)
    moved_m = foot.along_m - node.along_m
    detour_m = max(moved_m + norm(foot.east_m, foot.north_m) - here_m, 0.0)
    cost = node.cost + goal.per_detour_m * detour_m + cost_per_m(edge, goal, model) * moved_m
    if cost < bound(lattice, step, model):
        driven_m = node.driven_m + moved_m
        haste = haste_cost(driven_m, node.least_s + least_time_s(edge.speed_mps, moved_m), goal)
        cost += haste + odometer_cost(driven_m, goal, model) + position_cost(foot, edge, goal, model)
        if cost < bound(lattice, step, model):
            offer_state(lattice, step, number, cost, foot, haste, goal)


@jitable
def _foot_ahead(roads: Roads, node: Node, key: Row, goal: Goal) -> Foot:
    """Errors are a first-order autoregression: the misfit is of the part that the last key's error does not explain."""
    edge = roads.edges[node.edge]
    most_m = PERSISTING_SIGMAS * spread_m(edge, goal)
    share = goal.persistence * most_m / max(norm(node.error_east_m, node.error_north_m), most_m, 1e-9)
    east_m, north_m = share * node.error_east_m, share * node.error_north_m
    expected_m = node.along_m + goal.travelled_m - node.driven_m if goal.coasting else 0.0
    firmness = 1 / goal.travelled_variance_m2 if goal.coasting else 0.0
    ahead = Stretch(node.edge, node.along_m, edge.length_m, goal.per_detour_m, expected_m, firmness)
    foot = project(roads, ahead, shifted(goal.plane, east_m, north_m), precision_of(key, edge))
    misfit = foot.misfit / (1 - goal.persistence**2)
    return Foot(foot.along_m, foot.east_m + east_m, foot.north_m + north_m, misfit, foot.heads_east, foot.heads_north)


@jitable
def offer_state(lattice: Lattice, step: int, parent: int, cost: float, foot: Foot, haste: float, goal: Goal) -> None:
    number = node_for(lattice, step, lattice.nodes[parent].edge, STATE)
    state = lattice.nodes[number]
    if offer(state, parent, cost):
        place = shifted(goal.plane, foot.east_m, foot.north_m)
        state.along_m, state.lon, state.lat, state.haste = foot.along_m, place.lon, place.lat, haste
        state.error_east_m, state.error_north_m = foot.east_m, foot.north_m
        consider_best(lattice, step, number)


@jitable
def ignore_key(lattice: Lattice, step: int, goal: Goal, model: Model) -> None:
    """Let the last key's states stay where they are. They keep the time and distance that they have not used."""
    limit = min(bound(lattice, step - 1, model), bound(lattice, step, model) - stray_cost(goal, model))
    for number in range(lattice.steps[step - 1].first_node, lattice.steps[step - 1].end_node):
        state = lattice.nodes[number]
        if state.kind == STATE and state.edge != OFF_MAP and state.cost < limit and size_of(lattice, step) < MOST_NODES:
            stayed = add_node(lattice, step, state.edge, STRAY)
            stray = lattice.nodes[stayed]
            inherit(stray, state)
            stray.parent, stray.cost, stray.along_m = number, state.cost + stray_cost(goal, model), state.along_m
            stray.least_s = -goal.allowed_s
            stray.driven_m = -goal.travelled_m if math.isfinite(goal.travelled_m) else 0.0
            consider_best(lattice, step, stayed)
