"""What a page is made of. Every text here is plain, and the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from bokeh.models import Plot
from bokeh.models.renderers.renderer import Renderer


@dataclass(frozen=True)
class Key:
    """An entry in a legend."""

    label: str
    colour: str
    shape: Literal["line", "band", "dashes", "dot", "ring", "cross", "square", "triangle", "ellipse"]


@dataclass(frozen=True)
class Layer:
    """Marks on the map, which their key switches on and off together."""

    key: Key
    renderers: Sequence[Renderer]


@dataclass(frozen=True)
class Chart:
    """A plot under its title. Charts of time show their first renderer's value at the pointer, in `unit`."""

    title: str
    plot: Plot
    keys: Sequence[Key] = ()
    unit: str = ""
    least_height_px: int | None = None
    decimals: int = 2


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str


@dataclass(frozen=True)
class Focus:
    """A vehicle, by its place in the selector, and perhaps a span of time in Unix milliseconds."""

    vehicle: int
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Row:
    """A row with a `focus` shows it on the map when clicked."""

    cells: Sequence[str]
    focus: Focus | None = None


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, and the rest numbers."""

    headers: Sequence[str]
    rows: Sequence[Row]
    text_columns: int = 1
    caption: str = ""


Block: TypeAlias = Table | Chart


@dataclass(frozen=True)
class Section:
    """Blocks stand side by side where the window has room."""

    title: str
    lead: str
    blocks: Sequence[Block]
