"""Small operations on columns of numbers in time order."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lanefix.core.arrays import Flags, Floats, Integers

Columns: TypeAlias = dict[str, NDArray[Any] | pl.Series]
Arrays = TypeVar("Arrays", bound=tuple[NDArray[Any], ...])  # a named tuple of columns


def runs(flags: Flags) -> list[slice]:
    """A slice for each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(first, last) for first, last in edges.reshape(-1, 2)]


def stretches(names: pl.Series) -> Iterator[tuple[str, slice]]:
    """Each name of a sorted column, with its rows."""
    if names[0] == names[-1]:  # spares a small table most of its cost
        return iter([(names[0], slice(0, len(names)))])
    counts, distinct = names.rle().struct.unnest()
    ends = counts.cum_sum().to_list()
    return zip(distinct, map(slice, [0, *ends], ends), strict=False)


def spans(first: NDArray[Any], end: NDArray[Any]) -> tuple[Integers, Integers]:
    """Every number from each of `first` up to its `end`: which span it is in, and the number."""
    counts = end - first
    span = np.repeat(np.arange(len(counts)), counts)
    return span, np.arange(len(span)) + (first - np.cumsum(counts) + counts)[span]


def joined(parts: Sequence[Arrays]) -> Arrays:
    """The rows of one part after another."""
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def taken(columns: Arrays, rows: slice | Flags | Integers) -> Arrays:
    return type(columns)(*(column[rows] for column in columns))


def running_median(values: Floats, window: int, causal: bool) -> Floats:
    """The median of the rows up to each one if `causal`, else of those around it. NaN is passed over."""
    return pl.Series(values, nan_to_null=True).rolling_median(window, min_samples=1, center=not causal).to_numpy()


def latest(times: Floats | Integers, at: Floats | Integers) -> Integers:
    """The last of the sorted `times` that is no later than each of `at`, or else the first."""
    return np.maximum(np.searchsorted(times, at, side="right") - 1, 0)


def held(values: NDArray[Any], causal: bool) -> Floats:
    """Each NaN replaced by the value before it. Unless `causal`, those at the start take the first value."""
    known = ~np.isnan(values)
    first = 0 if causal or not known.any() else np.argmax(known)
    filled: Floats = values[np.maximum.accumulate(np.where(known, np.arange(len(values)), first))]
    return filled


def first_known(*choices: Floats) -> Floats:
    """In each row, the first of `choices` that is not NaN."""
    return reduce(lambda known, choice: np.where(np.isnan(known), choice, known), choices)


def missing(rows: int) -> Floats:
    return np.broadcast_to(np.nan, rows)  # takes no memory


def column_of(table: pl.DataFrame, name: str) -> Floats:
    """NaN where a row, or the whole table, lacks it."""
    return table[name].to_numpy() if name in table.columns else missing(len(table))


def repeated(text: str, rows: int) -> pl.Series:
    return pl.Series([text]).new_from_index(0, rows)


def table_of(columns: Columns) -> pl.DataFrame:
    """With null for NaN. Asked to do that itself, a DataFrame starts a pool of threads."""
    return pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in columns.items()])


def as_datetimes(unix_s: Floats) -> pl.Series:
    """Null for NaN."""
    return pl.Series(np.round(unix_s * 1e6), nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
