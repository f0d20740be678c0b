"""The lowest minimum of each epoch's misfit, and its best rival, found with no starting guess."""

import math

from lanefix.core.arrays import Floats, Integers
from lanefix.core.jit import compiled, jitable
from lanefix.ranging.descent import Epoch, Links, Place, descend, misfit, newton_step
from lanefix.ranging.measurements import RANGE_DIFFERENCE
from lanefix.ranging.seeds import seeded, sow_crossings, sow_rings

# The columns of a result.
EAST, NORTH, VARIANCE_EAST, VARIANCE_NORTH, COVARIANCE, RIVAL_EAST, RIVAL_NORTH, RIVAL_MARGIN, BOUND = range(9)
RESULT_COLUMNS = 9

_DESCENTS = 8  # from the cheapest seeds; twice as many with time differences
_SAME_MINIMUM = 1.0  # squared standard deviations


@jitable
def _cheapest(seeds: Floats, count: int) -> int:
    best = 0
    for seed in range(count):
        if seeds[seed, 2] < seeds[best, 2]:
            best = seed
    return best


@jitable
def _are_apart(one: Place, two: Place, covariance: tuple[float, float, float]) -> bool:
    (ee, nn, en), east, north = covariance, one[0] - two[0], one[1] - two[1]
    return nn * east * east - 2 * en * east * north + ee * north * north > _SAME_MINIMUM * (ee * nn - en * en)


@jitable
def _epoch(links: Links, first: int, end: int, width: float) -> Epoch:
    for row in range(first, end):
        if links.kind[row] == RANGE_DIFFERENCE:
            return Epoch(first, end, row, width)
    return Epoch(first, end, -1, width)


@compiled
def search(
    links: Links, edges: Integers, starts: Floats, width: float, seeds: Floats, results: Floats, residuals: Floats
) -> None:
    """Epoch i has the rows from edges[i] to edges[i + 1]. Where starts[i] is not NaN, only its own minimum is found.

    `seeds` is room for [MOST_SEEDS, 3] numbers: east, north and cost.
    """
    for number in range(len(edges) - 1):
        epoch = _epoch(links, edges[number], edges[number + 1], width)
        count, seeds[0, 0], seeds[0, 1] = 1, starts[number, 0], starts[number, 1]
        if math.isnan(starts[number, 0]):
            count = sow_crossings(links, epoch, seeds)
            if epoch.leader >= 0 or count == 0:
                count = sow_rings(links, epoch, seeds, count)
        for seed in range(count):
            seeds[seed, 2] = seeded(links, epoch, seeds[seed, 0], seeds[seed, 1])[1] if count > 1 else 0.0
        best = rival = (math.nan, math.nan, 0.0)
        lowest = next_lowest = math.inf
        covariance = (1.0, 1.0, 0.0)
        for _ in range(min(count, _DESCENTS if epoch.leader < 0 else 2 * _DESCENTS)):
            seed = _cheapest(seeds, count)
            seeds[seed, 2] = math.inf
            place, height = descend(links, epoch, seeded(links, epoch, seeds[seed, 0], seeds[seed, 1])[0])
            if height < lowest:
                place, height, best, lowest = best, lowest, place, height
                covariance = newton_step(links, epoch, best)[1]
            if height < next_lowest and _are_apart(place, best, covariance):
                rival, next_lowest = place, height
        results[number, EAST], results[number, NORTH] = best[0], best[1]
        results[number, VARIANCE_EAST], results[number, VARIANCE_NORTH], results[number, COVARIANCE] = covariance
        results[number, RIVAL_EAST], results[number, RIVAL_NORTH] = rival[0], rival[1]
        results[number, RIVAL_MARGIN] = next_lowest - lowest
        ideal = newton_step(links, Epoch(epoch.first, epoch.end, epoch.leader, math.inf), best)[1]
        results[number, BOUND] = math.sqrt(ideal[0] + ideal[1])
        for row in range(epoch.first, epoch.end):
            residuals[row] = misfit(links, epoch, row, best)[0]


@compiled
def misfits(links: Links, places: Floats, residuals: Floats) -> None:
    """Each reading less what it would be at its own row of `places`, in its own standard deviations."""
    every = Epoch(0, len(residuals), -1, math.inf)
    for row in range(len(residuals)):
        residuals[row] = misfit(links, every, row, (places[row, 0], places[row, 1], 0.0))[0]
