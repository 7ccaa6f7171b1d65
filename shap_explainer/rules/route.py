"""A route as the sum of its legs. Shares of a battery add up along it, and minutes do not.

The route's prediction is the mean of its rows' predictions, each weighted by its share of the cost.
The Shapley values of a weighted sum of games are the same weighted sum of their values.
"""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from ..arrays import Number
from ..codes import Cause
from ..spec.model import UNPLANNED, WAITING
from .legs import Route
from .verdict import BatteryEstimate, Judgement, Rules

_ROUNDING = 1e-9  # of a sum, by which the same sum in another order may differ


class LegResult(NamedTuple):
    """As msg/LegResult.msg, with the contributions and their values by name."""

    name: str
    minutes: float
    predicted_minutes: float
    charge_used: float
    charge_after: float
    contributions: dict[str, float]
    values: dict[str, float]
    distance_m: float
    required_minutes: float
    wait_minutes: float
    stretch_m: Sequence[float]
    stretch_slopes: Sequence[float]


class RouteCost:
    """Costs are shares of a full, new battery. Axes before the rows' are for several variants."""

    @np.errstate(all="ignore")
    def __init__(self, rules: Rules, route: Route, predicted: Number) -> None:
        self.rules, self.route, self.predicted = rules, route, predicted
        self.driving = rules.planned_minutes(route.inputs, route.need)
        self.standing, self.unplanned = route.wait_minutes, 0.0
        if route.unplanned and rules.idle_minutes:
            self.unplanned = rules.unplanned_minutes(route.inputs, route.need, route.unplanned)
            self.standing = self.standing + self.unplanned
        self.counts = route.need.required_minutes + route.need.distance_m > 0
        if not rules.idle_minutes:  # a wait then costs as much as driving that leg
            self.counts = self.counts | (self.standing > 0)
            self.driving, self.standing = self.driving + self.standing, 0 * self.standing
        self.driving_cost = np.where(self.counts, self.driving / np.maximum(predicted, 0.0), 0.0)
        self.standing_cost = rules.standing_cost(route.inputs, self.standing)
        self.total = (self.driving_cost + self.standing_cost).sum(axis=-1)
        self.needed_minutes = (self.driving + self.standing).sum(axis=-1)
        # A leg whose prediction is not above 0 costs infinitely much, and stands for the route.
        worst = np.where(self.counts, predicted, np.inf).min(axis=-1)
        is_finite = (self.total > 0) & (self.total < np.inf) & (self.needed_minutes < np.inf)
        self.predicted_minutes = np.where(is_finite, self.needed_minutes / self.total, worst)

    @np.errstate(all="ignore")
    def moving(self) -> tuple[Number, Number]:
        """Each row's minutes and cost before its wait, even where a wait counts as driving."""
        rules, inputs = self.rules, self.route.inputs
        minutes = rules.planned_minutes(inputs, self.route.need)
        cost = np.where(minutes > 0, minutes / np.maximum(self.predicted, 0.0), 0.0)
        return minutes + self.unplanned, cost + rules.standing_cost(inputs, self.unplanned)

    @np.errstate(all="ignore")
    def added_margin(self, health: float) -> Number:
        """[min] What keeps the route from needing less charge than a part of its driving would.

        A margin in minutes comes off the mean, which a wait or an easy leg raises. The part that
        needs the most is always made of the rows with the lowest predictions.
        """

        def safe_when_full(predicted: Number) -> Number:
            return np.maximum(predicted * health - self.rules.model_margin(predicted), 0.0)

        # Only a row above health * mean² / margin can lower the need, and most routes have none.
        lowest = max(self.predicted.min(initial=np.inf), 0.0)
        highest = self.predicted.max(initial=self.rules.longest_idle_minutes)
        if highest * self.rules.model_margin(lowest) < health * lowest * lowest:
            return 0.0
        order = self.predicted.argsort(axis=-1)
        minutes, costs = (
            np.take_along_axis(np.broadcast_to(each, order.shape), order, -1).cumsum(axis=-1)
            for each in (self.driving, self.driving_cost)
        )
        least_share = np.fmin.reduce(safe_when_full(minutes / costs) / minutes, axis=-1)
        safe = safe_when_full(self.predicted_minutes)
        excess = safe - least_share * self.needed_minutes
        return np.where(excess > _ROUNDING * safe, excess, 0.0)

    def verdict(self, estimate: BatteryEstimate) -> Number:
        estimate = estimate._replace(route_margin=self.added_margin(estimate.health))
        return self.decide(self.predicted_minutes, self.needed_minutes, estimate).verdict

    def decide(self, predicted: Number, needed: Number, estimate: BatteryEstimate) -> Judgement:
        """The minutes and the route's margin are its own, as computed or as recorded."""
        is_outside, causes = self.range_causes()
        on_any_leg = {cause: flags.any(axis=-1) for cause, flags in causes.items()}
        return self.rules.judge(is_outside, on_any_leg, predicted, needed, True, estimate)

    def range_causes(self) -> tuple[list[Number], dict[Cause, Number]]:
        """By row. Standing needs no speed, slope or prediction, but is no safer in a frost."""
        is_outside, causes = self.rules.range_causes(self.route.inputs, self.predicted)
        for index in {self.rules.speed, self.rules.slope}:
            if index is not None:
                is_outside[index] = is_outside[index] & self.counts
        causes = {cause: flags & self.counts for cause, flags in causes.items()}
        return is_outside, causes | {Cause.VALUE_OUT_OF_RANGE: reduce(or_, is_outside)}


class ExplainedRoute(RouteCost):
    """One route. `shares` has a line of contributions for each feature, and then for each pair."""

    def __init__(
        self, rules: Rules, route: Route, predicted: Number, shares: Number, base: float
    ) -> None:
        super().__init__(rules, route, predicted)
        self._shares, self._inputs, self._base = shares, np.array(route.inputs), base
        self.metres = math.fsum(route.need.distance_m.tolist())

    def mean(self) -> tuple[list[float], list[float]]:
        """The route's value of each feature, and its shares."""
        return self._mean(slice(None), self.total)

    @np.errstate(all="ignore")
    def stops(self) -> dict[str, tuple[float, float]]:
        """For each kind of standing still that it has, the minutes and their contribution."""
        found, route = {}, self.route
        for name, by_row in ((WAITING, route.wait_minutes), (UNPLANNED, self.unplanned)):
            if self.rules.idle_minutes and (minutes := float(np.sum(by_row))):
                cost = self.rules.standing_cost(route.inputs, by_row).sum()
                effect = (minutes - cost * self._base) / self.total if self.total else 0.0
                found[name] = minutes, float(effect)
        return found

    @np.errstate(all="ignore")
    def legs(self, estimate: BatteryEstimate) -> list[LegResult]:
        names, starts = self.rules.names, self.route.starts
        used = (
            np.add.reduceat(self.driving_cost + self.standing_cost, starts[:-1]) / estimate.health
        )
        minutes = np.add.reduceat(self.driving + self.standing, starts[:-1])
        totals = zip(minutes.tolist(), used.tolist(), (estimate.charge - used.cumsum()).tolist())
        by_row = [*zip(self.predicted.tolist(), self._inputs.T.tolist(), self._shares.T.tolist())]
        results = []
        for leg, start, stop, (taken, charge, left) in zip(
            self.route.legs, starts, starts[1:], totals
        ):
            predicted, values, shares = by_row[start]
            if stop > start + 1:
                values, shares = self._mean(slice(start, stop), self.driving_cost[start:stop].sum())
                predicted = self._base + sum(shares[: len(names)])
            contributions = dict(sorted(zip(names, shares), key=lambda item: -abs(item[1])))
            metres = leg.distance_m or math.fsum(leg.stretch_m)
            asked = (
                metres,
                leg.required_minutes,
                leg.wait_minutes,
                leg.stretch_m,
                leg.stretch_slopes,
            )
            results.append(
                LegResult(
                    leg.name,
                    taken,
                    predicted,
                    charge,
                    left,
                    contributions,
                    dict(zip(names, values)),
                    *asked,
                )
            )
        return results

    @np.errstate(all="ignore")
    def runs_out(self, estimate: BatteryEstimate) -> tuple[int, float]:
        """For a SHORT route: the leg on which the reserve is reached, and the metres so far."""
        charge = 1.0 if math.isnan(estimate.charge) else estimate.charge
        usable = max(charge - estimate.cut_out - self.rules.reserve, 0.0) * estimate.health
        costs, metres = self.driving_cost + self.standing_cost, self.route.need.distance_m
        row = min(int(costs.cumsum().searchsorted(usable, "right")), len(costs) - 1)
        left, driving = usable - costs[:row].sum(), self.moving()[1][row]
        share = min(max(left / driving, 0.0), 1.0) if driving else 1.0
        return self.route.leg_of(row), float(metres[:row].sum() + share * metres[row])

    def _mean(self, rows: slice, total: float) -> tuple[list[float], list[float]]:
        inputs, costs = self._inputs[:, rows], self.driving_cost[rows]
        if 0 < total < math.inf:
            weights = costs / total
        else:
            weights = np.zeros(len(costs))
            weights[np.where(self.counts[rows], self.predicted[rows], np.inf).argmin()] = 1.0
        costliest = inputs[:, weights.argmax()]
        # Measured from one row, so that a value which all rows share stays just that value.
        values = costliest + (inputs - costliest[:, None]) @ (weights / (weights.sum() or 1.0))
        for index in self.rules.category_counts:
            values[index] = costliest[index]
        return values.tolist(), (self._shares[:, rows] @ weights).tolist()
