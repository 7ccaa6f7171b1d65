"""Sets what a mission used beside its answer, and says whether that can be learnt from."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ..answers.causes import Status
from .wear import Wear

_PLAUSIBLE = (1e-6, 5.0)  # of the prediction; seconds sent as minutes would be 60


class Lesson(IntEnum):
    """What became of an outcome. Bags store these codes."""

    LEARNT = 0
    UNREADABLE = 1
    UNKNOWN_ID = 2
    REPEATED = 3
    BAD_MINUTES = 4
    BAD_CHARGE = 5
    REJECTED = 6
    OUT_OF_RANGE = 7
    IMPLAUSIBLE = 8
    OTHER_MODEL = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


UNMATCHED = (Lesson.UNREADABLE, Lesson.UNKNOWN_ID, Lesson.REPEATED)
# The outcome is the true end of its mission, even where this model cannot learn from it.
MEASURED = (Lesson.LEARNT, Lesson.OUT_OF_RANGE, Lesson.OTHER_MODEL)


class Outcome(NamedTuple):
    mission_id: str
    minutes: float
    charge_used: float

    @property
    def when_full(self) -> float:
        """The minutes that a full battery would have delivered."""
        return self.minutes / self.charge_used


class Answered(NamedTuple):
    """What is kept of an answer until its outcome comes, under the names of msg/Wear.msg."""

    answer_run_id: str = ""
    answer_sequence: int = 0
    answer_model_id: str = ""
    status: int = 0
    verdict: int = 0
    answer_health: float = math.nan
    predicted_minutes: float = math.nan
    margin_minutes: float = math.nan
    available_minutes: float = math.nan
    needed_minutes: float = math.nan
    names: Sequence[str] = ()
    values: Sequence[float] = ()

    @classmethod
    def of(
        cls, answer: Any, run_id: str, sequence: int, names: Sequence[str], values: Sequence[float]
    ) -> "Answered":
        """`answer` is a result or its message."""
        return cls(
            run_id,
            sequence,
            answer.model_id,
            int(answer.status),
            int(answer.verdict),
            answer.health,
            answer.predicted_minutes,
            answer.margin_minutes,
            answer.available_minutes,
            answer.needed_minutes,
            names,
            values,
        )

    @property
    def safe_when_full(self) -> float:
        return max(self.predicted_minutes * self.answer_health - self.margin_minutes, 0.0)


def learn(wear: Wear, model_id: str, answered: Answered, outcome: Outcome) -> tuple[Lesson, Wear]:
    if not 0 < outcome.minutes < math.inf:
        return Lesson.BAD_MINUTES, wear
    if not 0 < outcome.charge_used <= 1:
        return Lesson.BAD_CHARGE, wear
    if answered.status == Status.REJECTED:
        return Lesson.REJECTED, wear
    if answered.status != Status.OK or not answered.predicted_minutes > 0:
        return Lesson.OUT_OF_RANGE, wear
    ratio = outcome.when_full / answered.predicted_minutes
    if not _PLAUSIBLE[0] < ratio <= _PLAUSIBLE[1]:
        return Lesson.IMPLAUSIBLE, wear
    if answered.answer_model_id != model_id:
        return Lesson.OTHER_MODEL, wear
    fell_short = outcome.when_full < answered.safe_when_full
    return Lesson.LEARNT, wear.after(ratio, outcome.charge_used, fell_short)
