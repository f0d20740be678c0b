import numpy as np
import polars as pl
import pytest
from pyproj import Geod

from lanefix.simulation.buildings import behind_buildings

PAIR = {"one": pl.min_horizontal("vehicle", "other"), "two": pl.max_horizontal("vehicle", "other")}


def links_of(town):
    links = town.ranges.hstack(town.link_truth["true_range_m", "blocked"])
    return links.with_columns(error_m=pl.col("range_m") - pl.col("true_range_m"), **PAIR)


def test_a_quarter_of_links_are_blocked_and_read_long(any_town):
    links = links_of(any_town)
    clear, blocked = links.remove("blocked"), links.filter("blocked")
    assert 0.2 < len(blocked) / len(links) < 0.32
    assert clear["error_m"].mean() == pytest.approx(0, abs=0.06)
    assert clear["error_m"].std() == pytest.approx(0.31, abs=0.015)
    assert blocked["error_m"].median() > 2
    assert (blocked["error_m"] > 0).mean() > 0.97


def test_true_ranges_follow_from_the_published_truth_and_anchors(town):
    anchors = town.anchors.rename({"anchor": "vehicle"}).join(town.ranges.select(pl.col("time").unique()), how="cross")
    ends = pl.concat([town.truth.select(anchors.columns), anchors])
    links = town.link_truth.join(ends, on=["vehicle", "time"]).join(
        ends.rename({"vehicle": "other"}), on=["other", "time"]
    )
    assert (len(town.anchors), len(links)) == (8, len(town.ranges))
    _, _, level_m = Geod(ellps="WGS84").inv(*links["lon", "lat", "lon_right", "lat_right"].to_numpy().T)
    slant_m = np.hypot(level_m, (links["height_m"] - links["height_m_right"]).to_numpy())
    np.testing.assert_allclose(links["true_range_m"], slant_m, atol=0.005)
    assert 149 < slant_m.max() < 150.01


def test_nearly_every_pair_in_reach_is_measured_once_twice_a_second(town):
    links = links_of(town)
    assert not links.select("one", "two", "time").is_duplicated().any()
    assert links["time"].unique().sort().diff().median().total_seconds() == 0.5
    places = town.traffic.position[100:-1:5, :30]
    in_reach = np.triu(np.abs(places[:, :, None] - places[:, None]) < 150, 1).sum()
    later = pl.col("time") >= town.truth["time"].min().replace(second=10, microsecond=0)
    assert 0.95 < len(links.filter(later, pl.col("other").str.starts_with("car"))) / in_reach <= 1


def test_blockage_and_its_bias_last(town):
    links = links_of(town)
    later = links.join(links.with_columns(pl.col("time").dt.offset_by("-1s")), on=["one", "two", "time"])
    assert later.filter("blocked")["blocked_right"].mean() > 0.75
    assert later.filter("blocked", "blocked_right").select(pl.corr("error_m", "error_m_right")).item() > 0.85


def test_strength_falls_with_range_and_only_hints_at_blockage(town):
    links = links_of(town)
    unobstructed_dbm = 23 - (38.77 + 16.7 * pl.col("true_range_m").log10() + 18.2 * np.log10(5.89))
    lost = links.with_columns(db=unobstructed_dbm - pl.col("rss_dbm"))
    clear, blocked = lost.remove("blocked")["db"], lost.filter("blocked")["db"]
    assert (clear.mean(), clear.std()) == pytest.approx((0, 3.4), abs=0.3)
    assert blocked.mean() > 9
    assert (blocked < clear.quantile(0.99)).mean() > 0.1


def test_buildings_stand_on_corners_and_not_along_streets(town):
    plan = town.streets
    junction = min(plan.junctions, key=abs)
    along = plan.canyon.direction
    starts, ends = np.full(2, junction - 60 * along), junction + 60 * along * np.array([1, 1j])
    assert behind_buildings(plan, starts, ends).tolist() == [False, True]
