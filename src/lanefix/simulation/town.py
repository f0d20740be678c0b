"""The town as a whole: its streets, its traffic, and what the connected vehicles log."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
import polars as pl

from lanefix.simulation.clock import instants
from lanefix.simulation.layout import street_plan
from lanefix.simulation.logs import log_table
from lanefix.simulation.odometry import simulate_odometry
from lanefix.simulation.paths import IN_JUNCTION
from lanefix.simulation.plane import compass_deg, lat_lon
from lanefix.simulation.radios import anchor_table, simulate_ranges
from lanefix.simulation.receivers import simulate_fixes
from lanefix.simulation.streets import StreetPlan
from lanefix.simulation.traffic import Motion, simulate_traffic

_VEHICLES = 60
_CONNECTED = 30
_DURATION_S = 300
_LOGGED_AFTER_FIX = pl.duration(seconds=2)
_HIDDEN = ("true_range_m", "blocked")


@dataclass(frozen=True)
class Town:
    """One run of the simulation.

    The `logs` are all that an estimator may see, besides the streets. `truth` covers the connected vehicles over the
    span of their logs, and `sensor_errors` has a row for each of them. `link_truth` has a row for each of `ranges`:
    vehicle, time, other, true_range_m and blocked. `traffic` is the motion of every vehicle, connected ones first.
    """

    streets: StreetPlan
    gnss: pl.DataFrame
    odometry: pl.DataFrame
    ranges: pl.DataFrame
    anchors: pl.DataFrame
    truth: pl.DataFrame
    link_truth: pl.DataFrame
    sensor_errors: pl.DataFrame
    traffic: Motion

    @property
    def logs(self) -> dict[str, pl.DataFrame]:
        """Every sensor's log, by name."""
        return {"gnss": self.gnss, "odometry": self.odometry, "ranges": self.ranges, "anchors": self.anchors}


def build_town(seed: int) -> Town:
    streets = street_plan()
    traffic = simulate_traffic(streets, _VEHICLES, _DURATION_S, _stream(seed, "traffic"))
    connected = traffic.first(_CONNECTED)
    gnss = simulate_fixes(streets, connected, _stream(seed, "gnss"))
    odometry, errors = simulate_odometry(connected, _stream(seed, "odometry"))
    links = simulate_ranges(streets, connected, _stream(seed, "ranges"))

    # Logs span the fixes, so that a receiver alone can be scored on all the truth, though a run may end in the tunnel.
    first_fix, last_fix = (_time_of(summary("time"), gnss) for summary in (pl.min, pl.max))
    odometry = odometry.filter(pl.col("time").is_between(first_fix, last_fix + _LOGGED_AFTER_FIX))
    logging, other_logging = (
        pl.col("time").is_between(_time_of(pl.min("time"), gnss, end), _time_of(pl.max("time"), odometry, end))
        for end in ("vehicle", "other")
    )
    links = links.filter(logging, other_logging.fill_null(True))
    return Town(
        streets=streets,
        gnss=gnss,
        odometry=odometry,
        ranges=links.drop(_HIDDEN),
        anchors=anchor_table(streets),
        truth=_truth_table(connected).filter(logging),
        link_truth=links.select("vehicle", "time", "other", *_HIDDEN),
        sensor_errors=pl.DataFrame({"vehicle": connected.vehicles, **vars(errors)}),
        traffic=traffic,
    )


def _stream(seed: int, name: str) -> np.random.Generator:
    """Random numbers keyed by name, so that adding or changing one sensor leaves the others as they were."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(crc32(name.encode()),)))


def _time_of(summary: pl.Expr, log: pl.DataFrame, named_in: str = "vehicle") -> pl.Expr:
    """For each row of another table, the `summary` of the same vehicle's times in `log`. Null if it has none."""
    times = log.group_by("vehicle").agg(summary)
    return pl.col(named_in).replace_strict(times["vehicle"], times["time"], default=None)


def _truth_table(motion: Motion) -> pl.DataFrame:
    lat, lon = lat_lon(motion.position)
    table = log_table(
        motion.vehicles,
        instants(np.arange(len(lat))[:, None]),
        lat=lat,
        lon=lon,
        lane=motion.lane,
        height_m=motion.height_m.round(3),
        speed_mps=motion.speed_mps.round(3),
        heading_deg=compass_deg(motion.direction),
    )
    return table.with_columns(pl.col("lane").replace(IN_JUNCTION, None))
