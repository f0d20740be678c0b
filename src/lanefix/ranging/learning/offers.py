"""The choice that each link offers, and what a receiver can observe of it."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.series import first_known
from lanefix.ranging.measurements import LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.multilateration import edges_of

ACTIONS = {"toa": RANGE, "tdoa": RANGE_DIFFERENCE, "rss": LOG_RANGE}
TOA, TDOA, RSS = range(len(ACTIONS))
FEATURES = (
    *(f"{action}_{what}" for what in ("seen", "residual", "surprise") for action in ACTIONS),
    *("toa_over_rss", "rss_coarseness", "scattered"),
    *("few_links", "toa_agreeing", "tdoa_agreeing", "toa_shortest", "toa_above_epoch"),
)

FEWEST_LINKS = 3  # with fewer at one time, there are no others to judge a link by

_MANY_LINKS = 10
_AGREEING = 2.5  # standard deviations
_UNSCATTERED_DB = 6.0  # DW1000 radios see less than this with a line of sight, and over 10 dB without


class Offers(NamedTuple):
    """A row for each link of each epoch, which is one vehicle at one time. Rows are sorted by epoch."""

    epoch: Integers
    reading: Integers  # [links, actions]: the row among the readings, or -1

    @classmethod
    def of(cls, readings: pl.DataFrame) -> Self:
        """From a `link_readings` table. Of two readings of one kind, the more precise is on offer."""
        keys = ["vehicle", "time", "other"]
        rows = readings.select(*keys, "kind", "sigma", reading=pl.int_range(pl.len()))
        rows = rows.filter(pl.col("kind").is_in(list(ACTIONS.values())))
        rows = rows.sort(*keys, "kind", "sigma", "reading").select(
            "kind", "reading", epoch=pl.struct(keys[:2]).rle_id(), link=pl.struct(keys).rle_id()
        )
        rows = rows.filter(pl.struct("link", "kind").is_first_distinct())
        kind, reading, epoch, link = (column.to_numpy().astype(np.int64) for column in rows)
        links = int(link.max(initial=-1)) + 1
        offers = cls(np.empty(links, np.int64), np.full((links, len(ACTIONS)), -1))
        offers.epoch[link] = epoch
        offers.reading[link, (kind[:, None] == list(ACTIONS.values())).argmax(axis=1)] = reading
        return offers

    @property
    def available(self) -> Flags:
        return self.reading >= 0

    @property
    def usual(self) -> Integers:
        """The action of a receiver that has learnt nothing: the first on offer."""
        return np.asarray(self.available.argmax(axis=1))

    @property
    def edges(self) -> Integers:
        return edges_of(self.epoch)

    def taken(self, actions: Integers) -> Integers:
        """The reading of each link, given its action."""
        return self.reading[np.arange(len(actions)), actions]

    def kept(self, readings: int, actions: Integers, judged: Flags) -> Flags:
        """Of all the readings, those not passed over by a `judged` link in an epoch of FEWEST_LINKS or more."""
        links_each, kept = np.diff(self.edges), np.ones(readings, bool)
        has_say = judged & np.repeat(links_each >= FEWEST_LINKS, links_each)
        kept[self.reading[self.available & has_say[:, None]]] = False
        kept[self.taken(actions)] = True
        return kept

    def spread(self, column: Floats) -> Floats:
        """A number for each reading, as [links, actions], with NaN where there is none."""
        return np.where(self.available, column[self.reading], np.nan)


def shares_of(actions: Integers) -> dict[str, float]:
    return {name: float(np.mean(actions == action)) for action, name in enumerate(ACTIONS)}


def observe(offers: Offers, value: Floats, sigma: Floats, residual: Floats, scattered_db: Floats) -> Floats:
    """[links, FEATURES], each near unit size and zero where unknown. The other arguments have a row a reading."""
    values, sigmas, residuals = offers.spread(value), offers.spread(sigma), offers.spread(residual)
    seen, squashed = np.isfinite(residuals), np.arcsinh(residuals / 2) / 2
    range_m = np.maximum(values[:, TOA], sigmas[:, TOA])
    first, count = offers.edges[:-1], np.diff(offers.edges)

    def over_epoch(combine: np.ufunc, column: Floats) -> Floats:
        return np.repeat(combine.reduceat(column, first), count)

    def mean_over_epoch(column: Floats, action: int) -> Floats:
        return over_epoch(np.add, np.nan_to_num(column)) / np.maximum(over_epoch(np.add, 1.0 * seen[:, action]), 1)

    agreeing = np.where(np.abs(residuals) < _AGREEING, 1.0, 0.0)
    columns = (
        *(seen, squashed, np.abs(squashed)),
        np.arcsinh((np.log(range_m) - values[:, RSS]) / sigmas[:, RSS]),
        np.log(sigmas[:, RSS] * range_m / sigmas[:, TOA]) / 4,
        first_known(*offers.spread(scattered_db).T) / _UNSCATTERED_DB - 1,
        3 / np.minimum(np.repeat(count, count), _MANY_LINKS),
        *(2 * mean_over_epoch(agreeing[:, action], action) for action in (TOA, TDOA)),
        over_epoch(np.fmin, squashed[:, TOA]),
        squashed[:, TOA] - mean_over_epoch(squashed[:, TOA], TOA),
    )
    features: Floats = np.clip(np.nan_to_num(np.column_stack(columns)), -5.0, 5.0)
    return features
