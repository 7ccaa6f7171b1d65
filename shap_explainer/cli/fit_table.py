"""`shap-explainer fit` on a table of past missions."""

import json
from argparse import Namespace

import numpy as np

from ..errors import InputError, plural, printable
from ..explainer import Explainer
from ..files.observed import remarks
from ..fit import reporting
from ..fit.cover import Cover
from ..fit.draft import Draft
from ..fit.earlier import fitted_again
from ..fit.fitted import COVERAGE, best_fit
from ..fit.health import measured_health, when_new
from ..fit.reading import read_missions
from ..fit.regression import FOLDS
from ..fit.writing import model_files
from . import FINE
from .outputs import trial_load, write_models


def run(arguments: Namespace) -> int:
    earlier = Explainer.from_yaml(arguments.config) if arguments.config else None
    template = earlier.spec if earlier else None
    if not (names := arguments.features or (template and template.names)):
        raise InputError("name the features with --features, or take a model's with --config")
    missions, past = read_missions(
        arguments.missions, names, arguments.target, earlier, arguments.column
    )
    warnings, worn = [*reporting.warnings_about_missions(missions)], np.empty(0)
    if past.health is not None:
        if (health := measured_health(missions, past.robots, past.health)) is None:
            warnings.append(reporting.CONFOUNDED)
        else:
            missions, worn = when_new(missions, health), health[health < 1]
    if earlier:
        draft = fitted_again(missions, earlier)
    else:
        draft = Draft.of(best_fit(missions), Cover.of(missions))
    fit, settings = draft.fit, draft.fit.settings
    warnings += [*draft.warnings, *reporting.warnings_about_fit(fit)]
    files = model_files(arguments.output, missions, arguments.target, draft, template)
    loaded = trial_load(files, arguments.output).spec
    share = draft.margin_share
    margin = loaded.margin_minutes if share is None else None
    warnings += [f"Every answer will be in doubt: {doubt.text}." for doubt in loaded.doubts]
    write_models(files, [arguments.missions], arguments.force)

    formula = draft.formula.splitlines()
    if arguments.json:
        facts = {"cv_mae": fit.cv_mae, "mean_mae": fit.mean_mae, "margin_minutes": margin}
        about = {"degree": fit.degree, "formula": " ".join(formula)}
        data = {"rows": len(missions), "dropped": past.dropped, "warnings": warnings}
        data["unobserved"] = past.unobserved
        again = {
            "margin_share": share,
            "from_earlier": draft.from_earlier,
            "earlier_scale": draft.earlier_scale,
            "worn_missions": len(worn),
        }
        between = {
            "settings": settings.number if settings and settings.names else None,
            "setting_mae": fit.setting_mae if settings else None,
        }
        print(json.dumps(facts | about | data | between | again))
        return FINE
    print(f"Wrote {' and '.join(map(str, files))} from {len(missions):,} missions.")
    kind = "The earlier formula, corrected by a" if fit.is_correction else "A"
    print(f"{kind} polynomial of degree {fit.degree}:", *formula, sep="\n  ")
    print(f"Mean error in {FOLDS}-fold cross-validation: {fit.cv_mae:.3g}", end=" ")
    print(f"(predicting the mean: {fit.mean_mae:.3g}).")
    if settings and not reporting.are_few(settings):  # otherwise this is among the warnings
        print(reporting.held_out_settings(fit, settings))
    within = f"{margin:g}" if share is None else f"{share:.1%}"
    print(f"At least {COVERAGE:.0%} of held-out missions are within {within} of the prediction.")
    if len(worn):
        print(
            f"The battery was worn in {plural(len(worn), 'mission')}, with a health down to "
            f"{worn.min():.0%}. The model is for the soundest."
        )
    for line in reporting.where_the_earlier_stands(draft):
        print(line)
    if missions.has_short_ones:
        print(
            "Some missions are short, so these errors are estimates without the gauge's rounding. "
            f"Together the missions used {missions.charge.sum():.3g} batteries."
        )
    if loaded.region:
        print("No mission was past these limits, so none that is will get ENOUGH:")
        print(*(f"  {printable(limit.show(loaded.by_name))}" for limit in loaded.region), sep="\n")
    for remark in remarks(past.dropped, past.unobserved):
        print(remark)
    for warning in warnings:
        print(f"Warning: {warning}")
    return FINE
