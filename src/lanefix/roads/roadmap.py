"""A road map, ready for matching."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from lanefix.core.ledger import Entry, Ledger
from lanefix.roads.cache import prepared
from lanefix.roads.index import Index
from lanefix.roads.network import Network


@dataclass(frozen=True, eq=False)
class RoadMap:
    """`ledger` tells what was dropped, repaired and assumed in reading the file at `path`."""

    path: Path
    driving_side: Literal["left", "right"] | None
    cached: bool
    network: Network = field(repr=False)
    index: Index = field(repr=False)
    ledger: tuple[Entry, ...] = field(repr=False)

    @classmethod
    def open(
        cls, path: str | PathLike[str], cache: bool = True, driving_side: Literal["left", "right"] | None = None
    ) -> "RoadMap":
        """Read OpenStreetMap (.osm.pbf or .osm), Lanelet2 or GeoJSON lines.

        cache: keep the prepared network on disk, from where it opens at once and processes share it.
        driving_side: the side that traffic keeps to, where the map does not say.
        """
        ledger = Ledger()
        network, index = prepared(Path(path), ledger, driving_side, cache)
        return cls(Path(path).absolute(), driving_side, cache, network, index, tuple(ledger))

    def __reduce__(self) -> tuple[Callable[..., "RoadMap"], tuple[Any, ...]]:
        """A cached map goes to another process as its path, and is mapped into memory there."""
        if self.cached:
            return RoadMap.open, (self.path, True, self.driving_side)
        return RoadMap, (self.path, self.driving_side, False, self.network, self.index, self.ledger)
