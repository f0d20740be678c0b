"""What the user asked of locating."""

from dataclasses import dataclass
from typing import Literal

from lanefix.positioning.profiles import ProfileName
from lanefix.ranging.learning.policy import Policy
from lanefix.ranging.path_loss import PathLoss
from lanefix.roads.roadmap import RoadMap

Mode = Literal["smooth", "causal", "snapshot"]


@dataclass(frozen=True)
class Settings:
    mode: Mode = "smooth"
    rate_hz: float | None = None  # rows on a regular grid
    systems: str | None = None  # letters such as "GC"
    height_m: float | None = None  # known, for snapshots
    profile: ProfileName = "car"
    path_loss: PathLoss | None = None
    policy: Policy | None = None  # chooses among each link's methods
    roads: RoadMap | None = None

    @property
    def causal(self) -> bool:
        return self.mode == "causal"
