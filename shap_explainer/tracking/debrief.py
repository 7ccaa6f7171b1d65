"""A finished mission as its debrief, and as the outcome that is learnt from."""

import math
from array import array
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..answers import wording
from ..battery.outcomes import Circumstances, Outcome
from ..codes import Ending, Match
from ..errors import printable
from ..explainer import Explainer
from ..formats.messages import DebriefBody
from ..planning.debrief import Split, predictions, split_use
from ..sensors.odometer import Step
from .mission import ARRIVED_SECONDS, Mission

_REMEMBERED_M = 50_000.0
_CUT_SHORT = {
    Ending.STRANDED: "STRANDED",
    Ending.CANCELLED: "cancelled",
    Ending.REPLACED: "replaced",
}


@dataclass
class Tilt:
    """An IMU that points up shows a robot that climbs for free, but robots come down again."""

    rise: float = 0.0  # in per cent times metres
    metres: float = 0.0

    def add(self, step: Step) -> None:
        if step.metres and not math.isnan(step.slope):
            kept = max(1 - abs(step.metres) / _REMEMBERED_M, 0.0)
            self.rise = kept * self.rise + step.slope * abs(step.metres)
            self.metres = kept * self.metres + abs(step.metres)

    def beyond(self, planned_rise: float) -> float:
        """[%] The mean slope that this mission's plan does not account for."""
        return max((self.rise - max(planned_rise, 0.0)) / self.metres, 0.0) if self.metres else 0.0


def debrief_fields(explainer: Explainer, mission: Mission, ending: Ending) -> DebriefBody:
    model, answer = explainer.info, mission.first.job.answer
    comparison = mission.comparison(model)
    split = split_use(
        model.rules, explainer.model, comparison, answer.answer_health, mission.gauge.fall
    )
    return {
        "planned_use": split.planned_use,
        "actual_use": split.actual_use,
        "names": split.names,
        "shares": split.shares,
        "mission_id": mission.mission_id,
        "summary": _summary(split, mission, ending),
        "ending": int(ending),
        "minutes": mission.seconds / 60,
        "driven_m": mission.driven_m,
        "covered": mission.covered,
        "answer_run_id": answer.answer_run_id,
        "answer_sequence": answer.answer_sequence,
        "wear_number": 0,
        "model_id": model.model_id,
        "health": answer.answer_health,
        "planned": array("d", comparison.planned.T.tobytes()),
        "driven": array("d", comparison.driven.T.tobytes()),
    }


@np.errstate(all="ignore")
def outcome_of(
    explainer: Explainer, mission: Mission, ending: Ending, tilt: Tilt, health: float
) -> tuple[Outcome, Circumstances]:
    """The battery is credited with the least that the robot can be shown to have done."""
    model, gauge, first = explainer.info, mission.gauge, mission.first
    predict = partial(predictions, explainer.model)
    tilts = {0.0, tilt.beyond(mission.stretches.planned_rise)}
    driven = min(
        mission.comparison(model, each).driven_cost(model.rules, predict) for each in tilts
    )
    match = Match.STRANDED if ending is Ending.STRANDED else mission.match
    used = gauge.fall if match is Match.SURE else max(gauge.fall - gauge.unseen, 0.0)
    # The minute that shows its arrival is no fault of the plan's.
    closing = mission.standing_cost(min(mission.stood, ARRIVED_SECONDS))
    planned = first.cost if mission.is_covered else first.cost_up_to(mission.position_on_first)
    seen = Circumstances(
        is_other_pack=mission.was_reset,
        match=int(match),
        driven_cost=driven - gauge.uncredited * health,
        planned_cost=planned + closing,
    )
    return Outcome(mission.mission_id, mission.seconds / 60, used), seen


def _summary(split: Split, mission: Mission, ending: Ending) -> str:
    line = ""
    if ending in _CUT_SHORT or not mission.is_covered:
        line = f"{_CUT_SHORT.get(ending, 'ended')} at {mission.covered:.0%} of the way; "
    line += wording.debrief(split.planned_use, split.actual_use, [*zip(split.names, split.shares)])
    return printable(line, wording.SUMMARY_LENGTH)
