"""OpenStreetMap files, as XML and as PBF."""

import gc
import gzip
import re
from contextlib import suppress

import numpy as np
import osmium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from map_files import ROAD, as_pbf, assert_same_arrays, assert_sound, counted, names, osm, read, straight_road

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.maps.reading import read_map

NODES = {1: (0, 0), 2: (100, 0), 3: (200, 0), 4: (100, 100)}
AWKWARD_NAME = 'Rue de l\'Été, 50% "x=y" @ 東京 & co'
WAYS = {
    10: ([1, 2], ROAD | {"name": AWKWARD_NAME, "ref": "D1", "width": "19'8\""}),
    11: ([2, 3], ROAD | {"ref": "A 1", "maxspeed": "30 mph", "note": "a,lanes=4"}),
    12: ([2, 4], ROAD | {"oneway": "yes", "cycleway:lanes": "no"}),
    13: ([1, 4], {"building": "yes"}),
}
TURN = [("way", 10, "from"), ("node", 2, "via"), ("way", 12, "to")]
SAMPLE = osm(NODES, WAYS, [(TURN, {"type": "restriction", "restriction": "no_left_turn"})])


@pytest.fixture(params=["xml", "pbf"])
def load(request, tmp_path):
    return lambda xml: read(as_pbf(xml, tmp_path) if request.param == "pbf" else xml, tmp_path)


@pytest.mark.parametrize(
    "saved",
    [
        as_pbf,
        lambda xml, folder: gzip.compress(as_pbf(xml, folder)),
        lambda xml, _: gzip.compress(xml.encode()),
        lambda xml, _: xml.encode("utf-8-sig"),
        lambda xml, _: xml.encode("utf-16"),
        lambda xml, _: '\r\n<?xml version="1.0"?>\r\n' + xml.replace(' version="0.6"', ""),
    ],
    ids=["pbf", "gzipped pbf", "gzip", "byte-order mark", "utf-16", "no version"],
)
def test_every_form_gives_the_same_network(saved, tmp_path):
    assert_same_arrays(read(saved(SAMPLE, tmp_path), tmp_path)[0], read(SAMPLE, tmp_path)[0])


def test_a_name_falls_back_to_the_road_number(load):
    assert names(load(SAMPLE)[0]) == [AWKWARD_NAME, "A 1", ""]


def test_nodes_may_follow_their_ways_in_any_order(load):
    nodes = re.findall("<node.*", SAMPLE)
    overpass = re.sub("<node.*", "", SAMPLE).replace("</osm>", "".join(nodes[::-1]) + "</osm>")
    assert_same_arrays(load(overpass)[0], load(SAMPLE)[0])


def test_ids_may_be_negative_or_huge(load):
    network, _ = load(osm({-1: (0, 0), 1: (0, 30), 2**53 + 1: (0, 100)}, {-5: ([-1, 1, 2**53 + 1], ROAD)}))
    assert network.ways.id.tolist() == [-5]
    assert network.geometry.along_m == pytest.approx([0, 30, 100], abs=0.02)


def test_a_way_that_appears_twice_counts_once(load):
    way = re.search("<way.*?</way>", SAMPLE, re.DOTALL)[0]
    network, ledger = load(SAMPLE.replace(way, way * 2))
    assert (network.ways.id.tolist(), counted(ledger, "appear twice")) == ([10, 11, 12], 1)


def test_what_josm_marks_as_deleted_is_gone(tmp_path):
    network, ledger = read(SAMPLE.replace('<way id="11"', '<way id="11" action="delete"'), tmp_path)
    assert (network.ways.id.tolist(), counted(ledger, "deleted")) == ([10, 12], 1)


def test_overpass_may_put_places_inside_ways(tmp_path):
    vertices = '<nd ref="1" lat="47.0" lon="8.0"/><nd ref="2" lat="47.001" lon="8.0"/>'
    network, _ = read(f'<osm><way id="1">{vertices}<tag k="highway" v="primary"/></way></osm>', tmp_path)
    assert network.geometry.lat.tolist() == [47.0, 47.001]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("time,lat,lon\n1,2,3\n", "not a road map"),
        ("<osm/>", "no road.*tagged `highway`"),
        (straight_road({"highway": "footway"}), "no road.*tagged `highway`"),
        (re.sub("<node.*", "", SAMPLE), "no road.*with their nodes"),
        (SAMPLE[:300], r"line \d+: .*cut off"),
        (SAMPLE.replace('<way id="10">', "<way>"), "line 6: .*attribute 'id'"),
        (SAMPLE.replace('ref="3"', 'ref="three"'), r"line \d+: .*three"),
        (SAMPLE.replace('<way id="10">', f'<way id="{2**64}">'), "64 bits"),
        ('<!DOCTYPE osm [<!ENTITY a "b">]>' + SAMPLE, "entity"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_map_is_refused_with_its_name_and_the_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=f"^{re.escape(str(tmp_path / 'map'))}.*{message}"):
        read(content, tmp_path)


def test_a_pbf_without_roads_or_without_its_end_is_refused(tmp_path):
    with pytest.raises(InputError, match="no road"):
        read(as_pbf(osm(NODES, {}), tmp_path), tmp_path)
    with pytest.raises(InputError, match="cut off"):
        read(as_pbf(SAMPLE, tmp_path)[:-20], tmp_path)


@pytest.mark.parametrize(
    ("opl", "message"),
    [
        (b"n1 x8 y47\nn2 x8.1 y47\nw1 Thighway=primary,name=\xff Nn1,n2\n", "could not be decoded"),
        (b"w1 Thighway=primary Nn1,n3\n", "not on Earth"),
    ],
    ids=["not UTF-8", "latitude 122"],
)
def test_a_pbf_that_libosmium_cannot_pass_on_does_not_end_the_process(opl, message, tmp_path):
    path = tmp_path / "bad.osm.pbf"
    with osmium.SimpleWriter(str(path)) as writer:
        writer.add_node(osmium.osm.mutable.Node(id=3, location=(47.0, 122.0)))
        osmium.apply(osmium.io.Reader(osmium.io.FileBuffer(opl, "opl")), writer)
    with pytest.raises(InputError, match=message):
        read_map(path, Ledger())
    gc.collect()


@given(st.booleans(), st.floats(0, 1), st.binary(max_size=3))
def test_a_damaged_file_is_refused_or_gives_a_sound_network(tmp_path_factory, binary, place, noise):
    folder = tmp_path_factory.mktemp("damaged")
    data = as_pbf(SAMPLE, folder) if binary else SAMPLE.encode()
    at = int(place * len(data))
    with suppress(InputError):
        assert_sound(read(data[:at] + noise + data[at + 1 :], folder)[0])


@pytest.mark.parametrize("name", ["andorra.osm.pbf", "arizona-highways.osm", "berlin-siegessaeule.osm.gz"])
def test_real_files_read_as_pyosmium_reads_them(recordings, name):
    path = recordings / "roads" / "osm" / name
    expected = [
        (
            way.id,
            way.tags.get("name") or way.tags.get("ref", ""),
            way.tags.get("lanes"),
            [(n.lon, n.lat) for n in way.nodes],
        )
        for way in osmium.FileProcessor(path).with_locations()
        if way.is_way() and ("highway" in way.tags or "route" in way.tags)
    ]
    ids, titles, lanes, lines = zip(*expected, strict=True)
    streets = read_map(path, Ledger())
    assert (tuple(streets.id), tuple(streets.name)) == (ids, titles)
    assert tuple(streets.styles[style].get("lanes") for style in streets.style) == lanes
    np.testing.assert_allclose(np.column_stack(streets.lines[2:]), np.concatenate(lines), rtol=0, atol=1e-7)
