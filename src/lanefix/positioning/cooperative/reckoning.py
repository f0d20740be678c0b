"""A member that no receiver follows: its base is dead reckoning once its heading is known, and one place until then."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.core.geodesy import metres_per_radian
from lanefix.estimation.events import observations
from lanefix.positioning import track_error as error
from lanefix.positioning.cooperative import link_model as model
from lanefix.positioning.cooperative.member import SURVEYED_M, Member, first_sigmas, yaw_rates
from lanefix.positioning.fusion import Calibration
from lanefix.positioning.journey import ROW_PERIOD_S, Journey, Unplaced
from lanefix.positioning.method import Observed
from lanefix.positioning.profiles import Profile
from lanefix.positioning.readings import Fixes, Odometry
from lanefix.positioning.track import Track
from lanefix.positioning.track_error import pairs
from lanefix.positioning.trip import Trip

_REPORTING_S = 2.0
_STILL_MPS, _STILL_RADPS = 1e-3, 0.02
_FIX_MEMORY_S, _FIX_WHITE_SHARE = 60.0, 0.4
_VELOCITY_MEMORY_S = 60.0
_UNSEEN_RAD2_PER_S, _LAG_S = 0.05, 0.15
_ODOMETRY_LEVEL_S, _ACCELERATION_LEVEL_S = 600.0, 10.0
_UNREAD_M = 1e6  # the sigma of a step's own reading, of which there is none


class Start(NamedTuple):
    """Where a vehicle was at `time`, as became known at `received`."""

    time: float
    received: float
    lon: float  # radians
    lat: float
    sigma_m: float


class Bearing(NamedTuple):
    """The heading that dead reckoning begins with."""

    time: float
    heading: float
    sigma: float


def first_fix(fixes: Fixes) -> Start:
    first = np.argmin(fixes.received)
    lon, lat = fixes.place[first]
    return Start(fixes.time[first], fixes.received[first], lon, lat, 10 * fixes.sigma[first])


def stated_bearing(fixes: Fixes, profile: Profile) -> Bearing | None:
    """From the first fix that has a heading, or a course at a good speed."""
    heading = np.where(np.isnan(fixes.heading) & (fixes.speed > profile.usual_mps / 4), fixes.course, fixes.heading)
    given = np.flatnonzero(np.isfinite(heading))
    if not len(given):
        return None
    first = given[np.argmin(fixes.received[given])]
    sigma = fixes.heading_doubt[first]
    return Bearing(fixes.received[first], heading[first], 2 * sigma)


def reckoned_member(unplaced: Unplaced, start: Start, bearing: Bearing | None, profile: Profile) -> Member:
    times, shown = unplaced.rows(start.received)
    fixes, odometry = unplaced.sensors.fixes, unplaced.sensors.odometry
    fine, wheeled = _dead_reckoning(odometry, times, start, bearing)
    rows = np.searchsorted(fine.time, times)
    height = fixes.known(fixes.height, times, np.nan)
    trip = Trip(fine.take(rows), height, np.ones(len(rows)), wheeled[rows], np.ones(len(fixes)), Calibration())
    silence_s = fixes.silence_s(times)
    fix_sigma_m = float(np.median(fixes.sigma)) if len(fixes) else None
    journey = Journey(unplaced.vehicle, trip, silence_s < 1.0, silence_s, shown, fix_sigma_m)
    keys = np.flatnonzero(np.diff(times // ROW_PERIOD_S, prepend=-np.inf) > 0)
    base, wheeled = trip.track.take(keys), trip.reckoned[keys]
    known = fine.time >= (np.inf if bearing is None else bearing.time)
    headings, context = (fine.time[known], fine.heading[known]), _step_context(base, wheeled, fixes, profile)
    context[1:, model.TWISTED] = np.diff(yaw_rates(headings, base.time))
    if bearing is not None and wheeled.any():
        context[np.argmax(wheeled), model.TURN_GAIN] = bearing.sigma**2
    steps = observations(error.TRACKED, base.time, np.zeros((len(keys), 2)), _UNREAD_M, context)
    sigmas = first_sigmas(profile)
    sigmas[[error.EAST, error.NORTH]] = np.hypot(start.sigma_m, profile.usual_mps * (times[0] - start.time))
    sigmas[[error.EAST_RATE, error.NORTH_RATE]] = profile.usual_mps
    sigmas[model.SCALE : model.LAG] = profile.odometer_scale, profile.gyro_bias_radps, profile.gyro_scale
    sigmas[model.LAG] = _LAG_S
    heights = fixes.known(np.where(fixes.sigma < SURVEYED_M, fixes.height, np.nan), base.time, np.nan)
    sensors: list[Observed] = []
    member = Member(
        journey,
        unplaced.causal,
        keys,
        np.zeros(len(keys), complex),
        wheeled,
        headings,
        heights,
        steps,
        sensors,
        sigmas,
        profile.standing_mps,
    )
    sensors += _fix_sensors(member, fixes.take(fixes.time <= base.time[-1]))
    return member


def _dead_reckoning(odometry: Odometry, times: Floats, start: Start, bearing: Bearing | None) -> tuple[Track, Flags]:
    """At `times` and at each reading between them, and whether odometry carried it there. A reading holds."""
    odometer, gyro = odometry
    fine = np.unique(np.concatenate([times, odometer.received, gyro.received]).clip(times[0], times[-1]))
    began, heading = (np.inf, 0.0) if bearing is None else bearing[:2]
    carried = (np.maximum(odometer.silence_s(fine), gyro.silence_s(fine)) < _REPORTING_S) & (fine >= began)
    speed, yaw_rate = (carried * channel.known(channel.value, fine) for channel in odometry)
    dt = np.diff(fine)
    headings = heading - np.cumulative_sum(yaw_rate[:-1] * dt, include_initial=True)
    steps = speed[:-1] * dt * np.exp(0.5j * (headings[1:] + headings[:-1]))
    path, (east, north) = np.cumulative_sum(steps, include_initial=True), metres_per_radian(start.lat)
    place = start.lon + path.imag / east, start.lat + path.real / north
    standing = (np.abs(speed) < _STILL_MPS) & (np.abs(yaw_rate) < _STILL_RADPS)
    return Track(fine, *place, np.zeros((len(fine), 3)), speed, headings, np.zeros(len(fine)), standing), carried


def _step_context(base: Track, wheeled: Flags, fixes: Fixes, profile: Profile) -> Floats:
    before = base.take(np.maximum(np.arange(len(base.time)) - 1, 0))
    dt, step, turned = base.time - before.time, base.offset_from(before), base.heading - before.heading
    moving = wheeled & ~(base.standing & before.standing)
    context = np.zeros((len(dt), model.STEP_CONTEXT))
    context[:, [model.STEP_EAST, model.STEP_NORTH]] = pairs(step)
    context[:, model.TURNED], context[:, model.TURNING_S] = turned, dt * wheeled
    context[:, model.TURN_KEPT] = np.logical_or.accumulate(wheeled)
    context[:, model.TURN_GAIN] = _UNSEEN_RAD2_PER_S * dt * ~wheeled
    context[:, model.ROUGH_TURN] = profile.heading_rad2_per_s * dt * moving + profile.heading_rad2_per_rad * abs(turned)
    context[:, model.ROUGH_SLIP] = profile.slip_m2_per_m * np.abs(step)
    context[:, model.ROUGH_RATE] = profile.acceleration_m2_per_s3 * dt * ~wheeled
    context[:, model.LEVEL_S] = np.where(wheeled, _ODOMETRY_LEVEL_S, _ACCELERATION_LEVEL_S)
    context[:, error.RATE_KEPT] = ~wheeled * np.exp(-dt / _VELOCITY_MEMORY_S)
    context[1:, error.RATE_GAIN] = profile.usual_mps**2 * (wheeled[:-1] & ~wheeled[1:])
    kept = context[:, error.ERROR_KEPT] = np.exp(-dt / _FIX_MEMORY_S) * (dt > 0)
    for slot, sigma in ((error.GAIN_EAST, fixes.sigma_east), (error.GAIN_NORTH, fixes.sigma_north)):
        variance = (1 - _FIX_WHITE_SHARE**2) * fixes.known(sigma, base.time) ** 2
        context[:, slot] = np.maximum(variance - kept**2 * np.append(0.0, variance[:-1]), 0.0)
    return context


def _fix_sensors(member: Member, fixes: Fixes) -> list[Observed]:
    sigma = _FIX_WHITE_SHARE * np.column_stack([fixes.sigma_east, fixes.sigma_north])
    places = member.placed(fixes.time, fixes.received, np.radians(fixes.lon), np.radians(fixes.lat), sigma)
    aimed = np.isfinite(fixes.heading) & member.wheeled[np.searchsorted(member.base.time, places.events.time)]
    aimed &= fixes.time >= member.headings[0].min(initial=np.inf)
    time, sigma = places.events.time[aimed], fixes.heading_doubt[aimed]
    headings = observations(model.POINTING, time, fixes.heading[aimed], sigma, places.events.context[aimed])
    return [places, Observed(headings, places.received[aimed])]
