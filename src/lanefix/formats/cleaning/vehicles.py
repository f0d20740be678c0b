"""Gives every row a vehicle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from lanefix.core.series import repeated
from lanefix.formats.cleaning.values import drop
from lanefix.formats.files import stem
from lanefix.formats.reading import Source

_UNNAMED = "vehicle"


@dataclass(frozen=True)
class Part:
    """The rows of one kind from one input. A table in memory has no `path`."""

    kind: str
    table: pl.DataFrame
    source: Source
    path: Path | None


def fill_blank_vehicles(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """A file's own `vehicle` column without blanks, or no such column if it names nothing."""
    if "vehicle" not in table or not table["vehicle"].has_nulls():
        return table
    named = table["vehicle"].drop_nulls()
    if named.is_empty():
        return table.drop("vehicle")
    # Reports name a vehicle once, on the first of its rows.
    if named.n_unique() in (1, len(named)):
        source.ledger.repaired(source.name, len(table) - len(named), "rows without a vehicle, given the one above")
        return table.with_columns(pl.col("vehicle").forward_fill().backward_fill())
    return drop(table, table["vehicle"].is_null().to_numpy(), "rows without a vehicle", source)


def name_vehicles(parts: Sequence[Part]) -> list[Part]:
    """Inputs without a `vehicle` column are one vehicle, unless the user names each after its file or folder."""
    unnamed = [part for part in parts if "vehicle" not in part.table]
    if not unnamed:
        return list(parts)
    common = _common_name(unnamed, [part for part in parts if "vehicle" in part.table])

    def named(part: Part) -> Part:
        origin = part.source.options.vehicle_from
        if origin is None or part.path is None:
            name = common
        else:
            name = stem(part.path) if origin == "file" else part.path.absolute().parent.resolve().name
        printable = name.encode(errors="replace").decode()
        return replace(part, table=part.table.hstack([repeated(printable, len(part.table)).alias("vehicle")]))

    return [part if "vehicle" in part.table else named(part) for part in parts]


def _common_name(unnamed: Sequence[Part], named: Sequence[Part]) -> str:
    """Odometry without a name belongs to the only vehicle that the fixes name, and the other way round."""
    source = unnamed[0].source
    completes_them = not {part.kind for part in unnamed} & {part.kind for part in named}
    if named and completes_them and source.options.vehicle_from is None:
        names: set[str] = {name for part in named for name in part.table["vehicle"].unique()}
        if len(names) == 1:
            source.ledger.assumed(source.name, f"its rows belong to {min(names)!r}, the only vehicle named")
            return min(names)
    return next((stem(part.path) for part in unnamed if part.path), _UNNAMED)
