"""`lanefix locate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import lanefix
from lanefix.cli import options
from lanefix.cli.printing import counted, finish, progress

if TYPE_CHECKING:
    from lanefix.positioning.solution import Solution


def locate(
    inputs: Annotated[list[Path], typer.Argument(help="GNSS logs, orbits, odometry, ranges, anchors, or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv, .parquet, .geojson, .gpx or .kml file.")],
    mode: Annotated[
        Literal["smooth", "causal", "snapshot"],
        typer.Option(help="A causal row uses nothing later than its time. A snapshot solves one raw epoch alone."),
    ] = "smooth",
    roads: Annotated[Path | None, typer.Option("--map", metavar="ROADS", help=options.MAP_HELP)] = None,
    systems: Annotated[str | None, typer.Option(metavar="GCEJR", help="Whose raw measurements to use.")] = None,
    height: Annotated[float | None, typer.Option(metavar="M", help="For snapshots: the ellipsoidal height.")] = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="Rows on a regular grid, not at epochs.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="PAGE.html", help="Also write an offline report.")] = None,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="A reference to score the report by.")] = None,
    profile: Annotated[
        Literal["car", "robot"], typer.Option(help="A robot is slow, and may turn on the spot.")
    ] = "car",
    path_loss: options.PathLoss = None,
    policy: Annotated[Path | None, typer.Option(metavar="FILE", help="From lanefix train ranging.")] = None,
    driving_side: options.DrivingSide = None,
    vehicle_from: options.VehicleFrom = None,
    date: options.Date = None,
    day_order: options.DayOrder = None,
    time_zone: options.TimeZone = None,
    crs: options.Crs = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Turn GNSS and odometry logs into trajectories with their uncertainty."""
    reading = options.reading(
        date, columns, day_order=day_order, time_zone=time_zone, crs=crs, encoding=encoding, vehicle_from=vehicle_from
    )
    with progress("Locating") as show:
        solution = lanefix.locate(
            inputs,
            mode,
            systems,
            roads,
            output=output,
            report=report,
            truth=truth,
            rate=rate,
            height=height,
            driving_side=driving_side,
            profile=profile,
            path_loss=path_loss,
            policy=policy,
            progress=show,
            **reading,
        )
    figures = solution.figures()
    lines = [*describe(solution, figures), f"Wrote {counted(figures['rows'], 'row')} to {output}"]
    if report is not None:
        lines.append(f"Wrote the report to {report}")
    finish(lines, figures, as_json, solution.ledger)


def describe(solution: "Solution", figures: dict[str, Any]) -> list[str]:
    totals = ", ".join(counted(figures[f"{noun}s"], noun) for noun in ("vehicle", "trip", "stop"))
    lines = [
        f"{totals}, {figures['distance_m'] / 1000:,.2f} km",
        f"Used {figures['ranges_used']:,} of {counted(figures['ranges'], 'satellite range')}"
        if figures["ranges"]
        else f"Used {figures['fixes_used']:,} of {counted(figures['fixes'], 'fix', 'fixes')}",
        f"Median uncertainty {figures['median_sigma_m']:.2f} m (one sigma along each axis)",
    ]
    if figures["link_readings"]:
        lines.insert(
            2, f"Used {figures['link_readings_used']:,} of {counted(figures['link_readings'], 'link reading')}"
        )
    if solution.route is not None:
        lines.append(
            f"Route: {figures['route_m'] / 1000:,.2f} km, of which {figures['off_map_m'] / 1000:,.2f} km off the map. "
            f"Mean lane probability {figures['mean_lane_probability']:.0%}"
        )
    trip = solution.trips.row(0, named=True)
    if len(solution.trips) == 1 and trip["clock_offset_s"] is not None:
        learnt = [f"clock offset {trip['clock_offset_s']:+.2f} s"]
        if trip["gyro_bias_radps"] is not None:
            learnt.insert(0, f"gyro bias {trip['gyro_bias_radps']:+.4f} rad/s")
        if trip["odometer_scale"] is not None:
            learnt.insert(0, f"scale error {trip['odometer_scale'] - 1:+.1%}")
        lines.append(f"Odometry: {', '.join(learnt)}")
    return lines
