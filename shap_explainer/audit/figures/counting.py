"""Counts the files and the checked records into the findings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ... import limits
from ...arrays import Array
from ...codes import Ending, OutcomeStatus, Status
from ...errors import printable, quoted
from ...formats.definitions import PROGRESS
from ..by_file.reading import FileResult
from ..by_run.runs import Run
from ..checks.chunks import Checked
from ..checks.context import Context
from ..findings import Findings
from ..index import Index, IndexEntry
from ..record_types import RECORD_TYPES, is_warning
from ..remarks import (
    ANSWER,
    BROKEN,
    FOLLOWED_RECORD,
    NEWER,
    NOTE,
    SEAL_STATES,
    SEALED,
    UNCOVERED,
    UNVERIFIABLE,
    VERIFIED,
    WARNING,
    Fault,
    Neighbour,
    Remark,
    Spot,
    Trace,
    after_answer,
    robot_name,
)
from ..times import widened
from .batches import Batch, KeptBatches
from .courses import Courses
from .finished import WearSummary
from .followed import Debriefed, StrandedMission
from .outcome_log import OutcomeLog
from .outcomes import RobotWear


def count_files(index: Index, files: Iterable[FileResult], findings: Findings) -> None:
    unreadable: dict[bytes, Remark] = {}
    for file in files:
        for topic, count in file.topics.items():
            if len(findings.topics) < limits.BAG_TOPICS or topic in findings.topics:
                findings.topics[topic] += count
        robot = file.robot
        for remark in (replace(each, robot=robot) for each in file.remarks):
            if remark.kind == NOTE:
                findings.note(remark)
            else:  # of what is newer, only the answers are counted
                findings.problem(remark, 0 if remark.kind == NEWER else 1)
        for digest, remark in file.unreadable_answers.items():
            unreadable.setdefault(digest, replace(remark, robot=robot))
    if not unreadable:
        return
    for remark in unreadable.values():
        findings.problem(remark, 0)
    query = "SELECT series, count(DISTINCT digest) FROM records WHERE series IN (?, ?) GROUP BY 1"
    counts = dict(index.database.execute(query, (UNVERIFIABLE, NEWER)))
    findings.counts.update(counts)
    findings.explanations += sum(counts.values())
    findings.unlisted += sum(counts.values()) - len(unreadable)
    findings.unlisted_problems += sum(counts.values()) - len(unreadable)


class Counting:
    """It also keeps what is shown of the records that are believed."""

    def __init__(
        self,
        context: Context,
        files: Mapping[int, FileResult],
        runs: Mapping[str, Run],
        findings: Findings,
    ) -> None:
        self._context, self._files, self._runs, self._findings = context, files, runs, findings
        self._index = index = context.index
        self.batches, self.outcomes, self.courses = (
            KeptBatches(index),
            OutcomeLog(index),
            Courses(index),
        )

    def add(self, checked: Checked) -> None:
        followed = self._findings.followed
        for entry, fault in checked.faults:
            self._findings.problem(self._remark(entry, fault))
            if entry.series == FOLLOWED_RECORD:
                followed.found[self._noun(entry)] += 1
        for batch in checked.batches:
            _count_answers(batch, self._findings)
            if self._context.is_detailed:
                self.batches.add(batch)
        for entry, summary in checked.sound:
            if entry.series == FOLLOWED_RECORD:
                followed.found[noun := self._noun(entry)] += 1
                followed.verified[noun] += 1
            if not self._context.is_believed(entry):
                continue
            if isinstance(summary, WearSummary):
                self._add_wear(entry, summary)
            else:
                self._add_followed(entry, summary)

    def finish(self) -> None:
        self.outcomes.drop_repeats()
        self.courses.join_replans()

    def _add_wear(self, entry: IndexEntry, wear: WearSummary) -> None:
        robots, name, run = (
            self._findings.wear,
            robot_name(entry.robot),
            self._runs.get(entry.run_id),
        )
        if name not in robots:
            robots[name] = RobotWear(name, self.outcomes)
        robots[name].add(entry, wear, run.place if run else None)
        # The fleet's outcome of a followed mission only repeats the node's own.
        if wear.lesson not in (None, OutcomeStatus.FOLLOWED):
            self.outcomes.add(entry, wear, self._has_row(entry))

    def _add_followed(self, entry: IndexEntry, debrief: Debriefed | None) -> None:
        findings = self._findings
        if debrief and debrief.ending == Ending.STRANDED:
            about = robot_name(entry.robot), printable(entry.mission_id, 300)
            answer = printable(entry.answer_run_id), entry.answer_sequence
            mission = StrandedMission(*about, *answer, entry.seconds, debrief.covered)
            findings.followed.add_stranded(mission)
            findings.robot(mission.robot).stranded += 1
        if self._context.is_detailed:
            self.courses.add(entry, self._has_row(entry))
            findings.followed.measured.update(debrief.measured if debrief else ())

    def _has_row(self, entry: IndexEntry) -> bool:
        """Whether the report and the export list the answer that it names."""
        if not self._context.is_detailed:
            return False
        answer = self._index.find(entry.answer_run_id, ANSWER, entry.answer_sequence)
        return bool(answer and self._context.is_believed(answer))

    def _noun(self, entry: IndexEntry) -> str:
        is_a_warning = entry.kind == PROGRESS and is_warning(self._index.message(entry))
        return WARNING if is_a_warning else RECORD_TYPES[entry.kind].noun

    def _remark(self, entry: IndexEntry, fault: Fault) -> Remark:
        noun, (_, series, template, _) = self._noun(entry), RECORD_TYPES[entry.kind]
        path, run = str(self._files[entry.file].path), self._runs.get(entry.run_id)
        place = 2 * entry.number if series == ANSWER else after_answer(entry.sequence)
        trace = Trace(
            entry.record,
            noun,
            span=(place, place),
            spots=(Spot(path, entry.position),),
            is_sealed=entry.seal == SEALED,
            is_changed=entry.seal == BROKEN,
            needs=fault.needs,
            cause=entry.run_id if entry.seal == UNCOVERED and not run else fault.cause,
        )
        mission_id = printable(entry.mission_id, 300)
        where = template.format(
            noun=noun,
            number=entry.number,
            mission=quoted(mission_id),
            run=printable(entry.run_id),
            file=printable(path),
        )
        robot = robot_name(entry.robot, entry.topic)
        remark = Remark(
            fault.kind, where, fault.detail, fault.fields, robot, entry.seconds, trace=trace
        )
        if series == ANSWER:
            return replace(
                remark, mission=Neighbour(mission_id, entry.run_id, entry.number, entry.seconds)
            )
        if not self._findings.has_room_for(fault.kind):
            return remark
        if mission := self._index.neighbour(entry.answer_run_id, entry.answer_sequence):
            return replace(remark, mission=mission)
        return run.between(remark, entry.sequence, entry.sequence + 1) if run else remark


def _count_answers(batch: Batch, findings: Findings) -> None:
    source, numbers, believed = batch.source, batch.numbers, batch.believed
    findings.explanations += len(batch)
    findings.counts[VERIFIED] += len(batch) - len(batch.faults)
    is_rejection = numbers["status"] == Status.REJECTED
    is_rejection[[*batch.faults]] = False
    findings.rejections += int(is_rejection[believed].sum())
    if batch.model:
        model = findings.models.setdefault(source.model_id, batch.model | {"explanations": 0})
        model["explanations"] += len(believed)

    robot, seconds = findings.robot(source.name), numbers["milliseconds"][believed] / 1000
    robot.verdicts.update(_counted(numbers["verdict"][believed]))
    robot.seals.update({SEAL_STATES[code]: n for code, n in _counted(batch.seal).items()})
    robot.period = widened(robot.period, seconds.tolist())
    findings.calendar.add(source.name, seconds[batch.seal[believed] != SEAL_STATES.index(BROKEN)])


def _counted(codes: Array) -> dict[int, int]:
    return {code: count for code, count in enumerate(np.bincount(codes).tolist()) if count}
