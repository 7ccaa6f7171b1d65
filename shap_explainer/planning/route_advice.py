"""The smallest cap, or floor, on one feature of all legs that makes a route's verdict ENOUGH."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..answers import wording
from ..answers.estimate import for_route
from ..answers.explanation import Advice
from ..answers.model_info import ModelInfo
from ..arrays import Array, Number
from ..codes import Verdict
from ..rules.legs import Route
from ..rules.route import RouteCost
from ..rules.verdict import BatteryEstimate
from ..solver import Solver
from .adjustable import Adjustable, is_enough_unexplained

_TRIES = 3  # the nearest value can fail on a tie, or where the model is undefined
_CELLS = 400_000  # rows times values: a long route is tried at fewer values


class RouteAdvisor:
    def __init__(
        self, model: ModelInfo, solver: Solver, cost: RouteCost, estimate: BatteryEstimate
    ) -> None:
        self._model, self._solver, self._cost, self._estimate = model, solver, cost, estimate

    def advise(self, adjustable: Sequence[Adjustable]) -> Iterator[Advice]:
        for varied in filter(self._can_help, adjustable):
            for value, bound in self._candidates(varied)[:_TRIES]:
                if self._is_enough(self._cost.route.limited(varied.index, value, bound)):
                    is_speed = varied.index == self._model.rules.speed
                    text = wording.change(varied.feature, value, bound, is_speed)
                    yield Advice(
                        varied.feature.name,
                        value,
                        varied.feature.unit,
                        f"{text} on every leg",
                        bound,
                    )
                    break

    def _can_help(self, varied: Adjustable) -> bool:
        route, rules = self._cost.route, self._model.rules
        if varied.index == rules.slope and any(len(leg.stretch_m) for leg in route.legs):
            return False  # the path decides it
        # With minutes and no distance, nobody has said how long a leg takes at another speed.
        has_only_minutes = (route.need.required_minutes > 0) & (route.need.distance_m == 0)
        return varied.index != rules.speed or (
            route.need.distance_m.any() and not has_only_minutes.any()
        )

    def _candidates(self, varied: Adjustable) -> list[tuple[float, int]]:
        """Each value and bound that seems to be enough, the smallest change first."""
        cost, route, rules = self._cost, self._cost.route, self._model.rules
        present, values = route.inputs[varied.index], varied.round_values
        values = values[:: -(-len(values) * len(present) // _CELLS)]
        curves = self._solver.model.curves(np.array(route.inputs), varied.index, values)
        used = present[cost.counts] if cost.counts.any() else present
        found: list[tuple[float, float, int]] = []
        for bound in [0] if varied.feature.categories else [-1, 1]:
            change: Number = used.max() - values if bound < 0 else values - used.min()
            tried = np.flatnonzero(change > 0) if bound else np.arange(len(values))
            changed = route.limited(varied.index, values[tried, None], bound)
            is_changed = changed.inputs[varied.index] != present
            variants = RouteCost(
                rules, changed, np.where(is_changed, curves[tried], cost.predicted)
            )
            # No category is nearer than another, so the one with the most minutes is best.
            size: Array = change[tried] if bound else -variants.predicted_minutes
            for at in self._smallest(size, self._are_enough(variants)):
                found.append((size.item(at), values.item(tried[at]), bound))
        return [(value, bound) for _, value, bound in sorted(found)]

    def _smallest(self, size: Array, is_enough: Array) -> Array:
        (places,) = is_enough.nonzero()
        return places[size[places].argsort()[:_TRIES]]

    def _are_enough(self, cost: RouteCost) -> Number:
        route, rules = cost.route, self._model.rules
        can_move = np.all(rules.can_cover(route.inputs, route.need.distance_m), axis=-1)
        estimate = for_route(self._model, self._estimate, cost)
        return can_move & (cost.verdict(estimate) == Verdict.ENOUGH)

    def _is_enough(self, route: Route) -> bool:
        """Whether the changed route would get ENOUGH if it were sent."""
        model, columns = self._solver.model, np.array(route.inputs)

        def is_enough(predicted: Array) -> bool:
            return bool(self._are_enough(RouteCost(self._model.rules, route, predicted)))

        if is_enough_unexplained(model, columns, is_enough):
            return True
        predicted, _, rejections = self._solver.many(columns, pairs=False)
        return not rejections and is_enough(predicted)
