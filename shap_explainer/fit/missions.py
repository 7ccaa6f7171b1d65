"""The usable rows of a table of past missions, and what is wrong with the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..answers.spec import check_background_size, check_features, check_label
from ..arrays import Array
from ..errors import InputError, located, quoted
from ..files.numbers import AmbiguousNumberError
from ..files.table import read_table
from .selection import FOLDS

_ROWS_FOR_EACH_FEATURE = 10
_ROWS_FOR_AN_INTERVAL = 30
_LARGEST = 1e30  # the cubes of larger or smaller spreads leave the range of a float


@dataclass(frozen=True)
class Missions:
    names: tuple[str, ...]
    target_name: str
    columns: Array
    target: Array
    dropped: list[str]

    @property
    def warnings(self) -> list[str]:
        varies = np.ptp(self.columns, axis=1) > 0
        found = [
            f"{quoted(name)} is constant, so the model ignores it and trusts no other value."
            for name, is_varied in zip(self.names, varies)
            if not is_varied
        ]
        if np.linalg.matrix_rank(np.corrcoef(self.columns[varies]), tol=1e-9) < varies.sum():
            found.append("Some features follow from the others, so their shares are arbitrary.")
        wanted = max(_ROWS_FOR_AN_INTERVAL, _ROWS_FOR_EACH_FEATURE * len(self.names))
        if len(self.target) < wanted:
            found.append(
                f"{len(self.target)} missions are too little data to trust; aim for {wanted}."
            )
        return found


def read_missions(path: Path, names: Sequence[str], target: str) -> Missions:
    with located("--features and --target"):
        check_features(tuple(names))
        for name in (*names, target):
            check_label(name)
        if target in names:
            raise InputError(f"{quoted(target)} is in both; a model cannot predict its own input")
    wanted = [*names, target]
    numbers, problems = read_table(path, dict.fromkeys(names, "") | {target: "min"}).numbers(wanted)
    for problem in problems.values():
        if isinstance(problem, AmbiguousNumberError):  # dropping these would bias the model
            raise problem
    columns = np.delete(numbers, list(problems), axis=0).T
    dropped = [str(problem) for problem in problems.values()]
    with located(path):
        _check_enough(columns, dropped)
    return Missions(tuple(names), target, columns[:-1], columns[-1], dropped)


def _check_enough(columns: Array, dropped: list[str]) -> None:
    rows, needed = columns.shape[1], max(FOLDS, 2 * len(columns))
    if rows < needed:
        why = f" ({len(dropped)} dropped, the first at {dropped[0]})" if dropped else ""
        raise InputError(f"{rows} usable rows{why} are too little data; give at least {needed}")
    check_background_size(rows, len(columns))
    if abs(columns).max() > _LARGEST or any(0 < s < 1 / _LARGEST for s in np.ptp(columns, axis=1)):
        raise InputError("a column is too large or varies too little to fit; rescale it")
    varies = np.ptp(columns, axis=1) > 0
    if not varies[-1]:
        raise InputError("the target is constant, so there is nothing to explain; check --target")
    if not varies[:-1].any():
        raise InputError("every feature is constant; choose columns that vary")
