"""What the learner practises on: epochs of links to known places. They hold no truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lanefix.core.arrays import Floats, Integers
from lanefix.core.series import taken
from lanefix.ranging.descent import Links
from lanefix.ranging.learning.offers import Offers, observe
from lanefix.ranging.multilateration import Fixes, multilaterate_epochs, residuals_at


@dataclass(frozen=True)
class Episodes:
    """`links` and `scattered_db` have a row a reading. `starts` is a rough place for each epoch, or NaN."""

    links: Links
    scattered_db: Floats
    offers: Offers
    starts: Floats

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def first_estimate(self) -> Fixes:
        """Before any choice."""
        return self.solve(self.offers.usual)

    @cached_property
    def features(self) -> Floats:
        available, places = self.offers.available, np.full((len(self.links.kind), 2), np.nan)
        epoch = np.repeat(self.offers.epoch, available.sum(axis=1))
        places[self.offers.reading[available]] = self.first_estimate.position[epoch]
        residual = residuals_at(self.links, places)
        return observe(self.offers, self.links.value, self.links.sigma, residual, self.scattered_db)

    def solve(self, actions: Integers, robust: bool = True) -> Fixes:
        """With one reading of each link."""
        chosen = taken(self.links, self.offers.taken(actions))
        return multilaterate_epochs(chosen, self.offers.edges, self.starts, robust)
