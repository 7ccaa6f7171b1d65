"""Chooses a polynomial by cross-validation, and measures its error on held-out missions."""

import math
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Array
from ..games.polynomial import Monomials, condensed, least_squares, term_count

COVERAGE = 0.9
FOLDS = 10
_DEGREES = (1, 2, 3)
_WORTH_MORE_TERMS = 0.97  # a higher degree must cut the error to this share


@dataclass(frozen=True)
class Fit:
    monomials: Monomials
    coefficients: Array  # one for each of the monomials' terms
    errors: Array  # of each mission, by a model that was trained without it

    @property
    def cv_mae(self) -> float:
        return float(self.errors.mean())

    @property
    def margin(self) -> float:
        """The conformal quantile of the held-out errors."""
        rank = math.ceil(COVERAGE * (len(self.errors) + 1))
        return float(np.sort(self.errors)[rank - 1])


def best_fit(columns: Array, target: Array) -> Fit:
    def is_affordable(degree: int) -> bool:
        return term_count(len(columns), degree) <= min(limits.POLYNOMIAL_TERMS, len(target) / 2)

    fits = [fit(columns, target, d) for d in _DEGREES if d == 1 or is_affordable(d)]
    good_enough = min(each.cv_mae for each in fits) / _WORTH_MORE_TERMS + 1e-9 * np.ptp(target)
    return next(each for each in fits if each.cv_mae <= good_enough)


def fit(columns: Array, target: Array, degree: int) -> Fit:
    monomials = Monomials.around(np.array([*map(_round_centre, columns)]), columns, degree)
    # A feature with k distinct values says nothing about its powers from k up.
    levels = [len(np.unique(column)) for column in columns]
    usable = np.array([all(t.count(i) < levels[i] for i in t) for t in monomials.terms])
    # RandomState's stream is frozen, so the same table gives the same file under any numpy.
    folds = np.array_split(np.random.RandomState(0).permutation(len(target)), FOLDS)

    def design(rows: Array) -> Array:
        return monomials.of(columns[:, rows])[:, usable]

    def solve(blocks: list[Array]) -> Array:
        data = np.vstack(blocks)
        return least_squares(data[:, :-1], data[:, -1])

    blocks = [condensed(design(fold), target[fold]) for fold in folds]
    errors = np.empty(len(target))
    for index, fold in enumerate(folds):
        errors[fold] = abs(
            design(fold) @ solve(blocks[:index] + blocks[index + 1 :]) - target[fold]
        )
    coefficients = np.zeros(len(usable))
    coefficients[usable] = solve(blocks)
    return Fit(monomials, coefficients, errors)


def _round_centre(column: Array) -> float:
    """A round number near the mean, so that the formula reads well."""
    if not (spread := np.ptp(column)):
        return float(column[0])
    return round(float(column.mean()), 1 - math.floor(math.log10(spread)))
