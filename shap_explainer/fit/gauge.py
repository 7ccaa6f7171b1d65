"""What missions say about a full battery when a gauge in whole per cents measured their use.

Minutes over charge is biased for a short mission, and infinite where the gauge showed no fall. The
charge itself is right on average, so it is compared with the charge that a first guess expects.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array

LONG = 0.1  # of a battery: from here on, rounding biases minutes over charge by under 0.2%
_STEP = 0.01
_ROUNDS = 20


@dataclass(frozen=True)
class Rounding:
    """The variance that the gauge adds to each mission's target, as a share of `guess`."""

    guess: Array
    typical: Array  # on average over missions of about the same length
    expected: Array  # for the mission's exact use, and 0 where the gauge is finer

    def scatter(self, errors: Array) -> float:
        """The errors' standard deviation as a share, less rounding but with what it could hide."""
        squares = (errors / self.guess) ** 2
        variance = float(squares.mean())
        for _ in range(_ROUNDS):
            weights = (variance + self.typical) ** -2.0
            seen = float(np.average(squares - self.expected, weights=weights))
            variance = max(seen, 0) + math.sqrt(2 / weights.sum())  # one standard error more
        return math.sqrt(variance)

    def weights(self, scatter: float) -> Array:
        """How much each mission says. Their mean is 1."""
        weights = 1 / (scatter**2 * (self.guess**2).mean() + self.typical * self.guess**2)
        return np.asarray(weights / weights.mean())

    def removed_from(self, errors: Array) -> Array:
        """The errors at the size that they would have with an exact gauge."""
        scatter = self.scatter(errors)
        return np.asarray(errors * scatter / np.sqrt(scatter**2 + self.typical))


@dataclass(frozen=True)
class GaugedUse:
    minutes: Array  # that each mission drove
    charge: Array  # that the gauge fell by, which may be 0

    @property
    def pooled(self) -> Array:
        """For each mission, the minutes of a full battery over all of them together."""
        return np.full(len(self.minutes), self.minutes.sum() / self.charge.sum())

    def around(self, guess: Array) -> tuple[Array, Rounding]:
        """Targets that are right on average, where `guess` is near each full battery's minutes."""
        expected = self.minutes / guess
        is_long = (expected >= LONG) & (self.charge >= LONG / 2)
        divisor = np.where(is_long, self.charge, expected)
        target = guess + (self.minutes - guess * self.charge) / divisor

        a_step = (_STEP / expected) ** 2
        part = expected / _STEP % 1  # the chance that the gauge falls by one step more
        is_whole = abs(self.charge - _STEP * np.round(self.charge / _STEP)) < 1e-6
        variance = np.where(is_whole, a_step * part * (1 - part), 0)
        return target, Rounding(guess, a_step / 6, variance)
