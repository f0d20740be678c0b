"""Which ways are roads, and who may drive along them in which direction.

The rules are those of the OpenStreetMap wiki's pages Key:highway, Key:access and Key:oneway.
"""

from lanefix.formats.maps.content import Tags
from lanefix.roads import network
from lanefix.roads.network import OPEN, RESTRICTED, WRONG_WAY

_CLASSES = {
    "motorway": network.MOTORWAY,
    "trunk": network.TRUNK,
    "primary": network.PRIMARY,
    "secondary": network.SECONDARY,
    "tertiary": network.TERTIARY,
    **dict.fromkeys(("unclassified", "road"), network.MINOR),
    **dict.fromkeys(("residential", "living_street"), network.RESIDENTIAL),
    **dict.fromkeys(("service", "busway", "bus_guideway", "escape", "raceway"), network.SERVICE),
    "track": network.TRACK,
}
_NOT_FOR_ALL = ("busway", "bus_guideway", "escape", "raceway")
_PATHS = ("pedestrian", "footway", "cycleway", "path", "bridleway")  # Roads only where a tag lets vehicles in.
_UNBUILT = ("construction", "proposed", "planned", "abandoned", "disused", "razed")

_CAR_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")  # The first that a way has decides.
_OTHER_VEHICLES = ("bus", "psv", "taxi", "hgv", "goods")
_FOR_ALL = frozenset(("yes", "permissive", "designated", "official", "public", "unknown"))
_FOR_SOME = frozenset(("destination", "delivery", "customers", "private", "permit", "agricultural", "forestry"))
_ONEWAY = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1, "no": 0, "false": 0, "0": 0}
_TAKING_TURNS = ("reversible", "alternating")


def why_no_road(tags: Tags) -> str | None:
    """How the ledger should name such ways, or None if motor vehicles can use them."""
    highway = tags.get("highway", "")
    if highway in _UNBUILT:
        return "roads that are planned, being built or given up"
    if tags.get("area") == "yes":
        return "outlines of squares and other areas"
    if highway.removesuffix("_link") in _CLASSES:
        return None
    if _is_ferry(tags):
        return None if _admits_vehicles(tags) else "ferries that are not tagged as taking motor vehicles"
    return None if highway in _PATHS and _admits_vehicles(tags) else "paths and other ways not meant for motor vehicles"


def road_class(tags: Tags) -> int:
    if _is_ferry(tags):
        return network.FERRY
    return _CLASSES.get(tags["highway"].removesuffix("_link"), network.SERVICE)


def is_roundabout(tags: Tags) -> bool:
    return tags.get("junction") in ("roundabout", "circular")


def takes_turns(tags: Tags) -> bool:
    """Whether the two directions use the same lanes at different times."""
    return tags.get("oneway") in _TAKING_TURNS


def access(tags: Tags) -> tuple[int, int]:
    """Along the way and against it. A closed road is kept as RESTRICTED, since vehicles do get onto such roads."""
    oneway = _oneway(tags)
    against_flow = RESTRICTED if _has_contraflow(tags) else WRONG_WAY
    return (
        against_flow if oneway < 0 else _permission(tags, "forward"),
        against_flow if oneway > 0 else _permission(tags, "backward"),
    )


def _is_ferry(tags: Tags) -> bool:
    return tags.get("route") in ("ferry", "shuttle_train")


def _admits_vehicles(tags: Tags) -> bool:
    """A plain `access=yes` on a path or a ferry speaks only of those for whom it was built."""
    for_cars = next((tags[key] for key in _CAR_KEYS[:-1] if key in tags), "no")
    values = {*for_cars.split(";"), *(tags.get(key) for key in _OTHER_VEHICLES)} - {"unknown"}
    return tags.get("route") == "shuttle_train" or not values.isdisjoint(_FOR_ALL | _FOR_SOME)


def _permission(tags: Tags, direction: str) -> int:
    by_default = "no" if tags.get("highway") in (*_NOT_FOR_ALL, *_PATHS) else "yes"
    if tags.get("service") == "emergency_access":
        by_default = "no"
    keys = (key for vehicle in _CAR_KEYS for key in (f"{vehicle}:{direction}", vehicle))
    value = next((tags[key] for key in keys if key in tags), by_default)
    return RESTRICTED if _FOR_ALL.isdisjoint(value.split(";")) else OPEN


def _oneway(tags: Tags) -> int:
    """1 if traffic runs only along the way, -1 if only against it, and else 0."""
    if takes_turns(tags):
        return 0
    implied = is_roundabout(tags) or tags.get("highway") == "motorway"
    values = (tags.get(key, "") for key in ("oneway:motorcar", "oneway:motor_vehicle", "oneway"))
    return next((_ONEWAY[value] for value in values if value in _ONEWAY), int(implied))


def _has_contraflow(tags: Tags) -> bool:
    """Whether some vehicles, or all at some hours, may go against a one-way street."""
    exempt = any(tags.get(f"oneway:{vehicle}") == "no" for vehicle in ("bus", "psv", "taxi"))
    at_times = tags.get("oneway:conditional", "").startswith(("no", "-1"))
    return exempt or at_times or tags.get("busway") == "opposite_lane"
