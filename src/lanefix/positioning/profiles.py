"""What is expected of a kind of platform where no receiver follows it. Densities are for its roughest motion."""

from typing import Literal, NamedTuple


class Profile(NamedTuple):
    usual_mps: float
    standing_mps: float  # slower than this, a platform without odometry counts as stopped
    acceleration_m2_per_s3: float  # without odometry
    slip_m2_per_m: float
    heading_rad2_per_s: float
    heading_rad2_per_rad: float
    # Standard deviations, before anything is known of the sensors.
    odometer_scale: float
    gyro_scale: float
    gyro_bias_radps: float
    below_anchors_m: float  # how far an antenna of unknown height lies below the anchors
    usual_error_m: float
    error_memory_s: float  # how long an error of that size lasts
    on_roads: bool  # whether the models of a road vehicle suit it


ProfileName = Literal["car", "robot"]
PROFILES: dict[ProfileName, Profile] = {
    "car": Profile(15.0, 0.3, 4.0, 5e-3, 2e-5, 3e-4, 0.03, 0.01, 0.01, 4.0, 1.2, 10.0, on_roads=True),
    "robot": Profile(1.0, 0.03, 0.5, 3e-3, 3e-4, 5e-3, 0.05, 0.05, 0.003, 1.0, 0.1, 3.0, on_roads=False),
}
