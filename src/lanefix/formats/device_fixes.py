"""What the readers of device formats share: the table they return, and their trust in each kind of solution."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats, Integers
from lanefix.core.tables import FIXES
from lanefix.core.times import SECONDS_PER_DAY
from lanefix.formats.reading import NotALogError, Source

# Receivers write zero here to mean "unknown", which an estimator would take for "perfect".
_UNCERTAINTIES = ("sigma_east_m", "sigma_north_m", "sigma_up_m", "accuracy_m", "hdop", "sigma_heading_deg")


class Solution(IntEnum):
    """How a receiver came by a position. Where its messages disagree, the later member holds."""

    VOID = 0
    SATELLITE = 1
    RTK_FIXED = 2
    RTK_FLOAT = 3
    DEAD_RECKONED = 4
    ARTIFICIAL = 5  # Typed in, simulated or mocked.


# Several times the makers' figures: a wrongly fixed ambiguity, or a long coast, carries the same label.
_CAUTIOUS_ACCURACY = {
    Solution.RTK_FIXED: (0.2, "RTK fixed"),
    Solution.RTK_FLOAT: (1.5, "RTK float"),
    Solution.DEAD_RECKONED: (30.0, "dead-reckoned"),
}


def fixes_table(source: Source, columns: Mapping[str, Floats], solution: Integers | None = None) -> pl.DataFrame:
    """The usable rows of `columns`, in which NaN means missing. The ledger accounts for the others."""
    table = pl.DataFrame({name: _known(name, columns[name]) for name in FIXES.columns if name in columns})
    if solution is not None:
        table = _apply_solutions(source, table, solution)
    placed = table.drop_nulls(["lat", "lon"])
    source.ledger.dropped(source.name, table.height - placed.height, "fixes with no readable position")
    if placed.is_empty():
        raise no_fix(source)
    timed = placed.drop_nulls("time")
    source.ledger.dropped(source.name, placed.height - timed.height, "fixes with no readable time")
    if timed.is_empty():
        raise no_times(source)
    return timed.select(column.name for column in timed if column.null_count() < timed.height)


def no_times(source: Source) -> NotALogError:
    """The error for a file whose positions have no times."""
    return NotALogError(
        f"{source.name}: none of its positions has a time. Export the recorded track with its times, not a drawn "
        "route. Only lanefix match can do without them."
    )


def no_fix(source: Source) -> NotALogError:
    """The error for a log that never gives a position."""
    return NotALogError(
        f"{source.name}: holds no valid position fix. Check that the receiver saw the sky and logged its positions."
    )


def midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    """Unix seconds at the start of each date, or NaN where the calendar has no such date."""
    valid = (year >= 1970) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, 12 * (year - 1970) + month - 1, 0).astype(np.int64)
    first_days = np.arange(months.max(initial=0) + 2).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    days = first_days[months] + day - 1
    return np.where(valid & (days < first_days[months + 1]), days * SECONDS_PER_DAY, np.nan)


def floats(table: pl.DataFrame, column: str | pl.Expr) -> Floats:
    """A column as numbers, with NaN for what is missing or is not a number."""
    return table.select(column).to_series().cast(pl.Float64, strict=False).to_numpy()


def _known(name: str, values: Floats) -> pl.Series:
    known = np.isfinite(values) & (values > 0) if name in _UNCERTAINTIES else np.isfinite(values)
    return pl.Series(values if known.all() else np.where(known, values, np.nan), nan_to_null=True)


def _apply_solutions(source: Source, table: pl.DataFrame, solution: Integers) -> pl.DataFrame:
    stated = np.zeros(table.height, dtype=np.bool_)
    for name in {"accuracy_m", "sigma_east_m"}.intersection(table.columns):
        stated |= table[name].is_not_null().to_numpy()
    accuracy = np.full(table.height, np.nan)
    for kind, (metres, label) in _CAUTIOUS_ACCURACY.items():
        if (unstated := (solution == kind) & ~stated).any():
            accuracy[unstated] = metres
            source.ledger.assumed(source.name, f"{label} positions that state no accuracy are good to {metres:g} m")
    table = table.with_columns(accuracy_m=pl.coalesce(pl.col("^accuracy_m$"), _known("accuracy_m", accuracy)))

    void, artificial = solution == Solution.VOID, solution == Solution.ARTIFICIAL
    source.ledger.dropped(source.name, int(void.sum()), "epochs without a fix")
    # Converters and simulators label a whole log so. Among measured fixes, it marks a position held or made up.
    if artificial.any() and (void | artificial).all():
        source.ledger.assumed(source.name, "the fixes are wanted, though all are marked as manual or simulated")
        return table.filter(~void)
    source.ledger.dropped(source.name, int(artificial.sum()), "fixes marked as manual or simulated")
    return table.filter(~(void | artificial))
