"""A sum of trees along one feature, with the others held still: a staircase, found by walking."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ...arrays import Array
from .nodes import Nodes


def staircases(
    nodes: Nodes, depth: int, mission: Array, probes: Mapping[int, Array]
) -> Iterator[tuple[Array, Array]]:
    """For each feature: the rising edges among its probes, and the sum up to each and beyond.

    At a split on its own feature a walker goes both ways, and keeps the interval
    low < value <= high that leads there. At any other it follows the mission.
    All features are walked together, since the number of calls into numpy is what takes time.
    """
    trees = len(nodes.roots)
    spans = [
        (feature, math.nextafter(own[0], -math.inf), own[-1]) for feature, own in probes.items()
    ]
    walkers = np.repeat(np.array(spans).T, trees, axis=1)  # rows: the feature, low and high
    at = np.concatenate([nodes.roots] * len(spans))
    for _ in range(depth):
        swept, low, high = walkers
        cut, split = nodes.threshold.take(at), nodes.feature.take(at)
        is_own = split == swept
        is_right = nodes.goes_right(at, mission.take(split), cut)
        np.copyto(is_right, cut <= low, where=is_own)
        left = nodes.children.take(at + at + is_right)
        (forks,) = (is_own & (low < cut) & (cut < high) & (left != at)).nonzero()
        rights = walkers.take(forks, axis=1)
        rights[1] = high[forks] = cut.take(forks)
        at = np.concatenate([left, nodes.children.take(2 * at.take(forks) + 1)])
        walkers = np.concatenate([walkers, rights], axis=1)

    all_values = nodes.value.take(at)
    for feature, *_ in spans:
        (own,) = (walkers[0] == feature).nonzero()
        values, low, high = all_values.take(own), walkers[1].take(own), walkers[2].take(own)
        # Each fork has made one interval that starts at its cut, and one that ends there.
        starts, ends = trees + low[trees:].argsort(), high.argsort()[:-trees]
        edges = low.take(starts)
        first, rises = values[:trees].sum(), (values.take(starts) - values.take(ends)).cumsum()
        # Trees share many cuts, so keep only the last of equal edges.
        (lasts,) = (edges != np.concatenate([edges[1:], [np.inf]])).nonzero()
        yield edges.take(lasts), first + np.concatenate([[0.0], rises.take(lasts)])
