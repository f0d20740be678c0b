"""What the matcher is given, and what it answers."""

from typing import NamedTuple

from lanefix.core.arrays import Floats, Integers

OFF_MAP = -1  # in place of an edge


class Trace(NamedTuple):
    """One trip's positions in order. Anything but the place is NaN where it is not known."""

    time: Floats  # seconds; all or none are known
    lon: Floats  # degrees
    lat: Floats
    covariance: Floats  # m2, in three columns: east, north, and east with north
    speed: Floats  # m/s
    course: Floats  # the direction of travel, in radians clockwise from north
    sigma_course: Floats


class Places(NamedTuple):
    """Where on the network each position of a trace is."""

    edge: Integers
    along_m: Floats  # from the start of the edge, in the direction of travel
    probability: Floats  # of this road and direction; doubt about the place along the road does not lower it


class Legs(NamedTuple):
    """A route in driving order: the part of each edge that was driven, and each stretch on no mapped road."""

    edge: Integers
    from_m: Floats  # from the start of the edge; NaN off the map
    to_m: Floats
    entered: Floats  # NaN for a trace without times
    left: Floats
    probability: Floats  # that the vehicle did drive here
    first_row: Integers  # leg k holds the trace's rows from first_row[k] up to the next leg's, which may be none


class Matched(NamedTuple):
    places: Places
    legs: Legs
