"""The whole product on the simulated town."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from lanefix.jobs.locate import locate
from lanefix.jobs.simulate import simulate_town
from lanefix.positioning.scoring import Score, score, score_fixes
from lanefix.positioning.solution import Solution


@dataclass(frozen=True)
class Demo:
    """The solution, and how near the simulated truth the receivers were before it and the trajectory is after."""

    solution: Solution
    receivers: Score
    located: Score


def demo(
    output: str | PathLike[str] = "lanefix-demo",
    *,
    seed: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> Demo:
    """Simulate the town into the folder `output`, locate its vehicles from the logs alone, and write the report."""
    folder = Path(output)
    town = simulate_town(folder, seed=seed)
    logs = [folder / "logs" / f"{name}.csv" for name in town.logs]
    trajectory, report, truth = folder / "trajectory.csv", folder / "report.html", folder / "truth.csv"
    solution = locate(
        logs, map=folder / "roads.osm", output=trajectory, report=report, truth=truth, simulated=True, progress=progress
    )
    located = score(solution.table, town.truth)
    receivers = score_fixes(solution.fixes, located)
    assert receivers is not None, "the town's truth spans its logs"
    return Demo(solution, receivers, located)
