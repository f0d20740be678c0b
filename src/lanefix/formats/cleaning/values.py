"""Checks the values that a reader gives, whatever the format: positions first, then everything optional."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats
from lanefix.core.errors import InputError
from lanefix.core.geodesy import wrap_degrees
from lanefix.core.tables import ODOMETRY
from lanefix.formats.cleaning.datums import is_projected, to_wgs84
from lanefix.formats.reading import NotALogError, Source

_TINY = 1e-9
_FASTEST_MPS = 200.0
# The lowest and highest that each value can be. Loggers write 0, -1 or 9999 for "unknown".
_POSSIBLE = {
    "height_m": (-2000.0, 9000.0),
    **dict.fromkeys(("sigma_east_m", "sigma_north_m", "sigma_up_m", "accuracy_m", "sigma_m"), (_TINY, 1e6)),
    **dict.fromkeys(("speed_mps", "vel_east_mps", "vel_north_mps"), (-_FASTEST_MPS, _FASTEST_MPS)),
    **dict.fromkeys(("course_deg", "heading_deg"), (-360.0, 360.0)),
    **dict.fromkeys(("sigma_heading_deg", "sigma_speed_mps", "sigma_yaw_rate_radps"), (_TINY, 360.0)),
    "cn0_dbhz": (_TINY, 100.0),
    "elevation_deg": (-90.0, 90.0),
    "hdop": (_TINY, 99.0),
    "corr_en": (-1.0, 1.0),
    "yaw_rate_radps": (-20.0, 20.0),
}


def drop(table: pl.DataFrame, unwanted: Flags, reason: str, source: Source) -> pl.DataFrame:
    """The table without the unwanted rows, which are entered in the ledger."""
    source.ledger.dropped(source.name, np.count_nonzero(unwanted), reason)
    return table.filter(~unwanted) if unwanted.any() else table


def clean_positions(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """The rows that have a position, as WGS84 `lat` and `lon`."""
    on_grid = "lat" not in table or "lon" not in table
    x_name, y_name = ("easting", "northing") if on_grid else ("lon", "lat")
    if "void" in table:
        table = drop(table, table["void"].fill_null(False).to_numpy(), "fixes marked invalid", source)
    x, y = table[x_name].to_numpy(), table[y_name].to_numpy()
    blank, null_island = ~(np.isfinite(x) & np.isfinite(y)), (np.abs(x) < 1e-6) & (np.abs(y) < 1e-6)
    table = drop(table, blank, "rows without a readable position", source)
    table = drop(table, null_island[~blank], "fixes at 0,0", source)
    x, y = table[x_name].to_numpy(), table[y_name].to_numpy()

    lon, lat = _in_degrees(x, y, on_grid, source) if len(table) else (x, y)
    if lon is not x or on_grid:
        table = table.with_columns(lat=pl.Series(lat), lon=pl.Series(lon))
    return drop(table, ~_on_earth(lon, lat), "positions outside the range of latitude and longitude", source)


def blank_impossible(
    table: pl.DataFrame, source: Source, limits: Mapping[str, tuple[float, float]] = _POSSIBLE
) -> pl.DataFrame:
    """Nulls the optional values that cannot be true, NaN and infinity among them."""
    blanked = []
    for name in filter(limits.__contains__, table.columns):
        lowest, highest = limits[name]
        values = table[name].to_numpy()
        possible = (values >= lowest) & (values <= highest)
        if "lat" in table and name in ("speed_mps", "course_deg"):
            possible &= values != -1  # What phones write for "unknown".
        if len(values) - np.count_nonzero(possible) > table[name].null_count():
            count = np.count_nonzero(~possible & ~np.isnan(values))
            source.ledger.repaired(source.name, count, f"impossible values of {name}, left blank")
            blanked.append(pl.Series(name, np.where(possible, values, np.nan), nan_to_null=True))
    return table.with_columns(blanked) if blanked else table


def drop_empty_readings(odometry: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Drops the rows that have neither a speed nor a yaw rate left."""
    blanks = [odometry[name].is_null().to_numpy() for name in ODOMETRY.needs_one_of if name in odometry]
    return drop(odometry, np.logical_and.reduce(blanks), "rows without a possible speed or yaw rate", source)


def _on_earth(lon: Floats, lat: Floats) -> Flags:
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180)


def _mostly(flags: Flags) -> bool:
    return bool(2 * np.count_nonzero(flags) > len(flags))


def _in_degrees(x: Floats, y: Floats, on_grid: bool, source: Source) -> tuple[Floats, Floats]:
    crs, first = source.options.crs, f"{y[0]:.10g}, {x[0]:.10g}"
    if on_grid and crs is None:
        raise NotALogError(
            f"{source.name}: positions are projected or local coordinates, not latitude and longitude. Name their "
            "system with --crs, like EPSG:32632 for UTM zone 32N, or EPSG:4326 if x and y are degrees."
        )
    if not on_grid and _mostly((np.abs(y) > 90) & _on_earth(y, x)):
        source.ledger.repaired(source.name, len(x), "positions with latitude and longitude swapped, swapped back")
        x, y = y, x
    past_180 = (x > 180) & (x <= 360)
    if not on_grid and past_180.any() and _mostly((x > 170) & (x <= 360)):
        source.ledger.repaired(source.name, np.count_nonzero(past_180), "longitudes from 0 to 360, wrapped")
        x = np.where(past_180, wrap_degrees(x), x)

    # A grid named for one file must not move the degrees in the others.
    if crs is not None and (on_grid or not is_projected(crs) or not _mostly(_on_earth(x, y))):
        x, y = to_wgs84(x, y, crs)
    if not _mostly(_on_earth(x, y)) and (len(x) > 2 or not _on_earth(x, y).any()):
        raise InputError(
            f"{source.name}: positions such as {first} are not {f'in {crs}' if crs else 'latitude and longitude'}. "
            "Name their grid with --crs, or their unit, as in --column lat_e7=HEADER or --column lat_ddmm=HEADER."
        )
    return x, y
