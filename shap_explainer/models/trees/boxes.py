"""Trees as boxes. A leaf adds its value when each feature on its path lies in one interval."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from ... import limits
from ...arrays import Array
from ...games import shapley

_Interval = tuple[int, float, float]  # a feature, and low < value <= high


@dataclass(frozen=True)
class Group:
    """The boxes with the same number of sides."""

    sides: Array  # shape (boxes, sides): indices of intervals, by ascending feature
    values: Array
    has_twin: Array  # whether the next box is the other leaf under the same split

    @property
    def width(self) -> int:
        return int(self.sides.shape[1])

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, part: slice) -> "Group":
        return Group(self.sides[part], self.values[part], self.has_twin[part])


@dataclass(frozen=True)
class Boxes:
    feature: Array  # of each interval
    low: Array
    high: Array
    groups: list[Group]  # narrowest first

    def inside(self, columns: Array) -> Array:
        """Whether each mission lies in each interval, with shape (intervals, missions)."""
        inside = np.empty((len(self.feature), columns.shape[1]), dtype=bool)
        for feature, column in enumerate(columns):
            own = np.flatnonzero(self.feature == feature)
            inside[own] = (column > self.low[own, None]) & (column <= self.high[own, None])
        return inside


def boxes_of(
    roots: Array, children: Array, feature: Array, threshold: Array, value: Array
) -> Boxes:
    """A tree with no split has no box, since it adds to no contribution."""
    branches, features, cuts, values = (a.tolist() for a in (children, feature, threshold, value))
    numbers: dict[_Interval, int] = {}
    by_width: dict[int, list[tuple[list[int], float, bool]]] = defaultdict(list)
    conditions = 0
    pending: list[tuple[int, dict[int, _Interval], bool]] = [(r, {}, False) for r in roots.tolist()]
    while pending:
        node, box, has_twin = pending.pop()
        left, right = branches[node]
        if left != node:
            split, cut = features[node], cuts[node]
            _, low, high = box.get(split, (split, -math.inf, math.inf))
            conditions += len(box) + 1  # each split adds a leaf
            limits.enforce(conditions, limits.TREE_CONDITIONS, "leaf conditions", "use fewer trees")
            right_is_leaf = branches[right][0] == right
            pending.append((right, box | {split: (split, max(low, cut), high)}, False))
            pending.append((left, box | {split: (split, low, min(high, cut))}, right_is_leaf))
        elif box:
            sides = [numbers.setdefault(side, len(numbers)) for side in sorted(box.values())]
            by_width[len(box)].append((sides, values[node], has_twin))

    of_interval, low_ends, high_ends = np.array(list(numbers)).reshape(-1, 3).T.copy()
    groups = [Group(*map(np.array, zip(*by_width[width]))) for width in sorted(by_width)]
    return Boxes(of_interval.astype(np.intp), low_ends, high_ends, groups)


def subsets(width: int, order: int) -> Array:
    """The sides (order 1) or pairs of sides (order 2) of a box, with shape (subsets, order)."""
    return np.array(list(combinations(range(width), order)), dtype=np.intp).reshape(-1, order)


def box_shares(needed: Array, barred: Array, order: int) -> Array:
    """Shares of a box of value 1, for one mission and one background row in each case.

    A side is `needed` when only the mission is inside it, and `barred` when only the row is.
    The box is reached by the coalitions with every needed feature and no barred one. Both have
    shape (cases, sides), and the result has shape (cases, subsets).
    """
    chosen = subsets(needed.shape[1], order)
    needed_here, barred_here = needed[:, chosen].sum(axis=2), barred[:, chosen].sum(axis=2)
    before = needed.sum(axis=1)[:, None] - needed_here
    after = barred.sum(axis=1)[:, None] - barred_here
    sign = (needed_here + barred_here == order) * (1 - 2 * (barred_here % 2))
    return sign * _weights(needed.shape[1])[before, after]


@cache
def _weights(width: int) -> Array:
    """The chance that `before` given players all come before one more, and `after` all after."""
    counts = range(width + 1)
    return np.array([[shapley.weight(b, b + a + 1) for a in counts] for b in counts])
