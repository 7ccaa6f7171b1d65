"""Gives an estimate the cut-out of one mission, or of many, from what is known of the pack."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Number
from ..rules.route import RouteCost
from ..rules.verdict import BatteryEstimate
from .model_info import ModelInfo


def for_mission(
    model: ModelInfo,
    estimate: BatteryEstimate,
    inputs: Sequence[Number],
    predicted: Number,
    needed: Number,
) -> BatteryEstimate:
    """A cut-out that it already has is kept as the least."""
    if not (pack := estimate.pack or model.pack):
        return estimate
    when_full = np.asarray(predicted * estimate.health)[..., None]
    with np.errstate(all="ignore"):
        uses = np.asarray(needed)[..., None] / when_full
    return _at_least(estimate, pack.cut_out(celsius_of(model, inputs), when_full, uses))


def for_route(model: ModelInfo, estimate: BatteryEstimate, cost: RouteCost) -> BatteryEstimate:
    if not (pack := estimate.pack or model.pack):
        return estimate
    coldest = np.min(np.atleast_1d(celsius_of(model, cost.route.inputs)), axis=-1)
    when_full = np.where(cost.counts, cost.predicted, np.inf) * estimate.health
    with np.errstate(all="ignore"):
        uses = (cost.driving_cost + cost.standing_cost) / estimate.health
    return _at_least(estimate, pack.cut_out(coldest, when_full, uses))


def celsius_of(model: ModelInfo, inputs: Sequence[Number]) -> Number:
    return math.nan if model.temperature is None else inputs[model.temperature]


def _at_least(estimate: BatteryEstimate, cut_out: Number) -> BatteryEstimate:
    cut_out = np.maximum(cut_out, estimate.cut_out)
    return estimate._replace(cut_out=cut_out if cut_out.ndim else float(cut_out))
