"""Holds an outcome to its answer, and completes older answers from their wear messages."""

import re
from operator import attrgetter
from typing import Any

from ...codes import Event
from ...formats.v3 import complete_estimate
from ..differences import differences_in, mismatch, unequal
from ..index import IndexEntry
from ..remarks import MISMATCHED, UNVERIFIABLE, Fault
from .context import Context, named_answer, named_wear, of_named_answer

# What an outcome quotes of its answer.
_ALIKE = ["status", "verdict", "predicted_minutes", "margin_minutes"]
_ALIKE += ["available_minutes", "needed_minutes"]
_in_an_outcome = attrgetter(*_ALIKE, "answer_health", "answer_model_id")
_in_an_answer = attrgetter(*_ALIKE, "health", "model_id")
_NOT_OF_WEAR = re.compile(
    r"(predicted|base)_minutes|contributions|interactions|mission_id|request|sequence"
)


def check_wear(context: Context, entry: IndexEntry, wear: Any) -> Fault | None:
    if wear.event != Event.OUTCOME or not wear.answer_sequence:
        return None
    if not (answer := context.find(named_answer(entry))):
        return None
    values = {item.name: item.value for item in answer.contributions if item.value == item.value}
    quoted = (*_in_an_outcome(wear), dict(zip(wear.names, wear.values.tolist())))
    found = [*of_named_answer(context, entry)]
    if unequal(("", *pair) for pair in zip(quoted, (*_in_an_answer(answer), values))):
        found.append(("answer", "another", f"as recorded with sequence {answer.sequence}"))
    return mismatch(found)._replace(needs=(named_answer(entry),)) if found else None


def complete(context: Context, entry: IndexEntry, answer: Any) -> Fault | None:
    """Gives an answer the part of its estimate that its format kept in a wear message."""
    wear = context.find(named_wear(entry)) if entry.wear_number else None
    if entry.wear_number and not wear:
        return absent_wear("its health follows from", entry)
    found = differences_in(answer, complete_estimate(answer, wear))
    return mismatch(found) if found else None


def absent_wear(need: str, entry: IndexEntry) -> Fault:
    text = f"{need} message {entry.wear_number} on the topic ~/wear, which no bag has intact"
    return Fault(UNVERIFIABLE, text, needs=(named_wear(entry),))


def blaming_wear(fault: Fault, entry: IndexEntry) -> Fault:
    """A completed answer's fault may be that of the wear message that completed it."""
    if fault.kind != MISMATCHED or any(map(_NOT_OF_WEAR.search, fault.fields)):
        return fault
    return fault._replace(needs=(named_wear(entry),))
