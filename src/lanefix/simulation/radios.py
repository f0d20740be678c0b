"""Two-way ranging among connected vehicles, and between them and the roadside anchors."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.simulation.buildings import behind_buildings
from lanefix.simulation.clock import TICK_S, instants
from lanefix.simulation.plane import Points, lat_lon
from lanefix.simulation.streets import StreetPlan
from lanefix.simulation.traffic import Motion

_REACH_M = 150.0
_EPOCH_TICKS = 5
_MAST_M = 6.0

_NOISE_M = 0.3
_RADIO_BIAS_M = 0.05  # What calibration leaves of each radio's antenna delay.
# Lorries and buses, which the traffic does not include, come and go in spells.
_SPELL_S, _LORRY_SHARE = 5.0, 0.15
# A blocked signal takes a longer way: by the first of these, plus an exponential amount whose mean is the second.
_LORRY_DETOUR_M, _BUILDING_DETOUR_M = (0.5, 2.0), (1.0, 5.0)
_BLOCKED_NOISE_M = 0.5

# Path loss by 3GPP TR 37.885, urban: dB at 1 m and 1 GHz, and more for each tenfold of distance and of frequency.
_CLEAR_LOSS_DB, _BUILDING_LOSS_DB = (38.77, 16.7, 18.2), (36.85, 30.0, 18.9)
_CLEAR_SHADOWING_DB, _BUILDING_SHADOWING_DB = 3.0, 4.0
_LORRY_LOSS_DB, _LORRY_SHADOWING_DB = 9.0, 4.5
_CARRIER_GHZ = 5.89
_POWER_DBM, _SENSITIVITY_DBM = 23.0, -98.0
_FADING_DB = 1.5


class _Exchanges(NamedTuple):
    """Each pair of radios in reach at each epoch, sorted by pair and epoch. `first` is the lower number."""

    epoch: Integers
    first: Integers
    second: Integers

    @property
    def begins_contact(self) -> Flags:
        return _changes(self.first) | _changes(self.second) | _changes(self.epoch - np.arange(len(self.epoch)))


def anchor_table(plan: StreetPlan) -> pl.DataFrame:
    """The surveyed places of the anchors' antennas."""
    masts = np.array(plan.masts)
    lat, lon = lat_lon(masts)
    names = [f"rsu{number}" for number in range(1, len(masts) + 1)]
    return pl.DataFrame(
        {"anchor": names, "lat": lat, "lon": lon, "height_m": (plan.height_m(masts) + _MAST_M).round(3)}
    )


def simulate_ranges(plan: StreetPlan, motion: Motion, rng: np.random.Generator) -> pl.DataFrame:
    """The log of every exchange, sorted by vehicle and time, with the `true_range_m` and `blocked` behind each."""
    anchors, vehicles = anchor_table(plan), len(motion.vehicles)
    ticks = np.arange(0, len(motion.position) - 1, _EPOCH_TICKS)
    places = np.hstack([motion.position[ticks], np.tile(plan.masts, (len(ticks), 1))])
    heights_m = np.hstack([motion.height_m[ticks], np.tile(anchors["height_m"].to_numpy(), (len(ticks), 1))])
    epoch, first, second = exchanges = _in_reach(places, heights_m, vehicles)
    start, end = places[epoch, first], places[epoch, second]
    true_m = np.hypot(np.abs(end - start), heights_m[epoch, second] - heights_m[epoch, first])

    building = behind_buildings(plan, start, end)
    begins_spell = exchanges.begins_contact | (rng.random(len(epoch)) < _EPOCH_TICKS * TICK_S / _SPELL_S)
    lorry = ~building & (_held(rng.random(len(epoch)), begins_spell) < _LORRY_SHARE)
    detour_m = lorry * _detour_m(_LORRY_DETOUR_M, begins_spell, rng)
    detour_m += building * _detour_m(_BUILDING_DETOUR_M, exchanges.begins_contact | _changes(building), rng)
    bias_m = rng.normal(0, _RADIO_BIAS_M, vehicles + len(anchors))
    noise_m = rng.normal(0, np.where(building | lorry, _BLOCKED_NOISE_M, _NOISE_M))
    rss_dbm = _POWER_DBM - _loss_db(true_m, building, lorry, begins_spell, rng)

    names = pl.Series([*motion.vehicles, *anchors["anchor"]])
    second_asks = (second < vehicles) & (rng.random(len(epoch)) < 0.5)
    table = pl.DataFrame(
        {
            "vehicle": names[np.where(second_asks, second, first)],
            "time": pl.Series(instants(ticks[epoch])).dt.replace_time_zone("UTC"),
            "other": names[np.where(second_asks, first, second)],
            "range_m": np.round(true_m + detour_m + bias_m[first] + bias_m[second] + noise_m, 2),
            "sigma_range_m": _NOISE_M,
            "rss_dbm": np.round(rss_dbm).astype(np.int64),
            "true_range_m": true_m,
            "blocked": building | lorry,
        }
    )
    return table.filter(pl.col("rss_dbm") >= _SENSITIVITY_DBM, pl.col("range_m") > 0).sort("vehicle", "time", "other")


def _in_reach(places: Points, heights_m: Floats, vehicles: int) -> _Exchanges:
    """From [epoch, radio] arrays, vehicles first. One tree holds all epochs, which a fourth axis keeps out of reach."""
    epochs, radios = np.indices(places.shape).reshape(2, -1)
    points = np.c_[places.real.ravel(), places.imag.ravel(), heights_m.ravel(), 2 * _REACH_M * epochs]
    one, other = KDTree(points).query_pairs(_REACH_M, output_type="ndarray").T
    order = np.lexsort((epochs[one], radios[other], radios[one]))
    order = order[radios[one][order] < vehicles]
    return _Exchanges(epochs[one][order], radios[one][order], radios[other][order])


def _changes(values: Integers | Flags) -> Flags:
    """Where a value differs from the one before, or is the first."""
    return np.asarray(np.r_[True, values[1:] != values[:-1]][: len(values)])


def _held(draws: Floats, begins: Flags) -> Floats:
    """The draw at the beginning of each spell, throughout it."""
    return np.asarray(draws[begins][np.cumsum(begins) - 1])


def _detour_m(size_m: tuple[float, float], begins: Flags, rng: np.random.Generator) -> Floats:
    least_m, mean_excess_m = size_m
    return least_m + _held(rng.exponential(mean_excess_m, len(begins)), begins)


def _loss_db(range_m: Floats, building: Flags, lorry: Flags, begins_spell: Flags, rng: np.random.Generator) -> Floats:
    at_one_metre, by_distance, by_frequency = np.where(building[:, None], _BUILDING_LOSS_DB, _CLEAR_LOSS_DB).T
    shadowing, lorry_shadowing = (_held(rng.standard_normal(len(range_m)), begins_spell) for _ in range(2))
    return np.asarray(
        at_one_metre
        + by_distance * np.log10(np.maximum(range_m, 1))
        + by_frequency * np.log10(_CARRIER_GHZ)
        + shadowing * np.where(building, _BUILDING_SHADOWING_DB, _CLEAR_SHADOWING_DB)
        + lorry * np.maximum(_LORRY_LOSS_DB + _LORRY_SHADOWING_DB * lorry_shadowing, 0)
        + rng.normal(0, _FADING_DB, len(range_m))
    )
