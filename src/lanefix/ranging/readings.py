"""From a ranges table to one row a reading, in SI units."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.core.constellations import SPEED_OF_LIGHT_MPS
from lanefix.core.ledger import Ledger
from lanefix.core.tables import LINK_READINGS, RANGES
from lanefix.ranging.measurements import BEARING, CLOSING_SPEED, LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.path_loss import FEWEST_PAIRS, PathLoss, fitted_as_received

METHODS = pl.Enum(LINK_READINGS)
DEFAULT_CARRIER_HZ = 5.89e9
# In each column's own unit. That of `rss_dbm` is the shadowing of the path-loss model.
DEFAULT_SIGMAS = {"range_m": 0.3, "bearing_deg": 2.0, "doppler_hz": 100.0, "toa_s": 3e-9, "tdoa_s": 3e-9 * math.sqrt(2)}

_SOURCE = "ranges"
_LONGEST_LOG_RANGE = math.log(1e6)
_KINDS_AND_UNITS = {
    "range_m": (RANGE, pl.lit(1.0)),
    "bearing_deg": (BEARING, pl.lit(math.pi / 180)),
    "doppler_hz": (CLOSING_SPEED, SPEED_OF_LIGHT_MPS / pl.col("carrier_hz").fill_null(DEFAULT_CARRIER_HZ)),
    "toa_s": (RANGE, pl.lit(SPEED_OF_LIGHT_MPS)),
    "tdoa_s": (RANGE_DIFFERENCE, pl.lit(SPEED_OF_LIGHT_MPS)),
}
_MODEL = pl.Schema(dict.fromkeys(("dbm_at_1m", "log_range_per_db", "shadowing_db"), pl.Float64()))


def link_readings(
    ranges: pl.DataFrame, ledger: Ledger, causal: bool, path_loss: PathLoss | None = None
) -> pl.DataFrame:
    """The readings of a ranges table, sorted by time and then by input row.

    row: in `ranges`.
    vehicle, other, reference: who measured whom; `reference` is null except in a RANGE_DIFFERENCE.
    time, received: Unix seconds. `received` is never null, nor before `time`.
    kind, value, sigma: as in `measurements`, in SI units and radians.
    stated: whether the table gave the sigma, which is otherwise from DEFAULT_SIGMAS.
    method: the column that the reading came from.
    scattered_db: how far the first path's power is below the whole signal's. Null unless the row gives both.

    Without `path_loss`, one is fitted to the rows that have both a range and a signal strength; if `causal`, to those
    received so far.
    """
    rows = _completed(ranges)
    parts = []
    for method, (kind, unit) in _KINDS_AND_UNITS.items():
        sigma = _stated_sigma(method).fill_null(DEFAULT_SIGMAS[method])
        parts.append(_readings(rows, method, kind, pl.col(method) * unit, sigma * unit))
    parts.append(_strengths(rows, ledger, causal, path_loss))
    readings = pl.concat(parts)
    is_sound = pl.col("value").is_finite() & pl.col("sigma").is_finite() & (pl.col("sigma") > 0)
    ledger.dropped(_SOURCE, readings.select((~is_sound).sum()).item(), "readings that are not finite")
    is_whole = (pl.col("kind") != RANGE_DIFFERENCE) | (pl.col("reference") != pl.col("other")).fill_null(False)
    lacking = readings.select((~is_whole).sum()).item()
    ledger.dropped(_SOURCE, lacking, "time differences with no second end: name it in a `reference` column")
    return readings.filter(is_sound & is_whole).sort("time", "row", "method")


def _completed(ranges: pl.DataFrame) -> pl.DataFrame:
    """With every optional column, and a number for each row."""
    absent = [name for name in RANGES.columns if name not in ranges.columns]
    nulls = [pl.lit(None, pl.String if name == "reference" else pl.Float64).alias(name) for name in absent]
    rows = ranges.with_columns(*nulls, row=pl.int_range(pl.len()))
    return rows.with_columns(received=pl.max_horizontal("time", "received"))


def _stated_sigma(method: str) -> pl.Expr:
    sigma = pl.col(f"sigma_{method}")
    return pl.when(sigma.is_finite() & (sigma > 0)).then(sigma)


def _readings(rows: pl.DataFrame, method: str, kind: int, value: pl.Expr, sigma: pl.Expr) -> pl.DataFrame:
    scattered = pl.col("rss_dbm") - pl.col("first_path_dbm")
    columns = {
        "reference": pl.col("reference") if kind == RANGE_DIFFERENCE else pl.lit(None, pl.String),
        "time": pl.col("time"),
        "received": pl.col("received"),
        "kind": pl.lit(kind, pl.Int8),
        "value": value,
        "sigma": sigma,
        "stated": _stated_sigma(method).is_not_null(),
        "method": pl.lit(method, METHODS),
        "scattered_db": pl.when(scattered.is_finite()).then(scattered),
    }
    return rows.lazy().filter(pl.col(method).is_not_null()).select("row", "vehicle", "other", **columns).collect()


def _strengths(rows: pl.DataFrame, ledger: Ledger, causal: bool, path_loss: PathLoss | None) -> pl.DataFrame:
    rows = rows.filter(pl.col("rss_dbm").is_not_null())
    known_from, models = (np.array([-np.inf]), [path_loss]) if path_loss else _fitted(rows, ledger, causal)
    figures = [(m.dbm_at_1m, m.log_range_per_db, m.shadowing_db) if m else (None,) * 3 for m in [None, *models]]
    in_force = np.searchsorted(known_from, rows["received"].to_numpy(), side="right")
    modelled = rows.hstack(pl.DataFrame(figures, _MODEL, orient="row")[in_force]).drop_nulls("dbm_at_1m")
    ledger.dropped(
        _SOURCE,
        len(rows) - len(modelled),
        f"signal strengths with no path-loss model, whose fit needs {FEWEST_PAIRS} {'earlier ' if causal else ''}rows "
        "that also have a range, with power falling over distance (--path-loss DBM_AT_1M,EXPONENT gives one)",
    )
    value = (pl.col("dbm_at_1m") - pl.col("rss_dbm")) * pl.col("log_range_per_db")
    sigma = _stated_sigma("rss_dbm").fill_null(pl.col("shadowing_db")) * pl.col("log_range_per_db")
    plausible = modelled.filter(value.abs() < _LONGEST_LOG_RANGE)
    ledger.dropped(_SOURCE, len(modelled) - len(plausible), "signal strengths that no distance would explain")
    return _readings(plausible, "rss_dbm", LOG_RANGE, value, sigma)


def _fitted(rows: pl.DataFrame, ledger: Ledger, causal: bool) -> tuple[Floats, Sequence[PathLoss | None]]:
    """Models, each with the time from which it applies."""
    pairs = rows.select(pl.coalesce("range_m", pl.col("toa_s") * SPEED_OF_LIGHT_MPS), "rss_dbm", "received")
    pairs = pairs.filter(pl.all_horizontal(pl.all().is_finite()), pl.col("range_m") > 0)
    range_m, rss_dbm, received = (column.to_numpy() for column in pairs)
    if causal:
        known_from, models = fitted_as_received(range_m, rss_dbm, received)
    else:
        known_from, models = np.array([-np.inf]), [PathLoss.fit(range_m, rss_dbm)]
    if models and (last := models[-1]):
        fitted = f"{last.dbm_at_1m:.1f} dBm at 1 m with exponent {last.exponent:.2f}"
        ledger.assumed(_SOURCE, f"a path loss fitted to the ranges, {fitted} (--path-loss gives another)")
    return known_from, models
