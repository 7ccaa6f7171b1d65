"""For every cell of every axis, the set of leaves that it is inside, as bits.

From one cell to the next, few words of that mask change. Where all masks do not fit in memory,
only evenly spaced ones are kept, and the others are made from the changes since.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ... import limits
from ...arrays import Array
from .axes import Axis

_MASK_BYTES = 20 * limits.MB
# For each value of a byte, its eight bits.
BITS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(float)


class Masks:
    def __init__(self, axes: Sequence[Axis], sides: Array | None = None) -> None:
        """A mask has a bit for each leaf, or else for each column of `sides`.

        Such a column is a leaf and an axis, and its bit is set only in the masks of that axis.
        """
        leaves = np.arange(len(axes[0].first)) if sides is None else sides[0]
        sizes, words = np.array([axis.size for axis in axes]), -(-len(leaves) // 64)
        self._spacing = spacing = 1 + int(sizes.sum()) * words * 8 // _MASK_BYTES
        # The axes' cells are numbered through, and each axis starts at a mask that is kept.
        ends = (sizes + -sizes % spacing).cumsum()
        self._starts = np.append(0, ends[:-1])
        found: list[tuple[Array, ...]] = []
        for index, (axis, start) in enumerate(zip(axes, self._starts)):
            bits = leaves if sides is None else np.flatnonzero(sides[1] == index)
            found += _changes(axis, start, leaves[bits], bits)
        cells, places, changes = map(np.concatenate, zip(*found))

        kept = np.zeros((ends[-1] // spacing + 1, words), np.uint64)
        np.add.at(kept.ravel(), -(-cells // spacing) * words + places, changes)
        self._kept = kept.cumsum(axis=0, out=kept)

        (between,) = (cells % spacing).nonzero()
        between = between[cells[between].argsort()]
        self._places = places[between].astype(np.min_scalar_type(words))
        self._changes = changes[between]
        self._changes_up_to = cells[between].searchsorted(np.arange(ends[-1]), "right")

    def of(self, cells: Array) -> Array:
        """`cells` has the axes last, and the result has a mask in the place of each."""
        cells = cells + self._starts
        if self._spacing == 1:
            return self._kept.take(cells, axis=0)
        masks = self._kept.take(cells // self._spacing, axis=0)
        ends = self._changes_up_to.take(cells).ravel()
        counts = ends - self._changes_up_to.take(cells - cells % self._spacing).ravel()
        since = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
        firsts = np.arange(0, masks.size, masks.shape[-1]).repeat(counts)
        np.add.at(masks.ravel(), firsts + self._places.take(since), self._changes.take(since))
        return masks


def _changes(axis: Axis, start: int, leaves: Array, bits: Array) -> Iterator[tuple[Array, ...]]:
    """Each change's cell, its word, and what it adds. Adding wraps around, and so clears bits."""
    words, shifts = bits >> 6, bits & 63
    is_new_word = np.diff(words, prepend=-1) != 0
    for cells, signs in axis.steps(leaves):
        (firsts,) = (is_new_word | (np.diff(cells, prepend=-1) != 0)).nonzero()
        changes = np.add.reduceat((signs.astype(np.int64) << shifts).view(np.uint64), firsts)
        firsts = firsts[changes != 0]
        yield start + cells[firsts], words[firsts], changes[changes != 0]


def packed(flags: Array) -> Array:
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


def unpacked(words: Array) -> Array:
    """The bits of `words`, as bytes that are 0 or 1."""
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
