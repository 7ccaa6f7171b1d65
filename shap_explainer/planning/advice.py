"""The nearest single change that makes the verdict ENOUGH.

A model may step or turn back, so each range is swept whole, and nothing is assumed of its shape.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..answers import wording
from ..answers.estimate import celsius_of, for_mission
from ..answers.explanation import Advice, Explanation
from ..arrays import Curve
from ..codes import RejectionError, Status, Verdict
from ..errors import InputError
from ..files.defaults import flags
from ..models import Model
from ..solver import Solver
from ..spec.features import Feature
from ..spec.model import ModelSpec
from .adjustable import (
    WHOLE_PER_CENTS,
    Adjustable,
    adjustable,
    is_enough_unexplained,
    roundest_first,
)
from .route_advice import RouteAdvisor

_TRIES = 3  # the nearest probe can fail on a tie, or where the model is undefined


class Advisor:
    def __init__(self, spec: ModelSpec, model: Model, solver: Solver) -> None:
        self._model, self._solver = model, solver
        names = spec.planning.adjustable
        flag_names = flags(spec) if names else []
        self._adjustable = [adjustable(spec, name, name in flag_names) for name in names]

    @np.errstate(all="ignore")
    def advise(self, result: Explanation) -> list[Advice]:
        if result.estimate.doubts or result.model.doubts:  # no change gets past a doubt
            return []
        found = [_for_charge(result)]
        with suppress(InputError):  # the model's runtime fails somewhere in a range
            if result.route:
                estimate = result.whole_estimate
                advisor = RouteAdvisor(result.model, self._solver, result.route, estimate)
                found += advisor.advise(self._adjustable)
            else:
                found += self._for_features(result)
        return [advice for advice in found if advice]

    def _for_features(self, result: Explanation) -> Iterator[Advice | None]:
        useful = [each for each in self._adjustable if _can_help(each.feature, result)]
        probes = {each.index: each.probes for each in useful}
        for each, curve in zip(useful, self._model.sweep(list(result.inputs), probes)):
            yield self._for_feature(result, each, curve)

    def _for_feature(self, result: Explanation, varied: Adjustable, curve: Curve) -> Advice | None:
        model, inputs, feature = result.model, list(result.inputs), varied.feature
        probes, predicted = curve
        is_speed = feature.name == model.planning.speed
        swept = [probes if index == varied.index else value for index, value in enumerate(inputs)]
        estimate = for_mission(model, result.whole_estimate, swept, predicted, result.need)
        needed = model.rules.needed_minutes(swept, predicted, result.need, estimate)
        is_enough = model.rules.safe_minutes(predicted, needed, estimate) >= needed
        if is_speed:
            is_enough &= probes > 0
        for is_past in model.rules.past_limits(swept):
            is_enough &= np.logical_not(is_past)

        present = inputs[varied.index]
        # No category is nearer than another, so the one with the most minutes is best.
        distances = np.where(
            is_enough, -predicted if feature.categories else abs(probes - present), np.inf
        )
        for _ in range(_TRIES):
            if distances[nearest := distances.argmin()] == np.inf:
                break
            distances[nearest] = np.inf
            is_up = probes[nearest] > present
            for value in roundest_first(float(probes[nearest]), is_up, varied.decimals):
                inputs[varied.index] = value
                if feature.min <= value <= feature.max and self._is_enough(result, inputs):
                    beyond = is_enough[probes > value if is_up else probes < value]
                    side = (1 if is_up else -1) if len(beyond) and beyond.all() else 0
                    text = wording.change(feature, value, side, is_speed)
                    return Advice(feature.name, value, feature.unit, text, side)
        return None

    def _is_enough(self, result: Explanation, inputs: list[float]) -> bool:
        """Whether the changed mission would get ENOUGH if it were sent."""
        model, rules, need = result.model, result.model.rules, result.need
        if not all(is_met for is_met, _, _ in rules.conditions(inputs, need, result.estimate)):
            return False

        def is_enough(predicted: float) -> bool:
            estimate = for_mission(model, result.whole_estimate, inputs, float(predicted), need)
            return rules.decide(inputs, float(predicted), need, estimate).verdict is Verdict.ENOUGH

        if is_enough_unexplained(self._model, inputs, is_enough):
            return True
        try:
            return is_enough(self._solver.one(inputs, pairs=False)[0])
        except RejectionError:
            return False


def _can_help(feature: Feature, result: Explanation) -> bool:
    # With minutes and no distance, nobody has said how long the mission takes at another speed.
    if feature.name == result.model.planning.speed and not result.distance_m:
        return False
    return all(other.name == feature.name for other in result.decision.outside)


def _for_charge(result: Explanation) -> Advice | None:
    model, predicted, estimate = (
        result.model,
        result.predicted_minutes,
        result.whole_estimate,
    )
    safe = model.rules.safe_minutes(
        predicted, result.needed_minutes, estimate._replace(charge=WHOLE_PER_CENTS)
    )
    percent = int(safe.searchsorted(result.needed_minutes))
    if percent > 100 or result.status is not Status.OK:
        return None
    charge, minutes = percent / 100, math.nan
    if pack := estimate.pack or model.pack:
        celsius = celsius_of(model, result.inputs)
        charge, minutes = pack.charging(estimate.charge, charge, celsius)
    return Advice("charge", charge, "", wording.charging(charge, minutes), 1, minutes)
