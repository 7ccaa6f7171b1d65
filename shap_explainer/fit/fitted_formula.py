"""A formula for the new missions: a polynomial, or an earlier formula that one corrects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..models.formula.parser import parse
from ..spec.features import Feature
from .branches import corrected
from .cover import Cover
from .fitted import Fit, best_fit, best_fit_to_use
from .missions import Missions
from .terms import formula_of


@dataclass(frozen=True)
class FittedFormula:
    fit: Fit
    formula: str
    predicted: Array  # for each mission
    is_correction: bool = False


def fit_formula(missions: Missions, earlier_formula: str = "") -> FittedFormula:
    """The earlier formula is built on where that gives the smaller held-out error."""
    plain = _on_top_of(missions, None)
    if not earlier_formula:
        return plain
    cover = Cover.of(missions, {})
    points = np.hstack([missions.columns, cover.probes(missions.columns)])
    minutes = evaluated(earlier_formula, cover.features, points)
    at_missions = minutes[: len(missions.target)]
    if not np.isfinite(minutes).all() or at_missions.mean() <= 0:
        return plain
    scale = float(f"{missions.level(at_missions)[0]:.4g}")
    if not scale > 0:
        return plain
    built = _on_top_of(missions, scale * at_missions)
    if built.fit.cv_mae + built.fit.setting_mae > plain.fit.cv_mae + plain.fit.setting_mae:
        return plain
    fit = replace(built.fit, mean_mae=plain.fit.mean_mae)
    return FittedFormula(
        fit, corrected(earlier_formula, scale, built.formula), built.predicted, True
    )


@np.errstate(all="ignore")
def evaluated(formula: str, features: Sequence[Feature], columns: Array) -> Array:
    return np.asarray(parse(formula, features).evaluate(columns) + np.zeros(columns.shape[1]))


def _on_top_of(missions: Missions, offset: Array | None) -> FittedFormula:
    design, misses = missions.design, missions.misses
    if missions.use:
        fit = best_fit_to_use(design.columns, missions.use, misses, design.choices, offset)
    else:
        fit = best_fit(design.columns, missions.target, misses, design.choices, offset)
    spread = float(np.ptp(missions.target))
    formula = formula_of(fit.polynomial, design.spellings, spread, fit.floor, fit.ceiling)
    return FittedFormula(
        fit, formula, fit.predict(design.columns) + (0 if offset is None else offset)
    )
