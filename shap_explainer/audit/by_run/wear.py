"""Checks the Wear messages across files: their order, their seals, and the answers they name."""

import marshal
from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...codes import OutcomeStatus
from ...errors import printable
from ...formats.decoding import decode_record
from ...formats.definitions import WEAR
from ..by_file.reading import FileResult
from ..by_file.seals import IN_SEAL, NOT_IN_SEAL
from ..differences import Difference, describe, unequal
from ..findings import MISMATCHED, MISSING, SEAL, Findings
from ..outcomes import RobotWear
from ..remarks import ANSWER, WEAR_MESSAGE, RecordId, Remark, Spot, Trace, after_answer
from ..wear_store import LARGEST, StoredWear, WearStore
from .gaps import gaps, numbers, numbers_by_run
from .replans import Replans
from .runs import NOT_AS_SEALED, UNCOVERED, Run


class WearCheck:
    """Once all answers are in. Sound outcomes go to the findings, and are kept for an export."""

    def __init__(
        self,
        store: WearStore,
        files: Sequence[FileResult],
        runs: Mapping[str, Run],
        findings: Findings,
    ) -> None:
        self._store, self._files, self._runs, self._findings = store, files, runs, findings
        self._replans = Replans(store, runs, findings.finished)
        self._previous: StoredWear | None = None
        unusable = (record for file in files for record in file.unusable)
        self._unusable = numbers_by_run(unusable, WEAR_MESSAGE)  # which are not missing

    def check(self) -> None:
        needs_seals = bool(self._findings.trust_file)
        for copies in self._store.in_order():
            found = [(self._coverage(copy), copy) for copy in copies]
            covered, wear = found[0]
            if len(found) > 1:
                covered, wear = max(found, key=lambda copy: copy[0])
                if any(
                    _fields(other.data) != _fields(wear.data)
                    for _, other in found
                    if other.data != wear.data
                ):
                    strays = [copy for own, copy in found if own == NOT_IN_SEAL]
                    trace = self._trace(*strays or [wear])._replace(is_changed=bool(strays))
                    text = "another record has its number"
                    self._problem(wear, MISMATCHED, text, ("number",), trace)
            run = self._runs.get(wear.run_id)
            text = run.wear_seal_problem(wear, covered) if run else UNCOVERED * needs_seals
            if text:
                trace = self._trace(*copies)._replace(
                    is_changed=text == NOT_AS_SEALED, cause="" if run else wear.run_id
                )
                self._problem(wear, SEAL, text, (), trace)
                insort(self._unusable[wear.run_id], wear.number)
            else:
                is_trusted = bool(run and run.is_trusted and covered == IN_SEAL)
                self._check_message(wear, is_believed=is_trusted or not needs_seals)
        self._findings.finished.count_followed_once()
        self._replans.drop_repeats()

    def _check_message(self, wear: StoredWear, is_believed: bool) -> None:
        self._check_order(wear)
        summary = wear.summary
        found: list[Difference] = []
        run = self._runs.get(summary.answer_run_id) if summary.answer_sequence else None
        answer, has_row = run.answers.summary(summary.answer_sequence) if run else (None, False)
        if run and run.is_trusted and run.robot != printable(summary.robot, 200):
            found.append(("answer", f"one of {run.robot}", "one of the same robot"))
        if (
            answer
            and answer != summary.answer
            and unequal(("", *pair) for pair in zip(answer, summary.answer))
        ):
            found.append(
                ("answer", "another", f"as recorded with sequence {summary.answer_sequence}")
            )
        if found:
            fields = tuple(name for name, _, _ in found)
            trace = self._trace(wear)._replace(
                needs=(RecordId(ANSWER, summary.answer_run_id, summary.answer_sequence),)
            )
            self._problem(wear, MISMATCHED, describe(found), fields, trace)
        elif is_believed:
            self._keep(wear, has_answer=has_row)

    def _check_order(self, wear: StoredWear) -> None:
        previous, self._previous = self._previous, wear
        if previous and previous.run_id == wear.run_id and wear.number > previous.number + 1:
            for span in gaps(previous.number + 1, wear.number - 1, self._unusable[wear.run_id]):
                self._missing(previous, wear, *span)

    def _keep(self, wear: StoredWear, has_answer: bool) -> None:
        findings, summary = self._findings, wear.summary
        robot, run = printable(summary.robot, 200), self._runs.get(wear.run_id)
        if robot not in findings.wear:
            findings.wear[robot] = RobotWear(robot, findings.finished)
        findings.wear[robot].add(wear.run_id, summary, run.place if run else None)
        if summary.is_the_nodes:
            self._replans.add(wear)
        # The fleet's outcome of a followed mission only repeats the node's own.
        if summary.outcome_status not in (None, OutcomeStatus.FOLLOWED) and findings.is_detailed:
            row = (
                summary.answer_run_id,
                min(summary.answer_sequence, LARGEST),
                has_answer,
                wear.data,
            )
            self._store.database.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?)", row)

    def _coverage(self, wear: StoredWear) -> int:
        return self._files[wear.file].coverage[wear.summary.position]

    def _trace(self, *copies: StoredWear) -> Trace:
        wear = copies[0]
        return Trace(
            RecordId(WEAR_MESSAGE, wear.run_id, wear.number),
            span=(after_answer(wear.summary.sequence),) * 2,
            spots=tuple(Spot(str(self._files[c.file].path), c.summary.position) for c in copies),
            is_sealed=self._coverage(wear) == IN_SEAL,
        )

    def _missing(self, previous: StoredWear, wear: StoredWear, first: int, last: int) -> None:
        run_id, latest = wear.run_id, wear.summary.sequence
        since = max(previous.summary.sequence, self._store.last_answer_before(run_id, first))
        span = after_answer(min(since, latest)), after_answer(latest)
        trace = Trace(RecordId(WEAR_MESSAGE, run_id, first), absent=last - first + 1, span=span)
        text = f"wear message {numbers(first, last)} is in no bag"
        robot = printable(wear.summary.robot, 200)
        remark = Remark(MISSING, f"run {printable(run_id)}", text, (), robot, trace=trace)
        if (run := self._runs.get(run_id)) and self._findings.has_room_for(MISSING):
            # An answer that names the last of them came after it.
            until = max(since, self._store.last_answer_before(run_id, last))
            is_named = self._store.last_answer_before(run_id, last + 1) > until
            remark = run.between(remark, since, (until if is_named else latest) + 1)
        if remark.seconds is None:
            remark = replace(remark, seconds=previous.summary.seconds)
        self._findings.problem(remark, trace.absent)

    def _problem(
        self, wear: StoredWear, kind: str, text: str, fields: tuple[str, ...], trace: Trace
    ) -> None:
        summary, where = wear.summary, f"wear message {wear.number} (run {printable(wear.run_id)})"
        robot = printable(summary.robot, 200)
        remark = Remark(kind, where, text, fields, robot, summary.seconds, trace=trace)
        if self._findings.has_room_for(kind):
            asked, run = self._runs.get(summary.answer_run_id), self._runs.get(wear.run_id)
            if mission := asked and asked.answers.neighbour(summary.answer_sequence):
                remark = replace(remark, mission=mission)
            elif run:
                remark = run.between(remark, summary.sequence, summary.sequence + 1)
        self._findings.problem(remark)


def _fields(data: bytes) -> bytes:
    """Equal for copies of one message, whose own bytes may differ in their padding."""
    record = decode_record(data, WEAR)
    fields = vars(record) | {"header": vars(record.header.stamp)}
    return marshal.dumps(fields, 2)  # the version that has no shared references
