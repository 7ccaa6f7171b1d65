"""`shap-explainer audit`."""

import json
from argparse import Namespace
from pathlib import Path

from ..errors import InputError, needs_extra
from ..files.model_file import read_model_file
from . import FAILED, FINE, UNUSABLE
from .outputs import check_output
from .progress import progress_bar

with needs_extra("audit", "The audit"):
    from ..audit.auditor import auditing
    from ..audit.trust import Trust
    from ..audit.workers import usable_cores
    from ..report.export import write_export
    from ..report.export_legs import write_legs
    from ..report.text import describe


def run(arguments: Namespace) -> int:
    check_output(arguments.report, "--report", (".html", ".htm"))
    check_output(arguments.export, "--export", (".csv",))
    check_output(legs := arguments.export_legs, "--export-legs", (".csv",))
    if legs and arguments.export and legs.resolve() == arguments.export.resolve():
        raise InputError(f"--export and --export-legs both name {legs}; give two names")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError(f"--jobs is {arguments.jobs}; give 1 or more")
    with (
        progress_bar(100, "%") as bar,
        auditing(
            [Path(value) for value in arguments.values],
            [read_model_file(path) for path in arguments.config],
            Trust(arguments.trust) if arguments.trust else None,
            is_detailed=bool(arguments.report or arguments.export or legs),
            cores=arguments.jobs or usable_cores(),
            progress=lambda done: bar.update(100 * done - bar.n),
        ) as audited,
    ):
        findings = audited.findings
        if (findings.explanations or findings.has_failed) and arguments.report:
            with needs_extra("audit", "A report"):
                from ..report.html import write_report
            write_report(arguments.report, audited)
        if findings.explanations and arguments.export:
            write_export(arguments.export, audited)
        if findings.explanations and legs:
            write_legs(legs, audited)
    print(json.dumps(findings.as_json()) if arguments.json else describe(findings))
    return FINE if findings.passed else FAILED if findings.has_failed else UNUSABLE
