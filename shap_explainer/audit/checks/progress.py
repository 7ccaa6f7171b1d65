"""Checks one change of verdict: its rest as any route, and itself against other records."""

from copy import copy
from typing import Any

from ...codes import TURN_BACK, Status
from ...errors import InputError
from ...explainer import Explainer
from ...formats.versions import FORMATS
from ..differences import ROUNDING, Difference, apart, differences_in, mismatch, unequal
from ..expected.followed import expected_progress, expected_rest, progress_faults
from ..index import IndexEntry
from ..messages import Messages
from ..remarks import BROKEN, UNCOVERED, Fault
from .answers import AnswerCheck
from .context import Context, named_answer, of_named_answer
from .wear import blaming_wear, complete


def check_progress(context: Context, entry: IndexEntry, progress: Any) -> Fault | None:
    if faults := [*progress_faults(progress)]:
        return mismatch(faults)
    (rest,), stored = progress.rest, FORMATS[progress.format_version]
    try:
        explainer = context.models.explainer(key := (stored.version, rest.model_id))
        fault = None if stored.answers_hold_estimates else complete(context, entry, rest)
        if not fault and (found := _of_rest(explainer, progress)):
            fault = mismatch(found)
    except InputError as error:
        return context.models.fault(key, error)
    if fault:
        return fault if stored.answers_hold_estimates else blaming_wear(fault, entry)
    found = [*of_named_answer(context, entry), *_of_the_change_before(context, entry, progress)]
    return mismatch(found)._replace(needs=(named_answer(entry),)) if found else None


def _of_the_change_before(context: Context, entry: IndexEntry, progress: Any) -> list[Difference]:
    before = context.index.find(entry.run_id, entry.series, entry.number - 1)
    if not before or before.kind != entry.kind or before.seal in (BROKEN, UNCOVERED):
        return []
    if named_answer(before) != named_answer(entry):
        return []
    change = context.index.message(before)
    if [change.verdict] != [rest.verdict for rest in change.rest]:  # it fails by itself
        return []
    return unequal([("earlier_verdict", progress.earlier_verdict, change.verdict)])


def _of_rest(explainer: Explainer, progress: Any) -> list[Difference]:
    (rest,), most = progress.rest, len(explainer.info.rules.adjustable) + 1
    if not rest.legs and rest.status != Status.REJECTED:
        return [("rest.legs", [], "those that are left")]
    changes = [*progress.advice]
    if changes and (changes[-1].name, changes[-1].value) == (TURN_BACK, progress.turn_back_m):
        changes.pop()
    if (count := max(len(changes), len(rest.advice))) > most:
        return [("advice", f"{count:,} items", f"at most {most}")]
    # Its own advice may go further than that of its rest, and must be as sound.
    advised = copy(rest)
    advised.advice = rest.advice + changes
    found = (
        AnswerCheck(FORMATS[progress.format_version], explainer, Messages([advised]))
        .differences({})
        .get(0, [])
    )
    found += differences_in(rest, expected_rest(progress))
    if found:
        return [(f if f.startswith("advice") else f"rest.{f}", a, b) for f, a, b in found]
    exact, close = expected_progress(progress)
    found = differences_in(progress, exact)
    for field, value in close.items():
        found += apart(field, getattr(progress, field), value, ROUNDING * (1 + abs(value)))
    return found
