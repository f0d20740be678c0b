import numpy as np
import pytest
from drives import START_S, WGS84

import lanefix

TIME = START_S + np.arange(20.0)


def eastbound(ahead=0.0, left=0.0, **columns):
    lon, lat, _ = WGS84.fwd(*np.broadcast_arrays(179.999, 10.0, 90.0, 10 * (TIME - START_S) + ahead))
    lon, lat, _ = WGS84.fwd(lon, lat, np.zeros(20), np.full(20, left))
    return {"time": TIME, "lat": lat, "lon": lon, **{name: [value] * 20 for name, value in columns.items()}}


def test_errors_along_and_across_the_track():
    score = lanefix.evaluate(eastbound(3, 4, sigma_east_m=3.0, sigma_north_m=2.0, corr_en=0.5), eastbound())
    assert (score.rmse_m, score.along_rmse_m, score.cross_rmse_m) == pytest.approx((5, 3, 4), abs=1e-3)
    assert score.errors["cross_m"].min() > 0
    assert score.median_mahalanobis_squared == pytest.approx((1 - 2 + 4) / 0.75, abs=1e-2)
    assert score.inside_95_percent == 100


def test_only_the_shared_time_is_scored():
    score = lanefix.evaluate({name: column[5:15] for name, column in eastbound().items()}, eastbound())
    assert (score.points, score.unmatched_points, score.inside_95_percent) == (10, 10, None)


def test_no_shared_time_is_an_error():
    with pytest.raises(lanefix.InputError, match="share no time"):
        lanefix.evaluate(eastbound() | {"time": TIME + 3600}, eastbound())


def test_lanes_and_their_calibration():
    estimate = eastbound() | {"lane": [None] * 2 + [1] * 18, "lane_probability": [None] * 2 + [0.95] * 10 + [0.5] * 8}
    truth = eastbound() | {"lane": [1] * 12 + [2] * 6 + [None] * 2}
    score = lanefix.evaluate(estimate, truth)
    assert score.lanes.calibration.rows() == [
        pytest.approx((0.5, 0.6, 6, 0.5, 0)),
        pytest.approx((0.9, 1, 10, 0.95, 1)),
    ]
    expected = {"points": 18, "given_percent": 1600 / 18, "right_percent": 62.5, "stated_percent": 78.125}
    expected["calibration_error_percent"] = (6 * 50 + 10 * 5) / 16
    assert {name: score.figures()[f"lane_{name}"] for name in expected} == pytest.approx(expected)
    assert lanefix.evaluate(eastbound(lane=1), truth).lanes.calibration_error_percent is None
    assert lanefix.evaluate(eastbound(), truth).lanes is None
