"""The algorithm for few features: the value of every coalition, from which all shares follow.

In a coalition, a leaf is worth its value times the part of the background that is inside its other
sides. Those worths are known at load. For one or two known features they are added up for every
cell. A larger coalition is inside few leaves, and these are found as bits.
"""

from itertools import combinations, product
from math import prod

import numpy as np

from ...arrays import Array, batches
from ...games import shapley
from .axes import Axis
from .leaves import Leaves
from .masks import BITS, Masks, packed

_GRID_CELLS = 300_000
_MOST_STEPS = 64  # of two axes, multiplied; each is a pass over all leaves
_CELLS_AT_ONCE = 2**18
_MISSIONS_AT_ONCE = 8  # enough to spread the cost of calling numpy
_ROUNDING = 1e-13  # of the leaves' spread; a smaller share is the noise of adding up in two ways


class ByCoalition:
    def __init__(self, leaves: Leaves, rows: Array) -> None:
        self._masks, axes = Masks(leaves.axes), leaves.axes
        count, everyone = len(axes), 2 ** len(axes) - 1
        worths = _parts_inside(leaves, rows)[::-1]
        worths *= leaves.values
        members = [[i for i in range(count) if s >> i & 1] for s in range(everyone + 1)]
        gridded = [s for s, own in enumerate(members) if _fits_a_grid([axes[i] for i in own])]
        searched = [s for s in range(everyone + 1) if s not in gridded]

        grids = [_grid([axes[i] for i in members[s]], worths[s]) for s in gridded]
        self._grids = np.concatenate([grid.ravel() for grid in grids])
        self._grid_starts = np.cumsum([0, *(grid.size for grid in grids[:-1])])
        self._strides = np.zeros((count, len(gridded)), np.intp)
        for strides, grid, coalition in zip(self._strides.T, grids, gridded):
            strides[members[coalition]] = [stride // grid.itemsize for stride in grid.strides]

        self._worths = worths[searched].reshape(-1, 8)  # a row for each byte of a set of leaves
        self._worthy = packed(worths[searched] != 0)
        # Each is padded to the same length with its first member.
        padded = [(members[s] + members[s][:1] * count)[:count] for s in searched]
        self._members = np.array(padded, np.intp).reshape(-1, count).T.copy()

        to_totals = np.vstack([np.arange(everyone + 1) == everyone, shapley.matrix(count)])
        for row, pair in enumerate(combinations(axes, 2), 1 + count):
            to_totals[row] *= (pair[0].on_path & pair[1].on_path).any()
        self._to_totals = to_totals[:, gridded + searched].T.copy()
        self._noise = _ROUNDING * float(abs(leaves.values).max() + abs(worths[0]).sum())

    def totals(self, cells: Array, with_pairs: bool) -> Array:
        if cells.ndim > 1 and len(cells) > _MISSIONS_AT_ONCE:
            parts = batches(len(cells), _MISSIONS_AT_ONCE)
            return np.vstack([self.totals(cells[part], with_pairs) for part in parts])
        values = self._grids.take(cells.dot(self._strides) + self._grid_starts)
        if len(self._worthy):
            values = np.concatenate([values, self._searched(cells)], axis=-1)
        totals = values.dot(self._to_totals)
        totals[abs(totals) < self._noise] = 0
        return totals if with_pairs else totals[..., : 1 + cells.shape[-1]]

    def _searched(self, cells: Array) -> Array:
        """The value of each coalition that has no grid."""
        masks = self._masks.of(cells)
        inside = np.bitwise_and.reduce(masks.take(self._members, axis=-2), axis=-3)
        inside &= self._worthy
        found = inside.view(np.uint8).ravel()
        firsts = np.arange(0, len(found), 8 * inside.shape[-1])
        is_wanted = found.astype(bool)
        is_wanted[firsts] = True  # so that no coalition's run is empty
        (places,) = is_wanted.nonzero()
        worths = self._worths.take(places, axis=0, mode="wrap")  # around, for each next mission
        worths *= BITS.take(found.take(places), axis=0)
        sums = np.add.reduceat(worths.ravel(), 8 * places.searchsorted(firsts))
        return sums.reshape(inside.shape[:-1])


def _fits_a_grid(axes: list[Axis]) -> bool:
    steps = prod((2 if axis.ordered else 0) + len(axis.others) for axis in axes)
    is_small = prod(axis.size for axis in axes) <= _GRID_CELLS or len(axes) < 2
    return len(axes) <= 2 and is_small and steps <= _MOST_STEPS


def _grid(axes: list[Axis], worths: Array) -> Array:
    """For each combination of the axes' cells, the worth of the leaves that it is inside."""
    shape = [axis.size + 1 for axis in axes]
    steps = np.zeros(prod(shape))
    for corner in product(*(axis.steps() for axis in axes)):
        place, signed = np.zeros(len(worths), np.intp), worths
        for length, (cells, signs) in zip(shape, corner):
            place, signed = place * length + cells, signed * signs
        steps += np.bincount(place, signed, len(steps))
    grid = steps.reshape(shape)
    for axis in range(len(axes)):
        grid = grid.cumsum(axis)
    return grid


def _parts_inside(leaves: Leaves, rows: Array) -> Array:
    """For each set of features and each leaf, the part of the rows that is inside on all."""
    axes, count = leaves.axes, rows.shape[1]
    cells = leaves.cells.of_many(rows).T
    parts = np.zeros((2 ** len(axes), len(leaves)))
    parts[0] = count
    for some in batches(count, 255):  # as many rows as a byte can count
        for part in batches(len(leaves), _CELLS_AT_ONCE // (some.stop - some.start)):
            sets: list[Array] = []  # the set with bit mask m is at index m - 1
            for axis, own in zip(axes, cells):
                inside = axis.inside(own[some], part).view(np.uint8)
                sets += [inside, *(inside & others for others in sets)]
            parts[1:, part] += [each.sum(axis=0, dtype=np.uint8) for each in sets]
    parts /= count
    return parts
