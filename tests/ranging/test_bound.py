import numpy as np
import pytest
from scipy.optimize import approx_fprime, least_squares

from lanefix import InputError
from lanefix.ranging import measurements
from lanefix.ranging.bound import cramer_rao_bound
from lanefix.ranging.measurements import BEARING, CLOSING_SPEED, LOG_RANGE, RANGE, RANGE_DIFFERENCE
from lanefix.ranging.network import Network

COUNT, RADIUS = 6, 40.0
ANGLES = 2 * np.pi * np.arange(COUNT) / COUNT
RING = np.vstack([[0, 0], RADIUS * np.c_[np.sin(ANGLES), np.cos(ANGLES)]])
PRIOR, ANCHORS = [np.inf] + [0] * COUNT, np.arange(1, COUNT + 1)

PLACES = np.array([[5, 8, 0], [30, 22, 1], [0, 0, 6], [60, 5, 6], [25, 55, 5.0]])
VELOCITIES = np.array([[10, 2], [-8, 5], [0, 0], [0, 0], [0, 0.0]])
MIX = Network.of(
    kind=[RANGE, RANGE, BEARING, BEARING, LOG_RANGE, CLOSING_SPEED, RANGE_DIFFERENCE, RANGE_DIFFERENCE],
    observer=[0, 0, 0, 0, 1, 0, 1, 1],
    other=[1, 2, 3, 4, 4, 1, 3, 4],
    sigma=[0.1, 0.1, 0.003, 0.003, 0.01, 0.05, 0.14, 0.14],
    reference=2,
)


def read(places):
    """By the functions that the filters use."""
    values = []
    for kind, observer, other, reference, _ in zip(*MIX, strict=True):
        offset = places[other] - places[observer]
        length = measurements.distance(*offset)
        by_kind = {
            RANGE: length,
            LOG_RANGE: np.log(length),
            BEARING: measurements.bearing(*offset[:2], 0.0, 0.0),
            CLOSING_SPEED: measurements.closing_speed(*offset, *(VELOCITIES[other] - VELOCITIES[observer])),
            RANGE_DIFFERENCE: length - measurements.distance(*(places[reference] - places[observer])),
        }
        values.append(by_kind[kind])
    return np.array(values)


def moved(flat):
    return PLACES + np.pad(flat.reshape(-1, 2), ((0, len(PLACES) - len(flat) // 2), (0, 1)))


@pytest.mark.parametrize(("kind", "metres"), [(RANGE, 0.3), (LOG_RANGE, 0.3 * RADIUS), (BEARING, 0.3 * RADIUS)])
def test_the_centre_of_a_ring(kind, metres):
    bound = cramer_rao_bound(RING, PRIOR, Network.of(kind, 0, ANCHORS, 0.3))
    assert bound.rms_m == pytest.approx([2 * metres / np.sqrt(COUNT)] + [0] * COUNT)


@pytest.mark.parametrize("reference", [1, 4])
def test_at_the_centre_a_free_clock_costs_nothing(reference):
    links = Network.of(RANGE_DIFFERENCE, 0, ANCHORS[reference != ANCHORS], 0.3 * np.sqrt(2), reference)
    assert cramer_rao_bound(RING, PRIOR, links).rms_m[0] == pytest.approx(0.6 / np.sqrt(COUNT))


def test_an_uncertain_anchor_adds_its_variance():
    bound = cramer_rao_bound(RING, [np.inf] + [0.4] * COUNT, Network.of(RANGE, 0, ANCHORS, 0.3))
    assert bound.rms_m[0] == pytest.approx(2 * 0.5 / np.sqrt(COUNT))


def test_slopes_are_those_of_the_measurement_functions():
    numeric = approx_fprime(np.zeros(10), lambda flat: read(moved(flat)), 1e-6)
    assert MIX.slopes(PLACES, VELOCITIES).toarray() == pytest.approx(numeric, abs=1e-5)


def test_maximum_likelihood_attains_the_bound_of_a_mix_with_an_unknown_heading():
    noise = np.diag(MIX.sigma**2)
    noise[6, 7] = noise[7, 6] = 0.14**2 / 2
    root, true, random = np.linalg.cholesky(noise), read(PLACES), np.random.default_rng(0)

    def misfit(guess, measured):
        return np.linalg.solve(root, read(moved(guess[:4])) - guess[4] * (MIX.kind == BEARING) - measured)

    draws = true + random.normal(size=(500, 8)) @ root.T
    errors = np.array([least_squares(misfit, np.zeros(5), method="lm", args=(draw,)).x[:4] for draw in draws])
    bound = cramer_rao_bound(PLACES, [np.inf, np.inf, 0, 0, 0], MIX, velocities=VELOCITIES, headings_known=False)
    assert np.sqrt((errors.reshape(-1, 2, 2) ** 2).sum(axis=2).mean(axis=0)) == pytest.approx(bound.rms_m[:2], rel=0.08)


def test_only_the_nodes_left_free_are_unbounded():
    links = Network.of(RANGE, [0, 0, 1], [2, 3, 0], 0.3)
    bound = cramer_rao_bound(PLACES, [np.inf, np.inf, 0, 0, np.inf], links)
    assert np.isinf(bound.rms_m).tolist() == [False, True, False, False, True]


@pytest.mark.parametrize(
    ("links", "remedy"),
    [
        ((RANGE, 0, 9, 1), "names node 9"),
        ((RANGE_DIFFERENCE, 0, 1, 1), "names node -1"),
        ((CLOSING_SPEED, 0, 1, 1), "velocities"),
        ((RANGE, 0, 0, 1), "different ends"),
        ((RANGE, [0, 1], [1, 2, 3], 1), "differ in length"),
    ],
)
def test_bad_links_are_refused(links, remedy):
    with pytest.raises(InputError, match=remedy):
        cramer_rao_bound(RING, PRIOR, Network.of(*links))
