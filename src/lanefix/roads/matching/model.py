"""The constants of the hidden Markov model. A cost is a negative log probability; docs/matcher.md gives the reasons."""

from typing import NamedTuple


class Model(NamedTuple):
    # Positions
    least_noise_m: float = 5.0  # on each axis, for positions that state no covariance
    tail: float = 4.0  # degrees of freedom of Student's t
    correlation_s: float = 4.0  # a key that follows the last after this time counts as half an observation
    course_slack: float = 0.35  # radians between a course and the drawn line, which cuts corners
    stray: float = 7.0  # for ignoring one position
    # Keys
    spacing_m: float = 30.0
    spacing_sigmas: float = 3.0
    # Routes
    detour_m: float = 12.0  # a detour of this length, and this share of the distance between keys, costs 1
    detour_share: float = 0.06
    delay_s: float = 8.0  # likewise for the time lost on slow roads, with this share of the time between keys
    delay_share: float = 0.1
    turn: float = 1.0  # a right angle at a junction
    u_turn: float = 4.0  # at a node
    mid_edge_u_turn: float = 5.0
    banned_turn: float = 6.0
    restricted: float = 2.5  # for entering such a road
    wrong_way: float = 6.0
    wrong_way_per_m: float = 0.02
    # Off the map
    off_map: float = 5.0  # in place of a position's misfit
    leaving_map: float = 8.0  # and the same for rejoining it
    # Inference
    beam: float = 9.0  # hypotheses that cost this much more than the best are dropped
    temperature: float = 1.0
