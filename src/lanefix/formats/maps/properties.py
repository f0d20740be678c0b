"""Turns a GeoJSON feature's properties into OpenStreetMap's tags, whichever tool exported them."""

import re
from typing import Any

_ID_KEYS = ("osm_id", "osmid", "osm_way_id", "way_id", "@id", "id", "full_id", "fid")
_ID = re.compile(r"(?:way/|w)?(-?\d{1,18})")
_HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_FIRST_OF_LIST = re.compile(r"""\[(?:'([^']*)'|"([^"]*)"|([^],]*))""")
_NOTHING = ("", "nan", "none", "null")
_SWITCHES = ("oneway", "tunnel", "bridge", "reversed")
_YES_OR_NO = {"true": "yes", "1": "yes", "t": "yes", "false": "no", "0": "no", "f": "no"}
# Geofabrik's shapefiles: both ways, only with the line ("from"), or only against it ("to").
_GEOFABRIK_ONEWAY = {"B": "no", "F": "yes", "T": "-1"}


def tags_of(properties: dict[str, Any]) -> dict[str, str]:
    """Overpass and osmtogeojson may nest them in `tags`, and GDAL and QGIS pack the rarer ones into `other_tags`."""
    nested = properties.get("tags")
    packed = _HSTORE_PAIR.findall(str(properties.get("other_tags", "")))
    given = dict(packed) | properties | (nested if isinstance(nested, dict) else {})
    tags = {key.strip().lower(): text for key, value in given.items() if (text := _text(value))}
    if "fclass" in tags:
        tags.setdefault("highway", tags["fclass"])
        tags["oneway"] = _GEOFABRIK_ONEWAY.get(oneway := tags.get("oneway", "B"), oneway)
    for key in tags.keys() & _SWITCHES:
        tags[key] = _YES_OR_NO.get(tags[key].lower(), tags[key])
    return tags


def id_of(tags: dict[str, str], feature_id: object) -> int | None:
    texts = (*(tags.get(key, "") for key in _ID_KEYS), _text(feature_id))
    return next((int(found[1]) for text in texts if (found := _ID.fullmatch(text))), None)


def _text(value: object) -> str:
    """Where OSMnx has merged ways, it lists their values, or prints that list. The first stands for all."""
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).strip().encode(errors="replace").decode()
    if text.endswith("]") and (first := _FIRST_OF_LIST.match(text)):
        text = "".join(first.groups(""))
    return "" if text.lower() in _NOTHING else text
