"""The algorithm for narrow leaves: their shares, worked out at load for every pattern.

Fetching rows is much of the time, so twins share a row.
The background enters only through how many rows have each pattern, so the time for a mission does
not depend on its size.
"""

from functools import cached_property
from math import comb

import numpy as np

from ...arrays import Array, batches
from .cases import share_count, subsets
from .leaves import Leaves
from .masks import Masks
from .twins import Twins, pattern_count

_WIDEST = 8
_CELLS_AT_ONCE = 2**20
_CELLS_IN_A_BLOCK, _MISSIONS_AT_ONCE = 2**12, 32


def widest_that_fits(leaves: Leaves, with_pairs: bool, budget: int) -> tuple[int, int]:
    """The most sides that a leaf may have for all tables to fit in `budget`, and their bytes."""
    counts = np.bincount(leaves.widths[leaves.is_first_twin], minlength=_WIDEST + 1)
    fitting = 0, 0
    for width in range(1, _WIDEST + 1):
        # A row has the pattern's frequency, the value, the contributions and the interactions.
        row_bytes = 8 * (2 + share_count(width, with_pairs))
        size = row_bytes * sum(int(counts[w]) * pattern_count(w) for w in range(1, width + 1))
        if counts[width]:
            if size > budget:
                break
            fitting = width, size
    return fitting


class ByTable:
    def __init__(self, leaves: Leaves, widest: int, rows: Array) -> None:
        self._features = len(leaves.axes)
        widths = [width for width in range(1, widest + 1) if width in leaves.widths]
        self._groups = [Twins(leaves, width) for width in widths]
        sizes = np.concatenate([[pattern_count(g.width)] * len(g) for g in self._groups])
        self._starts = sizes.cumsum() - sizes

        # Each axis's masks have its own bits of every pattern, so one OR puts them together.
        self._kind = np.min_scalar_type(sizes.max() - 1)
        sides = np.hstack([group.sides(8 * self._kind.itemsize) for group in self._groups])
        self._masks = Masks(leaves.axes, sides.reshape(2, -1))

        self._frequencies = np.zeros(sizes.sum())  # the part of the background that has each row
        for part in batches(rows.shape[1], _CELLS_AT_ONCE // len(sizes)):
            found = self._starts + self._patterns_of_many(leaves.cells.of_many(rows[:, part]))
            self._frequencies += np.bincount(found.ravel(), minlength=len(self._frequencies))
        self._frequencies /= rows.shape[1]
        self._contributions = self._table(orders=(0, 1))

    @cached_property
    def _interactions(self) -> "_ShareTable":
        return self._table(orders=(2,))

    def _table(self, orders: tuple[int, ...]) -> "_ShareTable":
        return _ShareTable(self._groups, self._starts, self._frequencies, self._features, orders)

    def totals(self, cells: Array, with_pairs: bool) -> Array:
        count = self._features
        patterns = self._patterns(cells) if cells.ndim == 1 else self._patterns_of_many(cells)
        totals = np.zeros((*cells.shape[:-1], 1 + share_count(count, with_pairs)))
        self._contributions.write(totals, patterns)
        if with_pairs:
            self._interactions.write(totals, patterns)
        return totals

    def _patterns(self, cells: Array) -> Array:
        """The mission's pattern for each pair of twins."""
        words = np.bitwise_or.reduce(self._masks.of(cells), axis=-2)
        return words.view(self._kind)[..., : len(self._starts)]

    def _patterns_of_many(self, cells: Array) -> Array:
        parts = batches(len(cells), _CELLS_AT_ONCE // (self._features * len(self._starts)))
        return np.vstack([self._patterns(cells[part]) for part in parts])


class _ShareTable:
    """A column for each subset of a leaf's sides, of the sizes in `orders`."""

    def __init__(
        self,
        groups: list[Twins],
        starts: Array,
        frequencies: Array,
        features: int,
        orders: tuple[int, ...],
    ) -> None:
        columns = sum(comb(groups[-1].width, order) for order in orders)
        self._table, self._starts = np.zeros((len(frequencies), columns)), starts
        slots_of_cells, done = [], 0
        for group in groups:
            slots = np.hstack([_slots(group.axes, order, features) for order in orders])
            shape = len(slots), pattern_count(group.width)
            own = slice(done, done := done + shape[0] * shape[1])
            # A narrower leaf has spare columns.
            table = self._table[own].reshape(*shape, columns)[:, :, : slots.shape[1]]
            group.fill(table, frequencies[own].reshape(shape), orders)
            spare = ((0, 0), (0, columns - slots.shape[1]))
            slots_of_cells.append(np.pad(slots, spare, constant_values=-1))
        self._slots = np.vstack(slots_of_cells).astype(np.int32)
        self._whole = _Runs(self._slots)

    @cached_property
    def _blocks(self) -> list[tuple[slice, "_Runs"]]:
        parts = batches(len(self._slots), _CELLS_IN_A_BLOCK // max(1, self._slots.shape[1]))
        return [(part, _Runs(self._slots[part])) for part in parts]

    def write(self, totals: Array, patterns: Array) -> None:
        """Many missions go through a block of the table together, while it is in the cache."""
        if patterns.ndim == 1:
            totals[self._whole.slots] = self._whole.sums(self._table, self._starts + patterns)
            return
        for part, runs in self._blocks:
            for some in batches(len(patterns), _MISSIONS_AT_ONCE):
                rows = self._starts[part] + patterns[some, part]
                totals[some, runs.slots] += runs.sums(self._table, rows)


class _Runs:
    """Summing runs of cells is several times quicker than scattering each cell to its slot."""

    def __init__(self, slots_of_cells: Array) -> None:
        slot = slots_of_cells.ravel()
        self._by_slot = np.argsort(slot, kind="stable")[np.count_nonzero(slot < 0) :].copy()
        self.slots, self._starts = np.unique(slot[self._by_slot].astype(np.intp), return_index=True)

    def sums(self, table: Array, rows: Array) -> Array:
        cells = table.take(rows, axis=0).reshape(*rows.shape[:-1], -1)
        return np.add.reduceat(cells.take(self._by_slot, axis=-1), self._starts, axis=-1)


def _slots(axes: Array, order: int, features: int) -> Array:
    """Where among the totals each leaf's value (order 0), sides or pairs of sides go."""
    if order == 0:
        return np.zeros((len(axes), 1), np.intp)
    if order == 1:
        return 1 + axes
    of_pair, (first, second) = np.zeros((features,) * 2, np.intp), subsets(axes.shape[1], 2).T
    of_pair[np.triu_indices(features, 1)] = 1 + features + np.arange(comb(features, 2))
    return (of_pair + of_pair.T)[axes[:, first], axes[:, second]]
