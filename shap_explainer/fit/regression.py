"""Bayesian linear regression, with the degree and the prior that make the missions likeliest.

A coefficient's prior is normal, and narrower for a term of a higher degree. The best prior is
then a ridge penalty, and is found by the model's evidence, with no missions held out.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import Array, batches
from .terms import Terms

FOLDS = 10
_PENALTIES = np.logspace(-14, 1, 46)  # for each mission; at the lightest, a fit is exact
_PENALTY_PER_DEGREE = 6.0  # each further degree of a term multiplies its penalty by this
_ROUNDING = 1e-12  # a smaller variance differs from one processor to the next
_BATCH = 10_000


class _Spectrum:
    """The missions along the directions in which they vary independently, with equal priors."""

    def __init__(self, moments: Array, scales: Array) -> None:
        self.means = moments[0] / moments[0, 0]
        covariance = moments / moments[0, 0] - np.outer(self.means, self.means)
        strengths, directions = np.linalg.eigh(covariance[:-1, :-1] * np.outer(scales, scales))
        self.strengths = np.where(strengths > _ROUNDING, strengths, 0)
        self.directions = directions * scales[:, None]
        self.projections = (self.strengths > 0) * (covariance[-1, :-1] @ self.directions)
        self.variance = max(covariance[-1, -1], _ROUNDING**2)  # of the target

    def log_evidence(self, penalty: float, count: int) -> float:
        explained = (self.projections**2 / (self.strengths + penalty)).sum()
        misfit = max(self.variance - explained, _ROUNDING * self.variance)
        return -((count - 1) * math.log(misfit) + np.log1p(self.strengths / penalty).sum()) / 2

    def coefficients(self, penalty: float) -> Array:
        found = self.directions @ (self.projections / (self.strengths + penalty))
        found[0] = self.means[-1] - self.means[1:-1] @ found[1:]  # the constant has no prior
        return found


class Regression:
    def __init__(self, terms: Terms, columns: Array, target: Array, weights: Array) -> None:
        self.terms, self._columns, self._weights = terms, columns, weights
        self._centre = float(np.average(target, weights=weights))
        self._target = target - self._centre
        self._moments = self._moments_of(np.arange(len(target)))
        spectra = {int(d): self._spectrum(self._moments, d) for d in {1, *terms.degrees} - {0}}
        _, self.degree, self.penalty = max(
            (spectrum.log_evidence(penalty, len(target)), degree, penalty)
            for degree, spectrum in spectra.items()
            for penalty in _PENALTIES
        )
        self._whole, self.coefficients = spectra[self.degree], self._solved(self._moments)

    def predict(self, columns: Array) -> Array:
        return np.concatenate([values @ self.coefficients for values in self._values(columns)])

    def held_out(self, folds: Array, columns: Array) -> Array:
        """Each mission at its `columns`, as predicted without the missions of its fold."""
        predicted = np.empty(len(folds))
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            found = self._solved(self._moments - self._moments_of(rows))
            predicted[rows] = np.concatenate([v @ found for v in self._values(columns[:, rows])])
        return predicted

    @cached_property
    def by_row(self) -> Array:
        return self.held_out(row_folds(len(self._target)), self._columns)

    @cached_property
    def _noise(self) -> float:
        squares = (self.by_row - self._centre - self._target) ** 2
        return max(np.average(squares, weights=self._weights), _ROUNDING**2)

    def uncertainty(self, columns: Array) -> float:
        """The mean variance of the polynomial at these missions.

        An effect that the missions cannot tell from another counts at least as large as the
        target's whole spread, though no held-out error would show it.
        """
        whole = self._whole
        reach = sum(
            (((values - whole.means[:-1]) @ whole.directions) ** 2).sum(axis=0)
            for values in self._values(columns)
        )
        of_the_mean = self._noise / len(self._target)
        prior = max(whole.variance, of_the_mean / self.penalty)
        variances = 1 / (1 / prior + whole.strengths / of_the_mean)
        return of_the_mean + float(variances @ reach) / columns.shape[1]

    def _spectrum(self, moments: Array, degree: int) -> _Spectrum:
        degrees = self.terms.degrees
        is_fitted = (degrees > 0) & (degrees <= degree)
        return _Spectrum(moments, is_fitted * _PENALTY_PER_DEGREE ** ((1 - degrees) / 2))

    def _solved(self, moments: Array) -> Array:
        coefficients = self._spectrum(moments, self.degree).coefficients(self.penalty)
        coefficients[0] += self._centre
        return coefficients

    def _moments_of(self, rows: Array) -> Array:
        """The weighted sums of products of the terms and the target: all that a fit needs."""
        total = np.zeros((len(self.terms.products) + 1,) * 2)
        for batch in (rows[part] for part in batches(len(rows), _BATCH)):
            data = np.c_[self.terms.values(self._columns[:, batch]), self._target[batch]]
            total += (data.T * self._weights[batch]) @ data
        return total

    def _values(self, columns: Array) -> Iterator[Array]:
        return (self.terms.values(columns[:, part]) for part in batches(columns.shape[1], _BATCH))


def row_folds(count: int) -> Array:
    """Each mission's fold. RandomState's stream is frozen, so any numpy gives the same ones."""
    folds = np.empty(count, int)
    for fold, rows in enumerate(np.array_split(np.random.RandomState(0).permutation(count), FOLDS)):
        folds[rows] = fold
    return folds
