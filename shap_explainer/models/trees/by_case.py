"""The algorithms that visit the leaves which the mission and a background row reach together."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...arrays import Array, Number, batches
from .cases import TERNARY_FEATURES, Histogram, share_count, shares_by_byte, totals_of_flags
from .leaves import Leaves
from .masks import Masks, unpacked

_PATTERN_BYTES_AT_ONCE = 2**25
_CASES_GATHERED, _CASES_AT_ONCE = 2**20, 2**17

# Patterns of a block's first leaves, with shape (words, leaves), and how many rows have each.
_Slot = tuple[Array, Number]
_Cases = tuple[Array, Array, Array]  # what is needed, what is barred, and the values


class AgainstOneRow:
    """For the method `mean`. Few leaves have the mission or the row inside on every axis."""

    def __init__(self, leaves: Leaves, rows: Array) -> None:
        self._masks, self._values = Masks(leaves.axes), leaves.values
        self._row = self._masks.of(leaves.cells.of(rows[:, 0].tolist()))
        self._needed = np.ascontiguousarray(unpacked(~self._row).T)
        self._needed_counts = self._needed.sum(axis=1, dtype=np.uint8)
        self._own_bit = np.tile(1 << np.arange(8, dtype=np.uint8), len(leaves) // 8)

    def totals(self, cells: Array, with_pairs: bool) -> Array:
        if cells.ndim > 1:
            return np.array([self.totals(each, with_pairs) for each in cells])
        mission = self._masks.of(cells)
        (reached,) = unpacked(np.bitwise_and.reduce(mission | self._row)).view(bool).nonzero()
        inside = mission.view(np.uint8).take(reached >> 3, axis=1)
        inside &= self._own_bit.take(reached)
        needed, barred = self._needed.take(reached, axis=0).T, np.logical_not(inside).view(np.uint8)
        counts, values = self._needed_counts.take(reached), self._values.take(reached)
        return totals_of_flags(needed, barred, counts, values, with_pairs)


class ByCase:
    """For any leaves. A pattern has a bit for each feature whose value is outside a leaf's side.

    The distinct patterns of the background are kept as far as `budget` bytes allow.
    """

    def __init__(self, leaves: Leaves, chosen: Array, rows: Array, budget: int) -> None:
        self._axes, count = leaves.axes, len(leaves.axes)
        self._cells = leaves.cells.of_many(rows).T
        self._histogram = Histogram(count) if count <= TERNARY_FEATURES else None
        self._blocks: list[tuple[Array, Array, list[_Slot] | None]] = []
        for part in batches(len(chosen), _PATTERN_BYTES_AT_ONCE // bytes_for_a_leaf(leaves, rows)):
            own, slots = chosen[part], None
            if budget > 0:
                own, slots = self._distinct(own)
                budget -= sum(
                    patterns.nbytes + np.asarray(counts).nbytes for patterns, counts in slots
                )
            kept = slots if budget > 0 else None
            self._blocks.append((own, leaves.values[own] / rows.shape[1], kept))
        self._masks, self._values = Masks(leaves.axes), leaves.values
        if budget > 0:
            self._axes = []  # they are large, and only needed for patterns that were not kept

    def totals(self, cells: Array, with_pairs: bool) -> Array:
        if cells.ndim > 1:
            return np.array([self.totals(each, with_pairs) for each in cells])
        count, outside = len(cells), unpacked(~self._masks.of(cells))
        patterns = _words(outside)
        value = sum(
            self._values[own[~patterns[:, own].any(axis=0)]].sum() for own, *_ in self._blocks
        )
        shares = np.zeros(share_count(count, with_pairs))
        for needed, barred, values in _gathered(self._cases(patterns)):
            if self._histogram:
                shares += self._histogram.shares(needed[0], barred[0], values)[: len(shares)]
                continue
            for part in batches(len(values), _CASES_AT_ONCE):
                flags = _bytes(needed[:, part], count), _bytes(barred[:, part], count)
                shares += shares_by_byte(count, *flags, values[part], with_pairs)
        return np.concatenate([[value], shares])

    def _cases(self, mission: Array) -> Iterator[_Cases]:
        """Nothing reaches a leaf with a side that both the mission and the row miss."""
        for own, values, slots in self._blocks:
            barred = mission.take(own, axis=1)
            for needed, counts in slots or self._each_row(own):
                both = needed & barred[:, : needed.shape[1]]
                hit = np.flatnonzero(both[0] == 0 if len(both) == 1 else ~both.any(axis=0))
                worth = values.take(hit) if counts is None else values.take(hit) * counts.take(hit)
                yield needed.take(hit, axis=1), barred.take(hit, axis=1), worth

    def _each_row(self, own: Array) -> Iterator[_Slot]:
        return ((patterns, None) for patterns in self._patterns(own).transpose(1, 0, 2))

    def _patterns(self, own: Array) -> Array:
        """Shape (words, rows, leaves)."""
        axes, rows = self._axes, self._cells.shape[1]
        words, kind = _layout(len(axes))
        patterns = np.empty((words, rows, len(own)), kind)
        for part in batches(len(own), 2**17 // rows):
            outside = [~axis.inside(cells, own[part]) for axis, cells in zip(axes, self._cells)]
            patterns[:, :, part] = _words(np.array(outside).view(np.uint8))
        return patterns

    def _distinct(self, own: Array) -> tuple[Array, list[_Slot]]:
        """Slot j has each leaf's jth distinct pattern. Leaves with the most patterns come first."""
        if _layout(len(self._axes))[0] > 1:
            return own, [*self._each_row(own)]
        patterns = np.ascontiguousarray(self._patterns(own)[0].T)
        patterns.sort(axis=1, kind="stable" if patterns.itemsize == 1 else None)
        is_new = np.ones(patterns.shape, bool)
        is_new[:, 1:] = patterns[:, 1:] != patterns[:, :-1]
        sizes, (starts,) = is_new.sum(axis=1), is_new.ravel().nonzero()
        counts = np.diff(starts, append=patterns.size).astype(np.min_scalar_type(patterns.shape[1]))
        distinct, order = patterns.take(starts), np.argsort(-sizes, kind="stable")
        firsts, lengths = (sizes.cumsum() - sizes)[order], np.bincount(sizes)[:0:-1].cumsum()[::-1]
        places = (firsts[:length] + slot for slot, length in enumerate(lengths))
        return own[order], [(distinct.take(at)[None], counts.take(at)) for at in places]


def bytes_for_a_leaf(leaves: Leaves, rows: Array) -> int:
    """The size of one leaf's patterns, if every background row has a different one."""
    words, kind = _layout(len(leaves.axes))
    return int(rows.shape[1] * words * kind.itemsize)


def _gathered(cases: Iterable[_Cases]) -> Iterator[_Cases]:
    """Join the cases into long arrays, since a call to numpy costs as much as a thousand cases."""

    def joined() -> _Cases:
        needed, barred, values = (np.concatenate(parts, axis=-1) for parts in zip(*waiting))
        return needed, barred, values

    waiting, count = [], 0
    for some in cases:
        waiting.append(some)
        _, _, values = some
        count += len(values)
        if count > _CASES_GATHERED:
            yield joined()
            waiting, count = [], 0
    if waiting:
        yield joined()


def _layout(features: int) -> tuple[int, "np.dtype[Any]"]:
    """How many numbers a pattern takes, and their type."""
    return -(-features // 64), np.min_scalar_type(2 ** min(features, 64) - 1)


def _words(flags: Array) -> Array:
    """Pack a byte for each feature, along the first axis, into a bit for each."""
    count, kind = _layout(len(flags))
    words = np.zeros((count, *flags.shape[1:]), kind)
    for start in range(0, len(flags), 8):
        byte = flags[start].copy()
        for bit, row in enumerate(flags[start + 1 : start + 8], 1):
            byte += row * np.uint8(1 << bit)
        words[start // 64] += byte.astype(kind, copy=False) << kind.type(start % 64)
    return words


def _bytes(words: Array, count: int) -> Array:
    """The bytes that hold `count` features, with shape (bytes, cases), as indices."""
    split = words[:, :, None].copy().view(np.uint8).transpose(0, 2, 1)
    return split.reshape(len(words) * words.itemsize, -1)[: -(-count // 8)].astype(np.intp, "C")
