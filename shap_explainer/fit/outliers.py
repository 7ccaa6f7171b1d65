"""Finds the few rows, such as typing slips and aborted missions, that would bend a whole fit."""

import numpy as np

from ..arrays import Array
from .missions import Missions
from .settings import find_settings

_FEW = 0.05  # of the missions; more than that are how the fleet behaves
_FEWEST_ROWS = 30  # below this, nothing can be called unusual
_TYPICAL_ERRORS = 10
_ROUNDS = 4  # a gross outlier hides lesser ones
_REPEATS = 3  # so many outliers at one setting are taken for real behaviour


def far_values(column: Array) -> Array:
    """Which values lie beyond a gap that is wider than all the rest together."""
    values, few = np.sort(column), int(_FEW * len(column))
    if len(values) < _FEWEST_ROWS or values[few] == values[-1 - few]:  # such as a rare flag
        return np.zeros(len(values), bool)
    above, below = values[-1 - few :], values[few::-1]
    high = _last_before_a_gap(above, start=below[0])
    low = -_last_before_a_gap(-below, start=-above[0])
    return (column < low) | (column > high)


def _last_before_a_gap(tail: Array, start: float) -> float:
    gaps = np.flatnonzero(np.diff(tail) > tail[:-1] - start)
    return float(tail[gaps[0] if len(gaps) else -1])


def far_targets(missions: Missions) -> Array:
    """Which missions are missed by over half the target's spread, and far more than the others."""
    target = missions.target
    far = nothing = np.zeros(len(target), bool)
    if len(target) < _FEWEST_ROWS or not (spread := np.ptp(np.quantile(target, [_FEW, 1 - _FEW]))):
        return nothing
    for _ in range(_ROUNDS):
        others = missions.only(~far)
        regression = others.regression(others.target)
        predicted = regression.predict(missions.columns)
        predicted[~far] = regression.by_row
        errors = abs(predicted - target)
        before, far = far, errors > max(_TYPICAL_ERRORS * np.median(errors), spread / 2)
        if (far == before).all():
            break
    if far.sum() > _FEW * len(target):
        return nothing
    if far.any() and (settings := find_settings(missions.numbers)):
        odd, sizes = np.bincount(settings.labels, far), np.bincount(settings.labels)
        far &= ((odd < _REPEATS) | (2 * odd <= sizes))[settings.labels]
    return far
