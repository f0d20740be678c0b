from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from lanefix import InputError
from lanefix.ranging.graph import relative_graphs
from lanefix.ranging.rigidity import firm_nodes

CORNERS = np.array([[10, 10], [90, 15], [85, 90], [15, 85.0]])


def crowd(seed, noise_m=0.3, blocked=0.0, anchors=CORNERS):
    """Thirty nodes, of which about half the pairs are in reach. The first are the anchors."""
    random = np.random.default_rng(seed)
    places = np.vstack([anchors, random.uniform(0, 100, (30 - len(anchors), 2))])
    near = pdist(places) < 55
    one, two = (np.char.zfill(ends[near].astype(str), 2) for ends in np.triu_indices(30, 1))
    detours = (random.random(near.sum()) < blocked) * random.exponential(10, near.sum())
    (graph,) = relative_graphs(one, two, random.normal(pdist(places)[near], noise_m) + detours)
    return graph, places, dict(zip(graph.nodes, anchors, strict=False))


def clique(*nodes):
    return list(combinations(nodes, 2))


def test_missing_distances_are_recovered():
    graph, places, _ = crowd(0, noise_m=0.0)
    assert graph.firm.all()
    assert pdist(graph.places) == pytest.approx(pdist(places), abs=0.01)


@pytest.mark.parametrize("blocked", [0.0, 0.1])
def test_anchors_settle_the_reflection_with_honest_ellipses(blocked):
    surprises = []
    for seed in range(6):
        graph, places, anchors = crowd(seed, blocked=blocked, anchors=CORNERS * [(-1) ** seed, 1] % 100)
        placed = graph.on_anchors(anchors)
        error = (placed.places - places)[4:]
        assert not placed.ambiguous
        assert np.sqrt((error**2).sum(axis=1).mean()) < 0.5
        surprises += list(np.einsum("ni,nij,nj->n", error, np.linalg.inv(placed.covariance[4:]), error))
    assert 1.4 < np.mean(surprises) < 3


@pytest.mark.parametrize("line", [[[20, 50], [80, 50]], [[20, 50], [50, 50.02], [80, 50]]])
def test_anchors_in_a_line_leave_both_images(line):
    graph, places, anchors = crowd(1, anchors=np.array(line, float))
    placed = graph.on_anchors(anchors)
    assert placed.ambiguous
    assert min(np.abs(image - places).max() for image in (placed.places, placed.mirror)) < 1.5
    assert placed.places[:, 1] + placed.mirror[:, 1] == pytest.approx(100, abs=0.3)


@pytest.mark.parametrize(
    ("pairs", "anchors", "loose"),
    [
        ([*clique(0, 1, 2, 3), (3, 4)], (), [4]),  # swings
        ([*clique(0, 1, 2, 3), (2, 4), (3, 4)], (), [4]),  # flips
        ([*clique(0, 1, 2, 3), (1, 4), (2, 4), (3, 4)], (), []),
        (clique(0, 1, 2, 3, 4) + clique(3, 4, 5, 6), (), [5, 6]),  # a limb flips, though each node has three links
        (clique(0, 1, 2, 3, 4) + clique(3, 4, 5, 6), (0, 1, 6), []),
        (clique(0, 1, 2, 3, 4) + clique(3, 4, 5, 6), (4, 5, 6), [0, 1, 2]),
        ([(0, 1), (1, 2), (2, 3), (3, 0)], (), [2, 3]),
        ([(one, two) for one in range(3) for two in range(3, 7)], (), []),  # firm with no triangle
    ],
)
def test_parts_that_can_swing_or_flip_are_named(pairs, anchors, loose):
    assert np.flatnonzero(~firm_nodes(np.max(pairs) + 1, np.array(pairs), anchors)).tolist() == loose


def test_a_node_whose_neighbours_are_in_a_line_is_not_firm():
    places = {"a": (0, 0), "b": (30, 0), "c": (60, 0), "d": (30, 40), "x": (20, -10), "y": (40, 15)}
    pairs = [("x", anchor) for anchor in "abc"] + [("y", anchor) for anchor in "abcd"]
    ranges = [np.hypot(*np.subtract(places[one], places[two])) for one, two in pairs]
    placed = relative_graphs(*zip(*pairs, strict=True), ranges)[0].on_anchors({name: places[name] for name in "abcd"})
    assert placed.firm.tolist() == [True] * 4 + [False, True]


def test_separate_groups_make_separate_graphs():
    graphs = relative_graphs(list("axyzb"), list("byzxx"), [7, 3, 4, 5, np.nan])
    assert [graph.nodes for graph in graphs] == [("x", "y", "z"), ("a", "b")]
    assert pdist(graphs[1].places) == pytest.approx([7], abs=0.01)
    assert relative_graphs([], [], []) == []
    with pytest.raises(InputError, match="has 1 anchors: give two or more"):
        graphs[0].on_anchors({"x": (0, 0), "a": (1, 1)})
