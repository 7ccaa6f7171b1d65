"""A field that is not as expected, and how to say so."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..errors import printable

Difference = tuple[str, object, object]  # the field, what is recorded, and what is expected


def describe(found: Sequence[Difference]) -> str:
    return "; ".join(
        f"{printable(field, 80)} is {printable(repr(recorded), 140)}, "
        f"expected {printable(repr(expected), 140)}"
        for field, recorded, expected in found[:4]
    ) + (f"; and {len(found) - 4} more" if len(found) > 4 else "")


def beside(message: Any, expected: dict[str, object]) -> Iterator[Difference]:
    for field, value in expected.items():
        recorded = getattr(message, field)
        if isinstance(recorded, np.ndarray):
            yield field, recorded.tolist(), value
        elif not isinstance(value, list):
            yield field, recorded, value
        elif [item.name for item in recorded] != [item["name"] for item in value]:
            yield field, [item.name for item in recorded], [item["name"] for item in value]
        else:
            for item, parts in zip(recorded, value):
                if vars(item) | parts != vars(item):
                    for part, wanted in parts.items():
                        yield f"{field}[{item.name}].{part}", getattr(item, part), wanted


def unequal(pairs: Iterable[Difference]) -> list[Difference]:
    return [(f, a, b) for f, a, b in pairs if a != b and (a == a or b == b)]  # NaN equals NaN here
