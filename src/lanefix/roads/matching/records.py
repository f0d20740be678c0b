"""Arrays of records, declared as classes so that kernels can be type-checked and read `node.cost`.

A search jumps about in memory, so what it needs of one edge or node should lie together.
"""

from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, cast, get_type_hints

import numpy as np

from lanefix.core.jit import jitable

Int32: TypeAlias = Annotated[int, np.int32]
Float32: TypeAlias = Annotated[float, np.float32]

Record = TypeVar("Record")


class Records(Protocol[Record]):
    """A structured array, as kernels see it. Its items are views: assigning to their fields writes to the array."""

    def __getitem__(self, position: int) -> Record: ...

    def __setitem__(self, position: int, record: Record) -> None: ...

    def __len__(self) -> int: ...


_LAYOUTS: dict[type, np.dtype[Any]] = {}


def layout(record: type) -> np.dtype[Any]:
    """The dtype with the fields that `record` annotates."""
    if record not in _LAYOUTS:
        hints = get_type_hints(record, include_extras=True)
        fields = [(name, getattr(hint, "__metadata__", [hint])[0]) for name, hint in hints.items()]
        _LAYOUTS[record] = np.dtype((np.record, np.dtype(fields, align=True)))
    return _LAYOUTS[record]


def reserve(record: type[Record], count: int) -> Records[Record]:
    """Room for `count` records. It is not cleared, so the pages that stay unused cost nothing."""
    return cast(Records[Record], np.empty(count, layout(record)))


@jitable
def widen(number: int) -> int:
    """To 64 bits, which `int` does not do in compiled code. A function is compiled anew for each width it is given."""
    return np.int64(number)  # type: ignore[return-value]
