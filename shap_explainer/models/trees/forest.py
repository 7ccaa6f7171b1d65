"""A sum of regression trees, whichever library trained it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Columns, Curve, Number, batches, with_column
from ...errors import InputError
from ...games import Game
from ...games.enumerated import BlackBoxGame
from .boxes import Missing, Nodes, boxes_of
from .game import TreesGame
from .sweep import staircases

_NODES_AT_ONCE = 2**15
_LARGEST_LEAF = 2.0**53  # beside a larger one, rounding would swallow whole minutes


@dataclass(frozen=True)
class Tree:
    """Arrays by node, with the root first. A mission goes left when value <= threshold."""

    left: Array  # negative at a leaf
    right: Array
    input: Array
    threshold: Array
    missing_goes_left: Array
    value: Array  # read only at a leaf


class Forest:
    broadcasts = False
    precision = 1e-9

    def __init__(
        self,
        library: str,
        trees: Sequence[Tree],
        features: list[int],
        offset: float,
        is_log: bool,
        missing: Missing | None,
    ) -> None:
        """`features` gives each input's feature. With `is_log`, the trees sum to log(minutes)."""
        if not trees:
            raise InputError("the model has no trees; train it before saving it")
        for number, tree in enumerate(trees):
            if not _is_sound(tree, len(features)):
                raise InputError(f"tree {number} is damaged; save the model again")
        self._offset, self._is_log, self._missing = offset, is_log, missing
        self.is_always_finite = not is_log
        self._nodes = nodes = _joined(trees, features)
        self._depth = _depth(nodes)
        self.undecided: Mapping[str, Sequence[str]] = {}
        is_split = nodes.children[:, 0] != np.arange(len(nodes.children))
        self.used = frozenset(nodes.feature[is_split].tolist())
        link = ", log link" if is_log else ""
        self.description = f"{library}, {len(trees)} trees up to depth {self._depth}{link}"
        if missing:
            self.description += f", with {missing.number:g} as missing"

    def predict(self, columns: Columns) -> Number:
        roots = self._nodes.roots
        if isinstance(columns, list):
            total = self._walk(np.array(columns), 0, roots)
        else:
            total = np.empty(columns.shape[1])
            for part in batches(len(total), _NODES_AT_ONCE // len(roots)):
                missions = columns[:, part].T
                starts = np.arange(0, missions.size, len(columns))[:, None]
                nodes = np.tile(roots, (len(missions), 1))
                total[part] = self._walk(missions.ravel(), starts, nodes)
        return np.exp(total) if self._is_log else total

    def sweep(self, mission: list[float], probes: Mapping[int, Array]) -> Iterator[Curve]:
        found = staircases(self._nodes, self._depth, np.array(mission), self._missing, probes)
        for (feature, values), (edges, sums) in zip(probes.items(), found):
            levels = np.exp(self._offset + sums) if self._is_log else self._offset + sums
            up_to = np.concatenate([[0], values.searchsorted(edges, "right"), [len(values)]])
            minutes = levels.repeat(up_to[1:] - up_to[:-1])
            if len(values) > 2:  # otherwise it is a flag, with nothing in between
                values = np.concatenate([values, edges, np.nextafter(edges, np.inf)])
                minutes = np.concatenate([minutes, levels[:-1], levels[1:]])
            if self._missing and (missing := self._missing.covers(values)).any():
                minutes[missing] = self.predict(with_column(mission, feature, values[missing]))
            yield values, minutes

    def game(self, rows: Array) -> Game:
        if not self._is_log:
            return TreesGame(self.predict, boxes_of(self._nodes, self._missing, self._offset), rows)
        mend = "a log link must be enumerated, so train with a plain regression objective"
        return BlackBoxGame(self.predict, self.used, rows, mend)

    def _walk(self, values: Array, starts: Number, at: Array) -> Number:
        nodes = self._nodes
        for _ in range(self._depth):
            tested, cut = values.take(nodes.feature.take(at) + starts), nodes.threshold.take(at)
            at = nodes.children.take(at + at + nodes.goes_right(at, tested, cut, self._missing))
        return self._offset + nodes.value.take(at).sum(axis=-1)


def _joined(trees: Sequence[Tree], features: list[int]) -> Nodes:
    sizes = [len(tree.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    whole = Tree(*(np.concatenate(part) for part in zip(*(vars(tree).values() for tree in trees))))
    is_leaf = whole.left < 0
    feature = np.array(features)[np.where(is_leaf, 0, whole.input)]
    children = np.stack([whole.left, whole.right]) + np.repeat(roots, sizes)
    # A leaf is its own child, so every tree can be walked for the same number of steps.
    children = np.where(is_leaf, np.arange(len(is_leaf)), children).T.copy()
    return Nodes(roots, children, feature, whole.threshold, whole.missing_goes_left, whole.value)


def _depth(nodes: Nodes) -> int:
    depth, at = 0, nodes.roots
    while len(at := at[nodes.children[at, 0] != at]):
        depth, at = depth + 1, nodes.children[at].ravel()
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
        and (abs(tree.value[~splits]) < _LARGEST_LEAF).all()
    )
