"""Compares fields with what the rules expect of them, and says how they differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import printable
from ..formats.definitions import Fields
from .messages import Messages
from .remarks import MISMATCHED, Fault

Difference = tuple[str, object, object]  # the field, what is recorded, and what is expected
ROUNDING = 1e-12  # of sums, which another processor may add in another order
_COLLECTIONS = frozenset((list, tuple, dict, np.ndarray))


def describe(found: Sequence[Difference]) -> str:
    return "; ".join(
        f"{printable(field, 80)} is {_shown(recorded)}, expected {_shown(expected)}"
        for field, recorded, expected in found[:4]
    ) + (f"; and {len(found) - 4} more" if len(found) > 4 else "")


def mismatch(found: Sequence[Difference]) -> Fault:
    return Fault(MISMATCHED, describe(found), tuple(printable(f, 250) for f, _, _ in found[:20]))


def differences_in(message: Any, expected: Fields) -> list[Difference]:
    is_plain = _COLLECTIONS.isdisjoint(map(type, expected.values()))  # else == meets an array
    if is_plain and expected.items() <= vars(message).items():
        return []
    return unequal(_pairs(message, expected))


def unsound_advice(name: str, value: float) -> Difference:
    return f"advice[{name}].value", value, "one that turns the verdict to ENOUGH"


def unequal(pairs: Iterable[Difference]) -> list[Difference]:
    return [(f, a, b) for f, a, b in pairs if a != b and (a == a or b == b)]  # NaN equals NaN here


def apart(field: str, recorded: float, expected: float, tolerance: float) -> Iterator[Difference]:
    is_same = recorded == expected or (recorded != recorded and expected != expected)
    if not (is_same or abs(recorded - expected) <= tolerance < np.inf):
        yield field, recorded, float(expected)


def are_as_expected(table: Messages, rows: Array, expected: Fields) -> Array:
    """For each of these rows, whether it matches fields that hold one value or an array."""
    is_right = np.ones(len(rows), bool)
    for field, value in expected.items():
        if isinstance(value, str):
            is_right &= table.places([value], field)[rows] == 0
        elif isinstance(value, dict):  # whether each code is listed, in rows that list the same
            listed = getattr(table.messages[rows[0]], field).tolist()
            is_right &= listed == sorted(value.keys() & listed)
            for code, is_due in value.items():
                is_right &= is_due == (code in listed)
        elif isinstance(value, list):
            items = table.items(field)
            is_right &= items.counts[rows] == len(value)
            firsts = (items.counts.cumsum() - items.counts)[rows]
            for place, item in enumerate(value if is_right.any() else []):
                is_right &= are_as_expected(items, (firsts + place).clip(max=len(items) - 1), item)
        else:
            recorded = table.numbers(field)[rows]
            is_right &= (recorded == value) | ((recorded != recorded) & (value != value))
    return is_right


def _pairs(message: Any, expected: Fields) -> Iterator[Difference]:
    for field, value in expected.items():
        recorded = getattr(message, field)
        if isinstance(value, dict):
            value = sorted(code for code, is_due in value.items() if is_due)
        if isinstance(recorded, np.ndarray):
            yield field, recorded.tolist(), value
        elif not isinstance(value, list):
            yield field, recorded, value
        elif [item.name for item in recorded] != [item["name"] for item in value]:
            yield field, [item.name for item in recorded], [item["name"] for item in value]
        else:
            for item, parts in zip(recorded, value):
                for part, own, wanted in _pairs(item, parts):
                    yield f"{field}[{item.name}].{part}", own, wanted


def _shown(value: object) -> str:
    """Without the names of numpy's types and our enums. A leg is shown by its name."""

    def plain(each: object) -> object:
        each = each.name if is_dataclass(each) and hasattr(each, "name") else each
        each = each.item() if isinstance(each, np.generic) else each
        return int(each) if isinstance(each, int) and not isinstance(each, bool) else each

    return printable(repr([*map(plain, value)] if isinstance(value, list) else plain(value)), 140)
