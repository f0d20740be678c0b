"""Links among numbered nodes, and how their readings change as the nodes move."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lanefix.core.arrays import Floats, Integers
from lanefix.core.errors import InputError
from lanefix.ranging.measurements import BEARING, CLOSING_SPEED, LOG_RANGE, RANGE, RANGE_DIFFERENCE

_CLOSEST_M = 1e-3


class Network(NamedTuple):
    """A row a reading, which `observer` takes of `other`. `reference` counts only in a RANGE_DIFFERENCE."""

    kind: Integers
    observer: Integers
    other: Integers
    reference: Integers
    sigma: Floats

    @classmethod
    def of(
        cls, kind: ArrayLike, observer: ArrayLike, other: ArrayLike, sigma: ArrayLike, reference: ArrayLike = -1
    ) -> Self:
        """One number stands for the same in every row."""
        try:
            *numbers, sigmas = np.broadcast_arrays(np.atleast_1d(kind), observer, other, reference, sigma)
        except ValueError:
            raise InputError(
                "The columns of the links differ in length: give one value a link, or one for all."
            ) from None
        kinds, observers, others, references = (column.astype(np.int64) for column in numbers)
        if not (np.isin(kinds, range(LOG_RANGE + 1)) & (sigmas > 0) & (observers != others)).all():
            raise InputError("Give each link a kind from `measurements`, a sigma above zero and two different ends.")
        return cls(kinds, observers, others, references, sigmas.astype(float))

    @property
    def pairs(self) -> Integers:
        return np.column_stack([self.observer, self.other])

    def slopes(self, places: Floats, velocities: Floats | None = None) -> sparse.csr_array:
        """Of each reading, with a column for each node's east and then its north. `places` are [nodes, 2 or 3]."""
        along, length = _direction(places[self.other] - places[self.observer])
        level = (along**2).sum(axis=1, keepdims=True)
        motion = np.zeros(along.shape) if velocities is None else velocities[self.other] - velocities[self.observer]
        by_kind = {
            RANGE: along,
            RANGE_DIFFERENCE: along,
            LOG_RANGE: along / length,
            BEARING: along[:, ::-1] * [1, -1] / np.maximum(level * length, _CLOSEST_M),
            CLOSING_SPEED: (along * (along * motion).sum(axis=1, keepdims=True) - motion) / length,
        }
        by_other = np.select([self.kind[:, None] == kind for kind in by_kind], list(by_kind.values()))
        reference = np.where(self.kind == RANGE_DIFFERENCE, self.reference, self.observer)
        by_reference = -_direction(places[reference] - places[self.observer])[0]
        nodes = np.column_stack([self.other, reference, self.observer])
        entries = np.column_stack([by_other, by_reference, -by_other - by_reference])
        rows, columns = np.repeat(np.arange(len(nodes)), 6), (2 * nodes[:, :, None] + [0, 1]).ravel()
        return sparse.csr_array((entries.ravel(), (rows, columns)), shape=(len(nodes), 2 * len(places)))

    def lengths(self, places: Floats) -> Floats:
        return _direction(places[self.other] - places[self.observer])[1][:, 0]


def _direction(offsets: Floats) -> tuple[Floats, Floats]:
    """The east and north of each unit vector, and the length as a column."""
    length = np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), _CLOSEST_M)
    return offsets[:, :2] / length, length
