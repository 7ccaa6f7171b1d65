"""Follows the seals through one file, and notes which records they cover."""

from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ...bags.seal_chain import DIGEST_BYTES, KEY_PREFIX, MOST_RECORDS, signed_bytes
from ...formats.definitions import EXPLANATION, REQUEST
from ..remarks import Spot, run_key

# A record's coverage: no seal follows it, the seal that follows leaves it out, or that lists it.
# Among copies of a record, the highest counts.
NO_SEAL, NOT_IN_SEAL, IN_SEAL = range(3)
ASKS, ANSWERS = 1, 2
_ROLES = {REQUEST: ASKS, EXPLANATION: ANSWERS}
_MOST_PENDING = 5 * MOST_RECORDS  # no seal of the node's lists more
# A signature is slow to check, and through their hashes it also proves the seals before it.
_SEALS_FOR_A_SIGNATURE = 200

Pending = list[tuple[bytes, int]]  # records' digests, each with its position in the file


class SealPosition(NamedTuple):
    """Where in its run a seal stands."""

    number: int
    sequence: int
    seconds: int
    ends_run: bool


class RunIdentity(NamedTuple):
    """What all seals of a run must agree on."""

    robot: str
    key: str
    run_number: int
    previous_run_id: str
    previous_run_seals: int
    previous_run_sequence: int


class AbsentRecords(NamedTuple):
    """A seal lists records that do not stand before it."""

    place: SealPosition
    records: int
    elsewhere: tuple[bytes, ...]  # their digests, if they may be at the end of another file
    since: int | None  # the sequence number in the file's seal before it
    strays: tuple[Spot, ...]  # the records that it does not list; for a request, its answer
    lone_requests: int  # that it lists, and that no answer follows


@dataclass
class ChainPart:
    """What one file shows of one run's seals."""

    first: SealPosition | None = None  # of the genuine ones
    last: SealPosition | None = None
    identity: set[RunIdentity] = field(default_factory=set)
    # The first and last of each span of seals that have all their records.
    complete: list[list[int]] = field(default_factory=list)
    absences: list[AbsentRecords] = field(default_factory=list)
    breaks: list[tuple[SealPosition, str]] = field(default_factory=list)
    # The seals that are not genuine, each with the first record before it and their count.
    forged: list[tuple[SealPosition, tuple[Spot, int]]] = field(default_factory=list)
    # Where the chain enters and leaves: a seal's number, and the digest that it has or is given.
    links_in: list[tuple[SealPosition, str]] = field(default_factory=list)
    links_out: list[tuple[int, str]] = field(default_factory=list)
    exits: dict[int, int] = field(default_factory=dict)  # the sequence of each in `links_out`


class SealCheck:
    def __init__(self, file: str) -> None:
        self.coverage, self._roles = bytearray(), bytearray()  # by position
        self._file = file
        self._unowned: Pending = []  # requests and cards name no run; what follows them does
        self._pending: dict[str, Pending] = defaultdict(list)
        self._chains: dict[str, _RunChain] = {}

    def add(self, digest: bytes, run_id: str | None, kind: str) -> None:
        """A record that is no seal."""
        position, pending = len(self.coverage), self._unowned
        self.coverage.append(NO_SEAL)
        self._roles.append(_ROLES.get(kind, 0))
        pending.append((digest, position))
        if run_id is not None:
            pending = self._owned_by(run_id)
        if len(pending) > 2 * _MOST_PENDING:
            del pending[:_MOST_PENDING]

    def add_seal(self, data: bytes, seal: Any) -> None:
        run_id = run_key(seal.run_id)
        self._owned_by(run_id)
        if run_id not in self._chains:
            self._chains[run_id] = _RunChain(self._file, self.coverage, self._roles)
        self._chains[run_id].follow(seal, sha256(data).hexdigest(), self._pending.pop(run_id))

    def finish(self) -> dict[str, ChainPart]:
        return {run_id: chain.finish() for run_id, chain in self._chains.items()}

    def _owned_by(self, run_id: str) -> Pending:
        pending = self._pending[run_id]
        pending += self._unowned
        self._unowned.clear()
        return pending


class _RunChain:
    def __init__(self, file: str, coverage: bytearray, roles: bytearray) -> None:
        self._file, self._coverage, self._roles, self._part = file, coverage, roles, ChainPart()
        self._sequence: int | None = None  # in the last genuine seal
        self._unproven: list[tuple[Any, str, Pending]] = []  # each links to the one before
        self._waiting = 0  # records in `_unproven`
        self._latest: tuple[int, str] | None = None  # the last genuine seal's number and digest

    def follow(self, seal: Any, digest: str, records: Pending) -> None:
        if self._unproven and seal.previous_seal != self._unproven[-1][1]:
            self._prove()
        self._unproven.append((seal, digest, records))
        self._waiting += len(records)
        if len(self._unproven) >= _SEALS_FOR_A_SIGNATURE or self._waiting > _MOST_PENDING:
            self._prove()

    def finish(self) -> ChainPart:
        self._prove()
        self._leave()
        return self._part

    def _prove(self) -> None:
        chain, self._unproven, self._waiting = self._unproven, [], 0
        while chain and not _is_genuine(chain[-1][0]):
            seal, _, records = chain.pop()
            start, end = (records[0][1], records[-1][1] + 1) if records else (0, 0)
            self._part.forged.append((_place(seal), (Spot(self._file, start), end - start)))
            self._cover(records, NOT_IN_SEAL)
        for seal, digest, records in chain:
            if self._latest != (seal.number - 1, seal.previous_seal):
                self._enter(seal)
            self._match(seal, records)
            self._latest, self._sequence = (seal.number, digest), seal.sequence
        if chain:
            part, first, last = self._part, _place(chain[0][0]), _place(chain[-1][0])
            part.first = min(part.first or first, first)
            part.last = max(part.last or last, last)
            part.identity.add(
                RunIdentity(*(getattr(chain[-1][0], name) for name in RunIdentity._fields))
            )

    def _leave(self) -> None:
        if self._latest:
            self._part.links_out.append(self._latest)
            self._part.exits[self._latest[0]] = self._sequence or 0

    def _enter(self, seal: Any) -> None:
        """The chain starts or jumps here."""
        part = self._part
        part.links_in.append((_place(seal), seal.previous_seal[: 2 * DIGEST_BYTES]))
        self._leave()
        if self._latest:
            is_copy = any(first <= seal.number <= last for first, last in part.complete)
            if seal.number < self._latest[0] and not is_copy:
                part.breaks.append((_place(seal), f"comes after seal {self._latest[0]}"))

    def _match(self, seal: Any, records: Pending) -> None:
        listed, complete = seal.digests.tobytes(), self._part.complete
        if listed == b"".join([digest for digest, _ in records]):
            self._cover(records, IN_SEAL)
        elif self._sort_out(seal, listed, records):
            return
        if complete and complete[-1][1] == seal.number - 1:
            complete[-1][1] = seal.number
        else:
            complete.append([seal.number, seal.number])

    def _sort_out(self, seal: Any, listed: bytes, records: Pending) -> bool:
        """Notes which records the seal lists. Gives whether it lists any that are not here."""
        due = dict.fromkeys(
            listed[n : n + DIGEST_BYTES] for n in range(0, len(listed), DIGEST_BYTES)
        )
        here = dict.fromkeys(digest for digest, _ in records if digest in due)
        self._cover([record for record in records if record[0] in due], IN_SEAL)
        if not self._latest or seal.number == self._latest[0] + 1:  # else a lost seal may list them
            self._cover([record for record in records if record[0] not in due], NOT_IN_SEAL)
        if [*here] != [digest for digest in due if digest in here]:
            self._part.breaks.append((_place(seal), "lists its records in another order"))
        if lacking := [digest for digest in due if digest not in here]:
            is_head = not self._latest and lacking == [*due][: len(lacking)]
            strays, lone = [], 0
            for digest, position in records:
                is_answered = self._roles[position : position + 2] == bytes([ASKS, ANSWERS])
                if self._coverage[position] == NOT_IN_SEAL:
                    strays.append(Spot(self._file, position + is_answered))
                lone += digest in due and self._roles[position] == ASKS and not is_answered
            elsewhere = (*lacking,) if is_head else ()
            self._part.absences.append(
                AbsentRecords(
                    _place(seal), len(lacking), elsewhere, self._sequence, (*strays,), lone
                )
            )
        return bool(lacking)

    def _cover(self, records: Pending, coverage: int) -> None:
        for _, position in records:
            self._coverage[position] = coverage


def _is_genuine(seal: Any) -> bool:
    """Whether it was signed with the key that it names."""
    stamp = seal.header.stamp
    fields = vars(seal) | {"header": (stamp.sec, stamp.nanosec, seal.header.frame_id)}
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(seal.key.removeprefix(KEY_PREFIX)))
        key.verify(bytes.fromhex(seal.signature), signed_bytes(fields))
    except (InvalidSignature, ValueError):
        return False
    return True


def _place(seal: Any) -> SealPosition:
    return SealPosition(seal.number, seal.sequence, seal.header.stamp.sec, seal.ends_run)
