"""Maps and drives drawn in metres east + i north, and ways to look at what the matcher makes of them."""

from itertools import groupby, pairwise

import numpy as np
from map_files import ZURICH, osm, plane, read, way_ids

from lanefix.roads.geometry import places_on
from lanefix.roads.matching import Stream, match_trace
from lanefix.roads.matching.index import build_index
from lanefix.roads.trace import OFF_MAP, Legs, Matched, Places, Trace

OFF = "off"  # in place of a way


class Sketch:
    """A way is its corners, and then perhaps its tags. A ban is a way, a way or corner after it, and a way."""

    def __init__(self, folder, ways, bans=(), origin=ZURICH):
        self.plane, nodes, drawn = plane(origin), {}, {}
        for way, parts in ways.items():
            corners, tags = (parts[:-1], parts[-1]) if isinstance(parts[-1], dict) else (parts, {})
            refs = [nodes.setdefault(complex(corner), len(nodes) + 1) for corner in corners]
            drawn[way] = refs, tags if "route" in tags else {"highway": "secondary"} | tags
        relations = [_restriction(nodes, *ban) for ban in bans]
        places = {number: (corner.real, corner.imag) for corner, number in nodes.items()}
        self.network, _ = read(osm(places, drawn, relations, origin), folder)
        self.index = build_index(self.network)

    def trace(self, places, time=None, sigma_m=np.nan, speed=np.nan, course=np.nan):
        """A second apart, unless times are given."""
        places = np.asarray(places, complex)
        time = np.arange(len(places)) if time is None else time
        time, sigma_m, speed, course = (np.zeros(len(places)) + value for value in (time, sigma_m, speed, course))
        covariance = np.column_stack([sigma_m**2, sigma_m**2, 0 * sigma_m])
        return Trace(time, *self.plane(places.real, places.imag, inverse=True), covariance, speed, course, 0 * course)

    def match(self, *places, **columns):
        matched = match_trace(self.network, self.index, trace := self.trace(*places, **columns))
        assert_sound(self.network, trace, matched)
        return matched

    def stream(self, lag_s):
        return Stream(self.network, self.index, lag_s)

    def ways(self, edges):
        return [OFF if edge == OFF_MAP else way_ids(self.network, [edge])[0] for edge in edges]

    def route(self, matched):
        return [way for way, _ in groupby(self.ways(matched.legs.edge))]

    def metres(self, places):
        east, north = self.plane(*places_on(self.network, places.edge, places.along_m)[:2])
        return east + 1j * north


def _restriction(nodes, start, via, end):
    middle = ("node", nodes[via], "via") if isinstance(via, complex) else ("way", via, "via")
    return [("way", start, "from"), middle, ("way", end, "to")], {"type": "restriction", "restriction": "no_left_turn"}


def grid(size, block_m=100):
    """Ways 1, 2... run east, and 1001, 1002... north."""
    steps = block_m * np.arange(size)
    return {n + 1: tuple(steps + 1j * steps[n]) for n in range(size)} | {
        n + 1001: tuple(steps[n] + 1j * steps) for n in range(size)
    }


def along(*corners, step_m=10.0):
    reached = np.append(0, np.cumsum(np.abs(np.diff(corners))))
    return np.interp(np.arange(0, reached[-1] + 1e-6, step_m), reached, np.array(corners, complex))


def wander(rng, size, blocks, block_m=100):
    """The corners of a drive through `grid` that prefers to go straight on, and never turns back."""
    corners, heading = [complex(size // 2, size // 2)], 1
    while len(corners) <= blocks:
        turned = heading * rng.choice([1, 1j, -1j], p=[0.6, 0.2, 0.2])
        ahead = corners[-1] + turned
        if 0 <= ahead.real < size and 0 <= ahead.imag < size:
            corners.append(ahead)
            heading = turned
    return block_m * np.array(corners)


def noise(rng, count, sigma_m, correlation=0.0):
    errors = sigma_m * (rng.normal(size=count) + 1j * rng.normal(size=count))
    for row in range(1, count if correlation else 0):
        errors[row] = correlation * errors[row - 1] + np.sqrt(1 - correlation**2) * errors[row]
    return errors


def length_m(matched):
    return np.nansum(matched.legs.to_m - matched.legs.from_m)


def rows_of(trace, start, end):
    return Trace._make(column[start:end] for column in trace)


def streamed(stream, trace, cuts=()):
    parts = [stream.push(rows_of(trace, start, end)) for start, end in pairwise([0, *cuts, len(trace.lon)])]
    places, legs = zip(*parts, stream.finish(), strict=True)
    return Matched(
        Places._make(map(np.concatenate, zip(*places, strict=True))),
        Legs._make(map(np.concatenate, zip(*legs, strict=True))),
    )


def assert_same(matched, other):
    for column, other_column in zip((*matched.places, *matched.legs), (*other.places, *other.legs), strict=True):
        np.testing.assert_array_equal(column, other_column)


def assert_sound(network, trace, matched, joined=True):
    """All that `lanefix.roads.trace` promises."""
    places, legs = matched
    leg = np.repeat(np.arange(len(legs.edge)), np.diff(legs.first_row, append=len(trace.lon)))
    np.testing.assert_array_equal(places.edge, legs.edge[leg])
    on_map, placed = legs.edge != OFF_MAP, places.edge != OFF_MAP
    assert (np.isfinite(legs.from_m) == on_map).all()
    assert (np.isfinite(places.along_m) == placed).all()
    assert ((legs.from_m >= 0) & (legs.to_m <= network.graph.length_m[legs.edge >> 1]))[on_map].all()
    assert ((legs.from_m[leg] <= places.along_m) & (places.along_m <= legs.to_m[leg]))[placed].all()
    assert all(((part.probability >= 0) & (part.probability <= 1)).all() for part in matched)
    assert not ((trace.time < legs.entered[leg]) | (trace.time > legs.left[leg])).any()
    if joined:
        np.testing.assert_array_equal(legs.entered[1:], legs.left[:-1])
        ends = np.column_stack(places_on(network, legs.edge[on_map], legs.to_m[on_map])[:2])
        starts = np.column_stack(places_on(network, legs.edge[on_map], legs.from_m[on_map])[:2])
        apart_deg = (starts[1:] - ends[:-1] + 180) % 360 - 180
        assert (np.abs(apart_deg[np.diff(np.flatnonzero(on_map)) == 1]) < 1e-7).all()
