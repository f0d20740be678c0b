"""Where traffic keeps left. The outlines are rough: at sea they are generous, and on land good to some tens of km."""

import numpy as np

from lanefix.core.arrays import Flags, Floats

# Longitude and latitude of each corner.
_OUTLINES = {
    "Britain and Ireland": "-11,51 -7,49.6 -2,50.1 1.2,50.7 2.5,52 0,61.2 -9,59",
    "India and its neighbours": (
        "61.6,24.5 61.8,26.3 63.3,27 62.7,28.3 60.9,29.8 62.5,29.4 66.3,29.9 66.4,31 69.3,31.9 70,34 71.1,34.1"
        " 71.5,36.2 74.5,37 77.8,35.5 79.4,34 78.7,31.5 81.3,30.2 86,27.95 88.8,28.1 90,28.3 92,27.8 95.5,29.2"
        " 97.3,28.1 95.2,26.6 94.2,23.9 93.4,24 93.1,22.1 92.6,21.4 92.35,20.6 92,15 93.3,13.7 94.5,6.5 73,-1.5"
    ),
    "Thailand": (
        "98,7.5 98.55,10 99.65,11.8 99.1,13.7 98.2,15 98.8,16.3 97.4,18.5 98,19.7 99.9,20.45 100.5,20.2 100.5,19.5"
        " 101.25,19.5 101,17.5 102.1,18.2 102.65,17.85 103.4,18.4 104.1,18.2 104.8,17.4 104.75,16.5 105.6,15.7"
        " 105.3,14.35 103.1,14.3 102.35,13.5 102.9,11.6 103,6 99,6"
    ),
    "Malaysia, Indonesia, Papua and the Solomons": (
        "94.6,6.3 103,6.8 116,7.4 117.6,7.45 119.35,5.4 119.35,4.3 127,5 135,1.5 155,-1 168,-9 168,-12.5 112,-12 95,0"
    ),
    "Australia and New Zealand": "112,-12 160,-12 160,-25 180,-28 180,-53 112,-45",
    "Japan": "122.7,23.8 122.7,25 128,32.5 129.2,34.8 139,45.7 145.3,45 145.3,43.7 146,43.3 143,24",
    "Hong Kong": "113.82,22.14 113.87,22.42 114.05,22.505 114.16,22.555 114.45,22.56 114.5,22.14",
    "Southern and eastern Africa": (
        "11.5,-17.25 18.5,-17.4 21,-18 23.4,-17.6 22,-16.2 22,-13 24,-13 24,-10.9 27.3,-12 29,-13.2 29.8,-13.4"
        " 29.8,-12.2 28.4,-11.5 28.9,-8.5 30.7,-8.2 29.5,-5 30.8,-3.2 30.8,-1.8 30.45,-1.05 29.6,-1.4 29.9,0.8"
        " 31.3,2.2 30.75,2.4 30.9,3.6 33.5,3.8 34.4,4.6 36,4.5 39.5,3.45 40.8,4.3 41.9,3.95 41,2.8 41,-0.9 42,-2"
        " 41.5,-15 33,-35.5 17,-35.5"
    ),
    "Guyana and Suriname": (
        "-59.8,8.6 -61.3,6 -60,5.2 -59.6,3.7 -60,2.5 -58.8,1.2 -54.5,2.3 -54,3.5 -54.45,4.9 -53.9,6.1"
    ),
}
# West, south, east and north.
_BOXES = {
    "Channel Islands": (-2.8, 49.1, -1.98, 49.8),
    "Malta": (14.1, 35.7, 14.7, 36.2),
    "Cyprus": (32.1, 34.4, 34.7, 35.8),
    "Macau": (113.528, 22.108, 113.6, 22.216),
    "Mauritius": (57.0, -21.0, 64.0, -19.0),
    "Seychelles": (55.0, -5.0, 56.2, -3.5),
    "Saint Helena": (-15.0, -17.0, -5.0, -7.0),
    "Falklands": (-61.6, -53.0, -57.5, -50.9),
    "Bermuda": (-65.0, 32.2, -64.5, 32.5),
    "Bahamas, north": (-79.4, 23.4, -74.0, 27.4),
    "Bahamas, south, and Turks and Caicos": (-75.4, 20.85, -71.0, 23.4),
    "Jamaica and Cayman": (-81.6, 17.5, -76.0, 19.78),
    "Virgin Islands": (-65.1, 17.6, -64.2, 18.8),
    "Anguilla": (-63.2, 18.15, -62.9, 18.3),
    "Saint Kitts to Antigua": (-62.9, 16.6, -61.6, 17.75),
    "Dominica": (-61.55, 15.15, -61.2, 15.7),
    "Saint Lucia to Trinidad": (-61.82, 10.0, -59.3, 14.2),
    "Fiji and Tuvalu": (176.0, -21.0, 180.0, -5.0),
    "Eastern Fiji and Tonga": (-180.0, -22.5, -169.5, -15.4),
    "Samoa": (-173.0, -14.2, -171.2, -13.3),
    "Cook Islands": (-166.0, -22.5, -157.0, -8.5),
    "Nauru and Kiribati": (166.5, -3.0, 177.0, 3.5),
}


def keeps_left_at(lon: Floats, lat: Floats) -> Flags:
    found = np.zeros(len(lon), bool)
    for west, south, east, north in _BOXES.values():
        found |= (west <= lon) & (lon <= east) & (south <= lat) & (lat <= north)
    for outline in _OUTLINES.values():
        x, y = np.array([corner.split(",") for corner in outline.split()], float).T
        near = (x.min() <= lon) & (lon <= x.max()) & (y.min() <= lat) & (lat <= y.max())
        found[near] |= _inside(x, y, lon[near], lat[near])
    return found


def _inside(x: Floats, y: Floats, lon: Floats, lat: Floats) -> Flags:
    """Whether a ray to the east crosses the outline an odd number of times."""
    odd = np.zeros(len(lon), bool)
    for x1, y1, x2, y2 in zip(x, y, np.roll(x, 1), np.roll(y, 1), strict=True):
        if y1 != y2:
            odd ^= ((y1 > lat) != (y2 > lat)) & (lon < x1 + (lat - y1) * (x2 - x1) / (y2 - y1))
    return odd
