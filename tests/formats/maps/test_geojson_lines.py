"""Roads as GeoJSON, in the dialects of the tools that export them."""

import json

import pyproj
import pytest
from map_files import assert_same_arrays, assert_sound, counted, names, read

from lanefix.core.errors import InputError
from lanefix.roads.network import BRIDGE, MINOR, OPEN, PRIMARY, TUNNEL, WRONG_WAY

EAST = [[8.5, 47.4], [8.501, 47.4], [8.502, 47.4]]
NORTH = [[8.501, 47.399], [8.501, 47.4], [8.501, 47.401]]
TAGS = {"highway": "primary", "name": "Quai", "oneway": "yes", "bridge": "yes", "maxspeed": "36"}


def line(coordinates, properties=None, kind="LineString", **members):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry, **members}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


@pytest.mark.parametrize(
    "feature",
    [
        line(EAST, TAGS | {"@id": "way/42"}),
        line(EAST, {"type": "way", "id": 42, "tags": TAGS}),
        line(EAST, TAGS | {"tunnel": None}, id="way/42"),
        line(EAST, TAGS | {"osmid": [42, 43], "oneway": True, "maxspeed": "['36', '50']", "tunnel": "nan"}, id="0"),
        line(
            EAST,
            {
                "osm_id": "42",
                "highway": "primary",
                "name": "Quai",
                "other_tags": '"oneway"=>"yes","bridge"=>"yes","maxspeed"=>"36"',
            },
        ),
        line(
            EAST,
            {
                "osm_id": "42",
                "fclass": "primary",
                "name": "Quai",
                "oneway": "F",
                "bridge": "T",
                "tunnel": "F",
                "maxspeed": 36,
            },
        ),
        line([EAST], {key.upper(): value for key, value in TAGS.items()} | {"ID": 42.0}, "MultiLineString"),
    ],
    ids=["Overpass", "nested", "osmtogeojson", "OSMnx", "GDAL", "Geofabrik", "shapefile"],
)
def test_dialects(feature, tmp_path):
    network, _ = read(collection(feature), tmp_path)
    ways = network.ways
    assert (ways.id[0], names(network), ways.road_class[0], ways.limit_mps[0]) == (42, ["Quai"], PRIMARY, 10)
    assert (network.graph.access.tolist(), ways.features[0] & (BRIDGE | TUNNEL)) == ([OPEN, WRONG_WAY], BRIDGE)


def test_lines_meet_at_a_shared_vertex_and_not_where_they_merely_cross(tmp_path):
    joined, _ = read(collection(line(EAST), line(NORTH)), tmp_path)
    crossing, _ = read(collection(line(EAST), line(NORTH[::2])), tmp_path)
    assert (len(joined.graph.way), len(set(joined.graph.head))) == (4, 5)
    assert (len(crossing.graph.way), len(set(crossing.graph.head))) == (2, 4)
    assert_sound(joined)


def test_lines_without_properties_are_numbered_minor_roads(tmp_path):
    network, ledger = read(collection(line(EAST), line(NORTH)), tmp_path)
    assert (network.ways.id.tolist(), network.ways.road_class.tolist()) == ([1, 2], [MINOR, MINOR])
    assert any("minor road" in entry.reason for entry in ledger)


def test_a_line_cut_at_the_antimeridian_is_joined_there(tmp_path):
    halves = [[[179.999, -16.8], [180, -16.8]], [[-180, -16.8], [-179.999, -16.8]]]
    network, _ = read(collection(line(halves, kind="MultiLineString")), tmp_path)
    assert network.graph.head[0] == network.graph.head[3]


def test_the_two_directions_that_osmnx_writes_are_one_road(tmp_path):
    tags = {"highway": "primary", "oneway": False, "lanes:forward": "2", "lanes:backward": "1"}
    both = collection(line(EAST[::-1], tags | {"reversed": True}), line(EAST, tags | {"reversed": False}))
    network, ledger = read(both, tmp_path)
    assert_same_arrays(network, read(collection(line(EAST, tags)), tmp_path)[0])
    assert counted(ledger, "copies") == 1


def test_opposite_one_way_lines_both_stay(tmp_path):
    network, _ = read(collection(line(EAST, TAGS), line(EAST[::-1], TAGS)), tmp_path)
    assert len(network.ways.id) == 2


def test_a_feature_on_each_line_reads_like_a_collection(tmp_path):
    features = line(EAST, TAGS), line([[*vertex, 410.0] for vertex in NORTH], TAGS)
    sequence = "".join(f"\x1e{json.dumps(feature)}\n" for feature in features)
    assert_same_arrays(read(sequence, tmp_path)[0], read(collection(*features), tmp_path)[0])


def test_a_named_crs_is_converted(tmp_path):
    to_utm = pyproj.Transformer.from_crs(4326, 32632, always_xy=True)
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    network, _ = read(collection(line(list(to_utm.itransform(EAST))), crs=crs), tmp_path)
    assert network.geometry.lon == pytest.approx([8.5, 8.501, 8.502], abs=1e-9)


def test_what_is_no_line_is_counted(tmp_path):
    broken = line([[8.5, None], [8.6, 47]]), line([[8.5, 47]]), line(7), line([["a", "b"], [1, 2]])
    network, ledger = read(collection(line(EAST), line([8, 47], kind="Point"), None, *broken), tmp_path)
    assert (len(network.ways.id), counted(ledger, "not lines"), counted(ledger, "pairs of numbers")) == (1, 2, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (collection(line([[462000, 5250000], [462100, 5250000]])), "not a longitude and a latitude.*EPSG:4326"),
        (collection(line([[47.6, -122.3], [47.7, -122.3]])), "in that order"),
        (collection(line(EAST), crs={"properties": {"name": "Mars"}}), "unknown crs 'Mars'"),
        (collection(line([8, 47], kind="Point")), "no LineString"),
        ('{"version": 0.6, "elements": []}', r"Overpass.*\[out:xml\]"),
        (collection(line(EAST))[:-9], "line 1: .*cut off"),
        ('{"features":' + "[" * 100_000, "cannot be read"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(content, tmp_path)
