"""The constants of the hidden Markov model. A cost is a negative log probability; docs/matcher.md gives the reasons."""

from typing import NamedTuple


class Model(NamedTuple):
    # Keys are this far apart, and this many sigmas.
    spacing_m: float = 30.0
    spacing_sigmas: float = 3.0

    least_noise_m: float = 4.5  # on each axis, of positions that state no covariance
    tail: float = 6.0  # degrees of freedom of Student's t
    persistence: float = 0.8  # the share of one key's error that the next has too,
    persistence_s: float = 60.0  # fading with this time constant
    half_weight_s: float = 2.0  # a key that follows the last after this time counts as half an observation
    course_slack: float = 0.35  # radians between a course and the drawn line, which cuts corners
    stray: float = 7.0  # for ignoring one position,
    sparse_stray: float = 12.0  # and up to this much more when there was time to have gone there

    # A detour costs 1 if it is this long, plus a share of the way between the keys, plus a speed times the time unseen.
    detour_m: float = 12.0
    detour_share: float = 0.2
    detour_mps: float = 0.3
    # Time lost on slow roads costs 1 if it is this long, plus a share of the time between the keys.
    delay_s: float = 15.0
    delay_share: float = 0.2

    turn: float = 1.2  # a right angle at a junction
    sharp_turn: float = 3.0  # more for one that doubles back, as against a merging slip road
    u_turn: float = 3.5  # at a node
    mid_edge_u_turn: float = 4.5
    banned_turn: float = 7.0
    restricted: float = 2.5  # for entering such a road
    wrong_way: float = 6.0
    wrong_way_per_m: float = 0.02
    off_map: float = 5.0  # in place of a position's misfit
    sparse_off_map: float = 4.0  # and up to this much more, since a sparse fix could have been anywhere
    leaving_map: float = 8.0  # and the same for rejoining it

    beam: float = 9.0  # hypotheses that cost this much more than the best are dropped
    temperature: float = 1.0  # costs are divided by this to give probabilities
