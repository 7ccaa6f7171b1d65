"""Reads one file, and hands each of its records to the checks that need no other file."""

import gc
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import limits
from ...bags.reader import read_bag_file
from ...bags.records import Damage, Record
from ...errors import InputError, printable
from ...formats.decoding import decode_record
from ...formats.definitions import CARD, EXPLANATION, PROGRESS, REQUEST, SEAL, WEAR
from ...formats.versions import FORMATS, NewerFormatError
from ..batches import Fault, Source, StoredBatch, batch_of, run_key
from ..differences import mismatch
from ..findings import DAMAGE, NEWER, NOTE, UNVERIFIABLE
from ..followed import NOUNS, CheckedRecord
from ..remarks import (
    ANSWER,
    FOLLOWED_RECORD,
    MODEL_CARD,
    NO_TRACE,
    SEALS,
    WEAR_MESSAGE,
    RecordId,
    Remark,
    Spot,
    Trace,
)
from ..scratch import Stored
from ..table import Table
from ..wear_store import WearRow
from .answers import AnswerCheck
from .followed import FollowedReader
from .models import Models
from .seals import ANSWERS, ASKS, IN_SEAL, ChainPart, SealCheck, Tail
from .wear import WearReader

_BATCH_BYTES = 1_000_000
_EXPLAINED = re.compile(r"(predicted|base)_minutes|(contributions|interactions)\[.*\]\.minutes")
_OTHERS = {CARD: "a model card", WEAR: "a wear message", SEAL: "a seal"}


@dataclass(frozen=True)
class Workspace:
    """What the checks of all files share."""

    scratch: Path
    models: Models
    is_detailed: bool  # for a report or an export
    needs_seals: bool = False  # there is a trust file
    wear_store: Path | None = None  # once the wear messages of all files are in it


class SeenRequest(NamedTuple):
    position: int
    digest: bytes
    is_the_nodes: bool  # by its topic, and not one that another recorder heard on its way


class SeenCard(NamedTuple):
    position: int
    model_id: str
    name: str  # which the id does not hash


@dataclass
class FileResult:
    path: Path
    size: int = 0
    sha256: str = ""
    topics: Counter[tuple[str, str]] = field(default_factory=Counter)
    remarks: list[Remark] = field(default_factory=list)
    is_damaged: bool = False  # or merely unfinished
    # A hash of each such answer, by its finding.
    undecodable: "dict[str, array[int]]" = field(
        default_factory=lambda: {UNVERIFIABLE: array("Q"), NEWER: array("Q")}
    )
    undecodable_remarks: dict[int, Remark] = field(default_factory=dict)
    unusable: dict[RecordId, Spot] = field(default_factory=dict)  # here, but damaged
    batches: list[StoredBatch] = field(default_factory=list)
    wear: list[Stored[list[WearRow]]] = field(default_factory=list)
    followed: list[Stored[list[CheckedRecord]]] = field(default_factory=list)
    chain_parts: dict[str, ChainPart] = field(default_factory=dict)
    coverage: bytearray = field(default_factory=bytearray)
    tail: Stored[Tail] | None = None
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    requests: list[Stored[list[SeenRequest]]] = field(default_factory=list)  # with `needs_seals`
    cards: list[SeenCard] = field(default_factory=list)  # the same
    needs_others: bool = False  # for a card or a wear message

    @property
    def run_ids(self) -> set[str]:
        return {kept.source.run_id for kept in self.batches} | self.chain_parts.keys()

    def answers_after_unsealed(self) -> set[int]:
        """The positions of the sealed records that stand just after an unsealed request."""
        is_sealed = np.frombuffer(self.coverage, np.uint8) == IN_SEAL
        after = {*(np.flatnonzero(is_sealed[1:] > is_sealed[:-1]) + 1).tolist()}
        requests = (each for stored in self.requests if after for each in stored.load())
        return after & {request.position + 1 for request in requests}


@dataclass
class _Gathered:
    """The answers that will be one batch."""

    answers: list[Any] = field(default_factory=list)
    requests: dict[int, bytes] = field(default_factory=dict)  # by the row of their answer
    positions: list[int] = field(default_factory=list)
    suspects: list[int] = field(default_factory=list)  # the rows whose checksums fail


def check_file(
    workspace: Workspace, path: Path, progress: Callable[[float], None] | None = None
) -> FileResult:
    with _without_cycle_collection():
        return _FileCheck(workspace, path).read(progress)


def check_file_again(workspace: Workspace, first: FileResult) -> FileResult:
    """Once the first result's coverage is final, and the workspace has all wear messages."""
    with _without_cycle_collection():
        return _FileCheck(workspace, first.path, first.answers_after_unsealed()).read(None)


class _FileCheck:
    def __init__(self, workspace: Workspace, path: Path, alone: Set[int] = frozenset()) -> None:
        """The answers at the positions in `alone` are not compared with the request before."""
        self._workspace, self._found, self._alone = workspace, FileResult(path), alone
        self._name = str(path)
        self._latest: dict[str, tuple[str, int]] = {}  # the run and number of an answer and a seal
        self._damage: int | None = None  # the place of the remark on the latest damage
        self._seals, self._wear = SealCheck(self._name), WearReader(workspace.wear_store)
        self._gathered: dict[tuple[str, int, str, str, str], _Gathered] = defaultdict(_Gathered)
        self._followed = FollowedReader(workspace.models, self._wear)
        self._requests: list[SeenRequest] = []
        self._categories: dict[str, dict[str, tuple[str, ...]]] = {}  # by model and feature

    def read(self, progress: Callable[[float], None] | None) -> FileResult:
        found, seals, topics = self._found, self._seals, self._found.topics
        request: Record | None = None
        size = 0
        for item in read_bag_file(found.path):
            if isinstance(item, Damage):
                found.is_damaged = True
                self._add_damage(item)
                continue
            kind = item.type
            if len(topics) < limits.BAG_TOPICS or (item.topic, kind) in topics:
                topics[item.topic, kind] += 1
            if kind == REQUEST:
                position = seals.add(item.data, None, ASKS)
                if self._workspace.needs_seals:
                    digest = sha256(item.data).digest()
                    self._requests.append(SeenRequest(position, digest, _is_the_nodes(item)))
            elif kind == EXPLANATION:
                self._add_answer(item, request)
            elif kind in _OTHERS:
                self._add_other(item)
            elif kind in NOUNS and self._add_followed(item):
                pass
            else:
                continue
            if item.is_suspect:
                self._extend_damage()
            request = item if kind == REQUEST else None
            size += len(item.data)
            if size > _BATCH_BYTES:
                size = 0
                self._check_batches()
                if progress:
                    progress(item.progress)
        self._check_batches()
        self._wear.close()
        (found.chain_parts, tail), found.coverage = seals.finish(), seals.coverage
        found.tail = Stored(self._workspace.scratch, tail) if tail else None
        found.size, found.sha256 = _checksum(found.path)
        return found

    def _add_damage(self, damage: Damage) -> None:
        trace = Trace(spoilt=(self._spot(), 0), cuts=self._next(ANSWER, SEALS))
        if damage.is_harmless:
            self._remark(NOTE, damage.text)
        else:
            self._remark(DAMAGE, damage.text, trace)
            is_listed = self._found.remarks[-1].trace is trace
            self._damage = len(self._found.remarks) - 1 if is_listed else None

    def _extend_damage(self) -> None:
        """To the record just read, whose chunk fails its checksum."""
        remarks = self._found.remarks
        if self._damage is not None and (spoilt := (remark := remarks[self._damage]).trace.spoilt):
            spoilt = spoilt[0], self._spot().position - spoilt[0].position
            remarks[self._damage] = replace(remark, trace=remark.trace._replace(spoilt=spoilt))

    def _spot(self) -> Spot:
        """Of the next record."""
        return Spot(self._name, len(self._seals.coverage))

    def _next(self, *series: str) -> tuple[RecordId, ...]:
        known = [(name, *self._latest[name]) for name in series if name in self._latest]
        return tuple(RecordId(name, run_id, number + 1) for name, run_id, number in known)

    def _note_unusable(self, series: str, owner: str, number: int, spot: Spot) -> None:
        if len(self._found.unusable) < limits.LISTED_PROBLEMS:
            self._found.unusable[RecordId(series, run_key(owner), number)] = spot

    def _add_answer(self, item: Record, request: Record | None) -> None:
        try:
            answer = decode_record(item.data, EXPLANATION)
        except InputError as error:
            self._add_undecodable(item, error)
            return
        run_id = run_key(answer.run_id)
        gathered = self._gathered[
            item.topic, answer.format_version, run_id, answer.model_id, answer.robot
        ]
        row = len(gathered.answers)
        gathered.positions.append(position := self._seals.add(item.data, run_id, ANSWERS))
        self._latest[ANSWER] = run_id, answer.sequence
        gathered.answers.append(answer)
        if request and _belong_together(request, item) and position not in self._alone:
            gathered.requests[row] = request.data
        if item.is_suspect:
            gathered.suspects.append(row)

    def _add_undecodable(self, item: Record, error: InputError) -> None:
        found, digest = self._found, int.from_bytes(sha256(item.data).digest()[:8], "little")
        if isinstance(error, NewerFormatError) and not item.is_suspect:
            kind, trace = NEWER, Trace(noun=ANSWER, cause=str(error))
        else:
            kind = UNVERIFIABLE
            trace = Trace(noun=ANSWER, spoilt=(self._spot(), 1), cuts=self._next(ANSWER))
        found.undecodable[kind].append(digest)
        self._seals.add(item.data, None, ANSWERS)
        if len(found.undecodable_remarks) < limits.LISTED_PROBLEMS:
            text = f"a message on {printable(item.topic)}: {error}"
            remark = Remark(kind, printable(self._name), text, trace=trace)
            found.undecodable_remarks[digest] = remark

    def _add_other(self, item: Record) -> None:
        spot = self._spot()
        try:
            if item.type == CARD:
                self._add_card(item.data, spot)
            elif item.type == WEAR:
                self._add_wear(item, spot)
            elif not item.is_suspect:
                seal = decode_record(item.data, SEAL)
                self._seals.add_seal(item.data, seal)
                self._latest[SEALS] = run_key(seal.run_id), seal.number
        except NewerFormatError as error:
            self._remark(NEWER, f"{_OTHERS[item.type]}: {error}", Trace(cause=str(error)))
        except InputError as error:
            cuts = self._next(SEALS) if item.type == SEAL else ()
            trace = Trace(spoilt=(spot, self._spot().position - spot.position), cuts=cuts)
            self._remark(DAMAGE, f"{_OTHERS[item.type]} is unsound: {error}", trace)

    def _add_card(self, data: bytes, spot: Spot) -> None:
        self._seals.add(data, None)
        card = decode_record(data, CARD)
        try:
            self._workspace.models.add_card(card)
        except InputError:
            self._note_unusable(MODEL_CARD, card.model_id, 0, spot)
            raise
        if self._workspace.needs_seals:
            self._found.cards.append(SeenCard(spot.position, card.model_id, card.name))

    def _add_wear(self, item: Record, spot: Spot) -> None:
        if item.is_suspect:
            self._add_suspect(WEAR_MESSAGE, item)
            return
        message = decode_record(item.data, WEAR)
        self._seals.add(item.data, run_key(message.run_id))
        try:
            self._wear.add(message, item.data, spot.position)
        except InputError:
            self._note_unusable(WEAR_MESSAGE, message.run_id, message.number, spot)
            raise

    def _add_followed(self, item: Record) -> bool:
        """Gives False for the progress between changes of verdict, which a stock recorder hears."""
        try:
            message = decode_record(item.data, item.type)
            if item.type == PROGRESS and not message.number:
                return False
            if item.is_suspect:
                self._add_suspect(FOLLOWED_RECORD, item)
                return True
            position = self._seals.add(item.data, run_key(message.run_id))
            self._followed.add(item.type, message, Spot(self._name, position))
        except InputError as error:
            kind = NEWER if isinstance(error, NewerFormatError) else UNVERIFIABLE
            trace = Trace(noun=NOUNS[item.type], cause=str(error) * (kind == NEWER))
            if not item.is_suspect:
                self._remark(kind, f"a {NOUNS[item.type]}: {error}", trace)
        return True

    def _add_suspect(self, series: str, item: Record) -> None:
        """Its failed checksum is a problem already. It is not used, but it is not missing."""
        with suppress(InputError):
            message = decode_record(item.data, item.type)
            self._note_unusable(series, message.run_id, message.number, self._spot())
            self._seals.add(item.data, run_key(message.run_id))

    def _remark(self, kind: str, text: str, trace: Trace = NO_TRACE) -> None:
        remarks, where = self._found.remarks, printable(self._name)
        if len(remarks) < limits.LISTED_PROBLEMS or kind != remarks[-1].kind:
            remarks.append(Remark(kind, where, printable(text), trace=trace))

    def _check_batches(self) -> None:
        for source in [*self._gathered]:
            self._check_batch(Source(*source), self._gathered.pop(source))
        if rows := self._wear.take_rows():
            self._found.wear.append(Stored(self._workspace.scratch, rows))
        if records := self._followed.take_records():
            self._found.followed.append(Stored(self._workspace.scratch, records))
            self._found.needs_others |= self._followed.needs_others
        if self._requests:
            self._found.requests.append(Stored(self._workspace.scratch, self._requests))
            self._requests = []
        limits.enforce(len(self._found.batches), limits.AUDIT_RUNS, "runs", "audit fewer bags")
        gc.collect(0)

    def _check_batch(self, source: Source, gathered: _Gathered) -> None:
        answers = Table(gathered.answers)
        faults = self._faults(source, answers, gathered.requests)
        is_suspect = np.zeros(len(answers), bool)
        for row in gathered.suspects:
            is_suspect[row] = True
            if row not in faults:
                faults[row] = Fault(UNVERIFIABLE, "its checksum fails")
        is_detailed, categories = (
            self._workspace.is_detailed,
            self._categories.get(source.model_id, {}),
        )
        batch = batch_of(self._found.path, source, answers, faults, is_detailed, categories)
        batch.numbers |= {"position": np.array(gathered.positions), "is_suspect": is_suspect}
        self._found.batches.append(StoredBatch.of(batch, self._workspace.scratch))

    def _faults(
        self, source: Source, answers: Table, requests: dict[int, bytes]
    ) -> dict[int, Fault]:
        models, key = self._workspace.models, (source.version, source.model_id)
        stored = FORMATS[source.version]
        completed = [self._wear.complete(answer, source.version) for answer in answers.messages]
        of_wear = {row: fault for row, fault in enumerate(completed) if fault}
        self._found.needs_others |= bool(of_wear) or key not in models
        try:
            explainer = models.explainer(key)
            wrong = AnswerCheck(stored, explainer, answers).differences(requests)
        except InputError as error:
            return dict.fromkeys(range(len(answers)), models.fault(key, error))
        spec = explainer.spec
        self._categories[source.model_id] = {
            f.name: f.categories for f in spec.categorical.values()
        }
        about = {"name": spec.name, "method": spec.method, "model": explainer.model.description}
        self._found.models[source.model_id] = about | {"background_rows": len(spec.background)}
        options = spec.options | explainer.model.coding.applied
        faults, known_fault = {}, cache(lambda: stored.known_fault(replace(spec, options=options)))
        for row, found in wrong.items():
            fault = mismatch(found)
            cause = known_fault() if any(map(_EXPLAINED.fullmatch, fault.fields)) else ""
            faults[row] = fault._replace(
                detail=f"{cause}: {fault.detail}" if cause else fault.detail, cause=cause or ""
            )
        return faults | of_wear


def _is_the_nodes(request: Record) -> bool:
    return request.topic.endswith("/request")


def _belong_together(request: Record, answer: Record) -> bool:
    """Whether the node itself wrote the one just before the other."""
    if _is_the_nodes(request) and 0 <= answer.time - request.time <= 1:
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
