"""The state that is always possible, so that matching cannot fail, and the ways to it and back onto the roads."""

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import REACH_SIGMAS, access_cost, position_cost, unmapped_cost
from lanefix.roads.matching.goal import Goal
from lanefix.roads.matching.grid import entries_of_run, runs_around
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import (
    ENTRY,
    MOST_NODES,
    NONE,
    STATE,
    Lattice,
    add_node,
    bound,
    find_node,
    offer,
    size_of,
)
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.projection import precision_of, project, whole_edge
from lanefix.roads.matching.rows import Row
from lanefix.roads.matching.states import offer_state
from lanefix.roads.trace import OFF_MAP

LEAVING_MAP, OFF_THE_MAP = range(2)  # each step's first two nodes
NEAREST_LANDING_M, FARTHEST_LANDING_M = 200.0, 2000.0  # limits of the search radius; the first is wide for ferries


@jitable
def begin_step(lattice: Lattice, step: int, row: int, goal: Goal, model: Model) -> None:
    """Start a step with its state off the map, whose cost bounds the search for better."""
    span = lattice.steps[step]
    span.row = row
    span.first_node = span.end_node = lattice.steps[step - 1].end_node if step else 0
    leaving = lattice.nodes[add_node(lattice, step, OFF_MAP, ENTRY)]
    span.best = add_node(lattice, step, OFF_MAP, STATE)
    off_map = lattice.nodes[span.best]
    cost = unmapped_cost(goal, model) + goal.weight * model.off_map
    if step == 0:
        leaving.cost = model.leaving_map / 2
    else:
        before = lattice.steps[step - 1]
        stayed = before.first_node + OFF_THE_MAP
        offer(off_map, stayed, lattice.nodes[stayed].cost + cost)
        if before.best != stayed:
            offer(leaving, before.best, lattice.nodes[before.best].cost + model.leaving_map)
    offer(off_map, span.first_node + LEAVING_MAP, leaving.cost + cost)


@jitable
def land(roads: Roads, lattice: Lattice, step: int, key: Row, goal: Goal, model: Model) -> None:
    """Add the states on the roads near a key, for a vehicle that starts there or comes from off the map."""
    off_map = lattice.nodes[lattice.steps[step].first_node + OFF_THE_MAP]
    parent = off_map.parent if step else NONE
    cost = off_map.cost - goal.weight * model.off_map + model.leaving_map if step else 0.0
    if cost >= bound(lattice, step, model):
        return
    radius_m = min(max(REACH_SIGMAS * key.sigma_m, NEAREST_LANDING_M), FARTHEST_LANDING_M)
    first_run, end_run = runs_around(key.lat, goal.plane.north_m_per_deg, radius_m)
    for run in range(first_run, end_run):
        first, end = entries_of_run(roads.cells, run, key.lon, goal.plane.east_m_per_deg, radius_m)
        for side in range(2 * first, 2 * end):
            edge = 2 * roads.cell_links[side // 2] + side % 2
            if size_of(lattice, step) + 2 <= MOST_NODES and not _has_landed(lattice, step, edge, parent):
                _land_on_edge(roads, lattice, step, parent, cost, edge, key, goal, model)


@jitable
def _has_landed(lattice: Lattice, step: int, edge: int, parent: int) -> bool:
    """A link is listed in each cell that it touches."""
    state = find_node(lattice, step, edge, STATE)
    if state == NONE:
        return False
    entry = lattice.nodes[lattice.nodes[state].parent]
    return entry.kind == ENTRY and entry.parent == parent


@jitable
def _land_on_edge(
    roads: Roads, lattice: Lattice, step: int, parent: int, cost: float, number: int, key: Row, goal: Goal, model: Model
) -> None:
    edge = roads.edges[number]
    foot = project(roads, whole_edge(roads, number), goal.plane, precision_of(key, edge))
    cost += access_cost(edge, model)
    total = cost + position_cost(foot, edge, goal, model)
    if foot.misfit < REACH_SIGMAS**2 and total < bound(lattice, step, model):
        landed = add_node(lattice, step, number, ENTRY)
        entry = lattice.nodes[landed]
        entry.parent, entry.cost, entry.along_m = parent, cost, foot.along_m
        offer_state(lattice, step, landed, total, foot, 0.0, goal)
