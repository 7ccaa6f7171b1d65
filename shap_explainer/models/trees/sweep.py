"""A sum of trees along one feature, with the others held still: a staircase, found in one walk."""

from collections.abc import Callable

import numpy as np

from ...arrays import Array
from .boxes import Nodes


def staircase(
    nodes: Nodes, depth: int, goes_right: Callable[[Array], Array], feature: int, span: Array
) -> tuple[Array, Array]:
    """The rising edges within `span`, and the sum up to each edge and beyond the last.

    `goes_right` says which way the mission takes at each of some nodes. At a split on `feature`
    the walk goes both ways, and keeps the interval low < value <= high that leads to each node.
    """
    at = nodes.roots
    lowest, highest = np.nextafter(span[0], -np.inf), span[-1]
    low, high = np.full(len(at), lowest), np.full(len(at), highest)
    for _ in range(depth):
        cut, is_swept = nodes.threshold.take(at), nodes.feature.take(at) == feature
        is_right = np.where(is_swept, cut <= low, goes_right(at))
        left = nodes.children.take(at + at + is_right)
        forks = np.flatnonzero(is_swept & (low < cut) & (cut < high) & (left != at))
        cut = cut.take(forks)
        at = np.concatenate([left, nodes.children.take(2 * at.take(forks) + 1)])
        low, high = np.concatenate([low, cut]), np.concatenate([high, high.take(forks)])
        high[forks] = cut

    # Each fork has made one interval that starts at its cut, and one that ends there.
    values, trees = nodes.value.take(at), len(nodes.roots)
    ending = np.flatnonzero(high < highest)
    by_start, by_end = low[trees:].argsort(), high.take(ending).argsort()
    rises = values[trees:].take(by_start) - values.take(ending).take(by_end)
    return low[trees:].take(by_start), np.concatenate([[values[:trees].sum()], rises]).cumsum()
