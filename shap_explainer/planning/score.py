"""Replays past missions through the node's own learning, to see how it would have done."""

from collections import Counter
from dataclasses import replace

from ..answers.causes import Status
from ..answers.explanation import Explanation
from ..formats.newest import NEW, AnswerSummary, Outcome, OutcomeStatus, learn, safe_when_full

_COUNTS = ("missions", "out_of_range", "not_learnt")


class Replay:
    """One battery's missions, in order. All minutes are those of a full battery."""

    def __init__(self) -> None:
        self.wear = NEW
        self.sums: Counter[str] = Counter()

    def add(self, explained: Explanation, minutes: float, charge_used: float = 1.0) -> None:
        """`explained` is the mission's answer for a full and new battery."""
        result = replace(explained, pack=self.wear.pack())
        answered = AnswerSummary.of(result, "", 0, (), ())
        outcome = Outcome("", minutes, charge_used)
        delivered = minutes / (charge_used or 0.01)  # a gauge that did not fall hides under 1%
        status, self.wear = learn(self.wear, result.model_id, answered, outcome)
        safe, unlearnt_safe = safe_when_full(answered), max(result.low_minutes, 0.0)
        self.sums.update(
            {
                "missions": 1,
                "mae": abs(result.predicted_minutes - delivered),
                "mae_with_health": abs(result.predicted_minutes * result.health - delivered),
                "too_high": int(delivered < safe),
                "held_back_minutes": max(delivered - safe, 0.0),
                "too_high_without_learning": int(delivered < unlearnt_safe),
                "held_back_minutes_without_learning": max(delivered - unlearnt_safe, 0.0),
                "out_of_range": int(result.status is Status.OUT_OF_RANGE),
                "not_learnt": int(status is not OutcomeStatus.LEARNT),
            }
        )


def figures(*replays: Replay) -> dict[str, float]:
    """The counts, and the means over all their missions of the rest."""
    sums = {name: sum(replay.sums[name] for replay in replays) for name in replays[0].sums}
    return {name: x if name in _COUNTS else x / sums["missions"] for name, x in sums.items()}
