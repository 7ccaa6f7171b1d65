"""`shap-explainer explain --csv`, which holds only some rows at a time."""

import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Iterator
from itertools import chain, product

import numpy as np

from ..answers.batch import Explanations
from ..codes import Cause, Concern, RejectionError
from ..errors import InputError, located, plural, quoted
from ..explainer import Explainer
from ..files import open_text
from ..files.quantities import QUANTITIES, refuse_waits
from ..files.table import Table, read_in_parts
from ..rules.verdict import BatteryEstimate, Need
from ..views import results, spreadsheet, text
from ..views.json_lines import json_line
from . import FAILED, FINE
from .outputs import check_output, replacing
from .progress import Pace, progress_bar

Explained = Iterator[tuple[list[str], Explanations]]  # some missions' ids, and their results


def explain_table(
    explainer: Explainer,
    need: Need,
    estimate: BatteryEstimate,
    arguments: Namespace,
    assumed: Callable[[bool], str],
) -> int:
    """`assumed` words what is taken for granted, given whether the table has charges."""
    check_output(arguments.export, "--export", (".csv",), [arguments.csv])
    if arguments.export and arguments.json:
        raise InputError("--export writes a table in place of the lines of --json; choose one")
    spec = explainer.spec
    given = {**need._asdict(), "charge": estimate.charge, "health": estimate.health}
    defaults = {name: value for name, value in given.items() if name not in spec.names}
    id_column = arguments.id or "mission_id"
    units = ({arguments.id: ""} if arguments.id else {}) | spec.units
    worded = {*spec.categorical_by_name, id_column} - (spec.units.keys() - spec.categorical_by_name)
    size = arguments.csv.stat().st_size if arguments.csv.is_file() else 0
    with open_text(arguments.csv) as file, progress_bar(size, "B") as bar:
        parts = read_in_parts(arguments.csv, file, units, [id_column, *defaults], worded)
        first = next(parts)
        _refuse_overlooked(first, defaults.keys() - first.cells.keys(), arguments)
        if any(need) or first.cells.keys() & Need._fields:
            with located(arguments.csv):
                refuse_waits(first.unread)
        if note := assumed("charge" in defaults and "charge" in first.cells):
            print(note, file=sys.stderr)

        def explained() -> Explained:
            pace, done = Pace(), 0
            for table in chain([first], parts):
                numbers = range(done + 1, (done := done + len(table.lines)) + 1)
                cells = table.words(id_column) if id_column in table.cells else map(str, numbers)
                ids = [cell.strip() for cell in cells]
                ahead = (file.buffer.tell() - bar.n) / len(ids) if size else 0
                for rows, found in _in_steps(
                    explainer, table, given, defaults, arguments.json, pace
                ):
                    if not arguments.export:
                        bar.clear()  # or the lines would be printed after it
                    yield ids[rows], found
                    bar.update(ahead * len(found))

        if not arguments.export:
            return _print(explainer, explained(), arguments.json)
        count, rejected = _export(explainer, explained(), arguments)
    print(
        f"Wrote {plural(count, 'mission')} to {arguments.export}"
        + (f"; {rejected:,} rejected, each with its `reason`." if rejected else ".")
    )
    return FAILED if rejected else FINE


def _refuse_overlooked(table: Table, absent: Collection[str], arguments: Namespace) -> None:
    """To ignore a column that may hold the charge or the need would flatter every verdict."""
    for name, heading in product(sorted(absent), table.unread):
        quantity = QUANTITIES[name]
        if getattr(arguments, quantity.option) is None and quantity.may_be(heading):
            raise InputError(
                f"{table.path}: column {quoted(heading)} may hold each mission's {name}; if so, "
                f"head it as in {quantity.example}, and if not, give --{quantity.option}"
            )


def _in_steps(
    explainer: Explainer,
    table: Table,
    given: dict[str, float],
    defaults: dict[str, float],
    with_pairs: bool,
    pace: Pace,
) -> Iterator[tuple[slice, Explanations]]:
    names, categorical = explainer.spec.names, explainer.spec.categorical_by_name
    numbers, problems = table.numbers([*names, *defaults], defaults, categorical)
    for rows in pace.batches(len(numbers)):
        columns = np.ascontiguousarray(numbers[rows].T)
        values = given | dict(zip(defaults, columns[len(names) :]))
        required, distance, charge, health = values.values()
        rejected = {
            row - rows.start: concern_of(problems[row])
            for row in problems
            if rows.start <= row < rows.stop
        }
        need, estimate = Need(required, distance), BatteryEstimate(charge, health)
        yield (
            rows,
            explainer.explain_columns(columns[: len(names)], need, estimate, with_pairs, rejected),
        )


def _print(explainer: Explainer, explained: Explained, as_json: bool) -> int:
    status = FINE
    for ids, found in explained:
        for mission_id, result in zip(ids, found):
            result = explainer.redecide(result, mission_id, result.need, result.estimate)
            rejection = result.reason if result.rejection else ""
            print(
                json_line(result)
                if as_json
                else text.headline(result.mission_id, result.summary, rejection)
            )
            status = FAILED if rejection else status
    return status


def _export(explainer: Explainer, explained: Explained, arguments: Namespace) -> tuple[int, int]:
    count = rejected = 0
    with replacing(arguments.export, spreadsheet.ENCODING) as file:
        file.write(spreadsheet.heading(results.headings(explainer.info)))
        for ids, found in explained:
            file.write(results.rows(ids, found))
            count, rejected = count + len(ids), rejected + len(found.rejections)
    return count, rejected


def concern_of(problem: InputError) -> Concern:
    return (
        problem.concern
        if isinstance(problem, RejectionError)
        else Concern(Cause.UNREADABLE, str(problem))
    )
