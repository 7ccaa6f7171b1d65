"""What finished missions have shown of a battery, in a few numbers."""

import math
from typing import NamedTuple

from ..codes import Cause, Concern
from ..rules.verdict import BatteryEstimate

WEIGHT_FOR_A_MARGIN = 10.0  # up to this, the model's margin stands
GAUGE_STEP = 0.01  # of a battery
POOL_CHARGE = 0.125  # missions are pooled until they have used this much
_FULL_WEIGHT_CHARGE = 0.2
_CHARGE_AFTER_A_LOSS = 0.495  # half a battery, however the sum is rounded

_AIM = 0.045  # a little under 5%, which leaves room for the first outcomes
_STRETCH_STEP, _LEAST_STRETCH, _MOST_STRETCH = 0.1, 1.5, 20.0
_SCATTER_RATE, _PRIOR_WEIGHT, _LEAST_SCATTER = 0.03, 3.0, 0.005
_LEAST_GAIN, _MOST_GAIN, _TREND_RATE = 0.08, 0.6, 0.1
_OUTLIER = 3.0  # an error of this many times the scatter
_CONFIRMS_A_FALL, _CONFIRMS_A_RISE = 1.2, 2.5  # in weight: two low pools, or three or four high
# A lone outcome counts at once if it is this far down, but not so far as to be in the wrong unit.
_DEEP_FALL, _LEAST_BELIEVED = 0.22, 0.25
_LEAST_STRANDED, _LEAST_TELLING = 0.1, 5 * GAUGE_STEP  # the lowest level, and use, of a stranding
_SHORT_RATE, _POOL_RATE = 0.02, 0.2
_CAPACITY_FALL = 0.95  # a reported capacity below this share of the last one caps the level

_PLAN_AIM = 0.025  # under the other aim, as misses are not spread evenly over the sizes of mission
_PLAN_STEP, _LEAST_PLAN_STRETCH, _MOST_PLAN_STRETCH = 0.25, 1.0, 10.0
_LEAST_OVERRUN = 0.8  # below it, the robot drove another mission
_PLAN_OUTLIER, _PLAUSIBLE_EXCESS = 6.0, 0.05  # times `plan_scatter`, and beside that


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
    pool_expected: float = 0.0
    pool_safe: float = 0.0
    pool_used: float = 0.0
    unconfirmed: float = 0.0
    usual_pool: float = 1.0
    margin_hold: float = 0.0
    used_since_loss: float = 0.0
    reported_capacity: float = 1.0
    overrun: float = 1.0
    plan_scatter: float = 0.0
    plan_stretch: float = 5.0
    plan_weight: float = 0.0

    @property
    def health(self) -> float:
        return min(self.level, 1.0)

    @property
    def margin_share(self) -> float:
        """Of the prediction. NaN while outcomes have said nothing of the margin."""
        spread = self.stretch * self.scatter
        if self._may_have_fallen:
            return max(self.health - self.suspect_level * (1 - spread), self.health * spread)
        if self.weight <= WEIGHT_FOR_A_MARGIN:
            return math.nan
        least = max(self.scatter, GAUGE_STEP / self.usual_pool)
        return max(self.health - self.level * (1 - spread), self.health * least)

    @property
    def keeps_model_margin(self) -> bool:
        return self.weight <= WEIGHT_FOR_A_MARGIN or self.margin_hold > 0

    def estimate(self, charge: float = 1.0, doubts: tuple[Concern, ...] = ()) -> BatteryEstimate:
        lost = (Concern(Cause.WEAR_LOST),) if self.is_lost else ()
        share = self.margin_share
        margin = 0.0 if math.isnan(share) else share, self.keeps_model_margin
        plans = max(self.overrun, 1.0), self.plan_stretch * self.plan_scatter
        return BatteryEstimate(charge, self.health, doubts + lost, *margin, *plans)

    def after(self, expected: float, safe: float, used: float) -> "Wear":
        """A mission's shares of a battery: as predicted, as allowed by its margin, and as used."""
        pool, wear = (self.pool_expected, self.pool_safe, self.pool_used), self
        if used >= POOL_CHARGE:
            wear = self._after_pool(expected, safe, used)
        else:
            pool = (pool[0] + expected, pool[1] + safe, pool[2] + used)
            if pool[2] >= POOL_CHARGE:
                wear, pool = self._after_pool(*pool), (0.0, 0.0, 0.0)
        since_loss = self.used_since_loss + used if self.is_lost else 0.0
        # An outlier that the margin does not allow for leaves the health open.
        is_known = since_loss >= _CHARGE_AFTER_A_LOSS and (
            wear._may_have_fallen or not wear.suspect_weight
        )
        return wear._replace(
            pool_expected=pool[0],
            pool_safe=pool[1],
            pool_used=pool[2],
            unconfirmed=0.0,
            outcomes=self.outcomes + 1,
            is_lost=self.is_lost and not is_known,
            used_since_loss=since_loss,
        )

    def after_plan(self, planned: float, driven: float, safe: float, used: float) -> "Wear":
        """A mission's costs as planned and as driven, and its use as allowed and as seen.

        The costs say how plans go wrong, as the gauge is too coarse for a short mission. The use
        says only whether the margin held.
        """
        count, use = self.plan_weight + 1, planned / self.health
        rate, root = max(_SCATTER_RATE, 1 / (count + _PRIOR_WEIGHT)), math.sqrt(use)
        usual = max(self.overrun, 1.0)
        # One absurd mission counts as no more than a bad one.
        most = usual + (_PLAN_OUTLIER * self.plan_scatter + _PLAUSIBLE_EXCESS) / root
        overrun = min(max(driven / planned, _LEAST_OVERRUN), most)
        excess, weight = max(overrun - usual, 0.0) * root, min(use / _FULL_WEIGHT_CHARGE, 1.0)
        is_miss = used - GAUGE_STEP / 2 > safe
        stretch = self.plan_stretch * (1 + _PLAN_STEP * (is_miss - _PLAN_AIM))
        return self._replace(
            overrun=self.overrun + weight * rate * (overrun - self.overrun),
            plan_scatter=self.plan_scatter + rate * (excess - self.plan_scatter),
            plan_stretch=min(max(stretch, _LEAST_PLAN_STRETCH), _MOST_PLAN_STRETCH),
            plan_weight=count,
        )

    def after_stranding(self, expected: float, safe: float, used: float) -> "Wear":
        """A battery that has run out needs no second mission to confirm it."""
        wear, level = self.after(expected, safe, used), max(expected / used, _LEAST_STRANDED)
        if used < _LEAST_TELLING or level >= wear.level:
            return wear
        return wear._replace(level=level, trend=0.0, level_weight=0.0, suspect_weight=0.0)

    def for_new_model(self, rescale: float) -> "Wear":
        """The same battery beside a model whose predictions are the old ones over `rescale`."""
        wear = self._replace(margin_hold=WEIGHT_FOR_A_MARGIN)
        if math.isnan(rescale):
            return wear.lost()
        scaled = ("level", "suspect_level", "pool_expected", "unconfirmed")
        return wear._replace(**{name: getattr(self, name) * rescale for name in scaled})

    def for_new_pack(self) -> "Wear":
        """Errors come from the model and the site more than from the pack, so the margin stays."""
        of_plans = ("overrun", "plan_scatter", "plan_stretch", "plan_weight")
        of_errors = ("scatter", "stretch", "weight", "usual_pool")
        kept = {name: getattr(self, name) for name in (*of_errors, *of_plans)}
        return Wear(**kept, margin_hold=WEIGHT_FOR_A_MARGIN)

    def with_capacity(self, share: float) -> "Wear":
        """The driver's capacity over design_capacity is the health until outcomes say otherwise."""
        level = self.level
        if not self.level_weight and not self.suspect_weight and level == self.reported_capacity:
            level = share
        elif share < _CAPACITY_FALL * self.reported_capacity:
            level = min(level, share)
        return self._replace(level=level, reported_capacity=share)

    def lost(self) -> "Wear":
        """In doubt, and as quick to learn as a new battery. The margin is kept."""
        emptied = self._replace(pool_expected=0.0, pool_safe=0.0, pool_used=0.0, unconfirmed=0.0)
        return emptied._replace(level_weight=0.0, is_lost=True, used_since_loss=0.0)

    @property
    def _may_have_fallen(self) -> bool:
        """A low outlier is not yet confirmed, but so far out that no verdict may ignore it."""
        is_settled = self.weight > WEIGHT_FOR_A_MARGIN and self.level_weight > 0
        least_fall = max(2 * self.stretch * self.scatter, _DEEP_FALL) if is_settled else 0.0
        share = self.suspect_level / self.level
        return self.suspect_weight < 0 and _LEAST_BELIEVED < share < 1 - least_fall

    def _after_pool(self, expected: float, safe: float, used: float) -> "Wear":
        ratio, fell_short = expected / used, used > safe
        weight, error = min(used / _FULL_WEIGHT_CHARGE, 1.0), ratio / self.level - 1
        total, outlying = self.weight + weight, _OUTLIER * self.scatter

        # The margin grows with each miss and shrinks with each hit, so misses settle at the aim.
        is_miss = error < -self.stretch * self.scatter
        stretch = self.stretch * (1 + weight * _STRETCH_STEP * (is_miss - _AIM))
        is_outlier = abs(error) > outlying
        is_alone = is_outlier and not self.suspect_weight  # a single one may be a faulty report
        rate = weight * max(_SCATTER_RATE, 0.0 if is_alone else 1 / (total + _PRIOR_WEIGHT))
        scatter = self.scatter + rate * (min(abs(error), outlying) - self.scatter)
        rate = weight * max(_SHORT_RATE, 1 / total)
        moved = (
            self._after_outlier(ratio, weight) if is_outlier else self._after_usual(error, weight)
        )
        return moved._replace(
            stretch=min(max(stretch, _LEAST_STRETCH), _MOST_STRETCH),
            scatter=max(scatter, _LEAST_SCATTER),
            short_share=self.short_share + rate * (fell_short - self.short_share),
            weight=total,
            usual_pool=self.usual_pool + max(_POOL_RATE, weight / total) * (used - self.usual_pool),
            margin_hold=max(self.margin_hold - weight, 0.0),
        )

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
        # The mildest pool may be partly of the pack before, so a far lower one stays a suspect.
        is_lower_still = ratio < mildest * (1 - _OUTLIER * self.scatter)
        jumped = self._replace(level=mildest, trend=0.0, level_weight=0.0, suspect_level=ratio)
        return jumped._replace(suspect_weight=-weight if is_lower_still else 0.0)


NEW = Wear()
