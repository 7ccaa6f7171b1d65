"""A chosen polynomial, with the margin and the bounds that make it safe between settings."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..arrays import Array
from .design import Choices
from .gauge import GaugedUse, Rounding
from .ranges import probes
from .selection import Candidate, choose, error_of_the_mean
from .settings import Settings

COVERAGE = 0.9
_STANDARD_ERRORS = 1.645  # a normal distribution has `COVERAGE` within this many
_IN_DOUBT = 1.5  # times the margin that the missions alone would need
_OVERSHOOT = 0.1  # of the target's spread: what a corner may add to the longest mission
_GUESSES = 5  # each may halve or double the one before
_FIRST_SCATTER = 0.1  # of the minutes
_BOUNDED_FEATURES = 10  # clipping entangles all features, so explaining must enumerate them


@dataclass(frozen=True)
class Fit:
    polynomial: Candidate
    settings: Settings | None
    errors: Array  # of each mission, by a polynomial that was trained without it
    setting_mae: float  # the mean error when a mission's whole setting is held out
    mean_mae: float  # that of a model that ignores every feature
    row_margin: float  # enough for missions like the past ones
    margin: float  # enough for the rest of the ranges too
    floor: float = -math.inf
    ceiling: float = math.inf
    lacks_bounds: bool = False  # it needs bounds, but is too large to explain with them

    @property
    def cv_mae(self) -> float:
        return float(self.errors.mean())

    @property
    def is_in_doubt(self) -> bool:
        """Whether it is much less sure away from the missions than at them."""
        return self.margin > _IN_DOUBT * self.row_margin

    def margin_as_share(self, predicted: Array) -> float:
        """The margin as a share of the prediction, widened as much as that in minutes is."""
        shares = self.errors / np.maximum(predicted, self.margin)
        usual = _conformal(self.errors, 0)
        return _conformal(shares, 0) * self.margin / usual if usual else 0.0

    def predict(self, columns: Array) -> Array:
        return np.clip(self.polynomial.predict(columns), self.floor, self.ceiling)


def best_fit(
    columns: Array,
    target: Array,
    misses: int = 0,
    choices: Choices = (),
    offset: Array | None = None,
) -> Fit:
    """`misses` counts missions that were left out as outliers, which no margin would cover.

    With an `offset` for each mission, the polynomial is fitted to what that leaves.
    """
    floor = 0.0 if target.min() >= 0 and offset is None else -math.inf
    # Errors at the level of rounding say nothing about which is larger.
    least_margin = 1e-9 * float(np.ptp(target))
    target = target if offset is None else target - offset
    chosen, settings = choose(columns, target, choices)
    errors = abs(chosen.by_row - target)
    setting_errors = abs(np.maximum(chosen.by_setting, floor) - target) if settings else errors
    row_margin = max(_conformal(errors, misses), least_margin)
    margin = max(row_margin, _conformal(setting_errors, misses))
    maes = float(setting_errors.mean()), error_of_the_mean(target)
    fit = _widened(Fit(chosen, settings, errors, *maes, row_margin, margin), setting_errors)
    return _bounded(fit, columns, target, floor, choices) if fit.is_in_doubt else fit


def best_fit_to_use(
    columns: Array,
    use: GaugedUse,
    misses: int = 0,
    choices: Choices = (),
    offset: Array | None = None,
) -> Fit:
    """Fits missions of which some are short. Each fit is the next one's guess (Gauss-Newton)."""
    guess, scatter = use.pooled, _FIRST_SCATTER
    known, floor = (0.0, 0.0) if offset is None else (offset, -math.inf)
    for _ in range(_GUESSES):
        target, rounding = use.around(guess)
        target, weights = target - known, rounding.weights(scatter)
        chosen, settings = choose(columns, target, choices, weights)
        guess = np.clip(known + chosen.predict(columns), guess / 2, guess * 2)
        scatter = rounding.scatter(chosen.by_row - target)

    signed = [target - each for each in (chosen.by_row, np.maximum(chosen.by_setting, floor))]
    row_margin, margin = (_margin_without(rounding, each, misses) for each in signed)
    errors, setting_errors = map(rounding.removed_from, signed)
    of_the_mean = rounding.removed_from(target - np.average(target, weights=weights))
    maes = float(abs(setting_errors).mean()), float(abs(of_the_mean).mean())
    fit = Fit(chosen, settings, abs(errors), *maes, row_margin, max(row_margin, margin))
    fit = _widened(fit, abs(setting_errors))
    return (
        _bounded(fit, columns, chosen.by_row + errors, floor, choices) if fit.is_in_doubt else fit
    )


def _margin_without(rounding: Rounding, errors: Array, misses: int) -> float:
    """A short mission's error has the gauge's shape, which has no tails, so a normal one counts."""
    normal = _STANDARD_ERRORS * rounding.scatter(errors) * math.sqrt((rounding.guess**2).mean())
    return max(normal, _conformal(abs(rounding.removed_from(errors)), misses))


def _widened(fit: Fit, setting_errors: Array) -> Fit:
    """The fit with a margin that also holds at new settings, and where missions are few."""
    settings, row_margin, margin = fit.settings, fit.row_margin, fit.margin
    if settings:
        margin = max(margin, _by_setting(setting_errors, settings))
    # Even well-spread missions leave the corners a little less sure, which is not worth a margin.
    extra = _STANDARD_ERRORS * fit.polynomial.extrapolation_error
    if extra > row_margin / 2 or settings:
        margin = max(margin, math.hypot(row_margin, extra))
    return replace(fit, margin=margin)


def _conformal(errors: Array, misses: int) -> float:
    rank = math.ceil(COVERAGE * (len(errors) + misses + 1))
    return float(np.sort(errors)[min(rank, len(errors)) - 1])


def _by_setting(errors: Array, settings: Settings) -> float:
    """The quantile with settings weighed alike, since a busy one says no more about a new one."""
    order = np.argsort(errors)
    shares = np.cumsum(1 / np.bincount(settings.labels)[settings.labels[order]]) / settings.count
    return float(errors[order[np.searchsorted(shares, COVERAGE - 1e-9)]])


def _bounded(fit: Fit, columns: Array, target: Array, floor: float, choices: Choices) -> Fit:
    """If the polynomial strays far from the data, clip it to `floor` and the longest mission."""
    reached = fit.predict(probes(columns, choices, towards_edges=True))
    is_too_low = reached.min() < floor
    is_too_high = reached.max() > target.max() + _OVERSHOOT * np.ptp(target)
    if not (is_too_low or is_too_high):
        return fit
    if len(columns) > _BOUNDED_FEATURES or 2 ** len(columns) * len(target) > limits.EVALUATIONS:
        return replace(fit, lacks_bounds=True)
    return replace(fit, floor=floor, ceiling=float(target.max()))
