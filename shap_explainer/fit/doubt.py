"""What a physical fit leaves in doubt, among the values that were driven and beyond them."""

import math

import numpy as np
from scipy import stats

from ..arrays import Array
from ..spec.model import Driven, ModelSpec
from .constants import Constants, Solution

COVERAGE = 0.95  # of trips, for which the safe minutes are not too high
_PROBES, _STEP = 200, 1e-4
_RARE = 0.01  # of the driving, which lies outside what counts as driven on either side
_WEATHER = 0.015  # of the use for each °C. No log shows a heater before it comes on.


class Doubt:
    def __init__(
        self, constants: Constants, solution: Solution, spec: ModelSpec, columns: Array
    ) -> None:
        """`columns` has the features of each segment of driving."""
        self._constants, self._solution, self._spec = constants, solution, spec
        self._ends = np.quantile(columns, [_RARE, 1 - _RARE], axis=1).T
        random = np.random.RandomState(0)
        self._probes = np.array([random.uniform(low, high, _PROBES) for low, high in self._ends])
        for index in spec.categorical:
            self._probes[index] = random.choice(np.unique(columns[index]), _PROBES)
        self.within = self._excess(self._probes)

    def driven(self) -> dict[str, Driven]:
        found = {}
        for index, feature in enumerate(self._spec.features):
            ends = [float(f"{each:.3g}") for each in self._ends[index]]
            edges = feature.finite_range(self._spec.background[:, index])
            if not feature.categories:
                below, above = (
                    self._widening(index, end, edge) if side * (edge - end) > 0 else 0.0
                    for side, end, edge in zip((-1, 1), ends, edges)
                )
                found[feature.name] = Driven(ends[0], ends[1], below, above)
        return {name: each for name, each in found.items() if each.below or each.above}

    def _widening(self, index: int, end: float, edge: float) -> float:
        """For each unit from the `end` of what was driven to the `edge` of the range."""
        if self._spec.names[index] == "temperature":
            return _WEATHER
        is_varied = np.arange(len(self._probes))[:, None] == index
        near, far = (self._excess(np.where(is_varied, each, self._probes)) for each in (end, edge))
        return float(f"{max(far - near, 0.0) / abs(edge - end):.2g}")

    def _excess(self, probes: Array) -> float:
        """The log of the use over the prediction that the constants' errors seldom pass."""
        shifts, covariance = self._solution

        def log_use(shifts: Array) -> Array:
            return np.log(self._constants.costs(shifts, probes, 1))

        slopes = np.array([log_use(shifts + step) for step in _STEP * np.eye(len(shifts))])
        slopes = (slopes - log_use(shifts)) / _STEP
        variance = np.mean((slopes * (covariance @ slopes)).sum(axis=0))
        return float(stats.norm.ppf(COVERAGE) * math.sqrt(variance))
