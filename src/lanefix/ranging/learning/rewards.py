"""How good a choice of methods looks to the receiver that made it, in metres. No reward sees the truth."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.ranging.descent import Links, losses
from lanefix.ranging.measurements import LOG_RANGE
from lanefix.ranging.multilateration import Fixes

_MISFIT_WEIGHT = 0.3  # chosen on simulated scenes


class Outcome(NamedTuple):
    """Trials, each of one epoch with one reading of each link. Trial i has the links from edges[i] to edges[i + 1]."""

    edges: Integers
    chosen: Links
    fixes: Fixes
    excess_m: Floats  # each link's time of flight less its distance from the fix, chosen or not; or NaN


Reward: TypeAlias = Callable[[Outcome], Floats]


def bound_only(outcome: Outcome) -> Floats:
    """It depends on geometry and assumed noise alone, so it cannot see a blocked link."""
    return -outcome.fixes.bound_m


def bound_and_residuals(outcome: Outcome) -> Floats:
    """Less the bound, the misfit of the chosen timings, and the error that the fix is proved to have.

    No signal beats the straight line, so a fix is wrong by at least as much as any flight falls short of it.
    """
    first, chosen = outcome.edges[:-1], outcome.chosen
    shortfall_m = np.maximum.reduceat(np.fmax(-outcome.excess_m, 0.0), first)
    timing_losses_m = losses(outcome.fixes.residuals) * chosen.sigma * (chosen.kind != LOG_RANGE)
    misfit_m = np.add.reduceat(timing_losses_m, first) / np.diff(outcome.edges)
    reward: Floats = bound_only(outcome) - shortfall_m - _MISFIT_WEIGHT * misfit_m
    return reward
