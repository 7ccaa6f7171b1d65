"""Examines one file by itself, in any process. What takes several files is settled afterwards."""

import gc
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..bags.reader import read_bag_file
from ..bags.records import Damage, Record
from ..errors import InputError, printable
from ..formats.batch import Batch
from ..formats.decoding import AnswerDecoder, decode_marked
from ..formats.definitions import CARD, EXPLANATION, REQUEST, SEAL, WEAR
from ..formats.rules import FORMATS
from ..formats.versions import NewerFormatError
from .compare import differences
from .differences import describe
from .findings import DAMAGE, MISMATCHED, NEWER, NOTE, UNVERIFIABLE, Remark
from .ledger import Filed
from .models import Models
from .requests import Requests
from .scratch import Stored
from .sheets import Fault, Source, sheet_of
from .trails import Pending, Tracker, Trail
from .wear_store import WearRow, WearStates

_BATCH_BYTES = 2_000_000
_OTHERS = {CARD: "a model card", WEAR: "a wear message", SEAL: "a seal"}


@dataclass(frozen=True)
class Setting:
    """What every examination of one audit shares."""

    scratch: Path
    models: Models
    is_detailed: bool  # for a report or an export
    wear_store: Path | None = None  # once the wear messages of all files are in it


@dataclass
class Examined:
    path: Path
    size: int = 0
    sha256: str = ""
    topics: Counter[tuple[str, str]] = field(default_factory=Counter)
    remarks: list[Remark] = field(default_factory=list)
    is_damaged: bool = False  # or merely unfinished
    strays: "array[int]" = field(default_factory=lambda: array("Q"))  # answers that do not decode
    stray_texts: dict[int, str] = field(default_factory=dict)
    sheets: list[Filed] = field(default_factory=list)
    wear: list[Stored[list[WearRow]]] = field(default_factory=list)
    trails: dict[str, Trail] = field(default_factory=dict)
    marks: bytearray = field(default_factory=bytearray)
    tail: Stored[Pending] | None = None
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    needs_others: bool = False  # for a card or a wear message

    @property
    def run_ids(self) -> set[str]:
        return {filed.source.run_id for filed in self.sheets} | self.trails.keys()


class _Gathered:
    """What will be one sheet."""

    def __init__(self, layout: int) -> None:
        self.answers, self.requests = Batch(EXPLANATION, layout), Requests(layout)
        self.positions: list[int] = []
        self.suspects: list[int] = []  # the rows whose checksums fail


def examine(
    setting: Setting, path: Path, progress: Callable[[float], None] | None = None
) -> Examined:
    with _without_cycle_collection():
        return _Examiner(setting, path).read(progress)


class _Examiner:
    def __init__(self, setting: Setting, path: Path) -> None:
        self._setting, self._found = setting, Examined(path)
        self._tracker, self._wear = Tracker(), WearStates(setting.wear_store)
        self._batch: dict[tuple[str, int, tuple[str, ...]], _Gathered] = {}
        self._decoder = AnswerDecoder()

    def read(self, progress: Callable[[float], None] | None) -> Examined:
        found, tracker, topics = self._found, self._tracker, self._found.topics
        request: Record | None = None
        size = 0
        for item in read_bag_file(found.path):
            if isinstance(item, Damage):
                found.is_damaged = True
                self._remark(NOTE if item.is_harmless else DAMAGE, item.text)
                continue
            kind = item.type
            if len(topics) < limits.BAG_TOPICS or (item.topic, kind) in topics:
                topics[item.topic, kind] += 1
            if kind == REQUEST:
                tracker.add(item.data, None)
            elif kind == EXPLANATION:
                self._add_answer(item, request)
            elif kind in _OTHERS:
                self._add_other(item)
            else:
                continue
            request = item if kind == REQUEST else None
            size += len(item.data)
            if size > _BATCH_BYTES:
                size = 0
                self._judge_batch()
                if progress:
                    progress(item.progress)
        self._judge_batch()
        self._wear.close()
        (found.trails, tail), found.marks = tracker.finish(), tracker.marks
        found.tail = Stored(self._setting.scratch, tail) if tail else None
        found.size, found.sha256 = _checksum(found.path)
        return found

    def _add_answer(self, item: Record, request: Record | None) -> None:
        decoder = self._decoder
        try:
            data, fields = decoder.decoded(item.data)
        except InputError as error:
            self._tracker.add(item.data, None)
            self._add_stray(item, error)
            return
        origin = decoder.origin(fields)
        if not (gathered := self._batch.get(key := (item.topic, decoder.version, origin))):
            gathered = self._batch[key] = _Gathered(decoder.layout)
        row = len(gathered.positions)
        gathered.positions.append(self._tracker.add(item.data, origin[0][:64]))
        gathered.answers.add(data, fields)
        if request and _belong_together(request, item):
            gathered.requests.add(request.data, row)
        if item.is_suspect:
            gathered.suspects.append(row)

    def _add_stray(self, item: Record, error: InputError) -> None:
        found, digest = self._found, int.from_bytes(sha256(item.data).digest()[:8], "little")
        found.strays.append(digest)
        if len(found.stray_texts) < limits.LISTED_PROBLEMS:
            found.stray_texts[digest] = f"a message on {printable(item.topic)}: {error}"

    def _add_other(self, item: Record) -> None:
        data, tracker = item.data, self._tracker
        try:
            if item.type == CARD:
                tracker.add(data, None)
                self._setting.models.add_card(data)
            elif not item.is_suspect:
                message = decode_marked(data, item.type)
                if item.type == SEAL:
                    tracker.add_seal(data, message)
                else:
                    self._wear.add(message, data, tracker.add(data, message.run_id[:64]))
        except NewerFormatError as error:
            self._remark(NEWER, f"{_OTHERS[item.type]}: {error}")
        except InputError as error:
            self._remark(DAMAGE, f"{_OTHERS[item.type]} is unsound: {error}")

    def _remark(self, kind: str, text: str) -> None:
        remarks, where = self._found.remarks, printable(str(self._found.path))
        if len(remarks) < limits.LISTED_PROBLEMS or kind != remarks[-1].kind:
            remarks.append(Remark(kind, where, printable(text)))

    def _judge_batch(self) -> None:
        for (topic, version, (run_id, *rest)), gathered in self._batch.items():
            self._judge(Source(topic, version, run_id[:64], *rest), gathered)
        self._batch.clear()
        if rows := self._wear.take_rows():
            self._found.wear.append(Stored(self._setting.scratch, rows))
        limits.enforce(len(self._found.sheets), limits.AUDIT_RUNS, "runs", "audit fewer bags")
        gc.collect(0)

    def _judge(self, source: Source, gathered: _Gathered) -> None:
        answers = gathered.answers
        answers.finish()
        faults, is_suspect = (
            self._faults(source, answers, gathered.requests),
            np.zeros(len(answers), bool),
        )
        for row in gathered.suspects:
            is_suspect[row] = True
            if row not in faults or faults[row].outcome == NEWER:
                faults[row] = Fault(UNVERIFIABLE, "its checksum fails")
        sheet = sheet_of(self._found.path, source, answers, faults, self._setting.is_detailed)
        sheet.numbers |= {"position": np.array(gathered.positions), "is_suspect": is_suspect}
        self._found.sheets.append(Filed.of(sheet, self._setting.scratch))

    def _faults(self, source: Source, answers: Batch, requests: Requests) -> dict[int, Fault]:
        models, key = self._setting.models, (source.version, source.model_id)
        wear, unknown = self._wear.states(source.run_id, answers.numbers("wear_number", np.uint64))
        self._found.needs_others |= bool(unknown) or key not in models
        try:
            explainer = models.explainer(key)
            rules = FORMATS[source.version]
            judged = differences(rules, explainer, answers, wear, requests)
        except InputError as error:
            outcome = NEWER if isinstance(error, NewerFormatError) else UNVERIFIABLE
            return dict.fromkeys(range(len(answers)), Fault(outcome, str(error)))
        spec = explainer.spec
        about = {"name": spec.name, "method": spec.method, "model": explainer.model.description}
        self._found.models[source.model_id] = about | {"background_rows": len(spec.background)}
        faults = {}
        for row, found in judged.items():
            fields = [name for name, _, _ in found[:20]]
            cause = rules.known_fault(explainer, fields)
            detail = f"{cause}: {describe(found)}" if cause else describe(found)
            faults[row] = Fault(MISMATCHED, detail, tuple(printable(name, 250) for name in fields))
        for row, number in unknown.items():
            text = (
                f"its health follows from message {number} on the topic ~/wear, which is in no bag"
            )
            faults[row] = Fault(UNVERIFIABLE, text)
        return faults


def _belong_together(request: Record, answer: Record) -> bool:
    """Whether the node itself wrote the one just before the other."""
    if request.topic.endswith("/request") and 0 <= answer.time - request.time <= 1:
        return True
    # Format 1 has them on the topic that was asked, under one time and number.
    return bool(request.sequence) and (request.time, request.sequence) == (
        answer.time,
        answer.sequence,
    )


def _checksum(path: Path) -> tuple[int, str]:
    size, digest = 0, sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(2**16):
                size += len(block)
                digest.update(block)
    except OSError:  # reading it has already made that a problem
        return 0, ""
    return size, digest.hexdigest()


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
