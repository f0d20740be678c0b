import numpy as np
import polars as pl
import pytest
from scipy.optimize import least_squares

from lanefix import InputError
from lanefix.ranging.descent import WIDTH, Epoch, Links, cost, losses
from lanefix.ranging.measurements import BEARING, LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.multilateration import multilaterate, residuals_at

ANCHORS = np.array([[0, 0, 2], [50, 0, 6], [0, 40, 3], [45, 45, 1], [20, -30, 0], [-25, 10, 4.0]])
FIRST = ANCHORS[[0] * 5]


def lengths(place, anchors=ANCHORS):
    return np.linalg.norm(anchors - [*place, 0], axis=1)


@pytest.mark.parametrize("place", [(12, 17), (-60, 90), (49, 1), (150, -20)])
def test_each_kind_finds_the_place_with_no_guess(place):
    true = lengths(place)
    fixes = (
        multilaterate(RANGE, true, 0.3, ANCHORS),
        multilaterate(LOG_RANGE, np.log(true), 0.01, ANCHORS),
        multilaterate(RANGE_DIFFERENCE, true[1:] - true[0], 0.1, ANCHORS[1:], FIRST),
    )
    for fix in fixes:
        assert fix.position == pytest.approx(place, abs=0.01)
        assert not fix.ambiguous


def test_time_differences_agree_with_generalised_least_squares():
    arrivals = lengths((12, 17)) + np.random.default_rng(1).normal(0, 0.2, 6)
    measured, whitener = arrivals[1:] - arrivals[0], np.linalg.inv(np.linalg.cholesky(0.09 * (np.eye(5) + 1)))
    peer = least_squares(lambda place: whitener @ (lengths(place)[1:] - lengths(place)[0] - measured), [10, 10])
    fix = multilaterate(RANGE_DIFFERENCE, measured, 0.3 * np.sqrt(2), ANCHORS[1:], FIRST)
    assert fix.position == pytest.approx(peer.x, abs=1e-4)
    assert fix.covariance == pytest.approx(np.linalg.inv(peer.jac.T @ peer.jac), rel=1e-3)


def test_blocked_links_are_discounted_even_as_the_reference():
    paths = lengths((12, 17)) + np.array([15, 0, 0, 0, 0, 0])
    ranged = multilaterate(RANGE, paths, 0.3, ANCHORS)
    differenced = multilaterate(RANGE_DIFFERENCE, paths[1:] - paths[0], 0.42, ANCHORS[1:], FIRST)
    assert [*ranged.position, *differenced.position] == pytest.approx([12, 17] * 2, abs=0.05)
    assert ranged.residuals == pytest.approx([50, 0, 0, 0, 0, 0], abs=0.2)


def test_anchors_in_a_line_leave_a_mirror_image():
    line = np.array([[0, 0, 0], [30, 0.1, 0], [70, 0, 0]])
    fix = multilaterate(RANGE, lengths((20, 15), line), 0.3, line)
    assert fix.ambiguous
    assert [*fix.position, *fix.rival] == pytest.approx([20, 15, 20, -15], abs=0.2)


@pytest.mark.parametrize("rows", [[], [0], [0, 0, 0]])
def test_one_anchor_fixes_nothing(rows):
    assert multilaterate(RANGE, lengths((12, 17))[rows], 0.3, ANCHORS[rows]) is None


def test_unusable_readings_are_passed_over():
    values = lengths((12, 17)) * [1, 1, 1, np.nan, 9, 9]
    fix = multilaterate([RANGE] * 4 + [BEARING, RANGE_DIFFERENCE], values, 0.3, ANCHORS)
    assert fix.residuals == pytest.approx([0, 0, 0, np.nan, np.nan, np.nan], abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(("sigma", "anchors"), [(0.0, ANCHORS), ([1, 2], ANCHORS), (0.3, ANCHORS[:, :2])])
def test_bad_arrays_are_refused(sigma, anchors):
    with pytest.raises(InputError, match=r"[Gg]ive"):
        multilaterate(RANGE, np.ones(6), sigma, anchors)


def test_the_uncompiled_cost_is_the_sum_of_the_compiled_losses():
    links = Links(np.full(6, RANGE), lengths((12, 17)), np.full(6, 0.3), ANCHORS, ANCHORS)
    residuals = residuals_at(links, np.tile([13.0, 17.0], (6, 1)))
    assert cost(links, Epoch(0, 6, -1, WIDTH), (13.0, 17.0, 0.0)) == pytest.approx(losses(residuals).sum())


def test_real_factory_ranges_beat_least_squares(recordings):
    rows = pl.read_csv(recordings / "v2x/uwb_indoor/industrial.csv.gz").group_by("location", "anchor").median()
    errors = []
    for place in rows.sort("anchor").partition_by("location"):
        offsets = place.select(pl.col(f"anchor_{axis}_m") - pl.col(f"tag_{axis}_m") for axis in "xyz").to_numpy()
        errors.append(np.linalg.norm(multilaterate(RANGE, place["range_m"], 0.1, offsets).position))
    assert np.sqrt(np.mean(np.square(errors))) < 0.25  # least squares: 0.42
