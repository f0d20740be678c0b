import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.constants import c
from scipy.stats import linregress

from lanefix import InputError
from lanefix.core.ledger import Ledger
from lanefix.ranging.measurements import BEARING, CLOSING_SPEED, LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.path_loss import PathLoss
from lanefix.ranging.readings import link_readings


def table(**columns):
    rows = len(next(iter(columns.values())))
    return pl.DataFrame({"vehicle": "car", "other": "mast", "time": np.arange(float(rows))} | columns)


def fading(rows, seed=0):
    random = np.random.default_rng(seed)
    range_m = random.uniform(5, 150, rows)
    return range_m, random.normal(-40 - 22 * np.log10(range_m), 3)


def test_every_method_comes_out_in_si_units():
    ranges = table(
        range_m=[10.0], bearing_deg=[90.0], doppler_hz=[100.0], toa_s=[1e-7], tdoa_s=[-1e-8], rss_dbm=[-80.0]
    ).with_columns(reference=pl.lit("pole"), sigma_toa_s=2e-9, first_path_dbm=-87.0)
    readings = link_readings(ranges, Ledger(), False, PathLoss(-40, 2))
    assert readings["kind"].to_list() == [RANGE, BEARING, CLOSING_SPEED, RANGE, RANGE_DIFFERENCE, LOG_RANGE]
    assert readings["value"].to_list() == pytest.approx([10, np.pi / 2, c / 5.89e7, c * 1e-7, -c * 1e-8, np.log(100)])
    assert readings["sigma"][[0, 3, 5]].to_list() == pytest.approx([0.3, c * 2e-9, 4 * np.log(10) / 20])
    assert readings.filter("stated")["method"].to_list() == ["toa_s"]
    assert readings["reference"].to_list() == [None] * 4 + ["pole", None]
    assert set(readings["scattered_db"]) == {7.0}


def test_rows_are_in_time_order_and_never_received_early():
    ranges = table(time=[2.0, 0.0, 1.0], received=[None, 5.0, 0.5], doppler_hz=[1.0] * 3, carrier_hz=[c, c / 2, c / 3])
    readings = link_readings(ranges, Ledger(), True)
    assert readings.select("row", "received", "value").rows() == [(1, 5.0, 2.0), (2, 1.0, 3.0), (0, 2.0, 1.0)]


def test_what_cannot_be_used_is_counted():
    ledger = Ledger()
    ranges = table(range_m=[np.inf, 5.0], tdoa_s=[1e-8, None], rss_dbm=[-70.0, -71.0])
    assert link_readings(ranges, ledger, False)["value"].to_list() == [5.0]
    assert [entry.count for entry in ledger] == [2, 1, 1]
    assert "--path-loss DBM_AT_1M,EXPONENT" in next(iter(ledger)).reason


def test_the_path_loss_fit_ignores_blocked_links():
    range_m, rss_dbm = fading(2000)
    clean = linregress(-10 * np.log10(range_m), rss_dbm)
    rss_dbm[::10] -= 40
    fitted = PathLoss.fit(range_m, rss_dbm)
    assert (fitted.exponent, fitted.dbm_at_1m) == pytest.approx((clean.slope, clean.intercept), rel=0.03)


def test_a_causal_fit_uses_only_rows_already_received():
    range_m, rss_dbm = fading(500)
    ranges = table(range_m=range_m, rss_dbm=rss_dbm, received=np.arange(500) + 40.0 * (np.arange(500) % 3))
    known = pl.col("received") <= 250
    whole, part = (link_readings(rows, Ledger(), True).drop("row") for rows in (ranges, ranges.filter(known)))
    assert LOG_RANGE in part["kind"]
    assert_frame_equal(whole.filter(known), part)


def test_real_power_is_used_only_where_it_tells_distance(recordings):
    factory, campus = (pl.read_csv(recordings / f"v2x/uwb_indoor/{n}.csv.gz") for n in ("industrial", "university"))
    assert 1.3 < PathLoss.fit(factory["range_m"].to_numpy(), factory["rss_dbm"].to_numpy()).exponent < 2
    assert PathLoss.fit(campus["true_range_m"].to_numpy(), campus["rss_dbm"].to_numpy()) is None


@pytest.mark.parametrize("text", ["", "-40", "-40,0", "a,b", "nan,2", "-40,2,3"])
def test_a_bad_path_loss_shows_a_good_one(text):
    with pytest.raises(InputError, match=r"such as -40,2\.2"):
        PathLoss.parse(text)
