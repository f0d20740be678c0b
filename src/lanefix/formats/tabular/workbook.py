"""Reads xlsx workbooks."""

import io
import itertools
import re
import zipfile
import zlib
from functools import reduce

import polars as pl

from lanefix.core.errors import InputError
from lanefix.formats.limits import MAX_FILE_BYTES, MAX_SHEET_CELLS
from lanefix.formats.reading import NotALogError, Reader, Source
from lanefix.formats.tabular.columns import interpret, unitless
from lanefix.formats.tabular.header_row import SEARCHED_ROWS, find_header, zone_in_titles

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OSError)
_CHUNK_BYTES = 1 << 22
# The reference of a cell or row that has content: empty ones, which may only carry a style, close themselves.
_REFERENCE = re.compile(rb"""\sr=["']([A-Za-z]{0,7})([0-9]{1,10})["'][^<>]{0,200}(?<!/)>""")


def _read(source: Source) -> pl.DataFrame:
    """All the sheets that hold a log, as one table."""
    tables, refusals = {}, []
    for name, cells in _sheets(source).items():
        rows = ([cell or "" for cell in row] for row in cells.head(SEARCHED_ROWS).iter_rows())
        try:
            header = find_header(((number, "", row) for number, row in enumerate(rows)), source)
        except NotALogError as refusal:
            refusals.append(refusal)
            source.ledger.assumed(source.name, f"sheet {name!r} is not a log")
            continue
        named = cells.slice(header.row + 1).rename(dict(zip(cells.columns, header.names, strict=True)))
        titles = (" ".join(filter(None, row)) for row in cells.head(max(header.row, 0)).iter_rows())
        tables[name] = interpret(named, zone_in_titles(titles, source))
    if not tables:
        raise refusals[0] if refusals else NotALogError(f"{source.name}: the workbook is empty.")

    tracks = {name: table for name, table in tables.items() if _is_unnamed_track(table)}
    spans = sorted((table["time"].to_numpy().min(), table["time"].to_numpy().max()) for table in tracks.values())
    if any(later[0] < earlier[1] for earlier, later in itertools.pairwise(spans)):
        source.ledger.assumed(source.name, "each sheet is a vehicle, as their times overlap")
        tables |= {name: table.with_columns(vehicle=pl.lit(name)) for name, table in tracks.items()}
    return pl.concat(map(_keep_odometer_apart, tables.values()), how="diagonal")


def _is_unnamed_track(table: pl.DataFrame) -> bool:
    return "time" in table and "lat" in table and "vehicle" not in table and len(table) > 0


def _keep_odometer_apart(table: pl.DataFrame) -> pl.DataFrame:
    """Keeps a sheet of odometry from sharing a speed column with a sheet of fixes."""
    if "lat" in table or "easting" in table or "wheel_speed_mps" in table:
        return table
    names = {"speed_mps": "wheel_speed_mps", unitless("speed_mps"): unitless("wheel_speed_mps")}
    return table.rename(names, strict=False)


def _sheets(source: Source) -> dict[str, pl.DataFrame]:
    """Every cell as text, since titles and totals share their columns with the numbers."""
    import fastexcel

    try:
        archive = zipfile.ZipFile(io.BytesIO(source.data))
        members = archive.infolist()
        if not any(member.filename.startswith("xl/") for member in members):
            raise NotALogError(f"{source.name}: a zip archive, not a log. Unpack it and name its folder.")
        if sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise InputError(f"{source.name}: unpacks to over the limit of {MAX_FILE_BYTES:,} bytes. Save it as CSV.")
        if any(_cells_spanned(archive, member) > MAX_SHEET_CELLS for member in members):
            raise InputError(
                f"{source.name}: a sheet spans over the limit of {MAX_SHEET_CELLS:,} cells. Delete stray cells far "
                "from the table, or save it as CSV."
            )
        book = fastexcel.read_excel(source.data)
        return {name: book.load_sheet(name, header_row=None, dtypes="string").to_polars() for name in book.sheet_names}
    except (*_ZIP_ERRORS, fastexcel.FastExcelError) as error:
        raise InputError(f"{source.name}: the workbook is damaged. Export it again, or save it as CSV.") from error


def _cells_spanned(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    letters, last_row, tail = set(), 0, b""
    with archive.open(member) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            references = _REFERENCE.findall(tail + chunk)
            letters |= {column for column, _ in references}
            last_row = max([last_row, *map(int, {row for _, row in references})])
            tail = chunk[-256:]
    columns = (reduce(lambda number, letter: 26 * number + letter % 32, column, 0) for column in letters)
    return last_row * max(columns, default=0)


READER = Reader("xlsx", lambda data: data.startswith(b"PK\x03\x04"), _read)
