import json

import numpy as np
import polars as pl
import pytest
from pyproj import Geod
from scipy.constants import c
from typer.testing import CliRunner

import lanefix
from lanefix.cli import app
from lanefix.core.ledger import Ledger
from lanefix.positioning.link_snapshots import tabulate_link_snapshots
from lanefix.positioning.solution import Tabulator
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.readings import link_readings

EARTH, START = Geod(ellps="WGS84"), 1.75e9
PLACES = {"A": (0, 0), "B": (80, 5), "C": (70, 70), "D": (-5, 60), "E": (40, -30)}
PLACES |= {"car": (30, 20), "van": (50, 40), "bus": (20, 45), "cab": (55, 15)}


def lon_lat(name):
    """Astride the antimeridian."""
    east, north = PLACES[name]
    return EARTH.fwd(179.9996, -17, np.degrees(np.arctan2(east, north)), np.hypot(east, north))[:2]


def placed(names, key, **more):
    lon, lat = zip(*map(lon_lat, names), strict=True)
    return pl.DataFrame({key: list(names), "lat": lat, "lon": lon} | more)


def ranges(vehicle, others, rise_m=0.0):
    metres = [np.hypot(np.hypot(*np.subtract(PLACES[vehicle], PLACES[other])), rise_m) for other in others]
    return pl.DataFrame({"vehicle": vehicle, "time": START, "other": list(others), "range_m": metres})


ANCHORS = placed("ABCDE", "anchor")


def solve(links, anchors=ANCHORS, fixes=None, **options):
    ledger, tabulator = Ledger(), Tabulator()
    tabulate_link_snapshots(link_readings(links, ledger, False), anchors, fixes, ledger, tabulator, **options)
    if not len(tabulator):
        return None, " ".join(map(str, ledger))
    table = tabulator.solution([]).table
    errors = [EARTH.inv(lon, lat, *lon_lat(name))[2] for name, lon, lat in table.select("vehicle", "lon", "lat").rows()]
    return table.with_columns(error_m=pl.Series(errors)), " ".join(map(str, ledger))


def noisy_log(epochs):
    random, log = np.random.default_rng(0), pl.concat([ranges("car", "ABCDE")] * epochs)
    true = log["range_m"].to_numpy()
    detours = (random.random(len(log)) < 0.15) * random.exponential(10, len(log))
    return log.with_columns(
        time=START + np.arange(len(log)) // 5,
        range_m=random.normal(true, 0.3) + detours,
        rss_dbm=random.normal(-40 - 20 * np.log10(true), 2),
    )


def test_a_round_of_polls_to_raised_anchors_is_one_row():
    links = ranges("car", "ABCD", rise_m=8).with_columns(time=START + np.arange(4) / 1000)
    table, _ = solve(links, ANCHORS.with_columns(height_m=108.0), height_m=100.0)
    assert table.select("error_m", "height_m").rows() == [(pytest.approx(0, abs=0.01), 100)]


def test_time_differences_alone():
    metres = pl.col("range_m")
    links = ranges("car", "ABCDE").with_columns(tdoa_s=(metres - metres.first()) / c, reference=pl.lit("A"))
    assert solve(links.drop("range_m")[1:])[0]["error_m"].item() < 0.01


def test_neighbours_with_fixes_are_uncertain_anchors_whoever_measured():
    links = pl.concat([ranges("car", ["van"]), ranges("bus", ["car"]), ranges("cab", ["car"])])
    fixes = placed(["bus", "cab", "van"], "vehicle", time=START, sigma_east_m=1.0, sigma_north_m=1.0)
    table, _ = solve(links, None, fixes)
    assert table["vehicle"].to_list() == ["bus", "cab", "car", "van"]
    assert table["error_m"].max() < 0.01
    assert 1 < table["sigma_east_m"][2] < 2


def test_a_mirror_image_is_counted_unless_a_fix_rules_it_out():
    table, notes = solve(ranges("car", "AB"))
    assert table is None
    assert "car: dropped 1: epochs whose links disagree, or fit two places" in notes
    fix = placed(["car"], "vehicle", time=START + 0.3, speed_mps=10.0, course_deg=0.0)
    table, _ = solve(ranges("car", "AB"), fixes=fix.with_columns(pl.col("lat") + 3 / 110_670))
    assert table["error_m"].item() < 0.01
    assert table["sigma_east_m"].item() < 0.5


def test_vehicles_that_each_see_too_few_anchors_are_placed_together():
    seen = {"car": ["A", "E", "van", "bus", "cab"], "van": ["C", "bus", "cab"], "bus": ["D", "cab"], "cab": ["B"]}
    table, _ = solve(pl.concat([ranges(*each) for each in seen.items()]))
    assert len(table) == 4
    assert table["error_m"].max() < 0.02


def test_nothing_but_bearings():
    table, notes = solve(ranges("car", "AB").rename({"range_m": "bearing_deg"}))
    assert table is None
    assert "dropped 2: bearings" in notes


def test_a_policy_trained_on_a_log_serves_its_snapshots(tmp_path):
    log, output = noisy_log(300), tmp_path / "policy.json"
    log.write_csv(tmp_path / "ranges.csv")
    ANCHORS.write_csv(tmp_path / "anchors.csv")
    inputs = [str(tmp_path / name) for name in ("ranges.csv", "anchors.csv")]
    summary = json.loads(CliRunner().invoke(app, ["train", "ranging", *inputs, "-o", str(output), "--json"]).stdout)
    assert summary["epochs"] == 300
    assert 0.05 < summary["rss"] < 0.3
    table, _ = solve(log, policy=Policy.load(output))
    assert len(table) > 270
    assert table["error_m"].quantile(0.9) < 0.8


def test_training_says_what_a_log_lacks():
    with pytest.raises(lanefix.InputError, match="Only 0 epochs offer a choice"):
        lanefix.train_ranging([noisy_log(60).drop("rss_dbm"), ANCHORS])
    with pytest.raises(lanefix.InputError, match="Only 0 epochs offer a choice"):
        lanefix.train_ranging([noisy_log(60), ANCHORS.with_columns(pl.col("anchor") + "2")])
    with pytest.raises(lanefix.InputError, match="needs ranges, and anchors or fixes"):
        lanefix.train_ranging(noisy_log(60))
