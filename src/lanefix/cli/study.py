"""`lanefix study`."""

from pathlib import Path
from typing import Annotated

import typer

import lanefix
from lanefix.cli import options
from lanefix.cli.printing import aligned, finish
from lanefix.studies.catalogue import Name


def study(
    name: Annotated[Name, typer.Argument(help="Which experiment.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A page with the charts (.html), or the table (.csv).")
    ] = None,
    seed: options.Seed = 1,
    as_json: options.Json = False,
) -> None:
    """Run a Monte Carlo experiment, and show its table."""
    result = lanefix.study(name, output, seed=seed)
    table = result.spelled()
    rows = aligned([table.headers, *(row.cells for row in table.rows)], table.text_columns)
    lines = [f"{result.title} (simulated)", "", *rows, "", *result.findings]
    figures = {"study": name, "seed": seed, "table": result.table.to_dicts(), "findings": list(result.findings)}
    finish(lines, figures, as_json)
