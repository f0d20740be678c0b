"""One trip of one vehicle as the links' model takes it, and what that model makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.series import latest
from lanefix.estimation.events import Estimates, Events, observations
from lanefix.estimation.filter import Filter
from lanefix.estimation.forward import Policy
from lanefix.positioning.cooperative import link_model as model
from lanefix.positioning.cooperative.link_model import LINKED, RANGE_SCALE, SCALE, TURN
from lanefix.positioning.journey import Journey
from lanefix.positioning.method import CAUSAL_WIDTH, Method, Observed
from lanefix.positioning.profiles import Profile
from lanefix.positioning.track import SLOWEST_MPS, Track
from lanefix.positioning.track_error import (
    EAST,
    EAST_RATE,
    NORTH,
    NORTH_RATE,
    SILENT_S,
    Correction,
    TrackError,
    between,
    key_rows,
    pairs,
    position_variance,
)

_SENSOR_SIGMAS = (0.003, 0.05, 0.01, 0.01)  # of the states from RANGE_SCALE on
_LAG_SPAN_S = 0.4
SURVEYED_M = 0.5  # a receiver any worse says less of its height than the anchors around it do
_HEIGHT_SHARE = 0.6
_HEADING_MEMORY_S, _WIDEST_HEADING_RAD = 3.0, 0.5
_WIDTHS = (2.5,)


class Belief(NamedTuple):
    """A row for each of a member's keys."""

    states: Floats
    variances: Floats
    covariance: Floats  # of the position, as a track's
    modes: Floats

    def calibration(self) -> tuple[Flags, Flags]:
        """Where it is known whether the ranges' scale and bias are bad, and where their calibration plainly is."""
        slots = slice(RANGE_SCALE, RANGE_SCALE + len(model.BAD_CALIBRATION))
        doubt = 3 * np.sqrt(self.variances[:, slots])
        is_bad = np.abs(self.states[:, slots]) > np.maximum(model.BAD_CALIBRATION, doubt)
        return np.asarray((doubt < model.BAD_CALIBRATION)[:, :2].all(axis=1)), np.asarray(is_bad.any(axis=1))


@dataclass(frozen=True)
class Member:
    """The journey's track is the base. `jumped` and `wheeled` have a row for each key."""

    journey: Journey
    causal: bool
    keys: Integers  # the rows at which the model steps
    jumped: Complexes
    wheeled: Flags  # whether the base is dead reckoning, which the model turns and scales
    headings: tuple[Floats, Floats]  # times, and the base's headings, which are not wrapped
    heights: Floats  # at each key, or NaN where not well known
    steps: Events
    fixes: list[Observed]
    sigmas: Floats  # of the states at the start
    standing_mps: float | None = None  # where the base knows nothing of stops

    @classmethod
    def following(cls, journey: Journey, profile: Profile, causal: bool) -> "Member":
        """On the track that a receiver gave."""
        track, reckoned = journey.trip.track, journey.trip.reckoned
        keys = key_rows(track.time, journey.silence_s, reckoned)
        base = track.take(keys)
        error = TrackError.of(base, (reckoned | (journey.silence_s > SILENT_S))[keys], causal)
        dt, context = np.diff(base.time, prepend=-np.inf), np.zeros((len(keys), model.STEP_CONTEXT))
        kept = context[:, model.TURN_KEPT] = np.exp(-dt / _HEADING_MEMORY_S)
        context[:, model.TURN_GAIN] = np.minimum(base.sigma_heading, _WIDEST_HEADING_RAD) ** 2 * (1 - kept**2)
        sigmas = first_sigmas(profile)
        sigmas[[EAST, NORTH]] = 10 * np.sqrt(base.variance_m2[0])
        sigmas[[EAST_RATE, NORTH_RATE]] = base.sigma_velocity[0]
        known = np.isfinite(track.heading)
        headings = track.time[known], np.unwrap(track.heading[known])
        steps = error.events(base.time, context[:, model.STEP_EAST :])
        heights = np.where(base.variance_m2 < 2 * SURVEYED_M**2, journey.trip.height[keys], np.nan)
        return cls(journey, causal, keys, error.jumped, np.zeros(len(keys), bool), headings, heights, steps, [], sigmas)

    @property
    def has_receiver(self) -> bool:
        return self.standing_mps is None

    @cached_property
    def base(self) -> Track:
        """At the keys."""
        return self.journey.trip.track.take(self.keys)

    def suspect_ranges(self, since: float) -> None:
        self.steps.context[:, model.SUSPECTED] = np.diff(self.base.time >= since, prepend=False)

    def release(self, times: Floats, profile: Profile) -> None:
        """Let it be anywhere at the keys that follow these times."""
        self.steps.context[:, model.RELEASED_MPS] = 0.0
        self.steps.context[np.searchsorted(self.base.time, times), model.RELEASED_MPS] = profile.usual_mps

    def start(self) -> Filter:
        # Just before the first key, so that it too opens a step.
        began, policy = self.base.time[0] - 1e-3, Policy(CAUSAL_WIDTH)
        levels = (np.arange(model.LEVELS) == 0) | (not self.has_receiver)
        modes = np.append(levels, 0.05 * levels)
        return Filter(LINKED, began, 0 * self.sigmas, np.diag(self.sigmas**2), policy=policy, modes=modes)

    def estimate(self, sights: Sequence[Observed], caution: Floats) -> Belief:
        """At each key, the links' share of what is known counts for `caution` times less than the model has it."""
        estimates = self._estimates(sights)
        variances = np.abs(np.diagonal(estimates.covariance, axis1=1, axis2=2))
        variance_m2 = position_variance(estimates)
        if self.has_receiver:
            gained = np.maximum(1 / variance_m2 - 1 / self._unaided_m2, 0.0)
            caution = 1 / (variance_m2 * (1 / self.base.variance_m2 + gained / caution))
        covariance = Correction.of(estimates, self.jumped).covariance * caution[:, None]
        return Belief(estimates.mean, variances, covariance, estimates.modes)

    def _estimates(self, sights: Sequence[Observed]) -> Estimates:
        sensors = [Observed(self.steps, self.steps.time), *self.fixes, *sights]
        # A receiver keeps the first pass near enough, and the rounds reweigh the readings anyway.
        widths = () if self.has_receiver else _WIDTHS
        return Method(self.causal).estimate(self.start(), sensors, self.base.time, widths)[0]

    @cached_property
    def _unaided_m2(self) -> Floats:
        """Even with no links the model's variance is below the track's, since it averages the rows again."""
        return position_variance(self._estimates([]))

    def leading_back(self, times: Floats) -> tuple[Integers, Complexes, Floats]:
        """For readings up to the last key: the next key, the base there less the path then, and their own context."""
        key, then = np.searchsorted(self.base.time, times), self.journey.trip.track.at(times)
        since_s, wheeled = self.base.time[key] - times, self.wheeled[key]
        since = since_s * (self.base.velocity[key] + then.velocity) / 2
        since = np.where(wheeled, self.base.take(key).offset_from(then), since)
        twisted = (yaw_rates(self.headings, self.base.time[key]) - yaw_rates(self.headings, times)) * wheeled
        motion = pairs(then.velocity * wheeled), _headings_at(self.headings, times)
        context = np.column_stack([since_s, pairs(since * wheeled), twisted, *motion])
        return key, since + self.jumped[key], context

    def placed(self, times: Floats, received: Floats, lon: Floats, lat: Floats, sigma_m: Floats) -> Observed:
        """Positions, as its sensor. Those before the first key count as at it."""
        key, behind, context = self.leading_back(np.maximum(times, self.base.time[0]))
        base = self.base.take(key)
        offset = replace(base, lon=lon, lat=lat).offset_from(base) + behind
        events = observations(model.FIX, base.time, pairs(offset), sigma_m, np.nan_to_num(context))
        return Observed(events, np.maximum(received, base.time))

    def track(self, belief: Belief) -> Track:
        """At the journey's rows."""
        base, states, times, causal = self.journey.trip.track, belief.states, self.base.time, self.causal
        correction = Correction.from_states(states, belief.covariance, self.jumped)
        sigma_rate = np.sqrt(belief.variances[:, [EAST_RATE, NORTH_RATE]].mean(axis=1))
        if self.standing_mps is None:
            track = correction.applied(base, times, np.ones(len(times)), causal)
            sigma_heading = between(sigma_rate, times, base.time, causal) / np.maximum(np.abs(track.speed), SLOWEST_MPS)
            return replace(track, sigma_heading=np.where(track.standing, base.sigma_heading, sigma_heading))
        parts = *correction, states[:, TURN], states[:, SCALE], belief.variances[:, TURN], sigma_rate
        shift, rate, covariance, turn, scale, unsure, sigma_rate = (between(p, times, base.time, causal) for p in parts)
        key = latest(times, base.time)
        wheeled, stretch = self.wheeled[np.minimum(key + (not causal), len(times) - 1)], (1 + scale) * np.exp(1j * turn)
        if causal:
            shift += (stretch - 1) * base.offset_from(self.base.take(key)) + rate * (base.time - times[key])
        standing = np.where(wheeled, base.standing, np.abs(rate) < self.standing_mps)
        return replace(
            base.shifted(shift),
            covariance=covariance,
            speed=np.where(wheeled, base.speed * (1 + scale), np.abs(rate)) * ~standing,
            heading=np.where(wheeled, base.heading + turn, np.angle(rate)),
            sigma_heading=np.where(wheeled, np.sqrt(unsure), sigma_rate / np.maximum(np.abs(rate), SLOWEST_MPS)),
            standing=standing,
        )


def _headings_at(headings: tuple[Floats, Floats], times: Floats) -> Floats:
    return np.interp(times, *headings, left=np.nan) if len(headings[0]) else np.nan * times


def yaw_rates(headings: tuple[Floats, Floats], times: Floats) -> Floats:
    """Clockwise, and averaged over about as long as a platform may lag."""
    return np.nan_to_num(_headings_at(headings, times) - _headings_at(headings, times - _LAG_SPAN_S)) / _LAG_SPAN_S


def first_sigmas(profile: Profile) -> Floats:
    """Of the states that every member has a use for."""
    sigmas = np.zeros(LINKED.size)
    sigmas[RANGE_SCALE:] = _SENSOR_SIGMAS
    sigmas[model.HEIGHT] = _HEIGHT_SHARE * profile.below_anchors_m
    return sigmas
