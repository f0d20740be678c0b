"""`lanefix match`."""

from pathlib import Path
from typing import Annotated

import typer

import lanefix
from lanefix.cli import options
from lanefix.cli.printing import counted, finish, progress

_PARTS = {"off_map_m": "off the map", "doubtful_m": "doubtful", "wrong_way_m": "against a one-way street"}


def match(
    inputs: Annotated[list[Path], typer.Argument(help="Positions, with or without times, or folders of them.")],
    roads: Annotated[Path, typer.Option("--map", metavar="ROADS", help=options.MAP_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .geojson, .csv or .parquet file.")],
    driving_side: options.DrivingSide = None,
    vehicle_from: options.VehicleFrom = None,
    date: options.Date = None,
    day_order: options.DayOrder = None,
    time_zone: options.TimeZone = None,
    crs: options.Crs = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Find the roads that positions followed."""
    reading = options.reading(
        date, columns, day_order=day_order, time_zone=time_zone, crs=crs, encoding=encoding, vehicle_from=vehicle_from
    )
    with progress("Matching") as show:
        route = lanefix.match(inputs, roads, output=output, driving_side=driving_side, progress=show, **reading)
    figures = route.figures()
    totals = ", ".join(counted(figures[f"{noun}s"], noun) for noun in ("vehicle", "trip"))
    parts = [f"{figures[name] / 1000:,.2f} km {words}" for name, words in _PARTS.items() if figures[name]]
    lines = [
        f"{totals}, {figures['distance_m'] / 1000:,.2f} km" + (f" ({', '.join(parts)})" if parts else ""),
        f"Matched {figures['fixes'] - figures['fixes_off_map']:,} of {counted(figures['fixes'], 'fix', 'fixes')}",
        f"Wrote {counted(figures['legs'], 'leg')} to {output}",
    ]
    finish(lines, {**figures, "notice": route.notice}, as_json, route.ledger)
