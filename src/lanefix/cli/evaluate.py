"""`lanefix evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import lanefix
from lanefix.cli import options
from lanefix.cli.printing import counted, finish


def evaluate(
    estimate: Annotated[Path, typer.Argument(help="A trajectory, or any log of fixes.")],
    truth: Annotated[Path, typer.Argument(help="The reference, in any format that locate reads.")],
    vehicle_from: options.VehicleFrom = None,
    date: options.Date = None,
    day_order: options.DayOrder = None,
    time_zone: options.TimeZone = None,
    crs: options.Crs = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Score a trajectory against the truth."""
    reading = options.reading(
        date, columns, day_order=day_order, time_zone=time_zone, crs=crs, encoding=encoding, vehicle_from=vehicle_from
    )
    score = lanefix.evaluate(estimate, truth, **reading)
    lines = [
        f"Compared {counted(score.points, 'point')} of the truth; the estimate misses {score.unmatched_points:,}",
        f"RMSE {score.rmse_m:.2f} m, median {score.median_m:.2f} m, 95% {score.p95_m:.2f} m, worst {score.max_m:.2f} m",
    ]
    if score.along_rmse_m is not None:
        lines.append(f"RMSE along the track {score.along_rmse_m:.2f} m, across it {score.cross_rmse_m:.2f} m")
    if score.inside_95_percent is not None:
        lines.append(f"Truth inside the 95% ellipse: {score.inside_95_percent:.1f}% of the time")
    if lanes := score.lanes:
        lines.append(
            f"Lane given at {lanes.given_percent:.1f}% of points, and right at {lanes.right_percent:.1f}% of those"
        )
        if lanes.stated_percent is not None:
            gap = f"calibration error {lanes.calibration_error_percent:.1f}%"
            lines.append(f"Mean lane probability {lanes.stated_percent:.1f}%, {gap}")
    finish(lines, score.figures(), as_json, score.ledger)
