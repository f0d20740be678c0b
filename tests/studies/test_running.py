import json

import polars as pl
import pytest
from typer.testing import CliRunner

import lanefix
from lanefix.cli import app


def printed(*arguments):
    done = CliRunner().invoke(app, ["study", "doppler", *map(str, arguments)])
    assert done.exit_code == 0
    return done.stdout


def test_the_command_prints_the_table_that_it_writes(tmp_path):
    title, _, headers, raw, *_ = printed("-o", tmp_path / "table.csv", "--seed", 3).splitlines()
    table = pl.read_csv(tmp_path / "table.csv")
    assert title.endswith("(simulated)")
    assert headers.split() == table.columns
    assert raw.split()[:4] == ["white", "Raw", "GPS", f"{table['rmse_m'][0]:.2f}"]


def test_a_seed_gives_the_same_table_to_python_and_as_json():
    assert json.loads(printed("--json", "--seed", 3))["table"] == lanefix.study("doppler", seed=3).table.to_dicts()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"name": "radar"}, "Use doppler"), ({"output": "chart.png"}, r"Use \.html"), ({"seed": -1}, "0 or more")],
)
def test_wrong_arguments_are_refused(arguments, message):
    with pytest.raises(lanefix.InputError, match=message):
        lanefix.study(**{"name": "doppler"} | arguments)
