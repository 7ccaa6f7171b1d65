"""Turns a planner's path into a few stretches, each of one slope."""

import numpy as np

from ..arrays import Array

_WINDOW_M = 10.0  # heights are averaged over this, which takes out a few centimetres of noise
_MOST_WINDOWS = 1000
_HEIGHT_TOLERANCE_M = 0.1  # the most that a stretch may stray from the averaged heights


def length_of(points: Array) -> float:
    """On the map, without the heights."""
    return float(_distances(points)[-1])


def stretches_of(points: Array) -> tuple[list[float], list[float]]:
    """The lengths along the ground, and the slopes in per cent. `points` must cover a distance."""
    along, heights = _profile(_distances(points), points[:, 2])
    corners = _corners(along, heights)
    run, rise = np.diff(along[corners]), np.diff(heights[corners])
    return np.hypot(run, rise).tolist(), (100 * rise / run).tolist()


def _distances(points: Array) -> Array:
    steps = np.diff(points[:, :2], axis=0)
    return np.append(0.0, np.hypot(steps[:, 0], steps[:, 1]).cumsum())


def _profile(distances: Array, heights: Array) -> tuple[Array, Array]:
    """The mean place and height of the points in each window, and of both ends."""
    total = distances[-1]
    windows = int(np.clip(total / _WINDOW_M, 1, _MOST_WINDOWS))
    # The first and the last window are half as long, so that each is centred on its own mark.
    window = np.rint(distances / total * windows).astype(int)
    counts = np.bincount(window)
    along, mean = (
        np.bincount(window, each)[counts > 0] / counts[counts > 0] for each in (distances, heights)
    )
    for end, rows, place in ((0, window == 0, 0.0), (-1, window == windows, total)):
        # An end lies on the line through its own window's points and their mean.
        offsets, inner = distances[rows] - along[end], 1 if end == 0 else -2
        if np.ptp(offsets) > 0:
            mean[end] += (
                (mean[inner] - mean[end]) / (along[inner] - along[end]) * (place - along[end])
            )
        along[end] = place
    return along, mean


def _corners(along: Array, heights: Array) -> list[int]:
    """The points that Douglas and Peucker's simplification keeps."""
    corners, spans = [0], [(0, len(along) - 1)]
    while spans:
        first, last = spans.pop()
        ends, part = [first, last], slice(first, last + 1)
        errors = abs(heights[part] - np.interp(along[part], along[ends], heights[ends]))
        if errors.max() > _HEIGHT_TOLERANCE_M:
            farthest = first + int(errors.argmax())
            spans += [(farthest, last), (first, farthest)]
        else:
            corners.append(last)
    return corners
