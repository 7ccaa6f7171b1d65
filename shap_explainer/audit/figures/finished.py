"""What a wear message says of how its mission ended."""

import math
from typing import Any, NamedTuple

from ...answers.wording import minutes
from ...battery.outcomes import MEASURED, POOL_CHARGE, safe_when_full
from ...battery.wear import GAUGE_STEP
from ...codes import Event, Match, OutcomeStatus, Verdict
from ...errors import printable
from ..remarks import ID_LENGTH
from ..times import moment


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


class WearSummary(NamedTuple):
    """What the figures need of a sound wear message."""

    health: float
    lesson: int | None  # None unless it has an outcome
    is_the_nodes: bool  # an outcome that it made by following the mission
    finished: FinishedMission | None

    @classmethod
    def of(cls, wear: Any) -> "WearSummary":
        if wear.event != Event.OUTCOME:
            return cls(wear.health, None, False, None)
        finished = _finished_mission(wear) if is_measured(wear) else None
        return cls(wear.health, wear.lesson, bool(wear.match), finished)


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


def _finished_mission(record: Any) -> FinishedMission:
    stamp, delivered = record.header.stamp, _delivered(record)
    expected = record.predicted_minutes * record.answer_health
    lasted = record.available_minutes / expected * delivered if expected > 0 else 0.0
    was_stranded = record.match == Match.STRANDED
    return FinishedMission(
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
