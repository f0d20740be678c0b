"""The way in: any mix of files, folders and tables becomes clean tables in the vocabulary of `lanefix.core.tables`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.core.tables import ANCHORS, FIXES, NAVIGATION, ODOMETRY, PSEUDORANGES, RANGES, SIGNALS
from lanefix.formats import option_checks, rinex
from lanefix.formats.cleaning.anchors import merge_anchors
from lanefix.formats.cleaning.chronology import drop_stopped_clock, repair_epoch_times
from lanefix.formats.cleaning.kinds import split_kinds
from lanefix.formats.cleaning.links import merge_links, spelled_like
from lanefix.formats.cleaning.merging import merge
from lanefix.formats.cleaning.raw_merging import merge_measurements, merge_navigation
from lanefix.formats.cleaning.unit_checks import settle_units
from lanefix.formats.cleaning.values import blank_impossible, drop_empty_readings
from lanefix.formats.cleaning.vehicles import Part, name_vehicles
from lanefix.formats.devices import DEVICE_READERS
from lanefix.formats.files import files_in, load
from lanefix.formats.reading import NotALogError, Reader, ReadOptions, Source
from lanefix.formats.strangers import refuse_strangers
from lanefix.formats.tabular import parquet, workbook
from lanefix.formats.tabular.columns import interpret
from lanefix.formats.tabular.delimited import read_sections
from lanefix.formats.tabular.memory import PandasFrame, Table, to_polars

Input: TypeAlias = str | os.PathLike[str] | Table

# Containers have certain signatures, and may hold anything that a device reader would search for.
_READERS = (parquet.READER, workbook.READER, *DEVICE_READERS)
_POSITION_COLUMNS = (
    *("vehicle", "trip", "time", "lat", "lon", "height_m"),
    *("speed_mps", "heading_deg", "sigma_east_m", "sigma_north_m", "corr_en", "lane", "lane_probability"),
)
_TRACE_COLUMNS = (*FIXES.columns, "trip", "corr_en")
_WITHOUT_VEHICLE = (*NAVIGATION, ANCHORS.name)
_ONLY_TO_LOCATE = {ODOMETRY.name: "odometry rows", RANGES.name: "ranges", ANCHORS.name: "anchors"}


# Absurd values overflow on their way to being dropped and counted, which is no news to the user.
@np.errstate(all="ignore")
def read_inputs(inputs: Input | Sequence[Input], options: ReadOptions, ledger: Ledger) -> dict[str, pl.DataFrame]:
    """One table for each kind present, by its name in `lanefix.core.tables`.

    All but anchors and navigation tables are sorted by vehicle and time. Fixes and odometry have one row for each.
    """
    parts = _read_parts(inputs, options, ledger)
    observed = _check_values(name_vehicles([part for part in parts if part.kind not in _WITHOUT_VEHICLE]))
    tables = {schema.name: _merge_kind(observed, schema.name, schema.columns) for schema in (FIXES, ODOMETRY)}
    for schema in (SIGNALS, PSEUDORANGES):
        if own := _of_kind(observed, schema.name):
            tables[schema.name] = merge_measurements(own, schema)
    tables[RANGES.name] = merge_links(_links_of(observed))
    tables[ANCHORS.name] = merge_anchors(_of_kind(parts, ANCHORS.name))
    tables |= {kind: merge_navigation(own) for kind in NAVIGATION if (own := _of_kind(parts, kind))}
    return {name: table for name, table in tables.items() if table is not None}


@np.errstate(all="ignore")
def read_positions(given: Input, options: ReadOptions, ledger: Ledger) -> pl.DataFrame:
    """A trajectory or a truth, to compare with another. It has `vehicle` only if the input names vehicles."""
    parts = _read_parts(given, options, ledger)
    fixes = [part for part in parts if part.kind == FIXES.name]
    table = _merge_kind(_check_values(name_vehicles(fixes)), FIXES.name, _POSITION_COLUMNS)
    if table is None:
        raise InputError(f"{parts[0].source.name}: no positions. Give --column lat=HEADER --column lon=HEADER.")
    table = table.with_columns(pl.col("^(trip|lane)$").cast(pl.Int32, strict=False))
    return table if options.vehicle_from or any("vehicle" in part.table for part in fixes) else table.drop("vehicle")


@np.errstate(all="ignore")
def read_traces(
    inputs: Input | Sequence[Input], options: ReadOptions, ledger: Ledger, needs_times: bool = False
) -> list[pl.DataFrame]:
    """Fixes to match to roads. Each table is sorted by vehicle.

    All timed fixes are in one table, in order of time. Each input without times has its own, in the order written.
    """
    parts = _read_parts(inputs, options, ledger, needs_times)
    fixes = _check_values(name_vehicles(_of_kind(parts, FIXES.name)))
    if not fixes:
        is_raw = any(part.kind != ODOMETRY.name for part in parts)
        remedy = "Match the result of lanefix locate" if is_raw else "Give --column lat=HEADER --column lon=HEADER"
        raise InputError(f"{parts[0].source.name}: no position fixes. {remedy}.")
    for part in parts:
        if rows := _ONLY_TO_LOCATE.get(part.kind):
            ledger.dropped(part.source.name, len(part.table), f"{rows}, which only lanefix locate uses")
    if not needs_times:
        fixes = [replace(part, table=drop_stopped_clock(part.table, part.source)) for part in fixes]
    timed = _merge_kind([part for part in fixes if "time" in part.table], FIXES.name, _TRACE_COLUMNS)
    untimed = [part.table.sort("vehicle", maintain_order=True) for part in fixes if "time" not in part.table]
    return untimed if timed is None else [timed, *untimed]


def input_files(inputs: Input | Sequence[Input]) -> list[Path]:
    """Every file that reading `inputs` would open."""
    paths = [Path(each) for each in _listed(inputs) if isinstance(each, str | os.PathLike)]
    return [file for path in paths for file in (files_in(path) if path.is_dir() else [path])]


def _listed(inputs: Input | Sequence[Input]) -> list[Input]:
    if isinstance(inputs, str | os.PathLike | pl.DataFrame | Mapping | PandasFrame):
        return [inputs]
    return list(inputs)


def _read_parts(
    inputs: Input | Sequence[Input], options: ReadOptions, ledger: Ledger, needs_times: bool = True
) -> list[Part]:
    blank = Source("", b"", option_checks.checked(options), ledger, needs_times)
    parts: list[Part] = []
    for number, given in enumerate(_listed(inputs), 1):
        if isinstance(given, str | os.PathLike):
            read = _read_folder if Path(given).is_dir() else _read_file
            parts += read(Path(given), blank)
        elif isinstance(given, pl.DataFrame | Mapping | PandasFrame):
            source = replace(blank, name=f"table {number}")
            kinds = split_kinds(interpret(to_polars(given, source), source), source)
            parts += [Part(kind, rows, source, None) for kind, rows in kinds.items()]
        else:
            raise InputError(f"Input {number} is a {type(given).__name__}. Give a path, DataFrame or dict of arrays.")
    if not parts:
        raise InputError("No input. Name at least one log, folder or table.")
    return parts


def _read_folder(folder: Path, blank: Source) -> list[Part]:
    parts: list[Part] = []
    refusals = []
    for path in files_in(folder):
        try:
            parts += _read_file(path, blank)
        except NotALogError as refusal:
            refusals.append(str(refusal))
            blank.ledger.dropped(str(path), 1, f"file skipped: {str(refusal).removeprefix(f'{path}: ')}")
    if not parts:
        raise InputError(f"{folder}: the folder holds no logs. {refusals[0] if refusals else 'It is empty.'}")
    if all(_is_untimed(part) or part.kind == ANCHORS.name for part in parts):
        return parts
    # Beside recordings, a file without times is a plan, a map or an earlier result.
    for part in filter(_is_untimed, parts):
        blank.ledger.dropped(part.source.name, 1, "file skipped: it has no times, unlike the others in its folder")
    return [part for part in parts if not _is_untimed(part)]


def _is_untimed(part: Part) -> bool:
    return part.kind == FIXES.name and "time" not in part.table


def _read_file(path: Path, blank: Source) -> list[Part]:
    origin = replace(blank, name=str(path))  # Without the bytes, which take more memory than anything made from them.
    source = replace(origin, data=load(path, blank.ledger))
    if rinex.recognises(source.data):
        kinds = rinex.read(source)
    elif reader := next((reader for reader in _READERS if reader.recognises(source.data)), None):
        kinds = _read_with(reader, source)
    else:
        refuse_strangers(source)
        sections, own_options = read_sections(source)
        del source
        sections = [interpret(cells, replace(origin, options=own_options)) for cells in sections]
        kinds = split_kinds(pl.concat(sections, how="diagonal"), origin)
    return [Part(kind, rows, origin, path) for kind, rows in kinds.items()]


def _read_with(reader: Reader, source: Source) -> dict[str, pl.DataFrame]:
    """A log of raw measurements need not hold fixes too."""
    signals = reader.read_signals(source)
    if signals is None:
        return split_kinds(reader.read(source), source)
    try:
        return split_kinds(reader.read(source), source) | {SIGNALS.name: signals}
    except InputError as refusal:
        if not isinstance(refusal, NotALogError):
            cause = str(refusal).removeprefix(f"{source.name}: ")
            source.ledger.assumed(source.name, f"only its raw measurements are wanted, as {cause}")
        return {SIGNALS.name: signals}


def _of_kind(parts: Sequence[Part], kind: str) -> list[Part]:
    return [part for part in parts if part.kind == kind and len(part.table)]


def _links_of(parts: Sequence[Part]) -> list[Part]:
    links = _of_kind(parts, RANGES.name)
    vehicles = {name for part in parts if links for name in part.table["vehicle"].unique()}
    return [replace(part, table=spelled_like(part.table, vehicles)) for part in links]


def _check_values(parts: list[Part]) -> list[Part]:
    """Units come first, since 120 is an impossible speed only in m/s."""

    @cache
    def tracks() -> dict[tuple[str, ...], pl.DataFrame]:
        fixes = [part.table.select("vehicle", "time", "lat", "lon") for part in parts if part.kind == FIXES.name]
        return pl.concat(fixes).partition_by("vehicle", as_dict=True) if fixes else {}

    def checked(part: Part) -> pl.DataFrame:
        if part.kind == SIGNALS.name:
            return blank_impossible(repair_epoch_times(part.table, part.source), part.source)
        table = settle_units(part.table, lambda vehicle: tracks().get((vehicle,)), part.source)
        table = blank_impossible(table, part.source)
        return drop_empty_readings(table, part.source) if part.kind == ODOMETRY.name else table

    return [replace(part, table=checked(part)) for part in parts]


def _merge_kind(parts: Sequence[Part], kind: str, columns: Sequence[str]) -> pl.DataFrame | None:
    own = [(part.source, part.table) for part in _of_kind(parts, kind)]
    return merge(own, columns) if own else None
