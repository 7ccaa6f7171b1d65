"""Checks that each Wear message follows from the one before, and each answer from the latest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..errors import printable
from ..formats import wear_records
from ..formats.wear_records import Event
from ..planning.outcomes import MEASURED
from ..planning.wear import NEW, Wear
from .differences import Difference, beside, describe, unequal
from .findings import MISMATCHED, MISSING, SEAL, Findings, Remark
from .robots import RobotWear
from .runs import Run
from .sheets import Sheet
from .wear_store import LARGEST, WearStore, decoded

_COPIED = ["status", "verdict", "predicted_minutes", "margin_minutes", "available_minutes"]
_COPIED += ["needed_minutes"]


class WearCheck:
    """Once all answers are in. Sound outcomes go to the findings, and are kept for an export."""

    def __init__(self, store: WearStore, runs: Mapping[str, Run], findings: Findings) -> None:
        self._store, self._runs, self._findings = store, runs, findings
        self._latest: tuple[str, int, Wear] = ("", 0, NEW)  # the message before, in this order
        self._latest_answer = 0  # that follows from any message before

    def check(self, marks: Sequence[bytearray | None]) -> None:
        """`marks` are each file's, or None for a file that does not count."""
        for copies in self._store.in_order():
            rows = [(row, own[row.position]) for row, file in copies if (own := marks[file])]
            if not rows:
                continue
            first = max(rows, key=lambda copy: copy[1])
            record, run = decoded(first[0].data), self._runs.get(first[0].run)
            if any(row.fingerprint != first[0].fingerprint for row, _ in rows):
                self._problem(record, MISMATCHED, "another record has its number", ("number",))
            if run and (objection := run.objection_to_wear(record, first[1])):
                self._problem(record, SEAL, objection)
            elif self._follows(record):
                self._keep(record, first[0].data)

    def _follows(self, record: Any) -> bool:
        run, number = record.run_id[:64], record.number
        if self._latest[0] != run:
            self._latest, self._latest_answer = (run, 0, NEW), 0
        last = self._latest[1]
        if last and number > last + 1:
            span = f"wear message {last + 1}" + (f" to {number - 1}" if number > last + 2 else "")
            self._problem(record, MISSING, f"{span} is in no bag", count=number - last - 1)
        self._latest_answer = max(self._latest_answer, self._store.last_use(run, last, number))
        if found := unequal(self._pairs(record)):
            self._problem(record, MISMATCHED, describe(found), tuple(name for name, _, _ in found))
        self._latest = (run, number, wear_records.wear_of(record))
        return not found

    def _pairs(self, record: Any) -> Iterator[Difference]:
        yield from beside(record, wear_records.expected(record, self._before(record)))
        if self._latest_answer > record.sequence:
            yield "sequence", record.sequence, f"{self._latest_answer}, an answer that ignores it"
        if (answer := self._answer_of(record)) and not _is_copy_of(record, *answer):
            yield "answer", "another", f"as recorded with sequence {record.answer_sequence}"

    def _before(self, record: Any) -> Wear | None:
        if record.event == Event.START and record.number == 1:
            return self._store.state(record.earlier_run_id[:64], record.earlier_number)
        return self._latest[2] if self._latest[1] == record.number - 1 else None

    def _answer_of(self, record: Any) -> tuple[Sheet, int] | None:
        run = self._runs.get(record.answer_run_id[:64])
        is_matched = record.event == Event.OUTCOME and record.answer_sequence
        return run.answers.find(record.answer_sequence) if run and is_matched else None

    def _keep(self, record: Any, data: bytes) -> None:
        findings, robot = self._findings, printable(record.robot, 200)
        if robot not in findings.wear:
            findings.wear[robot] = RobotWear(robot, findings.driven)
        findings.wear[robot].add(record)
        if record.event == Event.OUTCOME and findings.is_detailed:
            has_row = record.lesson in MEASURED and self._answer_of(record) is not None
            row = (record.answer_run_id[:64], min(record.answer_sequence, LARGEST), has_row, data)
            self._store.database.execute("INSERT INTO outcomes VALUES (?, ?, ?, ?)", row)

    def _problem(
        self, record: Any, kind: str, text: str, fields: tuple[str, ...] = (), count: int = 1
    ) -> None:
        where, run = f"run {printable(record.run_id, 64)}", self._runs.get(record.run_id[:64])
        where = where if kind == MISSING else f"wear message {record.number} ({where})"
        remark = Remark(
            kind, where, text, fields, printable(record.robot, 200), record.header.stamp.sec
        )
        if run and self._findings.has_room_for(kind):
            remark = run.between(remark, record.sequence, record.sequence + 1)
        self._findings.problem(remark, count)


def _is_copy_of(record: Any, sheet: Sheet, row: int) -> bool:
    """Whether an outcome has its answer as that was recorded, in any order of the features."""
    numbers = sheet.numbers
    values = zip(sheet.units, numbers["values"][:, row].tolist())
    pairs: list[Difference] = [(f, getattr(record, f), numbers[f].item(row)) for f in _COPIED]
    pairs += [
        ("health", record.answer_health, numbers["health"].item(row)),
        ("model_id", record.answer_model_id, sheet.source.model_id),
        ("mission_id", record.mission_id, sheet.texts["mission_id"][row]),
        (
            "values",
            {*zip(record.names, record.values.tolist())},
            {v for v in values if v[1] == v[1]},
        ),
    ]
    return not unequal(pairs)
