"""The readings that one member took part in, as events of the links' model."""

from typing import NamedTuple

import numpy as np

from lanefix.core.arrays import Flags, Floats, Integers
from lanefix.estimation.events import Events
from lanefix.positioning.cooperative import link_model as model
from lanefix.positioning.cooperative.links import REFERENCE, Links
from lanefix.positioning.cooperative.member import Member
from lanefix.positioning.method import Observed
from lanefix.positioning.track import Track
from lanefix.positioning.track_error import pairs
from lanefix.ranging.measurements import BEARING, RANGE, RANGE_DIFFERENCE


class Seats(NamedTuple):
    """For some readings of one party: their rows, and the seats of the party, the far end and the reference."""

    row: Integers
    own: Integers
    far: Integers
    reference: Integers  # the far end's, where there is none

    @classmethod
    def of(cls, links: Links, seats: Integers) -> "Seats":
        """A time difference says too little of its reference to count for that."""
        seats = seats[seats < REFERENCE * len(links)]
        seats = seats[np.argsort(seats % len(links), kind="stable")]
        row, far = seats % len(links), (seats + len(links)) % (2 * len(links))
        return cls(row, seats, far, np.where(links.kind[row] == RANGE_DIFFERENCE, REFERENCE * len(links) + row, far))

    @property
    def observing(self) -> Flags:
        return np.asarray(self.own == self.row)


def sights(
    member: Member, links: Links, seats: Seats, ends: tuple[Track, Track], up_m: Floats, sigma: Floats
) -> tuple[Observed, Integers]:
    """The events, and which of the `seats` each is. A reading is left out if anything that it needs is unknown.

    `ends` are the far ends and the references. `up_m` is for every seat, and is NaN where the link counts as level.
    """
    (far, reference), observing = ends, seats.observing
    kind, value = links.kind[seats.row], links.value[seats.row]
    key, behind, own = member.leading_back(links.time[seats.row])
    base = member.base.take(key)
    context = np.zeros((len(key), model.REFERENCE + model.END_CONTEXT))
    context[:, : own.shape[1]], context[:, model.OWN] = own, observing
    context[:, model.OBLIQUE] = links.oblique[seats.row]
    heading = np.where(observing, own[:, model.HEADING], far.heading - np.pi)
    context[:, model.HEADING] = np.where(kind == BEARING, heading, 0.0)
    velocity = far.velocity - member.journey.trip.track.at(links.time[seats.row]).velocity
    context[:, [model.OTHER_EAST_MPS, model.OTHER_NORTH_MPS]] = pairs(velocity)
    for first, end, seat in ((model.OTHER, far, seats.far), (model.REFERENCE, reference, seats.reference)):
        columns = pairs(end.offset_from(base) + behind), np.nan_to_num(up_m[seat]), np.isfinite(up_m[seat])
        context[:, first : first + model.END_CONTEXT] = np.column_stack(columns)
    # To the one that is heard, a time difference is a range less a length that does not depend on it.
    heard = (kind == RANGE_DIFFERENCE) & ~observing
    value = np.where(heard, value + reference.apart_m(far), value)
    kind = model.FIRST_LINK + np.where(heard, RANGE, kind)
    usable = np.flatnonzero(np.isfinite(context.sum(axis=1) + value + sigma))
    events = Events(base.time, kind, value[:, None], sigma[:, None], context).take(usable)
    return Observed(events, np.maximum(links.received[seats.row][usable], events.time)), usable
