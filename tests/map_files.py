"""Small road maps drawn in metres, and ways to look at the networks read from them."""

import itertools
from xml.sax.saxutils import quoteattr

import numpy as np
import osmium
import pyproj

from lanefix.core.ledger import Ledger
from lanefix.roads.building import read_network

ZURICH, LONDON = (8.5, 47.4), (-0.1, 51.5)
ROAD = {"highway": "residential"}


def plane(origin=ZURICH):
    return pyproj.Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")


def osm(nodes, ways, relations=(), origin=ZURICH):
    """`nodes` is {id: (east, north)}, `ways` {id: (node ids, tags)}, and a relation (members, tags)."""
    project, lines = plane(origin), ['<osm version="0.6">']
    for number, place in nodes.items():
        lon, lat = project(*place, inverse=True)
        lines.append(f'<node id="{number}" lon="{lon:.7f}" lat="{lat:.7f}"/>')
    for number, (refs, tags) in ways.items():
        lines += [f'<way id="{number}">', *(f'<nd ref="{ref}"/>' for ref in refs), *_tags(tags), "</way>"]
    for number, (members, tags) in enumerate(relations, start=1):
        parts = (f'<member type="{kind}" ref="{ref}" role="{role}"/>' for kind, ref, role in members)
        lines += [f'<relation id="{number}">', *parts, *_tags(tags), "</relation>"]
    return "\n".join([*lines, "</osm>"])


def _tags(tags):
    return [f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items()]


def straight_road(tags, origin=ZURICH):
    return osm({1: (0, 0), 2: (0, 100)}, {7: ([1, 2], tags)}, origin=origin)


def as_pbf(xml, folder):
    """The same objects in the same order, written by libosmium."""
    path = folder / "converted.osm.pbf"
    with osmium.SimpleWriter(str(path), overwrite=True) as writer:
        osmium.apply(osmium.io.Reader(osmium.io.FileBuffer(xml.encode(), "osm")), writer)
    return path.read_bytes()


def read(content, folder, **options):
    """The network and its ledger, from a file whose name tells nothing."""
    path, ledger = folder / "map", Ledger()
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_network(path, ledger, **options), ledger


def counted(ledger, words):
    return sum(entry.count for entry in ledger if words in entry.reason)


def names(network):
    letters = network.ways.names.tobytes()
    return [letters[start:end].decode() for start, end in itertools.pairwise(network.ways.first_letter)]


def way_ids(network, edges):
    return network.ways.id[network.graph.way[np.asarray(edges) >> 1]].tolist()


def bans(network):
    graph = network.graph
    return [tuple(graph.banned[start:end].tolist()) for start, end in itertools.pairwise(graph.first_banned)]


def assert_same_arrays(parts, others):
    for array, other in zip(itertools.chain(*parts), itertools.chain(*others), strict=True):
        assert (type(array), array.dtype, array.shape) == (type(other), other.dtype, other.shape)
        assert array.tobytes() == other.tobytes()


def assert_sound(network):
    """All that `lanefix.roads.network` promises."""
    geometry, graph = network.geometry, network.graph
    within_link = ~np.isin(np.arange(1, len(geometry.lon)), geometry.first)
    assert (np.diff(geometry.first) >= 2).all()
    assert (np.diff(geometry.along_m)[within_link] > 0).all()
    assert (geometry.along_m[geometry.first[:-1]] == 0).all()
    assert (np.abs(geometry.lon) <= 180).all()
    assert sorted(graph.leaving) == list(range(2 * len(graph.way)))
    tails = np.repeat(np.arange(len(graph.first_leaving) - 1), np.diff(graph.first_leaving))
    assert (graph.head[graph.leaving ^ 1] == tails).all()
    assert bans(network) == sorted(bans(network))
    assert all(graph.head[a] == graph.head[b ^ 1] for ban in bans(network) for a, b in itertools.pairwise(ban))
    assert all(array.flags.c_contiguous and not array.flags.writeable for part in network for array in part)
