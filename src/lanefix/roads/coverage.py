"""What to tell a user whose track misses the map."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.geodesy import SEMI_MAJOR_AXIS_M
from lanefix.formats.cleaning.datums import to_wgs84, wgs84_to_bd09, wgs84_to_gcj02
from lanefix.roads.matching import near_roads
from lanefix.roads.network import Geometry

if TYPE_CHECKING:
    from lanefix.roads.roadmap import RoadMap

MOST_MISSES = 0.05  # A smaller share of positions off the roads is a car park or a few outliers.
_NEAR_M = 50.0
# In a city every place is near some road, so a remedy is judged by a stricter test.
_ON_ROAD_M = 20.0
_FITS, _FITS_BETTER_BY = 0.7, 0.2
_POSITIONS_SAMPLED, _VERTICES_SAMPLED = 400, 5_000


def miss_notice(roads: "RoadMap", lon: Floats, lat: Floats) -> str | None:
    """How the positions miss the map, and what would make them fit. None if nearly all are near its roads."""
    step = len(lon) // _POSITIONS_SAMPLED + 1
    lon, lat = lon[::step], lat[::step]
    missing = 1 - _share_near(roads, lon, lat, _NEAR_M)
    if missing <= MOST_MISSES:
        return None
    if missing < 1:
        fact = f"About {missing:.0%} of the positions are over {_NEAR_M:g} m from every road of {roads.path.name!r}."
    else:
        apart_km = _nearest_m(roads.network.geometry, lon, lat) / 1000
        distance = f"{apart_km:,.0f} km" if apart_km >= 10 else f"{apart_km:.1f} km"
        fact = f"The positions miss the map {roads.path.name!r}, whose nearest road is about {distance} away."
    fits = {remedy: _share_near(roads, x, y, _ON_ROAD_M) for remedy, (x, y) in _remedies(lon, lat)}
    if max(fits.values(), default=0) >= max(_FITS, _share_near(roads, lon, lat, _ON_ROAD_M) + _FITS_BETTER_BY):
        return f"{fact} {max(fits, key=fits.__getitem__)}"
    return f"{fact} They are kept, as off the map. Check that the map covers the whole drive."


def _share_near(roads: "RoadMap", lon: Floats, lat: Floats, radius_m: float) -> float:
    return float(np.mean(near_roads(roads.network, roads.index, np.array(lon), np.array(lat), radius_m)))


def _remedies(lon: Floats, lat: Floats) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    """Each common mistake's remedy, with where it would put the positions."""
    if (np.abs(lon) <= 90).all():
        yield "They would fit with latitude and longitude swapped: exchange them in the log or the map.", (lat, lon)
    is_in_china = (wgs84_to_gcj02(lon, lat)[0] != lon).any()
    for datum, shift in (("GCJ-02", wgs84_to_gcj02), ("BD-09", wgs84_to_bd09)) if is_in_china else ():
        yield f"They would fit if they were in {datum}: give --crs {datum}.", to_wgs84(lon, lat, datum)
        yield f"They would fit if the map were in {datum}: convert it to WGS84.", shift(lon, lat)


def _nearest_m(geometry: Geometry, lon: Floats, lat: Floats) -> float:
    """Over a sphere, to the map's nearest vertex. A sample of the vertices picks the position to measure from."""
    step, positions = len(geometry.lon) // _VERTICES_SAMPLED + 1, _directions(lon, lat)
    nearest = (positions @ _directions(geometry.lon[::step], geometry.lat[::step]).T).max(axis=1).argmax()
    cosine = (_directions(geometry.lon, geometry.lat) @ positions[nearest]).max()
    return float(SEMI_MAJOR_AXIS_M * np.arccos(np.clip(cosine, -1, 1)))


def _directions(lon: Floats, lat: Floats) -> Floats:
    lon, lat = np.radians(lon), np.radians(lat)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
