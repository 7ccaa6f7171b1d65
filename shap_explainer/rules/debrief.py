"""A debrief's game: the cost of a route, with each player either as planned or as driven."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Number
from ..spec.model import WAITING
from .legs import Route
from .route import RouteCost
from .verdict import Need, Rules

DISTANCE, UNEXPLAINED = "distance", "unexplained"
MOST_MEASURED = 8  # features in one game
MINUTES, METRES, WAIT = -3, -2, -1  # the lines of a table that follow the features'


class Comparison(NamedTuple):
    """Each table has a line for each feature and for each amount, and an entry for each piece."""

    planned: Number
    driven: Number
    measured: Sequence[int]  # the features that play, in the model's order

    def names(self, rules: Rules) -> list[str]:
        return [DISTANCE, WAITING, *(rules.names[index] for index in self.measured), UNEXPLAINED]

    def coalition_costs(self, rules: Rules, predict: Callable[[Any], Number]) -> Number:
        """Bit i of the index says that player i, in the order of the names, is as driven."""
        costs, tables = [], (self.planned, self.driven)
        for coalition in range(2 ** len(self.measured)):
            inputs = self.planned[:MINUTES].copy()
            for bit, index in enumerate(self.measured):
                inputs[index] = tables[coalition >> bit & 1][index]
            predicted = predict(inputs)
            for waits in tables:
                costs += [_cost(rules, inputs, way, waits, predicted).total for way in tables]
        return np.array(costs)

    def driven_cost(self, rules: Rules, predict: Callable[[Any], Number]) -> float:
        """The most that health credits. Standing counts only if the model has a rate for it."""
        inputs = self.driven[:MINUTES]
        cost = _cost(rules, inputs, self.driven, self.driven, predict(inputs))
        return float(cost.total if rules.idle_minutes else cost.moving()[1].sum())


def comparison_of(rules: Rules, debrief: Any) -> Comparison | str:
    """Of a decoded message, or why its tables and names do not fit the model."""
    width, features = len(rules.names) - MINUTES, debrief.names[2:-1]
    sizes = {len(debrief.planned), len(debrief.driven)}
    if len(sizes) > 1 or not min(sizes) or min(sizes) % width:
        return f"two tables of one size, with {width} numbers in each row"
    measured = [index for index, name in enumerate(rules.names) if name in features]
    planned, driven = (
        np.reshape(each, (-1, width)).T for each in (debrief.planned, debrief.driven)
    )
    comparison = Comparison(planned, driven, measured)
    if len(measured) > MOST_MEASURED or comparison.names(rules) != [*debrief.names]:
        return f"{DISTANCE}, {WAITING}, up to {MOST_MEASURED} features in order, and {UNEXPLAINED}"
    if {*np.flatnonzero((planned != driven)[:MINUTES].any(axis=1)).tolist()} - {*measured}:
        return "tables that differ only in the features that it names"
    if not (
        np.isfinite([planned, driven]).all()
        and min(planned[MINUTES:].min(), driven[MINUTES:].min()) >= 0
    ):
        return "finite numbers, and no negative amount"
    return comparison


def _cost(rules: Rules, inputs: Number, way: Number, waits: Number, predicted: Number) -> RouteCost:
    route = Route((), [], [*inputs], Need(way[MINUTES], way[METRES]), waits[WAIT])
    return RouteCost(rules, route, predicted)
