"""A road network as flat arrays, which compiled code can read and processes can share.

A link is a piece of one way between two nodes: junctions, or the ends of ways. An edge is a link with a direction:
edge 2k runs along link k in the order of its vertices, and edge 2k + 1 runs against it. Both always exist, so that
driving the wrong way can be recognised.
"""

from typing import NamedTuple

from lanefix.core.arrays import Bytes, Codes, Flags, Floats, Indices, Integers, Singles

# Who may drive along an edge. RESTRICTED is for some vehicles only: residents, buses, deliveries.
OPEN, RESTRICTED, WRONG_WAY = range(3)
# Road classes, from the most to the least important.
MOTORWAY, TRUNK, PRIMARY, SECONDARY, TERTIARY, MINOR, RESIDENTIAL, SERVICE, TRACK, FERRY = range(10)
# Bits of a way's `features`.
TUNNEL, BRIDGE, ROUNDABOUT, SLIP_ROAD, KEEPS_LEFT, LANES_STATED = (1 << bit for bit in range(6))


class Geometry(NamedTuple):
    """Link k has the vertices from first[k] up to first[k + 1]: at least two, and no two in a row alike."""

    first: Indices
    lon: Floats  # degrees, in [-180, 180]
    lat: Floats
    along_m: Floats  # from the link's first vertex


class Graph(NamedTuple):
    """Node n is left by the edges leaving[first_leaving[n] : first_leaving[n + 1]], whatever their access."""

    length_m: Floats  # of each link
    way: Indices  # each link's row in `Ways`
    head: Indices  # the node that each edge leads to; it starts at head[edge ^ 1]
    access: Codes  # of each edge
    first_leaving: Indices
    leaving: Indices
    # Turn restriction r forbids driving the edges banned[first_banned[r] : first_banned[r + 1]] one after another.
    # Each has two edges, or more if it goes by way of other roads. They are sorted by their first edge.
    first_banned: Indices
    banned: Indices


class Ways(NamedTuple):
    """What the map says of each way. Its name is the UTF-8 text names[first_letter[w] : first_letter[w + 1]]."""

    id: Integers
    road_class: Codes
    features: Bytes
    limit_mps: Singles  # NaN where the map gives none
    width_m: Singles  # of the whole carriageway, stated or usual
    sigma_m: Singles  # how far the drawn line may lie from where the map means it to
    first_letter: Indices
    names: Bytes


class Borders(NamedTuple):
    """At vertex v of its link, edge e has the lanes[e] + 1 borders from left_m[first[e] + v * stride[e]] on.

    They are laid out as in `CrossSections`, which is the way to read them.
    """

    lanes: Codes
    first: Indices
    stride: Codes  # zero unless the map draws the borders themselves
    left_m: Singles


class Network(NamedTuple):
    geometry: Geometry
    graph: Graph
    ways: Ways
    borders: Borders


class CrossSections(NamedTuple):
    """The lanes that run in the direction of travel, at some places on edges."""

    lanes: Integers  # none on a ferry, or the wrong way along a one-way street
    # [place, border]: metres to the left of the drawn line, in the direction of travel. Lane n lies between borders
    # n - 1 and n, so border 0 is the kerb. NaN beyond the last.
    borders_m: Floats
    stated: Flags  # whether the map gives the number of lanes, or it is only usual for such a road
