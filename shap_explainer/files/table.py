"""The one reader of tables, for backgrounds, `explain --csv`, `fit` and `score`."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from types import MappingProxyType
from typing import TextIO

import numpy as np

from .. import limits
from ..arrays import Array
from ..codes import RejectionError
from ..errors import InputError, located, quoted
from ..spec.features import Feature
from . import could_be_garbled, read_lines
from .escapes import unescaped
from .header import (
    NO_VALUE,
    OR_NAME_IT,
    Header,
    Named,
    Naming,
    check_unit,
    find_header,
    is_row_of_units,
    likeliest_header,
    other_spellings,
    parse_in,
    positions,
    unwrapped,
)
from .numbers import decimal_marks, is_numeric, plain_numbers
from .quantities import QUANTITIES, Scale, scale_of, scale_of_minutes

Categorical = Mapping[str, Feature]
_NONE: Categorical = MappingProxyType({})
_HEADER_WITHIN_CHARACTERS = _LONGEST_LINE = 1_000_000
_ROWS_SAMPLED, _ROWS_IN_A_PART = 100, 5000
_ROWS_OF_UNITS = 2  # loggers may add a second, which says how each value was sampled
_ENCODING_FIX = "the file is not UTF-8, and its encoding may not be Windows-1252; save it as UTF-8"
_TOTALS = re.compile(r"\s*(grand |sub)?(totals?|sum|average|mean):?\s*", re.IGNORECASE)


@dataclass
class Table:
    """All of a file's rows, or some."""

    path: Path
    encoding: str
    separator: str
    scales: dict[str, Scale]  # for each column whose unit may need converting
    unread: list[str]  # the headings of other columns that start with numbers
    cells: dict[str, list[str]]  # by the name that was asked for
    lines: list[int]  # of each row, as an editor counts them
    bad_rows: dict[int, str]
    units: Mapping[str, str]  # of the features
    headings: Mapping[str, str]  # of the columns that are read, by name
    marks: Collection[str] = ()  # the decimal marks seen in other rows of the file
    other_headings: Mapping[int, str] = field(default_factory=dict)  # by position
    rows: Sequence[list[str]] = ()  # with every cell, in a table from `read_in_parts`

    def numbers(
        self,
        names: Sequence[str],
        defaults: Mapping[str, float] = {},
        categorical: Categorical = _NONE,
    ) -> tuple[Array, dict[int, InputError]]:
        """Shape (rows, names), with NaN in a row that cannot be read, and why by row.

        A category gives its code.
        """
        problems = {
            row: InputError(f"{self.path}, row {self.lines[row]}: {cause}")
            for row, cause in self.bad_rows.items()
        }
        mark = self._decimal_mark([name for name in names if name not in categorical])
        numbers = np.empty((len(self.lines), len(names)))
        for column, name in zip(numbers.T, names):
            cells, default, scale = self.cells.get(name), defaults.get(name), self.scales.get(name)
            is_plain = name not in categorical and (not scale or scale.takes_numbers)
            if cells is None:
                column[:] = default
            elif is_plain and (plain := plain_numbers(cells, mark)) is not None:
                column[:] = scale.scaled(plain) if scale else plain
            else:
                read = scale.parse if scale else partial(parse_in, self.units.get(name, ""))
                parse = partial(read, decimal_mark=mark)
                known = {
                    cell: _value(cell, default, categorical.get(name), parse) for cell in {*cells}
                }
                for row, value in enumerate(map(known.__getitem__, cells)):
                    if isinstance(value, InputError):
                        problems.setdefault(row, self._located(value, row, name))
                    else:
                        column[row] = value
            if cells and scale and not scale.unit:
                for row in _taken_for_shares(column, cells, problems):
                    cause = f"other rows count in per cent; head the column {name} (%)"
                    problems[row] = self._located(InputError(cause), row, name)
        numbers[list(problems)] = np.nan
        return numbers, dict(sorted(problems.items()))

    def words(self, name: str) -> list[str]:
        """A column of text that is taken as it stands, with no list of words to confirm it."""
        cells = self.cells[name]
        for row, cell in enumerate(cells):
            if could_be_garbled(cell, self.encoding):
                raise self._located(InputError(f"{quoted(cell)} may be garbled"), row, name)
        return cells

    def other_columns(self) -> Iterator[tuple[int, str, list[str]]]:
        """The position, the heading and the cells of each column that was not asked for."""
        for position, heading in self.other_headings.items():
            yield position, heading, [_cell(row, position) for row in self.rows]

    def marks_in(self, names: Iterable[str]) -> set[str]:
        return {*self.marks}.union(*(decimal_marks(self.cells.get(name, ())) for name in names))

    def _decimal_mark(self, names: Sequence[str]) -> str | None:
        marks = self.marks_in(names)
        if len(marks) == 1:
            return marks.pop()
        return "." if self.separator == "," or (not marks and self.separator != ";") else None

    def _located(self, error: InputError, row: int, name: str) -> InputError:
        text = f"{self.path}, row {self.lines[row]}, column {quoted(name)}: {error}"
        if could_be_garbled(self.cells[name][row], self.encoding):
            text += f" ({_ENCODING_FIX})"
        return (
            RejectionError(error.concern.cause, text)
            if isinstance(error, RejectionError)
            else type(error)(text)
        )


def read_table(
    path: Path,
    units: Mapping[str, str],
    optional: Sequence[str] = (),
    worded: Collection[str] = (),
    known_columns: Callable[[list[str]], int] | None = None,
    naming: Naming = lambda _: {},
) -> Table:
    """Read the columns that are the keys of `units`, and those of `optional` that are there.

    `worded` names those that hold words. With `known_columns`, which counts those that a row
    names, any column may be absent.
    """
    file = read_lines(path, limits.CSV_BYTES)
    parts = read_in_parts(
        path, file, units, optional, worded, _ROWS_IN_A_PART, known_columns, naming
    )
    whole = replace(next(parts), rows=())
    with located(path):
        count = _count_rows(file, whole.lines[0], whole.separator) * len(whole.cells)
        limits.enforce(count, limits.CSV_CELLS, "cells", "split the file")
    for part in parts:
        whole.bad_rows |= {len(whole.lines) + row: cause for row, cause in part.bad_rows.items()}
        whole.lines += part.lines
        for name, cells in part.cells.items():
            whole.cells[name] += cells
    whole.marks = ()  # the table now holds every row, so it finds the decimal mark by itself
    return whole


def read_in_parts(
    path: Path,
    file: TextIO,
    units: Mapping[str, str],
    optional: Sequence[str] = (),
    worded: Collection[str] = (),
    rows: int = _ROWS_IN_A_PART,
    known_columns: Callable[[list[str]], int] | None = None,
    naming: Naming = lambda _: {},
) -> Iterator[Table]:
    """Like `read_table`, but yields a table for each `rows` rows."""
    with located(path):
        start = file.read(_HEADER_WITHIN_CHARACTERS) + file.readline(_LONGEST_LINE)
        start = start.removeprefix("\ufeff")
        if known_columns:
            header = likeliest_header(start, known_columns)
        else:
            header = _header(start, units, file.encoding, naming)
        at = _places(header, units, optional, named := naming(header.cells))
        lines = chain(
            io.StringIO(start, newline=""), iter(partial(file.readline, _LONGEST_LINE), "")
        )
        quantities = [name for name in at if name in QUANTITIES and name not in {*units, *worded}]
        numeric = {
            name: at[name] for name in (*units, *quantities) if name in at and name not in worded
        }
        below, body = _without_units(_rows(islice(lines, header.last_line, None), header), numeric)
        first, scales = [*islice(body, _ROWS_SAMPLED)], {}
        for name, position in numeric.items():
            heading, unit = header.cells[position], _cell(below[1], position)
            unit = "" if unit.strip(" []()").casefold() in NO_VALUE else unit
            where = f"row {below[0] if unit else header.line}"
            if name in named:
                where, stated = f"{where}, column {quoted(heading)}", named[name][position]
                heading, unit = f"{name} ({stated})" if stated else name, unit or stated
            with located(where):
                if name in quantities:
                    cells = (_cell(row, position) for _, row in first)
                    scales[name] = scale_of(name, heading, unit, cells)
                elif units[name] == "min":
                    scales[name] = scale_of_minutes(heading, unit)
                else:
                    check_unit(name, unit, units[name])
        others = {n: heading for n, heading in enumerate(header.cells) if n not in at.values()}
        unread = [
            heading
            for position, heading in others.items()
            if any(is_numeric(_cell(r, position)) for _, r in first)
        ]
        body = chain(first, body)
        headings = {name: header.cells[position] for name, position in at.items()}
        about = path, file.encoding, header.separator, scales, unread
        empty = Table(*about, {}, [], {}, units, headings, other_headings=others)
        parts = (
            _filled(empty, header, at, some) for some in iter(lambda: [*islice(body, rows)], [])
        )
        yield from _with_marks(parts, [name for name in at if name not in worded])


def _header(start: str, units: Mapping[str, str], encoding: str, naming: Naming) -> Header:
    try:
        return find_header(start, units, naming)
    except InputError as error:
        if encoding == "cp1252" and not "".join(units).isascii():
            raise InputError(f"{error} ({_ENCODING_FIX})") from None
        raise


def _places(
    header: Header, units: Mapping[str, str], optional: Sequence[str], named: Named
) -> dict[str, int]:
    found = positions(header.cells, {**dict.fromkeys(optional, ""), **units}, named)
    for name in optional:
        if name in QUANTITIES and name not in found:
            found[name] = other_spellings(header.cells, name, [*chain(*found.values())])
    for name, places in found.items():
        if len(places) > 1:
            both = " and ".join(quoted(header.cells[place]) for place in places[:2])
            raise InputError(
                f"row {header.line} has two columns {quoted(name)} ({both}); remove one{OR_NAME_IT}"
            )
    return {name: places[0] for name, places in found.items() if places}


def _taken_for_shares(column: Array, cells: list[str], bad_rows: Collection[int]) -> list[int]:
    """In a column that is mostly above 1, a bare 1 is more likely 1% than a full battery."""
    rows = np.array([bool(cell.strip()) and "%" not in cell for cell in cells])
    rows[[*bad_rows]] = False
    is_share = rows & (column > 0) & (column <= 1)
    return np.flatnonzero(is_share).tolist() if (rows & (column > 1)).sum() > is_share.sum() else []


def _cell(row: list[str], position: int) -> str:
    return "".join(row[position : position + 1])


def _value(
    cell: str, default: float | None, feature: Feature | None, parse: Callable[[str], float]
) -> float | InputError:
    if default is not None and not cell.strip():
        return default
    try:
        if feature:  # an export puts an apostrophe before what a spreadsheet would change
            known = feature.code_of_word(cell.strip())
            return feature.code(unescaped(cell.strip())) if known is None else known
        return parse(cell)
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


def _count_rows(file: TextIO, first_line: int, separator: str) -> int:
    """Counting rows is far quicker than reading them. The file's position is kept."""
    position, count = file.tell(), 0
    file.seek(0)
    lines = islice(file, first_line - 1, None)
    with suppress(csv.Error):  # reading them stops there too, and says why
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            count += any(row)
    file.seek(position)
    return count


def _without_units(
    rows: Iterator[tuple[int, list[str]]], numeric: Mapping[str, int]
) -> tuple[tuple[int, list[str]], Iterator[tuple[int, list[str]]]]:
    """The row of units, which is empty if there is none, and the other rows."""
    first, of_units = [*islice(rows, _ROWS_OF_UNITS + 1)], []
    while len(first) > 1 and is_row_of_units(first[0][1], numeric.values()):
        of_units.append(first.pop(0))
    if not first:
        raise InputError("there are no rows below the header; add at least one")
    repeats = [row for _, row in of_units]
    rows = chain(first, rows)
    if not repeats:
        return (0, []), rows
    return of_units[0], (each for each in rows if each[1] not in repeats)


def _filled(
    empty: Table, header: Header, at: dict[str, int], some: list[tuple[int, list[str]]]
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
    return replace(empty, cells=cells, lines=lines, bad_rows=bad_rows, rows=rows)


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
