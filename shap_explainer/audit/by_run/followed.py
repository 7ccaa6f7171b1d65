"""Checks changes of verdict and debriefs across files: their order, seals, answers and outcomes."""

import math
from bisect import insort
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from ...codes import Ending, Status
from ...errors import printable, quoted
from ...formats.definitions import DEBRIEF
from ..batches import Fault
from ..by_file.seals import IN_SEAL, NO_SEAL, NOT_IN_SEAL
from ..differences import Difference, apart, may_follow_from_wear, mismatch, unequal
from ..expected.followed import outcome_faults, planned_use
from ..findings import MISMATCHED, MISSING, NEWER, NOTE, SEAL, UNVERIFIABLE, Findings
from ..followed import NOUNS, CheckedRecord, Followed, StrandedMission
from ..followed_store import FollowedStore
from ..remarks import (
    ANSWER,
    FOLLOWED_RECORD,
    WEAR_MESSAGE,
    Neighbour,
    RecordId,
    Remark,
    Trace,
    after_answer,
)
from ..wear_store import LARGEST, WearStore
from .gaps import gaps, numbers, numbers_by_run
from .runs import NOT_AS_SEALED, UNCOVERED, Run

_CONFLICT = Fault(MISMATCHED, "another record has its number", ("number",))
_WEAR_SEARCHED = 100  # messages, for the outcome of a missing debrief


class FollowedCheck:
    """Once all answers are in. Sound records are kept for the report and the export."""

    def __init__(
        self,
        store: FollowedStore,
        wear: WearStore,
        runs: Mapping[str, Run],
        findings: Findings,
        unusable: Iterable[RecordId],
    ) -> None:
        self._store, self._wear, self._runs, self._findings = store, wear, runs, findings
        self._unusable = numbers_by_run(unusable, FOLLOWED_RECORD)  # which are not missing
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
        may_be_late = not has_start
        previous: Followed | None = None
        sound: Followed | None = None  # the record before, if it is
        for copies in self._store.in_order(run_id):
            coverage, checked = copies[0]
            record = checked.record
            distinct = {each.fingerprint: (own, each) for own, each in copies}
            self._findings.followed.found.update(each.record.kind for _, each in distinct.values())
            for fingerprint, (own, other) in distinct.items():
                if fingerprint != checked.fingerprint:
                    self._problem(other, _CONFLICT, own)
            if text := self._seal_problem(record, coverage, record.number > last_sealed):
                self._problem(checked, Fault(SEAL, text), coverage)
                insort(self._unusable[run_id], record.number)
                continue
            if previous or has_start:
                first = previous.number + 1 if previous else 1
                for span in gaps(first, record.number - 1, self._unusable[run_id]):
                    self._gap(previous, record, *span, may_be_late)
            may_be_late &= bool(record.use) and coverage == NO_SEAL
            fault = checked.fault or self._fault(checked, sound)
            previous, sound = record, None if fault else record
            if fault:
                self._problem(checked, fault, coverage)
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
                lacking = RecordId(WEAR_MESSAGE, record.run_id, record.wear_number)
                text += ", which no bag has intact"
                return Fault(UNVERIFIABLE, text, ("wear_number",), lacking)
            debrief = SimpleNamespace(**record._asdict(), **record.use._asdict())
            found += outcome_faults(debrief, wear, checked.most_cost)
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
            planned = planned_use(needed, predicted, health)
            if math.isfinite(planned) or math.isfinite(use.planned_use):
                yield from apart("planned_use", use.planned_use, planned, checked.tolerance)

    def _of_change(self, record: Followed, before: Followed | None) -> Iterator[Difference]:
        if before and before.change and record.change and _goes_on_from(record, before):
            verdicts = record.change.earlier_verdict, before.change.verdict
            yield from unequal([("earlier_verdict", *verdicts)])

    def _keep(self, record: Followed) -> None:
        if record.use and record.use.ending == Ending.STRANDED:
            about = printable(record.robot, 200), printable(record.mission_id, 300)
            answer = printable(record.answer_run_id), record.answer_sequence
            mission = StrandedMission(*about, *answer, record.seconds, record.use.covered)
            self._findings.followed.add_stranded(mission)
            self._findings.robot(mission.robot).stranded += 1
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

    def _gap(
        self, previous: Followed | None, record: Followed, first: int, last: int, may_be_late: bool
    ) -> None:
        since, run_id = previous.sequence if previous else 0, record.run_id
        span = after_answer(since), after_answer(record.sequence)
        trace = Trace(RecordId(FOLLOWED_RECORD, run_id, first), absent=last - first + 1, span=span)
        text = f"{FOLLOWED_RECORD} {numbers(first, last)} is in no bag"
        where, robot = f"run {printable(run_id)}", printable(record.robot, 200)
        seconds = (previous or record).seconds
        remark = Remark(MISSING, where, text, (), robot, seconds, trace=trace)
        if (run := self._runs.get(run_id)) and self._findings.has_room_for(MISSING):
            if first == last and (outcome := self._undebriefed(previous, record)):
                trace, seconds = trace._replace(noun=NOUNS[DEBRIEF]), outcome.header.stamp.sec
                mission = self._mission(outcome)
                remark = replace(remark, seconds=seconds, mission=mission, trace=trace)
            elif previous and previous.change and _answer(previous) == _answer(record):
                remark = replace(remark, mission=self._mission(record))
            else:
                remark = run.between(remark, since, record.sequence + 1)
        if may_be_late:
            text += "; the recorder may have started after it, or left out ~/progress"
            self._findings.note(replace(remark, kind=NOTE, text=text))
        else:
            self._findings.problem(remark, trace.absent)

    def _undebriefed(self, previous: Followed | None, record: Followed) -> Any:
        """The node's own outcome between two records, if there is one. A debrief follows each."""
        if previous and previous.use and not previous.wear_number:
            return None
        first = previous.wear_number + 1 if previous else 1
        for number in range(first, record.wear_number + bool(record.change))[:_WEAR_SEARCHED]:
            if (wear := self._wear.message(record.run_id, number)) and wear.match:
                return wear
        return None

    def _problem(self, checked: CheckedRecord, fault: Fault, coverage: int) -> None:
        record, kind = checked.record, fault.outcome
        where = f"{NOUNS[record.kind]} {record.number} of mission {quoted(record.mission_id)}"
        where += f" (run {printable(record.run_id)})"
        trace = Trace(
            RecordId(FOLLOWED_RECORD, record.run_id, record.number),
            NOUNS[record.kind],
            span=(after_answer(record.sequence),) * 2,
            spots=(checked.spot,),
            is_sealed=coverage == IN_SEAL,
            is_changed=coverage == NOT_IN_SEAL or fault.detail == NOT_AS_SEALED,
            needs=_sources(checked, fault),
            cause=fault.cause if record.run_id in self._runs or kind != SEAL else record.run_id,
        )
        mission = self._mission(record) if self._findings.has_room_for(kind) else None
        about = fault.detail, fault.fields, printable(record.robot, 200), record.seconds, mission
        # Of what is newer, only the answers are counted.
        self._findings.problem(Remark(kind, where, *about, trace=trace), int(kind != NEWER))

    def _mission(self, record: Any) -> Neighbour | None:
        run = self._runs.get(record.answer_run_id)
        return run.answers.neighbour(record.answer_sequence) if run else None


def _sources(checked: CheckedRecord, fault: Fault) -> tuple[RecordId, ...]:
    """The other records that could explain its fault."""
    record = checked.record
    wear = RecordId(WEAR_MESSAGE, record.run_id, record.wear_number)
    if fault.outcome != MISMATCHED:
        return (fault.lacking,) if fault.lacking else ()
    if fault is checked.fault:
        return (wear,) if record.change and may_follow_from_wear(fault.fields) else ()
    return RecordId(ANSWER, *_answer(record)), wear


def _answer(record: Followed) -> tuple[str, int]:
    return record.answer_run_id, record.answer_sequence


def _goes_on_from(record: Followed, before: Followed) -> bool:
    return _answer(record) == _answer(before) and record.number == before.number + 1
