"""What each robot's outcomes show: predicted against delivered minutes, health, and shortfalls."""

import marshal
import math
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..answers.wording import minutes
from ..errors import printable
from ..formats.newest import GAUGE_STEP, MEASURED, POOL_CHARGE, Event, Match, OutcomeStatus, Verdict
from .batches import ID_LENGTH
from .times import Period, moment, widened
from .wear_store import WearSummary

_STATUS_WORDS = {int(status): status.words for status in OutcomeStatus}


class FinishedMission(NamedTuple):
    """A mission with its outcome. The first three minutes are those of a full battery."""

    seconds: float
    mission_id: str
    predicted_minutes: float
    safe_minutes: float
    delivered_minutes: float
    health: float  # as learnt from it
    was_enough: bool
    needed_minutes: float
    lasted_minutes: float  # what the charge that it was planned on would have delivered
    run_id: str
    sequence: int
    was_followed: bool
    was_stranded: bool

    @property
    def fell_short(self) -> bool:
        return self.was_stranded or self.delivered_minutes < self.safe_minutes

    @property
    def missed_its_need(self) -> bool:
        return self.was_stranded or self.lasted_minutes < self.needed_minutes

    @property
    def shortfall(self) -> str:
        need = "BELOW ITS NEED" if self.missed_its_need else "still above its need"
        need = f"STRANDED {need}" if self.was_stranded else need
        return (
            f"{minutes(self.delivered_minutes)} min where {minutes(self.safe_minutes)} were safe; "
            f"{need}, with {minutes(self.lasted_minutes)} for {minutes(self.needed_minutes)}"
        )

    def as_json(self) -> dict[str, Any]:
        fields = {
            k: None if isinstance(v, float) and not math.isfinite(v) else v
            for k, v in self._asdict().items()
            if k != "seconds"
        }
        return {"time_utc": moment(self.seconds), **fields, "missed_its_need": self.missed_its_need}


class MissionLog:
    """All robots' finished missions, in a temporary file that SQLite removes."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "CREATE TABLE finished"
            "(robot, seconds, fell_short, was_enough, followed, answer, fields);"
            "CREATE INDEX in_order ON finished(robot, seconds)"
        )

    def add(self, robot: str, mission: FinishedMission) -> None:
        flags = mission.fell_short, mission.was_enough, mission.was_followed
        answer = f"{mission.run_id} {mission.sequence}"
        row = (robot, mission.seconds, *flags, answer, marshal.dumps(tuple(mission)))
        self._database.execute("INSERT INTO finished VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def count_followed_once(self) -> None:
        """The node's own outcome stands. One that taught nothing has let in the fleet's too."""
        self._database.execute(
            "DELETE FROM finished WHERE NOT followed"
            " AND (robot, answer) IN (SELECT robot, answer FROM finished WHERE followed)"
        )

    def counts(self, robot: str) -> tuple[int, int]:
        """Its missions, and those that fell short."""
        query = "SELECT count(*), total(fell_short) FROM finished WHERE robot = ?"
        count, short = self._database.execute(query, (robot,)).fetchone()
        return count, int(short)

    def of(self, robot: str, only_shortfalls: bool = False) -> Iterator[FinishedMission]:
        query = (
            "SELECT fields FROM finished WHERE robot = ? AND (was_enough AND fell_short) >= ?"
            " ORDER BY seconds"
        )
        rows = self._database.execute(query, (robot, only_shortfalls))
        return (FinishedMission(*marshal.loads(fields)) for (fields,) in rows)

    def of_answer(self, run_id: str, sequence: int) -> FinishedMission | None:
        self._database.execute("CREATE INDEX IF NOT EXISTS by_answer ON finished(answer)")
        answer = f"{printable(run_id, ID_LENGTH)} {sequence}"
        query = "SELECT fields FROM finished WHERE answer = ? ORDER BY fell_short DESC"
        row = self._database.execute(query, (answer,)).fetchone()
        return FinishedMission(*marshal.loads(row[0])) if row else None


@dataclass
class RobotWear:
    robot: str
    _log: MissionLog
    health: float = 1.0
    statuses: Counter[str] = field(default_factory=Counter)
    _latest: tuple[str, float] = ("", -math.inf)  # the run and the time of `health`

    def add(self, run_id: str, wear: WearSummary) -> None:
        if run_id == self._latest[0] or wear.seconds >= self._latest[1]:
            self.health, self._latest = wear.health, (run_id, wear.seconds)
        if wear.outcome_status is not None:
            self.statuses[_STATUS_WORDS[wear.outcome_status]] += 1
        if wear.finished:
            self._log.add(self.robot, FinishedMission._make(wear.finished))

    @property
    def finished(self) -> int:
        """How many missions have a true outcome."""
        return self._log.counts(self.robot)[0]

    @property
    def period(self) -> Period | None:
        return widened(None, (mission.seconds for mission in self.in_order))

    @property
    def in_order(self) -> Iterator[FinishedMission]:
        return self._log.of(self.robot)

    @property
    def shortfalls(self) -> list[FinishedMission]:
        """Told ENOUGH, and delivered less than their safe minutes."""
        return [*self._log.of(self.robot, only_shortfalls=True)]

    @property
    def headline(self) -> str:
        learnt, heard = self.statuses["learnt"], self.statuses.total()
        line = f"health {self.health:.0%}; {learnt:,} of {heard:,} outcomes learnt from"
        if others := [
            f"{count:,} {cause}" for cause, count in self.statuses.items() if cause != "learnt"
        ]:
            line += f" ({', '.join(others)})"
        finished, short = self._log.counts(self.robot)
        if finished:
            line += f"; {short / finished:.1%} delivered less than their safe minutes"
        return f"{line}."

    def as_json(self) -> dict[str, Any]:
        return {
            "robot": self.robot,
            "health": self.health,
            "outcomes": self.statuses.total(),
            "lessons": dict(self.statuses),
            "missions": [mission.as_json() for mission in self.in_order],
            "fell_short": [mission.as_json() for mission in self.shortfalls],
        }


def match_of(record: Any) -> int:
    """Of a Wear message. Format 2 follows no mission."""
    return getattr(record, "match", Match.NOT_FOLLOWED)


def is_measured(record: Any) -> bool:
    """Whether a Wear message has the true end of a mission.

    A drive that the node is not sure of may have been another, so its good news is not believed.
    Its bad news is, or else each mission that was warned on the way would drop out of the figures.
    """
    match = match_of(record)
    if match in (Match.NOT_FOLLOWED, Match.STRANDED):
        return record.lesson in MEASURED
    if match == Match.LIKELY and record.lesson == OutcomeStatus.AMBIGUOUS:
        due = record.predicted_minutes * record.answer_health * (record.charge_used - GAUGE_STEP)
        return bool(credited_minutes(record) < due)
    return bool(record.lesson == OutcomeStatus.LEARNT)


def credited_minutes(record: Any) -> float:
    """The minutes of the mission as it was asked about, for which the battery gave its charge.

    A followed mission earns nothing for a long wait, nor for a part of its plan that it left out.
    """
    minutes: float = getattr(record, "counted_minutes", record.minutes)  # format 2 has no routes
    if not match_of(record):
        return minutes
    least = min(minutes, record.driven_cost * record.predicted_minutes)
    if record.lesson in (OutcomeStatus.OTHER_MODEL, OutcomeStatus.OUT_OF_RANGE):
        # The costs and the prediction may not be of one model, or mean nothing.
        least = min(least, record.minutes)
    return least if least > 0 else 0.0


def _delivered(record: Any) -> float:
    """The minutes of a full battery.

    For a short mission, a gauge's step hides much. Its minutes then leave the learnt level only as
    far as they must.
    """
    minutes, used = credited_minutes(record), record.charge_used
    if used >= POOL_CHARGE or used < 0:
        return minutes / used
    highest = minutes / (used - GAUGE_STEP) if used > GAUGE_STEP else math.inf
    return min(max(record.predicted_minutes * record.level, minutes / (used + GAUGE_STEP)), highest)


def finished_mission(stored: Any, record: Any) -> tuple[Any, ...] | None:
    """The fields of a `FinishedMission`, for a Wear message that has the true end of a mission."""
    if record.event != Event.OUTCOME or not is_measured(record):
        return None
    stamp, delivered = record.header.stamp, _delivered(record)
    expected = record.predicted_minutes * record.answer_health
    lasted = record.available_minutes / expected * delivered if expected > 0 else 0.0
    was_stranded = match_of(record) == Match.STRANDED
    return (
        stamp.sec + stamp.nanosec / 1e9,
        printable(record.mission_id, 300),
        record.predicted_minutes,
        stored.safe_when_full(record),
        delivered,
        record.health,
        record.verdict == Verdict.ENOUGH,
        record.needed_minutes,
        credited_minutes(record) if was_stranded else lasted,
        printable(record.answer_run_id, ID_LENGTH),
        record.answer_sequence,
        bool(match_of(record)),
        was_stranded,
    )
