"""Simulate the town, and write its logs, map and truth."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, get_args

from lanefix.core.errors import InputError
from lanefix.formats.output import check_destination, whole_file
from lanefix.formats.writers.tables import write_csv
from lanefix.simulation.noise import check_seed
from lanefix.simulation.osm import osm_xml
from lanefix.simulation.town import Town, build_town

Network = Literal["ideal"]


def simulate_town(output: str | PathLike[str] | None = None, *, seed: int = 1, network: Network = "ideal") -> Town:
    """Simulate five minutes of the town's traffic. The same seed gives the same town.

    Given a folder as `output`, write `logs/*.csv`, `roads.osm` and `truth.csv` there, leaving its other files alone.
    Over the "ideal" `network`, every row is known at its own time.
    """
    check_seed(seed)
    if network not in get_args(Network):
        raise InputError(f"There is no network {network!r}. Use {', '.join(get_args(Network))}.")
    town = build_town(seed)
    if output is not None:
        _write(town, Path(output))
    return town


def _write(town: Town, folder: Path) -> None:
    try:
        (folder / "logs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot make this folder ({error.strerror}). Name another.") from error

    # No file takes its name until all are written, so a failure cannot pair one seed's logs with another's truth.
    with ExitStack() as pending:

        def draft(name: str) -> BinaryIO:
            path = folder / name
            check_destination(path, inputs=(), suffixes=[path.suffix])
            return pending.enter_context(whole_file(path)).open("wb")

        tables = {f"logs/{name}.csv": log for name, log in town.logs.items()} | {"truth.csv": town.truth}
        for name, table in tables.items():
            with draft(name) as file:
                write_csv(table, file)
        with draft("roads.osm") as file:
            file.write(osm_xml(town.streets))
