"""Scores each filter on the same runs, and says what Doppler was worth."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats
from lanefix.report.charts import line_chart
from lanefix.report.parts import Chart
from lanefix.studies.doppler.filters import Tracks, exact_shifts, noisy_shifts, track
from lanefix.studies.doppler.scenario import (
    CALM_MPS,
    GPS_M,
    GPS_MPS,
    PERSISTENCE_S,
    PERSISTENT_M,
    TIMES_S,
    Runs,
    simulate,
)
from lanefix.studies.result import Study

RUNS = 500
_PUBLISHED_GAIN_PERCENT = 35.59

WHITE, CORRELATED = "white", "correlated"
RAW, PLAIN, BIAS = "Raw GPS", "Kalman filter", "Kalman filter with a bias state"
NOISY, EXACT = "Doppler IMM, neighbours on GPS", "Doppler IMM, exact neighbours"
PUBLISHED = "CV-IMM-EKF, as published"


class _Score(NamedTuple):
    rmse_m: Floats  # Over the runs, at each step.
    nees: float


def run(seed: int, runs: int = RUNS) -> Study:
    scores = {
        errors: _scores(simulate(runs, persistent_m, np.random.default_rng(seed)), persistent_m)
        for errors, persistent_m in ((WHITE, 0.0), (CORRELATED, PERSISTENT_M))
    }
    published = {"gps_error": WHITE, "estimator": PUBLISHED, "gain_over_gps_percent": _PUBLISHED_GAIN_PERCENT}
    table = pl.DataFrame([*_rows(WHITE, scores[WHITE]), published, *_rows(CORRELATED, scores[CORRELATED])])
    charts = [_chart(errors, own) for errors, own in scores.items()]
    return Study(f"Doppler from oncoming vehicles, over {runs:,} runs", table, _findings(table), charts)


def _scores(runs: Runs, persistent_m: float) -> dict[str, _Score]:
    tracks = {RAW: Tracks(runs.gps, GPS_M**2 * np.eye(2)), PLAIN: track(runs.gps, 0.0)}
    if persistent_m:
        tracks[BIAS] = track(runs.gps, persistent_m)
    without_doppler = tracks.get(BIAS, tracks[PLAIN])
    tracks[NOISY] = track(runs.gps, persistent_m, noisy_shifts(runs, without_doppler, persistent_m > 0))
    tracks[EXACT] = track(runs.gps, persistent_m, exact_shifts(runs, without_doppler))
    return {name: _score(own, runs) for name, own in tracks.items()}


def _score(tracks: Tracks, runs: Runs) -> _Score:
    miss = tracks.state.place - runs.truth.place
    axes = np.stack([miss.real, miss.imag], axis=-1)
    nees = np.einsum("...i,...ij,...j", axes, np.linalg.inv(tracks.covariance), axes)
    return _Score(np.sqrt(np.mean(np.abs(miss) ** 2, axis=0)), float(nees.mean()))


def _rows(errors: str, scores: dict[str, _Score]) -> list[dict[str, object]]:
    rmse_m = {name: float(score.rmse_m.mean()) for name, score in scores.items()}
    without_doppler_m = rmse_m.get(BIAS, rmse_m[PLAIN])
    return [
        {
            "gps_error": errors,
            "estimator": name,
            "rmse_m": rmse_m[name],
            "gain_over_gps_percent": 100 * (1 - rmse_m[name] / rmse_m[RAW]),
            "doppler_gain_percent": 100 * (1 - rmse_m[name] / without_doppler_m) if name in (NOISY, EXACT) else None,
            "nees": score.nees,
        }
        for name, score in scores.items()
    ]


def _chart(errors: str, scores: dict[str, _Score]) -> Chart:
    """The bias state comes last, so that the other filters have the same colours in both charts."""
    series = {name: scores[name].rmse_m for name in sorted(scores, key=BIAS.__eq__)}
    return line_chart(f"RMSE (m) over time (s), {errors} GPS error", TIMES_S, series)


def _findings(table: pl.DataFrame) -> list[str]:
    white, correlated = (
        table.filter(gps_error=errors).rows_by_key("estimator", named=True, unique=True)
        for errors in (WHITE, CORRELATED)
    )
    over_gps, worth = "gain_over_gps_percent", "doppler_gain_percent"
    return [
        f"With white GPS error the Doppler IMM is {white[NOISY][over_gps]:.1f}% better than raw GPS, against the "
        f"published {_PUBLISHED_GAIN_PERCENT}%. A Kalman filter with no Doppler gains {white[PLAIN][over_gps]:.1f}%.",
        f"Doppler itself is worth {white[NOISY][worth]:.1f}%, or {white[EXACT][worth]:.1f}% if neighbours knew their "
        f"state exactly. Its 100 Hz of noise is {CALM_MPS:.1f} m/s, and GPS already gives speed to {GPS_MPS:.1f} m/s.",
        f"Where GPS error persists for {PERSISTENCE_S:.0f} s, the plain filter gains "
        f"{correlated[PLAIN][over_gps]:.1f}% and its NEES is {correlated[PLAIN]['nees']:.0f}, where 2 is honest. "
        f"A bias state makes that {correlated[BIAS]['nees']:.1f}.",
        f"Beside the bias state, Doppler is then worth {correlated[NOISY][worth]:.1f}%, or "
        f"{correlated[EXACT][worth]:.1f}% with exact neighbours.",
    ]
