"""The answers as the whole audit leaves them: each counted once, with its result."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array
from ...errors import printable
from ..batches import Batch, Fault, StoredBatch
from ..findings import BROKEN, MISMATCHED, SEAL_STATES, SEALED
from ..remarks import Neighbour
from .ordering import CONFLICTING, DUPLICATE, FIRST

_CONFLICTING = Fault(MISMATCHED, "another record has its run and sequence number", ("sequence",))
_BROKEN = Fault(MISMATCHED, "it is not as the robot sealed it", ("seal",))


class CheckedBatch(NamedTuple):
    batch: Batch
    rows: Array  # those that are no copies
    faults: dict[int, Fault]  # by row; the others are verified
    seal: Array  # for every row, an index of `SEAL_STATES`
    believed: Array  # the `rows` that may enter a figure: with a trust file, the sealed ones


def with_results(kept: StoredBatch) -> CheckedBatch:
    batch, is_counted = kept.stored.load(), kept.occurrence != DUPLICATE
    faults = {row: fault for row, fault in batch.faults.items() if is_counted[row]}
    is_broken = is_counted & (kept.seal == SEAL_STATES.index(BROKEN)) & ~batch.numbers["is_suspect"]
    for flags, more in ((kept.occurrence == CONFLICTING, _CONFLICTING), (is_broken, _BROKEN)):
        for row in np.flatnonzero(flags).tolist():
            own = faults.get(row)
            if not own:
                faults[row] = more
            else:
                detail = f"{own.detail}; {more.detail}"
                faults[row] = own._replace(detail=detail, fields=own.fields + more.fields)
    rows, believed = np.flatnonzero(is_counted), np.flatnonzero(are_believed(kept))
    return CheckedBatch(batch, rows, faults, kept.seal, believed)


def are_believed(kept: StoredBatch) -> Array:
    is_sealed = kept.seal == SEAL_STATES.index(SEALED)
    return (kept.occurrence != DUPLICATE) & (is_sealed | (not kept.needs_seals))


def feature_words(batches: Sequence[StoredBatch]) -> dict[str, dict[float, str]]:
    """The features of the answers that are believed, each with the words of its codes."""
    words: dict[str, dict[float, str]] = defaultdict(dict)
    for kept in batches:
        if not kept.needs_seals or are_believed(kept).any():
            for name, own in kept.features.items():
                words[name] |= own
    return words


def neighbour(batch: Batch, row: int) -> Neighbour:
    seconds, sequence = batch.numbers["milliseconds"][row] / 1000, batch.numbers["sequence"][row]
    mission_id = printable(batch.texts["mission_id"][row], 300)
    return Neighbour(mission_id, batch.source.run_id, int(sequence), float(seconds))


class AnswerIndex:
    """Looks answers up by their number in one run, once their occurrences are known."""

    def __init__(self, batches: Sequence[StoredBatch]) -> None:
        self._batches = sorted(batches, key=lambda kept: kept.first)
        self._firsts = [kept.first for kept in self._batches]
        self._reached = [*accumulate((kept.last for kept in self._batches), max)]

    def neighbour(self, sequence: int) -> Neighbour | None:
        opened = self._batch_with(sequence)
        return neighbour(opened.batch, opened.rows[sequence]) if opened else None

    def summary(self, sequence: int) -> tuple[tuple[Any, ...] | None, bool]:
        """What a Wear message copies of that answer, and whether the answer is believed."""
        opened = self._batch_with(sequence)
        return opened.summaries[opened.rows[sequence]] if opened else (None, False)

    def _batch_with(self, sequence: int) -> "_Opened | None":
        index = bisect(self._firsts, sequence) - 1
        while index >= 0 and self._reached[index] >= sequence:
            kept = self._batches[index]
            if sequence <= kept.last and sequence in (opened := _opened(kept)).rows:
                return opened
            index -= 1
        return None


class _Opened:
    def __init__(self, kept: StoredBatch) -> None:
        self.batch, rows = kept.stored.load(), np.flatnonzero(kept.occurrence == FIRST)
        self.rows = dict(zip(self.batch.numbers["sequence"][rows].tolist(), rows.tolist()))
        self._are_believed = are_believed(kept)

    @cached_property
    def summaries(self) -> list[tuple[tuple[Any, ...], bool]]:
        return [*zip(self.batch.summaries(), self._are_believed.tolist())]


_opened = lru_cache(maxsize=8)(_Opened)
