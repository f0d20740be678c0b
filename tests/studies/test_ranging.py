import pytest

import lanefix
from lanefix.studies.ranging import BOUND_ONLY, LEARNER, ORACLE, ROBUST


def test_the_learner_closes_half_the_gap_and_the_bound_alone_none():
    rmse_m = dict(lanefix.study("ranging", seed=2).table.select("method", "rmse_m").rows())
    assert rmse_m[ORACLE] < rmse_m[ROBUST] < rmse_m["ToA, least squares"] / 4
    assert rmse_m[LEARNER] < (rmse_m[ROBUST] + rmse_m[ORACLE]) / 2
    assert rmse_m[BOUND_ONLY] == pytest.approx(rmse_m[ROBUST], rel=0.03)
