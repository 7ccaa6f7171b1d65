"""Goes through a run's answers in order, in little memory: finds duplicates and conflicts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ..batches import StoredBatch
from ..by_file.seals import IN_SEAL

# An answer's `occurrence`, among the records that have its run and sequence number.
FIRST, CONFLICTING, DUPLICATE = range(3)
_ENTRY = np.dtype(
    [
        *((name, np.uint64) for name in ("sequence", "fingerprint", "wear_number")),
        *((name, np.int32) for name in ("batch", "row")),
        *((name, np.uint8) for name in ("coverage", "is_suspect", "is_sound")),
    ]
)


class Block(NamedTuple):
    entries: Array  # the distinct records of some sequence numbers, in order
    is_first: Array  # false for one that shares its number with the one before


def in_order(
    batches: Sequence[tuple[StoredBatch, bytearray]], needs_seals: bool
) -> Iterator[Block]:
    """Each batch comes with its file's coverage, and gets its `occurrence`."""
    order = sorted(range(len(batches)), key=lambda index: batches[index][0].first)
    carried = np.empty(0, _ENTRY)
    for index, following in zip(order, [*order[1:], None]):
        entries = np.concatenate([carried, _entries(index, *batches[index])])
        is_final = np.ones(len(entries), bool)
        if following is not None:
            is_final = entries["sequence"] < np.uint64(batches[following][0].first)
        carried = entries[~is_final]
        if is_final.any():
            block = _distinct(entries[is_final], needs_seals)
            for number, rows, chosen in by_batch(block.entries):
                batches[number][0].occurrence[rows] = np.where(
                    block.is_first[chosen], FIRST, CONFLICTING
                )
            yield block


def by_batch(entries: Array) -> Iterator[tuple[int, Array, Array]]:
    """Each batch's number, its rows among the entries, and flags for those entries."""
    for number in np.unique(entries["batch"]).tolist():
        chosen = entries["batch"] == number
        yield number, entries["row"][chosen], chosen


def _entries(index: int, kept: StoredBatch, coverage: bytearray) -> Array:
    batch = kept.stored.load()
    kept.occurrence, kept.seal = (
        np.full(len(batch), DUPLICATE, np.uint8),
        np.zeros(len(batch), np.uint8),
    )
    entries = np.empty(len(batch), _ENTRY)
    for name in ("sequence", "fingerprint", "wear_number", "is_suspect"):
        entries[name] = batch.numbers[name]
    entries["batch"], entries["row"], entries["is_sound"] = index, np.arange(len(batch)), True
    entries["is_sound"][[*batch.faults]] = False
    entries["coverage"] = np.frombuffer(coverage, np.uint8)[batch.numbers["position"]]
    return entries


def _distinct(entries: Array, needs_seals: bool) -> Block:
    sequences = entries["sequence"]
    if (sequences[1:] > sequences[:-1]).all():
        return Block(entries, np.ones(len(entries), bool))
    # Of equal records, one with a fault stands for all: only some copies have their request.
    entries = _sorted(entries, "sequence", "fingerprint", "is_suspect", "is_sound", "batch", "row")
    (starts,) = (_changes(entries["sequence"]) | _changes(entries["fingerprint"])).nonzero()
    if needs_seals:
        entries = _sealed_or_first(entries, starts)
    else:
        coverage, entries = np.maximum.reduceat(entries["coverage"], starts), entries[starts]
        entries["coverage"] = coverage
    coverage = entries["coverage"]
    keys = (entries["batch"], coverage != IN_SEAL, entries["is_suspect"], entries["sequence"])
    entries = entries[np.lexsort((entries["row"], *keys))]
    is_first = _changes(entries["sequence"])
    is_kept = is_first | (entries["is_suspect"] == 0)  # a failed checksum explains a difference
    return Block(entries[is_kept], is_first[is_kept])


def _sealed_or_first(entries: Array, starts: Array) -> Array:
    """A fingerprint is easy to match, so only the sealed bytes may stand for their copies.

    A faulty copy of a sound answer stays, as another record with its number.
    """
    places, is_sealed = np.arange(len(entries)), entries["coverage"] == IN_SEAL
    sealed = np.minimum.reduceat(np.where(is_sealed, places, len(entries)), starts)
    chosen = np.where(sealed < len(entries), sealed, starts)
    faulty = starts[entries["is_sound"][starts] < entries["is_sound"][chosen]]
    standing = entries[chosen]
    standing["coverage"] = np.maximum.reduceat(entries["coverage"], starts)
    return np.concatenate([standing, entries[faulty]])


def _sorted(entries: Array, *names: str) -> Array:
    return entries[np.lexsort([entries[name] for name in reversed(names)])]


def _changes(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])
