"""A log that is a CSV file with a row for each moment."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError, located, printable, quoted
from ..files.header import NO_VALUE, folded, positions
from ..files.numbers import AmbiguousNumberError
from ..files.observed import as_categories
from ..files.quantities import QUANTITIES
from ..files.table import Table, read_table
from ..sensors.series import LARGEST_READING
from ..spec.features import Feature
from .samples import METERS, Samples

_MEASURED = ("time", "speed", *METERS, "elevation")
_TRIPS = ("trip", "trip_id", "mission_id")
_HELD_SECONDS = 30  # a logger may leave a cell empty until its value is measured again
_GAUGE_HELD_SECONDS = 90  # some report once a minute
_SHORTEST_STEP, _LONGEST_STEP = 0.0009, 99  # [s] between rows
_LATEST_EPOCH = 1e11  # [s] the year 5138, or 1973 in milliseconds
_DATED = re.compile(
    r"\s*((?:\w{1,9}[-/., ]{1,2}){2,3}\d{1,4}),?[ T_]+(\d\d?)(:\d\d:\d\d(?:[.,]\d+)?)"
    r"\s?(?:([ap])m)? ?(?:z|utc|gmt)?(?:[+-]\d\d(?::?\d\d)?)?\s*",
    re.IGNORECASE,
)


def read_log_table(path: Path, features: Sequence[Feature]) -> Samples:
    """`features` are those other than the speed."""
    table = _read(path, features)
    names = [name for name in (*_MEASURED, *(f.name for f in features)) if name in table.cells]
    for name in names:
        table.cells[name] = _without_placeholders(table.cells[name], name, features)
    if any(map(_DATED.fullmatch, table.cells["time"][:100])):
        days: dict[str, int] = {}
        table.cells["time"] = [_as_duration(cell, days) for cell in table.cells["time"]]
    categorical = {feature.name: feature for feature in features if feature.categories}
    with np.errstate(over="ignore"):
        numbers, problems = table.numbers(names, dict.fromkeys(names[1:], math.nan), categorical)
    for row, column in np.argwhere(abs(numbers) > LARGEST_READING).tolist():
        where = f"{path}, row {table.lines[row]}, column {quoted(names[column])}"
        problems[row] = InputError(f"{where}: it is too large to be a measurement; correct it")
    for problem in problems.values():
        if isinstance(problem, AmbiguousNumberError) or len(problems) > len(numbers) / 2:
            raise problem

    label = next((name for name in _TRIPS if name in table.cells and name not in names), None)
    trips = _numbered(table.cells[label]) if label else np.zeros(len(numbers), int)
    rows = np.delete(np.arange(len(numbers)), [*problems])
    rows = rows[trips[rows].argsort(kind="stable")]
    if np.sign(np.diff(numbers[rows, 0])).sum() < 0:  # the newest row comes first
        rows = rows[::-1]
    with located(path):
        time, trips = _seconds(numbers[rows, 0]), trips[rows]
    columns = {
        name: _held(time, trips, each, _GAUGE_HELD_SECONDS if name == "charge" else _HELD_SECONDS)
        for name, each in zip(names[1:], numbers[rows, 1:].T)
    }
    columns = {name: each for name, each in columns.items() if np.isfinite(each).any()}
    with located(path):
        _check_columns(["time", *columns])
    if "charge" in columns and np.nanmedian(columns["charge"]) > 1.5:
        columns["charge"] /= 100

    samples = Samples(time, columns, trips if label else None)
    samples.left_out["bad rows"] = len(problems)
    if problems:
        samples.notes.append(f"The first bad row is {printable(str(problems[min(problems)]))}.")
    known = {*map(folded, _TRIPS), ""}
    if unused := [each for each in table.other_headings.values() if folded(each) not in known]:
        listed = printable(", ".join(map(quoted, unused)), 200)
        samples.notes.append(f"Columns that are no features of the model were not read: {listed}.")
    return samples


def feature_in(paths: Sequence[Path], name: str) -> Feature:
    """A column as a feature: one with categories if it holds words, and else with no range."""
    tables = [_read(path, [Feature(name)]) for path in paths]
    for table in tables:
        if name not in table.cells:
            raise InputError(f"{table.path} has no column {quoted(name)}; check --features")
    cells = [cell for table in tables for cell in table.words(name)]
    return as_categories(name, cells) or Feature(name)


def _read(path: Path, features: Sequence[Feature]) -> Table:
    units = {feature.name: feature.unit for feature in features}

    def known_columns(row: list[str]) -> int:
        found = [any(QUANTITIES[name].unit_in(c) is not None for c in row) for name in _MEASURED]
        return sum(found) + len(positions(row, units))

    worded = [*_TRIPS, *(feature.name for feature in features if feature.categories)]
    table = read_table(path, units, [*_TRIPS, *_MEASURED], worded, known_columns)
    with located(path):
        _check_columns([*table.cells])
        for feature in features:  # in another unit, it would silently count as never measured
            for heading in table.unread:
                is_like = re.match(rf"{re.escape(folded(feature.name))}[(\[]", folded(heading))
                if is_like and feature.name not in table.cells:
                    wanted = f"{feature.name} ({feature.unit})" if feature.unit else feature.name
                    raise InputError(f"column {quoted(heading)}: convert it, and head it {wanted}")
    return table


def _check_columns(present: Sequence[str]) -> None:
    for names in (["time"], ["speed"], METERS):
        if not set(names) & set(present):
            raise InputError(
                f"a log needs numbers in a column {' or '.join(map(quoted, names))}; add or rename "
                "it or, for a table with a row for each mission, give --target"
            )


def _without_placeholders(cells: list[str], name: str, features: Sequence[Feature]) -> list[str]:
    words = {word for each in features if each.name == name for word in each.categories}
    empty = {c for c in {*cells} - words if c.strip().casefold() in NO_VALUE}
    return ["" if cell in empty else cell for cell in cells] if empty else cells


def _seconds(minutes: Array) -> Array:
    """Seconds since the first row, rounded so that every unit of time gives the same segments."""
    seconds = 60 * minutes
    while np.median(seconds) > _LATEST_EPOCH:  # since 1970, in ms, µs or ns
        seconds = seconds / 1000
    steps = np.diff(seconds)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    if not _SHORTEST_STEP <= usual <= _LONGEST_STEP:
        raise InputError(
            f"its rows are {usual:.6g} s apart, where a log needs 1 ms to {_LONGEST_STEP} s; if "
            "the time is in another unit, head it so, as in time (ms) or time (days)"
        )
    return (seconds - seconds[0]).round(5)


def _as_duration(cell: str, days: dict[str, int]) -> str:
    """Each date gets a day of its own, so the order of its day and month does not matter."""
    if not (match := _DATED.fullmatch(cell)):
        return cell
    date, hours, rest, half = match.groups("")
    hour = int(hours)
    if half:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return f"{days.setdefault(date, len(days))} days {hour}{rest}"


def _numbered(labels: list[str]) -> Array:
    """An empty cell continues the trip above it."""
    numbers: dict[str, int] = {}
    trips: list[int] = []
    for label in map(str.strip, labels):
        trips.append(numbers.setdefault(label, len(numbers)) if label or not trips else trips[-1])
    return np.array(trips)


def _held(time: Array, trips: Array, values: Array, seconds: float) -> Array:
    last = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    is_fresh = (abs(time - time[last]) <= seconds) & (trips == trips[last])
    return np.where(is_fresh, values[last], np.nan)
