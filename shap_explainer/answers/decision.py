"""From the minutes of a full, new battery to a verdict for the battery that is in the robot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..arrays import Number
from . import wording
from .causes import CHARGE_DOUBTS, Concern, Status, Verdict
from .spec import Feature, ModelInfo


class Pack(NamedTuple):
    """What is known of the robot's battery."""

    charge: float = 1.0  # NaN when it is unknown
    health: float = 1.0
    doubts: tuple[Concern, ...] = ()  # all that only the robot can know
    margin_share: float = math.nan  # of the prediction, as learnt; NaN for the model's margin

    @property
    def says_why_unknown(self) -> bool:
        return any(doubt.cause in CHARGE_DOUBTS for doubt in self.doubts)


class Need(NamedTuple):
    required_minutes: float = 0.0
    distance_m: float = 0.0


FULL_AND_NEW, NOTHING = Pack(), Need()


class Decision(NamedTuple):
    status: Status
    verdict: Verdict
    outside: Sequence[Feature]  # the features whose values are out of range
    concerns: Sequence[Concern]  # all that keeps this from being a plainly good answer
    available_minutes: float = math.nan
    safe_minutes: float = math.nan
    needed_minutes: float = math.nan


def decide(
    model: ModelInfo, inputs: Sequence[float], predicted: float, need: Need, pack: Pack
) -> Decision:
    outside, concerns = [], []
    for feature, value in zip(model.features, inputs):
        if not feature.min <= value <= feature.max:
            outside.append(feature)
            concerns.append(wording.out_of_range(feature, value))
    if predicted <= 0:
        concerns.append(wording.NO_MINUTES)
    status = Status.OUT_OF_RANGE if concerns else Status.OK
    is_known = not math.isnan(pack.charge)
    if not is_known and not pack.says_why_unknown:
        concerns.append(wording.NO_CHARGE)
    concerns += pack.doubts + model.doubts

    needed = needed_minutes(model, inputs, need)
    available = available_minutes(model, predicted, pack)
    safe = safe_minutes(model, predicted, pack)
    at_best = available if is_known else available_minutes(model, predicted, Pack(1.0, pack.health))
    if need == NOTHING:
        verdict = Verdict.UNKNOWN
    elif at_best < needed:
        verdict = Verdict.SHORT
    elif concerns:
        verdict = Verdict.UNKNOWN
    else:
        verdict = Verdict.ENOUGH if safe >= needed else Verdict.MARGINAL
    return Decision(status, verdict, outside, concerns, available, safe, needed)


# These take one mission or, for advice, arrays of many.


def needed_minutes(model: ModelInfo, inputs: Sequence[Number], need: Need) -> Number:
    if not need.distance_m:
        return need.required_minutes
    feature, seconds_a_metre = model.speed
    return need.required_minutes + need.distance_m / inputs[feature] * seconds_a_metre / 60


def margin_minutes(model: ModelInfo, predicted: Number, pack: Pack) -> Number:
    is_learnt = not math.isnan(pack.margin_share)
    return pack.margin_share * abs(predicted) if is_learnt else model.margin(predicted)


def available_minutes(model: ModelInfo, predicted: Number, pack: Pack) -> Number:
    return _positive(predicted * pack.health) * _positive(pack.charge - model.planning.reserve)


def safe_minutes(model: ModelInfo, predicted: Number, pack: Pack) -> Number:
    when_full = predicted * pack.health - margin_minutes(model, predicted, pack)
    return _positive(when_full) * _positive(pack.charge - model.planning.reserve)


def battery_steps(predicted: float, available: float, pack: Pack) -> dict[str, float]:
    when_full = _positive(predicted * pack.health)
    now = when_full * pack.charge
    return {"health": when_full - predicted, "charge": now - when_full, "reserve": available - now}


def _positive(number: Number) -> Number:
    """max(number, 0), which keeps NaN and costs a float no call into numpy."""
    return number / 2 + abs(number) / 2
