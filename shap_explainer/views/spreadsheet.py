"""CSV for a spreadsheet, written a column at a time. People's text stays text."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

import numpy as np

from ..arrays import Array
from ..errors import printable
from ..files.escapes import escaped

ENCODING = "utf-8-sig"  # the byte-order mark tells Excel that this is UTF-8
EMPTY = '""'
Cells = Sequence[str]
# Columns of numbers that an audit and `explain` both export.
MINUTES = ["predicted_minutes", "base_minutes", "required_minutes", "low_minutes", "high_minutes"]
BATTERY = ["distance_m", "charge", "health", "available_minutes", "safe_minutes"]
BATTERY += ["margin_minutes", "needed_minutes"]


def text(words: str) -> str:
    return '"' + escaped(printable(words)).replace('"', '""') + '"'


def texts(column: Sequence[str]) -> Cells:
    cells = {words: text(words) for words in set(column)}
    return [*map(cells.__getitem__, column)]


def numbers(column: Array) -> Cells:
    """Cells with every digit of each number. A number that is not finite leaves its cell empty."""
    if len(column) > 1 and (column == column[0]).all():
        return [*numbers(column[:1])] * len(column)
    cells = [*map(repr, column.tolist())]
    for row in np.flatnonzero(~np.isfinite(column)).tolist():
        cells[row] = EMPTY
    return cells


def times(milliseconds: Array) -> Cells:
    moments = np.datetime_as_string(milliseconds.astype("datetime64[ms]")).tolist()
    return [f'"{each[:10]} {each[11:]}"' for each in moments]


def labels(kind: type[IntEnum], codes: Array) -> Cells:
    cells = {code: f'"{label(kind, code)}"' for code in np.unique(codes).tolist()}
    return [cells[code] for code in codes.tolist()]


def label(kind: type[IntEnum], number: int) -> str:
    """A status or verdict in words. An unknown code stays a number."""
    return next(
        (item.name.lower().replace("_", " ") for item in kind if item == number), str(number)
    )


def feature_headings(names: Iterable[str]) -> list[str]:
    return [f"{name} ({part})" for name in names for part in ("value", "minutes")]


def feature_cells(
    name: str, values: Array, minutes: Array, words: Mapping[float, str]
) -> dict[str, Cells]:
    """A feature's two columns. `words` maps each code to its category, if it has categories."""
    cells = numbers(values)
    if words:
        known = {code: text(word) for code, word in words.items()}
        cells = [known.get(code, cell) for code, cell in zip(values.tolist(), cells)]
    return dict(zip(feature_headings([name]), (cells, numbers(minutes))))


def lines(columns: Iterable[Cells]) -> str:
    return "\r\n".join([*map(",".join, zip(*columns)), ""])


def named_lines(headings: Iterable[str], cells: Mapping[str, Cells], count: int) -> str:
    """`count` rows, which are empty under each heading that has no cells."""
    return lines(cells.get(name, [EMPTY] * count) for name in headings)


def heading(names: Iterable[str]) -> str:
    return lines([text(name)] for name in names)
