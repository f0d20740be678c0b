"""Summaries for stdout; notes and progress for stderr."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace

from lanefix.core.ledger import Entry

_MOST_SOURCES_NAMED = 3
_QUIET_S, _TERMINAL_INTERVAL_S, _LOG_INTERVAL_S = 2.0, 0.2, 10.0


def _printable(text: str) -> str:
    """A name from a file must not be able to command the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def finish(lines: Iterable[str], figures: Mapping[str, object], as_json: bool, ledger: Iterable[Entry] = ()) -> None:
    """Tell what was assumed, dropped and repaired, then print the summary for people or for machines."""
    alike = defaultdict(list)
    for entry in ledger:
        alike[entry.action, entry.reason].append(entry)
    for entries in alike.values():
        if len(entries) > _MOST_SOURCES_NAMED:
            sources = f"{entries[0].source} and {len(entries) - 1:,} others"
            entries = [replace(entries[0], source=sources, count=sum(entry.count for entry in entries))]
        for entry in entries:
            say(str(entry))
    if as_json:
        print(json.dumps({**figures, "ledger": [asdict(entry) for entry in ledger]}, indent=2))
    else:
        print(*map(_printable, lines), sep="\n")


def aligned(rows: Sequence[Sequence[str]], text_columns: int) -> Iterator[str]:
    """A line for each row. The first `text_columns` are set to the left, and the numbers after them to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(f"{cell:{'<' if n < text_columns else '>'}{widths[n]}}" for n, cell in enumerate(row))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to tell the share that is done. Short work shows nothing."""
    terminal, due, shown = sys.stderr.isatty(), time.monotonic() + _QUIET_S, False

    def show(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + (_TERMINAL_INTERVAL_S if terminal else _LOG_INTERVAL_S), True
            print(f"{label}: {share:4.0%}", end="\r" if terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if terminal and shown:
            print("\x1b[K", end="", file=sys.stderr)
