"""Reads the names of vehicles and anchors, which are text however a table stores them."""

from collections.abc import Mapping

import polars as pl

from lanefix.formats.tabular.numbers import as_text

ID_COLUMNS = ("vehicle", "other", "reference", "anchor")
# One blank among whole numbers makes pandas write them all like 6.0.
FLOAT_ID = r"(0|[1-9]\d*)[.,]0"


def as_ids(cells: pl.Series) -> pl.Series:
    """A leading apostrophe keeps spreadsheets from running an id as a formula, and ="007" keeps its zeros."""
    return as_text(cells).str.replace(r"""^'([=+\-@])|^="(.*)"$""", "${1}${2}")


def link_ids(cells: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """The ids in a table of ranges or anchors, which have to equal those in other tables.

    A blank `other` or `anchor` is "", so that null marks the rows of another kind where sheets are stacked.
    """
    ids = {name: as_ids(cells[name]).str.replace(f"^{FLOAT_ID}$", "${1}") for name in ID_COLUMNS if name in cells}
    return ids | {name: ids[name].fill_null("") for name in ("other", "anchor") if name in ids}
