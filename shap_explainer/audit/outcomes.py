"""What each robot's outcomes show: predicted against delivered minutes, health, and shortfalls."""

import marshal
import math
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from ..answers.wording import WORN, minutes
from ..battery.outcomes import MEASURED, safe_when_full
from ..battery.wear import GAUGE_STEP, POOL_CHARGE
from ..codes import Event, Match, OutcomeStatus, Verdict
from ..errors import printable
from .batches import ID_LENGTH
from .clocks import Clocks
from .times import moment
from .wear_store import WearSummary

_STATUS_WORDS = {int(status): status.words for status in OutcomeStatus}
# Conditions on a `MissionLog`.
ALL, SHORT, MISSED = "1", "fell_short", "missed"
SHORTFALLS = "was_enough AND fell_short"
STILL_MET = f"{SHORTFALLS} AND NOT missed"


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
    def is_broken_promise(self) -> bool:
        return self.was_enough and self.missed_its_need

    @property
    def usable_charge(self) -> float:
        """The share of a full battery that it was planned on. NaN for a stranded mission."""
        is_known = self.delivered_minutes > 0 and not self.was_stranded
        return self.lasted_minutes / self.delivered_minutes if is_known else math.nan

    @property
    def shortfall(self) -> str:
        lasted = "STRANDED after" if self.was_stranded else "its charge lasted"
        return (
            f"{lasted} {minutes(self.lasted_minutes)} min of the {minutes(self.needed_minutes)} "
            f"needed; a full battery gave {minutes(self.delivered_minutes)} min, where "
            f"{minutes(self.safe_minutes)} were safe"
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
            "(robot, seconds, fell_short, was_enough, missed, followed, answer, fields);"
            "CREATE INDEX in_order ON finished(robot, seconds)"
        )

    def add(self, robot: str, mission: FinishedMission) -> None:
        flags: tuple[bool, ...] = mission.fell_short, mission.was_enough, mission.is_broken_promise
        flags += (mission.was_followed,)
        answer = f"{mission.run_id} {mission.sequence}"
        row = (robot, mission.seconds, *flags, answer, marshal.dumps(tuple(mission)))
        self._database.execute("INSERT INTO finished VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def count_followed_once(self) -> None:
        """The node's own outcome stands. One that taught nothing has let in the fleet's too."""
        self._database.execute(
            "DELETE FROM finished WHERE NOT followed"
            " AND (robot, answer) IN (SELECT robot, answer FROM finished WHERE followed)"
        )

    def count(self, robot: str, which: str) -> int:
        query = f"SELECT count(*) FROM finished WHERE robot = ? AND {which}"
        return int(self._database.execute(query, (robot,)).fetchone()[0])

    def of(self, robot: str, which: str = ALL) -> Iterator[FinishedMission]:
        query = f"SELECT fields FROM finished WHERE robot = ? AND {which} ORDER BY seconds"
        rows = self._database.execute(query, (robot,))
        return (FinishedMission(*marshal.loads(fields)) for (fields,) in rows)

    def forget(self, run_id: str, sequence: int) -> None:
        if self.of_answer(run_id, sequence):
            answer = f"{printable(run_id, ID_LENGTH)} {sequence}"
            self._database.execute("DELETE FROM finished WHERE answer = ?", (answer,))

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
    _place: tuple[str, int] | None = None  # of that run

    def add(self, run_id: str, wear: WearSummary, place: tuple[str, int] | None) -> None:
        """`place` is the run's key and number, which order runs better than a clock does."""
        is_later = wear.seconds >= self._latest[1]
        if place and self._place and place[0] == self._place[0] and place != self._place:
            is_later = place > self._place
        if run_id == self._latest[0] or is_later:
            self.health, self._latest, self._place = wear.health, (run_id, wear.seconds), place
        if wear.outcome_status is not None:
            self.statuses[_STATUS_WORDS[wear.outcome_status]] += 1
        if wear.finished:
            self._log.add(self.robot, FinishedMission._make(wear.finished))

    @property
    def finished(self) -> int:
        """How many missions have a true outcome."""
        return self._log.count(self.robot, ALL)

    def dated(self, clocks: Clocks) -> Iterator[FinishedMission]:
        """Those near the fleet's period. With none there, all share one odd clock and so count."""
        near = (mission for mission in self.in_order if clocks.is_near(mission.seconds))
        first = next(near, None)
        return chain([first], near) if first else self.in_order

    @property
    def in_order(self) -> Iterator[FinishedMission]:
        return self._log.of(self.robot)

    @property
    def shortfalls(self) -> list[FinishedMission]:
        """Told ENOUGH, and delivered less than their safe minutes."""
        return [*self._log.of(self.robot, SHORTFALLS)]

    @property
    def missed(self) -> Iterator[FinishedMission]:
        """Told ENOUGH, and missed their need."""
        return self._log.of(self.robot, MISSED)

    @property
    def missed_needs(self) -> int:
        return self._log.count(self.robot, MISSED)

    @property
    def near_misses(self) -> int:
        """How many of the shortfalls still met their need."""
        return self._log.count(self.robot, STILL_MET)

    @property
    def is_worn(self) -> bool:
        return self.health < WORN

    @property
    def headline(self) -> str:
        learnt, heard = self.statuses["learnt"], self.statuses.total()
        line = f"health {self.health:.0%}; {learnt:,} of {heard:,} outcomes learnt from"
        if others := [
            f"{count:,} {cause}" for cause, count in self.statuses.items() if cause != "learnt"
        ]:
            line += f" ({', '.join(others)})"
        finished, short = self.finished, self._log.count(self.robot, SHORT)
        if finished:
            line += f"; {short / finished:.1%} delivered less than their safe minutes"
        return f"{line}."

    def as_json(self) -> dict[str, Any]:
        return {
            "robot": self.robot,
            "health": self.health,
            "worn": self.is_worn,
            "missed_needs": self.missed_needs,
            "outcomes": self.statuses.total(),
            "lessons": dict(self.statuses),
            "missions": [mission.as_json() for mission in self.in_order],
            "fell_short": [mission.as_json() for mission in self.shortfalls],
        }


def is_measured(record: Any) -> bool:
    """Whether a Wear message has the true end of a mission.

    A drive that the node is not sure of may have been another, so its good news is not believed.
    Its bad news is, or else each mission that was warned on the way would drop out of the figures.
    """
    match = record.match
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
    minutes: float = record.counted_minutes
    if not record.match:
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


def finished_mission(record: Any) -> tuple[Any, ...] | None:
    """The fields of a `FinishedMission`, for a Wear message that has the true end of a mission."""
    if record.event != Event.OUTCOME or not is_measured(record):
        return None
    stamp, delivered = record.header.stamp, _delivered(record)
    expected = record.predicted_minutes * record.answer_health
    lasted = record.available_minutes / expected * delivered if expected > 0 else 0.0
    was_stranded = record.match == Match.STRANDED
    return (
        stamp.sec + stamp.nanosec / 1e9,
        printable(record.mission_id, 300),
        record.predicted_minutes,
        safe_when_full(record),
        delivered,
        record.health,
        record.verdict == Verdict.ENOUGH,
        record.needed_minutes,
        credited_minutes(record) if was_stranded else lasted,
        printable(record.answer_run_id, ID_LENGTH),
        record.answer_sequence,
        bool(record.match),
        was_stranded,
    )
