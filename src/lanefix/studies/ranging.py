"""Choosing a method for each link, when some are blocked: a learner beside fixed methods and an oracle."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Floats, Integers
from lanefix.core.series import first_known
from lanefix.ranging.learning import scenes
from lanefix.ranging.learning.episodes import Episodes
from lanefix.ranging.learning.offers import RSS, TDOA, TOA, shares_of
from lanefix.ranging.learning.rewards import bound_only
from lanefix.ranging.learning.training import train_policy
from lanefix.report.charts import bar_chart
from lanefix.studies.result import Study

SCENES = 40_000  # RMSE here comes from the few scenes with most links blocked, so it settles slowly
ROBUST, BOUND_ONLY = "ToA, robust", "Learner: the bound alone"
LEARNER, ORACLE = "Learner: the bound and residuals", "Oracle: RSS where blocked"

_BOUND_ONLY_STEPS = 100  # it has nothing more to learn
_GOOD_M = 0.5


def run(seed: int) -> Study:
    practice_random, trial_random = np.random.default_rng(seed).spawn(2)
    practice = scenes.practice_episodes(practice_random)
    learner = train_policy(practice, practice_random)
    credulous = train_policy(practice, practice_random, bound_only, _BOUND_ONLY_STEPS)
    unseen, blocked = scenes.simulate_scenes(SCENES, trial_random)
    toa = np.full(len(blocked), TOA)
    choices = {
        "ToA, least squares": (toa, False),
        "TDoA, least squares": (np.where(unseen.offers.available[:, TDOA], TDOA, RSS), False),
        "RSS, least squares": (np.full(len(blocked), RSS), False),
        ROBUST: (toa, True),
        BOUND_ONLY: (unseen.actions_of(credulous, rounds=1), True),
        "Learner: one round only": (unseen.actions_of(learner, rounds=1), True),
        LEARNER: (unseen.actions_of(learner), True),
        ORACLE: (np.where(blocked, RSS, TOA), True),
    }
    table = pl.DataFrame([{"method": name} | _scores(unseen, *choice) for name, choice in choices.items()])
    rmse_m = dict(table.select("method", "rmse_m").rows())
    learnt = choices[LEARNER][0]
    findings = [
        f"Simulated: {SCENES:,} scenes that the learners had not seen, each with 6 anchors at {scenes.NEAREST_M:g} to "
        f"{scenes.FARTHEST_M:g} m, and {scenes.BLOCKED_SHARE:.0%} of links blocked.",
        f"The learner's RMSE is {rmse_m[LEARNER]:.2f} m, against {rmse_m[ROBUST]:.2f} m for robust ToA and "
        f"{rmse_m[ORACLE]:.2f} m for an oracle told which links are blocked{_gap_closed(rmse_m)}.",
        f"It takes RSS for {np.mean(learnt[blocked] == RSS):.0%} of blocked links and "
        f"{np.mean(learnt[~blocked] == RSS):.0%} of clear ones. Its reward sees neither that nor the true place.",
        f"Rewarded by the bound alone, a learner reaches {rmse_m[BOUND_ONLY]:.2f} m: it cannot see a blocked link.",
    ]
    return Study("Choosing a ranging method", table, findings, [bar_chart("RMSE in metres", rmse_m, "m")])


def _scores(episodes: Episodes, actions: Integers, robust: bool) -> dict[str, float]:
    fixes = episodes.solve(actions, robust)
    error_m: Floats = np.linalg.norm(first_known(fixes.position, episodes.starts), axis=1)
    return {
        "rmse_m": float(np.sqrt(np.mean(error_m**2))),
        "median_m": float(np.median(error_m)),
        "median_bound_m": float(np.nanmedian(fixes.bound_m)),
        "within_half_metre_percent": 100 * float(np.mean(error_m < _GOOD_M)),
    } | {f"{name}_percent": 100 * share for name, share in shares_of(actions).items()}


def _gap_closed(rmse_m: dict[str, float]) -> str:
    if rmse_m[LEARNER] <= rmse_m[ORACLE]:
        return ": it closes the whole gap"
    gap_m = rmse_m[ROBUST] - rmse_m[ORACLE]
    return f": it closes {(rmse_m[ROBUST] - rmse_m[LEARNER]) / gap_m:.0%} of the gap" if gap_m > 0 else ""
