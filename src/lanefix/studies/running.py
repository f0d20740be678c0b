"""Runs a study by its name, and writes what it found."""

from importlib import import_module
from os import PathLike
from pathlib import Path

from lanefix.core.errors import InputError
from lanefix.formats.output import check_destination, whole_file
from lanefix.formats.writers.tables import write_csv
from lanefix.report.page import render_study
from lanefix.simulation.noise import check_seed
from lanefix.studies.catalogue import NAMES, Name
from lanefix.studies.result import Study

_SUFFIXES = (".html", ".htm", ".csv")


def study(name: Name, output: str | PathLike[str] | None = None, *, seed: int = 1) -> Study:
    """Run a Monte Carlo experiment. The same seed gives the same result.

    output: where to write it too: an .html page that works with no network, or the table as .csv.
    """
    if name not in NAMES:
        raise InputError(f"There is no study {name!r}. Use {', '.join(NAMES)}.")
    check_seed(seed)
    if output is not None:
        check_destination(Path(output), (), _SUFFIXES)
    result: Study = import_module(f"lanefix.studies.{name}").run(seed)
    if output is not None:
        with whole_file(Path(output)) as draft, draft.open("wb") as file:
            if draft.suffix.lower() == ".csv":
                write_csv(result.table, file)
            else:
                command = f"lanefix study {name} --seed {seed}"
                file.write(render_study(result.title, command, result.findings, result.spelled(), result.charts))
    return result
