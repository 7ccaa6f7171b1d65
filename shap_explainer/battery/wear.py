"""What finished missions have shown of a battery: its health, and the margin that it needs."""

import math
from typing import NamedTuple

from ..codes import Cause, Concern
from ..rules.verdict import BatteryEstimate
from .conformal import AIM, Conformal
from .level import GAUGE_STEP as GAUGE_STEP
from .level import Hypothesis, Measurement, filtered, quantile

# The noise of missions.
_FIRST_SCATTER, _LEAST_SCATTER = 0.03, 0.005  # shares of a mission's use
_SHORT_USE = 0.14  # the gauge is taken to hide no larger errors in missions that use less than this
_OUTLIER = 3.0  # standard deviations; a larger error counts as one of this size
_RATE = 0.02  # of the running means

# How much evidence is enough.
_FULL_OUTCOME = 0.2  # of a battery; a mission that uses less has a part of the weight
_WEIGHT_FOR_A_MARGIN = 10.0  # up to this, the model's margin is the least
_CHARGE_AFTER_A_LOSS = 0.495  # half a battery, however the sum is rounded
_LEAST_STRANDED, _LEAST_TELLING = 0.1, 5 * GAUGE_STEP  # the lowest level, and use, of a stranding
_CAPACITY_FALL = 0.95  # a reported capacity below this share of the last one caps the level

_LEAST_OVERRUN = 0.8  # below it, the robot drove another mission
_MOST_PLAN_STEP = 0.06  # beyond the plan's margin, so that an absurd mission is only a bad one


class Wear(NamedTuple):
    """msg/Wear.msg describes the fields that have no comment."""

    hypotheses: tuple[Hypothesis, ...] = (Hypothesis.at(1.0),)
    errors: Conformal = Conformal.of((), _FIRST_SCATTER)  # shares by which missions used too much
    plan_errors: Conformal = Conformal()  # the values of `plan_margin` that missions needed
    scatter: float = _FIRST_SCATTER
    gauge_step: float = GAUGE_STEP  # more for a gauge that is coarser, or that jitters
    usual_use: float = 1.0  # the recent mean share of a battery that a mission used
    weight: float = 0.0
    margin_hold: float = 0.0
    short_share: float = 0.0
    outcomes: int = 0
    unconfirmed: float = 0.0
    is_lost: bool = False
    used_since_loss: float = 0.0
    reported_capacity: float = 1.0
    overrun: float = 1.0

    @property
    def level(self) -> float:
        return 1 / quantile(self.hypotheses, 0.5).cost

    @property
    def cautious_level(self) -> float:
        """It is far below `level` while a low outcome may be an outlier or a weaker pack."""
        return 1 / quantile(self.hypotheses, 1 - AIM).cost

    @property
    def plausible_level(self) -> float:
        """The least that a mission may show by chance alone."""
        return self.level / (1 + self.errors.bound)

    @property
    def health(self) -> float:
        return min(self.level, 1.0)

    @property
    def margin_share(self) -> float:
        """Of the prediction. NaN while outcomes have said nothing of the margin."""
        if self.weight <= _WEIGHT_FOR_A_MARGIN and self.cautious_level >= self.plausible_level:
            return math.nan
        unresolved = GAUGE_STEP / max(self.usual_use, _SHORT_USE)
        return max(self.health - self._safe_level, self.health * unresolved)

    @property
    def keeps_model_margin(self) -> bool:
        return self.weight <= _WEIGHT_FOR_A_MARGIN or self.margin_hold > 0

    @property
    def plan_margin(self) -> float:
        return self.plan_errors.bound

    def estimate(self, charge: float = 1.0, doubts: tuple[Concern, ...] = ()) -> BatteryEstimate:
        lost = (Concern(Cause.WEAR_LOST),) if self.is_lost else ()
        share = self.margin_share
        margin = 0.0 if math.isnan(share) else share, self.keeps_model_margin
        plans = max(self.overrun, 1.0), self.plan_margin
        return BatteryEstimate(charge, self.health, doubts + lost, *margin, *plans)

    def after(self, expected: float, safe: float, used: float) -> "Wear":
        """A mission's shares of a battery: as predicted, as allowed by its margin, and as used."""
        measured = Measurement(expected, used, self.scatter, self.gauge_step)
        weight = min(used / _FULL_OUTCOME, 1.0)
        # Errors are counted from the cautious level, so that a weaker pack makes only one.
        cautious = quantile(self.hypotheses, 1 - AIM)
        innovation, variance = cautious.innovation(measured)
        foreseen, surprise = cautious.cost * expected, innovation / math.sqrt(variance)
        # The error that would be as surprising on an exact gauge, as a share of the use.
        error = surprise * math.sqrt(self.scatter**2 + cautious.variance / cautious.cost**2)
        exact_use = foreseen * (1 + error)

        # Each of the two noises answers for a surprise by its share of the variance.
        # They are learnt quickly at first, but not from an outlier, which may be a faulty report.
        first_rate = 1 / (self.weight + _WEIGHT_FOR_A_MARGIN) if abs(surprise) < _OUTLIER else 0.0
        excess = max(first_rate, _RATE) * (min(abs(surprise), _OUTLIER) ** 2 - 1) / variance
        scatter = self.scatter * math.sqrt(1 + excess * (self.scatter * foreseen) ** 2)
        gauge_step = self.gauge_step * math.sqrt(1 + excess * measured.rounding)
        wear = self._replace(
            hypotheses=filtered(self.hypotheses, measured, weight),
            errors=self.errors.after(error, scatter, exact_use * self._safe_level > expected),
            scatter=max(scatter, _LEAST_SCATTER),
            gauge_step=max(gauge_step, GAUGE_STEP),
            usual_use=_mean(self.usual_use, self.outcomes, used),
            short_share=_mean(self.short_share, self.weight, exact_use > safe, weight),
            weight=self.weight + weight,
            margin_hold=max(self.margin_hold - weight, 0.0),
            outcomes=self.outcomes + 1,
            unconfirmed=0.0,
            used_since_loss=self.used_since_loss + used if self.is_lost else 0.0,
        )
        # An outlier that the margin does not allow for leaves the health in doubt.
        unexplained = abs(used - expected / wear.cautious_level) - _OUTLIER * scatter * used
        is_known = wear.used_since_loss >= _CHARGE_AFTER_A_LOSS and unexplained <= gauge_step
        return wear._replace(is_lost=self.is_lost and not is_known)

    def after_plan(self, planned: float, driven: float) -> "Wear":
        """A mission's costs as planned and as driven. The gauge has no part in either."""
        use, usual = planned / self.health, max(self.overrun, 1.0)
        most = usual + (self.plan_margin + _MOST_PLAN_STEP) / math.sqrt(use)
        overrun = min(max(driven / planned, _LEAST_OVERRUN), most)
        error = (overrun - usual) * math.sqrt(use)
        errors = [max(each, 0.0) for each in (*self.plan_errors.errors, error)]
        scatter = math.hypot(*errors) / math.sqrt(len(errors))
        return self._replace(
            overrun=_mean(self.overrun, len(errors), overrun, min(use / _FULL_OUTCOME, 1.0)),
            plan_errors=self.plan_errors.after(error, scatter, error > self.plan_margin),
        )

    def after_stranding(self, expected: float, safe: float, used: float) -> "Wear":
        """A battery that has run out needs no second mission to confirm it."""
        wear, level = self.after(expected, safe, used), max(expected / used, _LEAST_STRANDED)
        return wear._at(level) if used >= _LEAST_TELLING and level < wear.level else wear

    def for_new_model(self, rescale: float) -> "Wear":
        """The same battery beside a model whose predictions are the old ones over `rescale`."""
        wear = self._replace(margin_hold=_WEIGHT_FOR_A_MARGIN)
        return wear.lost() if math.isnan(rescale) else wear._restarted(rescale)

    def for_new_pack(self) -> "Wear":
        """Errors come from the model and the site more than from the pack, so the margin stays."""
        kept = ("errors", "plan_errors", "scatter", "gauge_step", "usual_use", "weight", "overrun")
        return Wear(
            **{name: getattr(self, name) for name in kept}, margin_hold=_WEIGHT_FOR_A_MARGIN
        )

    def with_capacity(self, share: float) -> "Wear":
        """The driver's capacity over design_capacity is the health until outcomes say otherwise."""
        has_fallen = share < min(_CAPACITY_FALL * self.reported_capacity, self.level)
        wear = self._at(share) if has_fallen or not self.outcomes else self
        return wear._replace(reported_capacity=share)

    def lost(self) -> "Wear":
        """In doubt, and as quick to learn as a new battery. The margin is kept."""
        return self._restarted(1.0)._replace(is_lost=True, used_since_loss=0.0)

    @property
    def _safe_level(self) -> float:
        """A pack that may have become weaker is allowed for before that is confirmed."""
        return min(self.plausible_level, self.cautious_level / (1 + self.scatter))

    def _at(self, level: float) -> "Wear":
        return self._replace(hypotheses=(Hypothesis.at(level),))

    def _restarted(self, rescale: float) -> "Wear":
        scaled = (Hypothesis.at(rescale / each.cost, each.probability) for each in self.hypotheses)
        return self._replace(hypotheses=tuple(scaled), unconfirmed=0.0)


def _mean(mean: float, earlier_weight: float, value: float, weight: float = 1.0) -> float:
    """A plain mean at first, and then one that forgets."""
    return mean + weight * max(_RATE, 1 / (earlier_weight + 1)) * (value - mean)


NEW = Wear()
