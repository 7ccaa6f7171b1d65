"""Recomputes one answer with legs, from what its own legs say that they were planned with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...answers.decision import Pack
from ...arrays import Array, Number
from ...explainer import Explainer
from ..differences import Difference, differences_in, unsound_advice
from .minutes import precision_of

_OF_A_LEG = ("minutes", "predicted_minutes", "charge_used", "charge_after", "distance_m")


def of_route(
    stored: Any,
    rules: Any,
    explainer: Explainer,
    answer: Any,
    learnt: Pack,
    predicted_at_most: Callable[[list[Number]], Array],
) -> list[Difference]:
    route, model = stored.route_of_answer(rules, answer), explainer.info
    if isinstance(route, stored.Rejection):
        return [("status", answer.status, f"a rejection for {route.cause.name}")]
    predicted, shares, rejections = explainer.solver.many(np.array(route.inputs), pairs=True)
    if rejections:
        return [("status", answer.status, "a rejection, as the model fails on a leg")]
    explained = stored.ExplainedRoute(rules, route, predicted, shares, model.base_minutes)
    exact, close = stored.expected_of_route(explained, answer, learnt)
    values, means = explained.mean()
    values, effects = dict(zip(model.names, values)), dict(zip(model.names, means))
    if waiting := explained.waiting():
        values[stored.WAITING], effects[stored.WAITING] = waiting

    size = abs(shares).sum(axis=0).max() + abs(predicted).max() + abs(model.base_minutes) + 1
    compare = _Comparison(explainer, size)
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
        if not stored.is_sound_route_advice(explained, answer, learnt, item, predicted_at_most):
            found.append(unsound_advice(item.name, item.value))
    return differences_in(answer, exact) + found


class _Comparison:
    """Minutes may differ in their last digits, and other figures as follows from that."""

    def __init__(self, explainer: Explainer, size: float) -> None:
        self._units = explainer.info.units
        self._tolerance = precision_of(explainer) * size

    def numbers(
        self, where: str, message: Any, expected: Mapping[str, float]
    ) -> Iterator[Difference]:
        for field, value in expected.items():
            recorded = getattr(message, field)
            tolerance = self._tolerance * (1 if field.endswith("minutes") else 1 + abs(value))
            is_same = recorded == value or (recorded != recorded and value != value)
            if not (is_same or abs(recorded - value) <= tolerance < np.inf):
                yield where + field, recorded, float(value)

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
            expected = {"value": values[item.name], "minutes": effects[item.name]}
            yield from self.numbers(f"{where}[{item.name}].", item, expected)
            if item.unit != (unit := self._units.get(item.name, "min")):
                yield f"{where}[{item.name}].unit", item.unit, unit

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
