"""Where a vehicle may be at a key: on an edge, off the map, or still where it was because the key is a stray."""

import math

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import (
    USUAL_ROAD_VARIANCE_M2,
    Goal,
    access_cost,
    haste_cost,
    least_time_s,
    odometer_cost,
    position_cost,
    reach_m,
)
from lanefix.roads.matching.grid import entries_of_run, runs_around
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import (
    ENTRY,
    NONE,
    STATE,
    STRAY,
    Lattice,
    add_node,
    find_node,
    node_for,
    offer,
)
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.projection import Foot, Stretch, precision_of, project
from lanefix.roads.matching.rows import Row
from lanefix.roads.network import OPEN
from lanefix.roads.trace import OFF_MAP

# Each step's first two nodes.
LEAVING_MAP, OFF_THE_MAP = range(2)
LANDING_M = 100.0, 2000.0  # the least and the most radius in which roads are looked for
MOST_NODES = 60_000  # in a step


@jitable
def bound(lattice: Lattice, step: int, model: Model) -> float:
    """The cost beyond which a step's nodes are of no interest."""
    return lattice.nodes[lattice.steps[step].best].cost + model.beam


@jitable
def begin_step(lattice: Lattice, step: int, row: int, goal: Goal, model: Model) -> None:
    """Start a step with the state that is always possible, so that matching cannot fail."""
    span = lattice.steps[step]
    span.row = row
    span.first_node = span.end_node = lattice.steps[step - 1].end_node if step else 0
    leaving = lattice.nodes[add_node(lattice, step, OFF_MAP, ENTRY)]
    span.best = add_node(lattice, step, OFF_MAP, STATE)
    off_map = lattice.nodes[span.best]
    if step == 0:
        leaving.cost = model.leaving_map
    else:
        before = lattice.steps[step - 1]
        stayed = before.first_node + OFF_THE_MAP
        offer(off_map, stayed, lattice.nodes[stayed].cost + goal.off_map)
        if before.best != stayed:
            offer(leaving, before.best, lattice.nodes[before.best].cost + model.leaving_map)
    offer(off_map, span.first_node + LEAVING_MAP, leaving.cost + goal.off_map)


@jitable
def stop_on_edge(
    roads: Roads,
    lattice: Lattice,
    step: int,
    number: int,
    here_m: float,
    per_m: float,
    row: Row,
    goal: Goal,
    model: Model,
) -> None:
    """Offer the state that lies ahead of a node, which is `here_m` from the key, on its own edge."""
    node = lattice.nodes[number]
    edge = roads.edges[node.edge]
    coasting = row.vague and math.isfinite(goal.travelled_m)
    expected_m = node.along_m + goal.travelled_m - node.driven_m if coasting else 0.0
    firmness = goal.travelled_precision if coasting else 0.0
    ahead = Stretch(node.edge, node.along_m, edge.length_m, goal.per_detour_m, expected_m, firmness)
    foot = project(roads, ahead, goal.plane, precision_of(row, edge.variance_m2))
    moved_m = foot.along_m - node.along_m
    detour_m = max(moved_m + math.sqrt(foot.east_m**2 + foot.north_m**2) - here_m, 0.0)
    cost = node.cost + goal.per_detour_m * detour_m + per_m * moved_m
    if cost < bound(lattice, step, model):
        driven_m = node.driven_m + moved_m
        haste = haste_cost(driven_m, node.least_s + least_time_s(edge, moved_m), goal)
        cost += haste + odometer_cost(driven_m, row, goal, model) + position_cost(foot, edge, row, goal, model)
        if cost < bound(lattice, step, model):
            _offer_state(lattice, step, number, cost, foot, haste, goal)


@jitable
def _offer_state(lattice: Lattice, step: int, parent: int, cost: float, foot: Foot, haste: float, goal: Goal) -> None:
    number = node_for(lattice, step, lattice.nodes[parent].edge, STATE)
    state = lattice.nodes[number]
    if offer(state, parent, cost):
        state.along_m, state.haste = foot.along_m, haste
        state.lon = goal.plane.lon + foot.east_m / goal.plane.east_m_per_deg
        state.lat = goal.plane.lat + foot.north_m / goal.plane.north_m_per_deg
        _consider_best(lattice, step, number)


@jitable
def _consider_best(lattice: Lattice, step: int, number: int) -> None:
    if lattice.nodes[number].cost < lattice.nodes[lattice.steps[step].best].cost:
        lattice.steps[step].best = number


@jitable
def ignore_key(lattice: Lattice, step: int, goal: Goal, model: Model) -> None:
    """Let the last key's states stay where they are. They keep the time and distance that they have not used."""
    before = lattice.steps[step - 1]
    limit = min(bound(lattice, step - 1, model), bound(lattice, step, model) - model.stray)
    for number in range(before.first_node + OFF_THE_MAP + 1, before.end_node):
        state = lattice.nodes[number]
        if state.kind == STATE and state.cost < limit and _has_room(lattice, step):
            stayed = add_node(lattice, step, state.edge, STRAY)
            stray = lattice.nodes[stayed]
            stray.parent, stray.cost = number, state.cost + model.stray
            stray.along_m, stray.lon, stray.lat = state.along_m, state.lon, state.lat
            stray.least_s = -goal.allowed_s
            stray.driven_m = -goal.travelled_m if math.isfinite(goal.travelled_m) else 0.0
            _consider_best(lattice, step, stayed)


@jitable
def land(roads: Roads, lattice: Lattice, step: int, row: Row, goal: Goal, model: Model) -> None:
    """Add the states on the roads near a key, for a vehicle that starts there or comes from off the map."""
    off_map = lattice.nodes[lattice.steps[step].first_node + OFF_THE_MAP]
    parent = off_map.parent if step else NONE
    cost = off_map.cost + model.leaving_map - goal.weight * model.off_map if step else 0.0
    if cost >= bound(lattice, step, model):
        return
    radius_m = min(max(reach_m(row, USUAL_ROAD_VARIANCE_M2), LANDING_M[0]), LANDING_M[1])
    first_run, end_run = runs_around(row.lat, goal.plane.north_m_per_deg, radius_m)
    for run in range(first_run, end_run):
        first, end = entries_of_run(roads.cells, run, row.lon, goal.plane.east_m_per_deg, radius_m)
        for side in range(2 * first, 2 * end):
            edge = 2 * roads.cell_links[side // 2] + side % 2
            if _has_room(lattice, step):
                _land_on_edge(roads, lattice, step, parent, cost, edge, row, goal, model)


@jitable
def _land_on_edge(
    roads: Roads, lattice: Lattice, step: int, parent: int, cost: float, number: int, row: Row, goal: Goal, model: Model
) -> None:
    edge = roads.edges[number]
    known = find_node(lattice, step, number, STATE)
    if known != NONE and lattice.nodes[lattice.nodes[known].parent].parent == parent:
        return  # a link is listed in each cell that it touches
    whole = Stretch(number, 0.0, edge.length_m, 0.0, 0.0, 0.0)
    foot = project(roads, whole, goal.plane, precision_of(row, edge.variance_m2))
    cost += access_cost(edge, model)
    total = cost + position_cost(foot, edge, row, goal, model)
    total += goal.per_detour_m * math.sqrt(foot.east_m**2 + foot.north_m**2)
    if total < bound(lattice, step, model):
        landed = add_node(lattice, step, number, ENTRY)
        entry = lattice.nodes[landed]
        entry.parent, entry.cost, entry.along_m = parent, cost, foot.along_m
        _offer_state(lattice, step, landed, total, foot, 0.0, goal)


@jitable
def _has_room(lattice: Lattice, step: int) -> bool:
    return lattice.steps[step].end_node - lattice.steps[step].first_node < MOST_NODES - 2
