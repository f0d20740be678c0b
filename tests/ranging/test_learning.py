import json

import numpy as np
import polars as pl
import pytest
from scipy.optimize import approx_fprime

from lanefix import InputError
from lanefix.core.ledger import Ledger
from lanefix.ranging.learning.perceptron import Perceptron
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.learning.scenes import simulate_scenes
from lanefix.ranging.learning.training import train_policy
from lanefix.ranging.path_loss import PathLoss
from lanefix.ranging.readings import link_readings


@pytest.fixture(scope="module")
def policy():
    random = np.random.default_rng(0)
    return train_policy(simulate_scenes(3000, random).episodes, random, steps=150)


def epoch(time, links=6, **more):
    """The first link is 12 m too long."""
    true = np.linspace(20, 60, links)
    columns = {"other": list("abcdef")[:links], "range_m": true + 12 * (true == 20), "rss_dbm": -20 * np.log10(true)}
    return pl.DataFrame({"vehicle": "car", "time": time} | columns | more)


def passed_over(policy, *epochs, known=True):
    readings = link_readings(pl.concat(epochs, how="diagonal"), Ledger(), True, PathLoss(0, 2))
    residual = np.where((readings["other"] == "a") & (readings["method"] == "range_m"), 40.0, 0.0)
    chosen = policy.chosen(readings, residual if known else residual * np.nan)
    return readings.filter(~chosen).select("time", "other", "method").rows()


def test_the_gradient_is_that_of_finite_differences():
    random = np.random.default_rng(0)
    network = Perceptron(*(random.normal(size=shape) for shape in ((4, 5), 5, (5, 3), 3)))
    features, worth = random.normal(size=(7, 4)), random.normal(size=(7, 3))
    for name, slope in network.gradient(features, worth)._asdict().items():

        def objective(flat, name=name, shape=slope.shape):
            return (network._replace(**{name: flat.reshape(shape)}).scores(features) * worth).sum()

        assert slope.ravel() == pytest.approx(approx_fprime(getattr(network, name).ravel(), objective), abs=1e-4)


def test_a_long_range_gives_way_to_signal_strength_and_bearings_stay(policy):
    expected = [(0, "a", "range_m"), *((0, other, "rss_dbm") for other in "bcdef")]
    assert passed_over(policy, epoch(0.0, bearing_deg=10.0)) == expected


def test_it_has_no_say_without_a_choice_a_residual_or_three_links(policy):
    assert passed_over(policy, epoch(0.0).drop("rss_dbm"), epoch(1.0, links=2)) == []
    assert passed_over(policy, epoch(0.0), known=False) == []
    assert passed_over(policy, epoch(0.0).clear()) == []


def test_other_epochs_and_unseen_features_change_nothing(policy):
    together = passed_over(policy, epoch(0.0, first_path_dbm=-90.0), epoch(1.0, 4), epoch(2.0, vehicle="van"))
    assert [row for row in together if row[0] == 0] == passed_over(policy, epoch(0.0))


def test_a_policy_survives_its_file(policy, tmp_path):
    (tmp_path / "policy.json").write_text(policy.to_json())
    assert all(map(np.array_equal, Policy.load(tmp_path / "policy.json").network, policy.network))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (b'{"format":', "not JSON at line 1, column 11"),
        (b"\x80\x04\x95", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b" " * 1_100_000, "over 1 MiB"),
        (b"[]", "not a ranging policy"),
        ({"version": 2}, "has version 2"),
        ({"features": []}, "other features"),
        ({"output_biases": [0, 1]}, "do not make one network"),
        ({"output_biases": [0, 1, np.nan]}, "`output_biases`"),
        ({"hidden_weights": [[1], "x"]}, "`hidden_weights`"),
        ({"hidden_biases": None}, "`hidden_biases` is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained(policy, tmp_path, damage, cause):
    content = damage if isinstance(damage, bytes) else json.dumps(json.loads(policy.to_json()) | damage).encode()
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.json: .*{cause}.*lanefix train ranging"):
        Policy.load(tmp_path / "bad.json")


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"none\.json: cannot be read"):
        Policy.load(tmp_path / "none.json")
