"""Decoded messages of one type, read a field at a time, as arrays."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from ..arrays import Array


class Batch:
    """Each field is gathered once. `rows` says which message each item of a list came from."""

    def __init__(self, messages: Sequence[Any], counts: Array | None = None) -> None:
        self.messages = messages
        self.counts = np.ones(len(messages), int) if counts is None else counts
        self.rows = np.repeat(np.arange(len(self.counts)), self.counts)
        self._gathered: dict[tuple[str, object], Any] = {}

    def __len__(self) -> int:
        return len(self.messages)

    def has(self, field: str) -> bool:
        """Older formats lack some."""
        return not self.messages or hasattr(self.messages[0], field.partition(".")[0])

    def numbers(self, field: str, kind: type = float) -> Array:
        """NaN for a field that this format lacks, or 0 for a whole number."""
        if not self.has(field):
            return np.full(len(self), np.nan if kind is float else 0, kind)
        if (field, kind) not in self._gathered:
            found = map(attrgetter(field), self.messages)
            self._gathered[field, kind] = np.fromiter(found, kind, len(self))
        return self._gathered[field, kind]

    def values(self, field: str) -> list[Any]:
        if (field, list) not in self._gathered:
            self._gathered[field, list] = [*map(attrgetter(field), self.messages)]
        return self._gathered[field, list]

    def items(self, field: str) -> "Batch":
        """The items of a list of messages, one list after the other."""
        if (field, Batch) not in self._gathered:
            lists = self.values(field) if self.has(field) else [()] * len(self)
            counts = np.fromiter(map(len, lists), int, len(self))
            self._gathered[field, Batch] = Batch([*chain.from_iterable(lists)], counts)
        return self._gathered[field, Batch]

    def coded(self, *fields: str) -> tuple[list[Any], Array]:
        """The distinct values, which are tuples for several fields, and which each message has."""
        if ("coded", fields) not in self._gathered:
            self._gathered["coded", fields] = coded([*map(attrgetter(*fields), self.messages)])
        return self._gathered["coded", fields]

    def places(self, known: Sequence[Any], *fields: str) -> Array:
        """Where each one's value of `fields` stands in `known`, or -1."""
        place = {key: index for index, key in enumerate(known)}
        distinct, codes = self.coded(*fields)
        return np.array([place.get(key, -1) for key in distinct], int)[codes]

    def spread(self, names: Sequence[str], field: str) -> Array:
        """For named items: a row for each name and a column for each list, with NaN for none."""
        table = np.full((len(names) + 1, len(self.counts)), np.nan)
        table[self.places(names, "name"), self.rows] = self.numbers(field)
        return table[:-1]

    def any(self, flags: Array) -> Array:
        """For each list, whether one of its items is flagged."""
        return np.bincount(self.rows[flags], minlength=len(self.counts)) > 0


def coded(values: Sequence[Any]) -> tuple[list[Any], Array]:
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return [*codes], np.fromiter(map(codes.__getitem__, values), int, len(values))


def same(recorded: Array, expected: Array) -> Array:
    """Equal, where NaN equals NaN."""
    return (recorded == expected) | ((recorded != recorded) & (expected != expected))
