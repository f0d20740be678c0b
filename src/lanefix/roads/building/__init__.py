"""Builds a `Network` from a map file."""

from pathlib import Path

from lanefix.core.ledger import Ledger
from lanefix.formats.maps.content import Streets
from lanefix.formats.maps.reading import read_map
from lanefix.roads.building.driving_side import Side
from lanefix.roads.building.from_lanelets import network_of_lanelets
from lanefix.roads.building.from_streets import network_of_streets
from lanefix.roads.network import Network


def read_network(path: Path, ledger: Ledger, driving_side: Side | None = None) -> Network:
    """The roads that motor vehicles can use, as read-only arrays. `driving_side` overrides what the map suggests."""
    content = read_map(path, ledger)
    if isinstance(content, Streets):
        network = network_of_streets(content, str(path), ledger, driving_side)
    else:
        network = network_of_lanelets(content, str(path), ledger, driving_side)
    for part in network:
        for array in part:
            array.setflags(write=False)
    return network
