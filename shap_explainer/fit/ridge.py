"""Ridge regression of a polynomial, at several penalties at once, with folds held out."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, batches
from ..games.polynomial import Monomials
from .settings import Labels

PENALTIES = np.array([0, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1])  # for each mission
_PENALTY_PER_DEGREE = 4.0  # each further degree of a term multiplies its penalty by this
_NOISE = 1e-12  # weaker directions are rounding, which differs from one processor to the next
_EFFECT = 1.0  # of a feature over half its range, in standard deviations of the target
_BATCH = 10_000


@dataclass(frozen=True)
class HeldOut:
    predicted: Array  # shape (missions, penalties), each by a model trained without its fold
    coefficients: Array  # shape (folds, terms, penalties)


@dataclass(frozen=True)
class Ridge:
    monomials: Monomials
    usable: Labels  # which of the monomials' terms to fit; the first is the constant
    columns: Array
    target: Array
    weights: Array  # of each mission, with a mean of 1

    def design(self, columns: Array) -> Array:
        return self.monomials.of(columns)[:, self.usable]

    def moments(self, rows: Labels) -> Array:
        """The sums of products of `[design, target]`, which are all that a fit needs."""
        total = np.zeros((len(self.usable) + 1,) * 2)
        for batch in _batches(rows):
            data = np.column_stack([self.design(self.columns[:, batch]), self.target[batch]])
            data *= np.sqrt(self.weights[batch, None])
            total += data.T @ data
        return total

    def solve(self, moments: Array, penalties: Array = PENALTIES) -> Array:
        """The coefficients, with shape (terms, penalties). The constant is not penalised."""
        means, covariance = _centred(moments)
        strengths, directions = self._directions(covariance[:-1, :-1])
        projections = directions.T @ covariance[:-1, -1]
        denominators = strengths[:, None] + penalties
        slopes = directions @ (
            projections[:, None] / np.where(denominators > _NOISE, denominators, np.inf)
        )
        return np.vstack([means[-1] - means[:-1] @ slopes, slopes])

    def posterior_mean(self, moments: Array, noise: float) -> Array:
        """The mean of Bayesian regression, with shape (terms, 1)."""
        return self.solve(moments, np.array([self._natural_penalty(noise)]))

    def extrapolation_error(self, moments: Array, anywhere: Array, noise: float) -> float:
        """How much more standard error the rows of the design `anywhere` have than the missions.

        It is that of Bayesian regression, so an effect that the missions cannot tell from another
        counts at the size that effects tend to have, though no held-out error would show it.
        """
        means, covariance = _centred(moments)
        strengths, directions = self._directions(covariance[:-1, :-1])
        reach = (((anywhere[:, 1:] - means[:-1]) @ directions) ** 2).mean(axis=0)
        penalty = self._natural_penalty(noise)
        shares = np.where(strengths > _NOISE, penalty / (penalty + strengths + _NOISE), 1)
        variances = _EFFECT**2 * self._variance * shares
        return math.sqrt(max(variances @ (reach - strengths), 0))

    @property
    def _variance(self) -> float:
        # The correction to a formula that is exact has none.
        return float(np.cov(self.target, aweights=self.weights, ddof=0)) or _NOISE

    def _natural_penalty(self, noise: float) -> float:
        return float(noise**2 / (len(self.target) * _EFFECT**2 * self._variance))

    def _directions(self, covariance: Array) -> tuple[Array, Array]:
        """How much the missions vary along each of some directions that are penalised alike."""
        terms = self.monomials.terms
        scales = np.array(
            [_PENALTY_PER_DEGREE ** ((1 - len(terms[i])) / 2) for i in self.usable[1:]]
        )
        strengths, directions = np.linalg.eigh(covariance * np.outer(scales, scales))
        return np.maximum(strengths, 0), directions * scales[:, None]

    def hold_out(self, folds: list[Labels]) -> tuple[HeldOut, Array]:
        """Cross-validate over `folds`. Also returns the moments of all the missions."""
        parts = [self.moments(fold) for fold in folds]
        whole = np.sum(parts, axis=0)
        coefficients = np.array([self.solve(whole - part) for part in parts])
        predicted = np.empty((len(self.target), len(PENALTIES)))
        for fold, trained in zip(folds, coefficients):
            for batch in _batches(fold):
                predicted[batch] = self.design(self.columns[:, batch]) @ trained
        return HeldOut(predicted, coefficients), whole


def _centred(moments: Array) -> tuple[Array, Array]:
    """The means and covariances of all but the constant."""
    means = moments[0, 1:] / moments[0, 0]
    return means, moments[1:, 1:] / moments[0, 0] - np.outer(means, means)


def _batches(rows: Labels) -> list[Labels]:
    return [rows[part] for part in batches(len(rows), _BATCH)]
