"""Each epoch's position from its links to known places, and from the vehicle's own fix if it has one."""

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats
from lanefix.core.geodesy import offset_m
from lanefix.core.series import column_of
from lanefix.positioning.link_epochs import Epochs, doubt_m2, episodes_of
from lanefix.positioning.link_places import position_rows
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.measurements import LOG_RANGE
from lanefix.ranging.multilateration import Fixes, are_apart, multilaterate_epochs

_AGREEING = 3.0  # standard deviations
_TO_OUTVOTE_A_LINK, _TO_OUTVOTE_A_FIX = 3, 4  # agreeing links
_SHARED = 0.5  # of the variance of neighbours' fixes: they see the same satellites through the same air


def link_positions(rows: pl.DataFrame, policy: Policy | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From `placed_readings` with known ends: a table of fixes, and the vehicle and time of each doubtful epoch."""
    rows = rows if policy is None else rows.filter(_chosen(rows, policy))
    epochs = Epochs.of(rows)
    own, own_covariance = _own_fixes(epochs.heads)
    found = _solved_near(own, epochs)
    heads, first, timed = epochs.heads, epochs.edges[:-1], epochs.links.kind != LOG_RANGE
    agreeing = np.add.reduceat(timed & (np.abs(found.residuals) < _AGREEING), first)
    outvoted = agreeing >= np.minimum(np.add.reduceat(timed, first), _TO_OUTVOTE_A_LINK)
    settled = found.solved & ~found.ambiguous & outvoted
    position, covariance, shift = found.position.copy(), found.covariance.copy(), _shift(rows, epochs, found)

    both = found.solved & ~np.isnan(own[:, 0])
    total, gap = covariance[both] + own_covariance[both], (own - position)[both]
    is_chosen = ~found.ambiguous[both] | are_apart((own - found.rival)[both], total)
    settled[both] = np.where(are_apart(gap, total), (settled & (agreeing >= _TO_OUTVOTE_A_FIX))[both], is_chosen)
    gain = covariance[both] @ np.linalg.inv(total)
    position[both] += np.einsum("nij,nj->ni", gain, gap)
    covariance[both] -= gain @ covariance[both]
    shift[both] += gain @ (np.eye(2) - shift[both])

    covariance += _shared_m2(rows, epochs)[:, None, None] * shift @ shift.transpose(0, 2, 1)
    located = position_rows(heads.filter(settled), position[settled], covariance[settled])
    return located, heads.select("vehicle", "time").filter(found.solved & ~settled)


def _chosen(rows: pl.DataFrame, policy: Policy) -> Flags:
    episodes = episodes_of(rows)
    offers = episodes.offers
    return offers.kept(len(rows), episodes.actions_of(policy), episodes.estimate.solved[offers.epoch])


def _own_fixes(heads: pl.DataFrame) -> tuple[Floats, Floats]:
    place = offset_m(*(column_of(heads, name) for name in ("other_lat", "other_lon", "own_lat", "own_lon")))
    variances = heads.select("own_variance_east", "own_variance_north").to_numpy()
    return np.column_stack(place), variances[:, :, None] * np.eye(2)


def _solved_near(own: Floats, epochs: Epochs) -> Fixes:
    """Of two places that fit about as well, the one nearer the vehicle's own fix comes first."""
    found = multilaterate_epochs(epochs.links, epochs.edges)
    swap = (np.linalg.norm(found.rival - own, axis=1) < np.linalg.norm(found.position - own, axis=1))[:, None]
    nearer = multilaterate_epochs(epochs.links, epochs.edges, np.where(swap, found.rival, found.position))
    return nearer._replace(rival=np.where(swap, found.position, found.rival))


def _shift(rows: pl.DataFrame, epochs: Epochs, found: Fixes) -> Floats:
    """How far each position follows, [epochs, 2, 2], when every neighbour's fix moves a metre east or north."""
    is_fix: dict[str, Flags] = {role: doubt_m2(rows, role)[:, None] > 0 for role in ("other", "reference")}
    links, columns = epochs.links, []
    for step in np.eye(3)[:2]:
        others, references = links.others + step * is_fix["other"], links.references + step * is_fix["reference"]
        moved = multilaterate_epochs(links._replace(others=others, references=references), epochs.edges, found.position)
        columns.append(moved.position - found.position)
    return np.asarray(np.clip(np.nan_to_num(np.stack(columns, axis=2)), -1.0, 1.0))


def _shared_m2(rows: pl.DataFrame, epochs: Epochs) -> Floats:
    """The variance that an epoch's neighbours have in common, which no number of them averages away."""
    doubt = doubt_m2(rows, "other")
    least = np.fmin.reduceat(np.where(doubt > 0, doubt, np.nan), epochs.edges[:-1])
    return np.asarray(_SHARED * np.nan_to_num(least))
