"""The exact game for a sum of trees, in polynomial time: the shares of its boxes add up."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from ... import limits
from ...arrays import Array, Columns, Number, as_matrix, average, batches
from .box_tables import BoxTables, tabulable
from .boxes import Boxes, Group, box_shares, subsets

_CELLS_AT_ONCE = 2**21


class TreesGame:
    def __init__(self, predict: Callable[[Columns], Number], boxes: Boxes, rows: Array) -> None:
        self._boxes, self._rows = boxes, rows
        self.base = average(predict(rows))
        used = np.unique(boxes.feature).tolist()
        gives_pairs = len(used) <= limits.TREE_INTERACTION_FEATURES
        self.pairs = list(combinations(used, 2)) if gives_pairs else []
        self._contributions = _Shares(boxes, rows, [(feature,) for feature in range(len(rows))])

    @cached_property
    def _interactions(self) -> "_Shares":
        return _Shares(self._boxes, self._rows, self.pairs)

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        missions = as_matrix(columns)
        shares = self._contributions.of(missions)
        predicted = self.base + shares.sum(axis=0)  # which spares a walk through every tree
        if with_pairs and self.pairs:
            shares = np.vstack([shares, self._interactions.of(missions)])
        return (
            (predicted[0], shares[:, 0].tolist())
            if isinstance(columns, list)
            else (predicted, shares)
        )


class _Shares:
    """Shares of single features or of pairs: from tables while they fit, and beyond, directly."""

    def __init__(self, boxes: Boxes, rows: Array, wanted: Sequence[tuple[int, ...]]) -> None:
        self._boxes, self._rows = boxes, rows
        self._order, self._count = len(wanted[0]), len(wanted)
        self._position = np.zeros((len(rows),) * self._order, dtype=np.intp)
        self._position[tuple(np.array(wanted).T)] = range(len(wanted))
        groups = [group for group in boxes.groups if group.width >= self._order]
        # Contributions and interactions get half of the memory each.
        budget = limits.TREE_TABLE_BYTES // 2
        tabled, self._direct = tabulable(groups, self._order, len(rows), budget)
        self._tables = BoxTables(boxes, tabled, rows, self._order, self._slots) if tabled else None

    def of(self, missions: Array) -> Array:
        shares = np.zeros((self._count, missions.shape[1]))
        if self._tables:
            for index, mission in enumerate(missions.T.tolist()):
                shares[:, index] = self._tables.of(mission, self._count)
        if self._direct:
            size = min(1000, 16 * _CELLS_AT_ONCE // len(self._boxes.feature))
            for rows in batches(self._rows.shape[1], size):
                rows_outside = ~self._boxes.inside(self._rows[:, rows])
                for part in batches(missions.shape[1], size):
                    outside = ~self._boxes.inside(missions[:, part])
                    self._add_direct(shares[:, part], outside, rows_outside)
        return shares

    def _slots(self, group: Group) -> Array:
        """Where each box's shares go, with shape (boxes, subsets)."""
        features = self._boxes.feature[group.sides][:, subsets(group.width, self._order)]
        return self._position[tuple(np.moveaxis(features, 2, 0))]

    def _add_direct(self, shares: Array, missions_outside: Array, rows_outside: Array) -> None:
        for group in self._direct:
            cells = rows_outside.shape[1] * group.width**self._order
            for part in batches(len(group), _CELLS_AT_ONCE // cells):
                block = group[part]
                needed, slots = rows_outside[block.sides], self._slots(block)
                for mission, outside in enumerate(missions_outside.T):
                    barred = outside[block.sides]
                    # No coalition reaches a box if the mission and the row miss the same side.
                    box, row = np.nonzero(~(needed & barred[:, :, None]).any(axis=1))
                    minutes = box_shares(needed[box, :, row], barred[box], self._order)
                    minutes *= block.values[box, None] / self._rows.shape[1]
                    shares[:, mission] += np.bincount(
                        slots[box].ravel(), minutes.ravel(), self._count
                    )
