"""The result of locating, as tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Integers
from lanefix.core.geodesy import wrap_degrees
from lanefix.core.ledger import Entry
from lanefix.core.series import Columns, as_datetimes, repeated, runs, table_of
from lanefix.core.tables import TRAJECTORY
from lanefix.estimation.robust import REJECTED
from lanefix.positioning.trip import Trip
from lanefix.roads.route import route_lengths

SHORTEST_STOP_S = 5.0
USED, FROZEN, STRAY, OUTLIER, LATE, OUTCLASSED = range(6)
VERDICTS = pl.Enum(["used", "frozen", "stray", "outlier", "late", "outclassed"])

_TIME = TRAJECTORY["time"]
_TRIPS = pl.Schema(
    {"vehicle": pl.String(), "trip": pl.Int32(), "start": _TIME, "end": _TIME, "stops": pl.Int32()}
    | dict.fromkeys(
        ("distance_m", "stopped_s", "fix_sigma_m", "odometer_scale", "gyro_bias_radps", "clock_offset_s"), pl.Float64()
    )
)
_STOPS = pl.Schema(
    {"vehicle": pl.String(), "trip": pl.Int32(), "start": _TIME, "end": _TIME}
    | dict.fromkeys(("duration_s", "lat", "lon"), pl.Float64())
)


@dataclass(frozen=True)
class Solution:
    """Where the vehicles were, and how that was worked out. Each table is sorted by vehicle and time.

    table: the trajectory.
    fixes: vehicle, time, lat, lon and verdict of every fix that was read.
    trips: vehicle, trip, start, end, stops, distance_m, stopped_s, and the sensors' estimated errors.
    stops: vehicle, trip, start, end, duration_s, lat, lon.
    signals: from raw measurements, else None. vehicle, time, system, sat, azimuth_deg, elevation_deg, cn0_dbhz,
        residual_m and trust (the share of its weight that it kept) of every range.
    route: with a map, else None. The legs of every trip, as `RoadMap.match` gives them.
    links: with ranges, else None. A row for each reading: vehicle, other, time, kind (range, bearing, closing_speed,
        range_difference or log_range), value, residual and sigma in SI units, trust, the estimated places of both ends
        (lat, lon, other_lat and other_lon, null where unknown) and to_anchor.
    anchors: anchor, lat and lon of those that were given, else None.
    notice: what to tell the user, if the positions miss the map.
    ledger: every record dropped or repaired, and every assumption made.
    """

    table: pl.DataFrame
    fixes: pl.DataFrame
    trips: pl.DataFrame
    stops: pl.DataFrame
    ledger: tuple[Entry, ...]
    signals: pl.DataFrame | None = None
    route: pl.DataFrame | None = None
    notice: str | None = None
    links: pl.DataFrame | None = None
    anchors: pl.DataFrame | None = None

    def figures(self) -> dict[str, Any]:
        """The totals over all vehicles."""
        sigma = ((pl.col("sigma_east_m") ** 2 + pl.col("sigma_north_m") ** 2) / 2).sqrt()
        return {
            "vehicles": self.trips["vehicle"].n_unique(),
            "trips": len(self.trips),
            "stops": len(self.stops),
            "distance_m": self.trips["distance_m"].sum(),
            "fixes": len(self.fixes),
            "fixes_used": (self.fixes["verdict"] == "used").sum(),
            "ranges": 0 if self.signals is None else len(self.signals),
            "ranges_used": 0 if self.signals is None else (self.signals["trust"] >= REJECTED).sum(),
            "link_readings": 0 if self.links is None else len(self.links),
            "link_readings_used": 0 if self.links is None else (self.links["trust"] >= REJECTED).sum(),
            "rows": len(self.table),
            "median_sigma_m": self.table.select(sigma.median()).item(),
        } | self._route_figures()

    def _route_figures(self) -> dict[str, Any]:
        if self.route is None:
            return {}
        lengths, sure = route_lengths(self.route), self.table["lane_probability"].fill_null(0.0).mean()
        return {"route_m": lengths.pop("distance_m"), **lengths, "mean_lane_probability": sure, "notice": self.notice}


class Tabulator:
    """Collects trips, vehicle by vehicle."""

    def __init__(self) -> None:
        self._tables: list[pl.DataFrame] = []
        self._fixes: list[pl.DataFrame] = []
        self._trips: list[dict[str, object]] = []
        self._stops: list[dict[str, object]] = []
        self._signals: list[pl.DataFrame] = []

    def __len__(self) -> int:
        return len(self._trips)

    def add_fixes(self, fixes: pl.DataFrame, verdicts: Integers) -> None:
        verdict = pl.Series("verdict", VERDICTS.categories, VERDICTS)[verdicts]
        self._fixes.append(
            fixes.select("vehicle", as_datetimes(fixes["time"].to_numpy()).alias("time"), "lat", "lon", verdict)
        )

    def add_signals(self, signals: pl.DataFrame) -> None:
        self._signals.append(signals)

    def add_trip(
        self,
        vehicle: str,
        number: int,
        trip: Trip,
        measured: Flags,
        shown: slice | Integers,
        totals: Mapping[str, float | None],
        more_columns: Iterable[pl.Series] = (),
    ) -> None:
        """All of the trip's rows count towards its stops, and those `shown` make the trajectory."""
        track, name = trip.track, {"vehicle": vehicle, "trip": number}
        table = _trajectory(vehicle, number, trip, measured)
        time, lat, lon = table["time"], table["lat"], table["lon"]
        halts = [(int(run.start), int(run.stop) - 1) for run in runs(track.standing)]
        stops = [
            (first, last, s) for first, last in halts if (s := track.time[last] - track.time[first]) >= SHORTEST_STOP_S
        ]
        self._stops += [
            name | {"start": time[first], "end": time[last], "duration_s": seconds, "lat": lat[last], "lon": lon[last]}
            for first, last, seconds in stops
        ]
        self._trips.append(
            name
            | {"start": time[0], "end": time[-1], "stops": len(stops), "stopped_s": float(sum(s for *_, s in stops))}
            | dict(totals)
            | {key: None if np.isnan(value) else value for key, value in trip.calibration._asdict().items()}
        )
        self._tables.append(table.hstack(list(more_columns))[shown])

    def solution(self, ledger: Sequence[Entry]) -> Solution:
        trips, stops = pl.DataFrame(self._trips, _TRIPS), pl.DataFrame(self._stops, _STOPS)
        signals = pl.concat(self._signals) if self._signals else None
        return Solution(pl.concat(self._tables), pl.concat(self._fixes), trips, stops, tuple(ledger), signals)


def _trajectory(vehicle: str, number: int, trip: Trip, measured: Flags) -> pl.DataFrame:
    track = trip.track
    sigma_east, sigma_north = np.sqrt(track.covariance[:, 0]), np.sqrt(track.covariance[:, 1])
    columns: Columns = {
        "vehicle": repeated(vehicle, len(track.time)),
        "trip": np.full(len(track.time), number, np.int32),
        "time": as_datetimes(track.time),
        "lat": np.clip(np.degrees(track.lat), -90.0, 90.0),
        "lon": wrap_degrees(np.degrees(track.lon)),
        "height_m": trip.height,
        "speed_mps": track.speed,
        "heading_deg": np.degrees(track.heading) % 360.0,
        "sigma_east_m": sigma_east,
        "sigma_north_m": sigma_north,
        "corr_en": track.covariance[:, 2] / (sigma_east * sigma_north),
        "status": pl.Series(["bridged", "measured", "stopped"])[np.where(track.standing, 2, measured)],
    }
    return table_of(columns)
