"""Policy gradient for a contextual bandit.

An epoch's links share one reward. To tell which deserves it, each link tries each of its methods while the others
keep the ones they drew: a counterfactual baseline, which leaves far less noise than plain REINFORCE.
"""

from dataclasses import replace

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.errors import InputError
from lanefix.core.series import first_known, spans, taken
from lanefix.ranging.learning.episodes import Episodes
from lanefix.ranging.learning.offers import ACTIONS, FEATURES, FEWEST_LINKS, TOA
from lanefix.ranging.learning.perceptron import Adam, Perceptron
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.learning.rewards import Outcome, Reward, bound_and_residuals
from lanefix.ranging.multilateration import multilaterate_epochs, residuals_at

FEWEST_EPOCHS = 50
_HIDDEN, _STEPS, _RATE = 24, 500, 0.02
_READINGS_A_STEP = 14_000
_CURIOSITY_M = 0.1  # the first bonus for entropy, without which the commonest best action takes over for good
_WORST_REWARD_M = -50.0  # also that of a choice which fixes no position


def train_policy(
    episodes: Episodes, random: np.random.Generator, reward: Reward = bound_and_residuals, steps: int = _STEPS
) -> Policy:
    """The time taken hardly depends on the number of episodes, since each step draws a sample."""
    offers = episodes.offers
    edges, links_each = offers.edges, np.diff(offers.edges)
    readings_each = np.bincount(offers.epoch, offers.available.sum(axis=1))
    useful = np.flatnonzero(episodes.estimate.solved & (links_each >= FEWEST_LINKS) & (readings_each > links_each))
    if len(useful) < FEWEST_EPOCHS:
        raise InputError(
            f"Only {len(useful):,} epochs offer a choice, and learning needs {FEWEST_EPOCHS}. Give ranges to "
            f"{FEWEST_LINKS} or more anchors at a time, with two of range_m or toa_s, tdoa_s and rss_dbm."
        )
    batch = int(np.ceil(_READINGS_A_STEP / np.mean((links_each * readings_each)[useful])))
    network = Perceptron.untrained(len(FEATURES), _HIDDEN, len(ACTIONS), random)
    network.hidden_weights[~episodes.features.any(axis=0)] = 0.0  # what was never seen must not sway it later
    optimiser, rounds = Adam(network), [episodes]
    for step, remaining in enumerate(np.linspace(1, 0, steps, endpoint=False)):
        if step == steps // 3:  # it must also judge the estimates that its own choices lead to
            rounds.append(replace(episodes, tried=episodes.actions_of(Policy(network), rounds=1)))
        epochs = random.choice(useful, batch)
        drawn, links = spans(edges[epochs], edges[epochs + 1])
        features, available = rounds[step % len(rounds)].features[links], offers.available[links]
        scores = np.where(available, network.scores(features), -np.inf)
        log_chance = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        actions = (log_chance + random.gumbel(size=scores.shape)).argmax(axis=1)
        worth = np.zeros(scores.shape)
        worth[available] = np.fmax(reward(_alternatives(episodes, links, drawn, actions)), _WORST_REWARD_M)
        worth[available] -= _CURIOSITY_M * remaining**2 * log_chance[available]
        chance = np.exp(log_chance)
        advantage = worth - (chance * worth).sum(axis=1, keepdims=True)
        optimiser.climb(network.gradient(features, chance * advantage), _RATE * remaining)
    return Policy(network)


def _alternatives(episodes: Episodes, links: Integers, drawn: Integers, actions: Integers) -> Outcome:
    """A trial for each method of each of `links`, in which the rest of its draw take their `actions`."""
    offers = taken(episodes.offers, links)
    varied, action = np.nonzero(offers.available)
    first, end = np.searchsorted(drawn, drawn[varied]), np.searchsorted(drawn, drawn[varied], side="right")
    trial, link = spans(first, end)
    chosen = taken(episodes.links, offers.reading[link, np.where(link == varied[trial], action[trial], actions[link])])
    edges, epoch = np.append(0, np.cumsum(end - first)), offers.epoch[varied]
    starts = first_known(episodes.starts[epoch], episodes.estimate.position[epoch])
    fixes = multilaterate_epochs(chosen, edges, starts)
    flights = taken(episodes.links, offers.reading[link, TOA])
    excess_m: Floats = residuals_at(flights, fixes.position[trial]) * flights.sigma
    return Outcome(edges, chosen, fixes, np.where(offers.available[link, TOA], excess_m, np.nan))
