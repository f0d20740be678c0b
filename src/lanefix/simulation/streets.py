"""What a town's streets consist of. Traffic keeps to the right."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.simulation.plane import Points


@dataclass(frozen=True, eq=False)
class Street:
    """A carriageway of equal lanes, centred on `centreline`. Forward is the order of its vertices."""

    name: str
    highway: str
    centreline: Points
    lanes_forward: int
    lanes_backward: int
    lane_width_m: float
    limit_kmh: int

    @property
    def lanes(self) -> int:
        return self.lanes_forward + self.lanes_backward

    @property
    def width_m(self) -> float:
        return self.lanes * self.lane_width_m

    def left_of_centre_m(self, lane: Floats) -> Floats:
        """Where a lane's middle lies, seen in its direction of travel. Lane 1 is at the kerb; 1.5 is its left edge."""
        return (lane - 0.5) * self.lane_width_m - self.width_m / 2


@dataclass(frozen=True)
class Stretch:
    """A straight piece of a street, from wall to wall."""

    start: complex
    end: complex
    width_m: float

    @property
    def direction(self) -> complex:
        return (self.end - self.start) / abs(self.end - self.start)

    def contains(self, points: Points) -> Flags:
        local = (points - self.start) / self.direction
        return (local.real >= 0) & (local.real <= abs(self.end - self.start)) & (np.abs(local.imag) <= self.width_m / 2)


@dataclass(frozen=True)
class Hill:
    """A bell-shaped rise, or with a negative height a hollow."""

    top: complex
    height_m: float
    spread_m: float


@dataclass(frozen=True)
class StreetPlan:
    """Streets and their surroundings. Streets meet in pairs, at right angles, where they share a vertex.

    `masts` are where the roadside anchors stand.
    """

    streets: tuple[Street, ...]
    tunnel: Stretch
    canyon: Stretch
    base_height_m: float
    hills: tuple[Hill, ...]
    masts: tuple[complex, ...]

    @cached_property
    def junctions(self) -> dict[complex, list[Street]]:
        """The streets that meet at each junction."""
        through: defaultdict[complex, list[Street]] = defaultdict(list)
        for street in self.streets:
            for vertex in dict.fromkeys(street.centreline.tolist()):
                through[vertex].append(street)
        return {vertex: streets for vertex, streets in through.items() if len(streets) > 1}

    def pieces(self, street: Street, also_cut_at: tuple[complex, ...] = ()) -> list[Points]:
        """The street's centreline, cut at every junction. Streets begin and end at junctions."""
        cuts = np.flatnonzero(np.isin(street.centreline, [*self.junctions, *also_cut_at]))
        return [street.centreline[first : last + 1] for first, last in pairwise(cuts)]

    def height_m(self, points: Points) -> Floats:
        """The road surface above the ellipsoid."""
        height = np.full(points.shape, self.base_height_m, np.float64)
        for hill in self.hills:
            height += hill.height_m * np.exp(-0.5 * (np.abs(points - hill.top) / hill.spread_m) ** 2)
        return height
