"""The hidden Markov model that finds the route behind a trace."""

from lanefix.roads.matching.nearness import near_roads
from lanefix.roads.matching.stream import Stream, match_trace

__all__ = ["Stream", "match_trace", "near_roads"]
