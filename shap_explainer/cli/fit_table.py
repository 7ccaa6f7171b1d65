"""`shap-explainer fit` on a table of past missions."""

import json
from argparse import Namespace

from ..errors import InputError, plural, printable
from ..explainer import Explainer
from ..files.observed import remarks
from ..fit.drafting import drafted
from ..fit.fitted import COVERAGE
from ..fit.missions import read_missions
from ..fit.reporting import are_few, held_out_settings, warnings_about, where_the_earlier_stands
from ..fit.selection import FOLDS
from ..fit.writing import model_files
from . import FINE
from .outputs import trial_load, write_models


def run(arguments: Namespace) -> int:
    earlier = Explainer.from_yaml(arguments.config) if arguments.config else None
    template = earlier.spec if earlier else None
    if not (names := arguments.features or (template and template.names)):
        raise InputError("name the features with --features, or take a model's with --config")
    missions = read_missions(
        arguments.missions, names, arguments.target, template, arguments.column
    )
    allowance, draft = drafted(missions, earlier)
    missions, chosen = allowance.missions, allowance.fitted.fit
    mean_mae, warnings = chosen.mean_mae, warnings_about(allowance, draft)
    files = model_files(arguments.output, missions, chosen, draft, template)
    loaded = trial_load(files, arguments.output).spec
    share = draft.margin_share
    margin = loaded.margin_minutes if share is None else None
    warnings += [f"Every answer will be in doubt: {doubt.text}." for doubt in loaded.doubts]
    write_models(files, [arguments.missions], arguments.force)

    formula = draft.formula.splitlines()
    worn = allowance.health[allowance.health < 1]
    degree, settings = chosen.polynomial.monomials.degree, chosen.settings
    if arguments.json:
        facts = {"cv_mae": chosen.cv_mae, "mean_mae": mean_mae, "margin_minutes": margin}
        about = {"degree": degree, "formula": " ".join(formula)}
        data = {"rows": len(missions.target), "dropped": missions.dropped, "warnings": warnings}
        data["unobserved"] = missions.unobserved
        again = {
            "margin_share": share,
            "from_earlier": draft.from_earlier,
            "earlier_scale": draft.earlier_scale,
            "worn_missions": len(worn),
        }
        between = {
            "settings": settings.count if settings and settings.features else None,
            "setting_mae": chosen.setting_mae if settings else None,
        }
        print(json.dumps(facts | about | data | between | again))
        return FINE
    print(f"Wrote {' and '.join(map(str, files))} from {len(missions.target):,} missions.")
    kind = "The earlier formula, corrected by a" if allowance.fitted.is_correction else "A"
    print(f"{kind} polynomial of degree {degree}:", *formula, sep="\n  ")
    print(f"Mean error in {FOLDS}-fold cross-validation: {chosen.cv_mae:.3g}", end=" ")
    print(f"(predicting the mean: {mean_mae:.3g}).")
    if settings and not are_few(settings):  # otherwise this is among the warnings
        print(held_out_settings(missions, chosen, settings))
    within = f"{margin:g}" if share is None else f"{share:.1%}"
    print(f"At least {COVERAGE:.0%} of held-out missions are within {within} of the prediction.")
    if len(worn):
        print(
            f"The battery was worn in {plural(len(worn), 'mission')}, with a health down to "
            f"{worn.min():.0%}. The model is for the soundest."
        )
    for line in where_the_earlier_stands(draft):
        print(line)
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
