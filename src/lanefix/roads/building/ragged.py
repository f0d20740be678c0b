"""Lists of unequal length kept in one array, in which list k runs from first[k] up to first[k + 1]."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanefix.core.arrays import Indices, Integers


def firsts(lengths: ArrayLike) -> Indices:
    return np.append(0, np.cumsum(lengths)).astype(np.int32)


def owners(first: NDArray[np.integer[Any]]) -> Integers:
    """The list that each item is in."""
    return np.repeat(np.arange(len(first) - 1), np.diff(first))
