"""Gives latitude and longitude a cell each, where a table joins them or keeps the hemisphere apart."""

import re
from collections.abc import Mapping

import polars as pl

from lanefix.formats.reading import Source
from lanefix.formats.tabular.headers import has_motion, has_position
from lanefix.formats.tabular.numbers import as_text

_PAIR = (
    r"^(?:SRID=4326;)?[^\d+-]*?([NS]?\s*[-+]?\d+(?:\.\d+|,\d{3,})[°\s]*[NS]?)"
    r"[,;/\s]+([EW]?\s*[-+]?\d+[.,]\d+[°\s]*[EW]?)"
)
_PAIR_WITH_MINUTES = r"^(\d+\s*[°º][^NS]*[NS])[,;/\s]*(\d+\s*[°º][^EW]*[EW])$"


def coordinate_cells(cells: Mapping[str, pl.Series], source: Source) -> dict[str, pl.Series]:
    """The cells that replace or add to those of the table."""
    if "lat_lon" in cells and not has_position(cells.keys() - {"lat_lon"}):
        text = as_text(cells["lat_lon"])
        pattern = _PAIR_WITH_MINUTES if text.str.contains(_PAIR_WITH_MINUTES).any() else _PAIR
        first, second = (text.str.extract(pattern, group) for group in (1, 2))
        if first.null_count() == len(first) and has_motion(cells):
            return {}
        return {"lat": second, "lon": first} if _lon_is_first(text, source) else {"lat": first, "lon": second}
    return {
        name: as_text(cells[name]) + as_text(cells[f"{name[:3]}_hemisphere"]).str.head(1).fill_null("")
        for name in ("lat", "lon", "lat_ddmm", "lon_ddmm")
        if name in cells and f"{name[:3]}_hemisphere" in cells
    }


def _lon_is_first(pairs: pl.Series, source: Source) -> bool:
    if pairs.str.contains(r"(?i)point").any():  # Well-known text and GeoJSON.
        return True
    if named := re.search(r"(lon|lng).*lat|lat.*(?:lon|lng)", pairs.name, re.IGNORECASE):
        return bool(named[1])
    if pairs.str.contains(r"[NS]\b").any():
        return False
    listed = bool(pairs.str.starts_with("[").any())
    order = "longitude first, as in GeoJSON" if listed else "latitude first"
    source.ledger.assumed(source.name, f"{pairs.name!r} has {order} (a header lat_lon or lon_lat says which)")
    return listed
