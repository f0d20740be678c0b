"""What the Doppler shifts of oncoming vehicles add to GPS."""

from lanefix.studies.doppler.comparison import run

__all__ = ["run"]
