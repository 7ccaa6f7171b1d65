"""A sum of regression trees, whichever library trained it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Columns, Number, batches
from ...errors import InputError
from ...games import Game
from ...games.enumerated import BlackBoxGame
from .boxes import boxes_of
from .game import TreesGame

_NODES_AT_ONCE = 2**15


@dataclass(frozen=True)
class Tree:
    """Arrays by node, with the root first. A mission goes left when value <= threshold."""

    left: Array  # negative at a leaf
    right: Array
    input: Array
    threshold: Array
    value: Array  # read only at a leaf


class Forest:
    precision = 1e-9

    def __init__(
        self, library: str, trees: Sequence[Tree], features: list[int], offset: float, is_log: bool
    ) -> None:
        """`features` gives each input's feature. With `is_log`, the trees sum to log(minutes)."""
        if not trees:
            raise InputError("the model has no trees; train it before saving it")
        for number, tree in enumerate(trees):
            if not _is_sound(tree, len(features)):
                raise InputError(f"tree {number} is damaged; save the model again")
        self._offset, self._is_log = offset, is_log

        sizes = [len(tree.left) for tree in trees]
        self._roots = np.cumsum([0, *sizes[:-1]])
        left, right, inputs, self._threshold, self._value = (
            np.concatenate([getattr(tree, part) for tree in trees]) for part in vars(trees[0])
        )
        is_leaf = left < 0
        self._feature = np.array(features)[np.where(is_leaf, 0, inputs)]
        # A leaf is its own child, so every tree can be walked for the same number of steps.
        children = np.stack([left, right]) + np.repeat(self._roots, sizes)
        self._children = np.where(is_leaf, np.arange(len(left)), children).T.copy()
        self._depth = self._find_depth()
        self.undecided: Mapping[str, Sequence[str]] = {}
        self.used = frozenset(self._feature[~is_leaf].tolist())
        link = ", log link" if is_log else ""
        self.description = f"{library}, {len(trees)} trees up to depth {self._depth}{link}"

    def predict(self, columns: Columns) -> Number:
        if isinstance(columns, list):
            total = self._walk(np.array(columns), 0, self._roots)
        else:
            total = np.empty(columns.shape[1])
            for part in batches(len(total), _NODES_AT_ONCE // len(self._roots)):
                missions = columns[:, part].T
                starts = np.arange(0, missions.size, len(columns))[:, None]
                nodes = np.tile(self._roots, (len(missions), 1))
                total[part] = self._walk(missions.ravel(), starts, nodes)
        return np.exp(total) if self._is_log else total

    def game(self, rows: Array) -> Game:
        if not self._is_log:
            leaves = boxes_of(
                self._roots, self._children, self._feature, self._threshold, self._value
            )
            return TreesGame(self.predict, leaves, rows)
        mend = "a log link must be enumerated, so train with a plain regression objective"
        return BlackBoxGame(self.predict, self.used, rows, mend)

    def _walk(self, values: Array, starts: Number, nodes: Array) -> Number:
        for _ in range(self._depth):
            goes_right = values[self._feature[nodes] + starts] > self._threshold[nodes]
            nodes = self._children.take(nodes + nodes + goes_right)
        return self._offset + self._value[nodes].sum(axis=-1)

    def _find_depth(self) -> int:
        depth, nodes = 0, self._roots
        while len(nodes := nodes[self._children[nodes, 0] != nodes]):
            depth, nodes = depth + 1, self._children[nodes].ravel()
        return depth


def _is_sound(tree: Tree, inputs: int) -> bool:
    """No node has two parents and the root has none, so every walk from the root ends."""
    nodes = len(tree.left)
    if not nodes or any(part.shape != (nodes,) for part in vars(tree).values()):
        return False
    splits = tree.left >= 0
    children = np.concatenate([tree.left[splits], tree.right[splits]])
    return bool(
        inputs
        and ((children > 0) & (children < nodes)).all()
        and len(np.unique(children)) == len(children)
        and ((tree.input[splits] >= 0) & (tree.input[splits] < inputs)).all()
        and not np.isnan(tree.threshold[splits]).any()
        and np.isfinite(tree.value[~splits]).all()
    )
