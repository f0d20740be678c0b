"""Options that several verbs share, so that each is spelled one way."""

import datetime as dt
from typing import Annotated, Any, Literal

import typer

from lanefix.core.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]

Date = Annotated[
    dt.datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The day on which a log with no date begins."),
]
DayOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="Whether 03/04 is in April (dmy) or March.")]
TimeZone = Annotated[str | None, typer.Option(metavar="ZONE", help="Of times that name none: Asia/Shanghai, +08:00.")]
Crs = Annotated[str | None, typer.Option("--crs", metavar="CRS", help="If not WGS84: EPSG:32633, GCJ-02, BD-09.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, UTF-16 or cp1252.")]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="NAME=HEADER", help="Which column is which. May be repeated.")
]
VehicleFrom = Annotated[Literal["file", "folder"] | None, typer.Option(help="Make each file or folder a vehicle.")]

MAP_HELP = "Roads as .osm.pbf, .osm (Lanelet2 too) or GeoJSON lines."
PathLoss = Annotated[
    str | None, typer.Option(metavar="DBM_AT_1M,EXPONENT", help="For signal strengths that come without ranges.")
]
DrivingSide = Annotated[
    Literal["left", "right"] | None, typer.Option(help="The side that traffic keeps to, where the map does not say.")
]


def reading(date: dt.datetime | None, columns: list[str] | None, **others: str | None) -> dict[str, Any]:
    """The keywords that a job takes for reading its files."""
    for pair in columns or ():
        if "=" not in pair:
            raise InputError(f"--column {pair}: write it as NAME=HEADER, such as lat=Breite.")
    return {"date": date and date.date(), "columns": dict(pair.split("=", 1) for pair in columns or ()), **others}
