"""Checks the records of one chunk, in any process."""

import gc
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ...formats.definitions import DEBRIEF, EXPLANATION, PROGRESS, WEAR
from ..figures.batches import Batch, Source, batch_of
from ..figures.finished import WearSummary
from ..figures.followed import Debriefed
from ..index import FIRST, RIVAL, Chunk, IndexEntry
from ..messages import Messages
from ..remarks import (
    BROKEN,
    MISMATCHED,
    NOT_AS_SEALED,
    SEAL_PROBLEM,
    UNCOVERED,
    UNVERIFIABLE,
    Fault,
)
from .answers import check_answers
from .context import Context
from .debriefs import check_debrief
from .progress import check_progress
from .wear import check_wear

# For each type of record but the answers, its check and what the figures need of a sound one.
_CHECKS = {WEAR: check_wear, PROGRESS: check_progress, DEBRIEF: check_debrief}
_SUMMARIES = {WEAR: WearSummary.of, DEBRIEF: Debriefed.of}
_RIVAL = Fault(MISMATCHED, "another record has its number", ("number",))
_RIVAL_ANSWER = Fault(MISMATCHED, "another record has its run and sequence number", ("sequence",))
_OF_SEALS = {
    BROKEN: Fault(SEAL_PROBLEM, NOT_AS_SEALED),
    UNCOVERED: Fault(SEAL_PROBLEM, "no seal covers it"),
}


@dataclass
class Checked:
    faults: list[tuple[IndexEntry, Fault]] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)  # of all answers
    sound: list[tuple[IndexEntry, Any]] = field(default_factory=list)  # the others, with a summary


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Decoding makes millions of objects and no cycles, so looking for any only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_cycle_collection()
def check_chunk(context: Context, chunk: Chunk) -> Checked:
    checked = Checked()
    alike: dict[Source, list[tuple[IndexEntry, Any, bytes]]] = defaultdict(list)
    records = context.index.counted(chunk)
    at_hand = {entry.record: message for entry, message, _ in records if entry.standing == FIRST}
    context = replace(context, at_hand=at_hand)
    for entry, message, request in records:
        if entry.kind == EXPLANATION:
            about = message.format_version, entry.run_id, message.model_id, entry.robot
            alike[Source(entry.topic, *about)].append((entry, message, request))
        elif fault := _fault_of(context, entry, message):
            checked.faults.append((entry, fault))
        else:
            summary_of = _SUMMARIES.get(entry.kind)
            checked.sound.append((entry, summary_of(message) if summary_of else None))
    for source, rows in alike.items():
        _check_batch(context, source, rows, checked)
    return checked


def _fault_of(context: Context, entry: IndexEntry, message: Any) -> Fault | None:
    if entry.standing == RIVAL:
        return _RIVAL
    return _OF_SEALS.get(entry.seal) or _CHECKS[entry.kind](context, entry, message)


def _check_batch(
    context: Context, source: Source, rows: list[tuple[IndexEntry, Any, bytes]], checked: Checked
) -> None:
    """Answers are checked together, in arrays. One that is not as sealed is still recomputed."""
    entries, messages, asked = zip(*rows)
    answers = Messages(messages)
    requests = {row: asked[row] for row, entry in enumerate(entries) if entry.has_request}
    faults = check_answers(context, entries, answers, requests)
    for row, entry in enumerate(entries):
        if entry.is_suspect:
            faults.setdefault(row, Fault(UNVERIFIABLE, "its checksum fails"))
        if entry.standing == RIVAL:
            faults[row] = _joined(faults.get(row), _RIVAL_ANSWER)
        if entry.seal == BROKEN and not entry.is_suspect:
            faults[row] = _joined(faults.get(row), Fault(MISMATCHED, NOT_AS_SEALED, ("seal",)))
    checked.faults += [(entries[row], fault) for row, fault in sorted(faults.items())]
    checked.batches.append(batch_of(context, source, entries, answers, faults))


def _joined(fault: Fault | None, more: Fault) -> Fault:
    if not fault:
        return more
    return fault._replace(
        detail=f"{fault.detail}; {more.detail}", fields=fault.fields + more.fields
    )
