"""One step of the Viterbi algorithm, as a single A* search from all the last key's states towards the next key.

A path's cost counts its detour: its length, less the distance that it gains on the key. That is A*'s reduced cost,
so the search runs straight at the key, and stops when what is left cannot come within the beam of the best state.
States are made on the edges that it passes. Only a vehicle that comes from off the map needs the spatial index.
"""

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import (
    Goal,
    cost_per_m,
    entry_cost,
    least_time_s,
    reach_m,
    turn_cost,
)
from lanefix.roads.matching.heap import Queued, drop_cheapest, push
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import ENTRY, NONE, Lattice, add_node, node_for, offer
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.records import Records, widen
from lanefix.roads.matching.rows import Row, distance_m
from lanefix.roads.matching.states import bound, stop_on_edge
from lanefix.roads.trace import OFF_MAP

LARGEST_SEARCH = 40_000  # nodes


@jitable
def search(
    roads: Roads, lattice: Lattice, heap: Records[Queued], step: int, row: Row, goal: Goal, model: Model
) -> None:
    """Add the states that can be reached by road."""
    queued = _set_out(roads, lattice, heap, step, model)
    span = lattice.steps[step]
    while queued and heap[0].cost < bound(lattice, step, model) and span.end_node - span.first_node < LARGEST_SEARCH:
        number = heap[0].node
        queued = drop_cheapest(heap, queued)
        node = lattice.nodes[number]
        if node.kind == ENTRY:
            if node.settled:
                continue
            node.settled = True
        edge = roads.edges[node.edge]
        rest_m = edge.length_m - node.along_m
        here_m, head_m = (
            distance_m(goal.plane, node.lon, node.lat),
            distance_m(goal.plane, edge.head_lon, edge.head_lat),
        )
        per_m = cost_per_m(edge, row, goal, model)
        if here_m + head_m - rest_m < 2 * reach_m(row, edge.variance_m2):
            stop_on_edge(roads, lattice, step, number, here_m, per_m, row, goal, model)
        cost = node.cost + goal.per_detour_m * max(rest_m + head_m - here_m, 0.0) + per_m * rest_m
        if cost < bound(lattice, step, model):
            queued = _drive_on(roads, lattice, heap, queued, step, number, cost, model)


@jitable
def _set_out(roads: Roads, lattice: Lattice, heap: Records[Queued], step: int, model: Model) -> int:
    """Queue the last key's states, as they are and turned about."""
    queued, limit = 0, bound(lattice, step - 1, model)
    for number in range(lattice.steps[step - 1].first_node, lattice.steps[step - 1].end_node):
        state = lattice.nodes[number]
        if state.kind == ENTRY or state.edge == OFF_MAP or state.cost > limit or queued >= LARGEST_SEARCH // 4:
            continue
        queued = push(heap, queued, state.cost, number)
        edge, reverse = roads.edges[state.edge], roads.edges[state.edge ^ 1]
        cost = state.cost + model.mid_edge_u_turn + entry_cost(edge, reverse, model)
        if cost < limit + model.beam / 2 and 0 < state.along_m < edge.length_m:
            turned = add_node(lattice, step, state.edge ^ 1, ENTRY)
            node = lattice.nodes[turned]
            node.parent, node.cost, node.along_m = number, cost, edge.length_m - state.along_m
            node.lon, node.lat, node.driven_m, node.least_s = state.lon, state.lat, state.driven_m, state.least_s
            queued = push(heap, queued, cost, turned)
    return queued


@jitable
def _drive_on(
    roads: Roads,
    lattice: Lattice,
    heap: Records[Queued],
    queued: int,
    step: int,
    number: int,
    cost: float,
    model: Model,
) -> int:
    """Queue the edges that follow a node's, whose head is reached at `cost`."""
    node = lattice.nodes[number]
    edge, limit = roads.edges[node.edge], bound(lattice, step, model)
    for position in range(edge.first_next, edge.end_next):
        following = widen(roads.leaving[position])
        turn = model.u_turn if following == node.edge ^ 1 else turn_cost(edge, roads.edges[following ^ 1], model)
        total = cost + turn + entry_cost(edge, roads.edges[following], model)
        if total < limit and _is_banned(roads, lattice, number, following):
            total += model.banned_turn
        if total >= limit or queued == len(heap):
            continue
        entered = node_for(lattice, step, following, ENTRY)
        entry = lattice.nodes[entered]
        if offer(entry, number, total):
            entry.lon, entry.lat = edge.head_lon, edge.head_lat
            entry.driven_m = node.driven_m + edge.length_m - node.along_m
            entry.least_s = node.least_s + least_time_s(edge, edge.length_m - node.along_m)
            queued = push(heap, queued, total, entered)
    return queued


@jitable
def _is_banned(roads: Roads, lattice: Lattice, number: int, following: int) -> bool:
    """Whether the best way to a node, and then `following`, completes a turn restriction."""
    for position in range(roads.edges[following].first_ban, roads.edges[following].end_ban):
        ban = roads.bans_by_last[position]
        earlier, member = number, roads.first_banned[ban + 1] - 2
        while earlier != NONE and lattice.nodes[earlier].edge == roads.banned[member]:
            if member == roads.first_banned[ban]:
                return True
            while earlier != NONE and lattice.nodes[earlier].edge == roads.banned[member]:
                earlier = lattice.nodes[earlier].parent
            member -= 1
    return False
