"""Train the learnt parts, and write what they learnt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lanefix.core.errors import InputError
from lanefix.core.ledger import Entry, Ledger
from lanefix.formats.inputs import Input, input_files, read_inputs
from lanefix.formats.output import check_destination, whole_file
from lanefix.formats.reading import ReadOptions
from lanefix.positioning.link_epochs import episodes_of, has_known_ends, placed_readings
from lanefix.positioning.link_places import fix_places
from lanefix.ranging.learning.episodes import Episodes
from lanefix.ranging.learning.offers import shares_of
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.learning.scenes import practice_episodes
from lanefix.ranging.learning.training import train_policy
from lanefix.ranging.path_loss import PathLoss
from lanefix.ranging.readings import link_readings
from lanefix.simulation.noise import check_seed


@dataclass(frozen=True)
class Training:
    """`shares` are those of the links trained on for which the policy takes "toa", "tdoa" and "rss"."""

    policy: Policy
    epochs: int
    shares: dict[str, float]
    ledger: tuple[Entry, ...]


def train_ranging(
    inputs: Input | Sequence[Input] = (),
    output: str | PathLike[str] | None = None,
    *,
    seed: int = 1,
    height: float | None = None,
    path_loss: PathLoss | None = None,
    **reading: Any,
) -> Training:
    """Learn which method to take for each link. No truth is needed, and the same seed gives the same policy.

    inputs: tables of ranges, and of anchors or fixes for their far ends. With none, it learns on simulated scenes.
    output: where to write the policy too, as .json.
    height: of the vehicles' antennas above the ellipsoid, where their fixes do not give it.
    path_loss: for signal strengths. By default it is fitted to the ranges.
    reading: as for `locate`.
    """
    check_seed(seed)
    if height is not None and not np.isfinite(height):
        raise InputError(f"--height is {height:g}. Give the antennas' height above the ellipsoid, in metres.")
    if output is not None:
        check_destination(Path(output), input_files(inputs), (".json",))
    random, ledger = np.random.default_rng(seed), Ledger()
    if isinstance(inputs, tuple | list) and not inputs:
        episodes = practice_episodes(random)
    else:
        episodes = _recorded_episodes(read_inputs(inputs, ReadOptions(**reading), ledger), height, path_loss, ledger)
    policy = train_policy(episodes, random)
    if output is not None:
        with whole_file(Path(output)) as draft:
            draft.write_text(policy.to_json())
    return Training(policy, len(episodes), shares_of(episodes.actions_of(policy)), tuple(ledger))


def _recorded_episodes(
    tables: Mapping[str, pl.DataFrame], height: float | None, path_loss: PathLoss | None, ledger: Ledger
) -> Episodes:
    if "ranges" not in tables or tables.keys().isdisjoint({"anchors", "fixes"}):
        raise InputError(
            "Learning needs ranges, and anchors or fixes. Add them, or give no inputs to use simulated ones."
        )
    readings = link_readings(tables["ranges"], ledger, causal=False, path_loss=path_loss)
    rows = placed_readings(readings, tables.get("anchors"), fix_places(tables.get("fixes")), height)
    return episodes_of(rows.filter(has_known_ends()))
