"""Each box's shares, worked out at load for every pattern of sides that a mission can be inside.

The background enters only through how many rows have each pattern, so the time to explain a
mission does not depend on its size.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import comb

import numpy as np

from ..arrays import Array, batches
from .boxes import Boxes, Group, box_shares

_WIDEST = 8  # a pattern is one byte
_CELLS_AT_ONCE = 2**25
_MANY_MISSIONS = 200  # from here on, a loop over boxes beats a loop over missions


def tabulable(groups: list[Group], order: int, budget: int) -> tuple[list[Group], list[Group]]:
    """The narrowest boxes whose table fits in `budget` bytes, and the rest."""
    patterns = 0
    for index, group in enumerate(groups):
        room = budget // (8 * comb(group.width, order)) - patterns if group.width <= _WIDEST else 0
        fitting = max(0, room) >> group.width
        if fitting < len(group):
            first = [group[:fitting]] if fitting else []
            return groups[:index] + first, [group[fitting:], *groups[index + 1 :]]
        patterns += len(group) << group.width
    return groups, []


class BoxTables:
    def __init__(
        self,
        boxes: Boxes,
        groups: list[Group],
        rows: Array,
        order: int,
        slots_of: Callable[[Group], Array],
        slot_count: int,
    ) -> None:
        self._boxes, self._slot_count = boxes, slot_count
        widths = np.repeat([group.width for group in groups], [len(group) for group in groups])
        ends = np.cumsum(1 << widths)
        self._first_row, self._mask = ends - (1 << widths), ((1 << widths) - 1).astype(np.uint8)
        # One rectangle for all boxes: a narrow box's spare sides are masked, its spare shares 0.
        self._sides = np.zeros((widths[-1], len(widths)), dtype=np.intp)
        self._slots = np.zeros((len(widths), comb(widths[-1], order)), dtype=np.intp)
        self._table = np.zeros((ends[-1], self._slots.shape[1]))

        start = 0
        for group in groups:
            own = slice(start, start := start + len(group))
            slots = slots_of(group)
            self._sides[: group.width, own] = group.sides.T
            self._slots[own, : slots.shape[1]] = slots
            self._fill(own, group, rows, order)
        changes = np.flatnonzero((self._slots[1:] != self._slots[:-1]).any(axis=1)) + 1
        self._runs = list(pairwise([0, *changes.tolist(), len(widths)]))

    def of(self, missions: Array) -> Array:
        """Shape (slots, missions)."""
        if missions.shape[1] < _MANY_MISSIONS:
            return np.array([self._of_one(mission) for mission in missions.T]).T
        return np.hstack([self._of_many(missions[:, part]) for part in self._batches(missions)])

    def _of_one(self, mission: Array) -> Array:
        values = mission.take(self._boxes.feature)
        inside = (values > self._boxes.low) & (values <= self._boxes.high)
        shares = self._table.take(self._first_row + self._patterns(inside, slice(None)), axis=0)
        return np.bincount(self._slots.ravel(), shares.ravel(), self._slot_count)

    def _of_many(self, missions: Array) -> Array:
        inside = self._boxes.inside(missions)
        shares = np.zeros((self._slot_count, missions.shape[1]))
        for start, stop in self._runs:  # boxes with the same features
            total = np.zeros((missions.shape[1], self._table.shape[1]))
            for box in range(start, stop):
                total += self._table[self._first_row[box] :].take(
                    self._patterns(inside, box), axis=0
                )
            for slot, minutes in zip(self._slots[start], total.T):
                shares[slot] += minutes
        return shares

    def _patterns(self, inside: Array, boxes: slice | int) -> Array:
        """Bit j says whether side j is met: for many boxes and one mission, or the reverse."""
        bits = inside.view(np.uint8).take(self._sides[:, boxes], axis=0)
        patterns = bits[-1]
        for side in bits[-2::-1]:
            patterns += patterns
            patterns += side
        return patterns & self._mask[boxes]

    def _fill(self, own: slice, group: Group, rows: Array, order: int) -> None:
        size = 2**group.width
        counts = np.zeros((len(group), size))
        for part in self._batches(rows):
            inside = self._boxes.inside(rows[:, part])
            for box, count in zip(range(own.start, own.stop), counts):
                count += np.bincount(self._patterns(inside, box), minlength=size)
        counts *= group.values[:, None] / rows.shape[1]
        kernel = _kernel(group.width, order)
        table = self._table[self._first_row[own.start] :][: counts.size]
        for pattern in range(size):
            table[pattern::size, : kernel.shape[2]] = counts @ kernel[pattern]

    def _batches(self, columns: Array) -> Iterator[slice]:
        return batches(columns.shape[1], min(5000, _CELLS_AT_ONCE // len(self._boxes.feature)))


def _kernel(width: int, order: int) -> Array:
    """A box's shares, with shape (mission's pattern, row's pattern, subsets)."""
    outside = (np.arange(2**width)[:, None] >> np.arange(width)) & 1 == 0
    mission, row = np.nonzero(~(outside[:, None] & outside[None, :]).any(axis=2))
    kernel = np.zeros((2**width, 2**width, comb(width, order)))
    kernel[mission, row] = box_shares(outside[row], outside[mission], order)
    return kernel
