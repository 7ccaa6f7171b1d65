"""Checks changes of verdict and debriefs across files: their order, seals, answers and outcomes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import SimpleNamespace

from ...answers.causes import Status
from ...errors import printable, quoted
from ...formats.newest import Ending
from ...formats.versions import FORMATS
from ..batches import Fault
from ..by_file.seals import IN_SEAL, NO_SEAL
from ..differences import Difference, apart, mismatch, unequal
from ..findings import MISMATCHED, MISSING, NEWER, NOTE, SEAL, UNVERIFIABLE, Findings, Remark
from ..followed import NOUNS, CheckedRecord, Followed, StrandedMission
from ..followed_store import FollowedStore
from ..wear_store import LARGEST, WearStore
from .runs import NOT_AS_SEALED, UNCOVERED, Run

_CONFLICT = Fault(MISMATCHED, "another record has its number", ("number",))


class FollowedCheck:
    """Once all answers are in. Sound records are kept for the report and the export."""

    def __init__(
        self, store: FollowedStore, wear: WearStore, runs: Mapping[str, Run], findings: Findings
    ) -> None:
        self._store, self._wear, self._runs, self._findings = store, wear, runs, findings
        self._last_debriefs: dict[str, int] = {}  # by run, the number of its latest so far
        self._resumed: list[tuple[Followed, bool]] = []  # debriefs of an earlier run's mission

    def check(self) -> None:
        for run_id in self._store.runs():
            self._check_run(run_id)
        for debrief, has_row in self._resumed:
            run_id = debrief.answer_run_id
            self._store.join(debrief, has_row, run_id, self._last_debriefs.get(run_id, 0), LARGEST)

    def _check_run(self, run_id: str) -> None:
        run, last_sealed = self._runs.get(run_id), self._store.last_number(run_id, IN_SEAL)
        has_start = bool(run and run.seals.first and not run.is_partial)
        # A recorder that starts late is sent the last debriefs, but not the changes between them.
        may_be_late, reached = not has_start, 0
        sound: Followed | None = None  # the record before, if it is
        for copies in self._store.in_order(run_id):
            coverage, checked = copies[0]
            record = checked.record
            distinct = {each.fingerprint: each.record for _, each in copies}
            self._findings.followed.found.update(each.kind for each in distinct.values())
            for fingerprint, other in distinct.items():
                if fingerprint != checked.fingerprint:
                    self._problem(other, _CONFLICT)
            if text := self._seal_problem(record, coverage, record.number > last_sealed):
                self._problem(record, Fault(SEAL, text))
                continue
            if record.number > reached + 1 and (reached or has_start):
                self._gap(record, reached, may_be_late)
            may_be_late &= bool(record.use) and coverage == NO_SEAL
            fault = checked.fault or self._fault(checked, sound)
            reached, sound = record.number, None if fault else record
            if fault:
                self._problem(record, fault)
            else:
                self._findings.followed.verified[record.kind] += 1
                if not self._findings.trust_file or (
                    run and run.is_trusted and coverage == IN_SEAL
                ):
                    self._keep(record)
            if record.use:
                self._last_debriefs[run_id] = record.number

    def _seal_problem(self, record: Followed, coverage: int, is_after_sealed: bool) -> str:
        if not (run := self._runs.get(record.run_id)):
            return UNCOVERED if self._findings.trust_file else ""
        text = run.record_seal_problem(
            "followed mission's record", record.robot, record.sequence, is_after_sealed, coverage
        )
        is_whole = run.seals.last and not (run.is_open or run.is_partial)
        is_added = is_whole and is_after_sealed and record.recorded
        return text or (NOT_AS_SEALED if is_added else "")

    def _fault(self, checked: CheckedRecord, before: Followed | None) -> Fault | None:
        record = checked.record
        found = [*self._of_answer(checked)]
        if record.change:
            found += self._of_change(record, before)
        elif record.use and record.wear_number:
            if not (wear := self._wear.message(record.run_id, record.wear_number)):
                text = f"its outcome is message {record.wear_number} on the topic ~/wear"
                return Fault(UNVERIFIABLE, f"{text}, which is in no bag", ("wear_number",))
            debrief = SimpleNamespace(**record._asdict(), **record.use._asdict())
            found += FORMATS[record.version].outcome_faults(debrief, wear[1], checked.most_cost)
        return mismatch(found) if found else None

    def _of_answer(self, checked: CheckedRecord) -> Iterator[Difference]:
        record, use = checked.record, checked.record.use
        if not (run := self._runs.get(record.answer_run_id)):
            return
        if run.is_trusted and run.robot != printable(record.robot, 200):
            yield "answer", f"one of {run.robot}", "one of the same robot"
        if not (answer := run.answers.summary(record.answer_sequence)[0]):
            return
        status, _, health, predicted, _, _, needed, model_id, mission_id, _ = answer
        yield from unequal([("mission_id", record.mission_id, mission_id)])
        if use:
            yield from unequal([("health", use.health, health)])
        # Out of range, a mission with no legs keeps a descent that its plan takes as flat.
        if use and use.model_id == model_id and status == Status.OK:
            planned = FORMATS[record.version].planned_use(needed, predicted, health)
            if math.isfinite(planned) or math.isfinite(use.planned_use):
                yield from apart("planned_use", use.planned_use, planned, checked.tolerance)

    def _of_change(self, record: Followed, before: Followed | None) -> Iterator[Difference]:
        later = self._wear.message(record.run_id, record.wear_number + 1)
        if later and later[1].sequence < record.sequence:
            yield "rest.wear_number", record.wear_number, "that of the latest wear message"
        if before and before.change and record.change and _goes_on_from(record, before):
            verdicts = record.change.earlier_verdict, before.change.verdict
            yield from unequal([("earlier_verdict", *verdicts)])

    def _keep(self, record: Followed) -> None:
        if record.use and record.use.ending == Ending.STRANDED:
            about = printable(record.robot, 200), printable(record.mission_id, 300)
            answer = printable(record.answer_run_id), record.answer_sequence
            mission = StrandedMission(*about, *answer, record.seconds, record.use.covered)
            self._findings.followed.add_stranded(mission)
        if not self._findings.is_detailed:
            return
        run = self._runs.get(record.answer_run_id)
        has_row = bool(run and run.answers.summary(record.answer_sequence)[1])
        self._store.show(record, has_row)
        if record.use:
            self._findings.followed.measured.update(record.use.names[2:-1])
            after = self._last_debriefs.get(record.run_id, 0)
            self._store.join(record, has_row, record.run_id, after, record.number)
            if record.answer_run_id != record.run_id and not after:
                self._resumed.append((record, has_row))

    def _gap(self, record: Followed, reached: int, may_be_late: bool) -> None:
        count = record.number - reached - 1
        span = f"{reached + 1}" + (f" to {record.number - 1}" if count > 1 else "")
        text = f"change of verdict or debrief {span} is in no bag"
        remark = self._remark(record, MISSING, f"run {printable(record.run_id)}", text)
        if may_be_late:
            text += "; the recorder may have started after it, or left out ~/progress"
            self._findings.note(replace(remark, kind=NOTE, text=text))
        else:
            self._findings.problem(remark, count)

    def _problem(self, record: Followed, fault: Fault) -> None:
        where = f"{NOUNS[record.kind]} {record.number} of mission {quoted(record.mission_id)}"
        where += f" (run {printable(record.run_id)})"
        remark = self._remark(record, fault.outcome, where, fault.detail)
        # Of what is newer, only the answers are counted.
        self._findings.problem(replace(remark, fields=fault.fields), int(fault.outcome != NEWER))

    def _remark(self, record: Followed, kind: str, where: str, text: str) -> Remark:
        run, mission = self._runs.get(record.answer_run_id), None
        if run and self._findings.has_room_for(kind):
            mission = run.answers.neighbour(record.answer_sequence)
        return Remark(kind, where, text, (), printable(record.robot, 200), record.seconds, mission)


def _goes_on_from(record: Followed, before: Followed) -> bool:
    own, other = ((each.answer_run_id, each.answer_sequence) for each in (record, before))
    return own == other and record.number == before.number + 1
