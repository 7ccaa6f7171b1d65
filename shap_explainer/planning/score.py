"""Replays past missions through the node's own learning, to see how it would have done."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from statistics import harmonic_mean
from typing import NamedTuple

from ..answers.explanation import Explanation
from ..battery.outcomes import (
    POOL_CHARGE,
    AnswerSummary,
    Circumstances,
    Outcome,
    learn,
    safe_when_full,
)
from ..battery.wear import NEW
from ..codes import OutcomeStatus, Status


class _Driven(NamedTuple):
    """The last four are minutes of a full battery."""

    minutes: float
    charge_used: float
    predicted: float
    with_health: float
    safe: float
    safe_without_learning: float


class Replay:
    """One battery's missions, in order. Short ones are judged in pools, as a gauge hides them."""

    def __init__(self) -> None:
        self.wear = NEW
        self.counts: Counter[str] = Counter()
        self._sums: Counter[str] = Counter()
        self._pool: list[_Driven] = []

    def add(self, explained: Explanation, minutes: float, charge_used: float = 1.0) -> None:
        """`explained` is the mission's answer for a full and new battery."""
        result = replace(explained, estimate=self.wear.estimate())
        answer, outcome = AnswerSummary.of(result, "", 0, (), ()), Outcome("", minutes, charge_used)
        status, self.wear = learn(self.wear, result.model_id, answer, outcome, Circumstances())
        self.counts.update(
            missions=1,
            out_of_range=int(result.status is Status.OUT_OF_RANGE),
            not_learnt=int(status is not OutcomeStatus.LEARNT),
        )
        if status is OutcomeStatus.BAD_CHARGE:
            return
        predicted, safe = result.predicted_minutes, safe_when_full(answer)
        figures = predicted, predicted * result.health, safe, max(result.low_minutes, 0.0)
        self._pool.append(_Driven(minutes, charge_used, *figures))
        if sum(each.charge_used for each in self._pool) >= POOL_CHARGE:
            self._sums.update(_errors(self._pool))
            self._pool.clear()

    def sums(self) -> Iterator[dict[str, float]]:
        yield dict(self._sums)
        if any(each.charge_used for each in self._pool):
            yield _errors(self._pool)


def _errors(pool: list[_Driven]) -> dict[str, float]:
    """Each of the pool's missions counts with the pool's result."""
    minutes, used, *columns = zip(*pool)
    delivered = sum(minutes) / sum(used)
    predicted, with_health, safe, unlearnt = (
        harmonic_mean([max(x, 0.0) for x in column], minutes) if pool[1:] else column[0]
        for column in columns
    )
    errors = {
        "judged": 1,
        "mae": abs(predicted - delivered),
        "mae_with_health": abs(with_health - delivered),
        "too_high": delivered < safe,
        "held_back_minutes": max(delivered - safe, 0.0),
        "too_high_without_learning": delivered < unlearnt,
        "held_back_minutes_without_learning": max(delivered - unlearnt, 0.0),
    }
    return {name: len(pool) * error for name, error in errors.items()}


def figures(*replays: Replay) -> dict[str, float]:
    """The counts, and the means over all their missions of the rest."""
    counts: Counter[str] = Counter()
    sums: Counter[str] = Counter()
    for replay in replays:
        counts.update(replay.counts)
        for part in replay.sums():
            sums.update(part)
    judged = sums.pop("judged", 0)
    return dict(counts) | {name: total / judged for name, total in sums.items()}
