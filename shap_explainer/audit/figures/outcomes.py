"""What each robot's outcomes show: predicted against delivered minutes, health, and shortfalls."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from ...answers.wording import WORN
from ...codes import OutcomeStatus
from ..clocks import Clocks
from ..index import IndexEntry
from .finished import FinishedMission, WearSummary
from .outcome_log import OutcomeLog

_STATUS_WORDS = {int(status): status.words for status in OutcomeStatus}


@dataclass
class RobotWear:
    robot: str
    _log: OutcomeLog
    health: float = 1.0
    statuses: Counter[str] = field(default_factory=Counter)
    _latest: IndexEntry | None = None  # the message that has `health`
    _place: tuple[str, int] | None = None  # of its run

    def add(self, entry: IndexEntry, wear: WearSummary, place: tuple[str, int] | None) -> None:
        """`place` is the run's key and number, which order runs better than a clock does."""
        if not (latest := self._latest):
            is_later = True
        elif entry.run_id == latest.run_id:
            is_later = entry.number > latest.number
        elif place and self._place and place[0] == self._place[0] and place != self._place:
            is_later = place > self._place
        else:
            is_later = entry.seconds >= latest.seconds
        if is_later:
            self.health, self._latest, self._place = wear.health, entry, place
        if wear.lesson is not None:
            self.statuses[_STATUS_WORDS[wear.lesson]] += 1

    @cached_property
    def _counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for mission in self.in_order:
            counts["finished"] += 1
            counts["short"] += mission.fell_short
            counts["missed"] += mission.is_broken_promise
            counts["near"] += (
                mission.was_enough and mission.fell_short and not mission.missed_its_need
            )
        return counts

    @property
    def finished(self) -> int:
        """How many missions have a true outcome."""
        return self._counts["finished"]

    def dated(self, clocks: Clocks) -> Iterator[FinishedMission]:
        """Those near the fleet's period. With none there, all share one odd clock and so count."""
        near = (mission for mission in self.in_order if clocks.is_near(mission.seconds))
        first = next(near, None)
        return chain([first], near) if first else self.in_order

    @property
    def in_order(self) -> Iterator[FinishedMission]:
        return self._log.finished_by(self.robot)

    @property
    def shortfalls(self) -> list[FinishedMission]:
        """Told ENOUGH, and delivered less than their safe minutes."""
        return [each for each in self.in_order if each.was_enough and each.fell_short]

    @property
    def missed(self) -> Iterator[FinishedMission]:
        """Told ENOUGH, and missed their need."""
        return (each for each in self.in_order if each.is_broken_promise)

    @property
    def missed_needs(self) -> int:
        return self._counts["missed"]

    @property
    def near_misses(self) -> int:
        """How many of the shortfalls still met their need."""
        return self._counts["near"]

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
        finished, short = self.finished, self._counts["short"]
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
