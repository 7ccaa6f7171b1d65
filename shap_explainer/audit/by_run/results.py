"""The answers as the whole audit leaves them: each counted once, with its result."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array
from ...errors import printable
from ..batches import Batch, Fault, StoredBatch
from ..findings import BROKEN, MISMATCHED, NEWER, SEAL_STATES, Neighbour
from .ordering import CONFLICTING, DUPLICATE, FIRST

_CONFLICTING = Fault(MISMATCHED, "another record has its run and sequence number", ("sequence",))
_BROKEN = Fault(MISMATCHED, "it is not as the robot sealed it", ("seal",))


class CheckedBatch(NamedTuple):
    batch: Batch
    rows: Array  # those that are no copies
    faults: dict[int, Fault]  # by row; the others are verified
    seal: Array  # for every row, an index of `SEAL_STATES`


def with_results(kept: StoredBatch) -> CheckedBatch:
    batch, is_counted = kept.stored.load(), kept.occurrence != DUPLICATE
    faults = {row: fault for row, fault in batch.faults.items() if is_counted[row]}
    is_broken = is_counted & (kept.seal == SEAL_STATES.index(BROKEN)) & ~batch.numbers["is_suspect"]
    for flags, more in ((kept.occurrence == CONFLICTING, _CONFLICTING), (is_broken, _BROKEN)):
        for row in np.flatnonzero(flags).tolist():
            own = faults.get(row)
            if not own:
                faults[row] = more
            elif own.outcome != NEWER:
                detail = f"{own.detail}; {more.detail}"
                faults[row] = Fault(own.outcome, detail, own.fields + more.fields)
    return CheckedBatch(batch, np.flatnonzero(is_counted), faults, kept.seal)


def neighbour(batch: Batch, row: int) -> Neighbour:
    seconds, sequence = batch.numbers["milliseconds"][row] / 1000, batch.numbers["sequence"][row]
    mission_id = printable(batch.texts["mission_id"][row], 300)
    return Neighbour(mission_id, batch.source.run_id, int(sequence), float(seconds))


class AnswerIndex:
    """Looks answers up by their number in one run, once their occurrences are known."""

    def __init__(self, batches: Sequence[StoredBatch]) -> None:
        self._batches = batches
        self._recent: list[StoredBatch] = []

    def neighbour(self, sequence: int) -> Neighbour | None:
        opened = self._batch_with(sequence)
        return neighbour(opened.batch, opened.rows[sequence]) if opened else None

    def summary(self, sequence: int) -> tuple[Any, ...] | None:
        """What a Wear message copies of that answer."""
        opened = self._batch_with(sequence)
        return opened.summaries[opened.rows[sequence]] if opened else None

    def _batch_with(self, sequence: int) -> "_Opened | None":
        for kept in chain(self._recent, self._batches):
            if kept.first <= sequence <= kept.last and sequence in (opened := _opened(kept)).rows:
                self._recent = [kept]
                return opened
        return None


class _Opened:
    def __init__(self, kept: StoredBatch) -> None:
        self.batch, rows = kept.stored.load(), np.flatnonzero(kept.occurrence == FIRST)
        self.rows = dict(zip(self.batch.numbers["sequence"][rows].tolist(), rows.tolist()))

    @cached_property
    def summaries(self) -> list[tuple[Any, ...]]:
        return self.batch.summaries()


_opened = lru_cache(maxsize=8)(_Opened)
