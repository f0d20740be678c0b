"""The joint fit against the smoother, and against dense least squares."""

import numpy as np

from lanefix.core.series import joined
from lanefix.estimation import Agility, Filter, constant_velocity, joint, merge, observations, reports, smooth

MODEL, TIMES, SIGMA = constant_velocity(1), np.arange(1.0, 21.0), 0.5


def system(seed):
    start = Filter(MODEL, 0.0, [1.0, -1.0], np.diag([9.0, 4.0]), tuning=Agility(0.3))
    return start, observations(0, TIMES, np.random.default_rng(seed).normal(TIMES, 2.0), SIGMA)


def about_zero(start, events, first_step):
    chain = joint.linearise(start, events, np.zeros((len(TIMES), 2)), np.ones((len(TIMES), 1)))
    slopes = chain.slopes[:, 0] / SIGMA
    return chain, joint.Rows(chain.misfit[:, 0] / SIGMA, chain.step + first_step, slopes, 0 * chain.step, 0 * slopes)


def smoothed(start, events):
    return smooth(start, merge([events, reports(TIMES)])[0]).estimates.mean


def test_one_system_alone_is_the_smoother():
    chain, rows = about_zero(*system(0), 0)
    np.testing.assert_allclose(joint.solve([chain], rows), smoothed(*system(0)), atol=1e-6)


def test_ties_round_a_loop_agree_with_dense_least_squares(monkeypatch):
    monkeypatch.setattr(joint, "_TOLERANCE", 0.0)
    count, steps = 3, len(TIMES)
    chains, rows = zip(*(about_zero(*system(seed), seed * steps) for seed in range(count)), strict=True)
    step, slopes = np.arange(count * steps), np.tile([5.0, 0.0], (count * steps, 1))
    ties = joint.Rows(np.random.default_rng(9).normal(0, 5, len(step)), step, slopes, np.roll(step, steps), -slopes)
    found = joint.solve(chains, joined([*rows, ties]))

    # Every position of one system is jointly Gaussian, by the closed form for integrated white acceleration.
    early, late = np.minimum.outer(TIMES, TIMES), np.maximum.outer(TIMES, TIMES)
    prior = np.kron(np.eye(count), 9 + 4 * early * late + 0.3 * early**2 * (3 * late - early) / 6)
    differences = 5.0 * (np.eye(len(step)) - np.roll(np.eye(len(step)), steps, axis=0))
    read = np.concatenate([system(seed)[1].value[:, 0] for seed in range(count)])
    normal = np.linalg.inv(prior) + np.eye(len(step)) / SIGMA**2 + differences.T @ differences
    right = np.linalg.solve(prior, np.tile(1 - TIMES, count)) + read / SIGMA**2 + differences.T @ ties.misfit
    np.testing.assert_allclose(found[:, 0], np.linalg.solve(normal, right), atol=0.05)
