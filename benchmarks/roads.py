"""Preparing a map and matching to it: beside fastmm on the Seattle drive, then on generated networks.

Each measurement has a process of its own, so that its peak memory is its own too. fastmm takes most of a minute.
"""

import math
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from _timing import RECORDINGS, need_recordings, timed

SEATTLE = RECORDINGS.parent / "roads/seattle"
INTERVALS_S = (1, 60)
GENERATED_EDGES = (100_000, 1_000_000)
BLOCK_DEG, BLOCKS_PER_WAY = 0.001, 8


def alone(work, *arguments):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(work, *arguments).result()


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def thinned(fixes, interval_s):
    rows = np.unique(fixes["time"] // interval_s, return_index=True)[1]
    return {name: column[rows] for name, column in fixes.items()}


def fixes_per_second(match, fixes):
    traces = [thinned(fixes, interval_s) for interval_s in INTERVALS_S]
    return [len(trace["time"]) / timed(partial(match, trace), 10)[0] for trace in traces]


def with_lanefix(path, fixes):
    from lanefix import RoadMap

    preparing_s, _ = timed(lambda: RoadMap.open(path, cache=False).path, 2)  # A kept map would add to the peak.
    roads = RoadMap.open(path, cache=False)
    assert not roads.match(fixes).figures()["fixes_off_map"]
    return preparing_s, *fixes_per_second(roads.match, fixes), peak_mb()


def with_fastmm(path, fixes, cache):
    """Its settings are the more accurate of two that were tried, with a table that reaches far enough for 60 s."""
    import fastmm
    import osmium
    import pyproj

    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # It logs heavily.
    plane, network = pyproj.Proj(proj="aeqd", lat_0=fixes["lat"].mean(), lon_0=fixes["lon"].mean()), fastmm.Network()

    def prepare():
        ways = osmium.FileProcessor(path).with_locations().with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        for number, way in enumerate(ways):  # This network's ways end at junctions already.
            line = list(zip(*plane([node.lon for node in way.nodes], [node.lat for node in way.nodes]), strict=True))
            start, end = way.nodes[0].ref, way.nodes[-1].ref
            network.add_edge(2 * number, source=start, target=end, geom=line)
            if way.tags.get("oneway") != "yes":
                network.add_edge(2 * number + 1, source=end, target=start, geom=line[::-1])
        network.finalize()
        shortest = fastmm.TransitionMode.SHORTEST
        return fastmm.FastMapMatch(network, shortest, max_distance_between_candidates=3000, cache_dir=cache)

    def match(trace):
        points = list(zip(*plane(trace["lon"].tolist(), trace["lat"].tolist()), strict=True))
        settings = {"max_candidates": 8, "candidate_search_radius": 50, "gps_error": 50, "reverse_tolerance": 50}
        peer.match(fastmm.Trajectory.from_xy_tuples(points), **settings)

    preparing_s, peer = timed(prepare, 1)
    return preparing_s, *fixes_per_second(match, fixes), peak_mb()


def write_grid(path, edges):
    """Two-way streets with a bend in each block, and a drive of 2,000 s that zigzags through them."""
    import osmium

    side = round(math.sqrt(edges / 4)) * 2 - 1  # nodes along a street: every other one is a junction
    ids = np.arange(1, side * side + 1).reshape(side, side)
    random = np.random.default_rng(0)
    places = (np.indices(ids.shape) / 2 + random.uniform(-0.05, 0.05, (2, side, side))) * BLOCK_DEG + 10
    streets = [*ids[::2], *ids.T[::2]]
    with osmium.SimpleWriter(path) as writer:
        for node in np.unique(streets).tolist():
            writer.add_node(osmium.osm.mutable.Node(id=node, location=tuple(places.reshape(2, -1)[:, node - 1])))
        step = 2 * BLOCKS_PER_WAY
        ways = (street[first : first + step + 1] for street in streets for first in range(0, side - 1, step))
        for number, nodes in enumerate(ways, 1):
            tags = {"highway": "residential", "name": f"Street {number}"}
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=nodes.tolist(), tags=tags))
    steps = np.repeat(np.tile([[1, 0], [0, 1]], (25, 1)), 8, axis=0)
    nodes, time = np.cumsum(steps, axis=0) - steps, np.arange(2000.0)
    lon, lat = (np.interp(time / 5, np.arange(len(nodes)), axis[*nodes.T]) for axis in places)
    noise_lon, noise_lat = random.normal(0, 3e-5, (2, len(time)))
    return {"time": 1.7e9 + time, "lon": lon + noise_lon, "lat": lat + noise_lat}


def show(label, preparing_s, dense, sparse, megabytes):
    print(f"{label:34}{preparing_s:10.2f}{dense:14,.0f}{sparse:14,.0f}{megabytes:9,.0f}", flush=True)


def main():
    need_recordings()
    fixes = dict(
        zip(("time", "lat", "lon"), np.loadtxt(SEATTLE / "trace.csv", delimiter=",", skiprows=1).T, strict=True)
    )
    network = SEATTLE / "network.osm.pbf"
    alone(with_lanefix, network, fixes)  # Compiling takes memory, once.
    print(f"{'':34}{'Prepare s':>10}{'Fixes/s, 1 s':>14}{'Fixes/s, 60 s':>14}{'Peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        show("Seattle, Lanefix", *(ours := alone(with_lanefix, network, fixes)))
        show("Seattle, fastmm", *(theirs := alone(with_fastmm, network, fixes, folder)))
        preparing, dense, sparse, memory = np.divide(ours, theirs)
        print(f"{'Times better than fastmm':34}{1 / preparing:10.1f}{dense:14.1f}{sparse:14.1f}{1 / memory:9.1f}")
        for edges in GENERATED_EDGES:
            path = Path(folder) / f"{edges}.osm.pbf"
            show(f"{edges:,} generated edges, Lanefix", *alone(with_lanefix, path, alone(write_grid, path, edges)))


if __name__ == "__main__":
    main()
