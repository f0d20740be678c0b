"""The probability that the route passes through each node, given the keys so far.

The newest states share a mass of 1 by their costs. Each node then hands its mass back to its parent and its rival, by
their odds. This is the backward pass of forward-backward, with the forward sums replaced by their largest terms.
"""

import math

from lanefix.core.jit import jitable
from lanefix.roads.matching.lattice import ENTRY, NONE, Lattice, Node
from lanefix.roads.matching.model import Model

NEGLIGIBLE = 1e-4
MOST_SWEEPS = 8


@jitable
def weigh(lattice: Lattice, steps: int, model: Model) -> None:
    newest = lattice.steps[steps - 1]
    for number in range(newest.end_node):
        lattice.nodes[number].mass = lattice.nodes[number].unshared = 0.0
    least, total = lattice.nodes[newest.best].cost, 0.0
    for number in range(newest.first_node, newest.end_node):
        node = lattice.nodes[number]
        if node.kind != ENTRY:
            node.unshared = math.exp((least - node.cost) / model.temperature)
            total += node.unshared
    for number in range(newest.first_node, newest.end_node):
        lattice.nodes[number].unshared /= total
    for step in range(steps - 1, -1, -1):
        for _ in range(MOST_SWEEPS):
            if not _sweep(lattice, step, model):
                break


@jitable
def _sweep(lattice: Lattice, step: int, model: Model) -> bool:
    """Hand back a step's masses, and return whether any went to a node that was already passed."""
    unfinished = False
    for number in range(lattice.steps[step].end_node - 1, lattice.steps[step].first_node - 1, -1):
        node = lattice.nodes[number]
        mass = node.unshared
        if mass == 0:
            continue
        node.mass += mass
        node.unshared = 0.0
        to_rival = mass * _rival_share(node, model) if mass > NEGLIGIBLE else 0.0
        if to_rival > NEGLIGIBLE:
            lattice.nodes[node.rival].unshared += to_rival
            unfinished |= node.rival > number
            mass -= to_rival
        if node.parent != NONE:
            lattice.nodes[node.parent].unshared += mass
            unfinished |= node.parent > number
    return unfinished


@jitable
def _rival_share(node: Node, model: Model) -> float:
    return 0.0 if node.rival == NONE else 1 / (1 + math.exp(node.rival_excess / model.temperature))
