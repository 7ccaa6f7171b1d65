"""The period that an audit covers, and the robots whose clocks put answers far outside it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .times import CLOCK_WAS_SET, Period, in_natural_order, moment

DAY = 86_400
FAR = 30 * DAY  # with no answer from any robot
UNSET, AHEAD, BEHIND = "unset", "ahead", "behind"
UNSET_CLOCKS = "No robot's clock tells the date, as in a simulation, so times count from 1970."


class Dated(NamedTuple):
    """Some answers of one robot."""

    first: float
    last: float
    answers: int

    def joined(self, other: "Dated | None") -> "Dated":
        if not other:
            return self
        first, last = min(self.first, other.first), max(self.last, other.last)
        return Dated(first, last, self.answers + other.answers)


class OddClock(NamedTuple):
    robot: str
    state: str  # `UNSET`, `AHEAD` or `BEHIND`
    dated: Dated
    text: str

    def as_json(self) -> dict[str, Any]:
        times = {"first_utc": moment(self.dated.first), "last_utc": moment(self.dated.last)}
        about = {"robot": self.robot, "state": self.state, "answers": self.dated.answers}
        return about | times | {"text": self.text}


class Clocks(NamedTuple):
    period: Period | None = None
    odd: tuple[OddClock, ...] = ()

    @property
    def are_unset(self) -> bool:
        """Whether no robot's clock tells the date, as in a simulation."""
        return bool(self.period and self.period[1] <= CLOCK_WAS_SET)

    def of(self, robot: str) -> list[str]:
        return [clock.state for clock in self.odd if clock.robot == robot]

    def is_near(self, seconds: float) -> bool:
        return not self.period or self.period[0] - FAR < seconds < self.period[1] + FAR


@dataclass
class _Season:
    """Answers with no long pause between them."""

    first: float
    last: float
    robots: dict[str, Dated] = field(default_factory=dict)

    @property
    def size(self) -> tuple[int, int]:
        return len(self.robots), sum(dated.answers for dated in self.robots.values())


class Calendar:
    """On which days each robot answered."""

    def __init__(self) -> None:
        self._days: dict[str, dict[int, Dated]] = defaultdict(dict)

    def add(self, robot: str, seconds: Array) -> None:
        seconds, days = np.sort(seconds), self._days[robot]
        numbers, starts, counts = np.unique(seconds // DAY, return_index=True, return_counts=True)
        columns = numbers, seconds[starts], seconds[starts + counts - 1], counts
        for day, *dated in zip(*(column.tolist() for column in columns)):
            days[day] = Dated(*dated).joined(days.get(day))

    def clocks(self, now: float) -> Clocks:
        if not (seasons := self._seasons()):
            return Clocks()
        dated = [season for season in seasons if season.last > CLOCK_WAS_SET]
        if not dated:
            return Clocks((seasons[0].first, seasons[-1].last))
        past = [season for season in dated if season.first < now + DAY]
        main = max(past or dated, key=lambda season: season.size)
        usual = [s for s in past or dated if 2 * len(s.robots) >= len(main.robots)]
        period = usual[0].first, usual[-1].last
        odd: dict[str, dict[str, Dated]] = defaultdict(dict)
        for season in seasons:
            is_later = season.first > min(period[1], now + DAY)
            if is_later or season.last < period[0]:
                state = AHEAD if is_later else BEHIND if season.last > CLOCK_WAS_SET else UNSET
                for robot, own in season.robots.items():
                    odd[robot][state] = own.joined(odd[robot].get(state))
        return Clocks(period, (*self._described(odd, period, now),))

    def _seasons(self) -> list[_Season]:
        seasons: list[_Season] = []
        for dated, robot in sorted((d, r) for r, own in self._days.items() for d in own.values()):
            if not seasons or dated.first > seasons[-1].last + FAR:
                seasons.append(_Season(dated.first, dated.last))
            season = seasons[-1]
            season.last = max(season.last, dated.last)
            season.robots[robot] = dated.joined(season.robots.get(robot))
        return seasons

    def _described(
        self, odd: dict[str, dict[str, Dated]], period: Period, now: float
    ) -> Iterator[OddClock]:
        for robot in in_natural_order(odd):
            total = sum(dated.answers for dated in self._days[robot].values())
            for state, dated in odd[robot].items():
                text = _in_words(state, dated, total, period, now)
                yield OddClock(robot, state, dated, text)


def _in_words(state: str, dated: Dated, total: int, period: Period, now: float) -> str:
    share = "its answers" if dated.answers == total else f"{dated.answers:,} of its answers"
    days = " to ".join(dict.fromkeys(moment(seconds)[:10] for seconds in dated[:2]))
    when = f"{share} {'is' if dated.answers == 1 < total else 'are'} dated {days}"
    if state == UNSET and dated.answers < total:
        return f"its clock was not always set: {when}"
    if state == UNSET:
        return f"its clock was not set, or is simulated: {when}"
    if dated.first > now:
        return f"its clock is ahead: {when}, which is after this audit"
    pause, side = (
        (dated.first - period[1], "after") if state == AHEAD else (period[0] - dated.last, "before")
    )
    return f"its clock may be {state}: {when}, {pause / DAY:,.0f} days {side} the fleet's"
