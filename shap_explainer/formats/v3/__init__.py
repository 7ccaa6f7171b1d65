"""Format 3, as release 0.3.0 wrote it. A part of an answer's estimate is in a wear message."""

import math
from dataclasses import replace
from typing import Any

from ...codes import Cause, Status, Turn
from ...rules.verdict import BatteryEstimate
from ..definitions import CARD, EXPLANATION, PROGRESS, REQUEST, Fields
from ..format import Format

_NOTHING_LEARNT = {
    **{"margin_share": 0.0, "keeps_model_margin": True},
    **{"overrun": 1.0, "plan_margin": 0.0},
}
_ADDED = "cut_out", "unplanned_stops", "unplanned_slowing", "far_margin"
_HOMING = "home_m", "home_use", "turn_back_m", "turn_back_minutes"
_WEIGHT_FOR_A_MARGIN = 10.0  # up to this weight of outcomes, the model's margin was the least


def _upgrade(kind: str, record: Any) -> None:
    if kind == EXPLANATION:
        vars(record).update(_NOTHING_LEARNT, least_margin=1.0, **dict.fromkeys(_ADDED, 0.0))
        for advice in record.advice:
            advice.minutes = math.nan
        if record.battery:
            step = {"name": "cut_out", "value": 0.0, "unit": "", "minutes": 0 * record.charge}
            record.battery.append(replace(record.battery[0], **step))
    elif kind == REQUEST:
        record.return_home = False
    elif kind == CARD:
        record.idle_by_temperature = ()
    elif kind == PROGRESS:
        vars(record).update(dict.fromkeys(_HOMING, math.nan), cut_out=0.0, turn=Turn.UNKNOWN)
        for advice in record.advice:
            advice.minutes = math.nan
        for rest in record.rest:
            _upgrade(EXPLANATION, rest)


def complete_estimate(answer: Any, wear: Any | None) -> Fields:
    """Fills in an answer of format 2 or 3 from the wear message that it names, if it names one.

    Gives the fields of the answer that repeat that message, as they must be.
    """
    learnt = (_learnt(wear) if wear else BatteryEstimate()).draining(answer.drain)
    vars(answer).update({name: getattr(learnt, name) for name in _NOTHING_LEARNT})
    expected: Fields = {"health": learnt.health}
    is_lost, causes = bool(wear and wear.is_lost), answer.causes.tolist()
    if answer.status != Status.REJECTED and is_lost != (Cause.WEAR_LOST in causes):
        expected["causes"] = dict.fromkeys(causes, True) | {Cause.WEAR_LOST: is_lost}
    return expected


def _learnt(wear: Any) -> BatteryEstimate:
    has_margin = not math.isnan(wear.margin_share)
    is_young = wear.weight <= _WEIGHT_FOR_A_MARGIN or wear.margin_hold > 0
    return BatteryEstimate(
        health=wear.health,
        margin_share=wear.margin_share if has_margin else 0.0,
        keeps_model_margin=is_young or not has_margin,
        overrun=max(wear.overrun, 1.0),
        plan_margin=wear.plan_stretch * wear.plan_scatter,
    )


FORMAT = Format(3, _upgrade, answers_hold_estimates=False)
