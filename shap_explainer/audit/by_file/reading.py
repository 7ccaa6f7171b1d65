"""Reads one file into the index."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from ... import limits
from ...bags.reader import read_bag_file
from ...bags.records import Damage, Record
from ...errors import InputError, printable
from ...formats.decoding import decode_record
from ...formats.definitions import CARD, EXPLANATION, REQUEST, SEAL, TYPES, WEAR
from ...formats.versions import NewerFormatError
from ..checks.models import Models
from ..index import Chunk, Index
from ..record_types import RECORD_TYPES
from ..remarks import (
    ANSWER,
    DAMAGE,
    MODEL_CARD,
    NEWER,
    NO_TRACE,
    NOTE,
    SEALS,
    UNVERIFIABLE,
    RecordId,
    Remark,
    Spot,
    Trace,
    robot_name,
    run_key,
)
from .seals import ChainPart, SealCheck

_CHUNK_BYTES = 1_000_000
_NOUNS = {kind: each.noun for kind, each in RECORD_TYPES.items()} | {CARD: MODEL_CARD, SEAL: SEALS}


class SeenCard(NamedTuple):
    position: int
    model_id: str
    name: str  # which the id does not hash


@dataclass
class FileResult:
    path: Path
    number: int  # in the index
    size: int = 0
    sha256: str = ""
    topics: Counter[tuple[str, str]] = field(default_factory=Counter)
    remarks: list[Remark] = field(default_factory=list)
    is_damaged: bool = False  # or merely unfinished
    chunks: list[Chunk] = field(default_factory=list)
    # By run, the robots that its answers name, each with the topic of its first.
    robots: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    unreadable_answers: dict[bytes, Remark] = field(default_factory=dict)  # the first, by digest
    unusable: dict[RecordId, Spot] = field(default_factory=dict)  # here, but damaged
    cards: list[SeenCard] = field(default_factory=list)
    chain_parts: dict[str, ChainPart] = field(default_factory=dict)  # by run
    coverage: bytearray = field(default_factory=bytearray)  # by position

    @property
    def run_ids(self) -> set[str]:
        """Of its answers and seals."""
        return self.robots.keys() | self.chain_parts.keys()

    @property
    def robot(self) -> str:
        """Empty unless it is of just one."""
        names = {robot_name(*each) for own in self.robots.values() for each in own.items()}
        identities = (each for part in self.chain_parts.values() for each in part.identity)
        names |= {robot_name(each.robot) for each in identities}
        return min(names) if len(names) == 1 else ""


def read_file(
    index: Index, models: Models, found: FileResult, progress: Callable[[float], None] | None = None
) -> FileResult:
    """Fills in `found`. `progress` gets the share of the file that has been read."""
    reader, request, size = _FileReader(models, found), None, 0
    for item in read_bag_file(found.path):
        if isinstance(item, Damage):
            reader.add_damage(item)
            continue
        if len(found.topics) < limits.BAG_TOPICS or (item.topic, item.type) in found.topics:
            found.topics[item.topic, item.type] += 1
        if item.type in TYPES and reader.add(item, request):
            request, size = item if item.type == REQUEST else None, size + len(item.data)
        if size > _CHUNK_BYTES:
            reader.flush(index)
            size = 0
            if progress:
                progress(item.progress)
    reader.flush(index)
    found.chain_parts = reader.seals.finish()
    found.size, found.sha256 = _checksum(found.path)
    return found


class _FileReader:
    def __init__(self, models: Models, found: FileResult) -> None:
        self._models, self._found, self._name = models, found, str(found.path)
        self.seals = SealCheck(self._name)
        found.coverage = self.seals.coverage
        self._rows: list[tuple[Any, ...]] = []
        self._latest: dict[str, tuple[str, int]] = {}  # by series, a run and a number
        self._damage: int | None = None  # the place of the remark on the latest damage

    def flush(self, index: Index) -> None:
        if self._rows:
            self._found.chunks.append(index.add(self._rows))
            self._rows = []

    def add_damage(self, damage: Damage) -> None:
        self._found.is_damaged = True
        trace = Trace(spoilt=(self._spot(), 0), cuts=self._next(ANSWER, SEALS))
        if damage.is_harmless:
            self._remark(NOTE, damage.text)
        else:
            self._remark(DAMAGE, damage.text, trace)
            is_listed = self._found.remarks[-1].trace is trace
            self._damage = len(self._found.remarks) - 1 if is_listed else None

    def add(self, item: Record, request: Record | None) -> bool:
        """`request` stands just before it. Gives False for a message that is no record."""
        if item.type == SEAL:
            self._add_seal(item)
            return True
        digest, run_id = sha256(item.data).digest(), None
        placed: tuple[Any, ...] | None = ()
        try:
            if item.type == CARD:
                self._add_card(decode_record(item.data, CARD))
            elif item.type != REQUEST:
                message = decode_record(item.data, item.type)
                run_id = run_key(message.run_id)
                placed = self._placed(item, message, run_id, request)
        except InputError as error:
            placed = (self._add_unreadable(item, digest, error),)
        if placed is None:
            return False
        where = self._found.number, len(self.seals.coverage), item.topic
        self._rows.append((*where, item.type, digest, item.is_suspect, *placed))
        self.seals.add(digest, run_id, item.type)
        if item.is_suspect:
            self._extend_damage()
        return True

    def _placed(
        self, item: Record, message: Any, run_id: str, request: Record | None
    ) -> tuple[Any, ...] | None:
        """Its row from `series` on, or None if it is no record."""
        _, series, _, place_of = RECORD_TYPES[item.type]
        stamp, asked = message.header.stamp, None
        try:
            if not (place := place_of(message)):
                return None
        except InputError:
            self._note_unusable(series, run_id, message.number)
            raise
        if series == ANSWER:
            self._latest[ANSWER] = run_id, place.number
            self._found.robots[run_id].setdefault(message.robot, item.topic)
            asked = request.data if request and _belong_together(request, item) else None
        elif item.is_suspect:  # which is a problem already; it is not used, but it is not missing
            self._note_unusable(series, run_id, place.number)
            return ()
        seconds = stamp.sec + stamp.nanosec // 10**6 / 1000
        about = series, run_id, seconds, message.robot, message.mission_id
        return *about, *place, bool(asked), item.data, asked

    def _add_card(self, card: Any) -> None:
        try:
            self._models.add_card(card)
        except InputError:
            self._note_unusable(MODEL_CARD, run_key(card.model_id), 0)
            raise
        self._found.cards.append(SeenCard(self._spot().position, card.model_id, card.name))

    def _add_seal(self, item: Record) -> None:
        if item.is_suspect:
            return
        try:
            seal = decode_record(item.data, SEAL)
        except InputError as error:
            self._add_unreadable(item, b"", error)
        else:
            self.seals.add_seal(item.data, seal)
            self._latest[SEALS] = run_key(seal.run_id), seal.number

    def _add_unreadable(self, item: Record, digest: bytes, error: InputError) -> str | None:
        """An answer counts all the same, so its finding is given, to stand in for its series."""
        noun = _NOUNS[item.type]
        if isinstance(error, NewerFormatError) and not item.is_suspect:
            kind, text, trace = NEWER, f"a {noun}: {error}", Trace(noun=noun, cause=str(error))
        else:
            spoilt = self._spot(), 0 if item.type == SEAL else 1
            trace = Trace(noun=noun, spoilt=spoilt, cuts=self._next(noun))
            kind, text = UNVERIFIABLE, f"a {noun}: {error}"
            if item.type in (CARD, WEAR, SEAL):
                kind, text = DAMAGE, f"a {noun} is unsound: {error}"
        if item.type != EXPLANATION:
            if not item.is_suspect:
                self._remark(kind, text, trace)
            return None
        if len(listed := self._found.unreadable_answers) < limits.LISTED_PROBLEMS:
            text = f"a message on {printable(item.topic)}: {error}"
            listed[digest] = Remark(kind, printable(self._name), text, trace=trace)
        return kind

    def _extend_damage(self) -> None:
        """To the record just read, whose chunk fails its checksum."""
        remarks = self._found.remarks
        if self._damage is not None and (spoilt := (remark := remarks[self._damage]).trace.spoilt):
            spoilt = spoilt[0], self._spot().position - spoilt[0].position
            remarks[self._damage] = replace(remark, trace=remark.trace._replace(spoilt=spoilt))

    def _spot(self) -> Spot:
        """Of the record that is being read, or else of the next."""
        return Spot(self._name, len(self.seals.coverage))

    def _next(self, *series: str) -> tuple[RecordId, ...]:
        known = [(name, *self._latest[name]) for name in series if name in self._latest]
        return tuple(RecordId(name, run_id, number + 1) for name, run_id, number in known)

    def _note_unusable(self, series: str, owner: str, number: int) -> None:
        if len(self._found.unusable) < limits.LISTED_PROBLEMS:
            self._found.unusable[RecordId(series, owner, number)] = self._spot()

    def _remark(self, kind: str, text: str, trace: Trace = NO_TRACE) -> None:
        remarks, where = self._found.remarks, printable(self._name)
        if len(remarks) < limits.LISTED_PROBLEMS or kind != remarks[-1].kind:
            remarks.append(Remark(kind, where, printable(text), trace=trace))


def is_the_nodes(topic: str) -> bool:
    """Whether the node recorded this request, and no other recorder heard it on its way."""
    return topic.endswith("/request")


def _belong_together(request: Record, answer: Record) -> bool:
    """Whether the node itself wrote the one just before the other."""
    if is_the_nodes(request.topic) and 0 <= answer.time - request.time <= 1:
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
