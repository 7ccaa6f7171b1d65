"""Logs that are tables with a row for each moment."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError, located, printable, quoted, suggestion
from ..files.header import NO_VALUE, Column, folded
from ..files.numbers import AmbiguousNumberError
from ..files.observed import as_categories
from ..files.quantities import name_and_unit
from ..files.table import Table, read_table
from ..sensors.series import LARGEST_READING
from ..spec.features import Feature
from .headings import BEARING, CHARGING, MEASURED, SIDEWAYS, TRIPS, Headings, first_row, ulog_topics
from .joining import joined
from .samples import METERS, Samples

_HELD_SECONDS = 30  # a logger may leave a cell empty until its value is measured again
_GAUGE_HELD_SECONDS = 90  # some report once a minute
_SHORTEST_STEP, _LONGEST_STEP = 0.0009, 99  # [s] between rows
_LATEST_EPOCH = 1e11  # [s] the year 5138, or 1973 in milliseconds
_OTHERS_NAMED = 10  # of the unread columns that seem to have no bearing on the battery
_YES = re.compile(r"\s*(1([.,]0*)?|true|yes|on|charging)\s*$", re.IGNORECASE)
_DATED = re.compile(
    r"\s*((?:\w{1,9}[-/., ]{1,2}){2,3}\d{1,4}),?[ T_]+(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)"
    r"\s?(?:([ap])m)? ?(?:z|utc|gmt)?(?:([+-])(\d\d)(?::?(\d\d))?)?\s*",
    re.IGNORECASE,
)


def read_log_tables(
    paths: Sequence[Path], features: Sequence[Feature], columns: Collection[Column] = ()
) -> list[Samples]:
    """A log for each file with a speed, which has the other files' columns too.

    `features` are those other than the speed.
    """
    tables, days = _read(paths, features, columns), dict[str, int]()
    files = {table.path: _samples(table, features, days) for table in tables}
    if not any("speed" in each.columns for each in files.values()):
        raise _missing(["speed"], tables[0])
    logs = joined(files)
    for table in tables:
        if log := logs.get(table.path):
            if not log.columns.keys() & METERS:
                raise _missing(METERS, table)
            log.time = (log.time - log.time[0]).round(5)  # so that every unit gives the same
            with located(table.path):
                _check_steps(log.time)
    first, *_ = logs.values()
    for path in files.keys() - logs.keys():
        first.left_out += files[path].left_out
    first.notes = [note for each in files.values() for note in each.notes]
    if unread := [path.name for path in paths if path not in files]:
        fix = "--column NAME=TOPIC/FIELD takes a column of one"
        first.notes.append(f"Files that were not read: {_listed(unread)}; {fix}.")
    return [*logs.values()]


def feature_in(paths: Sequence[Path], name: str, columns: Collection[Column] = ()) -> Feature:
    """A column as a feature: one with categories if it holds words, and else with no range."""
    its_columns = [each for each in columns if each.name in (name, *MEASURED, CHARGING)]
    tables = _read(paths, [Feature(name)], its_columns)
    if not (tables := [table for table in tables if name in table.cells]):
        raise InputError(
            f"{paths[0]} has no column {quoted(name)}; check --features, "
            f"or give --column {quoted(f'{name}=HEADING')}"
        )
    cells = [cell for table in tables for cell in table.words(name)]
    return as_categories(name, cells) or Feature(name)


def _read(
    paths: Sequence[Path], features: Sequence[Feature], columns: Collection[Column]
) -> list[Table]:
    units, topics, tables = {each.name: each.unit for each in features}, ulog_topics(paths), []
    worded = [*TRIPS, *(feature.name for feature in features if feature.categories)]
    of_ulogs = [*columns]
    if "vehicle_local_position" in topics.values() and all(c.name != "speed" for c in columns):
        of_ulogs.append(Column("speed", "m/s", "vehicle_local_position/vx"))  # and not the GPS's
    for path in paths:
        topic = topics.get(path, "")
        headings = Headings(units, of_ulogs if topic else columns, path.stem, topic)
        if not topic or headings.count(first_row(path)) > 1:
            optional = [*TRIPS, *MEASURED]
            tables.append(read_table(path, units, optional, worded, headings.count, headings.named))
    for column in columns:
        if column.heading and not any(column.name in table.cells for table in tables):
            others = [heading for table in tables for heading in table.other_headings.values()]
            fix = suggestion(column.heading, others)
            raise InputError(f"--column: no table has a column {quoted(column.heading)}; {fix}")
    return tables


def _samples(table: Table, features: Sequence[Feature], days: dict[str, int]) -> Samples:
    """The time is on the file's own clock. `days` numbers the dates of all the files."""
    if "time" not in table.cells:
        raise _missing(["time"], table)
    wanted = dict.fromkeys([*MEASURED, *(each.name for each in features), CHARGING, SIDEWAYS])
    names = [name for name in wanted if name in table.cells]
    for name in names:
        table.cells[name] = _without_placeholders(table.cells[name], name, features)
    if CHARGING in names and all(each.name != CHARGING for each in features):
        says = {cell: "1" if _YES.match(cell) else "0" for cell in {*table.cells[CHARGING]} - {""}}
        table.cells[CHARGING] = [says.get(cell, "") for cell in table.cells[CHARGING]]
    if any(map(_DATED.fullmatch, table.cells["time"][:100])):
        table.cells["time"] = [_as_duration(cell, days) for cell in table.cells["time"]]
    categorical = {feature.name: feature for feature in features if feature.categories}
    with np.errstate(over="ignore"):
        numbers, problems = table.numbers(names, dict.fromkeys(names[1:], math.nan), categorical)
    for row, column in np.argwhere(abs(numbers) > LARGEST_READING).tolist():
        where = f"{table.path}, row {table.lines[row]}, column {quoted(names[column])}"
        problems[row] = InputError(f"{where}: it is too large to be a measurement; correct it")
    for problem in problems.values():
        if isinstance(problem, AmbiguousNumberError) or len(problems) > len(numbers) / 2:
            raise problem

    label = next((name for name in TRIPS if name in table.cells and name not in names), None)
    trips = _numbered(table.cells[label]) if label else np.zeros(len(numbers), int)
    rows = np.delete(np.arange(len(numbers)), [*problems])
    rows = rows[trips[rows].argsort(kind="stable")]
    if np.sign(np.diff(numbers[rows, 0])).sum() < 0:  # the newest row comes first
        rows = rows[::-1]
    time, trips = 60 * numbers[rows, 0], trips[rows]
    while np.median(time) > _LATEST_EPOCH:  # since 1970, in ms, µs or ns
        time = time / 1000
    columns = {
        name: _held(time, trips, each, _GAUGE_HELD_SECONDS if name == "charge" else _HELD_SECONDS)
        for name, each in zip(names[1:], numbers[rows, 1:].T)
        if np.isfinite(each).any()
    }
    if table.headings["time"] == "__time" and "speed" in columns:
        # PlotJuggler has a row for each message of any topic, and the odometry's set the pace.
        has_speed = np.isfinite(numbers[rows, names.index("speed")])
        time, trips = time[has_speed], trips[has_speed]
        columns = {name: each[has_speed] for name, each in columns.items()}
    if (sideways := columns.pop(SIDEWAYS, None)) is not None and "speed" in columns:
        columns["speed"] = np.hypot(columns["speed"], np.nan_to_num(sideways))
    if "charge" in columns and np.nanmedian(columns["charge"]) > 1.5:
        columns["charge"] /= 100

    samples = Samples(time, columns, trips if label else None, _notes(table))
    samples.left_out["bad rows"] = len(problems)
    if problems:
        samples.notes.append(f"The first bad row is {printable(str(problems[min(problems)]))}.")
    return samples


def _notes(table: Table) -> list[str]:
    notes, known = [], {*map(folded, TRIPS), ""}
    if unread := [each for each in table.other_headings.values() if folded(each) not in known]:
        fix = "--column NAME=HEADING or --features takes one"
        notes.append(f"Columns that were not read: {_listed(unread)}; {fix}.")
    if taken := [
        f"{name} from {quoted(heading)}"
        for name, heading in table.headings.items()
        if folded(name) not in (folded(heading), folded(name_and_unit(heading)[0]))
    ]:
        notes.append(f"Columns taken: {', '.join(taken)}.")
    return notes


def _listed(names: Sequence[str]) -> str:
    """All that may bear on the battery, and a few of the others. An array is named once."""
    names = [*dict.fromkeys(re.sub(r"[\[.]\d+]?$", "[...]", name) for name in names)]
    others = [name for name in names if not BEARING.search(name)]
    shown = [*filter(BEARING.search, names), *others[:_OTHERS_NAMED]]
    more = len(names) - len(shown)
    return ", ".join(map(quoted, shown)) + (f" and {more:,} more" if more else "")


def _missing(names: Sequence[str], table: Table) -> InputError:
    others = _listed([*filter(None, table.other_headings.values())])
    return InputError(
        f"{table.path}: a log needs numbers in a column {' or '.join(map(quoted, names))}; add it, "
        f"or give --column {names[0]}=HEADING{f' with one of {others}' if others else ''}; "
        "for a table with a row for each mission, give --target"
    )


def _without_placeholders(cells: list[str], name: str, features: Sequence[Feature]) -> list[str]:
    words = {word for each in features if each.name == name for word in each.categories}
    empty = {c for c in {*cells} - words if c.strip().casefold() in NO_VALUE}
    return ["" if cell in empty else cell for cell in cells] if empty else cells


def _check_steps(seconds: Array) -> None:
    steps = np.diff(seconds)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    if not _SHORTEST_STEP <= usual <= _LONGEST_STEP:
        raise InputError(
            f"its rows are {usual:.6g} s apart, where a log needs 1 ms to {_LONGEST_STEP} s; if "
            "the time is in another unit, head it so, as in time (ms) or time (days)"
        )


def _as_duration(cell: str, days: dict[str, int]) -> str:
    """A date that is not ISO's gets a day of its own, whatever the order of its day and month."""
    if not (match := _DATED.fullmatch(cell)):
        return cell
    day, hours, minute, seconds, half, sign, zone_hours, zone_minutes = match.groups("0")
    if day not in days:
        days[day] = len(days) + 1
        with suppress(ValueError):
            days[day] = (date.fromisoformat(day) - date(1970, 1, 1)).days
    hour = int(hours) if half == "0" else int(hours) % 12 + (12 if half.lower() == "p" else 0)
    zone = 60 * int(sign + zone_hours) + int(sign + zone_minutes)
    minutes = 1440 * days[day] + 60 * hour + int(minute) - zone
    return f"{minutes // 60}:{minutes % 60}{seconds}"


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
