"""Points all over the features' ranges, where a formula is trusted but no mission may have been."""

import numpy as np

from ..arrays import Array
from .design import Choices

_POINTS = 2_000


def are_flags(columns: Array) -> Array:
    """Which features are only ever 0 or 1."""
    return np.asarray(np.isin(columns, (0, 1)).all(axis=1))


def probes(columns: Array, choices: Choices = (), towards_edges: bool = False) -> Array:
    """Shape (features, points). They are uniform, or else mostly on edges and corners."""
    shares = np.random.RandomState(0).uniform(size=(len(columns), _POINTS))
    if towards_edges:
        shares = np.clip(4 * shares - 1.5, 0, 1)
    is_flag = are_flags(columns)
    shares[is_flag] = shares[is_flag].round()
    for flags in choices:
        chosen = np.random.RandomState(flags.start).randint(len(flags) + 1, size=_POINTS)
        shares[flags] = chosen == np.arange(len(flags))[:, None]
    return columns.min(axis=1)[:, None] + shares * np.ptp(columns, axis=1)[:, None]
