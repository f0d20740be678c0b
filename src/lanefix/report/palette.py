"""Colours from Okabe and Ito's set for colour-blind readers, and greys. Shape or width also tells each mark apart."""

TRACK = "#0072b2"
SLIGHT = "#9ad2f2"
BRIDGED = "#e69f00"
REJECTED = "#d55e00"
TRUTH = "#009e7380"  # half transparent, for the fixes under it
ANCHOR = "#6a51a3"  # a violet beyond the set, whose colours are all taken on the map
PROBABILITY = "#cc79a7"
ROUTE, DOUBTFUL, OFF_MAP = "#cc79a766", "#f0e442e0", "#d55e0099"
INK = "#1d2630"
MUTED = "#5b6775"
FIXES = "#8792a0"
OTHERS = "#d3d9e0"
ROADS, PAVED = "#e2e6eb", "#cdd3db"
GRID = "#e9edf1"
SERIES = (FIXES, BRIDGED, TRACK, "#009e73", PROBABILITY, REJECTED, "#56b4e9", INK)  # The baseline comes first.

FONT = "-apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"
