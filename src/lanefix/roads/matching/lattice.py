"""The hypotheses that have been considered, each linked to its two likeliest predecessors.

A step leads from one key to the next. Its nodes are entries, where a vehicle comes onto an edge or leaves the map,
and states, where it may be at the key.
"""

import math
from typing import NamedTuple

from lanefix.core.arrays import Indices
from lanefix.core.jit import jitable
from lanefix.roads.matching.records import Float32, Int32, Records, widen

NONE = -1  # in place of a node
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
    driven_m: Float32  # since the last key
    least_s: Float32  # the least time that this takes
    mass: Float32  # the probability that the route passes through this node
    unshared: Float32  # the part of `mass` that the parents have yet to be given
    haste: Float32
    step: Int32
    settled: bool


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
def add_node(lattice: Lattice, step: int, edge: int, kind: int) -> int:
    number = lattice.steps[step].end_node
    lattice.steps[step].end_node += 1
    node = lattice.nodes[number]
    node.edge, node.kind, node.step, node.settled = edge, kind, step, False
    node.cost, node.parent, node.rival, node.rival_excess = math.inf, NONE, NONE, math.inf
    node.along_m = node.driven_m = node.least_s = node.haste = 0.0
    return number


@jitable
def find_node(lattice: Lattice, step: int, edge: int, kind: int) -> int:
    number, span = widen(lattice.slots[2 * edge + kind]), lattice.steps[step]
    if span.first_node <= number < span.end_node:
        node = lattice.nodes[number]
        if node.edge == edge and node.kind == kind:
            return number
    return NONE


@jitable
def node_for(lattice: Lattice, step: int, edge: int, kind: int) -> int:
    """The step's one entry at the start of an edge, or its one state on the edge."""
    number = find_node(lattice, step, edge, kind)
    if number == NONE:
        number = lattice.slots[2 * edge + kind] = add_node(lattice, step, edge, kind)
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
