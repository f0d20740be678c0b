"""The baseline from a receiver's own fixes."""

from functools import partial

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.series import latest
from lanefix.estimation.events import observations
from lanefix.estimation.robust import REJECTED
from lanefix.positioning import wheeled_model as model
from lanefix.positioning.baseline import Baseline, Coupling
from lanefix.positioning.height import relief
from lanefix.positioning.method import NARROWING_FROM_WEIGHTS, Method, Observed
from lanefix.positioning.noise import FixNoise
from lanefix.positioning.point import follow_fixes
from lanefix.positioning.readings import Fixes
from lanefix.positioning.receiver import positions

_GAINED_IN_LAG_MPS = 0.2  # the wheeled model leaves out the speed gained during a clock offset


def baseline_from_fixes(fixes: Fixes, times: Floats, method: Method) -> Baseline:
    noise = FixNoise.of(fixes, method.causal)
    track, trust = follow_fixes(fixes, noise, times, method.part(0.0, 0.9))
    height, slope_factor = relief(fixes, noise, trust >= REJECTED, track, method.part(0.9, 1.0))
    measured = fixes.take(trust >= REJECTED).silence_s(times) < 1.0
    steady_m = noise.steady[latest(fixes.received, times)]
    coupling = partial(_coupling, fixes, noise, trust)
    return Baseline(track, height, slope_factor, measured, steady_m, trust, np.arange(len(fixes)), coupling)


def _coupling(fixes: Fixes, noise: FixNoise, trust: Floats) -> Coupling:
    moving = np.isfinite(fixes.speed) & np.isfinite(fixes.course)
    velocity = fixes.speed[:, None] * np.column_stack([np.sin(fixes.course), np.cos(fixes.course)])
    sigma = np.hypot(noise.velocity, _GAINED_IN_LAG_MPS)
    direction = np.where(np.isnan(fixes.heading) & ~moving, fixes.course, fixes.heading)
    sensors = [Observed(positions(model.POSITION, fixes, noise, noise.drift, noise.drift), fixes.received, trust)]
    for kind, rows, values, sigmas in (
        (model.VELOCITY, moving, velocity, sigma[:, None]),
        (model.SPEED, ~moving & (fixes.speed > 1.0), fixes.speed, sigma),
        (model.POINTING, np.isfinite(direction), direction, fixes.heading_doubt),
    ):
        sensors.append(Observed(observations(kind, fixes.time[rows], values[rows], sigmas[rows]), fixes.received[rows]))

    def prior(time: Floats, metres: Floats) -> tuple[Floats, Floats]:
        return np.zeros(2), noise.drift[latest(fixes.received, time)] / metres

    return Coupling(model.WHEELED, sensors, NARROWING_FROM_WEIGHTS, prior)
