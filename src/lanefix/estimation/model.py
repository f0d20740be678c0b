"""What the estimator is told about a system: how it moves and what its sensors read.

Every model function is a plain `jitable` function that writes its answer into the last argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from lanefix.core.arrays import Floats
from lanefix.core.jit import jitable


class Step(NamedTuple):
    """What a model function may know besides the state."""

    dt: float  # since the previous event
    mode: int  # which of the interacting models is meant
    kind: int  # which sensor made this event
    value: Floats  # what it read
    context: Floats  # whatever else came with the event, such as a beacon's position
    follows_reading: bool  # for `move`: whether anything was read at the time it starts from
    tuning: Any  # a tuple, best a NamedTuple, of the model's own constants


StateFunction = Callable[[Floats, Step, Floats], None]
BeliefFunction = Callable[[Floats, Floats, Step, Floats], None]


@dataclass(frozen=True)
class Sensor:
    """`measure(state, step, out)` gives the `size` numbers that the sensor would read in that state.

    A `linear` function, one equal to a matrix times the state, gets the exact update, which is far cheaper than
    cubature. A sensor that `anchors` the state is the one whose long disagreement shows that the filter is lost.
    `tolerance` scales the width of the robust loss for a reading that is lower than expected, and for one higher.
    `noise` scales a reading's sigma in each mode, where modes are regimes of noise.
    """

    measure: StateFunction
    size: int
    linear: bool = False
    anchors: bool = False
    tolerance: tuple[float, float] = (1.0, 1.0)
    noise: tuple[float, ...] = ()


@jitable
def _stay(mean: Floats, covariance: Floats, step: Step, chances: Floats) -> None:
    chances[step.mode] = 1.0


@jitable
def _leave(state: Floats, step: Step, probabilities: Floats) -> None:
    pass


@jitable
def _widen_all(state: Floats, step: Step, covariance: Floats) -> None:
    for i in range(len(state)):
        for j in range(len(state)):
            covariance[i, j] *= 100.0


@dataclass(frozen=True)
class Model:
    """A state of `size` numbers, moving in one of `modes` ways. An event's kind is its sensor's place in `sensors`.

    move(state, step, out): the state `step.dt` later.
    add_noise(state, step, covariance): adds the process noise of that step.
    switch(mean, covariance, step, chances): the chance of going from `step.mode` to each mode; `chances` starts at 0.
    recover(state, step, covariance): widens the covariance of a lost filter, so that it accepts `step.value`.
    distinct: groups of modes that smoothing decides on outright, since a blend with the others would mean nothing.
    reconsider(state, step, probabilities): reweighs the modes for that decision, given the smoothed state.
    reported: how many leading states have their covariance returned, where memory matters. All by default.
    """

    size: int
    move: StateFunction
    add_noise: StateFunction
    sensors: tuple[Sensor, ...]
    linear: bool = False
    modes: int = 1
    switch: BeliefFunction = _stay
    recover: StateFunction = _widen_all
    distinct: tuple[tuple[int, ...], ...] = ()
    reconsider: StateFunction = _leave
    reported: int | None = None

    @property
    def widest_reading(self) -> int:
        return max(sensor.size for sensor in self.sensors)

    @property
    def noise_scales(self) -> tuple[tuple[float, ...], ...]:
        """[kind][mode]"""
        return tuple(sensor.noise or (1.0,) * self.modes for sensor in self.sensors)

    @property
    def room(self) -> int:
        """The side of a scratch matrix that holds any state or reading, with a column to spare."""
        return max(self.size + 1, self.widest_reading)
