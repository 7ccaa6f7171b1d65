"""Past missions, as a fit takes them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..spec.features import Feature
from .gauge import LONG, Gauged
from .ranges import is_choice, with_range
from .regression import Regression
from .terms import Terms

_ROWS_FOR_A_LEVEL = 5


@dataclass(frozen=True)
class Missions:
    features: Sequence[Feature]
    columns: Array
    minutes: Array  # that each mission drove
    charge: Array  # that the gauge fell by, which may be 0; it is 1 where the table does not say
    misses: int = 0  # missions that were left out, since no model would predict their minutes

    def __len__(self) -> int:
        return len(self.minutes)

    def only(self, rows: Array) -> "Missions":
        columns, minutes, charge = self.columns[:, rows], self.minutes[rows], self.charge[rows]
        return replace(self, columns=columns, minutes=minutes, charge=charge)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def ranged(self) -> tuple[Feature, ...]:
        """The features, with the ranges that these missions give reason to trust."""
        return tuple(map(with_range, self.features, self.columns))

    @cached_property
    def numbers(self) -> dict[str, Array]:
        """The columns that vary, and have values between those that were driven."""
        pairs = zip(self.features, self.columns)
        return {each.name: x for each, x in pairs if np.ptp(x) and not is_choice(each, x)}

    @property
    def has_short_ones(self) -> bool:
        return bool((self.charge < LONG).any())

    @property
    def pooled(self) -> Gauged:
        """With one guess for all of them."""
        guess = np.full(len(self), self.minutes.sum() / self.charge.sum())
        return Gauged(self.minutes, self.charge, guess)

    @cached_property
    def target(self) -> Array:
        """The minutes of a full battery. They are only rough for a short mission."""
        when_full = self.minutes / np.maximum(self.charge, LONG)
        if self.has_short_ones:
            return np.where(self.charge < LONG, self.pooled.target, when_full)
        return when_full

    def regression(self, target: Array, weights: Array | None = None) -> Regression:
        terms = Terms(self.features, self.columns)
        weights = np.ones(len(self)) if weights is None else weights
        return Regression(terms, self.columns, target, weights)

    def level(self, predicted: Array, rows: Array | slice = slice(None)) -> tuple[float, float]:
        """The minutes that these missions gave over those predicted, and its standard error."""
        driven, expected = self.minutes[rows], self.charge[rows] * predicted[rows]
        if len(driven) < _ROWS_FOR_A_LEVEL or not expected.sum() > 0:
            return 0.0, math.inf
        level = driven.sum() / expected.sum()
        scatter = (driven - level * expected).std(ddof=1)
        return float(level), float(scatter * math.sqrt(len(driven)) / expected.sum())
