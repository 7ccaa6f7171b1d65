"""From the minutes of a full, new battery to a verdict for the battery that is in the robot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Number, choose
from . import wording
from .causes import CHARGE_DOUBTS, Concern, Status, Verdict
from .features import Feature
from .spec import ModelInfo


class Pack(NamedTuple):
    """What is known of the robot's battery."""

    charge: Number = 1.0  # NaN when it is unknown
    health: Number = 1.0
    doubts: tuple[Concern, ...] = ()  # all that only the robot can know
    margin_share: Number = math.nan  # of the prediction, as learnt; NaN for the model's margin

    @property
    def says_why_unknown(self) -> bool:
        return any(doubt.cause in CHARGE_DOUBTS for doubt in self.doubts)


class Need(NamedTuple):
    required_minutes: Number = 0.0
    distance_m: Number = 0.0


FULL_AND_NEW, NOTHING = Pack(), Need()
_UNKNOWN, _ENOUGH, _MARGINAL, _SHORT = Verdict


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
    if math.isnan(pack.charge) and not pack.says_why_unknown:
        concerns.append(wording.NO_CHARGE)
    concerns += pack.doubts + model.doubts
    verdict, *minutes = weigh(model, inputs, predicted, need, pack, bool(concerns))
    return Decision(status, verdict, outside, concerns, *minutes)


# These take one mission or arrays of many, also inside `need` and `pack`.


def is_out_of_range(model: ModelInfo, inputs: Sequence[Number]) -> Number:
    """For each feature, a row of flags."""
    return np.array(
        [(x < f.min) | (x > f.max) for f, x in zip(model.features, inputs, strict=True)]
    )


def weigh(
    model: ModelInfo,
    inputs: Sequence[Number],
    predicted: Number,
    need: Need,
    pack: Pack,
    is_in_doubt: Number,
) -> tuple[Number, Number, Number, Number]:
    """The verdict, and the available, safe and needed minutes."""
    needed = needed_minutes(model, inputs, need)
    available = available_minutes(model, predicted, pack)
    safe = safe_minutes(model, predicted, pack)
    at_best = _usable(model, predicted * pack.health, choose(pack.charge >= 0, pack.charge, 1.0))
    if_trusted = choose(safe >= needed, _ENOUGH, _MARGINAL)
    if_needed = choose(at_best < needed, _SHORT, choose(is_in_doubt, _UNKNOWN, if_trusted))
    is_needed = (need.required_minutes != 0) | (need.distance_m != 0)
    return choose(is_needed, if_needed, _UNKNOWN), available, safe, needed


def needed_minutes(model: ModelInfo, inputs: Sequence[Number], need: Need) -> Number:
    has_route = need.distance_m != 0
    if has_route is False or not model.planning.speed:
        return need.required_minutes
    feature, seconds_a_metre = model.speed
    driving = need.distance_m / inputs[feature] * seconds_a_metre / 60
    return need.required_minutes + choose(has_route, driving, 0.0)


def margin_minutes(model: ModelInfo, predicted: Number, pack: Pack) -> Number:
    share = pack.margin_share
    if math.isnan(share) if isinstance(share, float) else np.isnan(share).all():
        return model.margin(predicted)
    return choose(share == share, share * abs(predicted), model.margin(predicted))


def available_minutes(model: ModelInfo, predicted: Number, pack: Pack) -> Number:
    return _usable(model, predicted * pack.health, pack.charge)


def safe_minutes(model: ModelInfo, predicted: Number, pack: Pack) -> Number:
    when_full = predicted * pack.health - margin_minutes(model, predicted, pack)
    return _usable(model, when_full, pack.charge)


def battery_steps(predicted: Number, available: Number, pack: Pack) -> dict[str, Number]:
    when_full = _positive(predicted * pack.health)
    now = when_full * pack.charge
    return {"health": when_full - predicted, "charge": now - when_full, "reserve": available - now}


def _usable(model: ModelInfo, when_full: Number, charge: Number) -> Number:
    return _positive(when_full) * _positive(charge - model.planning.reserve)


def _positive(number: Number) -> Number:
    """max(number, 0), which keeps NaN and costs a float no call into numpy."""
    return (
        np.maximum(number, 0.0) if isinstance(number, np.ndarray) else number / 2 + abs(number) / 2
    )
