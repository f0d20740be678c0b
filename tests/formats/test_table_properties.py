"""Any input gives a well-formed result or an InputError."""

import contextlib

import polars as pl
import polars.selectors as cs
from formats.table_samples import START, Reading, drive, read_text
from hypothesis import example, given
from hypothesis import strategies as st

from lanefix.core.errors import InputError
from lanefix.formats.tabular.aliases import COLUMNS
from lanefix.formats.tabular.ids import ID_COLUMNS

SAMPLE = b"Report\nvehicle;Date;Time (UTC);lat;lon;Speed;yaw_rate;note\n" + b"".join(
    b'007;21.05.2025;08:14:0%d;50,310%d;9,42;40 km/h;0,1;"a;b"\n' % (n, n) for n in range(6)
)
TABLES = [
    drive(4),
    drive(4).select("time", other=pl.lit("mast"), range_m=5.0),
    drive(4).select("lat", "lon", anchor=pl.int_range(4)),
]
HEADERS = st.sampled_from([aliases.split()[0] for _, aliases in COLUMNS.values()])
CELLS = st.one_of(
    st.sampled_from(["", "-", "0", "50.3", "9,4", "1e999", "nan", "12 mph", "08:14:05", "2025-05-21", str(START)]),
    st.datetimes().map(str),
    st.floats().map(str),
    st.text(max_size=8),
)


def assert_well_formed(reading):
    for kind, table in reading.tables.items():
        keys = table.select("anchor") if kind == "anchors" else table.select("vehicle", "time")
        assert keys.equals((keys if kind == "ranges" else keys.unique()).drop_nulls().sort(keys.columns))
        assert set(table.drop(ID_COLUMNS, strict=False).dtypes) == {pl.Float64}
        assert all(column.is_finite().all() for column in table.select(cs.float()))
    assert reading.fixes is None or (reading.fixes["lat"].abs() <= 90).all(ignore_nulls=False)


@given(st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 20), st.binary(max_size=6)), max_size=6))
def test_damaged_text(tmp_path_factory, edits):
    content = SAMPLE
    for start, length, inserted in edits:
        content = content[:start] + inserted + content[start + length :]
    with contextlib.suppress(InputError):
        assert_well_formed(read_text(tmp_path_factory.getbasetemp(), content))


@given(st.sampled_from([b"", b"PAR1", b"PK\x03\x04", b"\x1f\x8b\x08", b"time,lat,lon\n"]), st.binary())
def test_any_bytes(tmp_path_factory, start, rest):
    with contextlib.suppress(InputError):
        assert_well_formed(read_text(tmp_path_factory.getbasetemp(), start + rest))


@given(st.sampled_from(TABLES), st.dictionaries(HEADERS, st.lists(CELLS, min_size=4, max_size=4), max_size=5))
@example(drive(3), {"time": ["1980-01-01 00:00:00", "2000-01-01 00:00:00", "1980-01-01 00:00:00"]})
def test_any_cells(table, columns):
    with contextlib.suppress(InputError):
        assert_well_formed(Reading(table.to_dict() | columns))


@given(
    st.lists(st.integers(0, 19), max_size=20).flatmap(lambda extra: st.permutations([*range(20), *extra])),
    st.integers(1, 19),
)
def test_order_repeats_and_splitting_change_nothing(rows, cut):
    assert Reading([drive(20)[rows[:cut]], drive(20)[rows[cut:]]]).fixes.drop("vehicle").equals(drive(20))
