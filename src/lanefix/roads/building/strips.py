"""The shape of lanelets: which way they run, which lie side by side, and where their borders are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Complexes, Floats
from lanefix.core.geodesy import metres_per_radian, wrap_degrees
from lanefix.formats.maps.content import Border, Lanelet
from lanefix.roads.building.units import MOST_LANES

_SPACING_M = 1.0  # Between cross sections. A chord this long strays 2.5 cm from a curve of radius 5 m.
_MOST_SECTIONS = 1000
_SHORTEST_STEP_M = 0.001
_ABEAM_WEIGHT = 2.0  # A metre ahead or behind counts as this many to the side.


class Shape(NamedTuple):
    """A line down the middle of some lanes."""

    lon: Floats
    lat: Floats
    borders_m: Floats  # [vertex, border]: to the left of the line, from the rightmost border


def oriented(lanelet: Lanelet) -> Lanelet:
    """With both borders in the direction of travel, which is the one that puts `left` on the left."""
    left, right = lanelet.left, lanelet.right
    a, b = _flat(left, left), _flat(right, left)
    if abs(a[0] - b[0]) + abs(a[-1] - b[-1]) > abs(a[0] - b[-1]) + abs(a[-1] - b[0]):
        right, b = _reversed(right), b[::-1]
    outline = np.concatenate([b, a[::-1]])
    is_anticlockwise = (outline.conj() * np.roll(outline, -1)).imag.sum() > 0
    if not is_anticlockwise:
        left, right = _reversed(left), _reversed(right)
    return lanelet._replace(left=left, right=right)


def side_by_side(lanelets: Sequence[Lanelet]) -> list[list[Lanelet]]:
    """Oriented lanelets in strips, each from right to left. Where several share a neighbour, the first gets it."""
    by_right_border: dict[tuple[int, ...], list[Lanelet]] = {}
    for lanelet in lanelets:
        by_right_border.setdefault(lanelet.right.nodes, []).append(lanelet)
    left_borders = {lanelet.left.nodes for lanelet in lanelets}

    strips = []
    for rightmost in sorted(by_right_border, key=left_borders.__contains__):
        while by_right_border[rightmost]:
            strip = [by_right_border[rightmost].pop(0)]
            while len(strip) < MOST_LANES and (neighbours := by_right_border.get(strip[-1].left.nodes)):
                strip.append(neighbours.pop(0))
            strips.append(strip)
    return strips


def shape_of(strip: Sequence[Lanelet]) -> Shape | None:
    """None if the strip has no length."""
    origin = strip[0].right
    borders = [_flat(border, origin) for border in (origin, *(lanelet.left for lanelet in strip))]
    longest_m = max(np.abs(np.diff(border)).sum() for border in borders)
    fractions = np.linspace(0, 1, min(int(longest_m / _SPACING_M) + 2, _MOST_SECTIONS))
    middle = _distinct((_resampled(borders[0], fractions) + _resampled(borders[-1], fractions)) / 2)
    if min(map(len, (middle, *borders))) < 2:
        return None
    ahead = np.exp(1j * np.angle(np.gradient(middle)))
    offsets_m = np.column_stack([_leftward_m(middle, ahead, border) for border in borders])
    east_m, north_m = metres_per_radian(np.radians(origin.lat[0]))
    lon, lat = origin.lon[0] + np.degrees(middle.real / east_m), origin.lat[0] + np.degrees(middle.imag / north_m)
    return Shape(wrap_degrees(lon), lat, np.maximum.accumulate(offsets_m, axis=1))


def _flat(border: Border, origin: Border) -> Complexes:
    """Metres east (real) and north (imaginary) of the start of `origin`."""
    east_m, north_m = metres_per_radian(np.radians(origin.lat[0]))
    east_rad, north_rad = np.radians(wrap_degrees(border.lon - origin.lon[0])), np.radians(border.lat - origin.lat[0])
    return _distinct(east_m * east_rad + 1j * north_m * north_rad)


def _distinct(points: Complexes) -> Complexes:
    return np.delete(points, 1 + np.flatnonzero(np.abs(np.diff(points)) < _SHORTEST_STEP_M))


def _reversed(border: Border) -> Border:
    return Border(border.nodes[::-1], border.lon[::-1], border.lat[::-1])


def _resampled(line: Complexes, fractions: Floats) -> Complexes:
    along_m = np.append(0, np.cumsum(np.abs(np.diff(line))))
    return np.asarray(np.interp(fractions * along_m[-1], along_m, line), np.complex128)


def _leftward_m(points: Complexes, ahead: Complexes, border: Complexes) -> Floats:
    """How far to the left of each point, facing `ahead`, the border passes, or ends if it stops short."""
    seen = (border - points[:, None]) / ahead[:, None]  # Metres ahead (real) and to the left (imaginary).
    start, step = seen[:, :-1], np.diff(seen)
    fraction = np.divide(-start.real, step.real, out=np.zeros(step.shape), where=step.real != 0)
    abeam = start + np.clip(fraction, 0, 1) * step
    # Round a tight bend, a far part of the border lies abeam too.
    best = (_ABEAM_WEIGHT * np.abs(abeam.real) + np.abs(abeam.imag)).argmin(axis=1)
    leftward_m: Floats = abeam[np.arange(len(points)), best].imag
    return leftward_m
