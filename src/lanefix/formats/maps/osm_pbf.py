"""Reads OpenStreetMap's binary format.

Handing each way to Python would cost five times what decoding it does. So libosmium picks out the roads, looks up
their nodes and writes them as lines of OPL text (https://osmcode.org/opl-file-format/), which Polars takes apart.
"""

import ctypes
import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.formats.maps.content import RESTRICTION_TYPES, ROAD_KEYS, STYLE_KEY, Lines, Member, Relation, Streets, Tags
from lanefix.formats.reading import Source

_SIGNATURE = b"\n\tOSMHeader"  # After the four bytes that give the first header's length.
_OPL = "opl,add_metadata=false,locations_on_ways=true"
_FIELDS = dict.fromkeys(("id", "tags", "parts"), pl.String)  # Each starts with a letter that says what it is.
_ESCAPE = re.compile("%([0-9a-f]+)%")
_MEMBER = re.compile(r"([nwr])(-?\d+)@([^,]*)")
_KINDS = {"n": "node", "w": "way", "r": "relation"}
_WAYS_AT_ONCE = 5_000  # Bounds the memory that splitting their text takes.


def recognises(data: bytes) -> bool:
    return data.startswith(_SIGNATURE, 4)


def read(source: Source) -> Streets:
    records = _records(source)
    is_way = records["id"].str.starts_with("w")
    records = records.select(pl.all().str.slice(1)).with_columns(pl.col("id").cast(pl.Int64))
    ways = records.filter(is_way & pl.col("parts").ne(""))
    latest = ways.filter(ways["id"].is_last_distinct())
    source.ledger.dropped(source.name, ways.height - latest.height, "earlier copies of ways that appear twice")

    tags = "," + latest["tags"]
    style = tags.str.extract_all(f",{STYLE_KEY}=[^,]*").list.join("")
    styles = style.unique(maintain_order=True)
    return Streets(
        id=latest["id"].to_numpy(),
        name=_names(tags),
        style=style.cast(pl.Enum(styles)).to_physical().to_numpy().astype(np.int64),
        styles=[_tags(text) for text in styles],
        lines=_with_negative_nodes(_lines(latest["parts"]), source.data),
        restrictions=[_relation(*record) for record in records.filter(~is_way).iter_rows()],
    )


def _records(source: Source) -> pl.DataFrame:
    import osmium

    with tempfile.TemporaryDirectory(prefix="lanefix-", ignore_cleanup_errors=True) as folder:
        text = Path(folder, "roads.opl")
        try:
            _write_roads(source.data, text)
        except osmium.InvalidLocationError as error:
            raise InputError(f"{source.name}: a node is not on Earth. Are latitude and longitude swapped?") from error
        except (RuntimeError, IndexError, ValueError) as error:
            raise InputError(f"{source.name}: could not be decoded ({error}). Is it damaged or cut off?") from error
        return pl.read_csv(
            text.read_bytes(), has_header=False, separator=" ", quote_char=None, schema=_FIELDS, raise_if_empty=False
        )


def _write_roads(data: bytes, text: Path) -> None:
    """The roads and turn restrictions. Nodes get a pass of their own, since they may follow their ways."""
    import osmium

    file = osmium.io.FileBuffer(data, "pbf")
    locations = osmium.NodeLocationsForWays(osmium.index.create_map("flex_mem"))
    locations.ignore_errors()
    with osmium.io.Reader(file, osmium.osm.NODE) as nodes:
        osmium.apply(nodes, locations)

    roads = osmium.filter.KeyFilter(*ROAD_KEYS)
    roads.enable_for(osmium.osm.WAY)
    restrictions = osmium.filter.TagFilter(*(("type", kind) for kind in RESTRICTION_TYPES))
    restrictions.enable_for(osmium.osm.RELATION)
    writer = osmium.SimpleWriter(osmium.io.File(str(text), _OPL))
    try:
        with writer, osmium.io.Reader(file, osmium.osm.WAY | osmium.osm.RELATION) as reader:
            osmium.apply(reader, roads, restrictions, locations, writer)
    except Exception:
        # Destroying a writer that has failed aborts the process (pyosmium 4.4), so this one must never be.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(writer))
        raise


def _lines(parts: pl.Series) -> Lines:
    """From text such as "n1x8.5y47.1,n2xy", in which node 2 has no location."""
    first = np.append(0, np.cumsum(parts.str.count_matches("n", literal=True).to_numpy(), dtype=np.int64))
    lines = Lines(first, np.empty(first[-1], np.int64), np.empty(first[-1]), np.empty(first[-1]))
    for start in range(0, len(parts), _WAYS_AT_ONCE):
        text = parts.slice(start, _WAYS_AT_ONCE).str.join(",").item().encode()
        rows = text.translate(bytes.maketrans(b",xy", b"\n,,"), delete=b"n")
        table = pl.read_csv(rows, has_header=False, schema={"node": pl.Int64, "lon": pl.Float64, "lat": pl.Float64})
        for column in table:
            getattr(lines, column.name)[first[start] : first[start] + table.height] = column.to_numpy()
    return lines


def _with_negative_nodes(lines: Lines, data: bytes) -> Lines:
    """Editors and converters give new nodes negative ids, for which libosmium's index has no room."""
    import osmium

    negative = np.flatnonzero(lines.node < 0)
    if negative.size:
        nodes = osmium.FileProcessor(osmium.io.FileBuffer(data, "pbf"), osmium.osm.NODE)
        places = {
            node.id: (node.lon, node.lat)
            for node in nodes
            if isinstance(node, osmium.osm.Node) and node.id < 0 and node.location.valid()
        }
        found = [places.get(node, (np.nan, np.nan)) for node in lines.node[negative].tolist()]
        lines.lon[negative], lines.lat[negative] = np.transpose(found)
    return lines


def _names(tags: pl.Series) -> pl.Series:
    escaped = tags.str.extract(",name=([^,]+)").fill_null(tags.str.extract(",ref=([^,]+)")).fill_null("")
    distinct = escaped.unique()
    return escaped.replace(distinct, pl.Series([_unescaped(name) for name in distinct], dtype=pl.String))


def _relation(number: int, tags: str, members: str) -> Relation:
    parts = [Member(_KINDS[kind], int(member), role) for kind, member, role in _MEMBER.findall(members)]
    return Relation(number, _tags(tags), parts)


def _tags(text: str) -> Tags:
    pairs = (tag.partition("=") for tag in text.split(",") if tag)
    return {key: _unescaped(value) for key, _, value in pairs}


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
