"""The textbook game: one model is trained for each coalition."""

from collections.abc import Callable

import numpy as np

from .. import limits
from ..arrays import Array, Columns, Number, as_matrix, average, batches
from ..errors import InputError, located
from .coalitions import CoalitionGame
from .polynomial import Monomials, condensed, least_squares, term_count


class RefitGame(CoalitionGame):
    def __init__(
        self, predict: Callable[[Columns], Number], rows: Array, observed: Array, degree: int
    ) -> None:
        with located("background"):
            _check(rows, observed, degree)
        super().__init__(range(len(rows)))
        self._predict = predict
        self.base = average(observed)
        self._monomials = Monomials.around(rows.mean(axis=1), rows, degree)
        terms = self._monomials.terms

        data = np.empty((0, len(terms) + 1))
        for part in batches(len(observed), 10_000):
            block = condensed(self._monomials.of(rows[:, part]), observed[part] - self.base)
            data = np.vstack([data, block])
        if not np.isfinite(data).all():
            raise InputError("background: the values are too large to fit; rescale them")
        data = condensed(data[:, :-1], data[:, -1])

        needs = np.array([sum(1 << feature for feature in set(term)) for term in terms])
        self._coefficients = np.zeros((len(terms), 2 ** len(rows)))
        for coalition in range(1, 2 ** len(rows) - 1):
            usable = np.flatnonzero(needs & ~coalition == 0)
            self._coefficients[usable, coalition] = least_squares(data[:, usable], data[:, -1])

    def values(self, columns: Columns) -> Array:
        values = self.base + self._monomials.of(as_matrix(columns)) @ self._coefficients
        values[:, -1] = self._predict(columns)
        return values[0] if isinstance(columns, list) else values


def _check(rows: Array, observed: Array, degree: int) -> None:
    features, count = rows.shape
    limits.enforce(features, limits.REFIT_FEATURES, "features for refit", "use method marginal")
    if not 1 <= degree <= limits.REFIT_DEGREE:
        raise InputError(f"degree is {degree}; use 1 to {limits.REFIT_DEGREE}")
    terms = term_count(features, degree)
    limits.enforce(terms, limits.POLYNOMIAL_TERMS, "polynomial terms", "lower the degree")
    if len(observed) != count:
        raise InputError("refit needs the observed minutes of every row; name them in `target`")
    if count < (needed := term_count(features - 1, degree)):
        raise InputError(
            f"{count} rows cannot determine {needed} coefficients; add rows or lower the degree"
        )
