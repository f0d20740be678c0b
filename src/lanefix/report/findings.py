"""Everything that a report tells of."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from lanefix.positioning.scoring import Score, score, score_fixes
from lanefix.positioning.solution import Solution

if TYPE_CHECKING:
    from lanefix.roads.roadmap import RoadMap


@dataclass(frozen=True)
class Findings:
    """A solution and where it came from. With a truth, `located` scores the trajectory and `receivers` the fixes."""

    solution: Solution
    mode: str
    files: Sequence[Path]
    simulated: bool
    located: Score | None
    receivers: Score | None
    roads: "RoadMap | None"

    @property
    def credits_osm(self) -> bool:
        """Whether the roads may be OpenStreetMap's, whose licence asks for credit."""
        if self.roads is None or self.simulated:
            return False
        is_lanelet2 = self.roads.network.borders.stride.any()  # It shares the extension, but draws every border.
        return not is_lanelet2 and not {".osm", ".pbf"}.isdisjoint(self.roads.path.suffixes)

    @classmethod
    def of(
        cls,
        solution: Solution,
        truth: pl.DataFrame | None = None,
        *,
        mode: str = "smooth",
        files: Sequence[Path] = (),
        simulated: bool = False,
        roads: "RoadMap | None" = None,
    ) -> "Findings":
        located = None if truth is None else score(solution.table, truth)
        # In snapshot mode the fixes are the trajectory.
        receivers = None if located is None or mode == "snapshot" else score_fixes(solution.fixes, located)
        return cls(solution, mode, files, simulated, located, receivers, roads)
