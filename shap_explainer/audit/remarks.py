"""One problem or note, and the incident that several problems may be part of."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import printable
from .times import moment

VERIFIED, MISMATCHED, UNVERIFIABLE, NEWER = "verified", "mismatched", "unverifiable", "newer"
OUTCOMES = (VERIFIED, MISMATCHED, UNVERIFIABLE, NEWER)
MISSING, DAMAGE, SEAL_PROBLEM, NOTE = "missing", "damage", "seal", "note"
SEALED, UNSEALED, UNSIGNED, BROKEN = SEAL_STATES = ("sealed", "unsealed", "unsigned", "broken")
UNCOVERED = "uncovered"  # the state of a record that is no answer, and fails for lack of a seal
NOT_AS_SEALED = "it is not as the robot sealed it"

ANSWER, WEAR_MESSAGE, MODEL_CARD, RUN = "answer", "wear message", "model card", "run"
SEALS = "seal"
CHANGE, WARNING, DEBRIEFING = "change of verdict", "warning", "debrief"
FOLLOWED_RECORD = "change of verdict, warning or debrief"  # a run counts the three together
# A record's place in its run is twice an answer's sequence number, or odd between two answers.
Span = tuple[int, int]
ID_LENGTH = 64  # the node's run and model ids are shorter, and a bag's may be of any length


def run_key(run_id: str) -> str:
    return run_id[:ID_LENGTH]


def robot_name(robot: str, topic: str = "") -> str:
    """What people know a robot by. Format 1 names none, so there it is the node."""
    return printable(robot or node_of(topic), 200)


def node_of(topic: str) -> str:
    return topic.rpartition("/")[0] or topic


def after_answer(sequence: int) -> int:
    return 2 * sequence + 1


class Neighbour(NamedTuple):
    """A mission that a remark is about, or stands beside."""

    mission_id: str
    run_id: str
    sequence: int
    seconds: float

    def as_json(self) -> dict[str, Any]:
        fields = self._asdict()
        return fields | {"time_utc": moment(fields.pop("seconds"))}


class RecordId(NamedTuple):
    series: str  # such as `ANSWER`
    owner: str  # its run, or a card's model
    number: int = 0


class Spot(NamedTuple):
    """Where a record stands."""

    file: str
    position: int


class Fault(NamedTuple):
    """What is wrong with one record."""

    kind: str
    detail: str
    fields: tuple[str, ...] = ()
    needs: tuple[RecordId, ...] = ()  # other records that could explain it
    cause: str = ""  # that is known, and that other records may share


class Listing(NamedTuple):
    """How the records before a seal differ from those that it lists."""

    absent: int
    strays: tuple[Spot, ...]  # unlisted; for a request, its answer
    lone_requests: int  # listed, and with no answer after them


class Trace(NamedTuple):
    """What ties a problem to the others that have the same cause."""

    record: RecordId | None = None  # that it is about, or the first of those that are absent
    noun: str = ""  # for that record, if its series has several
    absent: int = 0  # how many, from `record` on
    span: Span | None = None
    spots: tuple[Spot, ...] = ()  # of the record's copies
    is_sealed: bool = False
    is_changed: bool = False  # its seal does not list it
    needs: tuple[RecordId, ...] = ()  # other records that could explain the problem
    cause: str = ""  # that is known, and the same for other problems
    # Of damage, or of a seal that is not genuine:
    spoilt: tuple[Spot, int] | None = None  # the first record that it spoils, and their count
    cuts: tuple[RecordId, ...] = ()  # the next records, which are lost to it if they are absent
    listing: Listing | None = None


NO_TRACE = Trace()


@dataclass(frozen=True)
class Remark:
    kind: str
    where: str
    text: str
    fields: tuple[str, ...] = ()
    robot: str = ""
    seconds: float | None = None
    mission: Neighbour | None = None
    before: Neighbour | None = None
    after: Neighbour | None = None
    trace: Trace = field(default=NO_TRACE, repr=False)

    @property
    def noun(self) -> str:
        """Of the record that it is about, if any."""
        return self.trace.noun or (self.trace.record.series if self.trace.record else "")

    def as_json(self) -> dict[str, Any]:
        fields = {k: v.as_json() if isinstance(v, Neighbour) else v for k, v in vars(self).items()}
        del fields["seconds"], fields["trace"]
        return fields | {"time_utc": None if self.seconds is None else moment(self.seconds)}


class Consequence(NamedTuple):
    text: str
    records: int
    missions: list[Neighbour]  # the first few


@dataclass
class Incident:
    """One thing that happened to the records."""

    title: str
    cause: Remark
    consequences: list[Consequence]
    problems: list[int]  # by their place among all that are listed

    def as_json(self) -> dict[str, Any]:
        consequences = [
            each._asdict() | {"missions": [mission.as_json() for mission in each.missions]}
            for each in self.consequences
        ]
        return {
            "title": self.title,
            **self.cause.as_json(),
            "consequences": consequences,
            "problems": self.problems,
        }
