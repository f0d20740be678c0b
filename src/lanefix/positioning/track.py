"""A trajectory as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from lanefix.core.arrays import Complexes, Flags, Floats, Integers
from lanefix.core.geodesy import metres_per_radian, wrap_radians
from lanefix.core.series import latest

SLOWEST_MPS = 1e-3
CLOSE_ROWS_S = 3.0  # over a longer step, velocities do not tell the path
_PARKED_WANDER_M = 20.0


@dataclass(frozen=True)
class Track:
    time: Floats
    lon: Floats  # radians, not wrapped
    lat: Floats
    covariance: Floats  # m2, in three columns: east, north, and east with north
    speed: Floats  # negative in reverse
    heading: Floats  # radians clockwise from north
    sigma_heading: Floats
    standing: Flags

    @classmethod
    def joined(cls, parts: Sequence["Track"]) -> "Track":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def at(self, times: Floats) -> "Track":
        """The latest row at each time, carried on at its velocity."""
        rows = self.take(latest(self.time, times))
        return replace(rows.shifted(rows.velocity * (times - rows.time)), time=times)

    def take(self, rows: slice | Flags | Integers) -> "Track":
        return Track(*(getattr(self, field.name)[rows] for field in fields(self)))

    def put(self, rows: slice | Flags | Integers, other: "Track") -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(other, field.name)

    @property
    def variance_m2(self) -> Floats:
        """The expected squared distance from the truth."""
        return np.abs(self.covariance[:, 0] + self.covariance[:, 1])

    @property
    def sigma_speed(self) -> Floats:
        """Where the velocity is as unsure along the track as across it, as it is from fixes alone."""
        return self.sigma_heading * np.maximum(self.speed, SLOWEST_MPS)

    @property
    def sigma_velocity(self) -> Floats:
        """Along each axis."""
        return np.where(self.standing, 0.0, self.sigma_heading * np.maximum(np.abs(self.speed), SLOWEST_MPS))

    @property
    def course(self) -> Floats:
        """The direction of travel."""
        return np.where(self.speed < 0, self.heading + np.pi, self.heading)

    @property
    def velocity(self) -> Complexes:
        """North + i east, as are offsets. It is nothing where the vehicle is too slow to have shown a heading."""
        return np.asarray(np.nan_to_num(self.speed * np.exp(1j * self.heading)))

    def offset_from(self, other: "Track") -> Complexes:
        east, north = metres_per_radian(other.lat)
        return np.asarray(north * (self.lat - other.lat) + 1j * east * wrap_radians(self.lon - other.lon), complex)

    def shifted(self, offset_m: Complexes) -> "Track":
        east, north = metres_per_radian(self.lat)
        return replace(self, lon=self.lon + offset_m.imag / east, lat=self.lat + offset_m.real / north)

    def apart_m(self, other: "Track") -> Floats:
        return np.abs(other.offset_from(self))

    def steps_m(self) -> Floats:
        """The horizontal distance driven to each row. Where rows are close, speed gives it free of their jitter."""
        dt, speed = np.diff(self.time), np.abs(self.speed)
        chords = self.take(slice(None, -1)).apart_m(self.take(slice(1, None)))
        chords[self.standing[:-1] & self.standing[1:] & (chords < _PARKED_WANDER_M)] = 0.0
        driven = dt * (speed[:-1] + speed[1:]) / 2
        return np.append(0.0, np.where((dt <= CLOSE_ROWS_S) & np.isfinite(driven), driven, chords))
