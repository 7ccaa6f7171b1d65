"""Fills in what a model file leaves out. With no safe default, it marks the model as in doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..codes import Cause, Concern
from ..errors import printable
from ..spec.features import Feature
from ..spec.model import ModelSpec

ROWS_FOR_A_RANGE = 20
WIDENING = 0.1  # of the values' span, on each side
Unstated = Mapping[str, Sequence[str]]  # by feature: which of "min" and "max" the file leaves out


def with_ranges(spec: ModelSpec, unstated: Unstated) -> ModelSpec:
    if not unstated:
        return spec
    if len(spec.background) < ROWS_FOR_A_RANGE:
        text = (
            f"there is no trusted range for {printable(', '.join(unstated), 200)}; give min and "
            f"max in the model file (.inf for no bound), or {ROWS_FOR_A_RANGE} background rows"
        )
        return spec.doubting(Concern(Cause.NO_RANGE, text))
    features = (
        _with_range(feature, column, unstated.get(feature.name, ()))
        for feature, column in zip(spec.features, spec.background.T)
    )
    return replace(spec, features=tuple(features))


def range_around(column: Array) -> tuple[float, float]:
    """The range that these values give reason to trust."""
    low, high = float(column.min()), float(column.max())
    slack = WIDENING * high - WIDENING * low  # `high - low` could overflow
    return low - slack, high + slack


def _with_range(feature: Feature, column: Array, ends: Sequence[str]) -> Feature:
    low, high = range_around(column)
    # A stated bound may lie beyond the whole background.
    low = min(low, feature.max) if "min" in ends else feature.min
    high = max(high, feature.min) if "max" in ends else feature.max
    return replace(feature, min=low, max=high)


def flags(spec: ModelSpec) -> list[str]:
    """The features that are 0 in some rows and 1 in all others. Their mean is no real mission."""
    return [
        feature.name
        for feature, column in zip(spec.features, spec.background.T)
        if not feature.categories and ((column == 0) | (column == 1)).all() and np.ptp(column)
    ]
