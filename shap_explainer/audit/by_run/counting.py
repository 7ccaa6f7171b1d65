"""Counts the files and the checked answers into the findings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ... import limits
from ...arrays import Array
from ...codes import Status
from ...errors import printable, quoted
from ..batches import Fault
from ..by_file.reading import FileResult
from ..differences import may_follow_from_wear
from ..findings import (
    BROKEN,
    MISMATCHED,
    NEWER,
    NOTE,
    SEAL_STATES,
    SEALED,
    UNVERIFIABLE,
    VERIFIED,
    Findings,
)
from ..remarks import ANSWER, WEAR_MESSAGE, RecordId, Remark, Spot, Trace
from ..times import widened
from .results import CheckedBatch, neighbour


def count_files(files: Sequence[FileResult], findings: Findings) -> None:
    texts: dict[int, Remark] = {}
    for file in files:
        for topic, count in file.topics.items():
            if len(findings.topics) < limits.BAG_TOPICS or topic in findings.topics:
                findings.topics[topic] += count
        for model_id, about in file.models.items():
            findings.models.setdefault(model_id, about | {"explanations": 0})
        robots = {kept.source.name for kept in file.batches}
        robots |= {printable(i.robot, 200) for p in file.chain_parts.values() for i in p.identity}
        robot = min(robots) if len(robots) == 1 else ""
        for remark in file.remarks:
            remark = replace(remark, robot=robot)
            if remark.kind == NOTE:
                findings.note(remark)
            else:  # of what is newer, only the answers are counted
                findings.problem(remark, 0 if remark.kind == NEWER else 1)
        for digest, remark in file.undecodable_remarks.items():
            texts.setdefault(digest, replace(remark, robot=robot))
    for remark in texts.values():
        findings.problem(remark, 0)
    unlisted = -len(texts)
    for kind in (UNVERIFIABLE, NEWER):
        hashes = b"".join(file.undecodable[kind] for file in files)
        count = len(np.unique(np.frombuffer(hashes, np.uint64)))
        findings.explanations += count
        findings.counts[kind] += count
        unlisted += count
    findings.unlisted += unlisted
    findings.unlisted_problems += unlisted


def count_answers(answers: CheckedBatch, findings: Findings) -> None:
    batch, rows, faults, seal, believed = answers
    source, numbers = batch.source, batch.numbers
    findings.explanations += len(rows)
    findings.duplicates += len(batch) - len(rows)
    findings.counts[VERIFIED] += len(rows) - len(faults)
    is_rejection = numbers["status"] == Status.REJECTED
    is_rejection[[*faults]] = False
    findings.rejections += int(is_rejection[believed].sum())
    if source.model_id in findings.models:
        findings.models[source.model_id]["explanations"] += len(believed)

    if len(rows):
        robot = findings.robot(source.name)
        robot.verdicts.update(_counted(numbers["verdict"][believed]))
        robot.seals.update({SEAL_STATES[code]: n for code, n in _counted(seal[rows]).items()})
        robot.period = widened(robot.period, (numbers["milliseconds"][believed] / 1000).tolist())
        is_dated = seal[believed] != SEAL_STATES.index(BROKEN)
        findings.calendar.add(source.name, numbers["milliseconds"][believed[is_dated]] / 1000)

    run, file = printable(source.run_id), printable(str(batch.file))
    for row, fault in sorted(faults.items()):
        mission = neighbour(batch, row)
        where = (
            f"mission {quoted(mission.mission_id)} (run {run}, sequence {mission.sequence}, {file})"
        )
        remark = Remark(
            fault.outcome,
            where,
            fault.detail,
            fault.fields,
            source.name,
            mission.seconds,
            mission,
            trace=_trace(answers, row, fault),
        )
        findings.problem(remark)


def _trace(answers: CheckedBatch, row: int, fault: Fault) -> Trace:
    batch, seal = answers.batch, SEAL_STATES[answers.seal[row]]
    run_id, numbers = batch.source.run_id, batch.numbers
    sequence, needs = int(numbers["sequence"][row]), fault.lacking
    if fault.outcome == MISMATCHED and may_follow_from_wear(fault.fields):
        needs = RecordId(WEAR_MESSAGE, run_id, int(numbers["wear_number"][row]))
    return Trace(
        RecordId(ANSWER, run_id, sequence),
        span=(2 * sequence, 2 * sequence),
        spots=(Spot(str(batch.file), int(numbers["position"][row])),),
        is_sealed=seal == SEALED,
        is_changed=seal == BROKEN,
        needs=(needs,) if needs else (),
        cause=fault.cause,
    )


def _counted(codes: Array) -> dict[int, int]:
    return {code: count for code, count in enumerate(np.bincount(codes).tolist()) if count}
