"""Counts the files and the judged answers into the findings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import limits
from ..answers.causes import Status
from ..arrays import Array
from ..errors import printable, quoted
from .examiner import Examined
from .findings import (
    NEWER,
    NOTE,
    SEAL_STATES,
    UNVERIFIABLE,
    VERIFIED,
    Findings,
    Remark,
)
from .missions import Judged, neighbour
from .robots import widened


def count_files(files: Sequence[Examined], findings: Findings) -> None:
    texts: dict[int, Remark] = {}
    for file in files:
        for topic, count in file.topics.items():
            if len(findings.topics) < limits.BAG_TOPICS or topic in findings.topics:
                findings.topics[topic] += count
        for model_id, about in file.models.items():
            findings.models.setdefault(model_id, about | {"explanations": 0})
        robots = {filed.source.name for filed in file.sheets}
        for remark in file.remarks:
            remark = replace(remark, robot=min(robots)) if len(robots) == 1 else remark
            if remark.kind == NOTE:
                findings.note(remark)
            else:  # of what is newer, only the answers are counted
                findings.problem(remark, 0 if remark.kind == NEWER else 1)
        for digest, text in file.stray_texts.items():
            texts.setdefault(digest, Remark(UNVERIFIABLE, printable(str(file.path)), text))
    strays = len(np.unique(np.frombuffer(b"".join(file.strays for file in files), np.uint64)))
    for remark in texts.values():
        findings.problem(remark, 0)
    findings.explanations += strays
    findings.unlisted += strays - len(texts)
    findings.counts[UNVERIFIABLE] += strays


def count_answers(answers: Judged, findings: Findings) -> None:
    sheet, rows, faults, seal = answers
    source, numbers = sheet.source, sheet.numbers
    findings.explanations += len(rows)
    findings.duplicates += len(sheet) - len(rows)
    findings.counts[VERIFIED] += len(rows) - len(faults)
    is_rejection = numbers["status"] == Status.REJECTED
    is_rejection[[*faults]] = False
    findings.rejections += int(is_rejection[rows].sum())
    if source.model_id in findings.models and not source.is_newer:
        findings.models[source.model_id]["explanations"] += len(rows)

    if len(rows):
        robot = findings.robot(source.name)
        robot.verdicts.update(_counted(numbers["verdict"][rows]))
        robot.seals.update({SEAL_STATES[code]: n for code, n in _counted(seal[rows]).items()})
        robot.period = widened(robot.period, (numbers["milliseconds"][rows] / 1000).tolist())

    run, file = printable(source.run_id), printable(str(sheet.file))
    for row, fault in sorted(faults.items()):
        mission = neighbour(sheet, row)
        where = (
            f"mission {quoted(mission.mission_id)} (run {run}, sequence {mission.sequence}, {file})"
        )
        findings.problem(
            Remark(fault.outcome, where, *fault[1:], source.name, mission.seconds, mission)
        )


def _counted(codes: Array) -> dict[int, int]:
    return {code: count for code, count in enumerate(np.bincount(codes).tolist()) if count}
