"""The climbs along a flat path, from the ways that the robot has driven."""

import math
from itertools import groupby, pairwise

import numpy as np

from ..arrays import Array
from .atlas import Atlas
from .network import Network
from .position import CORRIDOR_M, is_along
from .way import Piece, Way, length_of, rise_over

_SPACING_M, _MOST_PIECES = 10.0, 500


def climbs_along(atlas: Atlas, places: Array) -> Way:
    """Ground that is new to the robot gets a hill like those that it has met, if it has met any."""
    along = np.append(0.0, abs(np.diff(places)).cumsum())
    count = math.ceil(min(along[-1] / _SPACING_M, _MOST_PIECES))
    marks = np.interp(np.linspace(0, along[-1], count + 1), along, places).tolist()
    metres, network = float(along[-1]) / count, atlas.position.network
    pieces = [Piece(metres, metres * _steepness(network, *ends)) for ends in pairwise(marks)]
    way: Way = []
    for is_new, run in groupby(pieces, key=lambda each: math.isnan(each.rise)):
        if is_new:
            half = length_of([*run]) / 2
            uphill = Piece(half, rise_over(half, atlas.averages.slope))
            way += uphill, uphill.reversed
        else:
            way += run
    return way


def _steepness(network: Network, start: complex, end: complex) -> float:
    """The rise for each metre, or NaN."""
    found = [n for n in network.near((start + end) / 2, CORRIDOR_M) if is_along(n, end - start)]
    if not (near := min(found, key=lambda each: abs(each.gap), default=None)):
        return math.nan
    metres, rise = network.streets[near.spot.street].piece
    return rise / metres * math.copysign(1, ((end - start) / near.heading).real)
