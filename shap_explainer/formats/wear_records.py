"""The Wear message of format 2: its fields, and what must follow from the one before it."""

from enum import IntEnum
from typing import Any

from ..planning.outcomes import UNMATCHED, Answered, Lesson, Outcome, learn
from ..planning.wear import LOST, NEW, Wear
from .definitions import Fields
from .v2.fields import VERSION


class Event(IntEnum):
    START = 0
    OUTCOME = 1
    RESET = 2
    NEW_MODEL = 3
    LOST = 4


_BLANK: Fields = {"earlier_run_id": "", "earlier_number": 0, "rescale": 1.0, "lesson": 0}
_BLANK |= Outcome("", 0.0, 0.0)._asdict() | Answered()._asdict()


def wear_fields(event: Event, model_id: str, wear: Wear, **details: Any) -> Fields:
    """Every field but the run's: the header, `robot`, `run_id`, `number` and `sequence`."""
    about = {"format_version": VERSION, "event": int(event), "model_id": model_id}
    return _BLANK | about | _state(wear) | details


def wear_of(record: Any) -> Wear:
    return Wear(*(getattr(record, name) for name in Wear._fields))


def outcome_of(record: Any) -> tuple[Outcome, Answered]:
    answered = Answered(*(getattr(record, name) for name in Answered._fields))
    outcome = Outcome(record.mission_id, record.minutes, record.charge_used)
    return outcome, answered._replace(values=record.values.tolist())


def expected(record: Any, before: Wear | None) -> dict[str, object]:
    """The fields that follow from the record's event. `before` is None where no bag has it."""
    if record.event in (Event.RESET, Event.LOST):
        return _state(NEW if record.event == Event.RESET else LOST)
    if record.event not in [*Event]:
        return {"event": "one of EVENT_*"}
    if record.lesson not in [*Lesson]:
        return {"lesson": "one of LESSON_*"}
    if before is None:
        before = wear_of(record)
        is_matched = record.event == Event.OUTCOME and record.lesson not in UNMATCHED
        return _state(before) | ({"lesson": int(_learnt(record, NEW)[0])} if is_matched else {})
    if record.event == Event.NEW_MODEL:
        return _state(before.for_new_model(record.rescale))
    if record.event == Event.START or record.lesson in UNMATCHED:
        return _state(before)
    lesson, after = _learnt(record, before)
    return _state(after) | {"lesson": int(lesson)}


def is_possible(wear: Wear) -> bool:
    """Whether arithmetic can go on from it. A bag may hold anything."""
    is_finite = all(abs(number) < 1e100 for number in wear)
    return (
        is_finite
        and min(wear.level, wear.scatter) > 1e-100
        and min(wear.weight, wear.level_weight) >= 0
    )


def _learnt(record: Any, before: Wear) -> tuple[Lesson, Wear]:
    outcome, answered = outcome_of(record)
    return learn(before, record.model_id, answered, outcome)


def _state(wear: Wear) -> Fields:
    return wear._asdict() | {"health": wear.health, "margin_share": wear.margin_share}
