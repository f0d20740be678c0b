"""One trip's track, matched to the roads and corrected by them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats
from lanefix.core.geodesy import wrap_degrees
from lanefix.core.series import joined, latest, taken
from lanefix.positioning.on_road.alignment import Alignment
from lanefix.positioning.on_road.lane_keeping import Keeping, keep_lanes
from lanefix.positioning.on_road.spreading import spread_evenly
from lanefix.positioning.track import CLOSE_ROWS_S, Track
from lanefix.positioning.track_error import SILENT_S, Correction, between, key_rows
from lanefix.roads.matching import Stream, match_trace
from lanefix.roads.roadmap import RoadMap
from lanefix.roads.trace import Matched, Trace

PIECE_ROWS, _OVERLAP_ROWS = 50_000, 1_500  # bound the working memory
_LOST_M = 15.0  # a coasting track's sigma, beyond which the route says more than the track does
_LIKELY_ROAD = 0.5
_GUESSED_LANES_RIGHT = 0.7
_IN_NO_LANE = 0.05


class OnRoad(NamedTuple):
    track: Track
    columns: list[pl.Series]  # way_id, lane and lane_probability
    trace: Trace
    matched: Matched


def follow_roads(roads: RoadMap, track: Track, reckoned: Flags, silence_s: Floats, causal: bool) -> OnRoad:
    """`silence_s` is the time since a position was last measured, and odometry carried the rows that are `reckoned`."""
    keys = key_rows(track.time, silence_s)
    coarse, coasting = track.take(keys), (~reckoned & (silence_s > SILENT_S))[keys]
    lost = coasting & (coarse.variance_m2 > 2 * _LOST_M**2)
    trace = _trace(coarse, lost & (not causal))
    matched = match_trace(roads.network, roads.index, trace)
    if causal:
        places = Stream(roads.network, roads.index, 0.0).push(trace).places
    else:
        places = spread_evenly(matched, coarse.time, lost)
    road = Alignment.of(roads.network, coarse, places)
    carried = lost & (road.probability > _LIKELY_ROAD)
    unread = road._replace(probability=road.probability * ~carried)
    # Sparse fixes count as coasting: else their precise velocities would pass for proof that an error lasts.
    sparse = np.diff(coarse.time, prepend=coarse.time[0]) > CLOSE_ROWS_S
    keeping = _in_pieces(coarse, reckoned[keys] | coasting | sparse, unread, causal)
    corrected = Correction(*keeping[:3]).applied(track, coarse.time, keeping.effect, causal)
    if carried.any():
        corrected = _carried(corrected, coarse, road, carried, causal)
        keeping.in_lane[carried] = road.even_shares()[carried]
    return OnRoad(corrected, _lane_columns(track.time, coarse.time, road, keeping.in_lane, causal), trace, matched)


def _trace(track: Track, bridged: Flags) -> Trace:
    """A curve that bridges an outage cuts the road's bends, so its speeds are not the vehicle's."""
    speed = np.where(bridged, np.nan, np.abs(track.speed))
    lon, lat = wrap_degrees(np.degrees(track.lon)), np.degrees(track.lat)
    return Trace(track.time, lon, lat, track.covariance, speed, track.course, track.sigma_heading)


def _in_pieces(track: Track, smooth_path: Flags, road: Alignment, causal: bool) -> Keeping:
    parts = []
    for first in range(0, len(track.time), PIECE_ROWS):
        rows = slice(max(first - _OVERLAP_ROWS, 0), first + PIECE_ROWS + _OVERLAP_ROWS * (not causal))
        keeping = keep_lanes(track.take(rows), smooth_path[rows], taken(road, rows), causal)
        parts.append(taken(keeping, slice(first - rows.start, first - rows.start + PIECE_ROWS)))
    return joined(parts)


def _carried(track: Track, coarse: Track, road: Alignment, carried: Flags, causal: bool) -> Track:
    """Where a receiver alone has long been silent, the vehicle is put where the matcher has it: on the route."""
    kerb, far = road.sides_m
    along = coarse.variance_m2 / 2
    across = (far - kerb) ** 2 / 12 + road.sigma_m**2 + (1 - road.probability) * along
    east, north = road.ahead.imag, road.ahead.real
    covariance = [along * east**2 + across * north**2, along * north**2 + across * east**2]
    on_route = replace(
        coarse.shifted(road.left * (kerb + far) / 2 - road.offset),
        covariance=np.column_stack([*covariance, (along - across) * east * north]),
        speed=np.abs(coarse.speed),
        heading=np.angle(road.ahead),
    )
    rows, result = carried[latest(coarse.time, track.time)], track.take(np.arange(len(track.time)))
    if not causal:
        following = np.minimum(np.arange(len(carried)) + 1, len(carried) - 1)
        steps = np.abs(on_route.take(following).offset_from(on_route)) / (coarse.time[following] - coarse.time + 1e-9)
        on_route = replace(on_route, speed=np.where(carried[following] & (steps > 0), steps, on_route.speed))
    result.put(rows, on_route.at(track.time[rows]))
    return result


def _lane_columns(times: Floats, key_times: Floats, road: Alignment, in_lane: Floats, causal: bool) -> list[pl.Series]:
    key = latest(key_times, times)
    chances = between(in_lane, key_times, times, causal) * (np.arange(in_lane.shape[1]) < road.lanes[key, None])
    belief = road.probability * np.where(road.stated, 1.0, _GUESSED_LANES_RIGHT)
    in_some = chances.sum(axis=1) > _IN_NO_LANE
    columns = (
        ("way_id", road.way_id[key], road.mapped[key]),
        ("lane", (chances.argmax(axis=1) + 1).astype(np.int8), in_some),
        ("lane_probability", np.minimum(chances.max(axis=1) * belief[key], 1.0), in_some),
    )
    return [pl.Series(name, values).scatter(np.flatnonzero(~given), None) for name, values, given in columns]
