"""The streets that were driven, and how often the lane was right."""

from collections.abc import Iterator

from lanefix.positioning.lane_scoring import LaneScore
from lanefix.report import palette, wording
from lanefix.report.parts import Block, Chart, Key, Row, Section, Table
from lanefix.report.plots import blank_chart
from lanefix.report.scene import Scene
from lanefix.report.sections.tables import Columns, Record, vehicle_table
from lanefix.report.streets import UNSURE
from lanefix.roads.route import DOUBTFUL, route_lengths

_PARTS = {
    "off_map_m": "off the map",
    "doubtful_m": f"doubtful, with a probability under {DOUBTFUL:.0%}",
    "wrong_way_m": "against a one-way street",
}


def route(scene: Scene) -> Section | None:
    if scene.streets is None or scene.solution.route is None:
        return None
    lengths = route_lengths(scene.solution.route)
    total_m = lengths["distance_m"]
    shares = [f"{lengths[name] / total_m:.1%} is {words}" for name, words in _PARTS.items() if lengths[name]]
    lead = f"Of {wording.kilometres(total_m)}, {'; '.join(shares) or 'none is off the map or doubtful'}."
    columns: Columns = {
        "Street": _street,
        "Entered (UTC)": lambda row: wording.moment(row["start"]),
        "Distance": lambda row: wording.kilometres(row["length_m"]),
        "Probability": lambda row: wording.number(row["probability"], ".0%"),
    }
    table = vehicle_table(scene, scene.streets.drop("lon", "lat"), columns, longest="length_m", text_columns=2)
    return Section("Route", f"{lead} Choose a row to see it on the map.", [table])


def lanes(scene: Scene) -> Section | None:
    if scene.findings.located is None or (score := scene.findings.located.lanes) is None:
        return None
    lead = (
        f"Of {score.points:,} points of the truth in a lane, {score.given_percent:.1f}% were given one, and it was"
        f" right at {score.right_percent:.1f}% of those. A sound probability is as high as the share that is right."
    )
    return Section("Lanes", lead, list(_calibration(score)))


def _street(row: Record) -> str:
    remarks = ["doubtful"] * (row["kind"] == UNSURE) + ["wrong way"] * row["wrong_way"]
    return f"{row['street']} ({', '.join(remarks)})" if remarks else str(row["street"])


def _calibration(score: LaneScore) -> Iterator[Block]:
    bands = score.calibration
    rows = [
        Row([f"{low:.0%} to {high:.0%}", f"{points:,}", f"{stated:.1%}", f"{right:.1%}"])
        for low, high, points, stated, right in bands.iter_rows()
    ]
    yield Table(["Probability", "Points", "Stated", "Right"], rows)
    plot = blank_chart(x_range=(0, 104), y_range=(0, 106))
    plot.line([0, 100], [0, 100], color=palette.FIXES)
    sizes = 5 + 13 * (bands["points"] / bands["points"].max()).sqrt().to_numpy()
    plot.scatter(100 * bands["stated"].to_numpy(), 100 * bands["right"].to_numpy(), size=sizes, color=palette.TRACK)
    keys = [Key("Larger with more points", palette.TRACK, "dot"), Key("Ideal", palette.FIXES, "line")]
    yield Chart("Right (%) against stated probability (%)", plot, keys)
