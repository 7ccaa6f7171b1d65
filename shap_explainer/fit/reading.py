"""The usable rows of a table of past missions, and what is wrong with the rest."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError, located, plural, quoted
from ..explainer import Explainer
from ..files.defaults import flags
from ..files.observed import Observed, RouteModel, read_observed
from ..spec.features import check_label
from ..spec.model import check_background_size, check_features
from .gauge import LONG
from .health import LEAST_USE
from .missions import Missions
from .outliers import far_targets, far_values
from .regression import FOLDS

_LARGEST = 1e30  # the cubes of larger or smaller spreads leave the range of a float


def read_missions(
    path: Path,
    names: Sequence[str],
    target: str,
    earlier: Explainer | None = None,
    headings: Sequence[str] = (),
) -> tuple[Missions, Observed]:
    """Features that the `earlier` model also has take its units and its order of categories."""
    with located("--features and --target"):
        check_features(tuple(names))
        for name in (*names, target):
            check_label(name)
        if target in names:
            raise InputError(f"{quoted(target)} is in both; a model cannot predict its own input")
    stated = earlier.spec.by_name if earlier else {}
    units = {name: stated[name].unit if name in stated else "" for name in names}
    model = _route_model(earlier, names) if earlier else None
    past = read_observed(
        path, units, target, features=stated, with_health=True, route_model=model, columns=headings
    )
    missions = _checked(past)

    def cause(name: str, value: float, others: str) -> str:
        return f"column {quoted(name)}: {value:g} is far from {others}; check it"

    causes = {
        row: cause(name, column[row], "the other values")
        for name, column in missions.numbers.items()
        for row in np.flatnonzero(far_values(column)).tolist()
    }
    # Rounding can put a short mission's target anywhere.
    judged = np.setdiff1d(np.flatnonzero(missions.charge >= LONG), [*causes])
    missed = judged[far_targets(missions.only(judged))].tolist()
    causes |= {row: cause(target, missions.target[row], "similar missions") for row in missed}
    past = past.without(causes)
    return replace(_checked(past), misses=len(missed)), past


def _route_model(earlier: Explainer, names: Sequence[str]) -> RouteModel | None:
    """None if a route's means cannot stand for its legs, as with a category or a flag."""
    spec = earlier.spec
    if flags(spec) or any(each.categories or each.name not in names for each in spec.features):
        return None
    order = [names.index(name) for name in spec.names]
    return RouteModel(spec.model_id, lambda columns: earlier.model.predict(columns[order]))


def _checked(past: Observed) -> Missions:
    missions = Missions(past.features, past.columns, past.minutes_driven, past.charge_used)
    dropped, needed = past.dropped, max(FOLDS, 2 * (len(past.features) + 1))
    with located(past.path):
        if missions.has_short_ones and (total := missions.charge.sum()) < LEAST_USE:
            raise InputError(
                f"the missions used {total:.0%} of a battery in all, which is too little data; "
                f"record at least {LEAST_USE:.0%}"
            )
        if len(missions) < needed:
            why = f" ({len(dropped)} dropped, the first at {dropped[0]})" if dropped else ""
            rows = plural(len(missions), "usable row")
            raise InputError(f"there is too little data, with {rows}{why}; give at least {needed}")
        columns = np.vstack([missions.columns, missions.target])
        check_background_size(len(missions), len(columns))
        if abs(columns).max() > _LARGEST or any(0 < np.ptp(x) < 1 / _LARGEST for x in columns):
            raise InputError("a column is too large or varies too little to fit; rescale it")
        if not np.ptp(missions.target):
            raise InputError(
                "the target is constant, so there is nothing to explain; check --target"
            )
        if not np.ptp(missions.columns, axis=1).any():
            raise InputError("every feature is constant; choose columns that vary")
    return missions
