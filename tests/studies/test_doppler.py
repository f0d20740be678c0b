import pytest

from lanefix.studies import doppler
from lanefix.studies.doppler.comparison import BIAS, CORRELATED, EXACT, NOISY, PLAIN, PUBLISHED, RAW, WHITE


@pytest.fixture(scope="module", params=[1, 2], ids="seed{}".format)
def rows(request):
    return doppler.run(request.param).table.rows_by_key(["gps_error", "estimator"], named=True, unique=True)


def test_filters_gain_twice_what_was_published(rows):
    assert rows[WHITE, RAW]["rmse_m"] == pytest.approx(10 * 2**0.5, rel=0.01)
    assert rows[WHITE, PUBLISHED]["gain_over_gps_percent"] == 35.59
    assert all(rows[WHITE, name]["gain_over_gps_percent"] > 70 for name in (PLAIN, NOISY, EXACT))


@pytest.mark.parametrize(("errors", "baseline"), [(WHITE, PLAIN), (CORRELATED, BIAS)])
def test_doppler_helps_and_the_covariance_stays_honest(rows, errors, baseline):
    assert rows[errors, EXACT]["rmse_m"] < rows[errors, NOISY]["rmse_m"] < rows[errors, baseline]["rmse_m"]
    assert [rows[errors, name]["nees"] for name in (baseline, NOISY, EXACT)] == pytest.approx([2] * 3, abs=0.3)


def test_correlated_error_fools_a_filter_with_no_bias_state(rows):
    assert rows[CORRELATED, PLAIN]["nees"] > 20
