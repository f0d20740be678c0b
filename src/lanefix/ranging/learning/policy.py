"""A learnt choice of method for each link, and its file."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.core.errors import InputError
from lanefix.core.series import column_of
from lanefix.ranging.learning.offers import ACTIONS, FEATURES, Offers, observe
from lanefix.ranging.learning.perceptron import Perceptron

ROUNDS = 3  # of choosing and solving, after which little changes
_FORMAT, _VERSION = "lanefix ranging policy", 1
_MOST_BYTES, _MOST_HIDDEN, _LARGEST_WEIGHT = 1 << 20, 256, 1e6
_LINKS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Policy:
    """It scores each of ACTIONS from a link's FEATURES, and takes the best that is on offer."""

    network: Perceptron

    def actions(self, features: Floats, available: Flags) -> Integers:
        blocks = np.array_split(features, len(features) // _LINKS_AT_ONCE + 1)
        scores = np.concatenate([self.network.scores(block) for block in blocks])
        return np.asarray(np.where(available, scores, -np.inf).argmax(axis=1))

    def chosen(self, readings: pl.DataFrame, residual: Floats) -> Flags:
        """Which rows of a `link_readings` table to use, given (value - predicted) / sigma, or NaN, for each.

        A row's answer depends only on the rows of its own vehicle and time. The policy has a say over links that offer
        several methods, have a residual, and are among three or more at that time. Other rows stay chosen.
        """
        if np.shape(residual) != (len(readings),):
            raise InputError(f"{len(readings):,} readings have residuals of shape {np.shape(residual)}: give one each.")
        offers = Offers.of(readings)
        value, sigma, scattered_db = (column_of(readings, name) for name in ("value", "sigma", "scattered_db"))
        actions = self.actions(observe(offers, value, sigma, residual, scattered_db), offers.available)
        return offers.kept(len(readings), actions, np.isfinite(offers.spread(residual)).sum(axis=1) > 0)

    def to_json(self) -> str:
        head = {"format": _FORMAT, "version": _VERSION, "features": FEATURES, "actions": list(ACTIONS)}
        return json.dumps(head | {name: part.tolist() for name, part in self.network._asdict().items()}) + "\n"

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """From a file of `to_json`, of at most 1 MiB."""
        try:
            with Path(path).open("rb") as file:
                return cls(_network_in(file.read(_MOST_BYTES + 1)))
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Name a policy file.") from error
        except InputError as fault:
            raise InputError(f"{path}: {fault}. Make a policy with `lanefix train ranging -o policy.json`.") from None


def _network_in(content: bytes) -> Perceptron:
    if len(content) > _MOST_BYTES:
        raise InputError("is over 1 MiB, too large for a ranging policy")
    try:
        fields = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"is not JSON at line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise InputError("is not JSON") from None
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise InputError("is not a ranging policy")
    if fields.get("version") != _VERSION:
        raise InputError(f"has version {fields.get('version')!r:.20}, and this Lanefix reads version {_VERSION}")
    if fields.get("features") != list(FEATURES) or fields.get("actions") != list(ACTIONS):
        raise InputError("has other features or actions than its version should")
    network = Perceptron(*(_weights(name, fields.get(name)) for name in Perceptron._fields))
    hidden = network.hidden_biases.size
    shapes = (len(FEATURES), hidden), (hidden,), (hidden, len(ACTIONS)), (len(ACTIONS),)
    if hidden > _MOST_HIDDEN or tuple(part.shape for part in network) != shapes:
        raise InputError(f"its weights do not make one network of up to {_MOST_HIDDEN} hidden units")
    return network


def _weights(name: str, numbers: object) -> Floats:
    try:
        weights = np.array(numbers, float)
    except (ValueError, TypeError, OverflowError):
        weights = np.array(np.nan)
    if not (np.abs(weights) < _LARGEST_WEIGHT).all():
        raise InputError(f"`{name}` is missing, or is not an array of ordinary numbers")
    return weights
