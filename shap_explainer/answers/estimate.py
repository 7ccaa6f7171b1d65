"""Completes an estimate with what follows from one mission, or from each of many.

A cut-out or a far margin that it already has is kept as the least, so that advice also holds
with the estimate on record.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Number
from ..rules.route import RouteCost
from ..rules.verdict import BatteryEstimate, Need
from .model_info import ModelInfo


def for_mission(
    model: ModelInfo,
    estimate: BatteryEstimate,
    inputs: Sequence[Number],
    predicted: Number,
    need: Need,
) -> BatteryEstimate:
    if model.unplanned and not estimate.unplanned:
        estimate = estimate._replace(unplanned=model.unplanned)
    if model.driven:
        estimate = estimate._replace(
            far_margin=_most(estimate.far_margin, far_margin(model, inputs))
        )
    if not (pack := estimate.pack or model.pack):
        return estimate
    needed = model.rules.needed_minutes(inputs, predicted, need, estimate)
    when_full = np.asarray(predicted * estimate.health)[..., None]
    with np.errstate(all="ignore"):
        uses = np.asarray(needed)[..., None] / when_full
    cut_out = pack.cut_out(celsius_of(model, inputs), when_full, uses)
    return estimate._replace(cut_out=_most(estimate.cut_out, cut_out))


@np.errstate(all="ignore")
def for_route(model: ModelInfo, estimate: BatteryEstimate, cost: RouteCost) -> BatteryEstimate:
    estimate, pack = estimate._replace(unplanned=cost.route.unplanned), estimate.pack or model.pack
    if not (pack or model.driven):
        return estimate
    costs = cost.driving_cost + cost.standing_cost
    if model.driven:
        far = (far_margin(model, cost.route.inputs) * costs).sum(axis=-1) / cost.total
        estimate = estimate._replace(far_margin=_most(estimate.far_margin, far))
    if not pack:
        return estimate
    coldest = np.min(np.atleast_1d(celsius_of(model, cost.route.inputs)), axis=-1)
    when_full = np.where(cost.counts, cost.predicted, np.inf) * estimate.health
    cut_out = pack.cut_out(coldest, when_full, costs / estimate.health)
    return estimate._replace(cut_out=_most(estimate.cut_out, cut_out))


def celsius_of(model: ModelInfo, inputs: Sequence[Number]) -> Number:
    return math.nan if model.temperature is None else inputs[model.temperature]


def far_margin(model: ModelInfo, inputs: Sequence[Number]) -> Number:
    """By how much the use may exceed the prediction, as it lies beyond what was driven."""
    squares = 0.0
    for index, (low, high, below, above) in model.driven:
        value = inputs[index]
        excess = (value < low) * below * (low - value) + (value > high) * above * (value - high)
        squares = squares + excess * excess
    return squares**0.5


def _most(present: Number, found: Number) -> Number:
    most = np.fmax(present, found)
    return most if most.ndim else float(most)
