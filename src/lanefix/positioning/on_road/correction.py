"""One trip's track, matched to the roads and corrected by them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.geodesy import wrap_degrees
from lanefix.core.series import latest
from lanefix.positioning.method import Method
from lanefix.positioning.on_road.alignment import Alignment
from lanefix.positioning.on_road.lane_keeping import Keeping, keep_lanes
from lanefix.positioning.track import Track
from lanefix.roads.matching import Stream, match_trace
from lanefix.roads.roadmap import RoadMap
from lanefix.roads.trace import Matched, Trace

_PERIOD_S = 0.5
_SILENT_S = 1.5
_FULL_EFFECT_M, _NO_EFFECT_M = 100.0, 300.0  # from where the road was of use
_CLEAR_SPEED_MPS = 2.0
_GUESSED_LANES_RIGHT = 0.7
_IN_NO_LANE = 0.05


class OnRoad(NamedTuple):
    track: Track
    columns: list[pl.Series]  # way_id, lane and lane_probability
    trace: Trace
    matched: Matched


def follow_roads(roads: RoadMap, track: Track, reckoned: Flags, silence_s: Floats, causal: bool) -> OnRoad:
    keys = _keys(track.time, silence_s)
    coarse = track.take(keys)
    trace = _trace(coarse)
    matched = match_trace(roads.network, roads.index, trace)
    places = Stream(roads.network, roads.index, 0.0).push(trace).places if causal else matched.places
    road = Alignment.of(roads.network, coarse, places)
    keeping = keep_lanes(coarse, (reckoned | (silence_s > _SILENT_S))[keys], road, Method(causal))
    return OnRoad(_corrected(track, keys, keeping, causal), _lane_columns(track, keys, road, keeping, causal), trace, matched)


def _keys(time: Floats, silence_s: Floats) -> Integers:
    """The rows to work on: at most two a second, and where there are readings, those that come first after one."""
    before_s = np.append(np.inf, silence_s[:-1])
    fresh = silence_s < before_s + np.diff(time, prepend=time[0]) - 1e-4
    rows = np.flatnonzero(fresh | (silence_s > _SILENT_S))
    return rows[(np.diff(time[rows] // _PERIOD_S, prepend=-np.inf) > 0) | (fresh & (before_s > _SILENT_S))[rows]]


def _trace(track: Track) -> Trace:
    lon, lat = wrap_degrees(np.degrees(track.lon)), np.degrees(track.lat)
    return Trace(track.time, lon, lat, track.covariance, np.abs(track.speed), track.course, track.sigma_heading)


def _between(values, track, keys, causal):
    if len(keys) == len(track.time):
        return values
    before = latest(keys, np.arange(len(track.time)))
    if causal:
        return values[before]
    after = np.minimum(before + 1, len(keys) - 1)
    since, span = track.time - track.time[keys[before]], track.time[keys[after]] - track.time[keys[before]]
    share = (since / np.maximum(span, 1e-9)).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + share * (values[after] - values[before])


def _corrected(track: Track, keys: Integers, keeping: Keeping, causal: bool) -> Track:
    effect = np.interp(keeping.unread_m, (_FULL_EFFECT_M, _NO_EFFECT_M), (1.0, 0.0))
    effect, shift, rate, covariance, since = (
        _between(values, track, keys, causal)
        for values in (effect, keeping.shift, keeping.rate, keeping.covariance, track.time[keys])
    )
    moved = track.shifted(effect * (shift + rate * (track.time - since)))
    clear = np.abs(track.speed) > _CLEAR_SPEED_MPS
    change = 1.0 + clear * effect * rate / np.where(clear, track.velocity, 1.0)
    covariance = track.covariance + effect[:, None] * (covariance - track.covariance)
    return replace(moved, covariance=covariance, speed=track.speed * np.abs(change), heading=track.heading + np.angle(change))


def _lane_columns(track: Track, keys: Integers, road: Alignment, keeping: Keeping, causal: bool) -> list[pl.Series]:
    row = latest(keys, np.arange(len(track.time)))
    astray = 1.0 - keeping.in_lane.sum(axis=1, keepdims=True)
    chances = keeping.in_lane + astray * road.shares(keeping.left_m, keeping.sigma_left_m)
    chances = _between(chances, track, keys, causal)
    road = road.take(row)
    probability = chances.max(axis=1) * road.probability * np.where(road.stated, 1.0, _GUESSED_LANES_RIGHT)
    known = (road.lanes > 0) & (chances.sum(axis=1) > _IN_NO_LANE)
    columns = (
        ("way_id", road.way_id, road.probability > 0),
        ("lane", (chances.argmax(axis=1) + 1).astype(np.int8), known),
        ("lane_probability", probability, known),
    )
    return [pl.Series(name, values).scatter(np.flatnonzero(~given), None) for name, values, given in columns]
