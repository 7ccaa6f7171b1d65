"""Chooses a polynomial and its penalty by the error on held-out missions and settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Array
from ..games.polynomial import Monomials, term_count
from .design import Choices
from .ranges import probes
from .ridge import PENALTIES, Ridge
from .settings import Labels, Settings, distinct_values, find_settings

FOLDS = 10
_SETTING_FOLDS = 20
_DEGREES = (1, 2, 3)
_WORTH_IT = 0.97  # a higher degree, or a penalty, must cut the error to this share


@dataclass(frozen=True)
class Candidate:
    monomials: Monomials
    penalty: float
    coefficients: Array  # one for each of the monomials' terms
    by_row: Array  # each mission as predicted by a model that was trained without it
    by_setting: Array  # by one trained without its whole setting, or else as `by_row`
    extrapolation_error: float  # the standard error that the empty parts of the ranges add
    score: float

    def predict(self, columns: Array) -> Array:
        return self.monomials.of(columns) @ self.coefficients


def choose(
    columns: Array, target: Array, choices: Choices = (), weights: Array | None = None
) -> tuple[Candidate, Settings | None]:
    """The plainest polynomial that is about as good as the best. `weights` have a mean of 1."""
    degrees = affordable_degrees(columns)
    settings = find_settings(columns, degrees[-1])

    # Most of a weighted error is the gauge's, which no polynomial can cut.
    worth_it = _WORTH_IT if weights is None else max(_WORTH_IT, 1 - 3 / len(target))

    def plainest(scores: list[float]) -> int:
        good_enough = min(scores) / worth_it + 1e-9 * np.ptp(target)
        return next(i for i, score in enumerate(scores) if score <= good_enough)

    finalists, best_scores = [], []
    for degree in degrees:
        found = [*candidates(columns, target, degree, settings, choices, weights)]
        scores = [each.score for each in found]
        finalists.append(found[plainest(scores)])
        best_scores.append(min(scores))
    return finalists[plainest(best_scores)], settings


def affordable_degrees(columns: Array) -> list[int]:
    most = min(limits.POLYNOMIAL_TERMS, columns.shape[1] / 2)
    return [d for d in _DEGREES if d == 1 or term_count(len(columns), d) <= most]


def candidates(
    columns: Array,
    target: Array,
    degree: int,
    settings: Settings | None = None,
    choices: Choices = (),
    weights: Array | None = None,
) -> Iterator[Candidate]:
    """A candidate of this degree for each penalty, from zero upwards."""
    centres = np.array([*map(_round_centre, columns)])
    centres[[flag for flags in choices for flag in flags]] = 0
    monomials = Monomials.around(centres, columns, degree)
    # A feature with k distinct values says nothing about its powers from k up.
    levels = [distinct_values(column) for column in columns]
    usable = np.flatnonzero(
        [
            all(t.count(i) < levels[i] for i in t)
            and all(sum(i in flags for i in t) < 2 for flags in choices)
            for t in monomials.terms
        ]
    )
    ridge = Ridge(
        monomials, usable, columns, target, np.ones(len(target)) if weights is None else weights
    )

    def size(errors: Array) -> float:
        # Weights come with a gauge's rounding, under which the mean size favours a biased fit.
        return float(
            abs(errors).mean() if weights is None else np.sqrt((weights * errors**2).mean())
        )

    rows, moments = ridge.hold_out(_row_folds(len(target)))
    groups = ridge.hold_out(_setting_folds(settings))[0] if settings else rows
    fitted = ridge.solve(moments)

    # Few missions fall in the ranges' slack, so it widens the margin but does not choose the fit.
    trusted = ridge.design(probes(columns, choices))
    anywhere = ridge.design(probes(columns, choices, with_slack=False))
    noise = np.sqrt((ridge.weights @ (rows.predicted - target[:, None]) ** 2).min() / len(target))
    extrapolation_error = ridge.extrapolation_error(moments, trusted, noise)
    if settings and settings.features:
        # Jitter would mislead Bayesian regression, so ask how far the folds disagree (jackknife).
        shifts = (rows.coefficients - fitted) * math.sqrt((FOLDS - 1) / FOLDS)
    else:
        shifts = (ridge.posterior_mean(moments, noise) - fitted)[None]
    # What those shifts do all over the ranges, beyond what held-out missions have shown.
    emptiness = anywhere.T @ anywhere / len(anywhere) - moments[:-1, :-1] / len(target)
    variances = (shifts * (emptiness @ shifts)).sum(axis=(0, 1))

    for i, penalty in enumerate(PENALTIES):
        coefficients = np.zeros(len(monomials.terms))
        coefficients[usable] = fitted[:, i]
        by_row, by_setting = rows.predicted[:, i].copy(), groups.predicted[:, i].copy()
        # A product, so that the larger error, which rests on a few settings, does not decide alone.
        squared = size(by_row - target) * size(by_setting - target)
        score = math.sqrt(squared + max(variances[i], 0))
        yield Candidate(
            monomials, penalty, coefficients, by_row, by_setting, extrapolation_error, score
        )


def error_of_the_mean(target: Array) -> float:
    """The cross-validated error of a model that ignores every feature."""
    folds = [target[fold] for fold in _row_folds(len(target))]
    errors = [abs(fold - (target.sum() - fold.sum()) / (len(target) - len(fold))) for fold in folds]
    return float(np.concatenate(errors).mean())


def _row_folds(rows: int) -> list[Labels]:
    # RandomState's stream is frozen, so the same table gives the same file under any numpy.
    return np.array_split(np.random.RandomState(0).permutation(rows), FOLDS)


def _setting_folds(settings: Settings) -> list[Labels]:
    folds = np.random.RandomState(0).permutation(settings.count)[settings.labels] % _SETTING_FOLDS
    return [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]


def _round_centre(column: Array) -> float:
    """A round number near the mean, so that the formula reads well."""
    if not (spread := np.ptp(column)):
        return float(column[0])
    return round(float(column.mean()), 1 - math.floor(math.log10(spread)))
