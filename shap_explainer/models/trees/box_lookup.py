"""Finds a mission's row in each box's table. A box has a row for every pattern of its sides.

Bit j of a pattern says that the mission is inside side j. Fetching rows is much of the time, so
twins, the two leaves under one split, are fetched as one: a mission on one side of their split
misses that side of the other twin, and so each twin's table can include the other's.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, batches
from .boxes import Boxes, Group

_TWINS_AT_ONCE = 64


@dataclass(frozen=True)
class Entries:
    """What is fetched from one group: each lone box, and each pair of twins."""

    group: Group
    table_rows: slice
    left: Array  # indices of boxes
    right: Array  # the same as `left` for a lone box
    split: Array  # the side in which twins differ

    @classmethod
    def of(cls, group: Group, start: int) -> "Entries":
        has_twin = np.append(group.has_twin[:-1], False)
        left = np.flatnonzero(~np.append(False, has_twin[:-1]))
        right = left + has_twin[left]
        split = (group.sides[left] != group.sides[right]).argmax(axis=1)
        return cls(group, slice(start, start + (len(group) << group.width)), left, right, split)

    def join_twins(self, table: Array) -> None:
        """Add each twin's rows to the other's, in a table of shape (boxes, patterns, columns)."""
        for side in range(self.group.width):
            missed = np.arange(table.shape[1]) & ~(1 << side)
            lefts = self.left[(self.split == side) & (self.left != self.right)]
            for part in batches(len(lefts), _TWINS_AT_ONCE):
                twins = np.stack([lefts[part], lefts[part] + 1])
                table[twins] += table[twins[::-1, :, None], missed]


class BoxLookup:
    def __init__(self, boxes: Boxes, groups: list[Group], features: int) -> None:
        self.entries: list[Entries] = []
        self.table_rows = 0
        for group in groups:
            self.entries.append(Entries.of(group, self.table_rows))
            self.table_rows = self.entries[-1].table_rows.stop
        self._missing = boxes.missing
        self._cuts, first, last = _as_ranks(boxes, features)

        # The sides of each entry, by feature. Twins count as one box that spans their split.
        shape = (features, sum(len(entries.left) for entries in self.entries))
        self._first, self._last = np.zeros((2, *shape), first.dtype)
        self._bits = np.zeros(shape, np.uint8)
        self._holds_missing = np.zeros(shape, bool)
        done, rows, twin_offsets, parted = 0, [], [], []
        for entries in self.entries:
            group = entries.group
            left, right = group.sides[entries.left], group.sides[entries.right]
            at = (boxes.feature[left], np.arange(done, done := done + len(left))[:, None])
            self._first[at], self._last[at] = first[left], last[right]
            self._bits[at] = 1 << np.arange(group.width)
            self._holds_missing[at] = boxes.holds_missing[left] | boxes.holds_missing[right]
            rows.append(entries.table_rows.start + (entries.left << group.width))
            twin_offsets.append((entries.right - entries.left) << group.width)
            parted.append(group.sides[entries.left, entries.split])

        self._row = np.concatenate(rows)
        self._twin_offset = np.concatenate(twin_offsets).astype(np.uint16)
        left_sides = np.concatenate(parted)
        self._twin_feature, self._twin_rank = boxes.feature[left_sides], last[left_sides]
        self._missing_goes_right = ~boxes.holds_missing[left_sides]

    def rows(self, mission: list[float]) -> Array:
        """The row to fetch for each entry."""
        ranks = np.array([*map(bisect_left, self._cuts, mission)], self._first.dtype)
        inside = (ranks[:, None] >= self._first) & (ranks[:, None] <= self._last)
        goes_right = ranks.take(self._twin_feature) > self._twin_rank
        if self._missing and (is_missing := self._missing.covers(np.array(mission))).any():
            inside[is_missing] = self._holds_missing[is_missing]
            np.copyto(goes_right, self._missing_goes_right, where=is_missing[self._twin_feature])
        patterns = (inside.view(np.uint8) * self._bits).sum(axis=0, dtype=np.uint8)
        return self._row + (patterns + self._twin_offset * goes_right)


def _as_ranks(boxes: Boxes, features: int) -> tuple[list[list[float]], Array, Array]:
    """Each feature's thresholds, and each interval's first and last rank among them.

    Small integers compare far faster than floats.
    """
    all_cuts = []
    first, last = np.empty((2, len(boxes.feature)), dtype=np.intp)
    for feature in range(features):
        own = boxes.feature == feature
        cuts = np.union1d(boxes.low[own], boxes.high[own])
        first[own] = cuts.searchsorted(boxes.low[own]) + 1
        last[own] = cuts.searchsorted(boxes.high[own])
        all_cuts.append(cuts.tolist())
    kind = np.min_scalar_type(max(map(len, all_cuts)))
    return all_cuts, first.astype(kind), last.astype(kind)
