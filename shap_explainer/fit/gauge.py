"""What missions say about a full battery when a gauge in whole per cents measured their use.

Minutes over charge is biased for a short mission, and infinite where the gauge showed no fall. The
charge itself is right on average, so it is compared with the charge that a guess expects.
"""

import math

import numpy as np

from ..arrays import Array

LONG = 0.1  # of a battery: from here on, rounding biases minutes over charge by under 0.2%
_STEP = 0.01
_ROUNDS = 20


class Gauged:
    """The minutes of a full battery by each mission, where `guess` is near the truth."""

    def __init__(self, minutes: Array, charge: Array, guess: Array) -> None:
        expected = minutes / guess
        divisor = np.where((expected >= LONG) & (charge >= LONG / 2), charge, expected)
        self.guess, self.target = guess, guess + (minutes - guess * charge) / divisor

        # The variance that rounding adds, as a share of the guess: for a mission of about this
        # length, and for its exact use. The latter is 0 where the gauge is finer.
        self._typical = (_STEP / expected) ** 2 / 6
        part = expected / _STEP % 1  # the chance that the gauge falls by one step more
        is_whole = abs(charge - _STEP * np.round(charge / _STEP)) < 1e-6
        self._exact = is_whole * 6 * self._typical * part * (1 - part)

    def scatter(self, errors: Array) -> float:
        """The errors' standard deviation as a share, less rounding but with what it could hide."""
        squares = (errors / self.guess) ** 2
        variance = float(squares.mean())
        for _ in range(_ROUNDS):
            weights = (variance + self._typical) ** -2.0
            seen = float(np.average(squares - self._exact, weights=weights))
            variance = max(seen, 0) + math.sqrt(2 / weights.sum())  # one standard error more
        return math.sqrt(variance)

    def weights(self, scatter: float) -> Array:
        """How much each mission says. Their mean is 1."""
        weights = 1 / (scatter**2 * (self.guess**2).mean() + self._typical * self.guess**2)
        return weights / weights.mean()

    def sizes(self, errors: Array) -> Array:
        """How large the errors would be with an exact gauge."""
        scatter = self.scatter(errors)
        return abs(errors) * scatter / np.sqrt(scatter**2 + self._typical)

    def deviation(self, errors: Array) -> float:
        """The scatter in minutes."""
        return self.scatter(errors) * math.sqrt((self.guess**2).mean())
