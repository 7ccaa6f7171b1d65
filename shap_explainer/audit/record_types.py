"""The types of record that a run numbers. A new one needs an entry here, and a check."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..codes import Turn
from ..errors import InputError
from ..formats.definitions import DEBRIEF, EXPLANATION, PROGRESS, WEAR
from .differences import describe
from .expected.wear import wear_faults
from .remarks import ANSWER, CHANGE, DEBRIEFING, FOLLOWED_RECORD, WEAR_MESSAGE, run_key

LARGEST = 2**63 - 1  # of SQLite's whole numbers


class Place(NamedTuple):
    """Where in its run a record says that it stands."""

    number: int  # in its series
    sequence: int  # of the last answer before it
    wear_number: int  # of the wear message that it names
    answer_run_id: str  # of the answer that it is about
    answer_sequence: int
    is_recorded: bool  # by its own word


class RecordType(NamedTuple):
    noun: str
    series: str  # types that share one are numbered together
    where: str  # names one record
    place: Callable[[Any], Place | None]  # None for a message that is no record


def _of_answer(answer: Any) -> Place:
    number = min(answer.sequence, LARGEST)
    return Place(number, number - 1, min(answer.wear_number, LARGEST), "", 0, True)


def _of_wear(wear: Any) -> Place:
    if faults := [*wear_faults(wear)]:
        raise InputError(describe(faults))
    return _after_an_answer(wear, wear.number, is_recorded=False)


def _of_progress(progress: Any) -> Place | None:
    """A stock recorder also hears the progress between those that are for the record."""
    wear_number = progress.rest[0].wear_number if progress.rest else 0
    return _after_an_answer(progress, wear_number, progress.recorded) if progress.number else None


def _of_debrief(debrief: Any) -> Place:
    return _after_an_answer(debrief, debrief.wear_number, debrief.recorded)


def _after_an_answer(record: Any, wear_number: int, is_recorded: bool) -> Place:
    if not 0 < record.number < LARGEST:
        raise InputError(f"its number is {record.number}")
    before = min(record.sequence, LARGEST), min(wear_number, LARGEST)
    answer = run_key(record.answer_run_id), min(record.answer_sequence, LARGEST)
    return Place(record.number, *before, *answer, is_recorded)


_OF_A_MISSION = "{noun} {number} of mission {mission} (run {run})"
RECORD_TYPES = {
    EXPLANATION: RecordType(
        ANSWER, ANSWER, "mission {mission} (run {run}, sequence {number}, {file})", _of_answer
    ),
    WEAR: RecordType(WEAR_MESSAGE, WEAR_MESSAGE, "{noun} {number} (run {run})", _of_wear),
    PROGRESS: RecordType(CHANGE, FOLLOWED_RECORD, _OF_A_MISSION, _of_progress),
    DEBRIEF: RecordType(DEBRIEFING, FOLLOWED_RECORD, _OF_A_MISSION, _of_debrief),
}
SERIES = [*dict.fromkeys(each.series for each in RECORD_TYPES.values())]


def is_warning(progress: Any) -> bool:
    """Whether it is on record only as a first warning to turn back, with the verdict as it was."""
    return progress.earlier_verdict == progress.verdict and progress.turn in (Turn.LATER, Turn.NOW)
