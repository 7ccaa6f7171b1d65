"""Each box's shares, worked out at load for every pattern of sides that a mission can be inside.

The background enters only through how many rows have each pattern, so the time to explain a
mission does not depend on its size.
"""

from bisect import bisect_left
from collections.abc import Callable
from math import comb

import numpy as np

from ...arrays import Array, batches
from .boxes import Boxes, Group, box_shares

_WIDEST = 8  # a pattern is one byte
_CELLS_AT_ONCE = 2**24


def tabulable(
    groups: list[Group], order: int, features: int, budget: int
) -> tuple[list[Group], list[Group]]:
    """The narrowest boxes whose tables fit in `budget` bytes, and the rest."""
    boxes = patterns = 0
    for index, group in enumerate(groups):
        row_bytes = 8 * comb(group.width, order)
        index_bytes = row_bytes + 9 * features + 32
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
    def __init__(
        self,
        boxes: Boxes,
        groups: list[Group],
        rows: Array,
        order: int,
        slots_of: Callable[[Group], Array],
    ) -> None:
        columns = comb(groups[-1].width, order)  # a narrower box leaves the last ones at 0
        self._table = np.zeros((sum(len(group) << group.width for group in groups), columns))
        ranks = _Ranks(boxes, len(rows))
        start, lookups = 0, []
        for group in groups:
            own = slice(start, start := start + (len(group) << group.width))
            table = self._table[own].reshape(len(group), -1, columns)
            _fill(table, group, _pattern_counts(boxes, group, rows) / rows.shape[1], order)
            slots = np.zeros((len(group), columns), dtype=np.intp)
            slots[:, : comb(group.width, order)] = slots_of(group)
            lookups.append(_lookups(table, group, ranks, own.start, slots))
        self._cuts, self._rank_type = ranks.cuts, ranks.type
        first, last, bits, slots, *rest = (np.concatenate(part) for part in zip(*lookups))
        self._first, self._last, self._bits = first.T.copy(), last.T.copy(), bits.T.copy()
        self._slots = slots.ravel()
        self._row, self._twin_feature, self._twin_rank, self._twin_offset = rest

    def of(self, mission: list[float], slots: int) -> Array:
        ranks = np.array([*map(bisect_left, self._cuts, mission)], self._rank_type)
        inside = (ranks[:, None] >= self._first) & (ranks[:, None] <= self._last)
        rows = (inside.view(np.uint8) * self._bits).sum(axis=0, dtype=np.uint8)
        rows = rows + self._twin_offset * (ranks.take(self._twin_feature) > self._twin_rank)
        shares = self._table.take(self._row + rows, axis=0)
        return np.bincount(self._slots, shares.ravel(), slots)


class _Ranks:
    """Intervals as ranks among their feature's thresholds: small integers compare far faster."""

    def __init__(self, boxes: Boxes, features: int) -> None:
        self.feature = boxes.feature
        self.cuts: list[list[float]] = []
        first, last = np.empty((2, len(boxes.feature)), dtype=np.intp)
        for feature in range(features):
            own = boxes.feature == feature
            cuts = np.union1d(boxes.low[own], boxes.high[own])
            first[own], last[own] = (
                cuts.searchsorted(boxes.low[own]) + 1,
                cuts.searchsorted(boxes.high[own]),
            )
            self.cuts.append(cuts.tolist())
        self.type = np.min_scalar_type(max(map(len, self.cuts)))
        self.first, self.last = first.astype(self.type), last.astype(self.type)


def _pattern_counts(boxes: Boxes, group: Group, rows: Array) -> Array:
    """Shape (boxes, patterns). Bit j of a pattern says that a row is inside side j."""
    counts = np.zeros((len(group), 2**group.width))
    bits = (1 << np.arange(group.width, dtype=np.uint8))[:, None]
    for part in batches(rows.shape[1], _CELLS_AT_ONCE // len(boxes.feature)):
        inside = boxes.inside(rows[:, part])
        for sides, count in zip(group.sides, counts):
            count += np.bincount(
                (inside[sides] * bits).sum(axis=0, dtype=np.uint8), None, len(count)
            )
    return counts


def _fill(table: Array, group: Group, frequencies: Array, order: int) -> None:
    outside = (np.arange(2**group.width)[:, None] >> np.arange(group.width)) & 1 == 0
    weighted = frequencies * group.values[:, None]
    for pattern, barred in enumerate(outside):
        reachable = ~(outside & barred).any(axis=1)
        needed = outside[reachable]
        shares = box_shares(needed, np.broadcast_to(barred, needed.shape), order)
        table[:, pattern, : shares.shape[1]] = weighted[:, reachable] @ shares


def _lookups(
    table: Array, group: Group, ranks: _Ranks, start: int, slots: Array
) -> tuple[Array, ...]:
    """How a mission finds its rows, with one entry for each lone box or pair of twins.

    Fetching rows is most of the time, and this halves it. A mission on one side of the twins'
    split misses that side of the other twin, so each twin's table can include the other's.
    """
    patterns = np.arange(table.shape[1])
    has_twin = np.append(group.has_twin[:-1], False)
    lefts = np.flatnonzero(~np.append(False, has_twin[:-1]))
    rights = lefts + has_twin[lefts]
    split = (group.sides[lefts] != group.sides[rights]).argmax(axis=1)
    for left, right, side in zip(lefts, rights, split):
        if left != right:
            missed = patterns & ~(1 << side)
            table[[left, right]] += table[[[right], [left]], missed]

    shape = (len(lefts), len(ranks.cuts))
    first, last, bits = (
        np.zeros(shape, ranks.type),
        np.zeros(shape, ranks.type),
        np.zeros(shape, np.uint8),
    )
    at = (np.arange(len(lefts))[:, None], ranks.feature[group.sides[lefts]])
    first[at], last[at] = ranks.first[group.sides[lefts]], ranks.last[group.sides[rights]]
    bits[at] = 1 << np.arange(group.width)
    parted = group.sides[lefts, split]
    offset = (len(patterns) * (rights - lefts)).astype(np.uint16)
    rows = start + len(patterns) * lefts
    return first, last, bits, slots[lefts], rows, ranks.feature[parted], ranks.last[parted], offset
