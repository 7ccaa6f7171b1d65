"""The velocity that a series of noisy positions shows."""

import numpy as np

from ..arrays import Array
from .series import local_median

STANDING = 0.02  # [m/s]
_WIDTHS = (1, 2, 4, 8, 16)  # rows; each is doubled in turn
_CONSISTENT = 4.0  # standard deviations
_MEDIAN_PRODUCT = 1.5  # of two successive second differences of noise, in variances


def velocity_of(time: Array, position: Array) -> tuple[Array, Array]:
    """The velocity up to each row, and the size of its noise. `position` has a row for each axis.

    It is the step between the means of two windows of earlier rows. They are made wider for as
    long as that changes it by no more than the noise explains. So a robot that stands or crawls is
    averaged over seconds, and a start, a corner or a jump is not smeared.
    """
    means = np.vstack([time, position])
    velocity, seconds = _rate(means, 1)
    scatter = _scatter(velocity, seconds)
    noise, may_widen = scatter * np.sqrt(2) / seconds, np.ones(len(time), bool)
    for width in _WIDTHS:
        may_widen &= noise > STANDING / 5
        if not may_widen.any():
            break
        means = (means + _earlier(means, width)) / 2
        wider, seconds = _rate(means, 2 * width)
        may_widen &= ((wider - velocity) ** 2).sum(axis=0) <= (_CONSISTENT * noise) ** 2
        velocity = np.where(may_widen, wider, velocity)
        noise = np.where(may_widen, scatter / np.sqrt(width) / seconds, noise)
    return velocity, noise


def _rate(means: Array, rows: int) -> tuple[Array, Array]:
    """The velocity since so many rows before, and the seconds since then."""
    change = means - _earlier(means, rows)
    seconds = np.where(change[0] > 0, change[0], np.nan)
    return change[1:] / seconds, seconds


def _scatter(velocity: Array, seconds: Array) -> Array:
    """The noise of a position. Noise takes each swerve back at once, and driving does not."""
    swerves = (velocity - _earlier(velocity, 1)) * seconds
    taken_back = local_median(-swerves * _earlier(swerves, 1))
    return np.sqrt(np.maximum(taken_back, 0).sum(axis=0) / _MEDIAN_PRODUCT)


def _earlier(columns: Array, rows: int) -> Array:
    earlier = np.empty_like(columns)
    earlier[:, :rows], earlier[:, rows:] = np.nan, columns[:, :-rows]
    return earlier
