"""What the fields of a Wear message must be, given the state that it goes on from."""

from operator import attrgetter
from typing import Any

from .codes import Event, OutcomeStatus
from .outcomes import UNMATCHED, AnswerSummary, Outcome, learn
from .wear import LOST, NEW, Wear

Fields = dict[str, Any]
_state_of, _summary_of = attrgetter(*Wear._fields), attrgetter(*AnswerSummary._fields)


def wear_fields(wear: Wear) -> Fields:
    return dict(zip(Wear._fields, wear), health=wear.health, margin_share=wear.margin_share)


def wear_of(record: Any) -> Wear:
    return Wear._make(_state_of(record))


def expected_wear(record: Any, before: Wear | None) -> Fields:
    """`before` is the state that a Wear message goes on from, or None where no bag has that."""
    event, status = record.event, record.lesson
    if event in (Event.RESET, Event.LOST):
        return wear_fields(NEW if event == Event.RESET else LOST)
    if event > Event.LOST:
        return {"event": "one of EVENT_*"}
    if status > OutcomeStatus.OTHER_MODEL:
        return {"lesson": "one of LESSON_*"}
    after = before or wear_of(record)
    if event == Event.NEW_MODEL and before:
        after = before.for_new_model(record.rescale)
    elif event == Event.OUTCOME and status not in UNMATCHED:
        outcome = Outcome(record.mission_id, record.minutes, record.charge_used)
        summary = AnswerSummary._make(_summary_of(record))
        status, learnt = learn(after, record.model_id, summary, outcome)
        after = learnt if before else after
    return wear_fields(after) | {"lesson": status}


def predecessor(record: Any) -> tuple[str, int]:
    """The run and the number of the Wear message whose state this one goes on from."""
    if record.number == 1 and record.event == Event.START:
        return record.earlier_run_id, record.earlier_number
    return record.run_id, record.number - 1
