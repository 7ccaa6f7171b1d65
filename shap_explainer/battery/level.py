"""A Bayes filter for a battery's level, which is what it delivers over what the model predicts.

The level drifts, and now and then it jumps, as when a pack is swapped. Each guess at the moment of
the last jump is a hypothesis with its own Kalman filter, and the likeliest few are kept.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

GAUGE_STEP = 0.01  # of a battery
MOST_LEVEL = 5.0  # seconds that were sent as minutes would give 60

# Shares of the level: the doubt at the start, the drift over one battery, and a typical jump.
_DOUBT, _DRIFT, _JUMP = 0.015, 0.0075, 0.4
# The chances that an outcome is an outlier, and that the level has jumped before a full one.
# Together they make a fall take two outcomes to be believed, and a rise three.
_OUTLIER_CHANCE, _FALL_CHANCE, _RISE_CHANCE = 0.03, 0.008, 1e-5
_HYPOTHESES = 6


class Measurement(NamedTuple):
    expected: float  # the share of a new battery that the model gives for a mission
    used: float  # the gauge's fall
    scatter: float  # the standard deviation of a mission's use, as a share of it
    gauge_step: float  # whose rounding would be as noisy as the gauge is

    @property
    def rounding(self) -> float:
        """The variance of one reading."""
        return self.gauge_step**2 / 12


class Hypothesis(NamedTuple):
    """A Kalman filter on the cost, which is 1 / level, and on the gauge's rounding.

    What the gauge hides of one mission it shows in the next, so short missions add up to as much
    evidence as a long one.
    """

    probability: float
    cost: float
    variance: float
    hidden: float = 0.0  # charge that has been used, but that the gauge has not yet shown
    hidden_variance: float = GAUGE_STEP**2 / 12
    covariance: float = 0.0

    @classmethod
    def at(cls, level: float, probability: float = 1.0) -> "Hypothesis":
        return cls(probability, 1 / level, (_DOUBT / level) ** 2)

    def innovation(self, measured: Measurement) -> tuple[float, float]:
        """How much further the gauge fell than was foreseen, and the variance of that."""
        expected, used, scatter, _ = measured
        of_cost = expected * (expected * self.variance + 2 * self.covariance)
        of_mission = (scatter * self.cost * expected) ** 2
        of_gauge = self.hidden_variance + measured.rounding
        return used - self.cost * expected - self.hidden, of_cost + of_mission + of_gauge

    def updated(self, measured: Measurement) -> "Hypothesis":
        (error, variance), rounding = self.innovation(measured), measured.rounding
        gain = (measured.expected * self.variance + self.covariance) / variance
        return self._replace(
            cost=max(self.cost + gain * error, 1 / MOST_LEVEL),
            variance=self.variance - gain**2 * variance,
            hidden=-rounding / variance * error,
            hidden_variance=rounding - rounding**2 / variance,
            covariance=gain * rounding,
        )

    def after(self, measured: Measurement, outlier_density: float) -> "Hypothesis":
        """An outlier says nothing of the cost. The probability is not yet normalised."""
        drifted = self.variance + self.cost * measured.expected * (_DRIFT * self.cost) ** 2
        prior = self._replace(variance=drifted)
        error, variance = prior.innovation(measured)
        density = math.exp(-(error**2) / variance / 2) / math.sqrt(math.tau * variance)
        probability = self.probability * (density + outlier_density)
        if density < outlier_density:
            return Hypothesis(probability, self.cost, drifted, hidden_variance=measured.rounding)
        return prior.updated(measured)._replace(probability=probability)


def filtered(
    hypotheses: Sequence[Hypothesis], measured: Measurement, weight: float
) -> tuple[Hypothesis, ...]:
    """The hypotheses after one more mission, which counts for `weight` of a full outcome."""
    cost, (expected, used, _, step) = quantile(hypotheses, 0.5).cost, measured
    # Jumps and outliers follow a Cauchy distribution, under which no outcome is impossible.
    scale = _JUMP * cost * expected + step
    density = scale / math.pi / (scale**2 + (used - cost * expected) ** 2)
    stayed = sorted(each.after(measured, _OUTLIER_CHANCE * density) for each in hypotheses)

    # After a jump only this mission says what the cost is, if the gauge can resolve it.
    shown = max(used / expected, 1 / MOST_LEVEL) if used > step else cost
    # A fall to almost nothing is as rare as a rise, and is more often a wrong unit.
    chance = weight * (_FALL_CHANCE if cost <= shown < MOST_LEVEL * cost else _RISE_CHANCE)
    jumped = Hypothesis(chance * density, shown, shown**2, hidden_variance=measured.rounding)

    kept = [jumped.updated(measured), *stayed[1 - _HYPOTHESES :]]
    total = sum(each.probability for each in kept)
    return tuple(each._replace(probability=each.probability / total) for each in kept)


def quantile(hypotheses: Sequence[Hypothesis], share: float) -> Hypothesis:
    """The hypothesis at this quantile of the cost."""
    for each in sorted(hypotheses, key=lambda each: each.cost):
        if (share := share - each.probability) <= 0:
            break
    return each
