"""From positions to the roads that they followed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from lanefix.formats.inputs import Input, input_files
from lanefix.formats.output import ROUTE_SUFFIXES, check_destination, write_route
from lanefix.roads.roadmap import RoadMap
from lanefix.roads.route import Route


def match(
    inputs: Input | Sequence[Input],
    map: str | PathLike[str] | RoadMap,
    *,
    output: str | PathLike[str] | None = None,
    driving_side: Literal["left", "right"] | None = None,
    progress: Callable[[float], None] = lambda share: None,
    **reading: Any,
) -> Route:
    """Match the positions in `inputs` to the roads of `map`, as `RoadMap.match` does.

    output: where to write the legs too: a .geojson, .csv or .parquet file.
    driving_side: the side that traffic keeps to, where a map that is given by its path does not say.
    """
    if output is not None:
        map_file = map.path if isinstance(map, RoadMap) else Path(map)
        check_destination(Path(output), [*input_files(inputs), map_file], ROUTE_SUFFIXES)
    roads = map if isinstance(map, RoadMap) else RoadMap.open(map, driving_side=driving_side)
    route = roads.match(inputs, progress=progress, **reading)
    route = replace(route, ledger=roads.ledger + route.ledger)
    if output is not None:
        write_route(route.legs, Path(output))
    return route
