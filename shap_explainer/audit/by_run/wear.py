"""Checks the Wear messages across files: their order, their seals, and the answers they name."""

import marshal
from collections.abc import Mapping, Sequence

from ...errors import printable
from ...formats.newest import OutcomeStatus
from ..by_file.seals import IN_SEAL
from ..differences import Difference, describe, differences_in, unequal
from ..findings import MISMATCHED, MISSING, SEAL, Findings, Remark
from ..outcomes import RobotWear
from ..wear_store import LARGEST, StoredWear, WearStore, decoded, predecessor
from .runs import UNCOVERED, Run


class WearCheck:
    """Once all answers are in. Sound outcomes go to the findings, and are kept for an export."""

    def __init__(self, store: WearStore, runs: Mapping[str, Run], findings: Findings) -> None:
        self._store, self._runs, self._findings = store, runs, findings
        self._previous = ("", 0)  # the run and the number of the message before
        self._last_answer = 0  # of those that follow from any earlier message of the run
        self._has_conflict = False  # so a message may have been checked against a forged one

    def check(self, coverage: Sequence[bytearray]) -> None:
        """`coverage` is each file's."""
        needs_seals = bool(self._findings.trust_file)
        for copies in self._store.in_order():
            found = [(coverage[copy.file][copy.summary.position], copy) for copy in copies]
            covered, wear = found[0]
            if len(found) > 1:
                covered, wear = max(found, key=lambda copy: copy[0])
                if any(
                    _fields(other.data) != _fields(wear.data)
                    for _, other in found
                    if other.data != wear.data
                ):
                    self._problem(wear, MISMATCHED, "another record has its number", ("number",))
                    self._has_conflict = needs_seals
            run = self._runs.get(wear.run_id)
            text = run.wear_seal_problem(wear, covered) if run else UNCOVERED * needs_seals
            if text:
                self._problem(wear, SEAL, text)
            else:
                is_trusted = bool(run and run.is_trusted and covered == IN_SEAL)
                self._check_message(wear, is_believed=is_trusted or not needs_seals)
        self._findings.finished.count_followed_once()

    def _check_message(self, wear: StoredWear, is_believed: bool) -> None:
        self._check_order(wear)
        summary = wear.summary
        found = [] if summary.is_checked and not self._has_conflict else self._of_state(wear)
        if self._last_answer > summary.sequence:
            found.append(
                ("sequence", summary.sequence, f"{self._last_answer}, an answer that ignores it")
            )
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
            self._problem(wear, MISMATCHED, describe(found), tuple(name for name, _, _ in found))
        elif is_believed:
            self._keep(wear, has_answer=has_row)

    def _check_order(self, wear: StoredWear) -> None:
        (run_id, last), number = self._previous, wear.number
        if run_id != wear.run_id:
            self._last_answer = 0
        elif number > last + 1:
            span = f"wear message {last + 1}" + (f" to {number - 1}" if number > last + 2 else "")
            self._problem(wear, MISSING, f"{span} is in no bag", count=number - last - 1)
        self._previous = wear.run_id, number
        self._last_answer = max(self._last_answer, wear.earlier_answer)

    def _of_state(self, wear: StoredWear) -> list[Difference]:
        stored, record = decoded(wear.data)
        before = self._store.state(*predecessor(stored, record))
        return differences_in(record, stored.expected_wear(record, before))

    def _keep(self, wear: StoredWear, has_answer: bool) -> None:
        findings, summary = self._findings, wear.summary
        robot = printable(summary.robot, 200)
        if robot not in findings.wear:
            findings.wear[robot] = RobotWear(robot, findings.finished)
        findings.wear[robot].add(wear.run_id, summary)
        # The fleet's outcome of a followed mission only repeats the node's own.
        if summary.outcome_status not in (None, OutcomeStatus.FOLLOWED) and findings.is_detailed:
            row = (
                summary.answer_run_id,
                min(summary.answer_sequence, LARGEST),
                has_answer,
                wear.data,
            )
            self._store.database.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?)", row)

    def _problem(
        self, wear: StoredWear, kind: str, text: str, fields: tuple[str, ...] = (), count: int = 1
    ) -> None:
        where, run, summary = (
            f"run {printable(wear.run_id)}",
            self._runs.get(wear.run_id),
            wear.summary,
        )
        where = where if kind == MISSING else f"wear message {wear.number} ({where})"
        remark = Remark(kind, where, text, fields, printable(summary.robot, 200), summary.seconds)
        if run and self._findings.has_room_for(kind):
            remark = run.between(remark, summary.sequence, summary.sequence + 1)
        self._findings.problem(remark, count)


def _fields(data: bytes) -> bytes:
    """Equal for copies of one message, whose own bytes may differ in their padding."""
    record = decoded(data)[1]
    fields = vars(record) | {"header": vars(record.header.stamp)}
    return marshal.dumps(fields, 2)  # the version that has no shared references
