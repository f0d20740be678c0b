"""The one street plan that every seed shares: five streets inside a ring road."""

import cmath
import math

import numpy as np

from lanefix.simulation.plane import Points
from lanefix.simulation.streets import Hill, Street, StreetPlan, Stretch

# Streets that ran due north and east would hide any mistake in a covariance's cross term.
_SKEW = cmath.rect(1, math.radians(17))
_BEND_VERTEX_SPACING_M = 4.0

# Grid lines before the skew, in metres.
_WEST, _MILL, _STATION, _CHAPEL, _EAST = -500, -280, 20, 260, 500
_SOUTH, _HIGH, _PARK, _NORTH = -480, -160, 170, 480
_WEST_PORTAL, _EAST_PORTAL = -230, -30
# Anchors share the signals' poles at the six inner junctions, which flank the canyon and the tunnel, and at two others.
_MASTED_JUNCTIONS = (
    *((x, y) for y in (_HIGH, _PARK) for x in (_MILL, _STATION, _CHAPEL)),
    *((_STATION, y) for y in (_SOUTH, _NORTH)),
)
_POLE_FROM_CENTRE_M = 9


def street_plan() -> StreetPlan:
    northwards = (_SOUTH, _HIGH, _PARK, _NORTH)
    eastwards = (_WEST, _MILL, _STATION, _CHAPEL, _EAST)
    through_tunnel = tuple(sorted((*eastwards, _WEST_PORTAL, _EAST_PORTAL)))
    streets = (
        Street("Ring Road", "secondary", _ring(), 1, 1, 3.5, 50),
        Street("High Street", "primary", _row(_HIGH, *eastwards), 2, 2, 3.25, 50),
        Street("Park Road", "secondary", _row(_PARK, *through_tunnel), 2, 1, 3.5, 50),
        Street("Station Avenue", "primary", _column(_STATION, *northwards), 3, 0, 3.5, 50),
        Street("Mill Street", "tertiary", _column(_MILL, *reversed(northwards)), 2, 0, 3.25, 40),
        Street("Chapel Lane", "residential", _column(_CHAPEL, *reversed(northwards)), 1, 0, 3.5, 30),
    )
    return StreetPlan(
        streets,
        tunnel=Stretch(_at(_WEST_PORTAL, _PARK), _at(_EAST_PORTAL, _PARK), width_m=13),
        canyon=Stretch(_at(-150, _HIGH), _at(230, _HIGH), width_m=22),
        base_height_m=240,
        hills=(Hill(_at(-200, 330), height_m=14, spread_m=260), Hill(_at(330, -300), height_m=-7, spread_m=220)),
        masts=tuple(_at(x + _POLE_FROM_CENTRE_M, y + _POLE_FROM_CENTRE_M) for x, y in _MASTED_JUNCTIONS),
    )


def _at(x: float, y: float) -> complex:
    return complex(x, y) * _SKEW


def _row(y: float, *xs: float) -> Points:
    return np.array([_at(x, y) for x in xs])


def _column(x: float, *ys: float) -> Points:
    return np.array([_at(x, y) for y in ys])


def _ring() -> Points:
    """Counter-clockwise, from the foot of Mill Street back to it."""
    return np.concatenate(
        [
            _row(_SOUTH, _MILL, _STATION, _CHAPEL),
            _left_bend(_at(_EAST, _SOUTH), arriving=1, radius_m=180),
            _column(_EAST, _HIGH, _PARK),
            _left_bend(_at(_EAST, _NORTH), arriving=1j, radius_m=60),
            _row(_NORTH, _CHAPEL, _STATION, _MILL),
            _left_bend(_at(_WEST, _NORTH), arriving=-1, radius_m=120),
            _column(_WEST, _PARK, _HIGH),
            _left_bend(_at(_WEST, _SOUTH), arriving=-1j, radius_m=40),
            _row(_SOUTH, _MILL),
        ]
    )


def _left_bend(corner: complex, arriving: complex, radius_m: float) -> Points:
    """The quarter circle that rounds off `corner`, reached in the grid direction `arriving`."""
    turned = np.linspace(0, np.pi / 2, round(radius_m * np.pi / 2 / _BEND_VERTEX_SPACING_M))
    from_corner = -1 + 1j - 1j * np.exp(1j * turned)
    return np.asarray(corner + from_corner * radius_m * arriving * _SKEW, np.complex128)
