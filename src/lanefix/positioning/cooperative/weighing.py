"""How far to believe each reading, judged against the latest estimate of both its ends."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, log_ndtr, logit

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.jit import compiled
from lanefix.core.series import running_median
from lanefix.positioning.cooperative.links import BLOCKED_SHARE, OBSERVER, OTHER, REFERENCE, Ends, Links
from lanefix.positioning.profiles import Profile
from lanefix.positioning.track import Track
from lanefix.positioning.track_error import pairs
from lanefix.ranging import measurements
from lanefix.ranging.measurements import BEARING, CLOSING_SPEED, LOG_RANGE, RANGE, RANGE_DIFFERENCE

_SHORTEST_DETOUR_SIGMAS, _MEAN_DETOUR_SIGMAS = 1.5, 12.0
_NOISE_MEMORY, _FEWEST_FOR_NOISE = 501, 50  # readings
_MEDIAN_RESIDUAL = 0.55  # in sigmas, of a fit that has followed the reading a little
_NOISE_BOUNDS = {True: (0.3, 2.0), False: (0.15, 10.0)}  # times the sigma, by whether it was stated
_SPELL_S = 2.0
_BLOCKED_BOUNDS = (0.002, 0.5)
_CURVING_LASTS = 12.0
_FIRST_LOOK = 0.3


class Comparison(NamedTuple):
    """Each reading beside an estimate of its ends. All is NaN where one of those is unknown."""

    residual: Floats
    unsure: Floats  # the variance that the ends give it
    line: Complexes  # from the observer to the other end
    curving: Floats  # what a straight line through the ends' uncertainty gets wrong in a distance


class Verdict(NamedTuple):
    """A row for each reading."""

    residual: Floats
    unsure: Floats
    line: Complexes
    noise: Floats  # the sigma of a clear link
    blocked: Floats  # the probability
    sigma: Floats  # to weigh it by: errors that outlast a reading count for more than their size


def compare(links: Links, ends: Ends, up_m: Floats) -> Comparison:
    """`up_m` is each seat's height above the vehicle at the other end."""
    observer, other = (ends.track.take(links.role(role)) for role in (OBSERVER, OTHER))
    line = other.offset_from(observer)
    third = links.role(REFERENCE if links.has_references else OTHER)
    ups = up_m[links.role(OTHER)] + up_m[links.role(OBSERVER)], up_m[third]
    vectors = line, ends.track.take(third).offset_from(observer), other.velocity - observer.velocity
    sensor = observer.heading, ends.calibration[links.role(OBSERVER)], links.oblique
    residual = links.value - _predicted(
        links.kind, links.value.copy(), np.column_stack([*map(pairs, vectors), *ups, *sensor])
    )
    rows, spread = np.arange(len(links)), observer.variance_m2 + other.variance_m2
    unsure = blur(links, rows, line, observer, True) + blur(links, rows, line, other, False)
    curving = spread / (2 * np.sqrt(np.abs(line) ** 2 + spread + 1e-9)) * np.isin(links.kind, (RANGE, RANGE_DIFFERENCE))
    return Comparison(residual, unsure, line, curving)


def judge(
    links: Links, compared: Comparison, evidence: Floats, curving: Floats, causal: bool, doubt: float = 1.0
) -> Verdict:
    """`evidence` is of blockage, from elsewhere. `doubt` scales the ends' covariances."""
    residual, unsure, line, _ = compared
    noise = links.sigma * _noise_level(links, residual, doubt * unsure, causal)
    blocked = _blocked(links, residual / noise, doubt * unsure / noise**2, evidence, causal)
    detour = _MEAN_DETOUR_SIGMAS * blocked / np.maximum(1.0 - blocked, 1e-6)
    sigma = np.hypot(noise * np.hypot(1.0, detour), _CURVING_LASTS * doubt * np.nan_to_num(curving))
    return Verdict(residual, unsure, line, noise, blocked, sigma)


@compiled
def _predicted(kind: Integers, value: Floats, columns: Floats) -> Floats:
    predicted = np.empty(len(kind))
    for row in range(len(kind)):
        east, north, ref_east, ref_north, east_mps, north_mps, up, ref_up, heading = columns[row, :9]
        scale, bias, foreshortening, bearing_bias, oblique = columns[row, 9:]
        apart = measurements.distance(east, north, up)
        if kind[row] == RANGE:
            predicted[row] = (1 + scale) * (1 - foreshortening * oblique) * apart + bias
        elif kind[row] == BEARING:
            predicted[row] = measurements.bearing(east, north, heading - bearing_bias, value[row])
        elif kind[row] == CLOSING_SPEED:
            predicted[row] = measurements.closing_speed(east, north, up, east_mps, north_mps)
        elif kind[row] == RANGE_DIFFERENCE:
            predicted[row] = apart - measurements.distance(ref_east, ref_north, ref_up)
        else:
            predicted[row] = math.log(apart)
    return predicted


def blur(links: Links, rows: Integers, line: Complexes, end: Track, observing: Flags | bool) -> Floats:
    """The variance that the uncertainty of one `end` gives each of these readings."""
    kind, line = links.kind[rows], np.where(np.abs(line) > 1e-3, line, 1.0)
    squared = np.abs(line) ** 2
    along = (end.covariance * np.column_stack([line.imag**2, line.real**2, 2 * line.imag * line.real])).sum(axis=1)
    along /= squared
    across = np.maximum(end.variance_m2 - along, 0.0) / squared
    by_kind = {
        BEARING: across + np.where(observing, end.sigma_heading**2, 0.0),
        CLOSING_SPEED: end.sigma_velocity**2 + across * (2 * end.speed) ** 2,
        RANGE_DIFFERENCE: np.where(observing, 2 * end.variance_m2, along),
        LOG_RANGE: along / squared,
    }
    return np.select([kind == one for one in by_kind], list(by_kind.values()), along)


def news(links: Links, rows: Integers, line: Complexes, far: Track, profile: Profile) -> Floats:
    """The share of a neighbour's error that each reading meets afresh, so that many looks at it count as one.

    A new direction shows another side of the error. A large error has taken long to gather, and lasts as long.
    """
    before = links.neighbours[0][rows]
    swept = np.nan_to_num(np.abs(np.angle((line[rows] * np.conj(line[before])) ** 2))) / 2
    share = np.abs(links.time[rows] - links.time[before]) / (2 * profile.error_memory_s) + swept / np.pi
    share /= np.maximum(far.variance_m2 / (2 * profile.usual_error_m**2), 1.0)
    return np.where(before == rows, _FIRST_LOOK, np.clip(share, 1e-6, _FIRST_LOOK))


def _noise_level(links: Links, residual: Floats, unsure: Floats, causal: bool) -> Floats:
    """How the scatter of each method's readings compares with their sigmas, where the ends are known well enough."""
    level, method = np.ones(len(links)), links.table["method"].to_physical().to_numpy()
    # A range that is too short was not blocked, so only those show the noise.
    telling = (unsure < links.sigma**2) & np.isfinite(residual) & ((links.kind != RANGE) | (residual < 0))
    for one in np.unique(method):
        own, rows = np.flatnonzero(method == one), np.flatnonzero(telling & (method == one))
        if len(rows) >= _FEWEST_FOR_NOISE:
            scatter = running_median(np.abs(residual / links.sigma)[rows], _NOISE_MEMORY, causal) / _MEDIAN_RESIDUAL
            seen = np.searchsorted(rows, own, side="right")
            level[own] = np.where(causal & (seen < _FEWEST_FOR_NOISE), 1.0, scatter[np.maximum(seen - 1, 0)])
    stated = links.table["stated"].to_numpy()
    return np.where(stated, np.clip(level, *_NOISE_BOUNDS[True]), np.clip(level, *_NOISE_BOUNDS[False]))


def _blocked(links: Links, residual: Floats, unsure: Floats, evidence: Floats, causal: bool) -> Floats:
    """By the median of a range and its nearest two on the same link. Units are those of the noise."""
    before, after = links.neighbours
    near = (before, before[before]) if causal else (before, after)
    others = [np.where(np.abs(links.time[rows] - links.time) < _SPELL_S, residual[rows], residual) for rows in near]
    lasting = np.median([residual, *others], axis=0)
    spread = np.sqrt(0.5 + unsure)
    if_clear = -0.5 * (lasting / spread) ** 2 - np.log(spread * math.sqrt(2 * math.pi))
    # A Gaussian about a detour that is exponential beyond its least.
    beyond, ratio = (lasting - _SHORTEST_DETOUR_SIGMAS) / spread, spread / _MEAN_DETOUR_SIGMAS
    if_blocked = ratio * (ratio / 2 - beyond) + log_ndtr(beyond - ratio) - math.log(_MEAN_DETOUR_SIGMAS)
    evidence, ranges = evidence + np.nan_to_num(if_blocked - if_clear), links.kind == RANGE
    # How often links are blocked is learnt too, by expectation-maximisation.
    share, blocked = np.full(ranges.sum(), BLOCKED_SHARE), np.zeros(len(links))
    for _ in range(4):
        blocked[ranges] = expit(logit(share) + evidence[ranges])
        seen = pl.Series(blocked[ranges]).rolling_mean(_NOISE_MEMORY, min_samples=_FEWEST_FOR_NOISE, center=not causal)
        share = seen.fill_null(BLOCKED_SHARE).clip(*_BLOCKED_BOUNDS).to_numpy()
    return blocked
