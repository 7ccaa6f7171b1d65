"""Points all over the features' ranges, where a formula is trusted but no mission may have been."""

import math

import numpy as np

from ..arrays import Array
from ..files.defaults import range_around
from .design import Choices

_POINTS = 2_000


def are_flags(columns: Array) -> Array:
    """Which features are only ever 0 or 1."""
    return np.asarray(np.isin(columns, (0, 1)).all(axis=1))


def ranges_of(columns: Array) -> Array:
    """Shape (features, 2). A flag or a constant has no slack, since it has no nearby values."""
    ends = _ends(columns)
    for index in np.flatnonzero((np.ptp(columns, axis=1) > 0) & ~are_flags(columns)):
        decimals = 3 - math.floor(math.log10(np.ptp(columns[index])))  # so that a file reads well
        ends[index] = [round(end, decimals) for end in range_around(columns[index])]
    return ends


def shares_of_ranges(features: int, towards_edges: bool) -> Array:
    """Shape (features, points). They are uniform, or else mostly on edges and corners."""
    shares = np.random.RandomState(0).uniform(size=(features, _POINTS))
    return np.clip(4 * shares - 1.5, 0, 1) if towards_edges else shares


def probes(
    columns: Array, choices: Choices = (), towards_edges: bool = False, with_slack: bool = True
) -> Array:
    """Shape (features, points), over the columns' ranges."""
    shares = shares_of_ranges(len(columns), towards_edges)
    is_flag = are_flags(columns)
    shares[is_flag] = shares[is_flag].round()
    for flags in choices:
        chosen = np.random.RandomState(flags.start).randint(len(flags) + 1, size=_POINTS)
        shares[flags] = chosen == np.arange(len(flags))[:, None]
    ends = ranges_of(columns) if with_slack else _ends(columns)
    return ends[:, :1] + shares * np.ptp(ends, axis=1)[:, None]


def _ends(columns: Array) -> Array:
    return np.column_stack([columns.min(axis=1), columns.max(axis=1)])
