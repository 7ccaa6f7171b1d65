"""Goes through a run's answers in order, in little memory: finds copies, rivals and gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .scratch import Stored
from .sheets import Sheet, Source
from .trails import LISTED

# What an answer is among the records with its run and sequence number.
FIRST, RIVAL, COPY = range(3)
_ENTRY = np.dtype(
    [
        *((name, np.uint64) for name in ("sequence", "fingerprint", "wear_number")),
        *((name, np.int32) for name in ("sheet", "row")),
        *((name, np.uint8) for name in ("mark", "is_suspect", "is_sound")),
    ]
)


@dataclass(eq=False)
class Filed:
    """A sheet on the disk, and what the other files make of each of its rows."""

    stored: Stored[Sheet]
    source: Source
    features: dict[str, dict[float, str]]  # each with the words of its codes, if it has any
    first: int  # of its sequence numbers
    last: int
    standing: Array = field(default_factory=lambda: np.empty(0, np.uint8))
    seal: Array = field(default_factory=lambda: np.empty(0, np.uint8))  # of `findings.SEAL_STATES`

    @classmethod
    def of(cls, sheet: Sheet, scratch: Path) -> "Filed":
        span = int(sheet.numbers["sequence"].min()), int(sheet.numbers["sequence"].max())
        return cls(
            Stored(scratch, sheet),
            sheet.source,
            {name: sheet.words.get(name, {}) for name in sheet.units},
            *span,
        )


class Block(NamedTuple):
    entries: Array  # the distinct records of some sequence numbers, in order
    is_first: Array  # false for one that shares its number with the one before


def in_order(sheets: Sequence[tuple[Filed, bytearray]]) -> Iterator[Block]:
    """Each sheet comes with its file's marks, and gets its `standing`."""
    order = sorted(range(len(sheets)), key=lambda index: sheets[index][0].first)
    carried = np.empty(0, _ENTRY)
    for index, following in zip(order, [*order[1:], None]):
        entries = np.concatenate([carried, _entries(index, *sheets[index])])
        is_final = np.ones(len(entries), bool)
        if following is not None:
            is_final = entries["sequence"] < np.uint64(sheets[following][0].first)
        carried = entries[~is_final]
        if is_final.any():
            block = _distinct(entries[is_final])
            for number, rows, chosen in by_sheet(block.entries):
                sheets[number][0].standing[rows] = np.where(block.is_first[chosen], FIRST, RIVAL)
            yield block


def by_sheet(entries: Array) -> Iterator[tuple[int, Array, Array]]:
    """Each sheet's number, its rows among the entries, and flags for those entries."""
    for number in np.unique(entries["sheet"]).tolist():
        chosen = entries["sheet"] == number
        yield number, entries["row"][chosen], chosen


def _entries(index: int, filed: Filed, marks: bytearray) -> Array:
    sheet = filed.stored.load()
    filed.standing, filed.seal = np.full(len(sheet), COPY, np.uint8), np.zeros(len(sheet), np.uint8)
    entries = np.empty(len(sheet), _ENTRY)
    for name in ("sequence", "fingerprint", "wear_number", "is_suspect"):
        entries[name] = sheet.numbers[name]
    entries["sheet"], entries["row"], entries["is_sound"] = index, np.arange(len(sheet)), True
    entries["is_sound"][[*sheet.faults]] = False
    entries["mark"] = np.frombuffer(marks, np.uint8)[sheet.numbers["position"]]
    return entries


def _distinct(entries: Array) -> Block:
    sequences = entries["sequence"]
    if (sequences[1:] > sequences[:-1]).all():
        return Block(entries, np.ones(len(entries), bool))
    # Of equal records, one with a fault stands for all: only some copies have their request.
    entries = _sorted(entries, "sequence", "fingerprint", "is_suspect", "is_sound", "sheet", "row")
    (starts,) = (_changes(entries["sequence"]) | _changes(entries["fingerprint"])).nonzero()
    marks, entries = np.maximum.reduceat(entries["mark"], starts), entries[starts]
    entries["mark"] = marks
    keys = (entries["sheet"], marks != LISTED, entries["is_suspect"], entries["sequence"])
    entries = entries[np.lexsort((entries["row"], *keys))]
    is_first = _changes(entries["sequence"])
    is_kept = is_first | (entries["is_suspect"] == 0)  # a failed checksum explains a difference
    return Block(entries[is_kept], is_first[is_kept])


def _sorted(entries: Array, *names: str) -> Array:
    return entries[np.lexsort([entries[name] for name in reversed(names)])]


def _changes(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])
