"""Sorts what the files hold into runs, and checks each run against the robot's next."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ... import limits
from ...errors import plural, printable
from ..by_file.reading import FileResult
from ..findings import Findings
from ..index import Index
from ..record_types import LARGEST
from ..remarks import (
    DAMAGE,
    ID_LENGTH,
    MISSING,
    NOTE,
    RUN,
    SEALS,
    RecordId,
    Remark,
    Trace,
    after_answer,
)
from ..times import in_natural_order
from ..trust import Trust
from .ordering import Ordering
from .runs import Run
from .seals import Seals, joined_seals

_NODE_FILE = re.compile(r".*_\d{8}T\d{6}Z_([0-9a-f]{16})_(\d+)\.mcap(\.zstd)?")


def check_runs(
    index: Index,
    files: Mapping[int, FileResult],
    ordering: Ordering,
    trust: Trust | None,
    findings: Findings,
) -> dict[str, Run]:
    """Gives the runs that have answers or seals."""
    seals = joined_seals(index, files, trust)

    def new_run(run_id: str) -> Run:
        return Run(run_id, seals[run_id], index, findings, trust)

    runs = _runs_in(files.values(), new_run)
    known_last: dict[str, int] = defaultdict(int)
    first_numbers: dict[tuple[str, str], int] = {}  # by robot and key
    for identity in (run.seals.identity for run in runs.values() if run.seals.identity):
        previous, robot = identity.previous_run_id, identity[:2]
        known_last[previous] = max(known_last[previous], identity.previous_run_sequence)
        first_numbers[robot] = min(
            first_numbers.get(robot, identity.run_number), identity.run_number
        )
    for run in runs.values():
        ordering.check(run, known_last[run.run_id] if run.run_id else 0)
        run.check_seals()
    query = "SELECT DISTINCT run_id FROM records WHERE run_id IS NOT NULL"
    for (run_id,) in index.database.execute(query):
        if run_id not in runs:
            ordering.check(Run(run_id, Seals(trust), index, findings, trust), 0)
    for run in runs.values():
        if run.seals.identity and run.seals.identity.previous_run_id:
            _check_succession(run, runs, first_numbers[run.seals.identity[:2]], findings)
    _check_empty_files(files.values(), runs, new_run, findings)
    _note_forks(runs.values(), findings)
    if trust:
        absent = {printable(name, 200) for name in trust.robots} - {r.robot for r in runs.values()}
        findings.absent_robots = in_natural_order(absent)
    return runs


def _runs_in(files: Iterable[FileResult], new_run: Callable[[str], Run]) -> dict[str, Run]:
    runs: dict[str, Run] = {}
    for file in files:
        for run_id in sorted(file.run_ids):
            runs.setdefault(run_id, new_run(run_id))
        limits.enforce(len(runs), limits.AUDIT_RUNS, "runs", "audit fewer bags")
        for run_id, robots in file.robots.items():
            for robot, topic in robots.items():
                runs[run_id].robots.setdefault(robot, topic)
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
        trace = Trace(
            RecordId(SEALS, previous.run_id, last.number + 1),
            absent=identity.previous_run_seals - last.number,
            span=(after_answer(last.sequence), LARGEST),
        )
        previous.seal_problem(
            f"{text} knows of {identity.previous_run_seals}", previous.last, last.seconds, trace
        )
    if identity.run_number <= first_number:
        return
    if run.is_partial:
        span = 0, after_answer(start.sequence)
        trace = Trace(RecordId(SEALS, run.run_id, 1), absent=start.number - 1, span=span)
        text = "its start is in no bag, though an earlier run is"
        run.seal_problem(text, 0, start.seconds, trace)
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
    where = f"run {printable(identity.previous_run_id, ID_LENGTH)}"
    remark = Remark(MISSING, where, text, (), following.robot, trace=Trace(noun=RUN))
    before, after = earlier.neighbour(earlier.last), following.neighbour(following.first)
    findings.problem(
        replace(remark, seconds=(before or start).seconds, before=before, after=after), answers
    )
    findings.missing_runs += 1 + max(more, 0)


def _note_forks(runs: Iterable[Run], findings: Findings) -> None:
    """A key belongs to one robot, whose runs count up. A copy of `state_dir` breaks either rule."""
    by_key: dict[str, dict[tuple[int, str], list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if identity := run.seals.identity:
            by_key[identity.key][identity.run_number, run.robot].append(run)
    for key, places in by_key.items():
        robots = " and ".join(in_natural_order({robot for _, robot in places}))
        forks = [place for place, twins in places.items() if len(twins) > 1]
        if forks:
            number, robot = min(forks)
            twins = " and ".join(printable(run.run_id) for run in places[number, robot])
            fork = f"The history of {robot} forks: {twins} each claim to be its run {number}."
        elif len({robot for _, robot in places}) > 1:
            fork = f"The history of one key forks: {robots} share it."
        else:
            continue
        findings.forks.append(printable(fork, 500))
        text = f"{fork} A state_dir was copied or set back; give each robot its own key"
        findings.note(Remark(NOTE, f"key {printable(key, 100)}", text))


def _check_empty_files(
    files: Iterable[FileResult],
    runs: dict[str, Run],
    new_run: Callable[[str], Run],
    findings: Findings,
) -> None:
    """From release 0.2.0 on, the node never leaves an empty file, so someone has emptied it."""
    for file in files:
        if not file.topics and (name := _NODE_FILE.fullmatch(file.path.name)):
            run = runs.setdefault(name[1], new_run(name[1]))
            run.ends_in_damage = True
            if run.seals.last and (run.is_open or run.is_partial):
                text = "it has been emptied: the node never leaves a file without records"
                number = 1 if name[2] == "0" else run.seals.last.number + 1
                trace = Trace(cuts=(RecordId(SEALS, run.run_id, number),))
                remark = Remark(DAMAGE, printable(str(file.path)), text, (), run.robot, trace=trace)
                findings.problem(run.between(remark, run.last, 0))
