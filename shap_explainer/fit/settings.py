"""Groups of alike missions, so that a whole group can be held out of a fit."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Array

# Shares of a feature's range.
_JITTER = 0.04  # values closer than this are one level
_WIDE_GAP = 0.12  # a feature with no gap this wide is as good as continuous
_FILLED = 0.5  # so is one whose levels together cover more than this

_ON_A_LEVEL = 0.93  # the share of the missions that must lie on a feature's levels
_GRID = 0.75  # two features form a grid if this share of their pairs of levels occurs
_SAMPLE = 2_000
_REGIONS = 8
_FOLDS = 20


class Settings(NamedTuple):
    labels: Array  # for each mission, the number of its group, from 0 with none unused
    names: tuple[str, ...] = ()  # of the features that cluster; none where groups are just regions

    @property
    def number(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def folds(self) -> Array:
        return np.random.RandomState(0).permutation(self.number)[self.labels] % _FOLDS


def find_settings(numbers: Mapping[str, Array]) -> Settings | None:
    """The combinations of levels that were driven. None if every feature is continuous."""
    levels = {name: found for name in numbers if (found := _levels(numbers[name])) is not None}
    # A feature that is varied within each setting would split it, and leak it into its own test.
    off_grid = {
        name
        for pair in combinations(levels, 2)
        if not _form_a_grid(*(levels[name] for name in pair))
        for name in pair
    }
    names = tuple(name for name in levels if name in off_grid or not off_grid)
    return Settings(_combined(*(levels[name] for name in names)), names) if names else None


def without_jitter(column: Array) -> Array:
    """Each value as the mean of its level, if the feature has levels."""
    levels = _levels(column)
    return column if levels is None else (np.bincount(levels, column) / np.bincount(levels))[levels]


def regions(numbers: Mapping[str, Array]) -> Settings:
    """Groups the missions around a few of them that are far apart."""
    points = np.array([(column - column.mean()) / np.ptp(column) for column in numbers.values()]).T
    distances = [np.linalg.norm(points, axis=1)]
    while len(distances) < _REGIONS:
        farthest = points[np.min(distances, axis=0).argmax()]
        distances.append(np.linalg.norm(points - farthest, axis=1))
    return Settings(_combined(np.argmin(distances, axis=0)))


def _levels(column: Array) -> Array | None:
    """For each value, the number of the cluster that it is nearest to."""
    values, span = np.sort(column)[:: 1 + len(column) // _SAMPLE], np.ptp(column)
    # Lone values are passed over, or a few of them would bridge a gap.
    reach = max(1, len(values) // 100) + (1 if len(values) >= 30 else 0)
    starts_a_crowd = values[reach:] - values[:-reach] <= _JITTER * span
    crowded = values[np.convolve(starts_a_crowd, np.ones(reach + 1)) > 0]
    gaps = np.diff(crowded)
    is_gap = gaps > _JITTER * span
    is_gapless = not (gaps >= _WIDE_GAP * span).any() or gaps[~is_gap].sum() > _FILLED * span
    if is_gapless or len(crowded) < _ON_A_LEVEL * len(values):
        return None
    return np.searchsorted((crowded[:-1] + gaps / 2)[is_gap], column)


def _form_a_grid(first: Array, second: Array) -> bool:
    return _combined(first, second).max() + 1 >= _GRID * (first.max() + 1) * (second.max() + 1)


def _combined(*labels: Array) -> Array:
    """A number for each combination of labels that occurs."""
    combined = np.zeros(len(labels[0]), int)
    for each in labels:
        combined = np.unique(combined * (each.max() + 1) + each, return_inverse=True)[1]
    return combined
