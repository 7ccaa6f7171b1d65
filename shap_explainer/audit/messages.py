"""Many decoded messages of one type, read a field at a time, as arrays."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import numpy as np

from ..arrays import Array


class Messages:
    """A field that the messages' format lacks reads as NaN."""

    def __init__(self, messages: Sequence[Any]) -> None:
        self.messages = messages
        self._numbers: dict[tuple[str, type], Array] = {}
        self._values: dict[str, list[Any]] = {}
        self._items: dict[str, Items] = {}

    def __len__(self) -> int:
        return len(self.messages)

    def values(self, field: str) -> list[Any]:
        if field not in self._values:
            try:
                self._values[field] = [*map(attrgetter(field), self.messages)]
            except AttributeError:
                return [np.nan] * len(self)
        return self._values[field]

    def numbers(self, field: str, kind: type = float) -> Array:
        if (field, kind) not in self._numbers:
            self._numbers[field, kind] = np.fromiter(self.values(field), kind, len(self))
        return self._numbers[field, kind]

    def items(self, field: str) -> "Items":
        if field not in self._items:
            self._items[field] = Items(self.values(field))
        return self._items[field]

    def places(self, known: Sequence[Any], *fields: str) -> Array:
        """Where each row's value, or tuple of values, stands in `known`, or -1."""
        place = {value: index for index, value in enumerate(known)}
        values = self.values(fields[0]) if len(fields) == 1 else zip(*map(self.values, fields))
        return np.fromiter(map(place.get, values, repeat(-1)), int, len(self))


class Items(Messages):
    """The items of a list in each message, one list after the other."""

    def __init__(self, lists: Sequence[Sequence[Any]]) -> None:
        super().__init__([*chain.from_iterable(lists)])
        self.counts = np.fromiter(map(len, lists), int, len(lists))

    @cached_property
    def rows(self) -> Array:
        """Which list each item is in."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def spread(self, names: Sequence[str], field: str) -> Array:
        """For named items: a row for each name and a column for each list, with NaN for none."""
        table = np.full((len(names) + 1, len(self.counts)), np.nan)
        table[self.places(names, "name"), self.rows] = self.numbers(field)
        return table[:-1]

    def any(self, flags: Array) -> Array:
        """For each list, whether one of its items is flagged."""
        return np.bincount(self.rows[flags], minlength=len(self.counts)) > 0


class Columns:
    """Some answers with the same status and causes. It reads as one answer with arrays in it."""

    def __init__(self, answers: Messages, rows: Array) -> None:
        self._answers, self._rows = answers, rows
        first = answers.messages[rows[0]]
        self.status, self.causes = first.status, first.causes.tolist()

    def __getattr__(self, field: str) -> Array:
        return self._answers.numbers(field)[self._rows]
