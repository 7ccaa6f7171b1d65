"""Many messages of one type, read a field at a time, as arrays.

A decoded message is some eighty Python objects. They are turned into columns a few dozen messages
at a time, while the processor's cache still has them.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count
from struct import pack
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from ..arrays import Array
from .decoding import Plain, decode, typestore

_ROWS_AT_ONCE = 48
_TYPECODES = {"float64": "d", "uint64": "Q"}  # the other numbers all fit a "q"


class _Coded:
    """A column that holds each distinct value once."""

    def __init__(self, freeze: Callable[[Any], Any] | None = None) -> None:
        self._freeze = freeze
        self.codes = array("q")
        self.distinct: dict[Any, int] = defaultdict(count().__next__)

    def extend(self, values: Sequence[Any]) -> None:
        codes = map(
            self.distinct.__getitem__, map(self._freeze, values) if self._freeze else values
        )
        self.codes.frombytes(pack(f"{len(values)}q", *codes))


class Table:
    """Messages, or the items of their lists, one list after the other."""

    def __init__(self, kind: str, version: int) -> None:
        fields = typestore(version, True).fielddefs[kind][1] if kind else ()
        self._columns = {name: _column(form, about, version) for name, (form, about) in fields}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def extend(self, rows: Sequence[Plain]) -> None:
        self._length += len(rows)
        for column, values in zip(self._columns.values(), zip(*rows)):
            if type(column) is array:  # whose own `extend` takes several times as long
                column.frombytes(pack(f"{len(values)}{column.typecode}", *values))
            else:
                column.extend(values)

    def items(self, field: str) -> "Items":
        """Empty lists for a field that this format lacks."""
        if field not in self._columns:
            self._columns[field] = Items("", 0)
            self._columns[field].extend([()] * len(self))
        return self._columns[field]

    def numbers(self, field: str, kind: type = float) -> Array:
        """NaN for a field that this format lacks, or 0 for a whole number."""
        if field not in self._columns:
            return np.full(len(self), np.nan if kind is float else 0, kind)
        return np.asarray(self._columns[field]).astype(kind, copy=False)

    def coded(self, field: str) -> tuple[list[Any], Array]:
        """The distinct values, and which of them each row has.

        A list of texts is a tuple, and a list of numbers is its bytes.
        """
        column = self._columns.get(field) or _Coded()
        return [*column.distinct], np.asarray(column.codes)

    def values(self, field: str) -> list[Any]:
        distinct, codes = self.coded(field)
        return [*map(distinct.__getitem__, codes.tolist())]

    def places(self, known: Sequence[Any], field: str) -> Array:
        """Where each row's value stands in `known`, or -1."""
        place = {value: index for index, value in enumerate(known)}
        distinct, codes = self.coded(field)
        return np.array([place.get(value, -1) for value in distinct], int)[codes]

    def pair_places(self, known: Sequence[tuple[str, str]], fields: tuple[str, str]) -> Array:
        """The same for the values of two fields together."""
        words, codes = coded([word for pair in known for word in pair])
        grid = np.full((len(words) + 1,) * 2, -1)
        grid[codes[::2], codes[1::2]] = np.arange(len(known))
        return grid[self.places(words, fields[0]), self.places(words, fields[1])]


class Items(Table):
    def __init__(self, kind: str, version: int) -> None:
        super().__init__(kind, version)
        self._counts = array("q")

    def extend(self, rows: Sequence[Any]) -> None:
        self._counts.fromlist([*map(len, rows)])
        super().extend([*chain.from_iterable(rows)])

    @property
    def counts(self) -> Array:
        """Of each list."""
        return np.asarray(self._counts)

    @property
    def rows(self) -> Array:
        """Which list each item is in."""
        return np.arange(len(self._counts)).repeat(self.counts)

    def spread(self, names: Sequence[str], field: str) -> Array:
        """For named items: a row for each name and a column for each list, with NaN for none."""
        table = np.full((len(names) + 1, len(self._counts)), np.nan)
        table[self.places(names, "name"), self.rows] = self.numbers(field)
        return table[:-1]

    def any(self, flags: Array) -> Array:
        """For each list, whether one of its items is flagged."""
        return np.bincount(self.rows[flags], minlength=len(self._counts)) > 0


class Batch(Table):
    """Add all messages, and `finish`, before reading."""

    def __init__(self, kind: str, version: int) -> None:
        super().__init__(kind, version)
        self._kind, self._version = kind, version
        self._data: list[bytes] = []
        self._fresh: list[Plain] = []

    def add(self, data: bytes, fields: Plain) -> None:
        self._data.append(data)
        self._fresh.append(fields)
        if len(self._fresh) == _ROWS_AT_ONCE:
            self.finish()

    def finish(self) -> None:
        self.extend(self._fresh)
        self._fresh.clear()

    def message(self, row: int) -> Any:
        return decode(self._data[row], self._kind, self._version)


def _column(form: Nodetype, about: Any, version: int) -> Any:
    if form == Nodetype.BASE:
        return _Coded() if about[0] == "string" else array(_TYPECODES.get(about[0], "q"))
    item_form, item = about[0]
    if item_form == Nodetype.NAME:
        return Items(item, version)
    return _Coded(tuple if item[0] == "string" else np.ndarray.tobytes)


def coded(values: Sequence[Any]) -> tuple[list[Any], Array]:
    """The distinct values, and which of them each is."""
    column = _Coded()
    column.extend(values)
    return [*column.distinct], np.asarray(column.codes)


def same(recorded: Array, expected: Array) -> Array:
    """Equal, where NaN equals NaN."""
    return (recorded == expected) | ((recorded != recorded) & (expected != expected))
