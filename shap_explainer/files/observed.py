"""A table of past missions with their observed minutes, for `fit` and `score`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..battery.outcomes import MEASURED
from ..codes import OutcomeStatus
from ..errors import InputError, located, printable, quoted
from ..spec.features import Feature, loosely
from .header import NO_VALUE, folded, naming_of
from .numbers import AmbiguousNumberError, is_numeric
from .table import Table, read_table

# The columns of an audit's export that say how a mission ended.
OUTCOME_COLUMNS = _LESSON, _DRIVEN, _CHARGE, _OBSERVED = (
    "outcome",
    "minutes_driven",
    "charge_used",
    "observed_minutes",
)
ROUTE_LEGS = "route_legs"  # 0 or empty for a mission that is no route
_ROBOT, _HEALTH = "robot", "health"
_MODEL_ID, _PREDICTED = "model_id", "predicted_minutes"
_IS_ROUTE = "it is a route, and the means of its legs' features are no mission that was driven"
_IS_FOREIGN_ROUTE = f"{_IS_ROUTE}; it counts only if it was learnt under the model of --config"
_DROPPED_SHOWN = 20
_NO_OUTCOME = f"{_DRIVEN} must be above 0, and {_CHARGE} from 0 to 1"
_MOST_CATEGORIES = 30  # that are taken from a table when no model file lists them


class RouteModel(NamedTuple):
    """A model that may have answered an export's routes."""

    model_id: str
    predict: Callable[[Array], Array]  # from the columns that are read


@dataclass(frozen=True)
class Observed:
    """The usable rows of a table of past missions."""

    path: Path
    features: tuple[Feature, ...]  # with their units or categories, and no ranges
    columns: Array
    labels: list[list[str]]  # for each column of text that was asked for
    minutes_driven: Array
    charge_used: Array  # 1 where the table does not say
    lines: list[int]
    dropped: list[str]  # where and why, for each row that cannot be read
    unobserved: int  # rows with an empty target, or with no outcome that was truly measured
    robots: list[str]  # empty texts where the table does not say
    health: Array | None  # as recorded with each answer, where it was asked for and is there

    def without(self, causes: Mapping[int, str]) -> "Observed":
        """Drops these rows too, each for its cause."""
        kept = [row for row in range(len(self.lines)) if row not in causes]
        why = [f"{self.path}, row {self.lines[row]}, {causes[row]}" for row in sorted(causes)]
        return replace(
            self,
            columns=self.columns[:, kept],
            labels=[[texts[row] for row in kept] for texts in self.labels],
            minutes_driven=self.minutes_driven[kept],
            charge_used=self.charge_used[kept],
            lines=[self.lines[row] for row in kept],
            dropped=self.dropped + why,
            robots=[self.robots[row] for row in kept],
            health=None if self.health is None else self.health[kept],
        )


def read_observed(
    path: Path,
    units: Mapping[str, str],
    target: str,
    labels: Sequence[str] = (),
    features: Mapping[str, Feature] = {},
    with_charge: bool = False,
    with_health: bool = False,
    route_model: RouteModel | None = None,
    columns: Sequence[str] = (),
) -> Observed:
    """`labels` are columns of text. `with_charge` reads `charge_used` from any table that has it.

    `with_health` reads an export's `robot` and `health`. Routes need their `route_model`.
    A column of words is taken for categories, unless `features` describes it.
    """
    may_be_export = folded(target) == folded(_OBSERVED)
    if may_be_export:
        optional = [_LESSON, _DRIVEN, _CHARGE, ROUTE_LEGS]
        if with_health:
            optional += [_ROBOT, _HEALTH]
        if route_model:
            optional += [_MODEL_ID, _PREDICTED]
    else:
        optional = [_CHARGE] if with_charge else []
    optional = [name for name in optional if name not in (*units, target)]
    table = read_table(
        path,
        {**dict.fromkeys(labels, ""), **units, target: "min"},
        optional,
        [
            _LESSON,
            *{_ROBOT} - {*units},
            ROUTE_LEGS,
            _MODEL_ID,
            *labels,
            *(n for n in units if n not in features or features[n].categories),
        ],
        naming=naming_of(columns, [*labels, *units, target]),
    )
    words = {name: table.words(name) for name in (*labels, *units) if name not in features}
    with located(path):
        found = [features.get(name) or as_categories(name, words[name]) for name in units]
    categorical = {each.name: each for each in found if each and each.categories}
    present = {name for name in optional if name in table.cells}
    is_export = present >= {_DRIVEN, _CHARGE}
    charges = [_CHARGE] if is_export or (with_charge and _CHARGE in present) else []
    numbers, problems = table.numbers(
        [*units, _DRIVEN if is_export else target, *charges],
        {} if is_export else dict.fromkeys(charges, 1.0),
        categorical,
    )
    minutes = numbers[:, len(units)]
    charge = numbers[:, -1] if charges else np.ones(len(numbers))
    unobserved = {row for row, cell in enumerate(table.cells[target]) if not cell.strip()}
    if is_export:
        unobserved = _unmeasured(table, unobserved, charge, _LESSON in present)
        for row in np.flatnonzero((minutes <= 0) | (charge < 0) | (charge > 1)).tolist():
            problems[row] = InputError(f"{path}, row {table.lines[row]}: {_NO_OUTCOME}")
    # A spreadsheet may save 0 as 0.00.
    routes = [row for row, cell in enumerate(table.cells.get(ROUTE_LEGS, ())) if cell.strip(" 0.,")]
    unusable, why = routes, _IS_ROUTE
    if routes and route_model and present >= {_DRIVEN, _CHARGE, _LESSON, _MODEL_ID, _PREDICTED}:
        minutes[routes] = _at_their_means(table, target, numbers, route_model)[routes]
        unusable, why = [row for row in routes if not minutes[row] > 0], _IS_FOREIGN_ROUTE
    problems |= {row: InputError(f"{path}, row {table.lines[row]}: {why}") for row in unusable}
    dropped = [problem for row, problem in problems.items() if row not in unobserved]
    for problem in dropped:
        if isinstance(problem, AmbiguousNumberError):  # dropping these would bias the result
            raise problem
    kept = np.delete(np.arange(len(numbers)), [*problems, *unobserved]).tolist()
    minutes, charge = minutes[kept], charge[kept]
    robots = table.cells[_ROBOT] if _ROBOT in present else [""] * len(numbers)
    health = None
    if is_export and _HEALTH in present:  # an outcome whose answer is in no bag has none
        health = np.nan_to_num(table.numbers([_HEALTH])[0][kept, 0], nan=1.0)
    return Observed(
        path,
        tuple(categorical.get(name) or Feature(name, unit) for name, unit in units.items()),
        numbers[kept].T[: len(units)],
        [[table.cells[name][row].strip() for row in kept] for name in labels],
        minutes if is_export else minutes * charge,
        charge,
        [table.lines[row] for row in kept],
        [*map(str, dropped)],
        len(unobserved),
        [robots[row].strip() for row in kept],
        health,
    )


@np.errstate(all="ignore")
def _at_their_means(table: Table, target: str, numbers: Array, model: RouteModel) -> Array:
    """The minutes that each route's charge would have given on one mission at its mean values.

    A route gave some share of its prediction, and the mission is taken to give that share of its
    own. It is NaN where the model did not make that prediction, or the outcome was not learnt.
    """
    columns, (driven, charge) = numbers.T[:-2], numbers.T[-2:]
    (predicted,), (observed,) = (table.numbers([name])[0].T for name in (_PREDICTED, target))
    credited = np.where(charge > 0, observed * charge, driven)  # less a wait that ran long
    is_known = np.isfinite(columns).all(axis=0) & (predicted > 0)
    for name, wanted in (_MODEL_ID, model.model_id), (_LESSON, OutcomeStatus.LEARNT.words):
        is_known &= [cell.strip().casefold() == wanted for cell in table.cells[name]]
    steady = np.full(len(driven), np.nan)
    if is_known.any():
        steady[is_known] = model.predict(columns[:, is_known])
    return np.where(np.isfinite(steady), credited * steady / predicted, np.nan)


def _unmeasured(table: Table, blank: set[int], charge: Array, has_lessons: bool) -> set[int]:
    """An export's rows with no true outcome. A fall of 0 can be one, with a blank target."""
    if not has_lessons and (charge == 0).any():
        raise InputError(
            f"{table.path}: a {_CHARGE} of 0 may be a reading or a field that nobody filled; "
            f"keep the export's column {quoted(_LESSON)}, which says which"
        )
    measured = {lesson.words for lesson in MEASURED}
    lessons = table.cells[_LESSON] if has_lessons else []
    refused = {row for row, cell in enumerate(lessons) if cell.strip().casefold() not in measured}
    return {row for row in blank if row in refused or charge[row] != 0}


def as_categories(name: str, cells: list[str]) -> Feature | None:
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
