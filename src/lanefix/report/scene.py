"""Turns a solution's tables into data that the browser draws, for the map and the charts to share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from bokeh.models import ColumnDataSource, Range1d
from numpy.typing import NDArray

from lanefix.core.arrays import Flags, Integers
from lanefix.estimation.robust import REJECTED
from lanefix.positioning.scoring import CHI_SQUARED_95
from lanefix.report import mercator, thinning
from lanefix.report.findings import Findings
from lanefix.report.streets import streets

# Rows on the page for all vehicles together.
TRACK_BUDGET = 40_000
SERIES_BUDGET = 20_000

_OF_ONE_VEHICLE = "of one vehicle"  # The page's script looks for this tag.
_NEED_DOUBLES = ("x", "y", "to_x", "to_y")


class Scene:
    """`notes` gathers what was left out of the drawings, for the page to say. Every chart of time shows `times`."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.solution = findings.solution
        self.vehicles: list[str] = self.solution.trips["vehicle"].unique(maintain_order=True).to_list()
        self.notes: list[str] = []
        self.times = Range1d(name="times", min_interval=1000)
        self._centre_lon = mercator.central_lon(self.solution.table["lon"].to_numpy())

    def project(self, table: pl.DataFrame) -> pl.DataFrame:
        """Adds the map's `x` and `y`."""
        return mercator.project(table, self._centre_lon)

    def thin(self, table: pl.DataFrame, what: str, peaks: Sequence[str], budget: int = SERIES_BUDGET) -> pl.DataFrame:
        """About `budget` rows, with the extremes of the columns `peaks`. `what` names the rows in the note."""
        if len(table) <= budget:
            return table
        rows = np.flatnonzero(_landmarks(table, peaks, budget))
        self.notes.append(f"{len(rows):,} of {len(table):,} {what}")
        return table[rows]

    def thin_path(
        self, table: pl.DataFrame, what: str, peaks: Sequence[str] = (), budget: int = SERIES_BUDGET
    ) -> pl.DataFrame:
        """As `thin`, for projected rows that are drawn as a line: it keeps the line's shape and changes of status."""
        if len(table) <= budget:
            return table
        kept = _landmarks(table, peaks, budget // 3)
        if "status" in table.columns:
            kept[thinning.run_ends(_run_numbers(table, ["status"]), budget // 4)] = True
        places = table["x"].to_numpy() + 1j * table["y"].to_numpy()
        miss_m = thinning.refine_path(places, table["ground_m"].to_numpy(), kept, budget)
        self.notes.append(f"{kept.sum():,} of {len(table):,} {what} (the line is off by {miss_m:,.2f} m at most)")
        return table.filter(kept)

    def source(self, table: pl.DataFrame, *columns: str) -> ColumnDataSource:
        """`columns` for Bokeh to draw. The page shows only the chosen vehicle's rows."""
        number = pl.col("vehicle").replace_strict(self.vehicles, range(len(self.vehicles)), default=-1)
        data = {column.name: _for_browser(column) for column in table.select(number.cast(pl.Int32), *columns)}
        return ColumnDataSource(data, tags=[_OF_ONE_VEHICLE])

    def line_source(self, table: pl.DataFrame, *columns: str) -> ColumnDataSource:
        """As `source`, with `time`, and with an empty row after each trip, where Bokeh lifts the pen."""
        numbered = table.with_row_index()
        ends = numbered.filter(pl.struct("vehicle", "trip").is_last_distinct()).select("index", "vehicle", "time")
        broken = pl.concat([numbered, ends], how="diagonal").sort("index", maintain_order=True)
        return self.source(broken, "time", *columns)

    @cached_property
    def fixes_are(self) -> Literal["fixes", "snapshots"]:
        """What to call them. From raw measurements they are each epoch's own solution, and not the receiver's."""
        signals = self.solution.signals
        return "snapshots" if signals is not None and signals["vehicle"].n_unique() == len(self.vehicles) else "fixes"

    @cached_property
    def lane_columns(self) -> tuple[str, ...]:
        """Those of the trajectory, if it is ever in a lane."""
        table = self.solution.table
        return ("lane", "lane_probability") if "lane" in table and table["lane"].count() else ()

    @cached_property
    def links(self) -> pl.DataFrame | None:
        """The solution's, if it has any, with whether each was `discounted`."""
        links = self.solution.links
        if links is None or links.is_empty():
            return None
        discounted = (pl.col("trust") < REJECTED).fill_null(False)
        return links.with_columns(
            pl.col(pl.Float64).fill_nan(None), pl.col("kind").cast(pl.String), discounted=discounted
        )

    @cached_property
    def streets(self) -> pl.DataFrame | None:
        return None if self.solution.route is None else streets(self.solution.route)

    @cached_property
    def track(self) -> pl.DataFrame:
        """The trajectory as it is drawn, with its 95% ellipses."""
        table = self.project(self.solution.table).with_columns(speed_kmh=3.6 * pl.col("speed_mps"), **_ellipse())
        return self.thin_path(table, "trajectory rows", ["speed_kmh", "major_m", *self.lane_columns], TRACK_BUDGET)

    @cached_property
    def track_source(self) -> ColumnDataSource:
        shown = ("x", "y", "speed_kmh", "major_m", "minor_m", "angle_rad", "status", *self.lane_columns)
        source = self.line_source(self.track, *shown)
        source.name = "track"
        return source

    @cached_property
    def trips(self) -> pl.DataFrame:
        """The solution's, with `duration_s`."""
        duration_s = (pl.col("end") - pl.col("start")).dt.total_seconds(fractional=True)
        return self.solution.trips.with_columns(duration_s=duration_s)

    def with_trips(self, table: pl.DataFrame) -> pl.DataFrame:
        """Adds the `trip` that each row's time falls in."""
        trips = self.solution.trips.select("vehicle", "trip", time="start")
        return table.join_asof(trips, on="time", by="vehicle", check_sortedness=False)


def _ellipse() -> dict[str, pl.Expr]:
    """The half-axes from the covariance's eigenvalues, and the longer one's angle counter-clockwise from east."""
    east, north = pl.col("sigma_east_m"), pl.col("sigma_north_m")
    mean, contrast, shared = (east**2 + north**2) / 2, (east**2 - north**2) / 2, pl.col("corr_en") * east * north
    spread = (contrast**2 + shared**2).sqrt()
    return {
        "major_m": (CHI_SQUARED_95 * (mean + spread)).sqrt(),
        "minor_m": (CHI_SQUARED_95 * (mean - spread).clip(0)).sqrt(),
        "angle_rad": pl.arctan2(shared, contrast) / 2,
    }


def _run_numbers(table: pl.DataFrame, columns: Sequence[str]) -> Integers:
    return table.select(pl.struct(columns).rle_id().cast(pl.Int64)).to_series().to_numpy()


def _landmarks(table: pl.DataFrame, peaks: Sequence[str], budget: int) -> Flags:
    """The extremes of `peaks`, and the ends of every trip, so that no vehicle vanishes."""
    kept = np.zeros(len(table), bool)
    trips = _run_numbers(table, [name for name in ("vehicle", "trip") if name in table.columns])
    kept[thinning.run_ends(trips, 2 * len(table))] = True
    for name in peaks:
        kept[thinning.extremes(table[name].to_numpy(), budget // len(peaks))] = True
    return kept


def _for_browser(column: pl.Series) -> NDArray[Any] | list[Any]:
    if column.dtype == pl.List:
        return [line.to_numpy() for line in column]
    if column.dtype == pl.Boolean:
        return column.cast(pl.UInt8).to_numpy()
    if column.dtype.is_temporal():
        return (column.dt.epoch("us") / 1000).to_numpy()
    if column.dtype.is_float() and column.name not in _NEED_DOUBLES:
        return column.cast(pl.Float32).to_numpy()
    return column.to_numpy() if column.dtype.is_numeric() else column.to_list()
