"""A Gaussian belief, and its update by a central-difference Kalman filter."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array

_REACH = math.sqrt(3)  # deviations: the best step for a Gaussian
_OUTLIER = 3.0  # deviations, beyond which a measurement pulls no harder


class Belief(NamedTuple):
    mean: Array
    covariance: Array

    def probes(self, deviations: float) -> Array:
        """A column for the mean, and then for a step along each axis, forth and back."""
        steps = deviations * np.linalg.cholesky(self.covariance)
        return np.asarray(self.mean[:, None] + np.hstack([0 * steps[:, :1], steps, -steps]))

    def restarted(self, index: int, mean: float, deviation: float) -> "Belief":
        """With nothing else known of that unknown."""
        means, covariance = self.mean.copy(), self.covariance.copy()
        covariance[index], covariance[:, index] = 0.0, 0.0
        means[index], covariance[index, index] = mean, deviation**2
        return Belief(means, covariance)

    def moved(self, transition: Array, shift: Array, noise: Array) -> "Belief":
        """`transition` is the Jacobian of a step that shifts the mean by `shift`."""
        return Belief(self.mean + shift, transition @ self.covariance @ transition.T + noise)

    def updated(
        self, predict: Callable[[Array], Array], measured: Array, deviations: Array
    ) -> "Belief":
        """`predict` gives a row for each measurement. Those that are NaN are left out."""
        probes, count = self.probes(_REACH), len(self.mean)
        predicted = predict(probes)
        is_known = np.isfinite(measured + predicted.sum(axis=1))
        centre, forth, back = np.split(predicted[is_known], [1, count + 1], axis=1)
        slopes, bends = (forth - back) / (2 * _REACH), (forth + back - 2 * centre) / _REACH**2
        surprise = measured[is_known] - centre[:, 0]
        noise = deviations[is_known] ** 2 + (bends**2).sum(axis=1) / 2
        expected = slopes @ slopes.T + np.diag(noise)
        expected += np.diag(np.maximum((surprise / _OUTLIER) ** 2 - expected.diagonal(), 0.0))
        together = (probes[:, 1 : count + 1] - probes[:, :1]) / _REACH @ slopes.T
        gain = np.linalg.solve(expected, together.T).T
        covariance = self.covariance - gain @ together.T
        return Belief(self.mean + gain @ surprise, (covariance + covariance.T) / 2)


def upper_bound(values: Array) -> Array:
    """Of a function whose last axis has its values at the `probes`, for their deviations."""
    rises = (values[..., 1:] - values[..., :1]).clip(0).reshape(*values.shape[:-1], 2, -1)
    return np.asarray(values[..., 0] + np.sqrt((rises.max(axis=-2) ** 2).sum(axis=-1)))
