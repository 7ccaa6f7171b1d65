"""From the minutes of a full, new battery to a verdict for the battery that is in the robot.

Every `Number` is that of one mission, or an array for many. The node and the audit share this code.
"""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Number
from ..codes import Cause, Concern, Status, Verdict
from ..spec.model import HOT, MILD, SECONDS_A_METRE, ModelSpec, Unplanned, speed_unit

_UNKNOWN_CHARGE = (Cause.CHARGE_UNKNOWN, Cause.CHARGE_STALE)
_UNKNOWN_YET = 0.5  # of a mission's error, once a drain has shown
_UNKNOWN, _ENOUGH, _MARGINAL, _SHORT = Verdict


class KnownPack(Protocol):
    """What an estimator knows of a pack, whatever the mission is."""

    def cut_out(self, celsius: Number, when_full: Number, uses: Number) -> Number: ...

    def charging(self, start: float, end: float, celsius: float) -> tuple[float, float]: ...


class BatteryEstimate(NamedTuple):
    """What is known of the robot's battery. Each answer records all that the rules use."""

    charge: Number = 1.0  # NaN when it is unknown, and a doubt then says why
    health: Number = 1.0
    doubts: tuple[Concern, ...] = ()  # those that only the robot can know of
    margin_share: Number = 0.0  # of the prediction, as learnt
    keeps_model_margin: Number = True  # as the least, beside the learnt one
    overrun: Number = 1.0  # by how much missions outgrow their plans, at least 1
    plan_margin: Number = 0.0  # times the root of a mission's use, for plans that go wrong
    drain: Number = 1.0  # of the running mission, at least 1; `health` already allows for it
    least_margin: Number = 1.0  # the share of the model's margin that a drain cannot use up
    route_margin: Number = 0.0  # [min] added to the model's margin; see `RouteCost.added_margin`
    cut_out: Number = 0.0  # the charge at which the pack would stop on this mission
    unplanned: Unplanned | None = None  # until the node's own or the model's is filled in
    far_margin: Number = 0.0  # the share more use that is allowed for, far from what was driven
    pack: KnownPack | None = None  # from which `cut_out` is worked out; no rule reads it

    def draining(self, drain: Number) -> "BatteryEstimate":
        """For a robot that uses `drain` times what was planned. Good news is not counted on."""
        drain = _choose(drain > 1, drain, 1.0)
        return self._replace(
            health=self.health / drain,
            margin_share=self.margin_share / drain,
            drain=drain,
            least_margin=_choose(drain > 1, _UNKNOWN_YET / drain, 1.0),
        )


class Need(NamedTuple):
    required_minutes: Number = 0.0
    distance_m: Number = 0.0


class Judgement(NamedTuple):
    status: Number
    verdict: Number
    is_outside: list[Number]  # for each feature, whether its value is out of range
    causes: dict[Cause, Number]  # whether each applies; all others do not
    available_minutes: Number
    safe_minutes: Number
    needed_minutes: Number


class Rules:
    """The verdict for one model. It keeps little of the model's description, and no predictor."""

    def __init__(self, spec: ModelSpec) -> None:
        features, planning = spec.features, spec.planning
        self.method = spec.method
        self.names = [each.name for each in features]
        self.category_counts = {
            index: len(each.categories) for index, each in enumerate(features) if each.categories
        }
        self.adjustable = {
            each.name: each.unit for each in features if each.name in planning.adjustable
        }
        self.reserve = planning.reserve
        self._ranges = [(each.min, each.max) for each in features]
        self._region = [
            (self._by_index(limit.weights), limit.max, self._by_index(limit.when))
            for limit in spec.region
        ]
        self._margin = spec.margin_minutes
        self._margin_share = spec.margin_share
        self._doubts = spec.doubts
        self.speed = self.names.index(planning.speed) if planning.speed else None
        if self.speed is not None:
            self.seconds_a_metre = SECONDS_A_METRE[speed_unit(features[self.speed].unit)]
        self.slope = self.names.index(planning.slope) if planning.slope else None
        self.descents_are_flat = self.slope is not None and features[self.slope].min == 0
        self.idle_minutes, self._idle = planning.idle_minutes, planning.idle_by_temperature
        self.longest_idle_minutes = max((self.idle_minutes, *self._idle[:1]))

    def conditions(
        self, inputs: Sequence[Number], need: Need, estimate: BatteryEstimate
    ) -> list[tuple[Number, Cause, str]]:
        """Whether each is met, the cause if not, and its field. The first that fails rejects."""
        (required, distance), charge, health = need, estimate.charge, estimate.health
        may_be_unknown = any(doubt.cause in _UNKNOWN_CHARGE for doubt in estimate.doubts)
        is_charge = _is_share(charge) | ((charge != charge) & may_be_unknown)
        return [
            (is_charge, Cause.BAD_CHARGE, "charge"),
            (_is_share(health), Cause.BAD_CHARGE, "health"),
            (_is_amount(required), Cause.BAD_REQUIRED_MINUTES, "required_minutes"),
            (_is_amount(distance), Cause.BAD_DISTANCE, "distance_m"),
            (self.can_cover(inputs, distance), Cause.NO_SPEED, "speed"),
        ]

    def decide(
        self, inputs: Sequence[Number], predicted: Number, need: Need, estimate: BatteryEstimate
    ) -> Judgement:
        """For missions that meet the `conditions`."""
        is_outside, causes = self.range_causes(inputs, predicted)
        is_needed = (need.required_minutes != 0) | (need.distance_m != 0)
        needed = self.needed_minutes(inputs, predicted, need, estimate)
        return self.judge(is_outside, causes, predicted, needed, is_needed, estimate)

    def can_cover(self, inputs: Sequence[Number], distance: Number) -> Number:
        return (distance == 0) | (self.speed is not None and inputs[self.speed] > 0)

    def range_causes(
        self, inputs: Sequence[Number], predicted: Number
    ) -> tuple[list[Number], dict[Cause, Number]]:
        """Whether each feature is out of range, and whether each cause of that status applies."""
        is_outside = [(x < low) | (x > high) for x, (low, high) in zip(inputs, self._ranges)]
        causes = {
            Cause.VALUE_OUT_OF_RANGE: reduce(or_, is_outside),
            Cause.NO_MINUTES: predicted <= 0,
        }
        if self._region:
            causes[Cause.OUTSIDE_REGION] = reduce(or_, self.past_limits(inputs))
        return is_outside, causes

    def judge(
        self,
        is_outside: list[Number],
        causes: dict[Cause, Number],
        predicted: Number,
        needed: Number,
        is_needed: Number,
        estimate: BatteryEstimate,
    ) -> Judgement:
        """The one verdict, for a single leg and for a whole route alike."""
        status = _choose(reduce(or_, causes.values()), Status.OUT_OF_RANGE, Status.OK)
        for doubt in estimate.doubts + self._doubts:
            causes[doubt.cause] = True

        when_full, charge = predicted * estimate.health, estimate.charge
        available = self._usable(when_full, charge - estimate.cut_out)
        at_best = self._usable(when_full, _choose(charge == charge, charge, 1.0) - estimate.cut_out)
        safe = self.safe_minutes(predicted, needed, estimate)
        verdict = _choose(safe >= needed, _ENOUGH, _MARGINAL)
        verdict = _choose(reduce(or_, causes.values()), _UNKNOWN, verdict)
        verdict = _choose(at_best < needed, _SHORT, verdict)
        verdict = _choose(is_needed, verdict, _UNKNOWN)
        return Judgement(status, verdict, is_outside, causes, available, safe, needed)

    def past_limits(self, inputs: Sequence[Number]) -> list[Number]:
        """For each limit of the trusted region, whether the mission is past it."""
        found = []
        for weights, most, when in self._region:
            total = 0.0
            for index, weight in weights:  # `sum` may round numbers and arrays differently
                total = total + weight * inputs[index]
            is_past = total > most
            for index, value in when:
                is_past = is_past & (inputs[index] == value)
            found.append(is_past)
        return found

    def needed_minutes(
        self, inputs: Sequence[Number], predicted: Number, need: Need, estimate: BatteryEstimate
    ) -> Number:
        """With no legs, unplanned stops count as the minutes of driving that cost as much."""
        planned = self.planned_minutes(inputs, need)
        if not (estimate.unplanned and self.idle_minutes):
            return planned
        stops = self.unplanned_minutes(inputs, need, estimate.unplanned)
        return planned + self.standing_cost(inputs, stops) * _positive(predicted)

    def unplanned_minutes(self, inputs: Sequence[Number], need: Need, rates: Unplanned) -> Number:
        cruising = self.planned_minutes(inputs, Need(0.0, need.distance_m))
        slowed = rates.slowing * _choose(rates.slowing > 0, cruising, 0.0)  # which may be infinite
        return rates.stops * need.distance_m / 1000 + slowed

    def standing_cost(self, inputs: Sequence[Number], minutes: Number) -> Number:
        """As a share of a full, new battery. It is 0 for a model that has no `idle_minutes`."""
        if not self._idle:
            return minutes / (self.idle_minutes or math.inf)
        (mild, cold, heat), celsius = self._idle, inputs[self.names.index("temperature")]
        return (
            minutes
            * (1 + cold * _positive(MILD - celsius) + heat * _positive(celsius - HOT))
            / mild
        )

    def planned_minutes(self, inputs: Sequence[Number], need: Need) -> Number:
        if self.speed is None:
            return need.required_minutes
        speed = _choose(need.distance_m == 0, math.inf, inputs[self.speed])
        return need.required_minutes + need.distance_m / speed * self.seconds_a_metre / 60

    def safe_minutes(self, predicted: Number, needed: Number, estimate: BatteryEstimate) -> Number:
        when_full = predicted * estimate.health - self.margin_minutes(predicted, needed, estimate)
        return self._usable(when_full, estimate.charge - estimate.cut_out)

    def margin_minutes(
        self, predicted: Number, needed: Number, estimate: BatteryEstimate
    ) -> Number:
        learnt = estimate.margin_share * abs(predicted)
        # The model's margin is there for errors, so the error that a drain has shown comes off it.
        stated, drained = self.model_margin(predicted), abs(predicted) * estimate.health
        left, least = stated - drained * (estimate.drain - 1), stated * estimate.least_margin
        stated = _choose(left > least, left, least) + estimate.route_margin
        is_stated = (learnt != learnt) | (estimate.keeps_model_margin & (stated > learnt))
        margin = _choose(is_stated, stated, learnt)
        if (is_far := estimate.far_margin > 0) is not False:
            safe = _positive(drained - margin)
            margin = _choose(is_far, margin + safe - safe / (1 + estimate.far_margin), margin)
        has_plans = (estimate.overrun > 1) | (estimate.plan_margin > 0)
        if has_plans is False:
            return margin
        # A mission may use its overrun, and also an amount that grows with the root of its use.
        when_full = predicted * estimate.health
        applies = has_plans & (when_full > margin) & (needed > 0) & (needed < math.inf)
        safe, scale = (_choose(applies, x, 1.0) for x in (when_full - margin, needed * when_full))
        use_a_minute = estimate.overrun / safe + _ratio(estimate.plan_margin, _root(scale), 0.0)
        return _choose(applies, when_full - _ratio(1.0, use_a_minute, 0.0), margin)

    def model_margin(self, predicted: Number) -> Number:
        return self._margin_share * abs(predicted) if math.isnan(self._margin) else self._margin

    def battery_steps(
        self, predicted: Number, estimate: BatteryEstimate
    ) -> dict[str, tuple[Number, Number]]:
        """Each step's value, and what it adds on the way from the predicted to the available."""
        charge, health, cut_out = estimate.charge, estimate.health, estimate.cut_out
        when_full = _positive(predicted * health)
        now, unreserved = when_full * charge, self._usable(when_full, charge)
        return {
            "health": (health, when_full - predicted),
            "charge": (charge, now - when_full),
            "reserve": (self.reserve, unreserved - now),
            "cut_out": (cut_out, self._usable(when_full, charge - cut_out) - unreserved),
        }

    def _by_index(self, terms: Sequence[tuple[str, float]]) -> list[tuple[int, float]]:
        return [(self.names.index(name), number) for name, number in terms]

    def _usable(self, when_full: Number, charge: Number) -> Number:
        return _positive(when_full) * _positive(charge - self.reserve)


def charge_at_end(predicted: Number, needed: Number, estimate: BatteryEstimate) -> Number:
    return estimate.charge - _choose(
        needed == 0, 0.0, _ratio(needed, predicted * estimate.health, math.inf)
    )


def likely_charge_at_end(charge: float, at_end: float, drain: float) -> float:
    """`at_end` is a verdict's, which does not count on a drain below 1. This estimate does."""
    return charge - (charge - at_end) * drain / max(drain, 1.0)


def reach_m(safe: Number, needed: Number, metres: Number) -> Number:
    return safe * _ratio(metres, needed, 0.0)


def spare_charge(
    predicted: Number, safe: Number, needed: Number, margin: Number, estimate: BatteryEstimate
) -> Number:
    """The share of a battery that is safely left above the reserve after the needed minutes."""
    return _positive(_ratio(safe - needed, predicted * estimate.health - margin, 0.0))


def _ratio(part: Number, whole: Number, otherwise: float) -> Number:
    return _choose(whole > 0, part / _choose(whole > 0, whole, 1.0), otherwise)


def _root(number: Number) -> Number:
    return np.sqrt(number) if isinstance(number, np.ndarray) else math.sqrt(number)


def _is_share(number: Number) -> Number:
    return (number >= 0) & (number <= 1)


def _is_amount(number: Number) -> Number:
    return (number >= 0) & (number < math.inf)


def _positive(number: Number) -> Number:
    """max(number, 0), which keeps NaN."""
    return number / 2 + abs(number) / 2


def _choose(condition: Number, then: Number, otherwise: Number) -> Number:
    """`np.where`, which leaves one mission's numbers as plain floats."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, then, otherwise)
    return then if condition else otherwise
