"""How often the lane is right, and whether its probability says so."""

from dataclasses import dataclass

import polars as pl

_BANDS = 10  # of probability, equally wide


@dataclass(frozen=True)
class LaneScore:
    """Over the points of the truth that are in a lane. All but `given_percent` count only those given a lane.

    `calibration` has a row for each band of probability that occurs: low, high, points, and the shares stated and
    right. `calibration_error_percent` is the mean gap between those two, by points. The figures that need
    probabilities are None without them.
    """

    points: int
    given_percent: float
    right_percent: float
    stated_percent: float | None
    calibration_error_percent: float | None
    calibration: pl.DataFrame

    @classmethod
    def of(cls, errors: pl.DataFrame) -> "LaneScore | None":
        """`errors` has true_lane, lane and lane_probability. None if no row has both lanes."""
        known = errors.drop_nulls("true_lane")
        given = known.drop_nulls("lane").select(stated="lane_probability", right=pl.col("lane") == pl.col("true_lane"))
        if given.is_empty():
            return None
        band = (pl.col("stated") * _BANDS).floor().clip(0, _BANDS - 1)
        bands = given.drop_nulls().group_by(low=band / _BANDS, high=(band + 1) / _BANDS)
        calibration = bands.agg(pl.len().alias("points"), pl.mean("stated", "right")).sort("low")
        gap = ((pl.col("stated") - pl.col("right")).abs() * pl.col("points")).sum() / pl.sum("points")
        right, stated = given.select(pl.mean("right", "stated") * 100).row(0)
        error = calibration.select(100 * gap).item() if len(calibration) else None
        return cls(len(known), 100 * len(given) / len(known), right, stated, error, calibration)

    def figures(self) -> dict[str, float | None]:
        return {f"lane_{name}": value for name, value in vars(self).items() if name != "calibration"}
