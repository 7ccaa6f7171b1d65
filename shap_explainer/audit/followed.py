"""What an audit keeps of changes of verdict and debriefs, and what it finds of them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .. import limits
from ..errors import plural, printable
from ..formats.definitions import DEBRIEF, PROGRESS
from ..rules.debrief import MOST_MEASURED
from ..rules.requests import MISSION_ID_LENGTH
from .batches import Fault, run_key
from .remarks import Spot
from .times import moment

NOUNS = {PROGRESS: "change of verdict", DEBRIEF: "debrief"}
_SUMMARY_LENGTH = 300


class Change(NamedTuple):
    """As in msg/Progress.msg."""

    verdict: int
    earlier_verdict: int


class Use(NamedTuple):
    """As in msg/Debrief.msg, without the tables."""

    planned_use: float
    actual_use: float
    names: list[str]
    shares: list[float]
    ending: int
    minutes: float
    driven_m: float
    covered: float
    model_id: str
    health: float


class Followed(NamedTuple):
    """A change of verdict or a debrief, of a bounded size."""

    kind: str
    version: int
    robot: str
    run_id: str
    number: int
    sequence: int
    seconds: float
    recorded: bool
    mission_id: str
    summary: str
    answer_run_id: str
    answer_sequence: int
    wear_number: int  # that a change was judged with, or that has a debrief's outcome
    change: Change | None
    use: Use | None

    @classmethod
    def of(cls, kind: str, record: Any) -> "Followed":
        stamp, change, use = record.header.stamp, None, None
        if kind == PROGRESS:
            change = Change(record.verdict, record.earlier_verdict)
            wear_number = record.rest[0].wear_number if record.rest else 0
        else:
            wear_number, most = record.wear_number, MOST_MEASURED + 3
            use = Use._make(getattr(record, name) for name in Use._fields)._replace(
                names=[name[: limits.NAME_LENGTH] for name in record.names[:most]],
                shares=record.shares[:most].tolist(),
                model_id=run_key(record.model_id),
            )
        return cls(
            kind,
            record.format_version,
            record.robot,
            run_key(record.run_id),
            record.number,
            record.sequence,
            stamp.sec + stamp.nanosec / 1e9,
            record.recorded,
            record.mission_id[: MISSION_ID_LENGTH + 1],
            printable(record.summary, _SUMMARY_LENGTH),
            run_key(record.answer_run_id),
            record.answer_sequence,
            wear_number,
            change,
            use,
        )


class CheckedRecord(NamedTuple):
    """What one file shows of it."""

    record: Followed
    spot: Spot
    fingerprint: bytes  # the same for its copies
    fault: Fault | None
    tolerance: float = 0.0  # of a debrief's uses, on another processor
    most_cost: float = 0.0  # that a debrief's outcome may credit the battery with


class StrandedMission(NamedTuple):
    robot: str
    mission_id: str
    run_id: str  # of its answer, as is the sequence
    sequence: int
    seconds: float
    covered: float

    def as_json(self) -> dict[str, Any]:
        fields = self._asdict()
        return fields | {"time_utc": moment(fields.pop("seconds"))}


@dataclass
class FollowedTally:
    """The counts are by the message's type, and of copies only one counts."""

    found: Counter[str] = field(default_factory=Counter)
    verified: Counter[str] = field(default_factory=Counter)
    stranded: int = 0
    measured: set[str] = field(default_factory=set)  # with detail, the features with a share
    _stranded: dict[tuple[object, ...], StrandedMission] = field(default_factory=dict)

    def add_stranded(self, mission: StrandedMission) -> None:
        """A node that dies just after a debrief gives another when it is back."""
        self.stranded += (answer := mission[:4]) not in self._stranded
        if len(self._stranded) < limits.LISTED_PROBLEMS:
            self._stranded.setdefault(answer, mission)

    @property
    def stranded_missions(self) -> list[StrandedMission]:
        return sorted(self._stranded.values(), key=lambda mission: mission.seconds)

    @property
    def line(self) -> str:
        """Empty if no mission was followed."""
        if not self.found:
            return ""
        found, verified = self.found, self.verified
        changes = f"{verified[PROGRESS]:,} of {plural(found[PROGRESS], 'change')} of verdict"
        debriefs = f"{verified[DEBRIEF]:,} of {plural(found[DEBRIEF], 'debrief')}"
        stranded = f"; {self.stranded:,} stranded" if self.stranded else ""
        return f"Followed missions: {changes} and {debriefs} verified{stranded}."

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict_changes": self.found[PROGRESS],
            "verdict_changes_verified": self.verified[PROGRESS],
            "debriefs": self.found[DEBRIEF],
            "debriefs_verified": self.verified[DEBRIEF],
            "stranded": self.stranded,
            "stranded_missions": [mission.as_json() for mission in self.stranded_missions],
        }
