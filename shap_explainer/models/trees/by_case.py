"""The routes that go through the leaves which the mission and a background row reach together."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Array, Number, batches
from .cases import TERNARY_FEATURES, Histogram, summed_shares
from .leaves import Leaves, unpacked

_WORD = 16  # features in one number of a pattern
_PATTERNS_AT_ONCE = 2**24
_CASES_AT_ONCE = 2**12

# Patterns of a block's first leaves, with shape (words, leaves), and how many rows have each.
_Slot = tuple[Array, Number]


class AgainstOneRow:
    """For the method `mean`. Few leaves have the mission or the row inside on every axis."""

    def __init__(self, leaves: Leaves, rows: Array) -> None:
        self._leaves, self._row = leaves, leaves.masks(leaves.cells(rows[:, 0].tolist()))
        self._row_outside = np.ascontiguousarray(1 - unpacked(self._row).T)

    def totals(self, cells: list[int], with_pairs: bool) -> Array:
        mission = self._leaves.masks(cells)
        (reached,) = unpacked(np.bitwise_and.reduce(mission | self._row)).view(bool).nonzero()
        flags = np.empty((2, len(cells), len(reached)), np.uint8)
        flags[0] = self._row_outside.take(reached, axis=0).T
        own_bits = np.left_shift(1, reached & 7).astype(np.uint8)
        np.equal(
            mission.view(np.uint8).take(reached >> 3, axis=1) & own_bits, 0, out=flags[1].view(bool)
        )
        values = self._leaves.values.take(reached)
        value = values.dot(~flags[1].view(bool).any(axis=0))
        return np.concatenate([[value], summed_shares(flags, values, with_pairs)])


class ByCase:
    """For any leaves. A pattern has a bit for each feature whose value is outside a leaf's side.

    The distinct patterns of the background are kept as far as `budget` bytes allow.
    """

    def __init__(self, leaves: Leaves, chosen: Array, rows: Array, budget: int) -> None:
        self._leaves, count = leaves, len(leaves.axes)
        self._cells = np.array([axis.cells(rows[axis.feature]) for axis in leaves.axes])
        self._histogram = Histogram(count) if count <= TERNARY_FEATURES else None
        self._blocks: list[tuple[Array, Array, list[_Slot] | None]] = []
        for part in batches(len(chosen), _PATTERNS_AT_ONCE // rows.shape[1] // -(-count // _WORD)):
            own, slots = chosen[part], None
            if budget > 0:
                own, slots = self._distinct(own)
                budget -= sum(
                    patterns.nbytes + np.asarray(counts).nbytes for patterns, counts in slots
                )
            kept = slots if budget > 0 else None
            self._blocks.append((own, leaves.values[own] / rows.shape[1], kept))

    def totals(self, cells: list[int], with_pairs: bool) -> Array:
        count, outside = len(cells), unpacked(~self._leaves.masks(cells))
        patterns = _words(outside)
        value = sum(
            self._leaves.values[own[~patterns[:, own].any(axis=0)]].sum()
            for own, *_ in self._blocks
        )
        cases = self._cases(patterns)
        if self._histogram:
            shares = _by_histogram(self._histogram, cases)[: None if with_pairs else count]
        else:
            shares = np.zeros(count + with_pairs * count * (count - 1) // 2)
            for needed, barred, values in cases:
                for part in batches(len(values), _CASES_AT_ONCE):
                    flags = _bits(np.stack([needed[:, part], barred[:, part]]), count)
                    shares += summed_shares(flags, values[part], with_pairs)
        return np.concatenate([[value], shares])

    def _cases(self, mission: Array) -> Iterator[tuple[Array, Array, Array]]:
        """What is needed and barred, and the value. Nothing reaches a side that both miss."""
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
        axes, rows = self._leaves.axes, self._cells.shape[1]
        patterns = np.empty((-(-len(axes) // _WORD), rows, len(own)), np.uint16)
        for part in batches(len(own), 2**17 // rows):
            outside = [~axis.inside(cells, own[part]) for axis, cells in zip(axes, self._cells)]
            patterns[:, :, part] = _words(np.array(outside).view(np.uint8))
        return patterns

    def _distinct(self, own: Array) -> tuple[Array, list[_Slot]]:
        """Slot j has each leaf's jth pattern. Those with the most come first, to leave no gaps."""
        if len(self._leaves.axes) > _WORD:
            return own, [*self._each_row(own)]
        patterns = np.ascontiguousarray(self._patterns(own)[0].T)
        patterns.sort(axis=1)
        is_new = np.ones(patterns.shape, bool)
        is_new[:, 1:] = patterns[:, 1:] != patterns[:, :-1]
        sizes, (starts,) = is_new.sum(axis=1), is_new.ravel().nonzero()
        counts = np.diff(starts, append=patterns.size).astype(np.min_scalar_type(patterns.shape[1]))
        distinct, order = patterns.take(starts), np.argsort(-sizes, kind="stable")
        firsts, lengths = (sizes.cumsum() - sizes)[order], np.bincount(sizes)[:0:-1].cumsum()[::-1]
        places = (firsts[:length] + slot for slot, length in enumerate(lengths))
        return own[order], [(distinct.take(at)[None], counts.take(at)) for at in places]


def _by_histogram(histogram: Histogram, cases: Iterator[tuple[Array, Array, Array]]) -> Array:
    sums, kinds, worths, waiting = np.zeros(histogram.kinds), [], [], 0
    needed_kind, barred_kind = histogram.kind_of, 2 * histogram.kind_of
    for needed, barred, values in cases:
        kinds.append(needed_kind.take(needed[0]) + barred_kind.take(barred[0]))
        worths.append(values)
        if (waiting := waiting + len(values)) > 2**20:
            sums += np.bincount(np.concatenate(kinds), np.concatenate(worths), len(sums))
            kinds, worths, waiting = [], [], 0
    if kinds:
        sums += np.bincount(np.concatenate(kinds), np.concatenate(worths), len(sums))
    return histogram.shares(sums)


def _words(flags: Array) -> Array:
    """From a byte for each feature, which comes first, to a bit for each."""
    words = np.zeros((-(-len(flags) // _WORD), *flags.shape[1:]), np.uint16)
    for start in range(0, len(flags), 8):
        byte = flags[start].copy()
        for bit, row in enumerate(flags[start + 1 : start + 8], 1):
            byte += row * np.uint8(1 << bit)
        words[start // _WORD] += byte * np.uint16(1 << start % _WORD)
    return words


def _bits(words: Array, count: int) -> Array:
    """The other way, for shape (2, words, cases)."""
    features = np.arange(count)
    bits = (1 << features % _WORD).astype(np.uint16)[:, None]
    return (words.take(features // _WORD, axis=1) & bits != 0).view(np.uint8)
