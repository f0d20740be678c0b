"""Real traces on real maps."""

from itertools import groupby

import gpxpy
import numpy as np
import pytest
import shapely
from map_files import names
from pyproj import Geod, Proj
from roads.matching.sketches import assert_sound, length_m

from lanefix.core.ledger import Ledger
from lanefix.roads.building import read_network
from lanefix.roads.geometry import places_on
from lanefix.roads.matching import match_trace
from lanefix.roads.matching.index import build_index
from lanefix.roads.trace import OFF_MAP, Trace


def match(map_path, time, lat, lon):
    network, unknown = read_network(map_path, Ledger()), np.full(len(lat), np.nan)
    trace = Trace(time, lon, lat, np.full((len(lat), 3), np.nan), unknown, unknown, unknown)
    matched = match_trace(network, build_index(network), trace)
    assert_sound(network, trace, matched)
    assert OFF_MAP not in matched.legs.edge
    return network, matched


def read_gpx(path):
    points = gpxpy.parse(path.read_text()).walk(only_points=True)
    return np.transpose([(point.time.timestamp(), point.latitude, point.longitude) for point in points])


@pytest.mark.parametrize(("every", "timed", "astray"), [(1, True, 0.002), (10, False, 0.005), (60, True, 0.02)])
def test_seattle(recordings, every, timed, astray):
    folder = recordings / "roads/seattle"
    time, lat, lon = np.loadtxt(folder / "trace.csv", delimiter=",", skiprows=1)[::every].T
    network, matched = match(folder / "network.osm.pbf", time if timed else np.nan * time, lat, lon)
    plane, legs = Proj(proj="aeqd", lat_0=lat[0], lon_0=lon[0]), matched.legs
    route = shapely.get_coordinates(shapely.from_geojson((folder / "route.geojson").read_text()))
    true = shapely.linestrings(*plane(*route.T))
    middles = shapely.points(*plane(*places_on(network, legs.edge, (legs.from_m + legs.to_m) / 2)[:2]))
    assert np.average(shapely.distance(true, middles) > 1, weights=legs.to_m - legs.from_m) < astray
    assert length_m(matched) == pytest.approx(true.length, abs=250, rel=astray)


def test_a_slip_road_with_repeated_times_is_as_long_as_its_trace(recordings):
    folder = recordings / "roads/graphhopper"
    time, lat, lon = read_gpx(folder / "issue-13.gpx")
    _, matched = match(folder / "map-issue13.osm.gz", time, lat, lon)
    assert length_m(matched) == pytest.approx(Geod(ellps="WGS84").line_length(lon, lat), abs=10)


def test_a_sparse_trace_that_zigzags_takes_no_side_streets(recordings):
    """The streets are those that GraphHopper's own test expects."""
    folder = recordings / "roads/graphhopper"
    network, matched = match(folder / "issue-70.osm.gz", *read_gpx(folder / "issue-70.gpx"))
    streets = np.array(names(network))[network.graph.way[matched.legs.edge >> 1]]
    assert [street for street, _ in groupby(streets)] == ["Милана Видака", "Бранка Радичевића", "Здравка Челара"]


def test_thirteen_fixes_give_the_route_of_seven_hundred_and_a_u_turn_is_kept(recordings):
    folder = recordings / "roads/sanfrancisco"
    dense, sparse, turning = (
        match(folder / "network.osm.pbf", *read_gpx(folder / f"testtrace_36{variant}.gpx"))[1].legs.edge
        for variant in ("", "sparse", "Uturns")
    )
    assert sparse.tolist() == dense.tolist()
    assert [(edges[1:] == edges[:-1] ^ 1).sum() for edges in (dense, turning)] == [0, 1]
