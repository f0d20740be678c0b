"""The title, and the few figures that a reader takes in first."""

from collections.abc import Iterator

import polars as pl

from lanefix.positioning.solution import SHORTEST_STOP_S
from lanefix.report import wording
from lanefix.report.parts import Headline
from lanefix.report.scene import Scene

_MODES = {
    "smooth": "Smoothed over the whole drive",
    "causal": "Causal: no row uses anything later than its time",
    "snapshot": "Snapshots: each epoch is solved alone",
}


def title(scene: Scene) -> str:
    return scene.vehicles[0] if len(scene.vehicles) == 1 else f"Fleet of {len(scene.vehicles):,} vehicles"


def subtitle(scene: Scene) -> Iterator[str]:
    yield wording.period(*scene.solution.trips.select(pl.min("start"), pl.max("end")).row(0))
    yield _MODES.get(scene.findings.mode, scene.findings.mode)
    if scene.findings.files:
        yield wording.listed([file.name for file in scene.findings.files])


def headlines(scene: Scene) -> Iterator[Headline]:
    figures, trips = scene.solution.figures(), scene.trips
    driven_s, stopped_s = trips.select(pl.sum("duration_s", "stopped_s")).row(0)
    in_trips = f"{figures['trips']:,} {'trip' if figures['trips'] == 1 else 'trips'}"
    yield Headline("Distance", wording.kilometres(figures["distance_m"]), f"{in_trips}, {wording.duration(driven_s)}")
    stood = f"{wording.duration(stopped_s)} in all" if figures["stops"] else f"of {SHORTEST_STOP_S:g} s or more"
    yield Headline("Stops", f"{figures['stops']:,}", stood)
    if scene.fixes_are == "fixes" and figures["fixes"]:
        rejected = figures["fixes"] - figures["fixes_used"]
        yield Headline("Fixes used", f"{figures['fixes_used']:,}", f"{rejected:,} rejected")
    if figures["ranges"]:
        distrusted = figures["ranges"] - figures["ranges_used"]
        yield Headline("Ranges used", f"{figures['ranges_used']:,}", f"{distrusted:,} distrusted")
    if scene.links is not None:
        discounted = int(scene.links["discounted"].sum())
        yield Headline("Link readings used", f"{len(scene.links) - discounted:,}", f"{discounted:,} discounted")
    if "pdop" in scene.solution.table.columns:
        satellites, pdop = scene.solution.table.select(pl.median("satellites", "pdop")).row(0)
        yield Headline("Median satellites", f"{satellites:g}", f"with a PDOP of {wording.number(pdop, '.1f')}")
    yield Headline("Median uncertainty", wording.metres(figures["median_sigma_m"]), "one sigma per axis")
    located, receivers = scene.findings.located, scene.findings.receivers
    if located is not None:
        before = f"{scene.fixes_are} alone: {wording.metres(receivers.rmse_m)}" if receivers else "against the truth"
        yield Headline("RMS error", wording.metres(located.rmse_m), before)
        inside = wording.number(located.inside_95_percent, ".1f", "%")
        yield Headline("Truth in 95% ellipse", inside, f"of {located.points:,} points")
        if lanes := located.lanes:
            stated = wording.number(lanes.stated_percent, ".1f", "%")
            yield Headline("Right lane", f"{lanes.right_percent:.1f}%", f"{stated} expected")
