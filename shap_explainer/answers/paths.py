"""Turns a planner's path into a few stretches, each of one slope.

Noise is dropped by its height and not by its length, so a short, steep ramp keeps its slope.
"""

import numpy as np

from ..arrays import Array
from ..codes import Cause, RejectionError
from ..rules.legs import MOST_STRETCHES

_WINDOW_M = 0.5  # points that are closer than this are averaged
_LEAST_TOLERANCE_M = 0.1  # how far a stretch may stray from the heights
_MOST_NOISE_M = 0.035  # the tolerance grows with the noise, up to this much of it
_NEIGHBOURS_M = 8.0  # over more than this, a kink is taken for the ground's own
_LONGEST_SEARCH = 4000  # windows; halving a longer span keeps the work linear
_FITTING_ROUNDS = 10  # each leaves at most two thirds of the error
_LIFT_M = 1.0  # no robot drives up or down by more than this within as many metres
_MOST_DEGREES = 0.2  # across a route in latitude and longitude, which is over 10 km
_LEAST_LEVEL_POINTS = 3


def as_meant(points: Array) -> Array:
    """The points without the heights of a flat path's goals. Degrees are refused."""
    _refuse_degrees(points[:, :2])
    distinct = points[np.diff(points, axis=0, prepend=np.nan).any(axis=1)]
    level = np.median(distinct[:, 2])
    rises = abs(distinct[:, 2] - level)
    is_off = rises > 1e-6
    # A planner that knows no heights copies them from the start and the goals that it was given.
    steps = np.diff(_distances(distinct))
    is_own_ground = is_off[1:-1] & (np.maximum(steps[:-1], steps[1:]) > _LIFT_M)
    is_flat = (
        (~is_off).sum() >= max(_LEAST_LEVEL_POINTS, len(is_off) / 2 + 1)
        and not (is_own_ground.any() or (is_off[:-1] & is_off[1:]).any())
        and rises.max() <= _LIFT_M
    )
    return np.c_[points[:, :2], np.full(len(points), level)] if is_flat else points


def _refuse_degrees(places: Array) -> None:
    """Taken as metres, a long route would look free. No robot drives at 0° north and 0° east."""
    nearer, farther = np.sort(abs(places).max(axis=0))
    across = float(np.hypot(*np.ptp(places, axis=0)))
    if nearer <= 90 and 1 < farther <= 180 and 1e-6 < across < _MOST_DEGREES:
        text = (
            f"its points are within {across:.2g} of each other, like latitudes and longitudes; "
            "give them in metres, or give so short a leg as distance_m"
        )
        raise RejectionError(Cause.BAD_PATH, text)


def length_of(points: Array) -> float:
    """The path's length on the map, without the heights."""
    return float(_distances(points)[-1])


def stretches_of(points: Array) -> tuple[list[float], list[float]]:
    """The lengths along the ground, and the slopes in per cent. `points` must cover a distance."""
    distances = _distances(points)
    _refuse_lifts(distances, points[:, 2])
    along, heights = _averaged(distances, points[:, 2])
    corners = _corners(along, heights, _tolerance(along, heights))
    slopes = np.diff(_fitted(along, heights, corners)) / np.diff(along[corners])
    runs = np.diff([0.0, *along[corners[1:-1]], distances[-1]])  # the outer ones reach the ends
    return (runs * np.hypot(1, slopes)).tolist(), (100 * slopes).tolist()


def _distances(points: Array) -> Array:
    steps = np.diff(points[:, :2], axis=0)
    return np.append(0.0, np.hypot(steps[:, 0], steps[:, 1]).cumsum())


def _refuse_lifts(distances: Array, heights: Array) -> None:
    """A lift is no slope, and its points do not say how long the ride takes."""
    ahead = distances.searchsorted(distances + _LIFT_M, "right") - 1
    jumps = abs(heights[ahead] - heights)
    if jumps.max() > _LIFT_M:
        text = (
            f"its height jumps by {jumps.max():,.1f} m after {distances[jumps.argmax()]:,.0f} m; "
            "correct z there or, for a lift, end the leg and give the ride as wait_minutes"
        )
        raise RejectionError(Cause.BAD_PATH, text)


def _averaged(distances: Array, heights: Array) -> tuple[Array, Array]:
    """The mean place and height of the points in each window. There are at least two."""
    windows = np.rint(distances / min(_WINDOW_M, distances[-1]))
    starts = np.flatnonzero(np.diff(windows, prepend=-1))
    counts = np.diff(starts, append=len(windows))
    return np.add.reduceat(distances, starts) / counts, np.add.reduceat(heights, starts) / counts


def _tolerance(along: Array, heights: Array) -> float:
    """A height above the noise, which shows in how far points lie off their neighbours' line."""
    if len(along) < 3:
        return _LEAST_TOLERANCE_M
    spans = along[2:] - along[:-2]
    line = heights[:-2] + (heights[2:] - heights[:-2]) * (along[1:-1] - along[:-2]) / spans
    kink = np.median(abs(heights[1:-1] - line) * (spans <= _NEIGHBOURS_M))
    # The largest of n normal errors is about sqrt(2 ln n) times a typical one.
    largest = min(kink, _MOST_NOISE_M) * np.sqrt(2 * np.log(len(along)))
    return max(2 * float(largest), _LEAST_TOLERANCE_M)


def _corners(along: Array, heights: Array, tolerance: float) -> list[int]:
    """The points that Douglas and Peucker's simplification keeps."""
    corners, spans = [0], [(0, len(along) - 1)]
    while spans:
        first, last = spans.pop()
        part = slice(first, last + 1)
        slope = (heights[last] - heights[first]) / (along[last] - along[first])
        errors = abs(heights[part] - heights[first] - slope * (along[part] - along[first]))
        farthest = int(errors.argmax())
        if errors[farthest] > tolerance:
            split = first + (farthest if len(errors) <= _LONGEST_SEARCH else len(errors) // 2)
            spans += [(split, last), (first, split)]
        else:
            corners.append(last)
        if len(corners) - 1 > MOST_STRETCHES:
            text = f"its path has more than {MOST_STRETCHES:,} slopes; plan the route in parts"
            raise RejectionError(Cause.PAST_LIMIT, text)
    return corners


def _fitted(along: Array, heights: Array, corners: list[int]) -> Array:
    """The corners' heights by least squares, so that no single noisy point tilts a stretch."""
    places = np.interp(along, along[corners], np.arange(len(corners)))
    before = np.minimum(places.astype(int), len(corners) - 2)
    ends, weights = np.r_[before, before + 1], np.r_[before + 1 - places, places - before]
    fitted, totals = heights[corners], np.bincount(ends, weights)
    for _ in range(_FITTING_ROUNDS):
        errors = heights - np.interp(along, along[corners], fitted)
        fitted += np.bincount(ends, weights * np.tile(errors, 2)) / totals
    return fitted
