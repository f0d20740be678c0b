"""The cache of prepared maps."""

import os
import subprocess
import sys

import numpy as np
import pytest
from map_files import ROAD, as_pbf, assert_same_arrays, osm, straight_road

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.roads import building, cache
from lanefix.roads.cache import prepared
from lanefix.roads.network import KEEPS_LEFT

MAP = osm({1: (0, 0), 2: (99, 0), 3: (0, 99)}, {1: ([1, 1, 2], ROAD), 2: ([1, 3], {"highway": "path"})})
OPEN_IN_A_PROCESS = """
import pathlib, sys
from lanefix.core.ledger import Ledger
from lanefix.roads.cache import prepared
network, _ = prepared(pathlib.Path(sys.argv[1]), Ledger())
print(round(network.graph.length_m.sum()), "osmium" in sys.modules)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LANEFIX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "roads.osm").write_text(MAP)
    return tmp_path / "roads.osm"


@pytest.fixture
def builds(monkeypatch):
    """The files that were read, and not found in the cache."""
    calls, read_network = [], building.read_network
    monkeypatch.setattr(building, "read_network", lambda file, *rest: calls.append(file) or read_network(file, *rest))
    return calls


def parts(path, ledger=None, **options):
    network, index = prepared(path, ledger or Ledger(), **options)
    return [*network, index]


def test_a_hit_cannot_be_told_from_a_fresh_build(path, builds):
    fresh, cached = parts(path), parts(path)
    assert builds == [path]
    assert_same_arrays(fresh, cached)
    for array in (array for part in fresh + cached for array in part):
        assert type(array) is np.ndarray
        assert (array.flags.writeable, array.flags.aligned, array.flags.c_contiguous) == (False, True, True)


def test_a_copy_is_a_hit_and_is_reported_under_its_own_name(path, builds):
    copy, expected, replayed = path.with_name("copy"), Ledger(), Ledger()
    copy.write_text(MAP)
    parts(path)
    parts(copy, replayed)
    assert builds == [path]
    building.read_network(copy, expected)
    assert list(replayed) == list(expected)
    assert {entry.action for entry in replayed} == {"dropped", "repaired", "assumed"}


def test_content_options_and_code_are_all_in_the_key(path, builds, monkeypatch):
    parts(path)
    assert prepared(path, Ledger(), "left")[0].ways.features[0] & KEEPS_LEFT
    path.write_text(straight_road(ROAD))
    assert prepared(path, Ledger())[0].ways.id.tolist() == [7]
    monkeypatch.setattr(cache, "_code_digest", lambda: "edited")
    parts(path)
    assert len(builds) == 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: bytes(len(data)),
        lambda data: data.replace(b"arrays 1", b"arrays 0"),
        lambda data: data[:20] + b"\1\0\0\0" + data[24:],
        lambda data: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:],
    ],
    ids=["emptied", "cut", "zeroed", "other version", "header's length", "one bit"],
)
def test_a_damaged_entry_is_rebuilt(path, folder, builds, damage):
    fresh = parts(path)
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert_same_arrays(parts(path), fresh)
    parts(path)
    assert len(builds) == 2


def test_a_file_that_changes_while_it_is_read_is_not_kept(path, folder, monkeypatch):
    read_network = building.read_network
    monkeypatch.setattr(building, "read_network", lambda *given: path.write_text(MAP + " ") and read_network(*given))
    parts(path)
    assert not folder.exists()


def test_an_unusable_folder_costs_only_a_warning(path, folder, caplog):
    folder.write_text("a file is in the way")
    assert_same_arrays(parts(path), parts(path, use_cache=False))
    assert "LANEFIX_CACHE" in caplog.text


def test_nothing_is_written_unless_asked(path, folder):
    parts(path, use_cache=False)
    assert not folder.exists()


def test_what_has_gone_unused_longest_makes_room(path, folder, builds, monkeypatch):
    parts(path, driving_side="left")
    parts(path, driving_side="right")
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 1.25 * sum(entry.stat().st_size for entry in folder.iterdir()))
    (folder / "draft-crashed.lanefix-roads").write_text("half")
    (folder / "notes.txt").write_text("not ours")
    for entry in folder.iterdir():
        os.utime(entry, (0, 0 if "draft" in entry.name else 1))
    parts(path, driving_side="left")
    parts(path)
    assert sorted(entry.suffix for entry in folder.iterdir()) == [".lanefix-roads", ".lanefix-roads", ".txt"]
    parts(path, driving_side="left")
    assert len(builds) == 3


def test_processes_may_prepare_one_map_at_once_and_later_ones_need_no_osmium(path, folder):
    path.write_bytes(as_pbf(MAP, path.parent))
    command = [sys.executable, "-c", OPEN_IN_A_PROCESS, path]
    racing = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0].split()[0] for process in racing] == ["99", "99"]
    assert len(list(folder.iterdir())) == 1
    assert subprocess.check_output(command, text=True).split() == ["99", "False"]


def test_bad_arguments_are_refused(path):
    with pytest.raises(InputError, match="no such file"):
        parts(path.with_name("absent.osm"))
    with pytest.raises(InputError, match="left or right"):
        parts(path, driving_side="middle")
