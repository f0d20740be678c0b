"""The vocabulary of tables that readers produce and the rest of Lanefix consumes.

Once read, a table has `vehicle` (text), `time` and perhaps `received` (Unix seconds, UTC), and Float64 columns under
the names below. Needed columns hold no nulls. An optional column is absent, or null where a row does not give it.

Navigation tables have no vehicle, and their times are on the GPS scale: 315964800 + seconds since the GPS epoch.
"""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Schema:
    """One kind of input table."""

    name: str
    needs: tuple[str, ...]
    needs_one_of: tuple[str, ...] = ()
    may_have: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return ("vehicle", *self.needs, *self.needs_one_of, *self.may_have, "received")

    def fits(self, columns: Collection[str]) -> bool:
        has_one = not self.needs_one_of or any(name in columns for name in self.needs_one_of)
        return has_one and all(name in columns for name in self.needs)


FIXES = Schema(
    "fixes",
    needs=("time", "lat", "lon"),
    may_have=(
        "height_m",
        "sigma_east_m",
        "sigma_north_m",
        "sigma_up_m",
        "accuracy_m",
        "hdop",
        "speed_mps",
        "course_deg",
        "vel_east_mps",
        "vel_north_mps",
        "heading_deg",
        "sigma_heading_deg",
    ),
)
ODOMETRY = Schema(
    "odometry",
    needs=("time",),
    needs_one_of=("speed_mps", "yaw_rate_radps"),
    may_have=("sigma_speed_mps", "sigma_yaw_rate_radps"),
)

# What a vehicle measured of `other`, a vehicle or an anchor. `other` and `reference` are text.
LINK_READINGS = ("range_m", "bearing_deg", "doppler_hz", "toa_s", "tdoa_s", "rss_dbm")
RANGES = Schema(
    "ranges",
    needs=("time", "other"),
    needs_one_of=LINK_READINGS,
    may_have=(*(f"sigma_{name}" for name in LINK_READINGS), "reference", "carrier_hz", "first_path_dbm"),
)
# A row for each anchor, whose name is text. It has neither vehicle nor time.
ANCHORS = Schema("anchors", needs=("anchor", "lat", "lon"), may_have=("height_m",))

# GPS, BeiDou, Galileo, QZSS and GLONASS, by their letters in RINEX. The type of every `system` column.
SYSTEM_LETTERS = "GCEJR"
SYSTEMS = pl.Enum(list(SYSTEM_LETTERS))

# Ranges that someone has already corrected, in several rows per time.
PSEUDORANGES = Schema(
    "pseudoranges",
    needs=(
        "time",
        "system",
        "sat",  # Int16.
        *("x", "y", "z"),  # ECEF metres at transmission, not yet turned with the Earth during the flight.
        "pseudorange_m",  # Satellite clock and atmosphere removed, receiver clock still in.
    ),
    may_have=("cn0_dbhz", "sigma_m", "elevation_deg"),
)
# What a receiver measured: a row for each epoch, satellite and frequency band.
SIGNALS = Schema(
    "signals",
    needs=(
        "time",  # The receiver's own stamp of the epoch, its clock error included.
        "system",
        "sat",  # Int16: the number within the system, as in RINEX.
        "band",  # Int8: the band's digit in RINEX 3.04, where BeiDou B1I is 2 and B1C is 1.
        "pseudorange_m",
        "slipped",  # Boolean: the carrier lost lock since the last epoch, or its half cycle is unresolved.
    ),
    may_have=(
        "doppler_hz",  # Positive when closing. This column and the next two are always present.
        "carrier_cycles",  # Grows with the range.
        "cn0_dbhz",
        "channel",  # Int8: the GLONASS frequency number, -7 to 6.
        "sigma_m",  # Of the pseudorange, as the receiver states it.
    ),
)


def _floats(*names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names, pl.Float64())


# Broadcast orbits of G, C, E and J, in the symbols of IS-GPS-200, in metres, seconds and radians.
KEPLER = pl.Schema(
    {
        "system": SYSTEMS,
        "sat": pl.Int16(),
        **_floats("toc", "toe"),  # The reference times of clock and orbit.
        **_floats("toe_of_week"),  # As broadcast: seconds into the week of the system's own time scale.
        **_floats("af0", "af1", "af2"),
        **_floats("crs", "delta_n", "m0", "cuc", "e", "cus", "sqrt_a", "cic", "omega0", "cis"),
        **_floats("i0", "crc", "omega", "omega_dot", "idot"),
        **_floats("accuracy_m"),  # Negative where Galileo predicts none.
        "health": pl.Int32(),  # The system's own bits. Zero is healthy.
        **_floats("tgd", "tgd2"),  # G and J: TGD and 0. C: TGD1 and TGD2. E: BGD E5a/E1 and BGD E5b/E1.
        "fnav": pl.Boolean(),  # A Galileo clock that refers to E5a/E1, not E5b/E1.
    }
)
# Broadcast states of GLONASS satellites in PZ-90, in metres and seconds.
GLONASS = pl.Schema(
    {
        "sat": pl.Int16(),
        **_floats("toe"),
        **_floats("clock_bias_s", "clock_rate"),  # -TauN and +GammaN.
        **_floats("x", "y", "z", "vx", "vy", "vz"),
        **_floats("ax", "ay", "az"),  # The pull of the Moon and Sun.
        "health": pl.Int32(),  # Zero is healthy.
        "channel": pl.Int8(),  # The frequency number.
    }
)
# The broadcast ionosphere of G, C or J, in seconds and semicircles.
KLOBUCHAR = pl.Schema(
    {
        "system": SYSTEMS,
        **_floats("time"),  # When it was sent or, for a file's header, the median time of the file's orbits.
        **_floats("alpha0", "alpha1", "alpha2", "alpha3", "beta0", "beta1", "beta2", "beta3"),
    }
)
NAVIGATION = {"kepler": KEPLER, "glonass": GLONASS, "klobuchar": KLOBUCHAR}

TRAJECTORY = pl.Schema(
    {
        "vehicle": pl.String(),
        "trip": pl.Int32(),
        "time": pl.Datetime("us", "UTC"),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "height_m": pl.Float64(),
        "speed_mps": pl.Float64(),
        "heading_deg": pl.Float64(),
        "sigma_east_m": pl.Float64(),
        "sigma_north_m": pl.Float64(),
        "corr_en": pl.Float64(),
        "status": pl.String(),
    }
)
