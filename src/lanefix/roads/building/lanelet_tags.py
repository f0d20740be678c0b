"""What a lanelet's tags mean, after Lanelet2's page LaneletAndAreaTagging."""

from lanefix.formats.maps.content import Tags
from lanefix.roads.network import MINOR, MOTORWAY, OPEN, RESIDENTIAL, RESTRICTED, WRONG_WAY

_ACCESS = {
    **dict.fromkeys(("road", "lane", "highway", "play_street", "exit"), OPEN),
    **dict.fromkeys(("bus_lane", "emergency_lane"), RESTRICTED),
}
_CLASSES = {"highway": MOTORWAY, "play_street": RESIDENTIAL}
_YES, _NO = ("yes", "true", "1"), ("no", "false", "0")


def access(tags: Tags) -> int:
    """WRONG_WAY if no motor vehicle may use the lanelet. Naming any participant shuts out all that are not named."""
    participants = {key.partition(":")[2]: value in _YES for key, value in tags.items() if "participant:" in key}
    if not participants:
        return _ACCESS.get(tags.get("subtype", "road"), WRONG_WAY)
    if participants.get("vehicle:car", participants.get("vehicle")):
        return OPEN
    return RESTRICTED if any(may and who.startswith("vehicle") for who, may in participants.items()) else WRONG_WAY


def is_two_way(tags: Tags) -> bool:
    return tags.get("one_way:vehicle", tags.get("one_way")) in _NO


def road_class(tags: Tags) -> int:
    return _CLASSES.get(tags.get("subtype", "road"), MINOR)
