"""One vehicle's tables as arrays. NaN marks what a row lacks.

The estimator is given rows in their order of arrival, so that what is worked out from the rows before one is causal.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.fixes import FINEST_M, horizontal_sigmas, speed_and_course
from lanefix.core.geodesy import offset_m
from lanefix.core.series import column_of, first_known, missing

_UNSTATED_M = 2.5

_UNSTATED_HEADING_RAD = np.radians(10.0)


@dataclass(frozen=True)
class Readings:
    time: Floats
    received: Floats

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: slice | Flags | Integers) -> Self:
        columns = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(_take(column, rows) for column in columns))

    def during(self, begin: float, end: float) -> Self:
        """Of rows in time order, those from `begin` up to but not including `end`."""
        return self.take(slice(*np.searchsorted(self.time, [begin, end])))

    def arrival_order(self) -> Integers:
        return np.argsort(self.received, kind="stable")

    def as_received(self) -> Self:
        return self.take(self.arrival_order())

    def known(self, values: NDArray[Any], times: Floats, before: float = 0.0) -> NDArray[Any]:
        """At each time, the one of `values` whose row had last become known, or `before` if none had."""
        return np.append(before, values)[np.searchsorted(self.received, times, side="right")]

    def silence_s(self, times: Floats) -> Floats:
        """How long it had been, at each time, since a row became known."""
        return np.asarray(times - self.known(self.received, times, -np.inf))


@dataclass(frozen=True)
class Fixes(Readings):
    lat: Floats  # degrees
    lon: Floats
    height: Floats
    sigma_east: Floats  # metres, as stated or implied: never missing
    sigma_north: Floats
    sigma_up: Floats
    speed: Floats
    course: Floats  # radians clockwise from north
    heading: Floats
    sigma_heading: Floats

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Fixes":
        east, north = horizontal_sigmas(table, _UNSTATED_M)
        return cls(
            *_times(table),
            column_of(table, "lat"),
            column_of(table, "lon"),
            column_of(table, "height_m"),
            east,
            north,
            np.maximum(first_known(column_of(table, "sigma_up_m"), east + north), FINEST_M),
            *speed_and_course(table),
            np.radians(column_of(table, "heading_deg")),
            np.radians(column_of(table, "sigma_heading_deg")),
        )

    @property
    def sigma(self) -> Floats:
        return np.sqrt((self.sigma_east**2 + self.sigma_north**2) / 2)

    @property
    def place(self) -> Floats:
        """Longitude and latitude in radians, as two columns. Longitude runs on across the antimeridian."""
        place: Floats = np.radians(np.column_stack([np.unwrap(self.lon, period=360), self.lat]))
        return place

    @property
    def direction(self) -> Floats:
        """The course, or else the heading."""
        return first_known(self.course, self.heading)

    @property
    def heading_doubt(self) -> Floats:
        """The sigma of the heading, as stated or else as usual."""
        return np.nan_to_num(self.sigma_heading, nan=_UNSTATED_HEADING_RAD)

    def steps_m(self) -> tuple[Floats, Floats]:
        """East and north from each fix to the next."""
        return offset_m(self.lat[:-1], self.lon[:-1], self.lat[1:], self.lon[1:])


@dataclass(frozen=True)
class Channel(Readings):
    """An odometer's speeds, or a gyro's yaw rates."""

    value: Floats
    sigma: Floats

    @classmethod
    def of(cls, table: pl.DataFrame, name: str) -> "Channel":
        whole = cls(*_times(table), column_of(table, name), column_of(table, f"sigma_{name}"))
        return whole.take(np.isfinite(whole.value))


class Odometry(NamedTuple):
    odometer: Channel
    gyro: Channel

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Odometry":
        return cls(Channel.of(table, "speed_mps"), Channel.of(table, "yaw_rate_radps"))


def _take(column: Floats, rows: slice | Flags | Integers) -> Floats:
    taken = column[rows]
    return missing(len(taken)) if column.strides == (0,) and len(column) > 1 else taken


def _times(table: pl.DataFrame) -> tuple[Floats, Floats]:
    time = column_of(table, "time")
    return time, np.fmax(time, column_of(table, "received")) if "received" in table.columns else time
