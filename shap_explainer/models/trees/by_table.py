"""The route for narrow leaves: each one's shares, worked out at load for every pattern.

Bit j of a pattern says that the mission is inside the leaf's jth side. The background enters only
through how many rows have each pattern, so the time for a mission does not depend on its size.

Fetching rows is much of the time, so twins, the two leaves under one split, are fetched as one: a
mission misses the split's side of at least one, and so each twin's table can include the other's.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np

from ...arrays import Array, batches
from .cases import shares_of_each, subsets
from .leaves import Leaves
from .masks import unpacked

_WIDEST = 8  # a pattern is one byte
_CELLS_AT_ONCE = 2**18
_TWINS_AT_ONCE = 64
_CELLS_IN_A_BLOCK, _MISSIONS_AT_ONCE = 2**12, 32


def widest_that_fits(leaves: Leaves, with_pairs: bool, budget: int) -> tuple[int, int]:
    """The most sides that a leaf may have for all tables to fit in `budget`, and their bytes."""
    counts, fitting = np.bincount(leaves.widths, minlength=_WIDEST + 1), (0, 0)
    for width in range(1, _WIDEST + 1):
        # A row has the pattern's frequency, the value, the contributions and the interactions.
        row_bytes = 8 * (2 + width + with_pairs * comb(width, 2))
        size = row_bytes * sum(int(counts[w]) * (1 + 2**w) for w in range(1, width + 1))
        if counts[width]:
            if size > budget:
                break
            fitting = width, size
    return fitting


@dataclass(frozen=True)
class _Group:
    """The leaves with the same number of sides."""

    axes: Array  # shape (leaves, sides)
    values: Array
    frequencies: Array  # shape (leaves, patterns): the part of the background that has each
    left: Array  # the leaves that are fetched: each lone one, and the first of each pair of twins
    split: Array  # for those, the bit in which the twins differ, or 0

    @property
    def width(self) -> int:
        return int(self.axes.shape[1])


class ByTable:
    def __init__(self, leaves: Leaves, widest: int, rows: Array) -> None:
        self._leaves, self._groups = leaves, []
        on_path = np.array([axis.on_path for axis in leaves.axes]) & (leaves.widths <= widest)
        self._bits = (on_path << on_path.cumsum(axis=0, dtype=np.uint8) - on_path).astype(np.uint8)
        lefts, starts, offsets, table_rows = [], [], [], 0
        for width in range(1, widest + 1):
            (own,) = (leaves.widths == width).nonzero()
            if len(own):
                self._groups.append(group := self._group(own, on_path, rows))
                lefts.append(own[group.left])
                starts.append(table_rows + (group.left << width))
                offsets.append((group.split > 0) * 2**width)
                table_rows += len(own) << width
        self._left, self._start = np.concatenate(lefts), np.concatenate(starts).astype(np.int32)
        self._twin_offset = np.concatenate(offsets).astype(np.uint16)
        self._right = self._left + (self._twin_offset > 0)
        self._contributions = _Table(self._groups, len(leaves.axes), orders=(0, 1))

    @cached_property
    def _interactions(self) -> "_Table":
        return _Table(self._groups, len(self._leaves.axes), orders=(2,))

    def totals(self, cells: Array, with_pairs: bool) -> Array:
        count = cells.shape[-1]
        if cells.ndim == 1:
            rows = self._rows(cells)
        else:
            parts = batches(len(cells), _CELLS_AT_ONCE // self._bits.size)
            rows = np.vstack([self._rows(cells[part]) for part in parts])
        totals = np.zeros((*cells.shape[:-1], 1 + count + with_pairs * comb(count, 2)))
        self._contributions.write(totals, rows)
        if with_pairs:
            self._interactions.write(totals, rows)
        return totals

    def _rows(self, cells: Array) -> Array:
        """The row to fetch for each lone leaf and each pair of twins."""
        inside = unpacked(self._leaves.masks.of(cells))
        inside *= self._bits
        patterns = inside.sum(axis=-2, dtype=np.uint8)
        left, right = patterns.take(self._left, axis=-1), patterns.take(self._right, axis=-1)
        return self._start + (np.maximum(left, right) + self._twin_offset * (right > left))

    def _group(self, own: Array, on_path: Array, rows: Array) -> _Group:
        leaves = self._leaves
        axes = on_path[:, own].T.nonzero()[1].reshape(len(own), -1)
        has_twin = leaves.has_twin[own]
        (left,) = (~np.append(False, has_twin[:-1])).nonzero()
        split = has_twin[left] * self._bits[leaves.last_axis[own[left]], own[left]]
        frequencies = self._frequencies(own, 2 ** axes.shape[1], rows)
        return _Group(axes, leaves.values[own], frequencies, left, split)

    def _frequencies(self, own: Array, kinds: int, rows: Array) -> Array:
        counts, axes = np.zeros((len(own), kinds)), self._leaves.axes
        for some in batches(rows.shape[1], 4096):
            cells = [axis.cells(rows[axis.feature, some]) for axis in axes]
            for part in batches(len(own), _CELLS_AT_ONCE // len(cells[0])):
                patterns = np.zeros((len(cells[0]), len(own[part])), np.uint8)
                for axis, own_cells, bits in zip(axes, cells, self._bits[:, own[part]]):
                    patterns += axis.inside(own_cells, own[part]).view(np.uint8) * bits
                places = patterns + np.arange(0, counts[part].size, kinds)
                found = np.bincount(places.ravel(), minlength=counts[part].size)
                counts[part] += found.reshape(-1, kinds)
        return counts / rows.shape[1]


class _Table:
    """A column for each subset of a leaf's sides, of the sizes in `orders`."""

    def __init__(self, groups: list[_Group], features: int, orders: tuple[int, ...]) -> None:
        columns = sum(comb(groups[-1].width, order) for order in orders)
        self._table = np.zeros((sum(group.frequencies.size for group in groups), columns))
        slots_of_cells, done = [], 0
        for group in groups:
            slots = np.hstack([_slots(group.axes[group.left], order, features) for order in orders])
            own = self._table[done : (done := done + group.frequencies.size)]
            # A narrower leaf has spare columns.
            table = own.reshape(*group.frequencies.shape, columns)[:, :, : slots.shape[1]]
            _fill(table, group, orders)
            _join_twins(table, group)
            spare = ((0, 0), (0, columns - slots.shape[1]))
            slots_of_cells.append(np.pad(slots, spare, constant_values=-1))
        self._slots = np.vstack(slots_of_cells).astype(np.int32)
        self._whole = _Runs(self._slots)

    @cached_property
    def _blocks(self) -> list[tuple[slice, "_Runs"]]:
        parts = batches(len(self._slots), _CELLS_IN_A_BLOCK // max(1, self._slots.shape[1]))
        return [(part, _Runs(self._slots[part])) for part in parts]

    def write(self, totals: Array, rows: Array) -> None:
        """Many missions go through a block of the table together, while it is in the cache."""
        if rows.ndim == 1:
            totals[self._whole.slots] = self._whole.sums(self._table, rows)
            return
        for part, runs in self._blocks:
            for some in batches(len(rows), _MISSIONS_AT_ONCE):
                totals[some, runs.slots] += runs.sums(self._table, rows[some, part])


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
    return of_pair[axes[:, first], axes[:, second]]


def _fill(table: Array, group: _Group, orders: tuple[int, ...]) -> None:
    if 0 in orders:
        table[:, -1, 0] = group.values  # for a mission that is inside every side
        table = table[:, :, 1:]
    outside = (np.arange(2**group.width)[:, None] >> np.arange(group.width)) & 1 == 0
    weighted = group.frequencies * group.values[:, None]
    for pattern, barred in enumerate(outside):
        reachable = ~(outside & barred).any(axis=1)
        needed = outside[reachable]
        shares = shares_of_each(needed, np.broadcast_to(barred, needed.shape), orders[-1])
        table[:, pattern] = weighted[:, reachable] @ shares


def _join_twins(table: Array, group: _Group) -> None:
    """Add each twin's rows to the other's, in a table of shape (leaves, patterns, columns)."""
    for bit in 1 << np.arange(group.width):
        missed, lefts = np.arange(table.shape[1]) & ~bit, group.left[group.split == bit]
        for part in batches(len(lefts), _TWINS_AT_ONCE):
            twins = np.stack([lefts[part], lefts[part] + 1])
            table[twins] += table[twins[::-1, :, None], missed]
