"""Raw measurements through the whole of positioning, under a made-up sky."""

import numpy as np
import polars as pl
import pytest
from drives import BLOCK, Drive, seconds
from polars.testing import assert_frame_equal
from skies import HOME, START, constellation, observe

import lanefix
from lanefix.core.geodesy import ecef_from_geodetic, geodetic_from_ecef, local_axes
from lanefix.core.ledger import Ledger
from lanefix.positioning import pieces
from lanefix.positioning.fleet import locate_fleet
from lanefix.positioning.settings import Settings

MODES = ["smooth", "causal"]
SKY = constellation()
EAST, NORTH, UP = np.array(local_axes(*HOME[:2]))
TIMES = np.arange(120.0)
ROUGH = 2.0  # the pseudoranges' noise


def signals(velocity=10 * EAST, times=TIMES, clock_m=0.0, noise=ROUGH):
    rng = np.random.default_rng(0)
    table = observe(SKY, times, clock_m, velocity).with_columns(vehicle=pl.lit("car"))
    return table.with_columns(
        pl.col("pseudorange_m") + rng.normal(0, noise, len(table)),
        pl.col("doppler_hz") + rng.normal(0, 0.1, len(table)),
        pl.col("carrier_cycles") + rng.normal(0, 0.02, len(table)),
    )


def locate(table, mode="smooth", more=None, **settings):
    return locate_fleet({"signals": table, **SKY, **(more or {})}, Settings(mode, **settings), Ledger(), lambda _: None)


def errors(solution, velocity=10 * EAST):
    """East, north and up, for each row."""
    table = solution.table
    found = ecef_from_geodetic(*np.radians(table.select("lat", "lon").to_numpy().T), table["height_m"].to_numpy())
    truth = ecef_from_geodetic(*HOME) + np.outer(seconds(table) - START, velocity)
    return (np.column_stack(found) - truth) @ np.array([EAST, NORTH, UP]).T


def horizontal(solution, velocity=10 * EAST):
    return np.hypot(*errors(solution, velocity)[:, :2].T)


def during(begin, end):
    return pl.col("time").is_between(START + begin - 0.5, START + end - 0.5)


def reasons(solution):
    return " ".join(entry.reason for entry in solution.ledger)


def test_each_mode_improves_on_the_one_before():
    smooth, causal, snapshot = (horizontal(locate(signals(), mode)).mean() for mode in (*MODES, "snapshot"))
    assert smooth < 0.25 and smooth < causal < snapshot / 2


def test_carrier_phase_gives_the_shape_of_the_track_to_centimetres():
    with_carrier, without = (errors(locate(t)) for t in (signals(), signals().drop("carrier_cycles")))
    jitter = [np.diff(error[:, :2], axis=0).std() for error in (with_carrier, without)]
    assert jitter[0] < 0.015 and jitter[0] < 0.7 * jitter[1]


def test_an_unflagged_slip_does_no_harm():
    slipped = pl.col("carrier_cycles") + 25.0 * ((pl.col("sat") % 3 == 0) & during(60, 999))
    assert horizontal(locate(signals().with_columns(slipped))).max() < 0.4


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("doppler", [True, False])
def test_millisecond_jumps_of_the_clock_are_survived(mode, doppler):
    clock_m = 299_792.458 * (3 - TIMES // 40)
    table = signals(clock_m=clock_m)
    solution = locate(table if doppler else table.drop("doppler_hz", "carrier_cycles"), mode)
    assert seconds(solution.table) - START == pytest.approx(TIMES, abs=1e-4)
    assert horizontal(solution)[10:].max() < 3


@pytest.mark.parametrize("mode", MODES)
def test_reflections_are_found(mode):
    reflected = (pl.col("sat") % 3 == 0) & during(30, 90)
    solution = locate(signals().with_columns(pl.col("pseudorange_m") + 40.0 * reflected), mode)
    marked = solution.signals.with_columns(time=pl.Series(seconds(solution.signals))).filter(reflected)
    assert horizontal(solution)[10:].max() < {"smooth": 1.5, "causal": 4}[mode]
    assert marked["trust"].max() < 0.1
    assert marked["residual_m"].mean() == pytest.approx(40, abs=3)


def only_three(table, begin, end):
    gps = table.filter(system="G")
    highest = gps.group_by("sat").agg(pl.col("pseudorange_m").mean()).bottom_k(3, by="pseudorange_m")["sat"]
    return table.filter(~during(begin, end) | ((pl.col("system") == "G") & pl.col("sat").is_in(highest.implode())))


@pytest.mark.parametrize("mode", MODES)
def test_three_satellites_still_help(mode):
    few, none = (locate(t, mode) for t in (only_three(signals(), 40, 80), signals().filter(~during(40, 80))))
    assert horizontal(few)[40:80].max() < 3
    assert few.table["sigma_east_m"][60] < none.table["sigma_east_m"][60] / 3
    assert (few.table["status"][60], none.table["status"][60]) == ("measured", "bridged")


def test_smoothing_reaches_back_before_the_first_solvable_epoch():
    table = only_three(signals(), 0, 15)
    assert [len(locate(table, mode).table) for mode in (*MODES, "snapshot")] == [120, 105, 105]
    assert horizontal(locate(table)).max() < 3


def test_a_known_height_lets_three_satellites_make_a_snapshot():
    solution = locate(only_three(signals(0 * EAST, noise=0.0), 0, 999), "snapshot", height_m=HOME[2])
    assert solution.table["satellites"].to_list() == [3] * 120
    assert horizontal(solution, 0 * EAST).max() < 0.1


@pytest.mark.parametrize("mode", MODES)
def test_a_steep_road_is_followed(mode):
    velocity = 15 * NORTH + 1.8 * UP
    assert np.abs(errors(locate(signals(velocity), mode), velocity))[15:].max() < 2.5


def test_a_filter_that_is_lost_finds_its_way_back():
    elsewhere = (HOME[0] + 3e-4, *HOME[1:])  # two kilometres
    wrong = observe(SKY, TIMES[:30], 0.0, 10 * EAST, home=elsewhere).with_columns(vehicle=pl.lit("car"))
    error = horizontal(locate(pl.concat([wrong, signals().filter(during(30, 999))]), "causal"))
    assert error[20] > 1800 and error[50:].max() < 3


def test_a_causal_row_uses_no_later_epoch():
    early, whole = (locate(t, "causal").table for t in (signals().filter(during(0, 50)), signals()))
    assert_frame_equal(early, whole.head(50), rel_tol=0, abs_tol=1e-9)


@pytest.mark.parametrize("mode", MODES)
def test_odometry_joins_the_ranges(mode):
    time = START + np.arange(0, 119, 0.2)
    odometry = pl.DataFrame({"vehicle": "car", "time": time, "speed_mps": 10.2, "yaw_rate_radps": 0.003})
    solution = locate(signals().filter(~during(70, 100)), mode, {"odometry": odometry})
    assert solution.trips["odometer_scale"].item() == pytest.approx(1.02, abs=0.002)
    assert solution.trips["gyro_bias_radps"].item() == pytest.approx(0.003, abs=3e-4)
    assert horizontal(solution)[10:].max() < 3


def own_fixes(times):
    lat, lon, _ = geodetic_from_ecef(*(ecef_from_geodetic(*HOME) + np.outer(times, 10 * EAST) + 5 * NORTH).T)
    return {
        "fixes": pl.DataFrame({"vehicle": "car", "time": START + times, "lat": np.degrees(lat), "lon": np.degrees(lon)})
    }


def test_a_receivers_fixes_do_not_count_beside_its_raw_measurements():
    both = locate(signals(), more=own_fixes(TIMES))
    assert_frame_equal(both.table, locate(signals()).table)
    assert "own fixes" in reasons(both)


@pytest.mark.parametrize(
    ("more", "cause"),
    [(own_fixes(np.arange(600.0)), "cover"), (own_fixes(TIMES) | {"kepler": SKY["kepler"][:0]}, "orbits")],
)
def test_the_fixes_are_used_where_the_raw_measurements_do_not_serve(more, cause):
    solution = locate(signals(), more=more)
    assert solution.signals is None and len(solution.table) == len(more["fixes"])
    assert cause in reasons(solution)


def test_missing_orbits_are_named():
    with pytest.raises(lanefix.InputError, match=r"no GPS orbits for 2021-05-17.*BRDC"):
        locate(signals(), more={"kepler": SKY["kepler"][:0]})


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("source", ["fixes", "fixes and odometry", "ranges"])
def test_a_long_trip_in_pieces_is_much_the_same(mode, source, monkeypatch):
    if source == "ranges":
        table = signals(times=np.arange(0, 1500.0, 2))
    else:
        drive = Drive(BLOCK * 24)
        inputs = [drive.fixes(columns=("height_m",)), drive.odometry(2.0)][: 1 + ("odometry" in source)]

    def solve():
        return locate(table, mode) if source == "ranges" else lanefix.locate(inputs, mode)

    whole = solve()
    for name, value in (("PIECE_READINGS", 500), ("OVERLAP_S", 400.0), ("_SHORTEST_PIECE_S", 450.0)):
        monkeypatch.setattr(pieces, name, value)
    pieced = solve()
    apart = np.abs(pieced.table["lat"] - whole.table["lat"]).to_numpy() * 111_200
    assert 0 < apart.max() < 0.5
    assert pieced.table["time"].equals(whole.table["time"]) and pieced.fixes.equals(whole.fixes)
    assert pieced.trips["distance_m"].item() == pytest.approx(whole.trips["distance_m"].item(), rel=1e-3)
