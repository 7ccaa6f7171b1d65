"""What each robot's outcomes show: predicted against delivered minutes, health, and shortfalls."""

import marshal
import math
import re
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ..answers.causes import Verdict
from ..answers.wording import minutes
from ..errors import printable
from ..formats.wear_records import Event, outcome_of
from ..planning.outcomes import MEASURED, Lesson

CLOCK_WAS_SET = 1e9  # September 2001
Period = tuple[float, float]  # in seconds


class Driven(NamedTuple):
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

    @property
    def fell_short(self) -> bool:
        return self.delivered_minutes < self.safe_minutes

    @property
    def missed_its_need(self) -> bool:
        return self.lasted_minutes < self.needed_minutes

    @property
    def shortfall(self) -> str:
        need = "BELOW ITS NEED" if self.missed_its_need else "still above its need"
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


class DrivenLog:
    """All robots' driven missions, in a temporary file that SQLite removes."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "CREATE TABLE driven(robot, seconds, is_shortfall, fields);"
            "CREATE INDEX in_order ON driven(robot, seconds)"
        )

    def add(self, robot: str, mission: Driven) -> None:
        is_shortfall = mission.was_enough and mission.fell_short
        row = (robot, mission.seconds, is_shortfall, marshal.dumps(tuple(mission)))
        self._database.execute("INSERT INTO driven VALUES (?, ?, ?, ?)", row)

    def of(self, robot: str, only_shortfalls: bool = False) -> Iterator[Driven]:
        query = "SELECT fields FROM driven WHERE robot = ? AND is_shortfall >= ? ORDER BY seconds"
        rows = self._database.execute(query, (robot, only_shortfalls))
        return (Driven(*marshal.loads(fields)) for (fields,) in rows)


@dataclass
class RobotWear:
    robot: str
    _log: DrivenLog
    health: float = 1.0
    lessons: Counter[str] = field(default_factory=Counter)
    driven: int = 0  # missions with a true outcome
    period: Period | None = None  # of those
    _fell_short: int = 0
    _latest: tuple[str, float] = ("", -math.inf)  # the run and the time of `health`

    def add(self, record: Any) -> None:
        seconds = record.header.stamp.sec + record.header.stamp.nanosec / 1e9
        if record.run_id == self._latest[0] or seconds >= self._latest[1]:
            self.health, self._latest = record.health, (record.run_id, seconds)
        if record.event != Event.OUTCOME:
            return
        self.lessons[Lesson(record.lesson).words] += 1
        if record.lesson in MEASURED:
            outcome, answered = outcome_of(record)
            expected = answered.predicted_minutes * answered.answer_health
            usable = answered.available_minutes / expected if expected > 0 else 0.0
            self._add(
                Driven(
                    seconds,
                    printable(outcome.mission_id, 300),
                    answered.predicted_minutes,
                    answered.safe_when_full,
                    outcome.when_full,
                    record.health,
                    answered.verdict == Verdict.ENOUGH,
                    answered.needed_minutes,
                    usable * outcome.when_full,
                    printable(answered.answer_run_id, 64),
                    answered.answer_sequence,
                )
            )

    def _add(self, mission: Driven) -> None:
        self.driven, self._fell_short = self.driven + 1, self._fell_short + mission.fell_short
        self.period = widened(self.period, [mission.seconds])
        self._log.add(self.robot, mission)

    @property
    def in_order(self) -> Iterator[Driven]:
        return self._log.of(self.robot)

    @property
    def shortfalls(self) -> list[Driven]:
        """Told ENOUGH, and delivered less than their safe minutes."""
        return [*self._log.of(self.robot, only_shortfalls=True)]

    @property
    def headline(self) -> str:
        learnt, heard = self.lessons["learnt"], self.lessons.total()
        line = f"health {self.health:.0%}; {learnt:,} of {heard:,} outcomes learnt from"
        if others := [
            f"{count:,} {cause}" for cause, count in self.lessons.items() if cause != "learnt"
        ]:
            line += f" ({', '.join(others)})"
        if self.driven:
            short = self._fell_short / self.driven
            line += f"; {short:.1%} delivered less than their safe minutes"
        return f"{line}."

    def as_json(self) -> dict[str, Any]:
        return {
            "robot": self.robot,
            "health": self.health,
            "outcomes": self.lessons.total(),
            "lessons": dict(self.lessons),
            "missions": [mission.as_json() for mission in self.in_order],
            "fell_short": [mission.as_json() for mission in self.shortfalls],
        }


def moment(seconds: float, precision: str = "seconds") -> str:
    return (datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat(" ", precision)


def widened(period: Period | None, seconds: Iterable[float]) -> Period | None:
    """A robot without a clock starts in 1970, so such times count only if there are no others."""
    times = [*(period or ()), *seconds]
    times = [each for each in times if each > CLOCK_WAS_SET] or times
    return (min(times), max(times)) if times else None


def in_natural_order(names: Iterable[str]) -> list[str]:
    """With robot2 before robot10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
