"""A small map and drives through it, in metres east + i north of an origin."""

from dataclasses import dataclass
from xml.sax.saxutils import quoteattr

import numpy as np
import pyproj

START_S = 1_750_000_020.0
WAYS = {
    11: ([0, 200, 500, 1000], {"name": "High Street", "lanes": "4"}),
    12: ([1000, 1000 + 300j, 1000 + 800j], {"name": "North Road", "lanes": "2"}),
    13: ([500, 500 - 200j, 700 - 400j], {"name": "Mill Lane", "oneway": "yes"}),
    14: ([1000 + 800j, 1400 + 800j], {}),
    15: ([9000, 9000 + 500j], {"name": "Far Road"}),
}


@dataclass(frozen=True)
class Village:
    lat: float = 60.0
    lon: float = 10.0

    @property
    def plane(self):
        return pyproj.Proj(proj="aeqd", lat_0=self.lat, lon_0=self.lon)

    def degrees(self, places):
        return self.plane(np.real(places), np.imag(places), inverse=True)

    def metres(self, lon, lat):
        east, north = self.plane(np.array(lon), np.array(lat))
        return east + 1j * north

    def write(self, folder, ways=WAYS):
        nodes = {place: n for n, place in enumerate(dict.fromkeys(p for line, _ in ways.values() for p in line), 1)}
        lines = [
            f'<node id="{n}" lon="{lon:.7f}" lat="{lat:.7f}"/>'
            for n, lon, lat in zip(nodes.values(), *self.degrees(list(nodes)), strict=True)
        ]
        for way, (line, tags) in ways.items():
            lines += [f'<way id="{way}">', *(f'<nd ref="{nodes[place]}"/>' for place in line)]
            lines += [f'<tag k="{k}" v={quoteattr(v)}/>' for k, v in ({"highway": "secondary"} | tags).items()]
            lines.append("</way>")
        path = folder / "village.osm"
        path.write_text("\n".join(['<osm version="0.6">', *lines, "</osm>"]), encoding="utf-8")
        return path

    def drive(self, *corners, start_s=0.0):
        """A fix every second, at 10 m/s."""
        reached = np.append(0, np.cumsum(np.abs(np.diff(corners))))
        driven = np.arange(0, reached[-1] + 1e-6, 10)
        lon, lat = self.degrees(np.interp(driven, reached, np.array(corners, complex)))
        return {"time": START_S + start_s + driven / 10, "lat": lat, "lon": lon}
