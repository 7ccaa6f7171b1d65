"""Follows the seals through one file, and marks the records that they vouch for."""

from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from ..formats.seals import DIGEST_BYTES, MOST_RECORDS, is_genuine

# What a file's seals say of a record. Among copies the highest counts.
LOOSE, UNLISTED, LISTED = range(3)
_MOST_PENDING = 5 * MOST_RECORDS  # no seal of the node's lists more
_LINKS_TO_A_SIGNATURE = 200  # a signature vouches for the seals before it too, and is slow to check

Pending = list[tuple[bytes, int]]  # records' digests, each with its position in the file


class Place(NamedTuple):
    """Where in its run a seal stands."""

    number: int
    sequence: int
    seconds: int
    ends_run: bool


class Claims(NamedTuple):
    """What all seals of a run must agree on."""

    robot: str
    key: str
    run_number: int
    previous_run_id: str
    previous_run_seals: int
    previous_run_sequence: int


class Lack(NamedTuple):
    """A seal lists records that do not stand before it."""

    place: Place
    records: int
    elsewhere: tuple[bytes, ...]  # their digests, if they may be at the end of another file


@dataclass
class Trail:
    """What one file shows of one run's seals."""

    first: Place | None = None  # of the genuine ones
    last: Place | None = None
    claims: set[Claims] = field(default_factory=set)
    met: list[list[int]] = field(default_factory=list)  # spans of seals that have all their records
    lacks: list[Lack] = field(default_factory=list)
    breaks: list[tuple[Place, str]] = field(default_factory=list)
    # Where the chain enters and leaves: a seal's number, and the digest that it has or is given.
    links_in: list[tuple[Place, str]] = field(default_factory=list)
    links_out: list[tuple[int, str]] = field(default_factory=list)


class Tracker:
    def __init__(self) -> None:
        self.marks = bytearray()  # by position
        self._unowned: Pending = []  # requests and cards name no run; what follows them does
        self._pending: dict[str, Pending] = defaultdict(list)
        self._followers: dict[str, _Follower] = {}

    def add(self, data: bytes, run_id: str | None) -> int:
        """A record that is no seal. Gives its position."""
        position, pending = len(self.marks), self._unowned
        self.marks.append(LOOSE)
        pending.append((sha256(data).digest(), position))
        if run_id is not None:
            pending = self._owned_by(run_id)
        if len(pending) > 2 * _MOST_PENDING:
            del pending[:_MOST_PENDING]
        return position

    def add_seal(self, data: bytes, seal: Any) -> None:
        run_id = seal.run_id[:64]
        self._owned_by(run_id)
        if run_id not in self._followers:
            self._followers[run_id] = _Follower(self.marks)
        self._followers[run_id].follow(seal, sha256(data).hexdigest(), self._pending.pop(run_id))

    def finish(self) -> tuple[dict[str, Trail], Pending]:
        """Each run's trail, and the records that no seal in this file follows."""
        tail = [record for pending in self._pending.values() for record in pending]
        trails = {run_id: follower.finish() for run_id, follower in self._followers.items()}
        return trails, tail + self._unowned

    def _owned_by(self, run_id: str) -> Pending:
        pending = self._pending[run_id]
        pending += self._unowned
        self._unowned.clear()
        return pending


class _Follower:
    def __init__(self, marks: bytearray) -> None:
        self._marks, self._trail = marks, Trail()
        self._unproven: list[tuple[Any, str, Pending]] = []  # each links to the one before
        self._waiting = 0  # records in `_unproven`
        self._latest: tuple[int, str] | None = None  # the last genuine seal's number and digest

    def follow(self, seal: Any, digest: str, records: Pending) -> None:
        if self._unproven and seal.previous_seal != self._unproven[-1][1]:
            self._prove()
        self._unproven.append((seal, digest, records))
        self._waiting += len(records)
        if len(self._unproven) >= _LINKS_TO_A_SIGNATURE or self._waiting > _MOST_PENDING:
            self._prove()

    def finish(self) -> Trail:
        self._prove()
        self._trail.links_out += [self._latest] if self._latest else []
        return self._trail

    def _prove(self) -> None:
        chain, self._unproven, self._waiting = self._unproven, [], 0
        while chain and not is_genuine(chain[-1][0]):
            seal, _, records = chain.pop()
            self._trail.breaks.append((_place(seal), "does not match its signature"))
            self._mark(records, UNLISTED)
        for seal, digest, records in chain:
            if self._latest != (seal.number - 1, seal.previous_seal):
                self._enter(seal)
            self._match(seal, records)
            self._latest = seal.number, digest
        if chain:
            trail, first, last = self._trail, _place(chain[0][0]), _place(chain[-1][0])
            trail.first, trail.last = (
                min(trail.first or first, first),
                max(trail.last or last, last),
            )
            trail.claims.add(Claims(*(getattr(chain[-1][0], name) for name in Claims._fields)))

    def _enter(self, seal: Any) -> None:
        """The chain starts or jumps here."""
        trail = self._trail
        trail.links_in.append((_place(seal), seal.previous_seal[:64]))
        if self._latest:
            trail.links_out.append(self._latest)
            is_copy = any(first <= seal.number <= last for first, last in trail.met)
            if seal.number < self._latest[0] and not is_copy:
                trail.breaks.append((_place(seal), f"comes after seal {self._latest[0]}"))

    def _match(self, seal: Any, records: Pending) -> None:
        listed, met = seal.digests.tobytes(), self._trail.met
        if listed == b"".join([digest for digest, _ in records]):
            self._mark(records, LISTED)
        elif self._sort_out(seal, listed, records):
            return
        if met and met[-1][1] == seal.number - 1:
            met[-1][1] = seal.number
        else:
            met.append([seal.number, seal.number])

    def _sort_out(self, seal: Any, listed: bytes, records: Pending) -> bool:
        """Marks what is listed and what is not. Gives whether any are lacking."""
        due = dict.fromkeys(
            listed[n : n + DIGEST_BYTES] for n in range(0, len(listed), DIGEST_BYTES)
        )
        here = dict.fromkeys(digest for digest, _ in records if digest in due)
        self._mark([record for record in records if record[0] in due], LISTED)
        if not self._latest or seal.number == self._latest[0] + 1:  # or a lost seal may list them
            self._mark([record for record in records if record[0] not in due], UNLISTED)
        if [*here] != [digest for digest in due if digest in here]:
            self._trail.breaks.append((_place(seal), "lists its records in another order"))
        if lacking := [digest for digest in due if digest not in here]:
            is_head = not self._latest and lacking == [*due][: len(lacking)]
            self._trail.lacks.append(
                Lack(_place(seal), len(lacking), (*lacking,) if is_head else ())
            )
        return bool(lacking)

    def _mark(self, records: Pending, mark: int) -> None:
        for _, position in records:
            self._marks[position] = mark


def _place(seal: Any) -> Place:
    return Place(seal.number, seal.sequence, seal.header.stamp.sec, seal.ends_run)
