"""Finds a table's header, its separator, and the rows of units that may follow it."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from ..errors import InputError, printable, quoted, suggestion
from .escapes import unescaped
from .numbers import is_numeric, number_and_unit, parse_number
from .quantities import QUANTITIES, name_and_unit

SEPARATORS = ",;\t|"
_ROWS_ALWAYS_TRIED = 50  # a later row is tried as the header only if it has a column's name in it
NO_VALUE = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}
_UNIT_SPELLINGS = {
    "°c": "c",
    "degc": "c",
    "celsius": "c",
    "mps": "m/s",
    "kph": "km/h",
    "kmh": "km/h",
}
_UNIT_SPELLINGS |= {"percent": "%", "pct": "%", "minutes": "min", "mins": "min", "deg": "°"}

OR_NAME_IT = " or, with fit and score, give --column NAME=HEADING"
# By name, the position and the unit of the columns that are headed otherwise. A name with no
# position has no column, whatever the headings say.
Named = Mapping[str, Mapping[int, str]]
Naming = Callable[[list[str]], Named]  # from a row of headings


class Column(NamedTuple):
    """As given with --column NAME=HEADING."""

    name: str
    unit: str
    heading: str

    @classmethod
    def of(cls, word: str, known: Collection[str]) -> "Column":
        left, equals, heading = word.partition("=")
        name, unit = (left, "") if left in known else name_and_unit(left)
        if not equals:
            raise InputError(f"--column {quoted(word)}: write NAME=HEADING, as in speed=Velocity")
        if name not in known:
            raise InputError(f"--column: {quoted(name)} is not read; {suggestion(name, known)}")
        return cls(name, unit, heading)

    def is_at(self, heading: str, files: Collection[str]) -> bool:
        """The heading may be given without its unit, or after one of the file's names."""
        bare = name_and_unit(heading)[0] if heading.endswith((")", "]")) else heading
        spellings = {heading, bare, *(f"{file}/{heading}" for file in files)}
        return bool(self.heading) and folded(self.heading) in map(folded, spellings)


class Header(NamedTuple):
    separator: str
    line: int  # where it starts, as an editor counts
    last_line: int
    cells: list[str]


def find_header(start: str, units: Mapping[str, str], naming: Naming) -> Header:
    """The first row that names every column, under whichever separator makes it do so."""
    any_name = re.compile("|".join(re.escape(folded(name)) for name in units))
    nearest: tuple[int, bool, int, list[str]] | None = None
    for separator in SEPARATORS:
        rows = _rows(start, separator)
        for count, (line, last_line, row) in enumerate(rows):
            if count >= _ROWS_ALWAYS_TRIED and not any_name.search(folded("".join(row))):
                continue
            found = {name: at for name, at in positions(row, units, naming(row)).items() if at}
            if len(found) == len(units):
                *_, next_row = next(rows, (line, last_line, row))
                _refuse_echo(row, next_row, [at for at, *_ in found.values()])
                return Header(separator, line, last_line, row)
            nearest = max(nearest or (0, False, -line, row), (len(found), len(row) > 1, -line, row))
    if not nearest:
        raise InputError(f"it holds no table; it needs the columns {', '.join(units)}")
    count, _, line, header = nearest
    if not count and any(map(is_numeric, header)):
        raise InputError(f"it has no header; add a first row that names {', '.join(units)}")
    found = positions(header, units, naming(header))
    missing = [quoted(name) for name in units if not found.get(name)]
    raise InputError(
        f"there is no column {', '.join(missing)} in row {-line} "
        f"({printable(', '.join(header), 200)}); add or rename it{OR_NAME_IT}"
    )


def likeliest_header(start: str, known_columns: Callable[[list[str]], int]) -> Header:
    """For a table that may lack any column: the first row that names the most."""
    rows = [
        Header(separator, *row)
        for separator in SEPARATORS
        for row in islice(_rows(start, separator), _ROWS_ALWAYS_TRIED)
    ]
    best = max(rows, key=lambda row: (known_columns(row.cells), -row.line), default=None)
    if not (best and known_columns(best.cells)):
        raise InputError(
            "it has no header that is understood; "
            f"add a first row that names the columns, such as {QUANTITIES['distance_m'].example}"
            f"{OR_NAME_IT}"
        )
    return best


def positions(header: list[str], units: Mapping[str, str], named: Named) -> dict[str, list[int]]:
    """Where each name stands. A heading may add the feature's own unit, as in `Load (kg)`.

    An export heads a feature `load (value)`, which wins over a column of the bare name.
    """
    taken = {index for places in named.values() for index in places}
    header = ["" if index in taken else heading for index, heading in enumerate(header)]
    spellings: dict[str, list[str]] = {}
    for name, unit in units.items():
        for spelling in {name, f"{name}({unit})", f"{name}[{unit}]"}:
            spellings.setdefault(folded(spelling), []).append(name)
    found: dict[str, list[int]] = {}
    for index, heading in enumerate(header):
        exact = heading.strip()
        names = (
            [exact]
            if exact in units
            else spellings.get(folded(unescaped(exact)), spellings.get(folded(exact)))
        )
        if names and len(names) == 1:
            found.setdefault(names[0], []).append(index)
    exported = {f"{name} (value)": name for name in units}
    for index, heading in enumerate(header):
        if (name := exported.get(unescaped(heading), "")) and heading not in units:
            found[name] = [index]
    return found | {name: [*places] for name, places in named.items()}


def as_named(columns: Collection[Column], header: list[str], files: Collection[str] = ()) -> Named:
    """Where the `columns` stand. `files` are the names by which the table's file may be called."""
    named: dict[str, dict[int, str]] = {column.name: {} for column in columns}
    for column in columns:
        alike = [index for index, heading in enumerate(header) if column.is_at(heading, files)]
        for index in [index for index in alike if header[index] == column.heading] or alike:
            named[column.name][index] = column.unit or name_and_unit(header[index])[1]
    return named


def other_spellings(header: list[str], name: str, taken: Collection[int]) -> list[int]:
    """Where one of `QUANTITIES` stands under another heading, as `charge` does in `SoC (%)`."""
    units = enumerate(QUANTITIES[name].unit_in(heading) for heading in header)
    return [index for index, unit in units if unit is not None and index not in taken]


def naming_of(words: Iterable[str], known: Collection[str]) -> Naming:
    """For a table whose columns have only their own names, and those that --column gives."""
    return partial(as_named, [Column.of(word, known) for word in words])


def is_row_of_units(row: list[str], numeric: Collection[int]) -> bool:
    """Whether the row has no number at all, and has a word in some column of numbers."""
    cells = [row[at].strip().casefold() for at in numeric if at < len(row)]
    return not any(map(is_numeric, row)) and not NO_VALUE.issuperset(cells)


def same_unit(first: str, second: str) -> bool:
    return _plain_unit(first) == _plain_unit(second)


def parse_in(unit: str, text: str, decimal_mark: str | None = ".") -> float:
    """A number that may be followed by its unit, as in `8.1 kg`."""
    number, stated = number_and_unit(text)
    if unit and stated and not same_unit(stated, unit):
        raise InputError(f"{quoted(text)} is not a number in {quoted(unit)}; convert it")
    return parse_number(number if unit else text, decimal_mark)


def check_unit(name: str, stated: str, unit: str) -> None:
    """Grams taken for kilograms would give wrong minutes, and no sign of it."""
    if unit and _plain_unit(stated) not in NO_VALUE and not same_unit(stated, unit):
        raise InputError(
            f"it gives {quoted(name)} in {quoted(stated)}, where {quoted(unit)} is needed; "
            "convert the column, or correct its unit"
        )


def unwrapped(row: list[str], separator: str) -> list[str]:
    """A spreadsheet that has not split a line saves all of it as one quoted cell."""
    if separator in row[0] and not any(row[1:]):
        return next(
            csv.reader([" ".join(row[0].splitlines())], delimiter=separator, skipinitialspace=True)
        )
    return row


def folded(name: str) -> str:
    """A name without what people vary: letter case, spaces, hyphens, underscores and width."""
    return re.sub(r"[\s_-]+", "", normalize("NFKC", name).casefold())


def _plain_unit(unit: str) -> str:
    text = folded(unit.strip(" []()"))
    return _UNIT_SPELLINGS.get(text, text)


def _refuse_echo(header: list[str], following: list[str], named: list[int]) -> None:
    """`ros2 topic echo --csv` repeats a request's names in each row, before its values."""
    is_repeated = all(following[at : at + 1] == header[at : at + 1] for at in named)
    if is_repeated and sum(map(is_numeric, header)) >= len(named):
        raise InputError(
            "it has no header: the names stand in each row, as `ros2 topic echo --csv` prints "
            "them; put them in a first row above their values, or use `audit --export` on a bag"
        )


def _rows(text: str, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each row's first and last line, and its cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield start, reader.line_num, unwrapped(row, separator)
            start = reader.line_num + 1
    except csv.Error:
        return
