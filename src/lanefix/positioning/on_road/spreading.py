"""Places on a route for rows that bridge an outage. Projected onto it, their curve would stall and leap at bends."""

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.roads.trace import OFF_MAP, Matched, Places


def spread_evenly(matched: Matched, time: Floats, bridged: Flags) -> Places:
    """Moves `bridged` rows along the route at a steady speed, unless it leaves the map between their neighbours."""
    places, legs = matched
    known, rows = np.flatnonzero(~bridged), np.flatnonzero(bridged)
    following = np.searchsorted(known, rows)
    between = (following > 0) & (following < len(known))
    rows, before, after = rows[between], known[following[between] - 1], known[following[between]]

    leg_of = np.searchsorted(legs.first_row, np.arange(len(time)), side="right") - 1
    off_map = np.append(0, np.cumsum(legs.edge == OFF_MAP))
    mapped = off_map[leg_of[after] + 1] == off_map[leg_of[before]]
    rows, before, after = rows[mapped], before[mapped], after[mapped]

    start_m = np.append(0.0, np.cumsum(np.nan_to_num(legs.to_m - legs.from_m)))
    reached_m = start_m[leg_of] + places.along_m - legs.from_m[leg_of]
    share = (time[rows] - time[before]) / (time[after] - time[before])
    wanted_m = reached_m[before] + share * (reached_m[after] - reached_m[before])
    leg = np.clip(np.searchsorted(start_m, wanted_m, side="right") - 1, leg_of[before], leg_of[after])
    spread = Places._make(column.copy() for column in places)
    spread.edge[rows], spread.probability[rows] = legs.edge[leg], legs.probability[leg]
    spread.along_m[rows] = legs.from_m[leg] + wanted_m - start_m[leg]
    return spread
