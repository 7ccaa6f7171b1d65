"""Trees as boxes. A leaf adds its value when each feature lies inside the leaf's side on its axis.

Sets of leaves are kept as bits, and neighbours in a tree are neighbours here.
"""

import numpy as np

from ... import limits
from ...arrays import Array
from .axes import Axis
from .cells import Cells
from .nodes import Nodes


class Leaves:
    """All leaves of a forest, padded to a multiple of 64 with empty boxes of value 0."""

    def __init__(self, nodes: Nodes) -> None:
        levels = [*nodes.levels()]
        splits = np.concatenate([nodes.roots[:0], *levels])
        self.features: list[int] = np.unique(nodes.feature[splits]).tolist()
        is_stump = nodes.children[nodes.roots, 0] == nodes.roots
        self.constant = float(nodes.value[nodes.roots[is_stump]].sum())  # of trees with no split
        place, self.count = _places(nodes, levels)
        limits.enforce(self.count, limits.TREE_CONDITIONS, "leaf conditions", "use fewer trees")
        size = self.count + -self.count % 64

        children = nodes.children[splits]
        is_leaf = nodes.children[children, 0] == children
        self.values, self.has_twin = np.zeros(size), np.zeros(size, bool)
        self.values[place[children[is_leaf]]] = nodes.value[children[is_leaf]]
        self.has_twin[place[children[is_leaf.all(axis=1), 0]]] = True  # the next is its sibling
        self.is_first_twin = ~np.roll(self.has_twin, 1)  # also true for a leaf with no twin
        self.last_axis = np.zeros(size, np.intp)  # of the split just above
        axis_above = np.searchsorted(self.features, nodes.feature[splits]).repeat(2)
        self.last_axis[place[children[is_leaf]]] = axis_above[is_leaf.ravel()]
        cuts, rank = _cuts(nodes, splits, self.features)
        self.cells = Cells(cuts, nodes.categories, nodes.missing)
        self.axes = _axes(nodes, levels, cuts, rank, place, size) if levels else []
        self.widths = sum((axis.on_path for axis in self.axes), np.zeros(size, np.uint8))
        conditions = int(self.widths.sum(dtype=np.intp))
        limits.enforce(conditions, limits.TREE_CONDITIONS, "leaf conditions", "use fewer trees")

    def __len__(self) -> int:
        return len(self.values)


def _places(nodes: Nodes, levels: list[Array]) -> tuple[Array, int]:
    """For each node, the place of its first leaf from the left. And how many leaves there are."""
    below, place = np.ones((2, len(nodes.value)), np.intp)
    for splits in reversed(levels):
        below[splits] = below[nodes.children[splits]].sum(axis=1)
    roots = levels[0] if levels else nodes.roots[:0]
    place[roots] = below[roots].cumsum() - below[roots]
    for splits in levels:
        left, right = nodes.children[splits].T
        place[left], place[right] = place[splits], place[splits] + below[left]
    return place, int(below[roots].sum())


def _cuts(nodes: Nodes, splits: Array, features: list[int]) -> tuple[dict[int, Array], Array]:
    """Each feature's rising thresholds, and for each split the rank of its own among those."""
    cuts, rank, tested = {}, np.zeros(len(nodes.value), np.intp), nodes.feature[splits]
    for feature in features:
        own = splits[tested == feature][: 0 if feature in nodes.categories else None]
        cuts[feature], rank[own] = np.unique(nodes.threshold[own], return_inverse=True)
    return cuts, rank


def _axes(
    nodes: Nodes, levels: list[Array], cuts: dict[int, Array], rank: Array, place: Array, size: int
) -> list[Axis]:
    """All trees are walked together, a depth at a time, with a row of bounds for each node."""
    features, count = [*cuts], len(cuts)
    axis_of = np.searchsorted(features, nodes.feature)
    others = [nodes.categories.get(feature, int(bool(nodes.missing))) for feature in features]
    starts = np.cumsum([count, *others])  # among the flags, which begin with `on_path` negated
    limits.enforce(
        size * int(starts[-1]),
        limits.TREE_CELLS,
        "leaves times features and categories",
        "use fewer trees",
    )

    kind = np.min_scalar_type(max(map(len, cuts.values())) + 1)
    beyond = np.array([len(own) + 1 for own in cuts.values()], kind)
    # A node's bounds on each axis are its first cell, and the one past its last.
    bounds = np.tile(np.stack([np.zeros_like(beyond), beyond]), (len(levels[0]), 1, 1))
    flags = np.ones((len(levels[0]), starts[-1]), bool)
    leaf_bounds, leaf_flags = np.zeros((size, 2, count), kind), np.zeros((size, starts[-1]), bool)
    leaf_flags[:, :count] = True
    for at in levels:
        children, rows, axis = nodes.children[at].ravel(), np.arange(0, 2 * len(at), 2), axis_of[at]
        bounds, flags, edge = bounds.repeat(2, axis=0), flags.repeat(2, axis=0), rank[at] + 1
        bounds[rows, 1, axis] = np.minimum(bounds[rows, 1, axis], edge)
        bounds[rows + 1, 0, axis] = np.maximum(bounds[rows + 1, 0, axis], edge)
        flags[rows, axis] = flags[rows + 1, axis] = False
        for index in np.flatnonzero(others).tolist():
            own, columns = axis == index, slice(starts[index], starts[index + 1])
            go_right = _others_go_right(nodes, at[own], features[index])
            flags[rows[own], columns] &= ~go_right
            flags[rows[own] + 1, columns] &= go_right
        is_leaf = nodes.children[children, 0] == children
        leaf_bounds[place[children[is_leaf]]] = bounds[is_leaf]
        leaf_flags[place[children[is_leaf]]] = flags[is_leaf]
        bounds, flags = bounds[~is_leaf], flags[~is_leaf]

    axes = []
    for index, feature in enumerate(features):
        first, past = (bound.copy() for bound in leaf_bounds[:, :, index].T)
        span = np.where(past > first, past - first - 1, 0).astype(kind)
        first[past <= first] = beyond[index]
        rest = leaf_flags[:, starts[index] : starts[index + 1]].T.copy()
        ordered = 0 if feature in nodes.categories else int(beyond[index])
        axes.append(Axis(ordered, first, span, rest, on_path=~leaf_flags[:, index]))
    return axes


def _others_go_right(nodes: Nodes, splits: Array, feature: int) -> Array:
    if feature in nodes.categories:
        codes = np.arange(nodes.categories[feature])
        return nodes.sends_right[nodes.flags_at[splits, None] + codes]
    return ~nodes.missing_goes_left[splits, None]
