"""A formula for some missions, with the margin and the bounds that make it safe between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..arrays import Array
from ..models.formula.parser import parse
from ..spec.features import Feature
from .gauge import Gauged
from .missions import Missions
from .ranges import probes
from .regression import Regression, row_folds
from .settings import Settings, find_settings, regions, without_jitter
from .terms import number

COVERAGE = 0.9
_STANDARD_ERRORS = 1.645  # a normal distribution has `COVERAGE` within this many
_IN_DOUBT = 1.5  # times the margin that the missions alone would need
_SPARSE = 5  # times the uncertainty at the missions, all over their ranges
_OVERSHOOT = 0.1  # of the target's spread: what a corner may add to the longest mission
_GUESSES = 4  # each may halve or double the one before
_FIRST_SCATTER = 0.1  # of the minutes
_PRECISION = 1e-6  # of the target's spread: what rounding one coefficient may change
_BOUNDED_FEATURES = 10  # clipping entangles all features, so explaining must enumerate them


@dataclass(frozen=True)
class Fit:
    formula: str  # in lines that are short enough to read
    degree: int
    predicted: Array  # for each mission
    errors: Array  # of each mission, by a polynomial that was trained without it
    settings: Settings | None
    setting_mae: float  # the mean error when a mission's whole setting is held out
    mean_mae: float  # that of a model that ignores every feature
    row_margin: float  # enough for missions like the past ones
    margin: float  # enough for the rest of the ranges too
    lacks_bounds: bool = False  # it needs bounds, but is too large to explain with them
    is_correction: bool = False  # of an earlier formula

    @property
    def cv_mae(self) -> float:
        return float(self.errors.mean())

    @property
    def is_in_doubt(self) -> bool:
        """Whether it is much less sure away from the missions than at them."""
        return self.margin > _IN_DOUBT * self.row_margin

    @property
    def margin_share(self) -> float:
        """The margin as a share of the prediction, widened as much as that in minutes is."""
        shares = self.errors / np.maximum(self.predicted, self.margin)
        usual = _covering(self.errors)
        return _covering(shares) * self.margin / usual if usual else 0.0


def best_fit(missions: Missions, offset: Array | float = 0.0) -> Fit:
    """With an `offset` for each mission, the polynomial is fitted to what that leaves."""
    columns, folds, spread = missions.columns, row_folds(len(missions)), np.ptp(missions.target)
    floor = -math.inf if np.any(offset) or missions.minutes.min() < 0 else 0.0
    gauged, weights = _gauged(missions, offset)
    target, sizes = (gauged or missions).target - offset, gauged.sizes if gauged else np.abs

    regression, settings = _regression(missions, target, weights)
    by_row = regression.held_out(folds, columns)
    by_setting = regression.held_out(settings.folds, columns) if settings else by_row
    errors, setting_errors = sizes(target - by_row), sizes(target - np.maximum(by_setting, floor))

    # Errors at the level of rounding say nothing about which is larger. Those of short missions
    # have the gauge's shape, which has no tails, so a normal one counts.
    least = _STANDARD_ERRORS * gauged.deviation(target - by_row) if gauged else 1e-9 * spread
    row_margin = max(_covering(errors, missions.misses), least)
    anywhere = probes(missions.ranged, columns)
    unseen = regression.uncertainty(anywhere) - regression.uncertainty(columns)
    margin = math.hypot(row_margin, _STANDARD_ERRORS * math.sqrt(max(unseen, 0)))
    if settings:
        margin = max(margin, _covering(setting_errors, missions.misses, settings))

    fit = Fit(
        regression.terms.formula(regression.coefficients, _PRECISION * spread),
        regression.degree,
        offset + regression.predict(columns),
        errors,
        settings,
        float(setting_errors.mean()),
        float(sizes(_errors_of_the_mean(offset + target, weights, folds)).mean()),
        row_margin,
        margin,
    )
    seen = by_row + errors if gauged else target
    return _bounded(fit, missions, seen, floor) if fit.is_in_doubt else fit


@np.errstate(all="ignore")
def evaluated(formula: str, features: Sequence[Feature], columns: Array) -> Array:
    return parse(formula, features).evaluate(columns) + np.zeros(columns.shape[1])


def _gauged(missions: Missions, offset: Array | float) -> tuple[Gauged | None, Array]:
    """Short missions' targets and weights. Each fit is the next one's guess (Gauss-Newton)."""
    if not missions.has_short_ones:
        return None, np.ones(len(missions))
    gauged, scatter = missions.pooled, _FIRST_SCATTER
    for _ in range(_GUESSES):
        regression = missions.regression(gauged.target - offset, gauged.weights(scatter))
        predicted = offset + regression.predict(missions.columns)
        scatter = gauged.scatter(gauged.target - predicted)
        guess = np.clip(predicted, gauged.guess / 2, gauged.guess * 2)
        gauged = Gauged(missions.minutes, missions.charge, guess)
    return gauged, gauged.weights(scatter)


def _regression(
    missions: Missions, target: Array, weights: Array
) -> tuple[Regression, Settings | None]:
    """The regression, and the groups to hold out where missions leave much of the ranges empty."""
    columns, numbers = missions.columns, missions.numbers
    regression = missions.regression(target, weights)
    if settings := find_settings(numbers):
        # Jitter around a setting may be real, or a sensor's. Held-out settings tell which.
        steady = [without_jitter(x) if n in numbers else x for n, x in zip(missions.names, columns)]
        either = replace(missions, columns=np.array(steady)).regression(target, weights), regression
        errors = [weights @ abs(each.held_out(settings.folds, columns) - target) for each in either]
        return either[np.argmin(errors)], settings
    driven = [replace(f, min=x.min(), max=x.max()) for f, x in zip(missions.features, columns)]
    sparseness = regression.uncertainty(probes(driven, columns)) / regression.uncertainty(columns)
    return regression, regions(numbers) if numbers and sparseness > _SPARSE else None


def _errors_of_the_mean(target: Array, weights: Array, folds: Array) -> Array:
    sums, counts = np.bincount(folds, weights * target), np.bincount(folds, weights)
    return target - ((sums.sum() - sums) / (counts.sum() - counts))[folds]


def _covering(errors: Array, misses: int = 0, settings: Settings | None = None) -> float:
    """The conformal quantile. Settings weigh alike, as a busy one says no more about a new one."""
    labels = settings.labels if settings else np.zeros(len(errors), int)
    order = np.argsort(errors)
    weights = np.cumsum(1 / np.bincount(labels)[labels[order]])
    share = min(COVERAGE * (len(errors) + misses + 1) / len(errors), 1)
    return float(errors[order[np.searchsorted(weights / weights[-1], share - 1e-9)]])


def _bounded(fit: Fit, missions: Missions, seen: Array, floor: float) -> Fit:
    """If the polynomial strays far from the data, clip it to `floor` and the longest mission."""
    features = missions.ranged
    corners = probes(features, missions.columns, towards_edges=True)
    reached = evaluated(fit.formula, features, corners)
    if floor <= reached.min() and reached.max() <= seen.max() + _OVERSHOOT * np.ptp(seen):
        return fit
    if len(features) > _BOUNDED_FEATURES or 2 ** len(features) * len(seen) > limits.EVALUATIONS:
        return replace(fit, lacks_bounds=True)
    formula = f"min({number(seen.max())},\n{fit.formula}\n)"
    return replace(fit, formula=f"max(0, {formula})" if floor == 0 else formula)
