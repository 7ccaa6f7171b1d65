"""Restates the missions of worn batteries as those of the fleet's soundest.

A recorded health lags, stops at 1, and includes the earlier model's own error. So it only says
which missions had alike batteries, and what each such group delivered is measured afresh.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .fitted_formula import FittedFormula
from .missions import Missions
from .selection import affordable_degrees, candidates
from .settings import Labels

_BAND = 0.05  # of health
_LEAST_MISSIONS, _LEAST_USE = 10, 0.5  # of a group; the use is in batteries
_STANDARD_ERRORS = 3
_LEAST_WEAR = 0.02
_ROUNDS = 3  # the first fit takes some of the wear for effects of the features
_CONFOUNDED = 0.2  # the share of the wear's variance that the features may predict


class Allowance(NamedTuple):
    missions: Missions
    fitted: FittedFormula
    health: Array  # what the fit allowed for, in each mission
    is_confounded: bool = False  # worn batteries drove other missions than sound ones


def allow_for_health(
    missions: Missions, fit_formula: Callable[[Missions], FittedFormula]
) -> Allowance:
    found = as_driven = Allowance(missions, fit_formula(missions), np.ones(len(missions.target)))
    if missions.health is None:
        return found
    groups = _groups(missions, missions.health)
    for _ in range(_ROUNDS):
        health = _health(missions, groups, found.fitted.predicted)
        if not np.ptp(health):
            return as_driven
        if _follows_the_features(missions, health):
            return as_driven._replace(is_confounded=True)
        restated = missions.when_new(health)
        found = Allowance(restated, fit_formula(restated), health)
    return found


def _groups(missions: Missions, recorded: Array) -> Labels:
    """Groups by robot and band of health. Small bands are joined, and small robots pooled."""

    def are_large(labels: Labels) -> Array:
        counts, use = np.bincount(labels), np.bincount(labels, missions.charge)
        return np.asarray((counts >= _LEAST_MISSIONS) & (use >= _LEAST_USE))

    robots = np.unique(missions.robots, return_inverse=True)[1]
    robots = np.where(are_large(robots)[robots], robots + 1, 0)
    bands = np.round(np.clip(recorded, 0, 1) / _BAND).astype(np.intp)
    groups = np.zeros(len(bands), np.intp)
    for robot in np.unique(robots):
        rows = robots == robot
        large = np.flatnonzero(are_large(np.where(rows, bands + 1, 0))[1:])
        nearest = abs(bands[rows, None] - large).argmin(axis=1) if len(large) else 0
        groups[rows] = groups.max() + 1 + nearest
    return np.unique(groups, return_inverse=True)[1]


def _health(missions: Missions, groups: Labels, predicted: Array) -> Array:
    """Each mission's health, relative to the groups that cannot be told from the best."""
    levels, errors = np.array(
        [missions.level(predicted, groups == group) for group in range(groups.max() + 1)]
    ).T
    best = np.argmax(levels - _STANDARD_ERRORS * errors)
    noise = np.maximum(_STANDARD_ERRORS * np.hypot(errors, errors[best]), _LEAST_WEAR)
    is_worn = ((levels < levels[best] - noise) & (levels > 0))[groups]
    return np.where(is_worn, levels[groups] / missions.level(predicted, ~is_worn)[0], 1.0)


def _follows_the_features(missions: Missions, health: Array) -> bool:
    """Whether the features predict the health. Then the wear may really be cold or load."""
    design = missions.design
    errors = [
        ((each.by_row - health) ** 2).mean()
        for degree in affordable_degrees(design.columns)[:2]
        for each in candidates(design.columns, health, degree, choices=design.choices)
    ]
    return bool(min(errors) < (1 - _CONFOUNDED) * health.var())
