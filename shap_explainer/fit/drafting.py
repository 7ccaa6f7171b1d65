"""From a table's missions, and perhaps an earlier model, to the model that will be written."""

from dataclasses import replace
from functools import partial

from ..errors import InputError
from ..explainer import Explainer
from .cover import Cover
from .draft import Draft
from .earlier import Earlier
from .fitted_formula import fit_formula
from .health import Allowance, allow_for_health
from .missions import Missions


def drafted(missions: Missions, model: Explainer | None) -> tuple[Allowance, Draft]:
    new, warnings = Cover.of(missions, model.spec.units if model else {}), []
    if model:
        try:
            earlier = Earlier(model, missions, new)
            found = allow_for_health(
                missions, partial(fit_formula, earlier_formula=earlier.formula)
            )
            return found, earlier.beside(found.missions, found.fitted)
        except InputError as error:
            warnings.append(
                f"The earlier model cannot stand where the new missions say nothing: {error}. "
                "Only missions like the new ones are trusted."
            )
        new = _with_zeros_of(model, new, missions)
    found = allow_for_health(missions, fit_formula)
    return found, Draft(new, found.fitted.formula, found.fitted.fit.margin, warnings=warnings)


def _with_zeros_of(model: Explainer, new: Cover, missions: Missions) -> Cover:
    """A range that started at 0 still does, since a slope's then counts descents as flat."""
    from_zero = {each.name for each in model.spec.features if each.min == 0}
    features = (
        replace(each, min=max(each.min, 0.0)) if each.name in from_zero and low >= 0 else each
        for each, low in zip(new.features, missions.columns.min(axis=1))
    )
    return replace(new, features=tuple(features))
