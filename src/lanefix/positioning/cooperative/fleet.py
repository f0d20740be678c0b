"""Every participant, with the latest estimate of each link's ends and the verdict that follows from it."""

from collections.abc import Sequence

import numpy as np

from lanefix.core.arrays import Flags, Floats
from lanefix.positioning.cooperative.link_model import BAD_CALIBRATION
from lanefix.positioning.cooperative.links import OBSERVER, Ends, Links
from lanefix.positioning.cooperative.participant import Participant
from lanefix.positioning.cooperative.spells import blocked_evidence
from lanefix.positioning.cooperative.weighing import Comparison, compare, judge
from lanefix.ranging.learning.policy import Policy


class Fleet:
    def __init__(
        self, links: Links, participants: Sequence[Participant], ends: Ends, policy: Policy | None, causal: bool
    ) -> None:
        self.links, self.participants, self.ends, self.causal = links, participants, ends, causal
        self._policy, self._evidence, self._curving = policy, links.signal_evidence, np.zeros(len(links))
        for one in participants:
            if one.has_receiver:
                one.prepare(ends)
                one.publish(ends)
        self._unaided = ends.copy()
        # Ranges that are all too long must not pass for blocked, so none is judged by its length before calibration.
        self._judge(self._compared()._replace(residual=np.full(len(links), np.nan)))

    @property
    def located(self) -> list[Participant]:
        return [one for one in self.participants if one.member is not None]

    @property
    def chosen(self) -> Flags:
        """The readings to use."""
        if self._policy is None:
            return np.ones(len(self.links), bool)
        return self._policy.chosen(self.links.table, self.verdict.residual / self.links.sigma)

    def heights(self, corrected: bool) -> Floats:
        """How far each anchor's seat lies above the vehicle at the other end. NaN where the link counts as level."""
        up_m = np.full(len(self.links.party), np.nan)
        for one in self.located:
            one.set_heights(self.ends, up_m, corrected)
        return up_m

    def publish(self, changed: Sequence[Participant], doubt: float = 1.0) -> None:
        for one in changed:
            one.publish(self.ends)
        self._judge(self._compared(), doubt)

    def learn_from_scouts(self, changed: Sequence[Participant]) -> None:
        """Of a vehicle with a receiver only a bad calibration is kept, for its track may have followed detours."""
        for one in changed:
            one.publish(self.ends)
        followed = np.isfinite(self._unaided.track.lon)
        # Only once: an estimate made vaguer by it would ask for more, round after round.
        curving = self._compared().curving
        calibration = self.ends.calibration
        is_bad = (np.abs(calibration[:, : len(BAD_CALIBRATION)]) > BAD_CALIBRATION).any(axis=1)
        self._unaided.calibration[is_bad] = calibration[is_bad]
        calibration[followed] = self._unaided.calibration[followed]
        self.ends.track.put(followed, self._unaided.track.take(followed))
        unaided = compare(self.links, self._unaided, np.nan_to_num(self.heights(True)))
        self._curving = np.where(np.isfinite(unaided.residual), curving, 0.0)
        scale, bias_m = self._unaided.calibration[self.links.role(OBSERVER), :2].T
        self._evidence = blocked_evidence(self.links, unaided, scale * self.links.value + bias_m, self.causal)
        self._judge(self._compared())

    def _compared(self) -> Comparison:
        return compare(self.links, self.ends, np.nan_to_num(self.heights(True)))

    def _judge(self, compared: Comparison, doubt: float = 1.0) -> None:
        self.verdict = judge(self.links, compared, self._evidence, self._curving, self.causal, doubt)
