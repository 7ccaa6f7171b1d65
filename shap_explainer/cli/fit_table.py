"""`shap-explainer fit` on a table of past missions."""

import json
from argparse import Namespace

from ..errors import InputError, printable
from ..files.model_file import read_model_file
from ..files.observed import remarks
from ..fit.fitted import COVERAGE, best_fit, best_fit_to_use
from ..fit.missions import read_missions
from ..fit.reporting import are_few, held_out_settings, warnings_about
from ..fit.selection import FOLDS
from ..fit.writing import formula_lines, model_files
from . import FINE
from .outputs import trial_load, write_models


def run(arguments: Namespace) -> int:
    template = read_model_file(arguments.config).stated if arguments.config else None
    if not (names := arguments.features or (template and template.names)):
        raise InputError("name the features with --features, or take a model's with --config")
    missions = read_missions(arguments.missions, names, arguments.target, template)
    columns, choices = missions.design.columns, missions.design.choices
    if missions.use:
        chosen = best_fit_to_use(columns, missions.use, missions.misses, choices)
    else:
        chosen = best_fit(columns, missions.target, missions.misses, choices)
    mean_mae, warnings = chosen.mean_mae, warnings_about(missions, chosen)
    files = model_files(arguments.output, missions, chosen, template)
    loaded = trial_load(files, arguments.output).spec
    margin = loaded.margin_minutes
    warnings += [f"Every answer will be in doubt: {doubt.text}." for doubt in loaded.doubts]
    write_models(files, [arguments.missions], arguments.force)

    formula = formula_lines(missions, chosen)
    degree, settings = chosen.polynomial.monomials.degree, chosen.settings
    if arguments.json:
        facts = {"cv_mae": chosen.cv_mae, "mean_mae": mean_mae, "margin_minutes": margin}
        about = {"degree": degree, "formula": " ".join(formula)}
        data = {"rows": len(missions.target), "dropped": missions.dropped, "warnings": warnings}
        data["unobserved"] = missions.unobserved
        between = {
            "settings": settings.count if settings and settings.features else None,
            "setting_mae": chosen.setting_mae if settings else None,
        }
        print(json.dumps(facts | about | data | between))
        return FINE
    print(f"Wrote {' and '.join(map(str, files))} from {len(missions.target):,} missions.")
    print(f"A polynomial of degree {degree}:", *formula, sep="\n  ")
    print(f"Mean error in {FOLDS}-fold cross-validation: {chosen.cv_mae:.3g}", end=" ")
    print(f"(predicting the mean: {mean_mae:.3g}).")
    if settings and not are_few(settings):  # otherwise this is among the warnings
        print(held_out_settings(missions, chosen, settings))
    print(f"At least {COVERAGE:.0%} of held-out missions are within {margin:g} of the prediction.")
    if missions.use:
        print(
            "Some missions are short, so these errors are estimates without the gauge's rounding. "
            f"Together the missions used {missions.use.charge.sum():.3g} batteries."
        )
    if loaded.region:
        print("No mission was past these limits, so none that is will get ENOUGH:")
        print(*(f"  {printable(limit.show(loaded.by_name))}" for limit in loaded.region), sep="\n")
    for remark in remarks(missions.dropped, missions.unobserved):
        print(remark)
    for warning in warnings:
        print(f"Warning: {warning}")
    return FINE
