"""How a track lies against the road that it was matched to. Places and directions are north + i east."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.geodesy import offset_m
from lanefix.positioning.on_road.lane_model import MOST_LANES
from lanefix.positioning.track import Track
from lanefix.roads.geometry import places_on
from lanefix.roads.network import Network
from lanefix.roads.sections import cross_sections
from lanefix.roads.trace import OFF_MAP, Places

_UNCOUNTED_LANES_M = 1.5  # a guess at the number of lanes may put each of them half a lane out


class Alignment(NamedTuple):
    """A row for each of the track's. One that is not `mapped` has no lanes and no probability."""

    mapped: Flags
    probability: Floats  # of the road
    way_id: Integers
    ahead: Complexes  # the road's direction
    offset: Complexes  # metres from the matched place on the drawn line to the track
    lanes: Integers
    borders_m: Floats  # as in `CrossSections`
    stated: Flags
    sigma_m: Floats  # of the borders

    @classmethod
    def of(cls, network: Network, track: Track, places: Places) -> "Alignment":
        mapped = places.edge != OFF_MAP
        edge, along_m = np.where(mapped, places.edge, 0), np.where(mapped, places.along_m, 0.0)
        lon, lat, heading = places_on(network, edge, along_m)
        east, north = offset_m(lat, lon, np.degrees(track.lat), np.degrees(track.lon))
        sections, way = cross_sections(network, edge, along_m), network.graph.way[edge // 2]
        given = sections.borders_m[:, : MOST_LANES + 1]
        return cls(
            mapped,
            places.probability * mapped,
            network.ways.id[way],
            np.exp(1j * heading),
            north + 1j * east,
            np.minimum(sections.lanes, MOST_LANES) * mapped,
            np.pad(given, ((0, 0), (0, max(2 - given.shape[1], 0))), constant_values=np.nan),
            sections.stated,
            np.hypot(network.ways.sigma_m[way], _UNCOUNTED_LANES_M * ~sections.stated),
        )

    @property
    def left(self) -> Complexes:
        return -1j * self.ahead

    def across(self, vectors: Complexes) -> Floats:
        """Their parts to the left of the road's direction."""
        return (vectors * np.conj(self.left)).real

    @property
    def sides_m(self) -> tuple[Floats, Floats]:
        """The kerb, and the far border of the last lane."""
        far = self.borders_m[np.arange(len(self.lanes)), self.lanes]
        return np.nan_to_num(self.borders_m[:, 0]), np.nan_to_num(far)

    def shares(self, left_m: Floats, sigma_m: Floats) -> Floats:
        """[row, lane]: how much of a Gaussian across the road falls in each lane."""
        below = ndtr((self.borders_m - left_m[:, None]) / sigma_m[:, None])
        return np.asarray(np.nan_to_num(np.abs(np.diff(below, axis=1))))

    def even_shares(self) -> Floats:
        """[row, lane]: the same where nothing is known of the place across the road."""
        lanes = self.lanes[:, None]
        return np.asarray((np.arange(self.borders_m.shape[1] - 1) < lanes) / np.maximum(lanes, 1))
