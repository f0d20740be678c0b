"""Where results go: checked before any work, and written whole or not at all."""

import os
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from lanefix.core.errors import InputError, LanefixError
from lanefix.formats.writers.geojson import write_geojson
from lanefix.formats.writers.gpx import write_gpx
from lanefix.formats.writers.kml import write_kml
from lanefix.formats.writers.routes import write_route_csv, write_route_geojson, write_route_parquet
from lanefix.formats.writers.tables import write_csv, write_parquet

_Writers = dict[str, Callable[[pl.DataFrame, BinaryIO], None]]
_TRAJECTORY_WRITERS: _Writers = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".geojson": write_geojson,
    ".gpx": write_gpx,
    ".kml": write_kml,
}
_ROUTE_WRITERS: _Writers = {".geojson": write_route_geojson, ".csv": write_route_csv, ".parquet": write_route_parquet}
TRAJECTORY_SUFFIXES, ROUTE_SUFFIXES = tuple(_TRAJECTORY_WRITERS), tuple(_ROUTE_WRITERS)


def write_trajectory(table: pl.DataFrame, path: Path) -> None:
    """Write a trajectory, sorted by vehicle and time, in the format that the extension names."""
    _write(table, path, _TRAJECTORY_WRITERS)


def write_route(legs: pl.DataFrame, path: Path) -> None:
    """Write a route's legs, whose `lon` and `lat` are lists, in the format that the extension names."""
    _write(legs, path, _ROUTE_WRITERS)


def check_destination(path: Path, inputs: Iterable[Path], suffixes: Collection[str] = TRAJECTORY_SUFFIXES) -> None:
    """Raise `InputError` unless a result can go to `path` without harming `inputs`, which may be folders."""
    try:
        problem = _problem(path, inputs, suffixes)
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Choose another path."
    if problem:
        raise InputError(f"{path}: {problem}")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a path to write to, with the same extension. It replaces `path` only if the block succeeds."""
    target = _followed(path)
    # Not from `tempfile`, whose files only their owner can read.
    draft = target.with_name(f".lanefix-{secrets.token_hex(8)}{path.suffix}")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise LanefixError(f"{path}: could not be written ({error.strerror or error}).") from error
    finally:
        draft.unlink(missing_ok=True)


def _write(table: pl.DataFrame, path: Path, writers: _Writers) -> None:
    check_destination(path, (), writers)
    with whole_file(path) as draft, draft.open("wb") as file:
        writers[path.suffix.lower()](table, file)


def _problem(path: Path, inputs: Iterable[Path], suffixes: Collection[str]) -> str | None:
    target = _followed(path)
    if target.is_dir():
        return "is a folder. Name a file in it."
    if path.suffix.lower() not in suffixes:
        return f"the extension names no format that can be written here. Use {', '.join(suffixes)}."
    if not target.parent.is_dir():
        return f"the folder {target.parent} does not exist. Create it, or choose another."
    if not os.access(target.parent, os.W_OK | os.X_OK):
        return f"the folder {target.parent} is not writable. Choose another."
    if not target.exists():
        return None
    if any(place.samefile(given) for given in inputs if given.exists() for place in (target, *target.parents)):
        return "is among the inputs, and would be overwritten. Choose another path."
    if not target.is_file() or not os.access(target, os.W_OK):
        return "is not a file that may be replaced. Choose another path."
    return None


def _followed(path: Path) -> Path:
    """Where a link leads, so that the link survives. Unlike `Path.resolve`, this takes a loop calmly."""
    return Path(os.path.realpath(path))
