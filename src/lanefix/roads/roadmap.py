"""A road map, ready for matching."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from lanefix.core.ledger import Entry, Ledger
from lanefix.formats.inputs import Input, read_traces
from lanefix.formats.reading import ReadOptions
from lanefix.roads.cache import prepared
from lanefix.roads.fleet import match_fleet
from lanefix.roads.matching.index import Index
from lanefix.roads.network import Network
from lanefix.roads.route import Route
from lanefix.roads.streaming import RouteStream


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

    def match(
        self, inputs: Input | Sequence[Input], *, progress: Callable[[float], None] = lambda share: None, **reading: Any
    ) -> Route:
        """The roads behind the positions in files, folders, Polars or pandas DataFrames, or dicts of arrays.

        They need no times. Their uncertainty, speed and course are used where given.

        progress: told the share of the matching that is done.
        reading: the options with which `lanefix.locate` settles ambiguous files.
        """
        ledger = Ledger()
        return match_fleet(self, read_traces(inputs, ReadOptions(**reading), ledger), ledger, progress)

    def stream(self, lag_s: float = 10.0, **reading: Any) -> RouteStream:
        """As `match`, for fixes that arrive in parts. A longer lag lets more of what follows decide each answer."""
        return RouteStream(self.network, self.index, lag_s, **reading)

    def __reduce__(self) -> tuple[Callable[..., "RoadMap"], tuple[Any, ...]]:
        """A cached map goes to another process as its path, and is mapped into memory there."""
        if self.cached:
            return RoadMap.open, (self.path, True, self.driving_side)
        return RoadMap, (self.path, self.driving_side, False, self.network, self.index, self.ledger)
