"""Says which records are missing, and where among the missions they stood."""

from dataclasses import replace
from typing import NamedTuple

from ...formats.definitions import DEBRIEF, PROGRESS
from ..findings import Findings
from ..index import Index, IndexEntry
from ..record_types import RECORD_TYPES
from ..remarks import (
    ANSWER,
    FOLLOWED_RECORD,
    MISSING,
    WEAR_MESSAGE,
    RecordId,
    Remark,
    Trace,
    after_answer,
    robot_name,
)
from .gaps import numbers
from .runs import Run

_WEAR_SEARCHED = 100  # messages, for the outcome of a missing debrief


class Gap(NamedTuple):
    series: str
    first: int
    last: int
    previous: IndexEntry | None  # in its series
    following: IndexEntry | None  # None only after a run's last answer


def missing_remark(index: Index, run: Run, gap: Gap, findings: Findings) -> Remark:
    series, first, last, previous, following = gap
    trace = Trace(RecordId(series, run.run_id, first), absent=last - first + 1)
    text = f"{'sequence' if series == ANSWER else series} {numbers(first, last)} is in no bag"
    remark, is_listed = run.remark(MISSING, text, trace), findings.has_room_for(MISSING)
    if series == ANSWER or not following:
        remark = replace(remark, trace=trace._replace(span=(2 * first, 2 * last)))
        return run.between(remark, first - 1, last + 1) if is_listed else remark

    since, until = previous.sequence if previous else 0, following.sequence
    if series == WEAR_MESSAGE and is_listed:  # each answer names the latest
        for answer in index.between(run.run_id, ANSWER, since + 1, until):
            if answer.wear_number >= last:
                until = answer.sequence
                break
            if answer.wear_number < first:
                since = answer.number
    trace = trace._replace(span=(after_answer(since), after_answer(until)))
    remark = replace(remark, robot=robot_name(following.robot), trace=trace)
    if not is_listed:
        return remark
    seconds = (previous or following).seconds
    if series == FOLLOWED_RECORD:
        if first == last and (outcome := _undebriefed(index, previous, following)):
            trace = trace._replace(noun=RECORD_TYPES[DEBRIEF].noun)
            mission = index.neighbour(*_answer(outcome))
            return replace(remark, seconds=outcome.seconds, mission=mission, trace=trace)
        if previous and previous.kind == PROGRESS and _answer(previous) == _answer(following):
            return replace(remark, seconds=seconds, mission=index.neighbour(*_answer(previous)))
    remark = run.between(remark, since, until + 1)
    is_later = previous and remark.before and remark.before.seconds > seconds
    return remark if is_later else replace(remark, seconds=seconds)


def _undebriefed(
    index: Index, previous: IndexEntry | None, following: IndexEntry
) -> IndexEntry | None:
    """The node's own outcome between two records, if there is one. A debrief follows each."""
    if previous and previous.kind == DEBRIEF and not previous.wear_number:
        return None
    first = previous.wear_number + 1 if previous else 1
    last = following.wear_number - 1 if following.kind == DEBRIEF else following.wear_number
    found = index.between(following.run_id, WEAR_MESSAGE, first, min(last, first + _WEAR_SEARCHED))
    return next((entry for entry in found if index.message(entry).match), None)


def _answer(entry: IndexEntry) -> tuple[str, int]:
    return entry.answer_run_id, entry.answer_sequence
