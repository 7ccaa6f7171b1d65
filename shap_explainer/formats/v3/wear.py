"""What finished missions have shown of a battery, in a few numbers.

The audit repeats this arithmetic, so it uses only operations that every processor rounds alike.
"""

import math
from typing import NamedTuple

from .codes import Cause, Concern
from .verdict import Pack

WEIGHT_FOR_A_MARGIN = 10.0  # up to this, the model's margin stands
_WEIGHT_AFTER_A_LOSS = 3.0
_FULL_WEIGHT_CHARGE = 0.2  # a gauge's whole per cent is then about 2% of the outcome

_AIM = 0.045  # a little under 5%, which leaves room for the first outcomes
_STRETCH_STEP, _LEAST_STRETCH, _MOST_STRETCH = 0.1, 1.5, 20.0
_SCATTER_RATE, _PRIOR_WEIGHT, _LEAST_SCATTER = 0.03, 3.0, 0.005
_LEAST_GAIN, _MOST_GAIN, _TREND_RATE = 0.08, 0.6, 0.1
_OUTLIER = 3.0  # an error of this many times the scatter
_CONFIRMS_A_FALL, _CONFIRMS_A_RISE = 1.5, 2.5  # in full missions: two low, or three high
_SHORT_RATE = 0.02


class Wear(NamedTuple):
    """msg/Wear.msg describes the fields."""

    level: float = 1.0
    scatter: float = 0.03
    stretch: float = 2.0
    trend: float = 0.0
    weight: float = 0.0
    level_weight: float = 0.0
    suspect_weight: float = 0.0
    suspect_level: float = 1.0
    short_share: float = 0.0
    outcomes: int = 0
    is_lost: bool = False

    @property
    def health(self) -> float:
        return min(self.level, 1.0)

    @property
    def margin_share(self) -> float:
        """Of the prediction. NaN while the model's own margin stands."""
        if self.weight <= WEIGHT_FOR_A_MARGIN:
            return math.nan
        lowest = self.level * (1 - self.stretch * self.scatter)
        return max(self.health - lowest, self.health * self.scatter)

    @property
    def is_possible(self) -> bool:
        """Whether arithmetic can go on from this state. A bag may hold any numbers."""
        is_finite = sum(map(abs, self)) < 1e100
        is_positive = min(self.level, self.scatter) > 1e-100
        return is_finite and is_positive and min(self.weight, self.level_weight) >= 0

    def pack(self, charge: float = 1.0, doubts: tuple[Concern, ...] = ()) -> Pack:
        lost = (Concern(Cause.WEAR_LOST),) if self.is_lost else ()
        return Pack(charge, self.health, doubts + lost, self.margin_share)

    def after(self, ratio: float, charge_used: float, fell_short: bool) -> "Wear":
        """`ratio` is what a mission delivered over what the model had predicted."""
        share = min(charge_used / _FULL_WEIGHT_CHARGE, 1.0)
        weight, error = share * share, ratio / self.level - 1
        total, outlying = self.weight + weight, _OUTLIER * self.scatter

        # The margin grows with each miss and shrinks with each hit, so misses settle at the aim.
        is_miss = error < -self.stretch * self.scatter
        stretch = self.stretch * (1 + weight * _STRETCH_STEP * (is_miss - _AIM))
        is_outlier = abs(error) > outlying
        is_alone = is_outlier and not self.suspect_weight  # a single one may be a faulty report
        rate = weight * max(_SCATTER_RATE, 0.0 if is_alone else 1 / (total + _PRIOR_WEIGHT))
        scatter = self.scatter + rate * (min(abs(error), outlying) - self.scatter)
        rate = weight * max(_SHORT_RATE, 1 / max(total, 1.0))
        moved = (
            self._after_outlier(ratio, weight) if is_outlier else self._after_usual(error, weight)
        )
        return moved._replace(
            stretch=min(max(stretch, _LEAST_STRETCH), _MOST_STRETCH),
            scatter=max(scatter, _LEAST_SCATTER),
            short_share=self.short_share + rate * (fell_short - self.short_share),
            weight=total,
            outcomes=self.outcomes + 1,
            is_lost=self.is_lost and total < _WEIGHT_AFTER_A_LOSS,
        )

    def for_new_model(self, rescale: float) -> "Wear":
        """The same battery beside a model whose predictions are the old ones over `rescale`."""
        if rescale == 1:
            return self
        level = self.level if math.isnan(rescale) else self.level * rescale
        return Wear(level, outcomes=self.outcomes, is_lost=self.is_lost)

    def _after_usual(self, error: float, weight: float) -> "Wear":
        """A running mean, which is quicker while it is young or its errors lean one way."""
        trend = self.trend + weight * _TREND_RATE * (error / self.scatter - self.trend)
        level_weight = self.level_weight + weight
        young = _PRIOR_WEIGHT / (level_weight + _PRIOR_WEIGHT)
        gain = weight * min(max(_LEAST_GAIN, young, trend * trend / 2), _MOST_GAIN)
        suspicion = math.copysign(
            max(abs(self.suspect_weight) - 2 * weight, 0.0), self.suspect_weight
        )
        return self._replace(
            level=self.level * (1 + gain * error),
            trend=trend,
            level_weight=level_weight,
            suspect_weight=suspicion,
        )

    def _after_outlier(self, ratio: float, weight: float) -> "Wear":
        """An outlier moves nothing until others confirm it. The mildest is then the level."""
        side = 1.0 if ratio > self.level else -1.0
        suspicion, mildest = self.suspect_weight + side * weight, self.suspect_level
        if self.suspect_weight * side > 0:
            mildest = min(mildest, ratio) if side > 0 else max(mildest, ratio)
        elif suspicion * side >= 0:
            suspicion, mildest = side * weight, ratio
        if -_CONFIRMS_A_FALL < suspicion < _CONFIRMS_A_RISE:
            return self._replace(suspect_weight=suspicion, suspect_level=mildest)
        return self._replace(level=mildest, trend=0.0, level_weight=0.0, suspect_weight=0.0)


NEW, LOST = Wear(), Wear(is_lost=True)
