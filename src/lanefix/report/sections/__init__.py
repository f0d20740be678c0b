"""The sections below the map, in order. A function returns None where it has nothing to tell."""

from collections.abc import Callable

from lanefix.report.parts import Section
from lanefix.report.scene import Scene
from lanefix.report.sections import accuracy, ledger, links, mileage, route, satellites, sensors

SECTIONS: tuple[Callable[[Scene], Section | None], ...] = (
    accuracy.accuracy,
    route.lanes,
    mileage.vehicles,
    mileage.trips_and_stops,
    route.route,
    satellites.satellites,
    links.links,
    sensors.sensors,
    ledger.ledger,
)
