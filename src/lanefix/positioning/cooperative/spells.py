"""Finds spells of blockage on each link, by the steps that they make in its ranges.

Tracks made without the links may be metres out, but their error changes slowly, and they cannot have followed a
detour. All links pass through the estimator one after another, with the count of readings in place of time.
"""

import numpy as np
from scipy.special import logit

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable
from lanefix.estimation.events import observations
from lanefix.estimation.filter import Filter
from lanefix.estimation.model import Model, Sensor, Step
from lanefix.positioning.cooperative.links import BLOCKED_SHARE, OBSERVER, OTHER, Links
from lanefix.positioning.cooperative.weighing import Comparison
from lanefix.positioning.method import Method, Observed
from lanefix.positioning.track_error import pairs
from lanefix.ranging.measurements import RANGE

# In units of the reading's sigma: the error of one track less the other's, and how a detour differs from the usual one.
EAST, NORTH, DETOUR = range(3)
CLEAR, ONSET, BLOCKED = range(3)
OFFSET_KEPT, OFFSET_GAIN, LASTS, SIGNAL_ODDS, LINE_EAST, LINE_NORTH = range(6)

_USUAL_DETOUR, _DETOUR_SPREAD = 11.0, 7.0
_SPELL_S, _CONTACT_S = 6.0, 5.0
_OFFSET_MEMORY_S = 150.0
_SUREST = 1e-4


@jitable
def _move(state: Floats, step: Step, out: Floats) -> None:
    out[EAST], out[NORTH] = step.context[OFFSET_KEPT] * state[EAST], step.context[OFFSET_KEPT] * state[NORTH]
    out[DETOUR] = state[DETOUR] if step.mode == BLOCKED else 0.0


@jitable
def _add_noise(state: Floats, step: Step, covariance: Floats) -> None:
    covariance[EAST, EAST] += step.context[OFFSET_GAIN]
    covariance[NORTH, NORTH] += step.context[OFFSET_GAIN]
    covariance[DETOUR, DETOUR] += _DETOUR_SPREAD**2 if step.mode == ONSET else 0.0


@jitable
def _switch(mean: Floats, covariance: Floats, step: Step, chances: Floats) -> None:
    """A signal's strength is much the same throughout a spell, so it counts in full only when one begins."""
    lasts, odds = step.context[LASTS], step.context[SIGNAL_ODDS]
    chances[ONSET] = BLOCKED_SHARE * odds
    chances[CLEAR] = 1.0 - BLOCKED_SHARE
    anew = (1.0 - lasts) / (chances[ONSET] + chances[CLEAR])
    chances[ONSET] *= anew
    chances[CLEAR] *= anew
    if step.mode == CLEAR:
        chances[CLEAR] += lasts * min(1.0 / odds, 1.0) ** (1.0 - lasts)
    else:
        chances[BLOCKED] = lasts * min(odds, 1.0) ** (1.0 - lasts)


@jitable
def _residual(state: Floats, step: Step, out: Floats) -> None:
    offset = step.context[LINE_EAST] * state[EAST] + step.context[LINE_NORTH] * state[NORTH]
    out[0] = offset + (0.0 if step.mode == CLEAR else _USUAL_DETOUR + state[DETOUR])


_SPELLS = Model(3, _move, _add_noise, (Sensor(_residual, 1, noise=(1.0, 1.5, 1.5)),), True, 3, _switch)


def blocked_evidence(links: Links, unaided: Comparison, calibrated_m: Floats, causal: bool) -> Floats:
    """The log of how the signal and the steps change each reading's odds of being blocked.

    `calibrated_m` has been taken off each residual. A change in that makes a step too, so the link begins anew there.
    """
    residual, unsure, line, _ = unaided
    evidence, order = links.signal_evidence.copy(), links.by_link
    rows = order[((links.kind == RANGE) & np.isfinite(residual + unsure))[order]]
    if not len(rows):
        return evidence
    before, sigma = np.roll(rows, 1), links.sigma[rows]
    gap_s = np.abs(links.time[rows] - links.time[before])
    gap_s[(links.neighbours[0][rows] != before) | (rows == before) | (gap_s > _CONTACT_S)] = np.inf
    gap_s[np.abs(calibrated_m[rows] - calibrated_m[before]) > 3 * sigma] = np.inf
    in_order = (links.party[links.role(OBSERVER)] < links.party[links.role(OTHER)])[rows]
    towards = np.exp(1j * np.angle(line[rows])) * np.where(in_order, 1, -1)
    kept = np.exp(-gap_s / _OFFSET_MEMORY_S)
    gain = (1 - kept**2) * unsure[rows] / sigma**2
    context = np.column_stack([kept, gain, np.exp(-gap_s / _SPELL_S), np.exp(evidence[rows]), pairs(towards)])
    counts = np.arange(len(rows), dtype=float)
    read = Observed(observations(0, counts, residual[rows] / sigma, 1.0, context), counts)
    start = Filter(_SPELLS, -1.0, np.zeros(3), np.zeros((3, 3)))
    estimates, _ = Method(causal).estimate(start, [read], counts, ())
    evidence[rows] = logit(np.clip(1 - estimates.modes[:, CLEAR], _SUREST, 1 - _SUREST)) - logit(BLOCKED_SHARE)
    return evidence
