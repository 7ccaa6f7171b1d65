"""Finds the few rows, such as typing slips and aborted missions, that would bend a whole fit."""

import numpy as np

from ..arrays import Array
from .design import Choices
from .selection import affordable_degrees, candidates, choose
from .settings import find_settings

_FEW = 0.05  # of the missions; more than that are how the fleet behaves
_FEWEST_ROWS = 30  # below this, nothing can be called unusual
_TYPICAL_ERRORS = 10
_LIGHT_PENALTY = 1e-3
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


def far_targets(columns: Array, target: Array, choices: Choices = ()) -> Array:
    """Which missions are missed by over half the target's spread, and far more than the others."""
    far = nothing = np.zeros(len(target), bool)
    spread = np.ptp(np.quantile(target, [_FEW, 1 - _FEW]))
    if len(target) < _FEWEST_ROWS or not spread:
        return nothing
    degree = min(2, affordable_degrees(columns)[-1])
    for _ in range(_ROUNDS):
        fits = candidates(columns[:, ~far], target[~far], degree, choices=choices)
        rough = next(fit for fit in fits if fit.penalty >= _LIGHT_PENALTY)
        predicted = np.empty(len(target))
        predicted[~far], predicted[far] = rough.by_row, rough.predict(columns[:, far])
        errors = abs(predicted - target)
        most = max(_TYPICAL_ERRORS * np.median(errors), spread / 2)
        before, far = far, errors > most
        if not np.ptp(target[~far]):
            return nothing
        if (far == before).all():
            break
    if not 0 < far.sum() <= _FEW * len(target):
        return nothing
    # The rough fit may be at fault, and not the mission.
    careful, _ = choose(columns[:, ~far], target[~far], choices)
    far[far] = abs(careful.predict(columns[:, far]) - target[far]) > most
    return far & ~_in_an_odd_setting(columns, far)


def _in_an_odd_setting(columns: Array, far: Array) -> Array:
    """Which missions are at a setting where most are outliers, and so are no mistakes."""
    if not (settings := find_settings(columns, degree=1)):
        return np.zeros(len(far), bool)
    odd, sizes = np.bincount(settings.labels, far), np.bincount(settings.labels)
    return ((odd >= _REPEATS) & (2 * odd > sizes))[settings.labels]
