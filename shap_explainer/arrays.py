"""How missions are laid out for arithmetic: the feature comes first.

`columns[i]` is feature i: one float for one mission, or an array for many. Results have the
same layout, so most code serves both.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = list[float] | Array
Curve: TypeAlias = tuple[Array, Array]  # a feature's values, and the minutes at each
Number: TypeAlias = Any  # a float, or an array with one for each mission


def batches(count: int, size: int) -> Iterator[slice]:
    size = max(1, size)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def as_matrix(columns: Columns) -> Array:
    """Shape (features, missions), also for one mission."""
    return np.asarray(columns, dtype=float).reshape(len(columns), -1)


def average(values: Number) -> float:
    """The mean, which for equal values is exactly that value."""
    return float(np.clip(np.mean(values), np.min(values), np.max(values)))


def with_column(mission: list[float], feature: int, values: Array) -> Array:
    """A copy of the mission for each of `values`, which take the place of that feature."""
    columns = np.repeat(as_matrix(mission), len(values), axis=1)
    columns[feature] = values
    return columns


def curves_by_mission(
    curve: Callable[[list[float]], Array], missions: Array, feature: int
) -> Array:
    """A column for each mission. Those that differ only in the varied feature share one curve."""
    others = missions.copy()
    others[feature] = missions[feature, 0]
    once = cache(lambda mission: curve([*mission]))
    return np.array([once(tuple(mission)) for mission in others.T.tolist()]).T
