"""A fleet's link readings as arrays, in their order of arrival, and the ends that they join."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.series import column_of
from lanefix.positioning.cooperative.link_model import RANGE_SCALE, STATES
from lanefix.positioning.track import Track
from lanefix.ranging.measurements import BEARING, LOG_RANGE, RANGE

OBSERVER, OTHER, REFERENCE = range(3)
_ROLES = "vehicle", "other", "reference"

_CAMERA_COSINE = 0.5
BLOCKED_SHARE = 0.2  # of links, until the data shows otherwise
_BLOCKED_WEAKER_SIGMAS, _MOST_EVIDENCE = 2.0, 4.0
_SCATTERED_DB, _DB_PER_EVIDENCE = 8.0, 4.0  # a first path much weaker than the whole signal went through something


@dataclass(frozen=True)
class Links:
    """Each reading has a seat for each role: seat `role * len(links) + row`."""

    table: pl.DataFrame  # as `link_readings` gives it
    time: Floats
    received: Floats
    kind: Integers
    value: Floats
    sigma: Floats
    oblique: Floats  # one less the cosine of a bearing in the same row, if a camera could see that far; else 0
    signal_evidence: Floats  # the log of how its strength changes the odds of being blocked
    seats: dict[str, Integers]  # of each vehicle and anchor
    party: Integers  # in each seat: its place in `seats`, or -1

    @classmethod
    def of(cls, readings: pl.DataFrame, keep_strengths: bool) -> "Links":
        """A signal strength beside a range tells whether that is blocked, and unless kept, nothing more."""
        is_strength, is_range = pl.col("kind") == LOG_RANGE, pl.col("kind") == RANGE
        strengths = readings.filter(is_strength).select("row", log_range="value", log_sigma="sigma")
        table = readings.join(strengths, on="row", how="left", maintain_order="left")
        bearings = readings.filter(pl.col("kind") == BEARING, pl.col("value").cos() > _CAMERA_COSINE).select(
            "row", oblique=1 - pl.col("value").cos()
        )
        table = table.join(bearings, on="row", how="left", maintain_order="left")
        if not keep_strengths:
            table = table.filter(~(is_strength & pl.col("row").is_in(readings.filter(is_range)["row"].implode())))
        table = table.sort("received", maintain_order=True)
        roles = _ROLES[: 2 + table["reference"].is_not_null().any()]
        names = pl.concat([table[role] for role in roles]).alias("name").to_frame().with_row_index("seat")
        groups = names.drop_nulls().group_by("name").agg("seat").sort("name")
        seats = {name: rows.to_numpy().astype(np.int64) for name, rows in zip(*groups, strict=True)}
        party = np.full(len(names), -1)
        for number, rows in enumerate(seats.values()):
            party[rows] = number
        time, received, value, sigma = (table[name].to_numpy() for name in ("time", "received", "value", "sigma"))
        kind = table["kind"].to_numpy().astype(np.int64)
        return cls(
            table,
            time,
            received,
            kind,
            value,
            sigma,
            np.nan_to_num(column_of(table, "oblique")),
            _signal_evidence(table),
            seats,
            party,
        )

    def __len__(self) -> int:
        return len(self.time)

    def role(self, role: int) -> slice:
        return slice(role * len(self), (role + 1) * len(self))

    @property
    def has_references(self) -> bool:
        return len(self.party) > 2 * len(self)

    def seats_of(self, name: str) -> Integers:
        return self.seats.get(name, np.empty(0, np.int64))

    def times_of(self, name: str) -> Floats:
        """When the vehicle took part in a reading, in order."""
        return np.unique(self.time[self.seats_of(name) % len(self)])

    @cached_property
    def link(self) -> Integers:
        """A number that readings share if they are of one kind, between the same two."""
        one, other = self.party[self.role(OBSERVER)], self.party[self.role(OTHER)]
        pair = np.minimum(one, other) * len(self.seats) + np.maximum(one, other)
        return np.asarray(pair * (LOG_RANGE + 1) + self.kind)

    @cached_property
    def by_link(self) -> Integers:
        return np.argsort(self.link, kind="stable")

    @cached_property
    def neighbours(self) -> tuple[Integers, Integers]:
        """The reading on the same link that came before each, and after. Or else itself."""
        order = self.by_link
        same = np.diff(self.link[order]) == 0
        before, after = np.arange(len(self)), np.arange(len(self))
        before[order[1:][same]], after[order[:-1][same]] = order[:-1][same], order[1:][same]
        return before, after


def _signal_evidence(table: pl.DataFrame) -> Floats:
    log_range = np.log(np.maximum(table["value"].to_numpy(), 0.1))
    weaker = (column_of(table, "log_range") - log_range) / column_of(table, "log_sigma")
    by_strength = _BLOCKED_WEAKER_SIGMAS * (weaker - _BLOCKED_WEAKER_SIGMAS / 2)
    by_scatter = (column_of(table, "scattered_db") - _SCATTERED_DB) / _DB_PER_EVIDENCE
    return np.asarray(np.clip(np.nan_to_num(by_strength) + np.nan_to_num(by_scatter), -_MOST_EVIDENCE, _MOST_EVIDENCE))


@dataclass(frozen=True)
class Ends:
    """Where each seat's party was at the time of the reading, as far as is known. The place is NaN where nothing is."""

    track: Track
    height: Floats  # of anchors only
    anchored: Flags
    calibration: Floats  # its states from RANGE_SCALE on

    @classmethod
    def of(cls, links: Links, anchors: pl.DataFrame) -> "Ends":
        count = len(links.party)
        lon, lat, heading, height = np.full((4, count), np.nan)
        speed, sigma_heading = np.zeros((2, count))
        anchored = np.zeros(count, bool)
        for name, north, east, up in zip(
            anchors["anchor"], *(column_of(anchors, c) for c in ("lat", "lon", "height_m")), strict=True
        ):
            seats = links.seats_of(name)
            lon[seats], lat[seats], height[seats], anchored[seats] = np.radians(east), np.radians(north), up, True
        time = np.resize(links.time, count)
        track = Track(time, lon, lat, np.zeros((count, 3)), speed, heading, sigma_heading, anchored.copy())
        return cls(track, height, anchored, np.zeros((count, STATES - RANGE_SCALE)))

    def copy(self) -> "Ends":
        return replace(self, track=self.track.take(np.arange(len(self.height))), calibration=self.calibration.copy())
