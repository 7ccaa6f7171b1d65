"""The exact game for a sum of trees, in polynomial time: the shares of its boxes add up."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from ... import limits
from ...arrays import Array, Columns, Number, as_matrix, average, batches
from .box_tables import BoxTables, tabulable
from .boxes import Boxes, Slots, box_shares

_CELLS_AT_ONCE = 2**21


class TreesGame:
    """Boxes come from tables while those fit in memory, and beyond that are worked out directly."""

    def __init__(self, predict: Callable[[Columns], Number], boxes: Boxes, rows: Array) -> None:
        self._boxes, self._rows = boxes, rows
        self.base = average(predict(rows))
        used = np.unique(boxes.feature).tolist()
        gives_pairs = len(used) <= limits.TREE_INTERACTION_FEATURES
        self.pairs = list(combinations(used, 2)) if gives_pairs else []
        self._slots = Slots(boxes, len(rows), self.pairs)
        tabled, self._direct = tabulable(
            boxes.groups, gives_pairs, len(rows), limits.TREE_TABLE_BYTES
        )
        self._tables = BoxTables(boxes, tabled, rows, self._slots) if tabled else None

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        missions = as_matrix(columns)
        with_pairs = with_pairs and bool(self.pairs)
        totals = np.zeros((missions.shape[1], 1 + len(missions) + with_pairs * len(self.pairs)))
        if self._tables:
            for own, mission in zip(totals, missions.T.tolist()):
                self._tables.write(own, mission, with_pairs)
        if self._direct:
            size = min(1000, 16 * _CELLS_AT_ONCE // len(self._boxes.feature))
            for part in batches(len(totals), size):
                outside = ~self._boxes.inside(missions[:, part])
                self._add_values(totals[part], outside)
                for rows in batches(self._rows.shape[1], size):
                    rows_outside = ~self._boxes.inside(self._rows[:, rows])
                    self._add_shares(totals[part], outside, rows_outside, with_pairs)
        # The prediction comes from the leaves' values alone, so that it can check the shares.
        if isinstance(columns, list):
            reached, *shares = totals[0].tolist()
            return self._boxes.constant + reached, shares
        return self._boxes.constant + totals[:, 0], totals.T[1:]

    def _add_values(self, totals: Array, missions_outside: Array) -> None:
        for own, outside in zip(totals, missions_outside.T):
            for group in self._direct:
                own[0] += group.values[~outside[group.sides].any(axis=1)].sum()

    def _add_shares(
        self, totals: Array, missions_outside: Array, rows_outside: Array, with_pairs: bool
    ) -> None:
        orders = (1, 2) if with_pairs else (1,)
        for group in self._direct:
            cells = rows_outside.shape[1] * group.width ** orders[-1]
            for part in batches(len(group), _CELLS_AT_ONCE // cells):
                block = group[part]
                needed = rows_outside[block.sides]
                slots = {order: self._slots.of(block, order) for order in orders}
                for own, outside in zip(totals, missions_outside.T):
                    barred = outside[block.sides]
                    # No coalition reaches a box if the mission and the row miss the same side.
                    box, row = np.nonzero(~(needed & barred[:, :, None]).any(axis=1))
                    cases = needed[box, :, row], barred[box]
                    values = block.values[box, None] / self._rows.shape[1]
                    for order in orders:
                        minutes = values * box_shares(*cases, order)
                        own += np.bincount(slots[order][box].ravel(), minutes.ravel(), len(own))
