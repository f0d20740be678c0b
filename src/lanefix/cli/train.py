"""`lanefix train`."""

from pathlib import Path
from typing import Annotated

import typer

import lanefix
from lanefix.cli import options
from lanefix.cli.printing import counted, finish

app = typer.Typer(no_args_is_help=True, help="Train a learnt part, and write it to a file.")


@app.command()
def ranging(
    output: Annotated[Path, typer.Option("--output", "-o", help="The policy, as .json, for locate --policy.")],
    inputs: Annotated[
        list[Path] | None, typer.Argument(help="Ranges, with anchors or fixes. With none, simulated scenes.")
    ] = None,
    height: Annotated[float | None, typer.Option(help="Of the antennas above the ellipsoid, in metres.")] = None,
    path_loss: options.PathLoss = None,
    seed: options.Seed = 1,
    date: options.Date = None,
    day_order: options.DayOrder = None,
    time_zone: options.TimeZone = None,
    crs: options.Crs = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    vehicle_from: options.VehicleFrom = None,
    as_json: options.Json = False,
) -> None:
    """Learn to choose time of arrival, time difference or signal strength for each link."""
    from lanefix.ranging.path_loss import PathLoss  # Numba is slow to import.

    reading = options.reading(
        date, columns, day_order=day_order, time_zone=time_zone, crs=crs, encoding=encoding, vehicle_from=vehicle_from
    )
    model = None if path_loss is None else PathLoss.parse(path_loss)
    trained = lanefix.train_ranging(inputs or (), output, seed=seed, height=height, path_loss=model, **reading)
    shares = ", ".join(f"{method} for {share:.0%}" for method, share in trained.shares.items())
    lines = [
        f"Learnt from {counted(trained.epochs, 'epoch' if inputs else 'simulated scene')}, and wrote {output}",
        f"Of their links, the policy takes {shares}",
    ]
    finish(lines, {"epochs": trained.epochs, "simulated": not inputs, **trained.shares}, as_json, trained.ledger)
