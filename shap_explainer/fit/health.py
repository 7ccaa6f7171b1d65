"""How worn each mission's battery was, beside the fleet's soundest.

A recorded health lags, stops at 1, and includes the earlier model's own error. So it only says
which missions had alike batteries, and what each such group delivered is measured afresh.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from .fitted import best_fit
from .missions import Missions

LEAST_USE = 0.5  # of a battery: less says too little about a full one
_LEAST_MISSIONS = 10  # of a group
_BAND = 0.05  # of health
_STANDARD_ERRORS = 3
_LEAST_WEAR = 0.02
_ROUNDS = 3  # the first fit takes some of the wear for effects of the features
_CONFOUNDED = 0.2  # the share of the wear's variance that the features may predict


def measured_health(missions: Missions, robots: Sequence[str], recorded: Array) -> Array | None:
    """None if the features predict it, since the wear may then really be cold or load."""
    groups, health = _groups(missions, robots, recorded), np.ones(len(missions))
    for _ in range(_ROUNDS):
        health = _health(missions, groups, best_fit(when_new(missions, health)).predicted)
        if not np.ptp(health):
            break
        unexplained = missions.regression(health).by_row - health
        if (unexplained**2).mean() < (1 - _CONFOUNDED) * health.var():
            return None
    return health


def when_new(missions: Missions, health: Array) -> Missions:
    """The missions as if each had used the same charge of a battery with a health of 1."""
    return replace(missions, minutes=missions.minutes / health)


def _groups(missions: Missions, names: Sequence[str], recorded: Array) -> Array:
    """Groups by robot and band of health. Small bands are joined, and small robots pooled."""

    def are_large(labels: Array) -> Array:
        counts, use = np.bincount(labels), np.bincount(labels, missions.charge)
        return np.asarray((counts >= _LEAST_MISSIONS) & (use >= LEAST_USE))

    robots = np.unique(names, return_inverse=True)[1]
    robots = np.where(are_large(robots)[robots], robots + 1, 0)
    bands = np.round(np.clip(recorded, 0, 1) / _BAND).astype(np.intp)
    groups = np.zeros(len(bands), np.intp)
    for robot in np.unique(robots):
        rows = robots == robot
        large = np.flatnonzero(are_large(np.where(rows, bands + 1, 0))[1:])
        nearest = abs(bands[rows, None] - large).argmin(axis=1) if len(large) else 0
        groups[rows] = groups.max() + 1 + nearest
    return np.unique(groups, return_inverse=True)[1]


def _health(missions: Missions, groups: Array, predicted: Array) -> Array:
    """Each mission's health, relative to the groups that cannot be told from the best."""
    levels, errors = np.array(
        [missions.level(predicted, groups == group) for group in range(groups.max() + 1)]
    ).T
    best = np.argmax(levels - _STANDARD_ERRORS * errors)
    noise = np.maximum(_STANDARD_ERRORS * np.hypot(errors, errors[best]), _LEAST_WEAR)
    is_worn = ((levels < levels[best] - noise) & (levels > 0))[groups]
    return np.where(is_worn, levels[groups] / missions.level(predicted, ~is_worn)[0], 1.0)
