"""The usable rows of a table of past missions, and what is wrong with the rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, repeat
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError, located, plural, quoted
from ..files.observed import Observed, read_observed
from ..files.table import Categorical
from ..spec.features import Feature, check_label
from ..spec.model import ModelSpec, check_background_size, check_features
from .design import Design, design_of
from .gauge import LONG, GaugedUse
from .outliers import far_targets, far_values
from .selection import FOLDS

_ROWS_FOR_EACH_FEATURE = 10
_ROWS_FOR_AN_INTERVAL = 30
_ROWS_FOR_A_LEVEL = 5
_REDUNDANT = 0.01  # the share of a feature's variance that the others do not explain
_LEAST_USE = 0.5  # of a battery, over all missions
_LARGEST = 1e30  # the cubes of larger or smaller spreads leave the range of a float


@dataclass(frozen=True)
class Missions:
    names: tuple[str, ...]
    target_name: str
    columns: Array
    target: Array
    dropped: list[str]
    misses: int  # of the dropped rows, how many had a target that no model would predict
    unobserved: int = 0  # rows with no target
    categorical: Categorical = field(default_factory=dict)
    use: GaugedUse | None = None  # where some missions are short; `target` is then only rough
    charge_used: Array | None = None  # where the table is an export, as are the next two
    health: Array | None = None  # as recorded
    robots: Sequence[str] = ()

    @cached_property
    def design(self) -> Design:
        return design_of(self.names, self.columns, self.categorical)

    @property
    def charge(self) -> Array:
        return np.ones(len(self.target)) if self.charge_used is None else self.charge_used

    def level(self, predicted: Array, rows: Array | slice = slice(None)) -> tuple[float, float]:
        """The minutes that these missions gave over those predicted, and its standard error."""
        driven = (self.use.minutes if self.use else self.target * self.charge)[rows]
        expected = self.charge[rows] * predicted[rows]
        if len(driven) < _ROWS_FOR_A_LEVEL or not expected.sum() > 0:
            return 0.0, math.inf
        level = driven.sum() / expected.sum()
        scatter = (driven - level * expected).std(ddof=1)
        return float(level), float(scatter * math.sqrt(len(driven)) / expected.sum())

    def when_new(self, health: Array) -> "Missions":
        """The missions as if each had used the same charge of a battery with a health of 1."""
        use = self.use and GaugedUse(self.use.minutes / health, self.use.charge)
        return replace(self, target=self.target / health, use=use)

    @property
    def warnings(self) -> list[str]:
        columns, names = self.design.columns, self.design.names
        varies = np.ptp(columns, axis=1) > 0
        found = [
            f"{quoted(name)} is constant, so these missions say nothing of its other values."
            for name, is_varied in zip(names, varies)
            if not is_varied
        ]
        correlations = np.atleast_2d(np.corrcoef(columns[varies]))
        own_shares = 1 / np.diag(np.linalg.inv(correlations + 1e-9 * np.eye(varies.sum())))
        if redundant := dict.fromkeys(compress(compress(names, varies), own_shares < _REDUNDANT)):
            found.append(
                f"Some features follow from the others ({', '.join(map(quoted, redundant))}), "
                "so their shares are arbitrary; leave one out."
            )
        wanted = max(_ROWS_FOR_AN_INTERVAL, _ROWS_FOR_EACH_FEATURE * len(names))
        if len(self.target) < wanted:
            found.append(
                f"{len(self.target)} missions are too little data to trust; aim for {wanted}."
            )
        for name, word, count in _category_counts(self.names, self.columns, self.categorical):
            if 0 < count < _ROWS_FOR_EACH_FEATURE:
                found.append(
                    f"{quoted(name)} is {quoted(word)} in only {plural(count, 'mission')}; "
                    "check its spelling, or record more."
                )
        return found


def read_missions(
    path: Path,
    names: Sequence[str],
    target: str,
    template: ModelSpec | None = None,
    headings: Sequence[str] = (),
) -> Missions:
    """Features that the model `template` also has take its units and its order of categories."""
    with located("--features and --target"):
        check_features(tuple(names))
        for name in (*names, target):
            check_label(name)
        if target in names:
            raise InputError(f"{quoted(target)} is in both; a model cannot predict its own input")
    units = {name: template.units.get(name, "") if template else "" for name in names}
    stated = {f.name: f for f in template.features if f.name in names} if template else {}
    past = read_observed(path, units, target, features=stated, with_health=True, columns=headings)
    dropped, lines = [*past.dropped], past.lines
    with located(path):
        use = _short_use(past, [])
        is_long = use.charge >= LONG if use else np.ones(len(lines), bool)
        rough = np.where(is_long, past.target, use.around(use.pooled)[0]) if use else past.target
        columns = np.vstack([past.columns, rough])
        _check_enough(columns, dropped)

    causes, misses = _outliers(columns, [*names, target], past.categorical, is_long)
    dropped += [f"{path}, row {lines[row]}, {cause}" for row, cause in sorted(causes.items())]
    columns = np.delete(columns, list(causes), axis=1)
    with located(path):
        _check_enough(columns, dropped)
        use = _short_use(past, list(causes))
        categorical = _those_that_occur(names, columns, past.categorical, stated)
    kept = np.delete(np.arange(len(lines)), list(causes))
    return Missions(
        tuple(names),
        target,
        columns[:-1],
        columns[-1],
        dropped,
        misses,
        past.unobserved,
        categorical,
        use,
        None if past.minutes_driven is None else past.charge_used[kept],
        None if past.health is None else past.health[kept],
        [past.robots[row] for row in kept],
    )


def _short_use(past: Observed, without: list[int]) -> GaugedUse | None:
    """None if the table does not say what its missions used, or all of them are long."""
    if past.minutes_driven is None:
        return None
    use = GaugedUse(np.delete(past.minutes_driven, without), np.delete(past.charge_used, without))
    if (use.charge >= LONG).all():
        return None
    if (total := use.charge.sum()) < _LEAST_USE:
        raise InputError(
            f"the missions used {total:.0%} of a battery in all, which is too little data; "
            f"record at least {_LEAST_USE:.0%}"
        )
    return use


def _category_counts(
    names: Sequence[str], columns: Array, categorical: Categorical
) -> Iterator[tuple[str, str, int]]:
    for name, feature in categorical.items():
        counts = np.bincount(
            columns[names.index(name)].astype(int), minlength=len(feature.categories)
        )
        yield from zip(repeat(name), feature.categories, counts.tolist())


def _those_that_occur(
    names: Sequence[str], columns: Array, categorical: Categorical, stated: Categorical
) -> Categorical:
    """Drop each category whose rows were all dropped, and renumber the codes in `columns`.

    Those that are `stated` stay, since robots send their codes.
    """
    kept = dict(categorical)
    for name, feature in categorical.items():
        if name in stated:
            continue
        index = names.index(name)
        codes, columns[index] = np.unique(columns[index], return_inverse=True)
        kept[name] = Feature.of_categories(name, tuple(map(feature.word, codes)))
    return kept


def _outliers(
    columns: Array, names: list[str], categorical: Categorical, is_long: Array
) -> tuple[dict[int, str], int]:
    """What is wrong with each outlying row, and for how many of them it is the target."""

    def cause(column: int, row: int, others: str) -> str:
        value = columns[column, row]
        return f"column {quoted(names[column])}: {value:g} is far from {others}; check it"

    causes = {
        row: cause(column, row, "the other values")
        for column, values in enumerate(columns[:-1])
        if names[column] not in categorical
        for row in np.flatnonzero(far_values(values)).tolist()
    }
    rest = np.delete(np.arange(columns.shape[1]), list(causes))
    rest = rest[is_long[rest]]  # rounding can put a short mission's target anywhere
    if not len(rest):
        return causes, 0
    design = design_of(names, columns[:-1, rest], categorical)
    missed = rest[far_targets(design.columns, columns[-1, rest], design.choices)].tolist()
    return causes | {row: cause(-1, row, "similar missions") for row in missed}, len(missed)


def _check_enough(columns: Array, dropped: list[str]) -> None:
    rows, needed = columns.shape[1], max(FOLDS, 2 * len(columns))
    if rows < needed:
        why = f" ({len(dropped)} dropped, the first at {dropped[0]})" if dropped else ""
        usable = plural(rows, "usable row")
        raise InputError(f"there is too little data, with {usable}{why}; give at least {needed}")
    check_background_size(rows, len(columns))
    if abs(columns).max() > _LARGEST or any(0 < s < 1 / _LARGEST for s in np.ptp(columns, axis=1)):
        raise InputError("a column is too large or varies too little to fit; rescale it")
    varies = np.ptp(columns, axis=1) > 0
    if not varies[-1]:
        raise InputError("the target is constant, so there is nothing to explain; check --target")
    if not varies[:-1].any():
        raise InputError("every feature is constant; choose columns that vary")
