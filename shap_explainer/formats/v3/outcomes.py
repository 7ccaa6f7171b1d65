"""Sets what a mission used beside its answer, and says whether that can be learnt from."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .codes import OutcomeStatus, Status
from .wear import Wear

_PLAUSIBLE = (1e-6, 5.0)  # of the prediction; seconds sent as minutes would be 60

UNMATCHED = (OutcomeStatus.UNREADABLE, OutcomeStatus.UNKNOWN_ID, OutcomeStatus.REPEATED)
# The outcome is the true end of its mission, even where this model cannot learn from it.
MEASURED = (OutcomeStatus.LEARNT, OutcomeStatus.OUT_OF_RANGE, OutcomeStatus.OTHER_MODEL)


class Outcome(NamedTuple):
    mission_id: str
    minutes: float
    charge_used: float

    @property
    def when_full(self) -> float:
        """The minutes that a full battery would have delivered."""
        return self.minutes / self.charge_used


class AnswerSummary(NamedTuple):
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
    ) -> "AnswerSummary":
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


def safe_when_full(answer: Any) -> float:
    """Of an `AnswerSummary`, or of a Wear message that holds one."""
    return max(answer.predicted_minutes * answer.answer_health - answer.margin_minutes, 0.0)


def learn(
    wear: Wear, model_id: str, answered: AnswerSummary, outcome: Outcome
) -> tuple[OutcomeStatus, Wear]:
    if not 0 < outcome.minutes < math.inf:
        return OutcomeStatus.BAD_MINUTES, wear
    if not 0 < outcome.charge_used <= 1:
        return OutcomeStatus.BAD_CHARGE, wear
    if answered.status == Status.REJECTED:
        return OutcomeStatus.REJECTED, wear
    if answered.status != Status.OK or not answered.predicted_minutes > 0:
        return OutcomeStatus.OUT_OF_RANGE, wear
    ratio = outcome.when_full / answered.predicted_minutes
    if not _PLAUSIBLE[0] < ratio <= _PLAUSIBLE[1]:
        return OutcomeStatus.IMPLAUSIBLE, wear
    if answered.answer_model_id != model_id:
        return OutcomeStatus.OTHER_MODEL, wear
    fell_short = outcome.when_full < safe_when_full(answered)
    return OutcomeStatus.LEARNT, wear.after(ratio, outcome.charge_used, fell_short)
