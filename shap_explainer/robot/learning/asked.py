"""Which answers an outcome may belong to, when planners ask twice or use an id again."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...answers.explanation import Explanation
from ...battery.outcomes import AnswerSummary, Circumstances, Outcome
from ...battery.wear import GAUGE_STEP
from ...codes import Status, Verdict

_MOST_ASKS = 8  # kept apart for one id; further ones are merged with a neighbour
_NONE = (math.inf, 0.0)  # a span with nothing in it
_DRIVEN = 1.5 * GAUGE_STEP  # a fall in charge that shows that the robot has set off


class Ask(NamedTuple):
    """The moment of one answer, or of several that were merged."""

    seconds: float  # by the node's clock
    charge: float  # NaN if it is unknown
    pack: str | None  # None once that pack has been reset
    top_ups: int  # that this run had seen by then
    predicted: tuple[float, float]  # the lowest and the highest, of missions with no legs
    cost: tuple[float, float]  # the same of routes, as shares of a battery

    @classmethod
    def of(
        cls, result: Explanation, seconds: float, charge: float, pack: str, top_ups: int
    ) -> "Ask":
        predicted, cost = _NONE, _NONE
        if result.status is not Status.OK:
            predicted = (0.0, 0.0)  # it may have used anything
        elif result.route:
            cost = (float(result.route.total),) * 2
        else:
            predicted = (result.predicted_minutes,) * 2
        return cls(seconds, charge, pack, top_ups, predicted, cost)


class OpenMission(NamedTuple):
    """All that was answered under one id since its last outcome."""

    answer: AnswerSummary  # the latest
    asks: Sequence[Ask]  # oldest first
    standing: Sequence[float]  # the minutes and the cost of the latest one's waits
    reported: Sequence[float] = ()  # the minutes and the charge of an outcome that left it open

    def followed_by(self, new: "OpenMission") -> "OpenMission":
        if self.answer.status == Status.REJECTED:
            return new
        if new.answer.status == Status.REJECTED:
            return self
        was_refused = self.answer.needed_minutes > 0 and self.answer.verdict != Verdict.ENOUGH
        is_same = [*self.answer.values, *self.asks[-1].cost] == [
            *new.answer.values,
            *new.asks[0].cost,
        ]
        has_set_off = new.asks[0].charge < self.asks[-1].charge - _DRIVEN
        # A planner that follows advice, or merely repeats itself, replaces its question.
        is_replaced = (was_refused or (is_same and not self.reported)) and not has_set_off
        asks = [*self.asks[: -1 if is_replaced else None], *new.asks]
        return new._replace(asks=_thinned(asks), reported=self.reported if len(asks) > 1 else ())

    def may_have_driven(self, start: float) -> Sequence[Ask]:
        """The last ask before the mission's start, and all after. Any, if the clock cannot tell."""
        asks = self.asks
        first = max((index for index, ask in enumerate(asks) if ask.seconds <= start), default=0)
        # A late outcome makes the start look later, but the charge still shows who was under way.
        while first and asks[first].charge < asks[first - 1].charge - _DRIVEN:
            first -= 1
        return asks[first:]

    def after(self, outcome: Outcome) -> "OpenMission":
        """For an id whose latest answer may be of the next mission, with an outcome of its own."""
        return self._replace(asks=[self.asks[-1]._replace(charge=math.nan)], reported=outcome[1:])


class TopUps(NamedTuple):
    seen: int = 0
    seconds: float = -math.inf  # of the last, by the node's clock


def circumstances(
    mission: OpenMission,
    asks: Sequence[Ask],
    minutes: float,
    start: float,
    pack: str,
    top_ups: TopUps,
) -> Circumstances:
    spans = [ask.predicted for ask in asks]
    spans += [
        (minutes / ask.cost[1], minutes / ask.cost[0])
        for ask in asks
        if ask.cost[0] > 0 < ask.cost[1]
    ]
    was_before_the_start = asks[0].seconds < top_ups.seconds <= start
    return Circumstances(
        *_spanning(spans),
        top_ups.seen > asks[0].top_ups and not was_before_the_start,
        any(ask.pack not in ("", pack) for ask in asks),
        mission.standing[0],
        mission.standing[1],
    )


def _spanning(spans: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return min(low for low, _ in spans), max(high for _, high in spans)


def _thinned(asks: list[Ask]) -> list[Ask]:
    if len(asks) <= _MOST_ASKS:
        return asks
    place = min(range(len(asks) - 2), key=lambda n: asks[n + 1].seconds - asks[n].seconds)
    first, second = asks[place : place + 2]
    merged = first._replace(
        pack=first.pack if first.pack == second.pack else None,
        predicted=_spanning([first.predicted, second.predicted]),
        cost=_spanning([first.cost, second.cost]),
    )
    return [*asks[:place], merged, *asks[place + 2 :]]
