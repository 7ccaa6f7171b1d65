"""The side of each leaf on one feature's axis, as the cells that are inside it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Number

EVERY = slice(None)


@dataclass(frozen=True)
class Axis:
    ordered: int  # how many cells lie between cuts; the others are categories, or missing
    first: Array  # by leaf: its first cell between the cuts
    span: Array  # by leaf: how many cells follow its first
    others: Array  # shape (cells, leaves): whether each is inside, for the remaining cells
    on_path: Array  # by leaf: whether a split above it tests this feature

    @property
    def size(self) -> int:
        return self.ordered + len(self.others)

    def inside(self, cells: Array, part: Number = EVERY) -> Array:
        """Shape (cells, leaves in `part`)."""
        # Unsigned numbers wrap around, so one comparison tests both ends.
        inside = cells.astype(self.first.dtype)[:, None] - self.first[part] <= self.span[part]
        if len(self.others) and (is_other := cells >= self.ordered).any():
            inside[is_other] = self.others[:, part][cells[is_other] - self.ordered]
        return inside

    def steps(self, part: Number = EVERY) -> Iterator[tuple[Number, Number]]:
        """Cells and signs by leaf. Added up along the axis, they give 1 inside and 0 outside."""
        first, span = self.first[part].astype(np.intp), self.span[part]
        if self.ordered:
            is_open = (first < self.ordered).astype(float)
            yield np.minimum(first, self.ordered), is_open
            yield np.minimum(first + span + 1, self.ordered), -is_open
        before = np.zeros(len(first))
        for cell, inside in enumerate(self.others, self.ordered):
            yield np.full(len(before), cell), inside[part] - before
            before = inside[part].astype(float)
        if len(self.others):
            yield np.full(len(before), self.size), -before
