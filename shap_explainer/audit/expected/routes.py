"""What the fields of one answer with legs must be."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Number
from ...codes import Verdict
from ...formats.definitions import Fields
from ...rules.route import ExplainedRoute, RouteCost
from ...rules.verdict import BatteryEstimate, Need
from ...spec.features import is_code
from .answers import decided_fields, estimate_of


def expected_of_route(route: ExplainedRoute, answer: Any) -> tuple[Fields, Fields]:
    """The fields that follow exactly from the recorded minutes, and those that are recomputed."""
    rules, estimate, predicted = route.rules, _recorded_estimate(answer), answer.predicted_minutes
    decision = route.decide(predicted, answer.needed_minutes, estimate)
    is_accepted = _is_accepted(route, estimate)
    exact = decided_fields(rules, decision, is_accepted, predicted, route.metres, estimate)
    close = {"predicted_minutes": route.predicted_minutes, "needed_minutes": route.needed_minutes}
    close["route_margin_minutes"] = float(route.added_margin(estimate.health))
    if decision.verdict == Verdict.SHORT:
        exact["runs_out_leg"], close["runs_out_m"] = route.runs_out(estimate)
        del exact["runs_out_m"]
    return exact, close | {"legs": route.legs(estimate)}


def is_sound_route_advice(
    cost: RouteCost, answer: Any, advice: Any, predict: Callable[[Any], Number]
) -> bool:
    """Whether the answer called for advice, and this item of it alone gives ENOUGH."""
    rules, estimate = cost.rules, _recorded_estimate(answer)
    if answer.verdict not in (Verdict.SHORT, Verdict.MARGINAL):
        return False
    if (advice.name, advice.unit, advice.bound) == ("charge", "", 1):
        charged = estimate._replace(charge=advice.value)
        verdict = cost.decide(answer.predicted_minutes, answer.needed_minutes, charged).verdict
        if verdict == Verdict.ENOUGH and _is_accepted(cost, charged):
            return True
    if rules.adjustable.get(advice.name) != advice.unit:
        return False
    feature = rules.names.index(advice.name)
    if feature in rules.category_counts:
        if advice.bound or not is_code(advice.value, rules.category_counts[feature]):
            return False
    elif advice.bound not in (-1, 1):
        return False
    route = cost.route.limited(feature, advice.value, advice.bound)
    return (
        RouteCost(rules, route, predict(route.inputs)).verdict(estimate) == Verdict.ENOUGH
        and np.all(rules.can_cover(route.inputs, route.need.distance_m)).item()
    )


def _recorded_estimate(answer: Any) -> BatteryEstimate:
    return estimate_of(answer)._replace(route_margin=abs(answer.route_margin_minutes))


def _is_accepted(cost: RouteCost, estimate: BatteryEstimate) -> bool:
    return all(
        np.all(is_met)
        for is_met, _, _ in cost.rules.conditions(cost.route.inputs, Need(), estimate)
    )
