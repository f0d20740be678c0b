"""What the learner practises on: epochs of links to known places. They hold no truth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.series import taken
from lanefix.ranging.descent import Links
from lanefix.ranging.learning.offers import Offers, observe
from lanefix.ranging.learning.policy import ROUNDS, Policy
from lanefix.ranging.multilateration import Fixes, multilaterate_epochs, residuals_at


@dataclass(frozen=True)
class Episodes:
    """`links` and `scattered_db` have a row a reading. `starts` is a rough place for each epoch, or NaN."""

    links: Links
    scattered_db: Floats
    offers: Offers
    starts: Floats
    tried: Integers | None = None  # the actions behind the estimate that the learner sees; else the usual ones

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def estimate(self) -> Fixes:
        return self.solve(self.offers.usual if self.tried is None else self.tried)

    @cached_property
    def features(self) -> Floats:
        available, places = self.offers.available, np.full((len(self.links.kind), 2), np.nan)
        epoch = np.repeat(self.offers.epoch, available.sum(axis=1))
        places[self.offers.reading[available]] = self.estimate.position[epoch]
        residual = residuals_at(self.links, places)
        return observe(self.offers, self.links.value, self.links.sigma, residual, self.scattered_db)

    def actions_of(self, policy: Policy, rounds: int = ROUNDS) -> Integers:
        """After each round but the last, the place is solved with what was chosen, and the links are judged anew."""
        actions = policy.actions(self.features, self.offers.available)
        return actions if rounds <= 1 else replace(self, tried=actions).actions_of(policy, rounds - 1)

    def solve(self, actions: Integers, robust: bool = True) -> Fixes:
        """With one reading of each link."""
        chosen = taken(self.links, self.offers.taken(actions))
        return multilaterate_epochs(chosen, self.offers.edges, self.starts, robust)
