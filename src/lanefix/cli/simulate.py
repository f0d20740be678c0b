"""`lanefix simulate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import lanefix
from lanefix.cli import options
from lanefix.cli.printing import counted, finish

app = typer.Typer(no_args_is_help=True, help="Write simulated logs, with their truth.")


@app.command()
def town(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the logs, the map and the truth.")],
    seed: options.Seed = 1,
    network: Annotated[Literal["ideal"], typer.Option(help="ideal: each row is known at its own time.")] = "ideal",
    as_json: options.Json = False,
) -> None:
    """Five minutes of traffic in a square kilometre of streets."""
    simulated = lanefix.simulate_town(output, seed=seed, network=network)
    vehicles = simulated.truth["vehicle"].n_unique()
    figures = {"connected_vehicles": vehicles, **{f"{name}_rows": len(log) for name, log in simulated.logs.items()}}
    finish(
        [f"Wrote simulated logs of {counted(vehicles, 'vehicle')}, a map and the truth to {output}"], figures, as_json
    )
