"""From signal strength to distance, by the log-distance model."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from lanefix.core.arrays import Floats
from lanefix.core.errors import InputError
from lanefix.estimation.robust import trust_in

FEWEST_PAIRS = 30
_MOST_PAIRS = 20_000  # more would not change two parameters
_PLAUSIBLE_EXPONENTS = 1.0, 8.0  # free space has 2, corridors less and dense towns up to 6
_VAGUEST_EXPONENT = 0.25  # its standard error over its value
_LEAST_SHADOWING_DB = 0.5
_WIDTH, _PASSES, _SIGMAS_PER_MAD = 2.0, 12, 1.4826


@dataclass(frozen=True)
class PathLoss:
    """Power is `dbm_at_1m` - 10 `exponent` log10(metres), scattered by `shadowing_db`."""

    dbm_at_1m: float
    exponent: float
    shadowing_db: float = 4.0  # 3GPP TR 37.885, without line of sight

    def __post_init__(self) -> None:
        if not (math.isfinite(self.dbm_at_1m) and 0 < self.exponent < math.inf and 0 < self.shadowing_db < math.inf):
            raise InputError(f"{self} is impossible: give a finite power, and an exponent and shadowing above zero.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "DBM_AT_1M,EXPONENT", as on the command line."""
        try:
            dbm_at_1m, exponent = map(float, text.split(","))
            return cls(dbm_at_1m, exponent)
        except ValueError:
            raise InputError(
                f"--path-loss {text}: give the power at 1 m in dBm and an exponent above zero, such as -40,2.2."
            ) from None

    @classmethod
    def fit(cls, range_m: Floats, rss_dbm: Floats) -> Self | None:
        """A robust fit, or None if the pairs are too few or the power says too little about distance."""
        if len(range_m) < FEWEST_PAIRS:
            return None
        stride = math.ceil(len(range_m) / _MOST_PAIRS)
        spreading_db, power = -10 * np.log10(range_m[::stride]), rss_dbm[::stride]
        trust = np.ones(len(power))
        for _ in range(_PASSES):
            middle, level = np.average(spreading_db, weights=trust), np.average(power, weights=trust)
            leverage = trust @ (spreading_db - middle) ** 2
            if leverage < 1e-9:
                return None
            exponent = (trust * (spreading_db - middle)) @ (power - level) / leverage
            misfit = power - level - exponent * (spreading_db - middle)
            shadowing = max(_SIGMAS_PER_MAD * float(np.median(np.abs(misfit))), _LEAST_SHADOWING_DB)
            trust = trust_in((misfit / shadowing) ** 2, np.zeros(1), _WIDTH)
        least, most = _PLAUSIBLE_EXPONENTS
        if not least <= exponent <= most or shadowing / math.sqrt(leverage) > _VAGUEST_EXPONENT * exponent:
            return None
        return cls(float(level - exponent * middle), float(exponent), shadowing)

    @property
    def log_range_per_db(self) -> float:
        return math.log(10) / (10 * self.exponent)


def fitted_as_received(range_m: Floats, rss_dbm: Floats, received: Floats) -> tuple[Floats, list[PathLoss | None]]:
    """Models, each with the time from which it is known. The fit is renewed whenever the pairs have doubled."""
    order = np.argsort(received, kind="stable")
    counts = FEWEST_PAIRS * 2 ** np.arange((len(order) // FEWEST_PAIRS).bit_length())
    return received[order[counts - 1]], [PathLoss.fit(range_m[order[:n]], rss_dbm[order[:n]]) for n in counts]
