"""Each box's shares, worked out at load for every pattern of sides that a mission can be inside.

The background enters only through how many rows have each pattern, so the time to explain a
mission does not depend on its size.
"""

from functools import cached_property
from math import comb

import numpy as np

from ...arrays import Array, batches
from .box_lookup import BoxLookup
from .boxes import Boxes, Group, Slots, box_shares

_WIDEST = 8  # a pattern is one byte
_CELLS_AT_ONCE = 2**24


def tabulable(
    groups: list[Group], with_pairs: bool, features: int, budget: int
) -> tuple[list[Group], list[Group]]:
    """The narrowest boxes whose tables fit in `budget` bytes, and the rest."""
    boxes = patterns = 0
    for index, group in enumerate(groups):
        # A row has the pattern's frequency, the value, the contributions and the interactions.
        row_bytes = 8 * (2 + group.width + with_pairs * comb(group.width, 2))
        index_bytes = row_bytes + 10 * features + 64
        room = budget - patterns * row_bytes - boxes * index_bytes
        fitting = (
            room // ((row_bytes << group.width) + index_bytes) if group.width <= _WIDEST else 0
        )
        if fitting <= 0:
            return groups[:index], groups[index:]
        if fitting < len(group):
            return [*groups[:index], group[:fitting]], [group[fitting:], *groups[index + 1 :]]
        boxes, patterns = boxes + len(group), patterns + (len(group) << group.width)
    return groups, []


class BoxTables:
    def __init__(self, boxes: Boxes, groups: list[Group], rows: Array, slots: Slots) -> None:
        self._lookup, self._slots = BoxLookup(boxes, groups, len(rows)), slots
        self._frequencies = [_frequencies(boxes, group, rows) for group in groups]
        self._contributions = _Table(self._lookup, self._frequencies, slots, orders=(0, 1))

    @cached_property
    def _interactions(self) -> "_Table":
        return _Table(self._lookup, self._frequencies, self._slots, orders=(2,))

    def write(self, totals: Array, mission: list[float], with_pairs: bool) -> None:
        """Put the sum over these boxes in each slot of `totals` that they add to."""
        rows = self._lookup.rows(mission)
        self._contributions.write(totals, rows)
        if with_pairs:
            self._interactions.write(totals, rows)


class _Table:
    """A column for each subset of a box's sides, of the sizes in `orders`."""

    def __init__(
        self, lookup: BoxLookup, frequencies: list[Array], slots: Slots, orders: tuple[int, ...]
    ) -> None:
        widest = lookup.entries[-1].group.width
        columns = sum(comb(widest, order) for order in orders)
        self._table = np.zeros((lookup.table_rows, columns))
        slots_of_cells = []
        for entries, frequency in zip(lookup.entries, frequencies):
            group = entries.group
            own_slots = np.hstack([slots.of(group[entries.left], order) for order in orders])
            table = self._table[entries.table_rows].reshape(*frequency.shape, columns)
            table = table[:, :, : own_slots.shape[1]]  # a narrower box has spare columns
            _fill(table, group, frequency, orders)
            entries.join_twins(table)
            spare = ((0, 0), (0, columns - own_slots.shape[1]))
            slots_of_cells.append(np.pad(own_slots, spare, constant_values=-1).ravel())

        # Summing runs of cells is several times quicker than scattering each cell to its slot.
        slot = np.concatenate(slots_of_cells)
        self._by_slot = np.argsort(slot, kind="stable")[np.count_nonzero(slot < 0) :].copy()
        self._slots, self._starts = np.unique(slot[self._by_slot], return_index=True)

    def write(self, totals: Array, rows: Array) -> None:
        cells = self._table.take(rows, axis=0).take(self._by_slot)
        totals[self._slots] = np.add.reduceat(cells, self._starts)


def _frequencies(boxes: Boxes, group: Group, rows: Array) -> Array:
    """The part of the background that has each pattern, with shape (boxes, patterns)."""
    counts = np.zeros((len(group), 2**group.width))
    bits = (1 << np.arange(group.width, dtype=np.uint8))[:, None]
    for part in batches(rows.shape[1], _CELLS_AT_ONCE // len(boxes.feature)):
        inside = boxes.inside(rows[:, part])
        for sides, count in zip(group.sides, counts):
            count += np.bincount(
                (inside[sides] * bits).sum(axis=0, dtype=np.uint8), None, len(count)
            )
    return counts / rows.shape[1]


def _fill(table: Array, group: Group, frequencies: Array, orders: tuple[int, ...]) -> None:
    if 0 in orders:
        table[:, -1, 0] = group.values  # for a mission that is inside every side
        table = table[:, :, 1:]
    outside = (np.arange(2**group.width)[:, None] >> np.arange(group.width)) & 1 == 0
    weighted = frequencies * group.values[:, None]
    for pattern, barred in enumerate(outside):
        reachable = ~(outside & barred).any(axis=1)
        needed = outside[reachable]
        shares = box_shares(needed, np.broadcast_to(barred, needed.shape), orders[-1])
        table[:, pattern] = weighted[:, reachable] @ shares
