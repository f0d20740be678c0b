"""Reads GPX 1.0 and 1.1 tracks.

The text is cut at the points' tags and searched with Polars, not parsed into a tree. That is several times faster,
expands no entities, and keeps every whole point of a file that an XML parser would refuse.
"""

import html
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.tables import FIXES
from lanefix.formats.device_fixes import no_fix, no_times
from lanefix.formats.device_text import HEAD_BYTES, head
from lanefix.formats.limits import MAX_NESTING
from lanefix.formats.reading import Reader, Source
from lanefix.formats.tabular.columns import interpret
from lanefix.formats.tabular.numbers import parse_numbers
from lanefix.formats.text import utf8_lines

_POINTS = ("trkpt", "rtept", "wpt")  # The first of these kinds is the drive, of those with times if they are needed.
_LINES = ("trk", "rte")
# The elements of a point that are read, under any prefix: GPX's own, common extensions, and those that Lanefix writes.
_ELEMENTS = (
    *("time", "ele", "geoidheight", "fix", "src", "speed", "course"),
    *("bearing", "heading", "accuracy", "hacc", "vacc"),
    *("trip", "corr_en", "lane", "lane_probability", *FIXES.may_have),
)
_NAMES = ("vehicle", "name")  # Of a track. The second counts only where the user maps it to the first.

_ROOT = re.compile(rb"<(\w{1,40}:|)gpx[\s>]")
_COMMENT_OR_CDATA = re.compile(rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_CUT_MARK = "\0"  # Decoded text has none.
_BYTES_AT_ONCE = 1 << 22


def recognises(data: bytes) -> bool:
    start = head(data)
    return start.startswith(b"<") and bool(_ROOT.search(start))


def read(source: Source) -> pl.DataFrame:
    drive = _drive(source, _points(source))
    cells = {column.name: column for column in drive if column.null_count() < drive.height}
    if "lat" not in cells or "lon" not in cells:
        raise no_fix(source)
    with_comma = cells["lat"].str.contains(",", literal=True) | cells["lon"].str.contains(",", literal=True)
    source.ledger.repaired(source.name, int(with_comma.sum()), "points written with a decimal comma")
    if "ele" in cells and "geoidheight" in cells:
        elevation, geoid = (_metres(cells.pop(name)) for name in ("ele", "geoidheight"))
        cells["height_m"] = elevation + geoid.fill_null(strategy="forward").fill_null(strategy="backward")
    if "heading" in cells:  # Phone loggers mean the direction of travel.
        cells.setdefault("course", cells.pop("heading"))
    for name in cells.keys() & _NAMES:
        cells[name] = cells[name].replace({text: html.unescape(text) for text in cells[name].drop_nulls().unique()})
    return interpret(pl.DataFrame(cells), source)


def _drive(source: Source, points: pl.DataFrame) -> pl.DataFrame:
    if points.is_empty():
        raise no_fix(source)
    timed_kinds = points.drop_nulls("time")["kind"].unique() if "time" in points else ()
    kinds = timed_kinds if source.needs_times else points["kind"].unique()
    kind = next((kind for kind in _POINTS if kind in kinds), None)
    if kind is None:
        raise no_times(source)
    drive = points.filter(kind=kind).drop("kind")
    source.ledger.dropped(source.name, points.height - drive.height, "waypoints and route points beside the track")
    return drive.drop("line") if kind in timed_kinds else drive.with_columns(trip="line").drop("line")


def _metres(cells: pl.Series) -> pl.Series:
    return parse_numbers(cells.str.replace(",", ".", literal=True), "length")[0]


def _points(source: Source) -> pl.DataFrame:
    """A row of text cells for each whole point."""
    # Tags and numbers are ASCII, so the encoding of a track's name need not be known.
    is_narrow = _ROOT.search(source.data, 0, HEAD_BYTES) and not source.options.encoding
    text = source.data.replace(b"\0", b"") if is_narrow else utf8_lines(source)
    text = _COMMENT_OR_CDATA.sub(lambda found: (found[1] or b"").replace(b"<", b"&lt;"), text)
    if b"<!ENTITY" in text:
        raise InputError(f"{source.name}: declares an XML entity, which GPX never needs. Remove the DOCTYPE.")
    _check_nesting(source, text)
    prefix = root[1].decode() if (root := _ROOT.search(text)) else ""
    pieces = pl.concat((_cells(stretch, prefix) for stretch in _stretches(text, prefix)), how="diagonal")

    # What names a track holds for the points up to the next track.
    is_track = pl.col("kind").is_in(_LINES)
    names = (pl.when(is_track).then(pl.col(name).fill_null("")).forward_fill().replace("", None) for name in _NAMES)
    points = pieces.with_columns(names, line=is_track.cum_sum()).filter(~is_track)
    whole = points.filter("whole").drop("whole")
    source.ledger.dropped(source.name, points.height - whole.height, "points cut short")
    if f"</{prefix}gpx".encode() not in text[-1000:]:
        source.ledger.assumed(source.name, "the file was cut off, and the points before the cut are sound")
    return whole


def _check_nesting(source: Source, text: bytes) -> None:
    data = np.frombuffer(text, dtype=np.uint8)
    tag_ends = np.flatnonzero(data == ord(">"))
    tag_starts = np.flatnonzero(data[: tag_ends.max(initial=0)] == ord("<"))
    first, last = data[tag_starts + 1], data[tag_ends[np.searchsorted(tag_ends, tag_starts)] - 1]
    closes, is_empty = first == ord("/"), (last == ord("/")) | (first == ord("?")) | (first == ord("!"))
    if np.cumsum(np.where(closes, -1, ~is_empty)).max(initial=0) > MAX_NESTING:
        raise InputError(f"{source.name}: XML nested over {MAX_NESTING} levels deep. Export it again.")


def _stretches(text: bytes, prefix: str) -> Iterator[str]:
    """The text in parts that split no point, to bound the memory that searching takes."""
    start = 0
    while (end := text.find(f"<{prefix}trkpt".encode(), start + _BYTES_AT_ONCE)) >= 0:
        yield text[start:end].decode(errors="replace")
        start = end
    yield text[start:].decode(errors="replace")


def _cells(text: str, prefix: str) -> pl.DataFrame:
    """A row for the start of each point or track, with what it holds up to the next such start or end."""
    cuts = {
        f"<{slash}{prefix}{kind}{after}": f"{_CUT_MARK}{slash}{kind} {after}"
        for kind in (*_POINTS, *_LINES)
        for slash in ("", "/")
        for after in " \t\r\n>"
    }
    whole_text = pl.Series("piece", [text])
    present = [name for name in _ELEMENTS if whole_text.str.contains(_element(name))[0]]
    pieces = whole_text.str.replace_many(cuts).str.split(_CUT_MARK).explode().to_frame().slice(1)

    piece = pl.col("piece")
    starts = pieces.with_columns(closed=piece.shift(-1, fill_value="").str.contains(r"^/\w*pt "))
    return starts.filter(~piece.str.starts_with("/")).select(
        kind=piece.str.head(len("trkpt")).str.replace(r"(?s) .*", ""),
        whole=pl.col("closed") | piece.str.contains(r"^[^<>]*/>"),
        **{name: piece.str.extract(_element(name)) for name in _NAMES},
        **{name: _stripped(piece.str.extract(rf"""\s{name}\s*=\s*["']([^"']*)""")) for name in ("lat", "lon")},
        **{name: _stripped(piece.str.extract(_element(name))) for name in present},
    )


def _element(name: str) -> str:
    """A pattern that captures the text of an element."""
    return rf"[<:](?i-u:{name})(?:\s[^<>]*)?>([^<]*)"


def _stripped(cell: pl.Expr) -> pl.Expr:
    return cell.str.strip_chars().replace("", None)


READER = Reader("GPX", recognises, read)
