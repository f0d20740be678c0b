"""Who drove how far, when, and where they stood."""

import polars as pl

from lanefix.positioning.solution import SHORTEST_STOP_S
from lanefix.report import wording
from lanefix.report.parts import Section
from lanefix.report.scene import Scene
from lanefix.report.sections.tables import Columns, vehicle_table

_DRIVING: Columns = {
    "Duration": lambda row: wording.duration(row["duration_s"]),
    "Distance": lambda row: wording.kilometres(row["distance_m"]),
    "Stops": lambda row: f"{row['stops']:,}",
}


def vehicles(scene: Scene) -> Section | None:
    if len(scene.vehicles) == 1:
        return None
    totals = scene.trips.group_by("vehicle", maintain_order=True)
    table = totals.agg(pl.sum("duration_s", "distance_m", "stops", "stopped_s"), trips=pl.len())
    used = pl.col("verdict") == "used"
    details = [scene.solution.fixes.group_by("vehicle").agg(used=used.sum(), rejected=(~used).sum())]
    columns: Columns = {
        "Trips": lambda row: f"{row['trips']:,}",
        **_DRIVING,
        "Stopped for": lambda row: wording.duration(row["stopped_s"]),
        f"{scene.fixes_are.capitalize()} used": lambda row: f"{row['used'] or 0:,}",
        "Rejected": lambda row: f"{row['rejected'] or 0:,}",
    }
    if scene.findings.located is not None:
        details.append(scene.findings.located.errors.group_by("vehicle").agg(pl.col("error_m").pow(2).mean().sqrt()))
        columns = {**columns, "RMS error": lambda row: wording.metres(row["error_m"])}
    for detail in details:
        table = table.join(detail, on="vehicle", how="left", maintain_order="left")
    listing = vehicle_table(scene, table, columns, longest="distance_m")
    return Section("Vehicles", "Choose a row to see that vehicle on the map.", [listing])


def trips_and_stops(scene: Scene) -> Section:
    start: Columns = {"Start (UTC)": lambda row: wording.moment(row["start"])}
    trip_columns: Columns = {"Trip": lambda row: str(row["trip"]), **start, **_DRIVING}
    stop_columns: Columns = {
        **start,
        "Duration": lambda row: wording.duration(row["duration_s"]),
        "Latitude, longitude": lambda row: f"{row['lat']:.5f}, {row['lon']:.5f}",
    }
    tables = [
        vehicle_table(scene, scene.trips, trip_columns, longest="distance_m", text_columns=2, caption="Trips"),
        vehicle_table(scene, scene.solution.stops, stop_columns, longest="duration_s", text_columns=1, caption="Stops"),
    ]
    lead = f"A stop is a standstill of {SHORTEST_STOP_S:g} s or more. Choose a row to see it on the map."
    return Section("Trips and stops", lead, [table for table in tables if table.rows])
