"""The exact game for a sum of trees, in polynomial time: the shares of its leaves add up."""

from collections.abc import Callable
from itertools import combinations
from typing import Protocol

import numpy as np

from ... import limits
from ...arrays import Array, Columns, Number, average, batches
from .by_case import AgainstOneRow, ByCase, bytes_for_a_leaf
from .by_coalition import ByCoalition
from .by_table import ByTable, widest_that_fits
from .cases import TERNARY_FEATURES
from .leaves import Leaves

_FEW_FEATURES = 5
_FEW_LEAVES = 2_000  # up to here, tables are the quickest of all
_LEAVES_AT_ONCE = 2**23  # over all missions


class Algorithm(Protocol):
    def totals(self, cells: Array, with_pairs: bool) -> Array:
        """Sums over its leaves: the value reached, each axis's share and each pair's.

        `cells` has the mission's cell on each axis, or a row of those for each of many missions.
        """


class TreesGame:
    def __init__(
        self, predict: Callable[[Columns], Number], leaves: Leaves, offset: float, rows: Array
    ) -> None:
        self.base = average(predict(rows))
        self._cells, self._constant = leaves.cells, offset + leaves.constant
        self._missions_at_once = _LEAVES_AT_ONCE // max(1, len(leaves))
        gives_pairs = len(leaves.features) <= limits.TREE_INTERACTION_FEATURES
        self.pairs = list(combinations(leaves.features, 2)) if gives_pairs else []
        self._algorithms = choose_algorithms(leaves, rows, gives_pairs) if leaves.features else []
        self._unused = [index for index in range(len(rows)) if index not in leaves.features]

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        with_pairs = with_pairs and bool(self.pairs)
        if isinstance(columns, list):
            reached, *shares = self._totals(self._cells.of(columns), with_pairs).tolist()
            for index in self._unused:
                shares.insert(index, 0.0)
            return self._constant + reached, shares
        cells = self._cells.of_many(columns)
        parts = batches(len(cells), self._missions_at_once)
        totals = np.vstack([self._totals(cells[part], with_pairs) for part in parts]).T
        gaps = [index - before for before, index in enumerate(self._unused)]
        return self._constant + totals[0], np.insert(totals[1:], gaps, 0.0, axis=0)

    def _totals(self, cells: Array, with_pairs: bool) -> Array:
        """The prediction comes from the leaves' values alone, so that it can check the shares."""
        if len(self._algorithms) == 1:
            return self._algorithms[0].totals(cells, with_pairs)
        nothing = np.zeros((*cells.shape[:-1], 1))
        return sum((algorithm.totals(cells, with_pairs) for algorithm in self._algorithms), nothing)


def choose_algorithms(leaves: Leaves, rows: Array, with_pairs: bool) -> list[Algorithm]:
    """The quickest algorithms that fit in memory. Together they cover each leaf once."""
    count, budget = len(leaves.axes), limits.TREE_TABLE_BYTES
    has_coalitions = count <= _FEW_FEATURES and 8 * len(leaves) << count <= budget // 2
    budget = budget * 3 // 4
    widest, _ = widest_that_fits(leaves, with_pairs, budget)
    has_tables, is_one_row = widest == leaves.widths.max(), rows.shape[1] == 1
    if has_tables and len(leaves) <= _FEW_LEAVES:
        return [ByTable(leaves, widest, rows)]
    if has_coalitions:
        return [ByCoalition(leaves, rows)]
    if has_tables and not is_one_row:
        return [ByTable(leaves, widest, rows)]
    if is_one_row:
        return [AgainstOneRow(leaves, rows)]
    # The patterns of the wide leaves come first, as finding them anew is the slowest of all.
    # With a histogram, the narrow leaves add too little to be worth tables of their own.
    spare = budget - len(leaves) * bytes_for_a_leaf(leaves, rows)
    widest, size = widest_that_fits(leaves, with_pairs, spare if count > TERNARY_FEATURES else 0)
    rest = ByCase(leaves, np.flatnonzero(leaves.widths > widest), rows, budget - size)
    return [ByTable(leaves, widest, rows), rest] if widest else [rest]
