"""Which sequence numbers of each run have been seen: finds duplicates and gaps in little memory."""

import marshal
from array import array
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from .. import limits
from ..errors import printable

_PAGE = 32


class Sighting(Enum):
    NEW = auto()
    DUPLICATE = auto()
    CONTRADICTION = auto()


class Ledger:
    def __init__(self) -> None:
        # By run and page: the fingerprint of each sequence number's record, or 0.
        self._runs: dict[str, dict[int, array[int]]] = {}
        self._pages = 0
        self._strays: set[int] = set()

    def enter(self, run_id: str, number: int, fingerprint: int) -> Sighting:
        pages = self._runs.setdefault(printable(run_id, 64), {})
        page, slot = divmod(number, _PAGE)
        if page not in pages:
            self._grow()
            pages[page] = array("q", bytes(8 * _PAGE))
        if not (known := pages[page][slot]):
            pages[page][slot] = fingerprint
            return Sighting.NEW
        if known == fingerprint or not self.is_new_stray(fingerprint):
            return Sighting.DUPLICATE
        return Sighting.CONTRADICTION

    def find(self, run_id: str, number: int) -> int:
        """The fingerprint that was entered first, or 0."""
        page = self._runs.get(printable(run_id, 64), {}).get(number // _PAGE)
        return page[number % _PAGE] if page else 0

    def is_new_stray(self, fingerprint: int) -> bool:
        """Enter a record that has no sequence number to itself."""
        if fingerprint in self._strays:
            return False
        self._grow()
        self._strays.add(fingerprint)
        return True

    def runs(self) -> Iterator[tuple[str, Iterator[int]]]:
        """Each run's id, with its sequence numbers in order."""
        for run, pages in self._runs.items():
            yield run, _numbers(pages)

    def _grow(self) -> None:
        self._pages += 1
        things = "sequence numbers to keep track of"
        limits.enforce(self._pages * _PAGE, limits.AUDIT_EXPLANATIONS, things, "audit fewer bags")


def _numbers(pages: "dict[int, array[int]]") -> Iterator[int]:
    for page in sorted(pages):
        yield from (number for number, seen in enumerate(pages[page], page * _PAGE) if seen)


def fingerprint(message: Any) -> int:
    """Of the fields, since padding differs between writers.

    `recorded` is left out: a write can reach the disk after the node has given up on it.
    """
    fields = vars(message) | {"header": vars(message.header.stamp), "recorded": None}
    for name, value in fields.items():
        if type(value) is list:
            fields[name] = [getattr(item, "__dict__", item) for item in value]
    return hash(marshal.dumps(fields, 2)) | 1  # version 2 writes equal values as equal bytes
