"""What a study gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lanefix.report import wording
from lanefix.report.parts import Chart, Row, Table


@dataclass(frozen=True)
class Study:
    """`table` has its columns of text first, and units in the names of the others. `findings` are sentences."""

    title: str
    table: pl.DataFrame
    findings: Sequence[str]
    charts: Sequence[Chart]

    def spelled(self) -> Table:
        """The table as people read it, on the page or in a terminal."""
        columns = [[_spelled(value, column) for value in column] for column in self.table]
        texts = self.table.dtypes.count(pl.String())
        return Table(self.table.columns, [Row(cells) for cells in zip(*columns, strict=True)], texts)


def _spelled(value: str | float | None, column: pl.Series) -> str:
    if isinstance(value, str):
        return value
    decimals = 0 if column.dtype.is_integer() else 1 if column.name.endswith("_percent") else 2
    return wording.number(value, f"z,.{decimals}f")
