"""Trees as boxes. A leaf adds its value when each feature on its path lies in one interval."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from ... import limits
from ...arrays import Array
from ...games import shapley

# A feature, low < value <= high, and whether the missing value counts as inside.
_Interval = tuple[int, float, float, bool]


@dataclass(frozen=True)
class Missing:
    """The values that take each split's default branch, whatever its threshold."""

    number: float
    low: float  # the library takes low < value <= high for that number
    high: float

    def covers(self, values: Array) -> Array:
        return (values > self.low) & (values <= self.high)


@dataclass(frozen=True)
class Nodes:
    """The nodes of all trees together. A leaf is its own child."""

    roots: Array
    children: Array  # shape (nodes, 2)
    feature: Array
    threshold: Array
    missing_goes_left: Array
    value: Array

    def goes_right(self, at: Array, tested: Array, cut: Array, missing: Missing | None) -> Array:
        """Which way the `tested` values go at some nodes, whose thresholds are `cut`."""
        is_right = tested > cut
        if missing:
            is_missing = missing.covers(tested)
            is_right[is_missing] = ~self.missing_goes_left[at[is_missing]]
        return is_right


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

    def __getitem__(self, part: slice | Array) -> "Group":
        return Group(self.sides[part], self.values[part], self.has_twin[part])


@dataclass(frozen=True)
class Boxes:
    feature: Array  # of each interval
    low: Array
    high: Array
    holds_missing: Array
    groups: list[Group]  # narrowest first
    missing: Missing | None
    constant: float  # what every mission gets, from the offset and from trees with no split

    def inside(self, columns: Array) -> Array:
        """Whether each mission lies in each interval, with shape (intervals, missions)."""
        inside = np.empty((len(self.feature), columns.shape[1]), dtype=bool)
        for feature, column in enumerate(columns):
            own = np.flatnonzero(self.feature == feature)
            inside[own] = (column > self.low[own, None]) & (column <= self.high[own, None])
            if self.missing:
                inside[np.ix_(own, self.missing.covers(column))] = self.holds_missing[own, None]
        return inside


class Slots:
    """The order of a mission's totals: its boxes' values, each feature, and then each pair."""

    def __init__(self, boxes: Boxes, features: int, pairs: Sequence[tuple[int, int]]) -> None:
        self._feature = boxes.feature
        self._of_pair = np.zeros((features, features), dtype=np.intp)
        for slot, pair in enumerate(pairs, 1 + features):
            self._of_pair[pair] = slot

    def of(self, group: Group, order: int) -> Array:
        """For each box's value (order 0), sides or pairs of sides, with shape (boxes, subsets)."""
        if order == 0:
            return np.zeros((len(group), 1), dtype=np.intp)
        features = self._feature[group.sides]
        if order == 1:
            return 1 + features
        first, second = _subsets(group.width, 2).T
        return self._of_pair[features[:, first], features[:, second]]


def boxes_of(nodes: Nodes, missing: Missing | None, offset: float) -> Boxes:
    branches, features = nodes.children.tolist(), nodes.feature.tolist()
    cuts, values = nodes.threshold.tolist(), nodes.value.tolist()
    defaults = nodes.missing_goes_left.tolist()
    numbers: dict[_Interval, int] = {}
    by_width: dict[int, list[tuple[list[int], float, bool]]] = defaultdict(list)
    conditions, constant = 0, offset
    pending: list[tuple[int, dict[int, _Interval], bool]]
    pending = [(root, {}, False) for root in nodes.roots.tolist()]
    while pending:
        node, box, has_twin = pending.pop()
        left, right = branches[node]
        if left != node:
            split, cut = features[node], cuts[node]
            _, low, high, holds = box.get(split, (split, -math.inf, math.inf, missing is not None))
            conditions += len(box) + 1  # each split adds a leaf
            limits.enforce(conditions, limits.TREE_CONDITIONS, "leaf conditions", "use fewer trees")
            below = (split, low, min(high, cut), holds and defaults[node])
            above = (split, max(low, cut), high, holds and not defaults[node])
            right_is_leaf = branches[right][0] == right
            pending.append((right, box | {split: above}, False))
            pending.append((left, box | {split: below}, right_is_leaf))
        elif box:
            sides = [numbers.setdefault(side, len(numbers)) for side in sorted(box.values())]
            by_width[len(box)].append((sides, values[node], has_twin))
        else:
            constant += values[node]

    feature, lows, highs, holding = np.array(list(numbers)).reshape(-1, 4).T.copy()
    groups = [Group(*map(np.array, zip(*by_width[width]))) for width in sorted(by_width)]
    return Boxes(feature.astype(np.intp), lows, highs, holding > 0, groups, missing, constant)


def _subsets(width: int, order: int) -> Array:
    """The sides (order 1) or pairs of sides (order 2) of a box, with shape (subsets, order)."""
    return np.array(list(combinations(range(width), order)), dtype=np.intp).reshape(-1, order)


def box_shares(needed: Array, barred: Array, order: int) -> Array:
    """Shares of a box of value 1, for one mission and one background row in each case.

    A side is `needed` when only the mission is inside it, and `barred` when only the row is.
    The box is reached by the coalitions with every needed feature and no barred one. Both have
    shape (cases, sides), and the result has shape (cases, subsets).
    """
    chosen = _subsets(needed.shape[1], order)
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
