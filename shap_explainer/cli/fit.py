"""`shap-explainer fit`."""

import json
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError, located, printable
from ..explainer import Explainer
from ..fit.missions import read_missions
from ..fit.selection import COVERAGE, FOLDS, best_fit, fit
from ..fit.writing import formula_lines, model_files
from . import FINE

_BEATS_THE_MEAN = 0.95  # a smaller gain is within the noise of cross-validation
_DROPPED_SHOWN = 20


def run(arguments: Namespace) -> int:
    missions = read_missions(arguments.missions, arguments.features, arguments.target)
    chosen = best_fit(missions.columns, missions.target)
    mean_mae = fit(missions.columns, missions.target, degree=0).cv_mae
    warnings = missions.warnings
    if chosen.cv_mae > _BEATS_THE_MEAN * mean_mae:
        warnings.append("The model is no better than predicting the mean; do not rely on it.")
    files = model_files(arguments.output, missions, chosen)
    margin = _try_out(files, arguments.output).spec.margin_minutes
    _write(files, arguments.missions, arguments.force)

    formula = formula_lines(missions, chosen)
    if arguments.json:
        facts = {"cv_mae": chosen.cv_mae, "mean_mae": mean_mae, "margin_minutes": margin}
        about = {"degree": chosen.monomials.degree, "formula": " ".join(formula)}
        data = {"rows": len(missions.target), "dropped": missions.dropped, "warnings": warnings}
        print(json.dumps(facts | about | data))
        return FINE
    print(f"Wrote {' and '.join(map(str, files))} from {len(missions.target):,} missions.")
    print(f"A polynomial of degree {chosen.monomials.degree}:", *formula, sep="\n  ")
    print(f"Mean error in {FOLDS}-fold cross-validation: {chosen.cv_mae:.3g}", end=" ")
    print(f"(predicting the mean: {mean_mae:.3g}).")
    print(f"{COVERAGE:.0%} of held-out missions are within {margin:g} of the prediction.")
    for problem in missions.dropped[:_DROPPED_SHOWN]:
        print(f"Dropped {printable(problem)}")
    if len(missions.dropped) > _DROPPED_SHOWN:
        print(f"Dropped {len(missions.dropped):,} rows in all; --json lists them.")
    for warning in warnings:
        print(f"Warning: {warning}")
    return FINE


def _try_out(files: dict[Path, str], output: Path) -> Explainer:
    with TemporaryDirectory() as scratch, located("the fitted model would not load"):
        for path, text in files.items():
            Path(scratch, path.name).write_text(text, encoding="utf-8")
        return Explainer.from_yaml(Path(scratch, output.name))


def _write(files: dict[Path, str], table: Path, force: bool) -> None:
    for path in files:
        if path.exists() and path.samefile(table):
            raise InputError(f"{path} is the table of missions; choose another --output")
        if path.exists() and not force:
            raise InputError(f"{path} exists; choose another --output, or pass --force")
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}; create it first")
    for path, text in files.items():
        # Written aside and then renamed, so that a full disk cannot destroy the old model.
        with TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
