"""Sorts what the files hold into runs, and checks each run against the robot's next."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ... import limits
from ...errors import printable
from ..batches import ID_LENGTH
from ..by_file.reading import FileResult
from ..findings import DAMAGE, MISSING, Findings, Remark, plural
from ..trust import Trust
from ..wear_store import WearStore
from .runs import Run

_NODE_FILE = re.compile(r".*_\d{8}T\d{6}Z_([0-9a-f]{16})_\d+\.mcap(\.zstd)?")


def check_runs(
    files: Sequence[FileResult], wear: WearStore, trust: Trust | None, findings: Findings
) -> dict[str, Run]:
    runs = _runs_in(files, trust, findings)
    known_last: dict[str, int] = defaultdict(int)
    first_numbers: dict[tuple[str, str], int] = {}  # by robot and key
    for identity in (run.seals.identity for run in runs.values() if run.seals.identity):
        previous, robot = identity.previous_run_id, identity[:2]
        known_last[previous] = max(known_last[previous], identity.previous_run_sequence)
        first_numbers[robot] = min(
            first_numbers.get(robot, identity.run_number), identity.run_number
        )
    for run in runs.values():
        run.check_answers(wear, known_last[run.run_id] if run.run_id else 0)
        run.check_seals()
    for run in runs.values():
        if run.seals.identity and run.seals.identity.previous_run_id:
            _check_succession(run, runs, first_numbers[run.seals.identity[:2]], findings)
    _check_empty_files(files, runs, trust, findings)
    return runs


def _runs_in(
    files: Sequence[FileResult], trust: Trust | None, findings: Findings
) -> dict[str, Run]:
    runs: dict[str, Run] = {}
    for file in files:
        for run_id in sorted(file.run_ids):
            runs.setdefault(run_id, Run(run_id, files, findings, trust))
        limits.enforce(len(runs), limits.AUDIT_RUNS, "runs", "audit fewer bags")
        for kept in file.batches:
            runs[kept.source.run_id].batches.append((kept, file))
        for run_id, part in file.chain_parts.items():
            runs[run_id].seals.add(part, file)
    return runs


def _check_succession(
    run: Run, runs: dict[str, Run], first_number: int, findings: Findings
) -> None:
    """`first_number` is that of the robot's earliest run here."""
    identity, start = run.seals.identity, run.seals.first
    assert identity and start
    previous = runs.get(identity.previous_run_id)
    if (
        previous
        and previous.seals.last
        and previous.seals.last.number < identity.previous_run_seals
    ):
        last = previous.seals.last
        text = f"its end is cut off: it stops at seal {last.number}, and the robot's next run"
        previous.seal_problem(
            f"{text} knows of {identity.previous_run_seals}", previous.last, last.seconds
        )
    if identity.run_number <= first_number:
        return
    if run.is_partial:
        run.seal_problem("its start is in no bag, though an earlier run is", 0, start.seconds)
    if not previous:
        _add_missing_run(run, runs, findings)


def _add_missing_run(following: Run, runs: dict[str, Run], findings: Findings) -> None:
    identity, start = following.seals.identity, following.seals.first
    assert identity and start
    number, earlier = max(
        (
            (other.run_number, run)
            for run in runs.values()
            if (other := run.seals.identity) and other[:2] == identity[:2]
            if other.run_number < identity.run_number
        ),
        key=lambda numbered: numbered[0],
    )
    answers, more = identity.previous_run_sequence, identity.run_number - number - 2
    text = f"the whole run, with {plural(answers, 'answer')}, is in no bag"
    text += f", nor {plural(more, 'run')} before it" if more > 0 else ""
    remark = Remark(
        MISSING, f"run {printable(identity.previous_run_id, ID_LENGTH)}", text, (), following.robot
    )
    before = earlier.answers.neighbour(earlier.last)
    after = following.answers.neighbour(following.first)
    findings.problem(
        replace(remark, seconds=(before or start).seconds, before=before, after=after), answers
    )
    findings.missing_runs += 1 + max(more, 0)


def _check_empty_files(
    files: Sequence[FileResult], runs: dict[str, Run], trust: Trust | None, findings: Findings
) -> None:
    """From release 0.2.0 on, the node never leaves an empty file, so someone has emptied it."""
    for file in files:
        if not file.topics and (name := _NODE_FILE.fullmatch(file.path.name)):
            run = runs.setdefault(name[1], Run(name[1], files, findings, trust))
            run.has_empty_file = True
            if run.seals.last and (run.is_open or run.is_partial):
                text = "it has been emptied: the node never leaves a file without records"
                remark = Remark(DAMAGE, printable(str(file.path)), text, (), run.robot)
                findings.problem(run.between(remark, run.last, 0))
