"""Smooths many systems at once, where readings tie one to another: a Gauss-Newton step of sparse least squares.

Each system's own normal equations are banded. Their Cholesky factor preconditions conjugate gradients on the whole, so
the cost is linear in the number of systems, and every reading counts exactly once whatever loops the ties make.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.sparse import csr_array

from lanefix.core.arrays import Floats, Integers
from lanefix.core.jit import compiled, jitable
from lanefix.estimation.events import Events, checked
from lanefix.estimation.filter import Filter
from lanefix.estimation.linalg import cholesky, solve_lower
from lanefix.estimation.model import Model, StateFunction, Step
from lanefix.estimation.transforms import by_kind

_NUDGE = 1e-5  # of each state, for slopes
_LEAST_VARIANCE = 1e-10  # a state that never changes must still be able to, in normal equations
_TOLERANCE, _SETTLED, _MOST_ITERATIONS = 1e-4, 0.01, 40  # the first two in the sum of squares that is left to gain


class Chain(NamedTuple):
    """One system about a guess at its state after each step. A step is a move on in time."""

    band: Floats  # [step, state, offset]: its motion's normal matrix, from the diagonal down
    pull: Floats  # [step, state]: and right-hand side
    step: Integers  # of each event
    misfit: Floats  # [event, value]: the reading less its prediction
    slopes: Floats  # [event, value, state]: of that prediction


class Rows(NamedTuple):
    """Single values that were read, over their sigmas. Steps count on through all the chains."""

    misfit: Floats
    step: Integers
    slopes: Floats
    other_step: Integers  # of the system at the other end, whose slopes are zero where there is none
    other_slopes: Floats


def linearise(start: Filter, events: Events, states: Floats, modes: Floats) -> Chain:
    """`states` and `modes` have a row for each step. The modes' probabilities blend their process noises."""
    model, events = start.model, checked(start.model, events, start.time)
    n, count, widest = model.size, len(events.time), model.widest_reading
    step = np.cumsum(np.diff(events.time, prepend=start.time) > 0) - 1
    if step[0] < 0 or not step[-1] + 1 == len(states) == len(modes):
        raise ValueError("the first event must come after the start, and each step needs a state and modes")
    band, pull = np.zeros((len(states), n, 2 * n)), np.zeros((len(states), n))
    chain = Chain(band, pull, step, np.zeros((count, widest)), np.zeros((count, widest, n)))
    guess = np.vstack([start.belief.means[0], states])
    _kernel(model)(start.time, start.belief.covariances[0], events, start.tuning, guess, np.array(modes), chain)
    return chain


def solve(chains: Sequence[Chain], rows: Rows) -> Floats:
    """The change in the state after each step of each chain that best explains the motion and the `rows`."""
    band, pull = np.concatenate([chain.band for chain in chains]), np.concatenate([chain.pull for chain in chains])
    n, size = pull.shape[1], pull.size
    ends = (rows.step, rows.slopes), (rows.other_step, rows.other_slopes)
    for step, slopes in ends:
        _add_outer_products(band, step, slopes)
    factor = cholesky_banded(band.reshape(size, 2 * n).T, overwrite_ab=True, lower=True, check_finite=False)
    own, other = (_sparse(step, slopes, size) for step, slopes in ends)
    right = pull.ravel() + (own + other).T @ rows.misfit

    def each_alone(vector: Floats) -> Any:
        return cho_solve_banded((factor, True), vector, check_finite=False)

    return _conjugate_gradients(each_alone, own.T @ other + other.T @ own, right).reshape(pull.shape)


def _conjugate_gradients(each_alone: Callable[[Floats], Floats], ties: Any, right: Floats) -> Floats:
    """Solves (M + ties) x = right, given the inverse of M.

    SciPy's would need products with M, which this carries along, and would judge by a norm that stiff states swamp.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction, own_product, energy, first = np.zeros_like(right), np.zeros_like(right), 1.0, 0.0
    for _ in range(_MOST_ITERATIONS):
        alone = each_alone(residual)
        before, energy = energy, float(residual @ alone)
        first = first or energy
        if energy <= max(_TOLERANCE * first, _SETTLED):
            break
        direction, own_product = alone + energy / before * direction, residual + energy / before * own_product
        product = own_product + ties @ direction
        reach = energy / (direction @ product)
        solution += reach * direction
        residual -= reach * product
    return solution


def _sparse(step: Integers, slopes: Floats, size: int) -> Any:
    row, state = np.nonzero(slopes)
    return csr_array((slopes[row, state], (row, step[row] * slopes.shape[1] + state)), (len(step), size))


@compiled
def _add_outer_products(band: Floats, step: Integers, slopes: Floats) -> None:
    for row in range(len(step)):
        for i in range(slopes.shape[1]):
            for j in range(i, slopes.shape[1]):
                band[step[row], i, j - i] += slopes[row, i] * slopes[row, j]


def _differentiator(function: StateFunction, n: int) -> Callable[[Floats, Step, int, Floats, Floats], None]:
    @jitable
    def differentiate(state: Floats, step: Step, size: int, work: Floats, slopes: Floats) -> None:
        """Leaves the function's value in work[0]."""
        function(state, step, work[0])
        for j in range(n):
            for i in range(n):
                work[1, i] = state[i] + (_NUDGE if i == j else 0.0)
            function(work[1], step, work[2])
            for i in range(size):
                slopes[i, j] = (work[2, i] - work[0, i]) / _NUDGE

    return differentiate


@jitable
def _add_motion(whitened: Floats, n: int, now: int, chain: Chain) -> None:
    """Its columns are the slopes in the state before, those in the state after, and the misfit."""
    for i in range(n if now == 0 else 0, 2 * n):
        step, state = now - 1 + i // n, i % n
        for k in range(n):
            if whitened[k, i] != 0.0:
                chain.pull[step, state] += whitened[k, i] * whitened[k, 2 * n]
                for j in range(i, 2 * n):
                    chain.band[step, state, j - i] += whitened[k, i] * whitened[k, j]


@cache
def _kernel(model: Model) -> Callable[[float, Floats, Events, Any, Floats, Floats, Chain], None]:
    n, modes, add_noise = model.size, model.modes, model.add_noise
    sizes = tuple(sensor.size for sensor in model.sensors)
    move, measure = _differentiator(model.move, n), _differentiator(by_kind(list(enumerate(model.sensors))), n)

    def linearised(
        since: float, prior: Floats, events: Events, tuning: Any, guess: Floats, chances: Floats, chain: Chain
    ) -> None:
        work, (noise, part, root), rows = np.empty((3, n)), np.empty((3, n, n)), np.empty((n, 2 * n + 1))
        for k in range(len(events.time)):
            now, kind, dt = chain.step[k], events.kind[k], events.time[k] - (events.time[k - 1] if k else since)
            step = Step(dt, 0, kind, events.value[k], events.context[k], False, tuning)
            if dt > 0.0:
                move(guess[now], step, n, work, rows)
                noise[:] = 0.0
                for mode in range(modes):
                    part[:] = 0.0
                    add_noise(guess[now], Step(dt, mode, kind, step.value, step.context, False, tuning), part)
                    for i in range(n):
                        for j in range(n):
                            noise[i, j] += chances[now, mode] * part[i, j]
                for i in range(n):
                    noise[i, i] += _LEAST_VARIANCE
                    rows[i, 2 * n] = guess[now + 1, i] - work[0, i]
                    for j in range(n):
                        rows[i, n + j] = -1.0 if i == j else 0.0
                        for a in range(n if now == 0 else 0):
                            for b in range(n):
                                noise[i, j] += rows[i, a] * prior[a, b] * rows[j, b]
                cholesky(noise, n, root)
                solve_lower(root, n, 2 * n + 1, rows)
                _add_motion(rows, n, now, chain)
            measure(guess[now + 1], step, sizes[kind], work, chain.slopes[k])
            for i in range(sizes[kind]):
                chain.misfit[k, i] = step.value[i] - work[0, i]

    return compiled(linearised)
