"""Simulated scenes: a receiver at the origin, among anchors, with some of its links blocked."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.core.series import taken
from lanefix.ranging.descent import Links
from lanefix.ranging.learning.episodes import Episodes
from lanefix.ranging.learning.offers import ACTIONS, TDOA, TOA, Offers
from lanefix.ranging.path_loss import PathLoss

NEAREST_M, FARTHEST_M = 10.0, 80.0
TOA_SIGMA_M, START_SIGMA_M = 0.3, 2.0
BLOCKED_SHARE, MEAN_DETOUR_M = 0.3, 10.0
_URBAN = PathLoss(dbm_at_1m=-30.0, exponent=1.67, shadowing_db=3.0)  # 3GPP TR 37.885, with line of sight

_PRACTICE_SCENES, _PRACTICE_ANCHORS = 40_000, (4, 9)
_LACKING_TDOA, _LACKING_TOA = 0.3, 0.1


class Scenes(NamedTuple):
    episodes: Episodes
    blocked: Flags  # of each link: for judging, never for learning


def simulate_scenes(count: int, random: np.random.Generator, anchors: int = 6) -> Scenes:
    """Every link offers every method, except that the first anchor is the reference of the time differences."""
    shape = count, anchors
    length, angle = random.uniform(NEAREST_M, FARTHEST_M, shape), random.uniform(0, 2 * np.pi, shape)
    ends = np.stack([length * np.sin(angle), length * np.cos(angle), np.zeros(shape)], axis=-1)
    blocked = random.random(shape) < BLOCKED_SHARE
    path = length + blocked * random.exponential(MEAN_DETOUR_M, shape)
    toa, arrival = random.normal(path, TOA_SIGMA_M, (2, *shape))  # each method times a signal of its own
    log_sigma = _URBAN.shadowing_db * _URBAN.log_range_per_db
    value = np.stack([toa, arrival - arrival[:, :1], random.normal(np.log(length), log_sigma)], axis=-1)

    def each_reading(places: Floats) -> Floats:
        return np.broadcast_to(places[:, :, None], (*value.shape, 3)).reshape(-1, 3)

    kind = np.tile(list(ACTIONS.values()), length.size)
    sigma = np.tile([TOA_SIGMA_M, TOA_SIGMA_M * np.sqrt(2), log_sigma], length.size)
    links = Links(kind, value.ravel(), sigma, each_reading(ends), each_reading(ends[:, :1]))
    offers = Offers(np.repeat(np.arange(count), anchors), np.arange(value.size).reshape(-1, len(ACTIONS)))
    offers.reading[::anchors, TDOA] = -1
    starts = random.normal(0, START_SIGMA_M, (count, 2))
    return Scenes(Episodes(links, np.full(value.size, np.nan), offers, starts), blocked.ravel())


def practice_episodes(random: np.random.Generator) -> Episodes:
    """Scenes with various numbers of anchors, and receivers that lack a method, so that a policy travels."""
    fewest, most = _PRACTICE_ANCHORS
    whole = simulate_scenes(_PRACTICE_SCENES, random, most).episodes
    epoch, reading = whole.offers
    lot = random.random(len(whole))[epoch]
    reading[lot < _LACKING_TDOA, TDOA] = -1
    reading[lot > 1 - _LACKING_TOA, TOA] = -1
    heard = np.arange(len(epoch)) % most < random.integers(fewest, most, len(whole), endpoint=True)[epoch]
    return Episodes(whole.links, whole.scattered_db, taken(whole.offers, heard), whole.starts)
