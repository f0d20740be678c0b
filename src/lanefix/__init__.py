"""Lanefix: where road vehicles are, to the lane, with honest uncertainty."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lanefix.core.errors import InputError, LanefixError

if TYPE_CHECKING:
    from lanefix.jobs.demo import demo
    from lanefix.jobs.evaluate import evaluate
    from lanefix.jobs.locate import locate
    from lanefix.jobs.match import match
    from lanefix.jobs.simulate import simulate_town
    from lanefix.jobs.train import train_ranging
    from lanefix.roads.roadmap import RoadMap
    from lanefix.studies.running import study

__all__ = [
    "InputError",
    "LanefixError",
    "RoadMap",
    "demo",
    "evaluate",
    "locate",
    "match",
    "simulate_town",
    "study",
    "train_ranging",
]
_OUTSIDE_JOBS = {"RoadMap": "roads.roadmap", "study": "studies.running"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `lanefix --help` loads nothing heavy."""
    if name not in __all__:
        raise AttributeError(f"module 'lanefix' has no attribute {name!r}")
    module = _OUTSIDE_JOBS.get(name, f"jobs.{name.partition('_')[0]}")
    return getattr(import_module(f"lanefix.{module}"), name)
