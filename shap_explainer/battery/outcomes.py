"""Sets what a mission used beside its answer, and says whether that can be learnt from."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..codes import Match, OutcomeStatus, Status, Verdict
from .level import GAUGE_STEP, MOST_LEVEL
from .wear import Wear

POOL_CHARGE = 0.125  # reports judge short missions together, until they have used this much
_PLAUSIBLE = (1e-6, MOST_LEVEL)  # of the prediction
# The most that one mission, and a series, can be expected to use while the gauge shows no fall.
_UNSEEN_USE, _UNSEEN_SERIES = 2 * GAUGE_STEP, 5 * GAUGE_STEP
_MOST_OF_A_ROUTE = 0.9  # of its driving minutes
_ALIKE = 1.05  # predictions that differ by no more are of the same mission

# The outcome is the true end of its mission, even where this model cannot learn from it.
MEASURED = (OutcomeStatus.LEARNT, OutcomeStatus.OUT_OF_RANGE, OutcomeStatus.OTHER_MODEL)


class Outcome(NamedTuple):
    mission_id: str
    minutes: float
    charge_used: float


class Circumstances(NamedTuple):
    """What the node saw between an answer and its outcome, under the names of msg/Wear.msg."""

    lowest_predicted: float = math.nan  # of the answers with this id that may have been driven
    highest_predicted: float = math.nan
    was_charged: bool = False
    is_other_pack: bool = False
    standing_minutes: float = math.nan  # NaN for a mission with no legs
    standing_cost: float = 0.0
    match: int = Match.NOT_FOLLOWED
    driven_cost: float = math.nan
    planned_cost: float = math.nan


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


def counted_minutes(answer: Any, minutes: float, seen: Circumstances) -> float:
    """The minutes at the answer's prediction that cost what the mission should have cost.

    A route compares charge with charge. More minutes than were planned earn nothing, as they may
    have been a long wait, and fewer are taken from the waits first.
    """
    if seen.match:
        return seen.planned_cost * answer.predicted_minutes
    if math.isnan(seen.standing_minutes) or not 0 < minutes < answer.needed_minutes:
        return minutes if math.isnan(seen.standing_minutes) else answer.needed_minutes
    driving = answer.needed_minutes - seen.standing_minutes
    standing = seen.standing_cost * answer.predicted_minutes
    if minutes < driving:
        return (answer.needed_minutes - standing) * minutes / driving
    return (
        answer.needed_minutes - standing * (answer.needed_minutes - minutes) / seen.standing_minutes
    )


def learn(
    wear: Wear, model_id: str, answer: AnswerSummary, outcome: Outcome, seen: Circumstances
) -> tuple[OutcomeStatus, Wear]:
    _, minutes, used = outcome
    if not 0 < minutes < math.inf:
        return OutcomeStatus.BAD_MINUTES, wear
    if not 0 <= used <= 1:
        return OutcomeStatus.BAD_CHARGE, wear
    if answer.status == Status.REJECTED:
        return OutcomeStatus.REJECTED, wear
    if seen.is_other_pack:
        return OutcomeStatus.OTHER_PACK, wear
    is_in_range = answer.status == Status.OK and answer.predicted_minutes > 0
    is_comparable = is_in_range and answer.answer_model_id == model_id
    if seen.match:
        if is_comparable:
            return _after_following(wear, answer, used, seen)
        return OutcomeStatus.OTHER_MODEL if is_in_range else OutcomeStatus.OUT_OF_RANGE, wear
    # Nobody knows which legs a route that was cut short has driven.
    is_cut_short = minutes < _MOST_OF_A_ROUTE * (answer.needed_minutes - seen.standing_minutes)
    if seen.was_charged or is_cut_short or seen.highest_predicted > _ALIKE * seen.lowest_predicted:
        status = OutcomeStatus.CHARGED if seen.was_charged else OutcomeStatus.AMBIGUOUS
        lowest = seen.lowest_predicted
        expected = minutes / lowest if lowest > 0 and is_comparable else math.inf
        return status, _after_bad_news(wear, expected, used, wear.plausible_level)
    if not is_in_range:
        return OutcomeStatus.OUT_OF_RANGE if used else OutcomeStatus.BAD_CHARGE, wear

    expected = counted_minutes(answer, minutes, seen) / answer.predicted_minutes
    may_be_unseen = is_comparable and expected <= _UNSEEN_USE * wear.level
    if not used and may_be_unseen:
        return _after_no_fall(wear, expected)
    if expected <= _PLAUSIBLE[0] * used or (expected > _PLAUSIBLE[1] * used and not may_be_unseen):
        return OutcomeStatus.IMPLAUSIBLE if used else OutcomeStatus.BAD_CHARGE, wear
    if not is_comparable:
        return OutcomeStatus.OTHER_MODEL, wear
    if wear.unconfirmed <= _UNSEEN_SERIES * wear.level:
        expected += wear.unconfirmed
    return OutcomeStatus.LEARNT, wear.after(expected, _allowed(answer, expected), used)


def _allowed(answer: AnswerSummary, cost: float) -> float:
    """The share of the battery that the answer's safe minutes allowed for this cost."""
    safe = safe_when_full(answer)
    return cost * answer.predicted_minutes / safe if safe else math.inf


def _after_following(
    wear: Wear, answer: AnswerSummary, used: float, seen: Circumstances
) -> tuple[OutcomeStatus, Wear]:
    """Health goes by what was driven, and the plan's margin by what was planned."""
    driven, planned = seen.driven_cost, seen.planned_cost
    if not all(_PLAUSIBLE[0] < cost < _PLAUSIBLE[1] for cost in (driven, planned)):
        return OutcomeStatus.IMPLAUSIBLE, wear
    safe = _allowed(answer, planned)
    is_worse = answer.verdict == Verdict.ENOUGH and used > planned / wear.health
    planning = wear.after_plan(planned, driven) if is_worse else wear
    if seen.match == Match.SURE:
        return OutcomeStatus.LEARNT, wear.after_plan(planned, driven).after(driven, safe, used)
    if seen.match == Match.STRANDED and driven < wear.level * used:
        return OutcomeStatus.LEARNT, planning.after_stranding(driven, safe, used)
    lowest = wear.plausible_level if seen.match == Match.UNSURE else wear.level
    # The battery ran out, so this was the mission's true end, whatever it says of the health.
    status = OutcomeStatus.LEARNT if seen.match == Match.STRANDED else OutcomeStatus.AMBIGUOUS
    return status, _after_bad_news(planning, driven, used, lowest)


def _after_no_fall(wear: Wear, expected: float) -> tuple[OutcomeStatus, Wear]:
    """It counts once the gauge does fall, as a sender may never fill `charge_used` at all."""
    wear = wear._replace(unconfirmed=wear.unconfirmed + expected)
    if wear.unconfirmed > _UNSEEN_SERIES * wear.level:
        return OutcomeStatus.BAD_CHARGE, wear
    return OutcomeStatus.LEARNT, wear._replace(outcomes=wear.outcomes + 1)


def _after_bad_news(wear: Wear, expected: float, used: float, lowest: float) -> Wear:
    """The outcome counts only if its most hopeful reading shows a level below `lowest`."""
    if _PLAUSIBLE[0] * used < expected < lowest * (used - GAUGE_STEP) and used > GAUGE_STEP:
        return wear.after(expected, 0.0, used)
    return wear
