"""The one reader of CSV files, for backgrounds, `explain --csv` and `fit`."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import InputError, located, printable, quoted
from . import read_text
from .numbers import decimal_marks, parse_number, parse_share

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_HEADER_WITHIN_CHARACTERS = 1_000_000
_TOTALS = re.compile(r"\s*(grand |sub)?(totals?|sum|average|mean):?\s*", re.IGNORECASE)


@dataclass
class Table:
    path: Path
    separator: str
    cells: dict[str, list[str]]  # by the name that was asked for
    lines: list[int] = field(default_factory=list)  # of each row, as an editor counts them
    bad_rows: dict[int, str] = field(default_factory=dict)

    def numbers(
        self, names: Sequence[str], defaults: Mapping[str, float] = {}, shares: Collection[str] = ()
    ) -> tuple[Array, dict[int, InputError]]:
        """Shape (rows, names), with NaN in a row that cannot be read, and why by row.

        A column of `shares` may hold per cents with their sign.
        """
        problems = {
            row: InputError(f"{self.path}, row {self.lines[row]}: {cause}")
            for row, cause in self.bad_rows.items()
        }
        mark = self._decimal_mark(names)
        numbers = np.empty((len(self.lines), len(names)))
        for column, name in enumerate(names):
            numbers[:, column] = defaults.get(name, np.nan)
            parse = parse_share if name in shares else parse_number
            for row, cell in enumerate(self.cells.get(name, ())):
                try:
                    if name not in defaults or cell.strip():
                        numbers[row, column] = parse(cell, mark)
                except InputError as error:
                    where = f"{self.path}, row {self.lines[row]}, column {quoted(name)}"
                    problems.setdefault(row, type(error)(f"{where}: {error}"))
        numbers[list(problems)] = np.nan
        return numbers, dict(sorted(problems.items()))

    def _decimal_mark(self, names: Sequence[str]) -> str | None:
        marks = decimal_marks(chain.from_iterable(self.cells.get(name, ()) for name in names))
        if len(marks) == 1:
            return marks.pop()
        return "." if self.separator == "," or (not marks and self.separator != ";") else None


def read_table(path: Path, units: Mapping[str, str], optional: Sequence[str] = ()) -> Table:
    """Read the columns that are the keys of `units`, and those of `optional` that are there."""
    text = read_text(path, limits.CSV_BYTES)
    with located(path):
        separator, header_line, header = _find_header(text, units)
        positions = _positions(header, {**dict.fromkeys(optional, ""), **units})
        if repeated := [name for name, found in positions.items() if len(found) > 1]:
            raise InputError(f"row {header_line} has two columns {quoted(repeated[0])}; remove one")
        table = Table(path, separator, {name: [] for name in positions})
        rows = ((line, row) for line, row in _rows(text, separator) if line > header_line)
        _fill(table, rows, header, {name: found[0] for name, found in positions.items()})
        if not table.lines:
            raise InputError("there are no rows below the header; add at least one mission")
    return table


def folded(name: str) -> str:
    """A name without what people vary: letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def _fill(
    table: Table, rows: Iterator[tuple[int, list[str]]], header: list[str], at: dict[str, int]
) -> None:
    width = _width(header)
    for line, row in rows:
        if row == header:  # files joined end to end
            continue
        if len(row) > len(header) and _width(row) > width:
            cause = f"it has {_width(row)} cells under a header of {width}; "
            table.bad_rows[len(table.lines)] = cause + "quote any cell with a separator in it"
        elif _TOTALS.fullmatch(row[0]):
            table.bad_rows[len(table.lines)] = f"{quoted(row[0])} is no mission; remove the row"
        table.lines.append(line)
        for name, position in at.items():
            table.cells[name].append(row[position] if position < len(row) else "")
        limits.enforce(len(table.lines) * len(at), limits.CSV_CELLS, "cells", "split the file")


def _width(row: list[str]) -> int:
    return max(index + 1 for index, cell in enumerate(row) if cell.strip())


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"row {start} is not CSV ({error}); check its quotes") from None


def _find_header(text: str, units: Mapping[str, str]) -> tuple[str, int, list[str]]:
    """The first row that names every column, under whichever separator makes it do so."""
    start = text[:_HEADER_WITHIN_CHARACTERS]
    nearest: tuple[int, bool, int, list[str]] | None = None
    for separator in _SEPARATORS:
        for line, row in islice(_rows(start, separator, strict=False), _HEADER_WITHIN_LINES):
            found = len(_positions(row, units))
            if found == len(units):
                return separator, line, row
            nearest = max(nearest or (0, False, -line, row), (found, len(row) > 1, -line, row))
    if not nearest:
        raise InputError(f"it holds no table; it needs the columns {', '.join(units)}")
    *_, line, header = nearest
    present = _positions(header, units)
    missing = [quoted(name) for name in units if name not in present]
    raise InputError(
        f"there is no column {', '.join(missing)} in row {-line} "
        f"({printable(', '.join(header), 200)}); add or rename it"
    )


def _positions(header: list[str], units: Mapping[str, str]) -> dict[str, list[int]]:
    """Where each name stands. A heading may add the feature's own unit, as in `Load (kg)`.

    An audit's export heads a feature `load (value)`, which wins over a column of the bare name.
    """
    spellings: dict[str, list[str]] = {}
    for name, unit in units.items():
        for spelling in {name, f"{name}({unit})", f"{name}[{unit}]"}:
            spellings.setdefault(folded(spelling), []).append(name)
    positions: dict[str, list[int]] = {}
    for index, heading in enumerate(header):
        names = [heading.strip()] if heading.strip() in units else spellings.get(folded(heading))
        if names and len(names) == 1:
            positions.setdefault(names[0], []).append(index)
    exported = {f"{name} (value)": name for name in units}
    for index, heading in enumerate(header):
        if (name := exported.get(heading.removeprefix("'"), "")) and heading not in units:
            positions[name] = [index]
    return positions
