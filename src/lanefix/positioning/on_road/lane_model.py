"""A track's error, as seen against the lanes of the road that it follows. Lanes are the interacting modes.

The track's velocities trace a path that is right in shape, and its positions are right on the whole. The state is how
far the vehicle lies from that path. Lengths are metres, and pairs are east and north.
"""

from typing import NamedTuple

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable
from lanefix.estimation.model import Model, Sensor, Step
from lanefix.estimation.motion import add_acceleration

# MAP_SHIFT is how far the real road lies to the left of the drawn one. The track's own error is in units of its sigma.
EAST, NORTH, MAP_SHIFT, EAST_RATE, NORTH_RATE, ERROR_EAST, ERROR_NORTH, ASIDE = range(8)
TRACKED, ACROSS = range(2)

# Modes count half lanes from the kerb: an odd one keeps to a lane, and an even one straddles a border. The last is
# ASIDE of the road by any distance.
MOST_LANES = 8
BESIDE = 2 * MOST_LANES + 1

# The context of a TRACKED position, which opens each step. SPREAD is the symmetric root of the track's covariance.
SPREAD_EAST, SPREAD_NORTH, SPREAD_BOTH, ERROR_KEPT, RATE_KEPT, RATE_GAIN, SLIP = range(7)
MAP_KEPT, MAP_GAIN, LANES, DRIVEN, RENEWED, TURN = range(7, 13)
# That of a reading ACROSS the road: the unit vector to the left, then where each mode would put the vehicle.
LEFT_EAST, LEFT_NORTH, MIDDLES = range(3)


class Habits(NamedTuple):
    """How drivers use lanes."""

    mean_keep_m: float = 400.0
    mean_straddle_m: float = 15.0
    straddling_m: float = 0.7
    outer_odds: float = 0.1  # of straddling the road's side, against a border between lanes
    beside_share: float = 0.02  # of the places where a vehicle settles: a car park, a slip road that the map lacks
    beside_m: float = 12.0
    beside_m2_per_m: float = 1e-3
    far_lane_odds: float = 0.2  # of turning from or into a lane, against the next one on the side of the turn


@jitable
def _move(state: Floats, step: Step, out: Floats) -> None:
    context = step.context
    for axis in (EAST, NORTH):
        out[axis] = state[axis] + step.dt * state[EAST_RATE + axis] * (1.0 + context[RATE_KEPT]) / 2
        out[EAST_RATE + axis] = context[RATE_KEPT] * state[EAST_RATE + axis]
        out[ERROR_EAST + axis] = context[ERROR_KEPT] * state[ERROR_EAST + axis]
    out[MAP_SHIFT] = context[MAP_KEPT] * state[MAP_SHIFT]
    out[ASIDE] = (1.0 - context[RENEWED]) * state[ASIDE] if step.mode == BESIDE else 0.0


@jitable
def _add_noise(state: Floats, step: Step, covariance: Floats) -> None:
    context, habits = step.context, step.tuning
    for axis in (EAST, NORTH):
        add_acceleration(covariance, (axis, axis), (EAST_RATE + axis, EAST_RATE + axis), context[RATE_GAIN], step.dt)
        covariance[axis, axis] += context[SLIP]
        covariance[ERROR_EAST + axis, ERROR_EAST + axis] += 1.0 - context[ERROR_KEPT] ** 2
    covariance[MAP_SHIFT, MAP_SHIFT] += context[MAP_GAIN]
    if step.mode == BESIDE:
        covariance[ASIDE, ASIDE] += habits.beside_m2_per_m * context[DRIVEN] + (context[RENEWED] * habits.beside_m) ** 2
    elif step.mode % 2 == 0:
        covariance[ASIDE, ASIDE] += habits.straddling_m**2


@jitable
def _turning_odds(mode: int, step: Step) -> float:
    """TURN is 1 towards the kerb, -1 away from it, and 0 for none."""
    lanes_away = (mode - 1) / 2 if step.context[TURN] > 0.0 else step.context[LANES] - (mode + 1) / 2
    return float(step.tuning.far_lane_odds ** (abs(step.context[TURN]) * max(lanes_away, 0.0)))


@jitable
def _settle(step: Step, chance: float, chances: Floats) -> None:
    """Spread `chance` over a road on which the vehicle may be anywhere."""
    habits, last = step.tuning, 2 * int(step.context[LANES])
    total = 0.0
    for mode in range(last + 1):
        chances[mode] = _turning_odds(mode, step) * (1.0 if mode % 2 else habits.mean_straddle_m / habits.mean_keep_m)
        total += chances[mode]
    for mode in range(last + 1):
        chances[mode] *= chance * (1.0 - habits.beside_share) / total
    chances[BESIDE] = chance * habits.beside_share


@jitable
def _switch(mean: Floats, covariance: Floats, step: Step, chances: Floats) -> None:
    habits, mode, last, driven = step.tuning, step.mode, 2 * int(step.context[LANES]), step.context[DRIVEN]
    if last == 0:
        chances[mode] = 1.0
        return
    if last < mode < BESIDE:
        _settle(step, 1.0, chances)
        return
    going_on = 1.0 - step.context[RENEWED]
    moving = going_on * driven / (driven + (habits.mean_keep_m if mode % 2 else habits.mean_straddle_m))
    _settle(step, 1.0 - going_on + (moving if mode == BESIDE else 0.0), chances)
    if mode != BESIDE:
        for near in (mode - 1, mode + 1):
            share = habits.outer_odds / 2 if near <= 0 or near >= last else 0.5
            chances[near if 0 <= near <= last else BESIDE] += moving * share
            going_on -= moving * share
        moving = 0.0
    chances[mode] += going_on - moving


@jitable
def _tracked(state: Floats, step: Step, out: Floats) -> None:
    context, east, north = step.context, state[ERROR_EAST], state[ERROR_NORTH]
    out[0] = state[EAST] + context[SPREAD_EAST] * east + context[SPREAD_BOTH] * north
    out[1] = state[NORTH] + context[SPREAD_BOTH] * east + context[SPREAD_NORTH] * north


@jitable
def _across(state: Floats, step: Step, out: Floats) -> None:
    left = step.context[LEFT_EAST] * state[EAST] + step.context[LEFT_NORTH] * state[NORTH]
    out[0] = left - state[MAP_SHIFT] - state[ASIDE] - step.context[MIDDLES + step.mode]


LANE_KEEPING = Model(
    size=8,
    move=_move,
    add_noise=_add_noise,
    sensors=(Sensor(_tracked, 2, linear=True), Sensor(_across, 1)),
    linear=True,
    modes=BESIDE + 1,
    switch=_switch,
    reported=3,
)
