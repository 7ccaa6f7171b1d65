"""Finds the settings that missions cluster at, so that a whole one can be held out of a fit."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..games.polynomial import Monomials
from .ranges import are_flags

Labels = NDArray[np.intp]  # for each mission, the number of its group, from 0 with none unused

_SAMPLE = 2_000
# Shares of a feature's range.
_JITTER = 0.04  # values closer than this are one level
_WIDE_GAP = 0.12  # a feature with no gap this wide is as good as continuous
_WIDE_LEVEL = 0.2  # a level this wide shows a slope of its own
_FILLED = 0.5  # levels that together cover more than this are as good as continuous

_ON_A_LEVEL = 0.93  # the share of the missions that must lie on a feature's levels
_THIN = 0.1  # a half of a range with a smaller share of the missions is a thin tail
_GRID = 0.75  # two features form a grid if this share of their pairs of levels occurs
_REGIONS = 8
_EMPTY = 4  # features move together if the leverage is this many times that of independent ones


@dataclass(frozen=True)
class Settings:
    """Groups of alike missions."""

    labels: Labels
    features: tuple[int, ...]  # those that cluster; none where the groups are just regions

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1


def find_settings(columns: Array, degree: int) -> Settings | None:
    """None if the missions are spread well enough for a polynomial of this degree."""
    # Nothing lies between the values of a flag, so it leaves no gap to cross.
    numeric = np.flatnonzero((np.ptp(columns, axis=1) > 0) & ~are_flags(columns)).tolist()
    levels = {i: _nearest(found, columns[i]) for i in numeric if len(found := _levels(columns[i]))}
    if levels:
        features = _off_grid(levels) or tuple(levels)
        labels = np.zeros(columns.shape[1], np.intp)
        for i in features:
            labels = _renumbered(labels * (levels[i].max() + 1) + levels[i])
        return Settings(labels, features)
    is_lopsided = any(_has_a_thin_tail(columns[i]) for i in numeric)
    if is_lopsided or (len(numeric) > 1 and _move_together(columns[numeric], degree)):
        return Settings(_regions(columns[numeric]), ())
    return None


def distinct_values(column: Array) -> int:
    """How many distinct values the column has, not counting jitter."""
    count = len(np.unique(column))
    if count > 2 and len(levels := _levels(column)):
        widths = np.ptp(levels, axis=1) / np.ptp(column)
        return min(count, int((1 + widths // _WIDE_LEVEL).sum()))
    return count


def _levels(column: Array) -> Array:
    """The low and high end of each cluster of values. A continuous feature has none."""
    values, span = np.sort(_sample(column)), np.ptp(column)
    # Lone values are passed over, or a few of them would bridge a gap.
    reach = max(1, len(values) // 100) + (1 if len(values) >= 30 else 0)
    starts_a_crowd = values[reach:] - values[:-reach] <= _JITTER * span
    crowded = values[np.convolve(starts_a_crowd, np.ones(reach + 1)) > 0]
    if len(crowded) >= _ON_A_LEVEL * len(values):
        gaps = np.diff(crowded) / span
        runs = np.split(crowded, np.flatnonzero(gaps > _JITTER) + 1)
        levels = np.array([(run[0], run[-1]) for run in runs])
        if gaps.max() >= _WIDE_GAP and np.ptp(levels, axis=1).sum() <= _FILLED * span:
            return levels
    return np.empty((0, 2))


def _nearest(levels: Array, column: Array) -> Labels:
    return np.searchsorted((levels[:-1, 1] + levels[1:, 0]) / 2, column)


def _off_grid(levels: dict[int, Labels]) -> tuple[int, ...]:
    """The features whose levels come only in some combinations.

    One that is varied within each of those would split a setting, and leak it into its own test.
    """
    sampled = {i: _sample(labels) for i, labels in levels.items()}
    found = set()
    for (i, first), (j, second) in combinations(sampled.items(), 2):
        height, width = first.max() + 1, second.max() + 1
        if np.count_nonzero(np.bincount(first * width + second)) < _GRID * height * width:
            found |= {i, j}
    return tuple(sorted(found))


def _has_a_thin_tail(column: Array) -> bool:
    upper_half = (column > (column.min() + column.max()) / 2).mean()
    return bool(min(upper_half, 1 - upper_half) < _THIN)


def _move_together(columns: Array, degree: int) -> bool:
    """Whether new combinations of the features' values lie far from every mission."""
    sample = np.array([*map(_sample, columns)])
    monomials = Monomials.around(sample.mean(axis=1), sample, degree)
    random = np.random.RandomState(0)
    independent, new = (np.array([*map(random.permutation, sample)]) for _ in range(2))
    asked = monomials.of(new)

    def leverage(known: Array) -> float:
        design = monomials.of(known)
        gram = design.T @ design + 1e-6 * np.eye(design.shape[1])
        return float(np.median((asked.T * np.linalg.solve(gram, asked.T)).sum(axis=0)))

    return leverage(sample) > _EMPTY * leverage(independent)


def _regions(columns: Array) -> Labels:
    """K-means, started from missions that are far apart."""
    points = ((columns - columns.min(axis=1)[:, None]) / np.ptp(columns, axis=1)[:, None]).T
    sample = np.array([*map(_sample, points.T)]).T

    def distances(rows: Array, centres: list[Array]) -> Array:
        return np.array([((rows - centre) ** 2).sum(axis=1) for centre in centres])

    centres = [sample.mean(axis=0)]
    while len(centres) < _REGIONS:
        centres.append(sample[distances(sample, centres).min(axis=0).argmax()])
    for _ in range(10):
        nearest = distances(sample, centres).argmin(axis=0)
        centres = [sample[nearest == label].mean(axis=0) for label in np.unique(nearest)]
    return _renumbered(distances(points, centres).argmin(axis=0))


def _sample(column: Array) -> Array:
    return column[_sampled_rows(len(column))]


@lru_cache(maxsize=1)
def _sampled_rows(rows: int) -> Labels:
    # Not every nth row, which would alias with a table that cycles through its settings.
    return np.random.RandomState(0).permutation(rows)[:_SAMPLE].copy()


def _renumbered(labels: Labels) -> Labels:
    return np.unique(labels, return_inverse=True)[1]
