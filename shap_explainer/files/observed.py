"""A table of past missions with their observed minutes, for `fit` and `score`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import printable
from .numbers import AmbiguousNumberError
from .table import read_table

_DROPPED_SHOWN = 20


@dataclass(frozen=True)
class Observed:
    """The usable rows."""

    path: Path
    columns: Array
    target: Array
    labels: list[list[str]]  # for each column of text that was asked for
    optional: dict[str, Array]
    lines: list[int]
    dropped: list[str]  # where and why, for each row that cannot be read
    unobserved: int  # rows with an empty target, as an audit exports for a mission with no outcome


def read_observed(
    path: Path,
    units: Mapping[str, str],
    target: str,
    labels: Sequence[str] = (),
    defaults: Mapping[str, float] = {},
) -> Observed:
    """`labels` are columns of text, and `defaults` those of shares that may be absent."""
    defaults = {name: value for name, value in defaults.items() if name not in (*units, target)}
    table = read_table(path, {**dict.fromkeys(labels, ""), **units, target: "min"}, [*defaults])
    numbers, problems = table.numbers([*units, target, *defaults], defaults, shares=defaults)
    unobserved = {row for row, cell in enumerate(table.cells[target]) if not cell.strip()}
    dropped = [problem for row, problem in problems.items() if row not in unobserved]
    for problem in dropped:
        if isinstance(problem, AmbiguousNumberError):  # dropping these would bias the result
            raise problem
    kept = np.delete(np.arange(len(numbers)), list(problems)).tolist()
    columns = numbers[kept].T
    return Observed(
        path,
        columns[: len(units)],
        columns[len(units)],
        [[table.cells[name][row].strip() for row in kept] for name in labels],
        dict(zip(defaults, columns[len(units) + 1 :])),
        [table.lines[row] for row in kept],
        [*map(str, dropped)],
        len(unobserved),
    )


def remarks(dropped: Sequence[str], unobserved: int) -> list[str]:
    """What was left out, for the terminal."""
    lines = [f"Dropped {printable(problem)}" for problem in dropped[:_DROPPED_SHOWN]]
    if len(dropped) > _DROPPED_SHOWN:
        lines.append(f"Dropped {len(dropped):,} rows in all; --json lists them.")
    if unobserved:
        lines.append(f"Rows left out, since they have no observed minutes: {unobserved:,}.")
    return lines
