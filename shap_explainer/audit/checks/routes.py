"""Recomputes one answer with legs, from what its own legs say that they were planned with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...arrays import Array, Number
from ...explainer import Explainer
from ...rules.requests import Rejection
from ...rules.route import ExplainedRoute
from ..differences import ROUNDING, Difference, apart, differences_in, unsound_advice
from ..expected.answers import estimate_of, route_of_answer
from ..expected.routes import expected_of_route, is_sound_route_advice
from .minutes import precision_of

_OF_A_LEG = ("minutes", "predicted_minutes", "charge_used", "charge_after", "distance_m")


def of_route(
    explainer: Explainer,
    answer: Any,
    predicted_at_most: Callable[[list[Number]], Array],
) -> list[Difference]:
    model, rules = explainer.info, explainer.info.rules
    route = route_of_answer(rules, answer)
    if isinstance(route, Rejection):
        return [("status", answer.status, f"a rejection for {route.cause.name}")]
    predicted, shares, rejections = explainer.solver.many(np.array(route.inputs), pairs=True)
    if rejections:
        return [("status", answer.status, "a rejection, as the model fails on a leg")]
    route = route._replace(unplanned=estimate_of(answer).unplanned)
    explained = ExplainedRoute(rules, route, predicted, shares, model.base_minutes)
    exact, close = expected_of_route(explained, answer)
    inputs, means = explained.mean()
    values, effects = dict(zip(model.names, inputs)), dict(zip(model.names, means))
    for name, stops in explained.stops().items():
        values[name], effects[name] = stops

    size = abs(shares).sum(axis=0).max() + abs(predicted).max() + abs(model.base_minutes) + 1
    compare = _Comparison(explainer, explained, size)
    legs = close.pop("legs")
    found = [*compare.numbers("", answer, close | {"base_minutes": model.base_minutes})]
    found += compare.contributions("contributions", answer.contributions, values, effects)
    found += compare.interactions(
        answer.interactions, dict(zip(model.pairs, means[len(model.names) :]))
    )
    for index, (own, leg) in enumerate(zip(answer.legs, legs)):
        where = f"legs[{index}]."
        found += compare.numbers(where, own, {name: getattr(leg, name) for name in _OF_A_LEG})
        found += compare.contributions(
            f"{where}contributions", own.contributions, leg.values, leg.contributions
        )
    if found:
        return found

    features = model.categorical_by_name
    words = [
        features[c.name].word(c.value) if c.name in features else "" for c in answer.contributions
    ]
    if answer.words != (words if features else []):
        found.append(("words", answer.words[:20], words))
    for item in answer.advice:
        if not is_sound_route_advice(explained, answer, item, predicted_at_most):
            found.append(unsound_advice(item.name, item.value))
    return differences_in(answer, exact) + found


class _Comparison:
    """Predictions may differ in their last digits, and other figures as follows from that."""

    def __init__(self, explainer: Explainer, route: ExplainedRoute, size: float) -> None:
        self._units = explainer.info.units
        self._tolerance = precision_of(explainer) * size
        # A cost is minutes over a prediction, so the smallest prediction blurs it most.
        predicted = route.predicted[route.counts & (route.predicted > 0)]
        self._blur = ROUNDING + self._tolerance / predicted.min(initial=np.inf)
        self._metres = route.metres
        # A route's margin can rest on its shortest row, scaled up to all of its minutes.
        self._leverage = route.needed_minutes / route.driving[route.counts].min(initial=np.inf)
        self._spreads = dict(zip(explainer.info.names, np.ptp(route.route.inputs, axis=1).tolist()))

    def numbers(
        self, where: str, message: Any, expected: Mapping[str, float]
    ) -> Iterator[Difference]:
        for field, value in expected.items():
            if field in ("predicted_minutes", "base_minutes"):
                tolerance = self._tolerance
            elif field in ("charge_used", "charge_after"):
                tolerance = self._blur * (1 + abs(value))
            elif field == "route_margin_minutes":
                tolerance = self._tolerance * (1 + self._leverage)
            elif field == "runs_out_m":
                tolerance = self._blur * self._metres
            else:  # the model has no part in it
                tolerance = ROUNDING * abs(value)
            yield from apart(where + field, getattr(message, field), value, tolerance)

    def contributions(
        self,
        where: str,
        items: Sequence[Any],
        values: Mapping[str, float],
        effects: Mapping[str, float],
    ) -> Iterator[Difference]:
        if sorted(item.name for item in items) != sorted(effects):
            yield where, [item.name for item in items[:20]], [*effects]
            return
        yield from _of_order(where, items)
        for item in items:
            field, value = f"{where}[{item.name}]", values[item.name]
            tolerance = ROUNDING * abs(value) + self._blur * self._spreads.get(item.name, 0.0)
            yield from apart(f"{field}.value", item.value, value, tolerance)
            yield from apart(f"{field}.minutes", item.minutes, effects[item.name], self._tolerance)
            if item.unit != (unit := self._units.get(item.name, "min")):
                yield f"{field}.unit", item.unit, unit

    def interactions(
        self, items: Sequence[Any], effects: Mapping[tuple[str, str], float]
    ) -> Iterator[Difference]:
        recorded = {(item.first, item.second): item.minutes for item in items}
        if len(recorded) < len(items) or recorded.keys() - effects:
            yield (
                "interactions",
                "one that is unknown or repeated",
                "each of the model's at most once",
            )
        yield from _of_order("interactions", items)
        for pair, effect in effects.items():
            if not abs(recorded.get(pair, 0.0) - effect) <= self._tolerance:
                yield f"interactions[{' x '.join(pair)}].minutes", recorded.get(pair, 0.0), effect


def _of_order(where: str, items: Sequence[Any]) -> Iterator[Difference]:
    if any(abs(later.minutes) > abs(item.minutes) for item, later in pairwise(items)):
        yield where, "in another order", "largest first"
