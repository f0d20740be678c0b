"""One step of the Viterbi algorithm, as a single A* search from all the last key's states towards the next key.

A path's cost counts its detour: its length, less the distance that it gains on the key. That is A*'s reduced cost,
so the search runs straight at the key, and stops when what is left cannot come within the beam of the best state.
States are made on the edges that it passes. Only a vehicle that comes from off the map needs the spatial index.
"""

from lanefix.core.jit import jitable
from lanefix.roads.matching.costs import (
    REACH_SIGMAS,
    cost_per_m,
    entry_cost,
    least_time_s,
    overshoots,
    spread_m,
    turn_cost,
)
from lanefix.roads.matching.goal import Goal
from lanefix.roads.matching.heap import Queued, drop_cheapest, push
from lanefix.roads.matching.index import Roads
from lanefix.roads.matching.lattice import (
    ENTRY,
    MOST_NODES,
    NONE,
    Lattice,
    add_node,
    bound,
    inherit,
    node_for,
    offer,
    size_of,
)
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.plane import distance_m
from lanefix.roads.matching.records import Records, widen
from lanefix.roads.matching.rows import Row
from lanefix.roads.matching.states import stop_on_edge
from lanefix.roads.trace import OFF_MAP

LARGEST_SEARCH = MOST_NODES * 2 // 3  # leaves room for strays and landings
HEAP_SIZE = 2 * MOST_NODES  # for each of the last step's nodes, and its U-turn


@jitable
def search(
    roads: Roads, lattice: Lattice, heap: Records[Queued], step: int, key: Row, goal: Goal, model: Model
) -> None:
    """Add the states that can be reached by road."""
    queued = _set_out(roads, lattice, heap, step, model)
    while queued and heap[0].cost < bound(lattice, step, model) and size_of(lattice, step) < LARGEST_SEARCH:
        number = heap[0].node
        queued = drop_cheapest(heap, queued)
        node = lattice.nodes[number]
        if node.settled:
            continue
        node.settled = node.kind == ENTRY  # a state may be set out from again
        edge = roads.edges[node.edge]
        here_m = distance_m(goal.plane, node.lon, node.lat)
        head_m = distance_m(goal.plane, edge.head_lon, edge.head_lat)
        rest_m = edge.length_m - node.along_m
        if (here_m + head_m - rest_m) / 2 < REACH_SIGMAS * spread_m(edge, goal):  # it can come no nearer than that
            stop_on_edge(roads, lattice, step, number, here_m, key, goal, model)
        cost = node.cost + goal.per_detour_m * max(rest_m + head_m - here_m, 0.0)
        cost += cost_per_m(edge, goal, model) * rest_m
        if cost < bound(lattice, step, model) and not overshoots(node.driven_m + rest_m, goal):
            queued = _drive_on(roads, lattice, heap, queued, step, number, cost, model)


@jitable
def _set_out(roads: Roads, lattice: Lattice, heap: Records[Queued], step: int, model: Model) -> int:
    """Queue the last key's states, as they are and turned about."""
    queued, limit = 0, bound(lattice, step - 1, model)
    for number in range(lattice.steps[step - 1].first_node, lattice.steps[step - 1].end_node):
        state = lattice.nodes[number]
        if state.kind == ENTRY or state.edge == OFF_MAP or state.cost > limit:
            continue
        queued = push(heap, queued, state.cost, number)
        edge = roads.edges[state.edge]
        cost = state.cost + model.mid_edge_u_turn + entry_cost(edge, roads.edges[state.edge ^ 1], model)
        if 0 < state.along_m < edge.length_m and size_of(lattice, step) < LARGEST_SEARCH // 2:
            turned = add_node(lattice, step, state.edge ^ 1, ENTRY)
            entry = lattice.nodes[turned]
            inherit(entry, state)
            entry.parent, entry.cost, entry.along_m = number, cost, edge.length_m - state.along_m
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
        if total >= limit or queued == HEAP_SIZE or size_of(lattice, step) >= LARGEST_SEARCH:
            continue
        entered = node_for(lattice, step, following, ENTRY)
        entry = lattice.nodes[entered]
        if offer(entry, number, total):
            inherit(entry, node)
            entry.lon, entry.lat = edge.head_lon, edge.head_lat
            entry.driven_m += edge.length_m - node.along_m
            entry.least_s += least_time_s(edge.speed_mps, edge.length_m - node.along_m)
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
