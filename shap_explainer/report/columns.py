"""Columns of numbers for the report's scripts, with all their digits."""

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
