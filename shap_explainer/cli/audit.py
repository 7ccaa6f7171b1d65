"""`shap-explainer audit`."""

import json
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryFile

from ..errors import InputError, needs_extra
from ..files.model_file import read_model_file
from . import FAILED, FINE, UNUSABLE
from .progress import progress_bar

with needs_extra("audit", "The audit"):
    from ..audit.auditor import audit
    from ..audit.export import Export
    from ..audit.report import Report
    from ..audit.text import describe


def run(arguments: Namespace) -> int:
    _check_output(arguments.report, "--report", (".html", ".htm"))
    _check_output(arguments.export, "--export", (".csv",))
    configs = [read_model_file(path) for path in arguments.config]
    with TemporaryFile("w+", encoding="utf-8") as spool:
        report, export = Report(), Export(spool)
        listeners = [report.add] * bool(arguments.report) + [export.add] * bool(arguments.export)
        with progress_bar(100, "%") as bar:
            paths = [Path(value) for value in arguments.values]
            findings = audit(
                paths,
                configs,
                listeners,
                lambda done: bar.update(100 * done - bar.n),
                [export.add_wear] * bool(arguments.export),
            )
        if findings.explanations and arguments.report:
            report.write(arguments.report, findings)
        if findings.explanations and arguments.export:
            export.write(arguments.export)
    print(json.dumps(findings.as_json()) if arguments.json else describe(findings))
    return FINE if findings.passed else FAILED if findings.has_failed else UNUSABLE


def _check_output(path: Path | None, option: str, suffixes: tuple[str, ...]) -> None:
    """Before the long work. The suffix keeps a slip of the hand from overwriting a bag."""
    if path and path.resolve().suffix.lower() not in suffixes:
        raise InputError(f"{option} would write to {path}; give a name that ends in {suffixes[0]}")
    if path and not path.parent.is_dir():
        raise InputError(f"{option}: there is no folder {path.parent}; create it first")
