"""What every reader is given and gives back."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger

DayOrder: TypeAlias = Literal["dmy", "mdy"]
VehicleFrom: TypeAlias = Literal["file", "folder"]


class NotALogError(InputError):
    """The file holds nothing to use. One that was only found in a folder is skipped, not refused."""


class NoUsableRowsError(NotALogError):
    """The columns make a log, but none of its rows can be used."""


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves ambiguous. Each field is the command line's option of the same name."""

    date: dt.date | None = None
    day_order: DayOrder | None = None
    time_zone: str | None = None
    crs: str | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    vehicle_from: VehicleFrom | None = None


@dataclass(frozen=True)
class Source:
    """One input file, already decompressed. `name` is what messages and ledger entries call it.

    Unless it `needs_times`, positions without any are read too, into a table with no `time`.
    """

    name: str
    data: bytes
    options: ReadOptions
    ledger: Ledger
    needs_times: bool = True


@dataclass(frozen=True)
class Reader:
    """One format. `read` gives a table in the vocabulary of `lanefix.core.tables`, in the file's own order.

    A format that can hold raw measurements beside its fixes has `read_signals`, which gives None if there are none.
    """

    name: str
    recognises: Callable[[bytes], bool]
    read: Callable[[Source], pl.DataFrame]
    read_signals: Callable[[Source], pl.DataFrame | None] = lambda _: None
