"""The command line: one file a verb, which parses, calls and prints."""

import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from lanefix.cli import demo, evaluate, locate, match, simulate, study, train
from lanefix.cli.printing import say
from lanefix.core.errors import InputError, LanefixError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(locate.locate)
app.command()(match.match)
app.command()(evaluate.evaluate)
app.command()(demo.demo)
app.command()(study.study)
app.add_typer(simulate.app, name="simulate")
app.add_typer(train.app, name="train")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lanefix {version('lanefix')}")
        raise typer.Exit


@app.callback()
def _lanefix(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    """Where road vehicles are, to the lane, with honest uncertainty."""


def main() -> None:
    try:
        app(prog_name="lanefix")
    except (LanefixError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        say("error: out of memory. Give fewer files at a time, or a lower --rate.")
        sys.exit(1)
    finally:
        gc.freeze()  # spares a last collection of everything that was imported
