"""A binary heap of nodes, cheapest first. The caller keeps its size."""

from lanefix.core.jit import jitable
from lanefix.roads.matching.records import Records


class Queued:
    cost: float
    node: int


@jitable
def push(heap: Records[Queued], size: int, cost: float, node: int) -> int:
    hole = size
    while hole > 0 and heap[(hole - 1) // 2].cost > cost:
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole].cost, heap[hole].node = cost, node
    return size + 1


@jitable
def drop_cheapest(heap: Records[Queued], size: int) -> int:
    size -= 1
    hole, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1].cost < heap[child].cost
        if heap[child].cost >= heap[size].cost:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = heap[size]
    return size
