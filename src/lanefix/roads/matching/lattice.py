"""The hypotheses that have been considered, each linked to its two likeliest predecessors.

A step leads from one key to the next. Its nodes are entries, where a vehicle comes onto an edge or leaves the map,
and states, where it may be at the key.
"""

import math
from typing import NamedTuple

from lanefix.core.arrays import Indices
from lanefix.core.jit import jitable
from lanefix.roads.matching.model import Model
from lanefix.roads.matching.records import Float32, Int32, Records, widen

NONE = -1  # in place of a node
MOST_NODES = 60_000  # in a step
ENTRY, STATE, STRAY = range(3)  # a stray is a state that ignores its key, and stays where it was


class Node:
    cost: float  # of the best way here
    along_m: float
    lon: float
    lat: float
    edge: int
    kind: Int32
    parent: Int32
    rival: Int32  # the next best parent
    rival_excess: Float32  # what coming from there costs more
    driven_m: float  # since the last key
    least_s: float  # the least time that this takes
    error_east_m: float  # from the last key to its place
    error_north_m: float
    mass: Float32  # the probability that the route passes through this node
    unshared: Float32  # the part of `mass` that the parents have yet to be given
    haste: Float32  # the part of a state's cost that is for getting there too fast
    step: Int32
    settled: bool
    listed: bool  # in `Lattice.slots`, as an entry in the middle of an edge is not


class Step:
    row: int  # its key
    first_node: int
    end_node: int
    best: int  # its likeliest state


class Lattice(NamedTuple):
    nodes: Records[Node]
    steps: Records[Step]
    # Each edge's entry and state in the current step. These are never cleared: an item counts only if the node
    # that it names is of this step and on this edge (Briggs and Torczon's sparse set).
    slots: Indices


@jitable
def size_of(lattice: Lattice, step: int) -> int:
    return lattice.steps[step].end_node - lattice.steps[step].first_node


@jitable
def bound(lattice: Lattice, step: int, model: Model) -> float:
    """The cost beyond which a step's nodes are of no interest."""
    return lattice.nodes[lattice.steps[step].best].cost + model.beam


@jitable
def consider_best(lattice: Lattice, step: int, number: int) -> None:
    if lattice.nodes[number].cost < lattice.nodes[lattice.steps[step].best].cost:
        lattice.steps[step].best = number


@jitable
def add_node(lattice: Lattice, step: int, edge: int, kind: int) -> int:
    number = lattice.steps[step].end_node
    lattice.steps[step].end_node += 1
    node = lattice.nodes[number]
    node.edge, node.kind, node.step, node.settled, node.listed = edge, kind, step, False, False
    node.cost, node.parent, node.rival, node.rival_excess = math.inf, NONE, NONE, math.inf
    node.along_m = node.driven_m = node.least_s = node.haste = node.error_east_m = node.error_north_m = 0.0
    return number


@jitable
def find_node(lattice: Lattice, step: int, edge: int, kind: int) -> int:
    number, span = widen(lattice.slots[2 * edge + kind]), lattice.steps[step]
    if span.first_node <= number < span.end_node:
        node = lattice.nodes[number]
        if node.edge == edge and node.kind == kind and node.listed:
            return number
    return NONE


@jitable
def node_for(lattice: Lattice, step: int, edge: int, kind: int) -> int:
    """The step's one entry at the start of an edge, or its one state on the edge."""
    number = find_node(lattice, step, edge, kind)
    if number == NONE:
        number = add_node(lattice, step, edge, kind)
        lattice.slots[2 * edge + kind], lattice.nodes[number].listed = number, True
    return number


@jitable
def offer(node: Node, parent: int, cost: float) -> bool:
    """Tell a node of a way to it, and return whether that is now the best."""
    if cost < node.cost and not node.settled:
        node.rival, node.rival_excess = node.parent, node.cost - cost
        node.parent, node.cost = parent, cost
        return True
    if cost - node.cost < node.rival_excess:
        node.rival, node.rival_excess = parent, cost - node.cost
    return False


@jitable
def inherit(node: Node, parent: Node) -> None:
    """Take over a parent's position, and what it carries from the last key."""
    node.lon, node.lat, node.driven_m, node.least_s = parent.lon, parent.lat, parent.driven_m, parent.least_s
    node.error_east_m, node.error_north_m = parent.error_east_m, parent.error_north_m


@jitable
def forget_before(lattice: Lattice, first_step: int, steps: int) -> None:
    """Move the steps from `first_step` on to the front."""
    shift = lattice.steps[first_step].first_node
    for number in range(lattice.steps[steps - 1].end_node - shift):
        lattice.nodes[number] = lattice.nodes[number + shift]
        node = lattice.nodes[number]
        node.parent, node.rival = max(node.parent - shift, NONE), max(node.rival - shift, NONE)
        node.step -= first_step
    for number in range(steps - first_step):
        lattice.steps[number] = lattice.steps[number + first_step]
        step = lattice.steps[number]
        step.first_node -= shift
        step.end_node -= shift
        step.best -= shift
