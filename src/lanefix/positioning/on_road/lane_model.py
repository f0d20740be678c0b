"""A track's error, as seen against the lanes of the road that it follows. Lanes are the interacting modes."""

from typing import NamedTuple

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable
from lanefix.estimation.model import Model, Sensor, Step
from lanefix.positioning.track_error import (
    EAST,
    ERROR_CONTEXT,
    ERROR_STATES,
    NORTH,
    TRACK_SENSOR,
    TRACKED,
    add_error_noise,
    move_error,
)

# Metres to the left: of the real road from the drawn one, and of the vehicle from where its mode would put it.
MAP_SHIFT, ASIDE = ERROR_STATES, ERROR_STATES + 1
ACROSS = TRACKED + 1

# Modes count half lanes from the kerb: an odd one keeps to a lane, and an even one straddles a border. The last runs
# beside the road at any distance.
MOST_LANES = 8
BESIDE = 2 * MOST_LANES + 1

# The further context of a TRACKED position. RENEWED is the chance that the lanes are others than before.
MAP_KEPT, MAP_GAIN, LANES, DRIVEN, RENEWED, TURN = range(ERROR_CONTEXT, ERROR_CONTEXT + 6)
# That of a reading ACROSS the road: the unit vector to the left, then where each mode would put the vehicle.
LEFT_EAST, LEFT_NORTH, MIDDLES = range(3)


class Habits(NamedTuple):
    """How drivers use lanes."""

    mean_keep_m: float = 400.0
    mean_straddle_m: float = 15.0
    straddling_m: float = 0.7
    outer_odds: float = 0.1  # of straddling the road's side, against a border between lanes
    beside_share: float = 0.02  # of the places where a vehicle settles: a car park, a slip road that the map lacks
    mean_beside_m: float = 100.0
    beside_m: float = 12.0
    beside_m2_per_m: float = 3e-3
    far_lane_odds: float = 0.2  # of turning from or into a lane, against the next one on the side of the turn


@jitable
def _move(state: Floats, step: Step, out: Floats) -> None:
    context = step.context
    move_error(state, step, out)
    out[MAP_SHIFT] = context[MAP_KEPT] * state[MAP_SHIFT]
    out[ASIDE] = (1.0 - context[RENEWED]) * state[ASIDE] if step.mode == BESIDE else 0.0


@jitable
def _add_noise(state: Floats, step: Step, covariance: Floats) -> None:
    context, habits = step.context, step.tuning
    add_error_noise(step, covariance)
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
    lasts_m = habits.mean_beside_m if mode == BESIDE else habits.mean_keep_m if mode % 2 else habits.mean_straddle_m
    moving = going_on * driven / (driven + lasts_m)
    _settle(step, 1.0 - going_on + (moving if mode == BESIDE else 0.0), chances)
    if mode != BESIDE:
        for near in (mode - 1, mode + 1):
            share = habits.outer_odds / 2 if near <= 0 or near >= last else 0.5
            chances[near if 0 <= near <= last else BESIDE] += moving * share
            going_on -= moving * share
        moving = 0.0
    chances[mode] += going_on - moving


@jitable
def _across(state: Floats, step: Step, out: Floats) -> None:
    left = step.context[LEFT_EAST] * state[EAST] + step.context[LEFT_NORTH] * state[NORTH]
    out[0] = left - state[MAP_SHIFT] - state[ASIDE] - step.context[MIDDLES + step.mode]


LANE_KEEPING = Model(
    size=ASIDE + 1,
    move=_move,
    add_noise=_add_noise,
    sensors=(TRACK_SENSOR, Sensor(_across, 1)),
    linear=True,
    modes=BESIDE + 1,
    switch=_switch,
)
