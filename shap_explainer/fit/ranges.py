"""The ranges that missions give reason to trust, and points all over them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..files.defaults import range_around
from ..spec.features import Feature

_POINTS = 2_000


def is_choice(feature: Feature, column: Array) -> bool:
    """Whether it is a category, or only ever 0 or 1. Nothing lies between such values."""
    return bool(feature.categories or np.isin(column, (0, 1)).all())


def with_range(feature: Feature, column: Array) -> Feature:
    """A flag or a constant has no slack, since it has no nearby values."""
    if feature.categories:
        return feature
    low, high = float(column.min()), float(column.max())
    if low < high and not is_choice(feature, column):
        decimals = 3 - math.floor(math.log10(high - low))  # so that a file reads well
        low, high = (round(end, decimals) for end in range_around(column))
    return replace(feature, min=low, max=high)


def probes(features: Sequence[Feature], known: Array, towards_edges: bool = False) -> Array:
    """Shape (features, points). The missions `known` show the flags, and bound open ranges."""
    random, points = np.random.RandomState(0), []
    for feature, column in zip(features, known):
        low, high = feature.finite_range(np.array(range_around(column)))
        shares = random.uniform(size=_POINTS)
        if feature.categories or (is_choice(feature, column) and (low, high) == (0, 1)):
            points.append(np.floor(shares * (high + 1)))
        else:
            ends = (3 / 8, 5 / 8) if towards_edges else (0, 1)
            points.append(np.interp(shares, ends, (low, high)))
    return np.array(points)
