"""A table of past missions with their observed minutes, for `fit` and `score`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..answers.features import Feature, loosely
from ..arrays import Array
from ..errors import InputError, located, printable, quoted
from .header import NO_VALUE
from .numbers import AmbiguousNumberError, is_numeric
from .table import Categorical, read_table

_DROPPED_SHOWN = 20
_MOST_CATEGORIES = 30  # that are taken from a table when no model file lists them


@dataclass(frozen=True)
class Observed:
    """The usable rows of a table of past missions."""

    path: Path
    columns: Array
    target: Array
    labels: list[list[str]]  # for each column of text that was asked for
    optional: dict[str, Array]
    lines: list[int]
    dropped: list[str]  # where and why, for each row that cannot be read
    categorical: Categorical  # the features whose `columns` hold codes
    unobserved: int  # rows with an empty target, as an audit exports for a mission with no outcome


def read_observed(
    path: Path,
    units: Mapping[str, str],
    target: str,
    labels: Sequence[str] = (),
    defaults: Mapping[str, float] = {},
    features: Mapping[str, Feature] = {},
) -> Observed:
    """`labels` are columns of text, and `defaults` those of shares that may be absent.

    A column of words is taken for categories, unless `features` describes it.
    """
    defaults = {name: value for name, value in defaults.items() if name not in (*units, target)}
    table = read_table(
        path,
        {**dict.fromkeys(labels, ""), **units, target: "min"},
        [*defaults],
        [*labels, *(n for n in units if n not in features or features[n].categories)],
    )
    words = {name: table.words(name) for name in (*labels, *units) if name not in features}
    with located(path):
        found = [features.get(name) or _as_categories(name, words[name]) for name in units]
    categorical = {each.name: each for each in found if each and each.categories}
    numbers, problems = table.numbers([*units, target, *defaults], defaults, categorical)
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
        categorical,
        len(unobserved),
    )


def _as_categories(name: str, cells: list[str]) -> Feature | None:
    """A feature with categories, if most cells are words. Each gets its commonest spelling."""
    counts = Counter(" ".join(cell.split()).removeprefix("'") for cell in cells)
    given = [
        (word, count)
        for word, count in counts.most_common()
        if word.casefold() not in NO_VALUE - {"none"}
    ]
    if sum(count * (-1 if is_numeric(word) else 1) for word, count in given) <= 0:
        return None
    words = {loosely(word): word for word, _ in reversed(given)}
    if len(words) > _MOST_CATEGORIES:
        raise InputError(
            f"column {quoted(name)} has {len(words):,} different words, which is too many for "
            "categories; leave it out, or list them in a model file and pass it with --config"
        )
    with located(f"column {quoted(name)}"):
        return Feature.of_categories(name, tuple(sorted(words.values(), key=str.casefold)))


def remarks(dropped: Sequence[str], unobserved: int) -> list[str]:
    """What was left out, for the terminal."""
    lines = [f"Dropped {printable(problem)}" for problem in dropped[:_DROPPED_SHOWN]]
    if len(dropped) > _DROPPED_SHOWN:
        lines.append(f"Dropped {len(dropped):,} rows in all; --json lists them.")
    if unobserved:
        lines.append(f"Rows left out, since they have no observed minutes: {unobserved:,}.")
    return lines
