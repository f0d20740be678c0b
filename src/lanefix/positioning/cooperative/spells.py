"""Finds spells of blockage on each link, by the steps that they make in its ranges.

Tracks made without the links may be metres out, but their error changes slowly, and they cannot have followed a
detour. All links pass through the estimator one after another, with the count of readings in place of time.
"""

import numpy as np
from scipy.special import logit

from lanefix.core.arrays import Complexes, Floats
from lanefix.core.jit import jitable
from lanefix.estimation.events import observations
from lanefix.estimation.filter import Filter
from lanefix.estimation.model import Model, Sensor, Step
from lanefix.positioning.cooperative.links import BLOCKED_SHARE, Links
from lanefix.positioning.method import Method, Observed
from lanefix.ranging.measurements import RANGE

# In units of the reading's sigma: what the tracks' errors add, and how a detour differs from the usual one.
OFFSET, DETOUR = range(2)
CLEAR, ONSET, BLOCKED = range(3)
OFFSET_KEPT, OFFSET_GAIN, LASTS, SIGNAL_ODDS = range(4)

_USUAL_DETOUR, _DETOUR_SPREAD = 11.0, 7.0
_SPELL_S, _CONTACT_S = 6.0, 5.0
_OFFSET_MEMORY_S = 150.0
_SUREST = 1e-4


@jitable
def _move(state: Floats, step: Step, out: Floats) -> None:
    out[OFFSET] = step.context[OFFSET_KEPT] * state[OFFSET]
    out[DETOUR] = state[DETOUR] if step.mode == BLOCKED else 0.0


@jitable
def _add_noise(state: Floats, step: Step, covariance: Floats) -> None:
    covariance[OFFSET, OFFSET] += step.context[OFFSET_GAIN]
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
    out[0] = state[OFFSET] + (0.0 if step.mode == CLEAR else _USUAL_DETOUR + state[DETOUR])


_SPELLS = Model(2, _move, _add_noise, (Sensor(_residual, 1, noise=(1.0, 1.5, 1.5)),), True, 3, _switch)


def blocked_evidence(links: Links, residual: Floats, unsure: Floats, line: Complexes, causal: bool) -> Floats:
    """The log of how the signal and the steps change each reading's odds of being blocked.

    `unsure` is the variance that the tracks give the `residual`.
    """
    evidence, order = links.signal_evidence.copy(), links.by_link
    rows = order[((links.kind == RANGE) & np.isfinite(residual + unsure))[order]]
    if not len(rows):
        return evidence
    before, sigma = np.roll(rows, 1), links.sigma[rows]
    gap_s = np.abs(links.time[rows] - links.time[before])
    gap_s[(links.neighbours[0][rows] != before) | (rows == before) | (gap_s > _CONTACT_S)] = np.inf
    swept = np.angle((line[rows] * np.conj(line[before])) ** 2) / 2  # whichever end was the observer
    kept = np.exp(-gap_s / _OFFSET_MEMORY_S) * np.cos(swept)
    gain = (1 - kept**2) * unsure[rows] / sigma**2
    context = np.column_stack([kept, gain, np.exp(-gap_s / _SPELL_S), np.exp(evidence[rows])])
    counts = np.arange(len(rows), dtype=float)
    read = Observed(observations(0, counts, residual[rows] / sigma, 1.0, context), counts)
    start = Filter(_SPELLS, -1.0, np.zeros(2), np.zeros((2, 2)))
    estimates, _ = Method(causal).estimate(start, [read], counts, ())
    evidence[rows] = logit(np.clip(1 - estimates.modes[:, CLEAR], _SUREST, 1 - _SUREST)) - logit(BLOCKED_SHARE)
    return evidence
