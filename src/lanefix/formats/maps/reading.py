"""Picks a map's reader by the file's content."""

from pathlib import Path

from lanefix.core.errors import InputError
from lanefix.core.ledger import Ledger
from lanefix.formats.files import load
from lanefix.formats.maps import geojson, lanelet2, osm_pbf, osm_xml
from lanefix.formats.maps.content import Lanelet, Streets
from lanefix.formats.reading import ReadOptions, Source


def read_map(path: Path, ledger: Ledger) -> Streets | list[Lanelet]:
    """The centre lines of an OpenStreetMap or GeoJSON file, or the lanes of a Lanelet2 file. Any may be gzipped."""
    source = Source(str(path), load(path, ledger), ReadOptions(), ledger)
    if osm_pbf.recognises(source.data):
        return osm_pbf.read(source)
    if osm_xml.recognises(source.data):
        document = osm_xml.parse(source)
        return lanelet2.lanelets(document, source) if lanelet2.recognises(document) else document.streets()
    if geojson.recognises(source.data):
        return geojson.read(source)
    raise InputError(
        f"{path}: not a road map in a known format. Give OpenStreetMap data (.osm.pbf or .osm), GeoJSON lines or"
        " Lanelet2. Unpack a .zip or .bz2 first; `ogr2ogr -f GeoJSON` converts a shapefile or GeoPackage."
    )
