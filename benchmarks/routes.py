"""Route accuracy, calibration and speed of the matcher, on recordings with true routes.

Mismatch is Newson and Krumm's: the length missed plus the length added, over the true length. It is taken edge by
edge, so direction and repeated passes count, and there is no tolerance.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from _timing import RECORDINGS, need_recordings, timed
from pyproj import Proj

from lanefix.core.ledger import Ledger
from lanefix.roads.building import read_network
from lanefix.roads.matching import Stream, match_trace
from lanefix.roads.matching.index import Index, build_index
from lanefix.roads.network import Network
from lanefix.roads.trace import OFF_MAP, Trace

ROADS = RECORDINGS.parent / "roads"
INTERVALS_S = (1, 10, 30, 60)
SMALLEST = (6, 8, 11, 15, 18, 20, 26, 39, 44, 45, 51, 61, 68, 70, 72, 77, 81, 85, 90, 95)
BROKEN = (2, 33, 41, 86)  # their true routes jump
LAGS_S = (0, 10, 30, 60, np.inf)
BANDS = (0, 0.5, 0.7, 0.9, 0.99, 1.001)
PIECE_M = 2.0


@dataclass(frozen=True)
class Record:
    network: Network
    index: Index
    fixes: np.ndarray  # time, lat, lon
    true_m: np.ndarray  # driven along each edge


def read_record(folder: Path) -> Record:
    network = read_network(folder / "network.osm.pbf", Ledger())
    fixes = np.loadtxt(folder / "trace.csv", delimiter=",", skiprows=1)
    plane = Proj(proj="aeqd", lat_0=fixes[0, 1], lon_0=fixes[0, 2])
    route = shapely.get_coordinates(shapely.from_geojson((folder / "route.geojson").read_text()))
    pieces = _cut_to_fixes(np.column_stack(plane(*route.T)), np.column_stack(plane(*fixes[[0, -1]][:, [2, 1]].T)))
    return Record(network, build_index(network), fixes, _length_by_edge(network, plane, pieces))


def _cut_to_fixes(route, ends):
    """Short pieces of a true route, which lists whole edges at its ends, from the first fix to the last."""
    points = shapely.get_coordinates(shapely.segmentize(shapely.linestrings(route), PIECE_M))

    def first_approach(points, fix):
        distance = np.hypot(*(points[: len(points) // 3] - fix).T)
        arrived = (distance[:-1] < distance.min() + 5) & (np.diff(distance) > 0)
        return arrived.argmax()

    points = points[first_approach(points, ends[0]) : len(points) - first_approach(points[::-1], ends[1])]
    return points[:-1], points[1:]


def _length_by_edge(network, plane, pieces):
    geometry, (start, end) = network.geometry, pieces
    link_of_vertex = np.repeat(np.arange(len(geometry.first) - 1), np.diff(geometry.first))
    vertices = np.column_stack(plane(geometry.lon, geometry.lat))
    segment = np.flatnonzero(np.diff(link_of_vertex) == 0)
    tree = shapely.STRtree(shapely.linestrings(np.stack([vertices[segment], vertices[segment + 1]], axis=1)))
    nearest = segment[tree.nearest(shapely.points((start + end) / 2))]
    backward = ((end - start) * (vertices[nearest + 1] - vertices[nearest])).sum(axis=1) < 0
    edge = 2 * link_of_vertex[nearest] + backward
    return np.bincount(edge, np.hypot(*(end - start).T), len(network.graph.head))


def sampled(fixes, interval_s):
    """The first and last fix, and each that is an interval after the one kept before."""
    kept = [0]
    while kept[-1] < len(fixes) - 1:
        following = np.searchsorted(fixes[:, 0], fixes[kept[-1], 0] + interval_s - 0.01)
        kept.append(min(following, len(fixes) - 1))
    time, lat, lon = fixes[kept].T
    unknown = np.full(len(kept), np.nan)
    return Trace(time, lon, lat, np.full((len(kept), 3), np.nan), unknown, unknown, unknown)


def wrong_m(record, legs):
    on_map = legs.edge != OFF_MAP
    matched_m = np.bincount(legs.edge[on_map], (legs.to_m - legs.from_m)[on_map], len(record.true_m))
    return np.abs(matched_m - record.true_m).sum()


def judge(record, interval_s):
    """Metres wrong and true; then the probabilities of legs, and of rows at no lag, each with whether it was right."""
    trace = sampled(record.fixes, interval_s)
    legs = match_trace(record.network, record.index, trace).legs
    length_m = legs.to_m - legs.from_m
    right = record.true_m[legs.edge] > length_m / 2
    places = Stream(record.network, record.index, 0.0).push(trace).places
    placed = places.edge != OFF_MAP
    return (
        np.array([[wrong_m(record, legs), record.true_m.sum()]]),
        np.column_stack([legs.probability, right])[length_m > PIECE_M],
        np.column_stack([places.probability, record.true_m[places.edge] > 0])[placed],
    )


def print_calibration(title, claims):
    print(f"\n{title}: probability, count, mean claimed, share right")
    band = np.digitize(claims[:, 0], BANDS) - 1
    for number in np.unique(band):
        claimed, right = claims[band == number].mean(axis=0)
        print(f"  {BANDS[number]:.2f}-{BANDS[number + 1]:.2f} {(band == number).sum():8,} {claimed:7.3f} {right:7.3f}")


def print_accuracy(groups):
    print(f"mismatch % (median of the records) at {INTERVALS_S} s")
    legs, rows = [], []
    for name, folders in groups.items():
        results = [[judge(record, seconds) for seconds in INTERVALS_S] for record in map(read_record, folders)]
        cells = []
        for of_interval in zip(*results, strict=True):
            lengths, leg_claims, row_claims = map(np.concatenate, zip(*of_interval, strict=True))
            wrong, true = lengths.T
            cells.append(f"{100 * wrong.sum() / true.sum():5.2f} ({100 * np.median(wrong / true):.2f})")
            legs.append(leg_claims)
            rows.append(row_claims)
        print(f"  {name:24}", *cells, sep="  ")
    return np.concatenate(legs), np.concatenate(rows)


def print_lags(records):
    print("\nStreams at 1 s, on Seattle and the 20 smallest: mismatch %")
    for lag_s in LAGS_S:
        wrong = sum(
            wrong_m(record, Stream(record.network, record.index, lag_s).finish(sampled(record.fixes, 1)).legs)
            for record in records
        )
        print(f"  lag {lag_s:3} s: {100 * wrong / sum(record.true_m.sum() for record in records):.2f}")


def print_speed(record):
    network, index = record.network, record.index
    print(f"\nSeattle: index in {timed(lambda: build_index(network))[0] * 1e3:.0f} CPU ms")
    for seconds in INTERVALS_S:
        trace = sampled(record.fixes, seconds)
        whole, _ = timed(lambda trace=trace: match_trace(network, index, trace), 20)
        causal, _ = timed(lambda trace=trace: Stream(network, index, 0.0).push(trace), 20)
        print(f"  {len(trace.lon):5} fixes: {whole * 1e3:.1f} ms with hindsight, {causal * 1e3:.1f} ms at no lag")


def main():
    need_recordings()
    kubicka = {int(folder.name): folder for folder in sorted((ROADS / "kubicka").iterdir())}
    others = [folder for number, folder in kubicka.items() if number not in SMALLEST + BROKEN]
    chosen_on = {"Seattle": [ROADS / "seattle"], "Kubicka, 20 smallest": [kubicka[number] for number in SMALLEST]}
    held_out = {f"Kubicka, {len(others)} others": others}
    held_out |= {f"{town}, simulated": [ROADS / "sim" / town.lower()] for town in ("Monaco", "Baltimore")}
    for title, groups in (("The constants were chosen on these", chosen_on), ("\nHeld out", held_out)):
        print(f"{title}: ", end="")
        legs, rows = print_accuracy(groups)
        print_calibration("Legs with hindsight", legs)
        print_calibration("Rows at no lag", rows)
    print_lags([read_record(folder) for folders in chosen_on.values() for folder in folders])
    print_speed(read_record(ROADS / "seattle"))


if __name__ == "__main__":
    main()
