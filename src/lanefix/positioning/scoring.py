"""How far a trajectory is from the truth."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.core.geodesy import offset_m
from lanefix.core.ledger import Entry
from lanefix.core.series import Columns, as_datetimes, column_of, held, latest, repeated, table_of
from lanefix.core.trips import trip_starts
from lanefix.positioning.lane_scoring import LaneScore

CHI_SQUARED_95 = 5.991  # of two degrees of freedom
_MOVING_MPS = 0.5


@dataclass(frozen=True)
class Score:
    """Horizontal errors at the truth's times, to which the estimate is interpolated within each of its trips.

    `errors` has a row for each of those times: vehicle, time, lat and lon of the truth, error_m, along_m (positive
    ahead), cross_m (positive to the left) and mahalanobis_squared; then true_lane, and the nearest row's lane and
    lane_probability. A figure is None where its inputs are missing.
    """

    points: int
    unmatched_points: int
    rmse_m: float
    median_m: float
    p95_m: float
    max_m: float
    along_rmse_m: float | None
    cross_rmse_m: float | None
    inside_95_percent: float | None
    median_mahalanobis_squared: float | None
    errors: pl.DataFrame
    lanes: LaneScore | None
    ledger: tuple[Entry, ...] = ()

    def figures(self) -> dict[str, float | None]:
        own = {name: value for name, value in vars(self).items() if name not in ("errors", "lanes", "ledger")}
        return own | (self.lanes.figures() if self.lanes else {})


def score(estimate: pl.DataFrame, truth: pl.DataFrame) -> Score:
    """Both are sorted, with times in Unix seconds or as datetimes. Two single vehicles match whatever their names."""
    estimates, truths = _by_vehicle(estimate), _by_vehicle(truth)
    if len(estimates) == len(truths) == 1:
        truths = dict(zip(estimates, truths.values(), strict=True))
    parts = [_errors(name, estimates[name], rows) for name, rows in truths.items() if name in estimates]
    if not parts:
        names = (", ".join(map(repr, list(side)[:3])) for side in (estimates, truths))
        raise InputError("no vehicle is in both the estimate ({}) and the truth ({}); name them alike".format(*names))
    errors = pl.concat(parts)
    if errors.is_empty():
        raise InputError("the estimate and the truth share no time; check their dates and time zones")
    error, distance = pl.col("error_m"), pl.col("mahalanobis_squared")
    figures = errors.select(
        rmse_m=error.pow(2).mean().sqrt(),
        median_m=error.median(),
        p95_m=error.quantile(0.95, "linear"),
        max_m=error.max(),
        along_rmse_m=pl.col("along_m").pow(2).mean().sqrt(),
        cross_rmse_m=pl.col("cross_m").pow(2).mean().sqrt(),
        inside_95_percent=100 * (distance <= CHI_SQUARED_95).mean(),
        median_mahalanobis_squared=distance.median(),
    )
    lanes = LaneScore.of(errors)
    return Score(len(errors), len(truth) - len(errors), errors=errors, lanes=lanes, **figures.row(0, named=True))


def score_fixes(fixes: pl.DataFrame, located: Score) -> Score | None:
    """A solution's `fixes` against the truth that its trajectory was scored on. None if they share no time.

    Only the truth nearest each fix counts: interpolating would smooth a receiver's noise and blame it for outages.
    """
    span = pl.col("time").is_between(pl.col("first"), pl.col("last"))
    spans = fixes.group_by("vehicle").agg(first=pl.col("time").min(), last=pl.col("time").max())
    truth = located.errors.join(spans, on="vehicle", maintain_order="left").filter(span).with_row_index()
    nearest = fixes.select("vehicle", "time").join_asof(
        truth, on="time", by="vehicle", strategy="nearest", tolerance="500ms", check_sortedness=False
    )
    rows = nearest["index"].drop_nulls().unique().sort()
    return score(fixes, truth[rows]) if len(rows) else None


def _by_vehicle(table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    if table["time"].dtype.is_temporal():
        table = table.with_columns(pl.col("time").dt.epoch("us") / 1e6)
    if "vehicle" not in table.columns:
        return {"": table}
    return {str(name): rows for (name,), rows in table.partition_by("vehicle", as_dict=True).items()}


def _errors(vehicle: str, estimate: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    times = estimate["time"].to_numpy()
    time, lat, lon = (truth[name].to_numpy() for name in ("time", "lat", "lon"))
    starts = trip_starts([times])
    ends = np.append(times[np.searchsorted(times, starts[1:]) - 1], times[-1])
    covered = (time >= times[0]) & (time <= ends[latest(starts, time)])

    def at(name: str) -> Floats:
        values = column_of(estimate, name)
        return np.asarray(np.interp(time, times, np.unwrap(values, period=360) if name == "lon" else values))

    east, north = offset_m(lat, lon, at("lat"), at("lon"))
    course, nearest = _course(time, lat, lon), np.searchsorted((times[1:] + times[:-1]) / 2, time)
    x, y, correlation = east / at("sigma_east_m"), north / at("sigma_north_m"), np.nan_to_num(at("corr_en"))
    columns: Columns = {
        "vehicle": repeated(vehicle, len(time)),
        "time": as_datetimes(time),
        "lat": lat,
        "lon": lon,
        "error_m": np.hypot(east, north),
        "along_m": east * np.sin(course) + north * np.cos(course),
        "cross_m": north * np.sin(course) - east * np.cos(course),
        "mahalanobis_squared": (x * x - 2 * correlation * x * y + y * y) / (1 - correlation**2),
        "true_lane": column_of(truth, "lane").astype(np.float64),
        **{name: column_of(estimate, name)[nearest].astype(np.float64) for name in ("lane", "lane_probability")},
    }
    return table_of(columns).filter(pl.Series(covered))


def _course(time: Floats, lat: Floats, lon: Floats) -> Floats:
    """The direction of travel, held through stops."""
    rows = np.arange(len(time))
    before, after = np.maximum(rows - 1, 0), np.minimum(rows + 1, len(time) - 1)
    east, north = offset_m(lat[before], lon[before], lat[after], lon[after])
    moving = np.hypot(east, north) > _MOVING_MPS * (time[after] - time[before])
    return held(np.where(moving, np.arctan2(east, north), np.nan), causal=False)
