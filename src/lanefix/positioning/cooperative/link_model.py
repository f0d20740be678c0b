"""A vehicle's departure from a base track, as links to other vehicles and to anchors show it.

The base is the track that its receiver gave, or else its dead reckoning, or else one fixed place. Each step opens with
a TRACKED event. Readings are stamped with the next step, and their context leads back to the moment of reading.
"""

import math

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable
from lanefix.estimation.model import Model, Sensor, Step
from lanefix.estimation.motion import add_acceleration, switching_chance
from lanefix.positioning.track_error import (
    EAST,
    EAST_RATE,
    ERROR_CONTEXT,
    ERROR_EAST,
    ERROR_NORTH,
    ERROR_STATES,
    NORTH,
    NORTH_RATE,
    RATE_KEPT,
    TRACK_SENSOR,
    add_error_noise,
    move_error,
)
from lanefix.ranging.measurements import bearing, closing_speed, distance

# Each is what must be added to the base's value, or to 1 for a scale. TURN is clockwise. The vehicle turns LAG
# seconds after its odometry says so. A FORESHORTENING of 1 is a camera's, which reads depth in place of range.
TURN, SCALE, GYRO_BIAS, GYRO_SCALE, LAG, HEIGHT = range(ERROR_STATES, ERROR_STATES + 6)
RANGE_SCALE, RANGE_BIAS, FORESHORTENING, BEARING_BIAS, STATES = range(HEIGHT + 1, HEIGHT + 6)

# A link's kind of event is FIRST_LINK plus its kind of reading.
FIX, POINTING, FIRST_LINK = range(1, 4)

# The modes are regimes of noise: each roughness of motion with calm links, and then each with noisy ones.
_ROUGHNESS = (1.0, 0.04, 0.001)
LEVELS = len(_ROUGHNESS)
READING_NOISE = (1.0,) * LEVELS + (2.5,) * LEVELS
_MEAN_CALM_S, _MEAN_NOISY_S = 200.0, 5.0

# The further context of a step: what odometry sensed in it, and variances. Those that are ROUGH shrink in smoother
# modes, which are switched to after LEVEL_S on average, or never if that is 0.
STEP_EAST, STEP_NORTH, TURNED, TWISTED, TURNING_S, TURN_KEPT, TURN_GAIN = range(ERROR_CONTEXT, ERROR_CONTEXT + 7)
ROUGH_SLIP, ROUGH_TURN, ROUGH_RATE, LEVEL_S = range(TURN_GAIN + 1, TURN_GAIN + 5)
# SUSPECTED is 1 at the step from which the ranges may be badly calibrated. At a fresh start, the velocity is RELEASED.
SUSPECTED, RELEASED_MPS, STEP_CONTEXT = range(LEVEL_S + 1, LEVEL_S + 4)
# That of a reading: what has happened since it, and the base's motion then. OWN is 1 if the vehicle itself took it, and
# OBLIQUE is one less the cosine of its bearing. Then come the ends, seen from the path; HEIGHT applies where SLANTED.
SINCE_S, SINCE_EAST, SINCE_NORTH, SINCE_TWISTED, WHEELS_EAST, WHEELS_NORTH, HEADING, OWN, OBLIQUE = range(9)
OTHER_EAST_MPS, OTHER_NORTH_MPS, OTHER = range(OBLIQUE + 1, OBLIQUE + 4)
TO_EAST, TO_NORTH, TO_UP, SLANTED, END_CONTEXT = range(5)
REFERENCE = OTHER + END_CONTEXT

_SCALE_PER_M, _GYRO_BIAS_RAD2_PER_S3, _RANGE_BIAS_M2_PER_S, _HEIGHT_M2_PER_S = 1e-8, 1e-10, 1e-6, 2e-3
_RELEASED_M, _RELEASED_RAD = 1000.0, 0.3
BAD_CALIBRATION = (0.025, 1.0, 0.4)  # of the states from RANGE_SCALE on
# A blocked signal only ever takes a longer way, so a range that is too short is doubted later.
_RANGE_TOLERANCE = (2.0, 1.0)


@jitable
def _misjudged(state: Floats, turn: float, east: float, north: float) -> tuple[float, float]:
    """What must be added to a step, or a velocity, that odometry gave."""
    along, across = (1.0 + state[SCALE]) * math.cos(turn) - 1.0, (1.0 + state[SCALE]) * math.sin(turn)
    return along * east + across * north, along * north - across * east


@jitable
def _move(state: Floats, step: Step, out: Floats) -> None:
    context = step.context
    move_error(state, step, out)
    for slot in range(SCALE, STATES):
        out[slot] = state[slot]
    drift = state[GYRO_BIAS] * context[TURNING_S] + state[GYRO_SCALE] * context[TURNED] - state[LAG] * context[TWISTED]
    out[TURN] = context[TURN_KEPT] * state[TURN] + drift
    east, north = _misjudged(state, state[TURN] + drift / 2, context[STEP_EAST], context[STEP_NORTH])
    out[EAST] += east
    out[NORTH] += north


@jitable
def _add_noise(state: Floats, step: Step, covariance: Floats) -> None:
    context, roughness = step.context, _ROUGHNESS[step.mode % LEVELS]
    add_error_noise(step, covariance)
    for axis in (EAST, NORTH):
        rate = EAST_RATE + axis
        add_acceleration(covariance, (axis, axis), (rate, rate), roughness * context[ROUGH_RATE], step.dt)
        covariance[axis, axis] += roughness * context[ROUGH_SLIP]
        if context[RELEASED_MPS] > 0.0:
            covariance[axis, axis] += _RELEASED_M**2
            covariance[rate, rate] += context[RELEASED_MPS] ** 2 * context[RATE_KEPT]
    if context[RELEASED_MPS] > 0.0:
        covariance[TURN, TURN] += _RELEASED_RAD**2
        for slot in range(TURN, STATES):  # whatever was learnt while it was lost may be wrong
            covariance[slot, slot] += state[slot] ** 2
    covariance[TURN, TURN] += context[TURN_GAIN] + roughness * context[ROUGH_TURN]
    covariance[SCALE, SCALE] += _SCALE_PER_M * math.hypot(context[STEP_EAST], context[STEP_NORTH])
    covariance[GYRO_BIAS, GYRO_BIAS] += _GYRO_BIAS_RAD2_PER_S3 * step.dt
    for slot, bad in enumerate(BAD_CALIBRATION):
        covariance[RANGE_SCALE + slot, RANGE_SCALE + slot] += context[SUSPECTED] * bad * bad
    covariance[RANGE_BIAS, RANGE_BIAS] += _RANGE_BIAS_M2_PER_S * step.dt
    covariance[HEIGHT, HEIGHT] += _HEIGHT_M2_PER_S * step.dt


@jitable
def _switch(mean: Floats, covariance: Floats, step: Step, chances: Floats) -> None:
    noisy, level, level_s = step.mode >= LEVELS, step.mode % LEVELS, step.context[LEVEL_S]
    flipping = switching_chance(step.dt, _MEAN_NOISY_S if noisy else _MEAN_CALM_S)
    leaving = switching_chance(step.dt, level_s) if level_s > 0.0 else 0.0
    for mode in range(2 * LEVELS):
        by_noise = 1.0 - flipping if (mode >= LEVELS) == noisy else flipping
        chances[mode] = by_noise * (1.0 - leaving if mode % LEVELS == level else leaving / (LEVELS - 1))


@jitable
def _place_then(state: Floats, context: Floats) -> tuple[float, float]:
    east, north = _misjudged(state, state[TURN], context[SINCE_EAST], context[SINCE_NORTH])
    since_s = context[SINCE_S]
    return state[EAST] - east - since_s * state[EAST_RATE], state[NORTH] - north - since_s * state[NORTH_RATE]


@jitable
def _turn_then(state: Floats, context: Floats) -> float:
    return float(state[TURN] + state[LAG] * context[SINCE_TWISTED])


@jitable
def _towards(state: Floats, context: Floats, end: int) -> tuple[float, float, float]:
    east, north = _place_then(state, context)
    up = context[end + TO_UP] - context[end + SLANTED] * state[HEIGHT]
    return context[end + TO_EAST] - east, context[end + TO_NORTH] - north, up


@jitable
def _distance(state: Floats, context: Floats, end: int) -> float:
    east, north, up = _towards(state, context, end)
    return distance(east, north, up)


@jitable
def _fix(state: Floats, step: Step, out: Floats) -> None:
    east, north = _place_then(state, step.context)
    out[0], out[1] = east + state[ERROR_EAST], north + state[ERROR_NORTH]


@jitable
def _pointing(state: Floats, step: Step, out: Floats) -> None:
    out[0] = bearing(0.0, 1.0, -step.context[HEADING] - _turn_then(state, step.context), step.value[0])


@jitable
def _range(state: Floats, step: Step, out: Floats) -> None:
    scale = (1.0 + state[RANGE_SCALE]) * (1.0 - state[FORESHORTENING] * step.context[OBLIQUE])
    out[0] = scale * _distance(state, step.context, OTHER) + state[RANGE_BIAS]


@jitable
def _bearing(state: Floats, step: Step, out: Floats) -> None:
    east, north, _ = _towards(state, step.context, OTHER)
    turn = step.context[OWN] * (_turn_then(state, step.context) - state[BEARING_BIAS])
    out[0] = bearing(east, north, step.context[HEADING] + turn, step.value[0])


@jitable
def _closing_speed(state: Floats, step: Step, out: Floats) -> None:
    context = step.context
    east, north, up = _towards(state, context, OTHER)
    more_east, more_north = _misjudged(state, state[TURN], context[WHEELS_EAST], context[WHEELS_NORTH])
    east_mps = context[OTHER_EAST_MPS] - state[EAST_RATE] - more_east
    out[0] = closing_speed(east, north, up, east_mps, context[OTHER_NORTH_MPS] - state[NORTH_RATE] - more_north)


@jitable
def _range_difference(state: Floats, step: Step, out: Floats) -> None:
    out[0] = _distance(state, step.context, OTHER) - _distance(state, step.context, REFERENCE)


@jitable
def _log_range(state: Floats, step: Step, out: Floats) -> None:
    out[0] = math.log(_distance(state, step.context, OTHER))


LINKED = Model(
    size=STATES,
    move=_move,
    add_noise=_add_noise,
    sensors=(
        TRACK_SENSOR,
        Sensor(_fix, 2),
        Sensor(_pointing, 1),
        Sensor(_range, 1, tolerance=_RANGE_TOLERANCE, noise=READING_NOISE),
        *(Sensor(read, 1, noise=READING_NOISE) for read in (_bearing, _closing_speed, _range_difference, _log_range)),
    ),
    modes=len(READING_NOISE),
    switch=_switch,
)
