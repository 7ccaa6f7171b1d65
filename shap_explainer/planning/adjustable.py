"""The values that advice tries for a feature, how it rounds them, and a quick check of one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Columns, Number
from ..models import Model
from ..spec.features import Feature
from ..spec.model import ModelSpec

WHOLE_PER_CENTS: Number = np.arange(101) / 100  # the charges that advice tries
_NEARNESS = 0.01  # of the range: the most that rounding may cost
_FEWEST_PROBES = 1000
_FINER_DECIMALS = 4  # tried where the round value misses a narrow window


@dataclass(frozen=True)
class Adjustable:
    """A feature that advice may change."""

    index: int
    feature: Feature
    probes: Array
    decimals: int  # of the values that a person would say

    @cached_property
    def round_values(self) -> Array:
        """The probes that a person would say, and both ends of the range."""
        is_round = self.probes == self.probes.round(self.decimals)
        return np.unique([*self.probes[is_round], self.probes[0], self.probes[-1]]) + 0.0


def roundest_first(value: float, is_up: bool, decimals: int) -> Iterator[float]:
    """`value` rounded away from the present one, ever more finely, and at last as it is."""
    for places in range(decimals, decimals + _FINER_DECIMALS):
        rounded = round(value, places)
        if rounded == value:
            break
        if (rounded > value) != is_up:
            rounded = round(rounded + (1 if is_up else -1) * 10.0**-places, places)
        yield rounded + 0.0  # never -0
    yield value + 0.0


def is_enough_unexplained(
    model: Model, columns: Columns, is_enough: Callable[[Number], bool]
) -> bool:
    """If the explanation cannot fail, the prediction alone shows that, except at a near tie."""
    if not model.is_always_finite:
        return False
    predicted = model.predict(columns)
    return is_enough(predicted - model.precision * abs(predicted))


def adjustable(spec: ModelSpec, name: str, is_flag: bool) -> Adjustable:
    index = spec.names.index(name)
    feature = spec.features[index]
    if feature.categories:
        return Adjustable(index, feature, np.arange(float(len(feature.categories))), 15)
    low, high = _finite_range(feature, spec.background[:, index])
    if is_flag or not 1e-100 < high - low < 1e100:
        values = [v for v in ((0.0, 1.0) if is_flag else (low, high)) if low <= v <= high]
        return Adjustable(index, feature, np.array(values or [low]), 15)
    decimals = -math.floor(math.log10(_NEARNESS * (high - low)) + 1e-9)
    step = 10.0**-decimals
    step /= next(
        parts for parts in (1, 2, 5, 10) if (high - low) / step * parts >= _FEWEST_PROBES - 1
    )
    multiples = np.round(np.arange(np.ceil(low / step), high / step) * step, decimals + 1)
    return Adjustable(index, feature, np.array([low, *multiples.clip(low, high), high]), decimals)


def _finite_range(feature: Feature, column: Array) -> tuple[float, float]:
    """A side with no bound is searched for one span beyond the background."""
    lowest, highest = (
        float(v) for v in np.clip([column.min(), column.max()], feature.min, feature.max)
    )
    span = highest - lowest or abs(lowest) or 1.0
    low = feature.min if math.isfinite(feature.min) else lowest - span
    return low, feature.max if math.isfinite(feature.max) else highest + span
