"""From every vehicle's own trips and the fleet's links, to better trips."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lanefix.core.arrays import Flags, Floats
from lanefix.core.geodesy import wrap_degrees
from lanefix.core.ledger import Ledger
from lanefix.core.series import Columns, as_datetimes, table_of
from lanefix.estimation.robust import REJECTED, trust_in
from lanefix.positioning.cooperative.fleet import Fleet
from lanefix.positioning.cooperative.links import OBSERVER, OTHER, Ends, Links
from lanefix.positioning.cooperative.participant import Participant
from lanefix.positioning.cooperative.rounds import run_rounds
from lanefix.positioning.cooperative.together import fit_together
from lanefix.positioning.cooperative.weighing import Verdict
from lanefix.positioning.journey import Journey, Unplaced
from lanefix.positioning.method import Method
from lanefix.positioning.profiles import PROFILES
from lanefix.positioning.settings import Settings

_KINDS = pl.Series(["range", "bearing", "closing_speed", "range_difference", "log_range"])
_SOURCE = "ranges"
_WIDTH = 3.0


def cooperate(
    trips: Sequence[Journey | Unplaced],
    links: Links,
    anchors: pl.DataFrame,
    settings: Settings,
    method: Method,
    ledger: Ledger,
) -> tuple[list[Journey], pl.DataFrame]:
    """The trips that could be located, in order, and the table that `Solution.links` describes."""
    linked = {
        number: Participant(trip, links, PROFILES[settings.profile], method.causal)
        for number, trip in enumerate(trips)
        if isinstance(trip, Unplaced) or trip.vehicle in links.seats
    }
    ends = Ends.of(links, anchors)
    fleet = Fleet(links, list(linked.values()), ends, settings.policy, method.causal)
    share = 1.0 if method.causal else 0.6  # of the work
    run_rounds(fleet, method.part(0.0, share).progress)
    if not method.causal and fleet.located:
        fit_together(fleet, method.part(share, 1.0).progress)

    verdict, chosen = fleet.verdict, fleet.chosen
    trust = np.nan_to_num(
        (1 - verdict.blocked) * trust_in((verdict.residual / verdict.sigma) ** 2, 0 * links.sigma, _WIDTH)
    )
    _account(links, ends, verdict, trust, chosen, ledger)
    journeys: list[Journey] = []
    for number, trip in enumerate(trips):
        if (one := linked.get(number)) is None:
            assert isinstance(trip, Journey)
            journeys.append(trip)
        elif one.member is None:
            what = "stretches before a first fix" if _leads(one) else "trips with no fix"
            ledger.dropped(
                trip.vehicle, 1, f"{what}, whose links never reach three located ends at once, not in a line"
            )
        else:
            rows = np.sort(one.taken_seats % len(links))
            journey = one.journey(links.received[rows[trust[rows] >= REJECTED]], verdict)
            if isinstance(one.trip, Unplaced) and not journey.trip.reckoned.any():
                unused = max(map(len, one.trip.sensors.odometry))
                ledger.dropped(
                    trip.vehicle, unused, "odometry rows, for want of a speed, a yaw rate or a first heading"
                )
            before = linked.get(number - 1)
            journeys.append(journey.after(journeys.pop()) if before and before.member and _leads(before) else journey)
    return journeys, _table(links, ends, verdict, trust * chosen)


def _leads(one: Participant) -> bool:
    return isinstance(one.trip, Unplaced) and one.trip.leads


def _account(links: Links, ends: Ends, verdict: Verdict, trust: Floats, chosen: Flags, ledger: Ledger) -> None:
    unplaced = np.isnan(ends.track.lon)
    unknown = [name for name, seats in links.seats.items() if unplaced[seats].all()]
    example = f", such as {unknown[0]!r} (add its fixes, or a row to the anchors)" if unknown else ""
    judged, both_placed = np.isfinite(verdict.residual), np.isfinite(verdict.line)
    for rows, reason in (
        (~both_placed, f"readings of an end that is not located at the time{example}"),
        (both_placed & ~judged, "readings from an unknown heading, or against a reference that is not located"),
        (judged & ~chosen, "readings by a method that the policy passed over"),
        (judged & chosen & (trust < REJECTED), "readings that look blocked or faulty"),
    ):
        ledger.dropped(_SOURCE, rows.sum(), reason)


def _table(links: Links, ends: Ends, verdict: Verdict, trust: Floats) -> pl.DataFrame:
    columns: Columns = {
        "vehicle": links.table["vehicle"],
        "other": links.table["other"],
        "time": as_datetimes(links.time),
        "kind": _KINDS[links.kind],
        "value": links.value,
        "residual": verdict.residual,
        "sigma": verdict.noise,
        "trust": trust,
    }
    for prefix, role in (("", OBSERVER), ("other_", OTHER)):
        columns[f"{prefix}lat"] = np.degrees(ends.track.lat[links.role(role)])
        columns[f"{prefix}lon"] = wrap_degrees(np.degrees(ends.track.lon[links.role(role)]))
    columns["to_anchor"] = ends.anchored[links.role(OTHER)]
    return table_of(columns).sort("vehicle", "time", maintain_order=True)
