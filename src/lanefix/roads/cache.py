"""Keeps prepared maps on disk.

An entry is named after all that went into it, so it is never stale. It appears by a rename, so no process sees half
of one, and two that prepare the same map at once need no lock: they write the same bytes.
"""

import hashlib
import itertools
import logging
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

import platformdirs

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.limits import MAX_FILE_BYTES
from lanefix.roads.array_file import DamagedFileError, map_arrays, write_arrays
from lanefix.roads.matching.index import Index, build_index
from lanefix.roads.network import Borders, Geometry, Graph, Network, Ways

MAX_CACHE_BYTES = 2 << 30

_SUFFIX = ".lanefix-roads"
_PREPARING_PACKAGES = ("core", "formats", "roads")

_log = logging.getLogger("lanefix")


def prepared(
    path: Path, ledger: Ledger, driving_side: Literal["left", "right"] | None = None, use_cache: bool = True
) -> tuple[Network, Index]:
    """A map's network and its index. The read-only arrays and the ledger's entries are the same, cached or not."""
    if driving_side not in (None, "left", "right"):
        raise InputError(f"--driving-side {driving_side}: no such side. Give left or right.")
    entry = _entry_for(path, driving_side) if use_cache else None
    if entry and (found := _fetch(entry, path, ledger)):
        return found

    from lanefix.roads.building import read_network  # A cache hit has no need of the readers.

    account = Ledger()
    network = read_network(path, account, driving_side)
    index = build_index(network)
    for array in index:
        array.setflags(write=False)
    notes = [(note.action, note.reason, note.count) for note in account]
    _replay(notes, path, ledger)
    if entry and entry == _entry_for(path, driving_side):  # The file may have changed while it was read.
        _store(entry, network, index, notes)
    return network, index


def cache_folder() -> Path:
    return Path(os.environ.get("LANEFIX_CACHE") or platformdirs.user_cache_path("lanefix", appauthor=False))


def _entry_for(path: Path, driving_side: str | None) -> Path | None:
    """None for a pipe, which can be read only once, and for a file that the reader is going to refuse."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            digest.update(f"{driving_side} {_code_digest()}".encode())
            return cache_folder() / f"{digest.hexdigest()[:40]}{_SUFFIX}"
    return None


@cache
def _code_digest() -> str:
    root = Path(__file__).parents[1]
    files = sorted(file for package in _PREPARING_PACKAGES for file in (root / package).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _fetch(entry: Path, path: Path, ledger: Ledger) -> tuple[Network, Index] | None:
    try:
        arrays, notes = map_arrays(entry)
    except (OSError, DamagedFileError):
        return None
    with suppress(OSError):
        os.utime(entry)  # Marks it as used.
    _replay(notes, path, ledger)
    remaining = iter(arrays)
    parts: list[Any] = [
        part(*itertools.islice(remaining, len(part._fields))) for part in (Geometry, Graph, Ways, Borders, Index)
    ]
    return Network(*parts[:-1]), parts[-1]


def _store(entry: Path, network: Network, index: Index, notes: object) -> None:
    """There is no fsync: if the power fails, the checksum shows what was lost."""
    draft = entry.with_name(f"draft-{secrets.token_hex(8)}{_SUFFIX}")
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            write_arrays(file, list(itertools.chain(*network, index)), notes)
        draft.replace(entry)
    except OSError as error:
        _log.warning(
            "%s: the prepared map cannot be kept here (%s). LANEFIX_CACHE names another folder.",
            entry.parent,
            error.strerror,
        )
        with suppress(OSError):
            draft.unlink()
    else:
        _evict(entry)


def _evict(newest: Path) -> None:
    """Removes what has gone unused the longest, which in time includes any draft that a crash left."""
    found = []
    for file in newest.parent.glob(f"*{_SUFFIX}"):
        with suppress(OSError):  # Another process may be evicting too.
            status = file.stat()
            found.append((status.st_mtime, status.st_size, file))
    total_bytes = 0
    for _, size, file in sorted(found, reverse=True):
        total_bytes += size
        if total_bytes > MAX_CACHE_BYTES and file != newest:
            with suppress(OSError):
                file.unlink()


def _replay(notes: Iterable[tuple[str, str, int]], path: Path, ledger: Ledger) -> None:
    """Under the file's present name, which is no part of the key."""
    for action, reason, count in notes:
        if action == "assumed":
            ledger.assumed(str(path), reason)
        else:
            (ledger.dropped if action == "dropped" else ledger.repaired)(str(path), count, reason)
