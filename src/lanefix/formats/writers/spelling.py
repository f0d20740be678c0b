"""How values are spelled in text formats, and how rows of text reach a file."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

_ROWS_AT_ONCE = 50_000  # Bounds the text held in memory.

# A billionth of a degree is 0.1 mm on the ground.
_DECIMALS = {"lat": 9, "lon": 9, "heading_deg": 3}
_USUAL_DECIMALS = 4
_LAST_PLACE = 10.0**-_USUAL_DECIMALS

_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;", "\n": "&#10;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def spelled_slices(table: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`table` a slice at a time, with its numbers rounded and its times in ISO 8601. There is always one slice."""
    spellings = [rounded(name) for name, dtype in table.schema.items() if dtype.is_float()]
    spellings += [_iso_time(table[name]) for name, dtype in table.schema.items() if dtype == pl.Datetime]
    for start in range(0, max(table.height, 1), _ROWS_AT_ONCE):
        yield table.slice(start, _ROWS_AT_ONCE).with_columns(spellings)


def write_rows(table: pl.DataFrame, file: BinaryIO, *pieces: pl.Expr) -> None:
    """Write a line a row, joining those of its `pieces` that are not null."""
    for rows in spelled_slices(table):
        lines = rows.select(pl.concat_str(pieces, ignore_nulls=True))
        lines.write_csv(file, include_header=False, quote_style="never")


def plain_decimal(name: str) -> pl.Expr:
    """A number as text with no exponent, which XML Schema's decimals forbid."""
    return pl.col(name).cast(pl.Decimal(scale=_DECIMALS.get(name, _USUAL_DECIMALS)), strict=False).cast(pl.String)


def xml_text(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.String).str.replace_many(_XML_ESCAPES).str.replace_all(_NOT_IN_XML, "\ufffd")


def rounded(name: str) -> pl.Expr:
    value = pl.col(name).round(_DECIMALS.get(name, _USUAL_DECIMALS))
    # Rounding must leave a covariance positive definite, and a heading below 360.
    if name.startswith("sigma_"):
        value = value.clip(lower_bound=_LAST_PLACE)
    elif name.startswith("corr_"):
        value = value.clip(_LAST_PLACE - 1, 1 - _LAST_PLACE)
    elif name == "heading_deg":
        value = value % 360
    return pl.when(pl.col(name).is_finite()).then(value).alias(name)


def _iso_time(times: pl.Series) -> pl.Expr:
    digits = 6 if (times.dt.microsecond() % 1000 != 0).any() else 3
    return pl.col(times.name).dt.replace_time_zone(None).dt.to_string(f"%Y-%m-%dT%H:%M:%S%.{digits}fZ")
