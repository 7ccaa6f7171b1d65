"""The one reader of CSV files, for backgrounds, `explain --csv`, `fit` and `score`."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from types import MappingProxyType
from typing import IO

import numpy as np

from .. import limits
from ..answers.causes import RejectionError
from ..answers.features import Feature
from ..arrays import Array
from ..errors import InputError, located, quoted
from . import read_text
from .header import Header, check_unit, find_header, is_row_of_units, positions, unwrapped
from .numbers import decimal_marks, parse_number, parse_share, plain_numbers

Categorical = Mapping[str, Feature]
_NONE: Categorical = MappingProxyType({})
_HEADER_WITHIN_CHARACTERS = _LONGEST_LINE = 1_000_000
_ROWS_OF_UNITS = 2  # loggers may add a second, which says how each value was sampled
_TOTALS = re.compile(r"\s*(grand |sub)?(totals?|sum|average|mean):?\s*", re.IGNORECASE)


@dataclass
class Table:
    """All of a file's rows, or some."""

    path: Path
    separator: str
    cells: dict[str, list[str]]  # by the name that was asked for
    lines: list[int]  # of each row, as an editor counts them
    bad_rows: dict[int, str]
    marks: Collection[str] = ()  # the decimal marks seen in other rows of the file

    def numbers(
        self,
        names: Sequence[str],
        defaults: Mapping[str, float] = {},
        shares: Collection[str] = (),
        categorical: Categorical = _NONE,
    ) -> tuple[Array, dict[int, InputError]]:
        """Shape (rows, names), with NaN in a row that cannot be read, and why by row.

        A column of `shares` may hold per cents with their sign. A category gives its code.
        """
        problems = {
            row: InputError(f"{self.path}, row {self.lines[row]}: {cause}")
            for row, cause in self.bad_rows.items()
        }
        mark = self._decimal_mark([name for name in names if name not in categorical])
        numbers = np.empty((len(self.lines), len(names)))
        for column, name in zip(numbers.T, names):
            cells, default = self.cells.get(name), defaults.get(name)
            if cells is None:
                column[:] = default
            elif name not in categorical and (plain := plain_numbers(cells, mark)) is not None:
                column[:] = plain
            else:
                parse = partial(parse_share if name in shares else parse_number, decimal_mark=mark)
                known = {
                    cell: _value(cell, default, categorical.get(name), parse) for cell in {*cells}
                }
                for row, value in enumerate(map(known.__getitem__, cells)):
                    if isinstance(value, InputError):
                        problems.setdefault(row, self._located(value, row, name))
                    else:
                        column[row] = value
        numbers[list(problems)] = np.nan
        return numbers, dict(sorted(problems.items()))

    def marks_in(self, names: Iterable[str]) -> set[str]:
        return {*self.marks}.union(*(decimal_marks(self.cells.get(name, ())) for name in names))

    def _decimal_mark(self, names: Sequence[str]) -> str | None:
        marks = self.marks_in(names)
        if len(marks) == 1:
            return marks.pop()
        return "." if self.separator == "," or (not marks and self.separator != ";") else None

    def _located(self, error: InputError, row: int, name: str) -> InputError:
        text = f"{self.path}, row {self.lines[row]}, column {quoted(name)}: {error}"
        return (
            RejectionError(error.concern.cause, text)
            if isinstance(error, RejectionError)
            else type(error)(text)
        )


def read_table(
    path: Path, units: Mapping[str, str], optional: Sequence[str] = (), worded: Collection[str] = ()
) -> Table:
    """Read the columns that are the keys of `units`, and those of `optional` that are there.

    `worded` names those that hold words.
    """
    text = io.StringIO(read_text(path, limits.CSV_BYTES), newline="")
    parts = read_in_parts(path, text, units, optional, worded)
    whole = next(parts)
    for part in parts:
        whole.bad_rows |= {len(whole.lines) + row: cause for row, cause in part.bad_rows.items()}
        whole.lines += part.lines
        for name, cells in part.cells.items():
            whole.cells[name] += cells
        with located(path):
            limits.enforce(
                len(whole.lines) * len(whole.cells), limits.CSV_CELLS, "cells", "split the file"
            )
    whole.marks = ()  # the table now holds every row, so it finds the decimal mark by itself
    return whole


def read_in_parts(
    path: Path,
    file: IO[str],
    units: Mapping[str, str],
    optional: Sequence[str] = (),
    worded: Collection[str] = (),
    rows: int = 5000,
) -> Iterator[Table]:
    """Like `read_table`, but yields a table for each `rows` rows."""
    with located(path):
        start = file.read(_HEADER_WITHIN_CHARACTERS) + file.readline(_LONGEST_LINE)
        start = start.removeprefix("\ufeff")
        header = find_header(start, units)
        found = positions(header.cells, {**dict.fromkeys(optional, ""), **units})
        if repeated := [name for name, places in found.items() if len(places) > 1]:
            raise InputError(f"row {header.line} has two columns {quoted(repeated[0])}; remove one")
        at = {name: places[0] for name, places in found.items()}
        lines = chain(
            io.StringIO(start, newline=""), iter(partial(file.readline, _LONGEST_LINE), "")
        )
        numeric = {name: at[name] for name in units if name not in worded}
        body = _without_units(_rows(islice(lines, header.last_line, None), header), numeric, units)
        parts = (_table(path, header, at, some) for some in iter(lambda: [*islice(body, rows)], []))
        yield from _with_marks(parts, [name for name in at if name not in worded])


def _value(
    cell: str, default: float | None, feature: Feature | None, parse: "partial[float]"
) -> float | InputError:
    try:
        if feature:  # an export puts an apostrophe before what a spreadsheet would change
            known = feature.code_of_word(cell.strip())
            return feature.code(cell.strip().removeprefix("'")) if known is None else known
        return parse(cell) if default is None or cell.strip() else default
    except InputError as error:
        return error


def _rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    separator, width = header.separator, len(header.cells)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = header.last_line + 1
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                row = unwrapped(row, separator) if width > 1 and separator in row[0] else row
                if row != header.cells:  # as in files that were joined end to end
                    yield start, row
            start = header.last_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"row {start} is not CSV ({error}); check its quotes") from None


def _without_units(
    rows: Iterator[tuple[int, list[str]]], numeric: Mapping[str, int], units: Mapping[str, str]
) -> Iterator[tuple[int, list[str]]]:
    first, of_units = [*islice(rows, _ROWS_OF_UNITS + 1)], []
    while len(first) > 1 and is_row_of_units(first[0][1], numeric.values()):
        of_units.append(first.pop(0))
    if not first:
        raise InputError("there are no rows below the header; add at least one mission")
    for line, row in of_units[:1]:
        for name, position in numeric.items():
            with located(f"row {line}"):
                check_unit(name, "".join(row[position : position + 1]), units[name])
    repeats = [row for _, row in of_units]
    rows = chain(first, rows)
    return (each for each in rows if each[1] not in repeats) if repeats else rows


def _table(
    path: Path, header: Header, at: dict[str, int], some: list[tuple[int, list[str]]]
) -> Table:
    lines, rows = map(list, zip(*some))
    width, bad_rows = _width(header.cells), {}
    for index, row in enumerate(rows):
        if len(row) > len(header.cells) and _width(row) > width:
            cause = f"it has {_width(row)} cells under a header of {width}; "
            bad_rows[index] = cause + "quote any cell with a separator in it"
        elif _TOTALS.fullmatch(row[0]):
            bad_rows[index] = f"{quoted(row[0])} is no mission; remove the row"
        if len(row) < width:
            row += [""] * (width - len(row))
    cells = {name: [row[position] for row in rows] for name, position in at.items()}
    return Table(path, header.separator, cells, lines, bad_rows)


def _with_marks(parts: Iterator[Table], numeric: list[str]) -> Iterator[Table]:
    """Hold parts back until some number shows the decimal mark, which 1,234 alone does not."""
    marks: set[str] = set()
    waiting: list[Table] = []
    for part in parts:
        marks = marks | part.marks_in(numeric)
        waiting.append(part)
        texts = ("".join(part.cells[name]) for name in numeric)
        if marks or (len(waiting) == 1 and not any("," in text or "." in text for text in texts)):
            while waiting:
                waiting[0].marks = marks
                yield waiting.pop(0)
    yield from waiting


def _width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)
