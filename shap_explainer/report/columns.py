"""Columns of numbers for the report's scripts, which then show the digits that Python would."""

from base64 import b64encode

import numpy as np

from ..arrays import Array


def packed_columns(columns: list[Array], rows: Array, kind: str = "<f8") -> list[str]:
    """As bytes, which a browser opens far sooner than text. A constant column has one number."""
    packed = []
    for column in np.vstack(columns)[:, rows].astype(kind):
        first, whole = column[:1].tobytes(), column.tobytes()
        packed.append(b64encode(first if whole == first * len(column) else whole).decode())
    return packed


@np.errstate(all="ignore")
def as_minutes(numbers: Array) -> Array:
    return _ties_to_even(numbers, numbers, np.where(abs(numbers) < 1, 2, 1))


@np.errstate(all="ignore")
def as_shares(numbers: Array) -> Array:
    return _ties_to_even(numbers, 100 * numbers, 1)


@np.errstate(all="ignore")
def as_metres(numbers: Array) -> Array:
    return _ties_to_even(numbers, numbers, 0)


def _ties_to_even(numbers: Array, shown: Array, decimals: Array | int) -> Array:
    """Python shows 12.25 as 12.2 and JavaScript as 12.3, so such a number moves a hair towards 0.

    A float is a tie only if it is an odd multiple of 2 ** -(decimals + 1). Of those, 1, 5, 9 and so
    on have the even digit below them.
    """
    is_rounded_down = abs(shown) * 2.0 ** (decimals + 1) % 4 == 1
    return np.where(is_rounded_down, numbers * (1 - 1e-15), numbers)
