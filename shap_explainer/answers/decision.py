"""One mission's verdict, with the words for all that stands in its way."""

import math
from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from ..codes import Cause, Concern, Status, Verdict
from ..rules.route import RouteCost
from ..rules.verdict import BatteryEstimate, Need
from ..spec.features import Feature
from . import wording
from .model_info import ModelInfo

FULL_AND_NEW, NOTHING = BatteryEstimate(), Need()
_NAMED_LEGS = 5
_OF_RANGE = (Cause.VALUE_OUT_OF_RANGE, Cause.NO_MINUTES, Cause.OUTSIDE_REGION)


class Decision(NamedTuple):
    status: Status
    verdict: Verdict
    outside: Sequence[Feature]  # the features whose values are out of range
    concerns: Sequence[Concern]  # all that keeps this from being a plainly good answer
    available_minutes: float = math.nan
    safe_minutes: float = math.nan
    needed_minutes: float = math.nan


def decide(
    model: ModelInfo,
    inputs: Sequence[float],
    predicted: float,
    need: Need,
    estimate: BatteryEstimate,
) -> Decision:
    status, verdict, is_outside, causes, *minutes = model.rules.decide(
        inputs, predicted, need, estimate
    )
    outside, concerns = _out_of_range(model, inputs, is_outside, causes)
    concerns += map(wording.doubt, estimate.doubts + model.doubts)
    return Decision(status, verdict, outside, concerns, *minutes)


def decide_route(model: ModelInfo, cost: RouteCost, estimate: BatteryEstimate) -> Decision:
    """Each of the first few legs that are out of range is named."""
    predicted, needed = float(cost.predicted_minutes), float(cost.needed_minutes)
    status, verdict, _, causes, *minutes = cost.decide(predicted, needed, estimate)
    outside: list[Feature] = []
    concerns: list[Concern] = []
    named: dict[int, int] = {}  # each leg's first such row
    if status:
        is_outside, by_row = cost.range_causes()
        for row in np.flatnonzero(np.any([*by_row.values()], axis=0)).tolist():
            named.setdefault(cost.route.leg_of(row), row)
    for leg, row in islice(named.items(), _NAMED_LEGS):
        features, own = _out_of_range(
            model,
            [float(column[row]) for column in cost.route.inputs],
            [flags[row] for flags in is_outside],
            {cause: flags[row] for cause, flags in by_row.items()},
        )
        label = wording.leg_label(leg, cost.route.legs[leg].name)
        outside += [feature for feature in features if feature not in outside]
        concerns += [Concern(cause, f"{label}: {text}") for cause, text in own]
    unnamed = [cause for cause, applies in causes.items() if applies and cause in _OF_RANGE]
    unnamed = [cause for cause in unnamed if cause not in dict(concerns)]
    if unnamed or len(named) > _NAMED_LEGS:
        more = f"more of the route is out of range, on {len(named):,} legs in all"
        concerns += [Concern(cause, more) for cause in unnamed or [concerns[0].cause]]
    concerns += map(wording.doubt, estimate.doubts + model.doubts)
    return Decision(status, verdict, outside, concerns, *minutes)


def _out_of_range(
    model: ModelInfo, inputs: Sequence[float], is_outside: list[bool], causes: dict[Cause, bool]
) -> tuple[list[Feature], list[Concern]]:
    outside = [*compress(model.features, is_outside)]
    concerns = [*map(wording.out_of_range, outside, compress(inputs, is_outside))]
    if causes[Cause.NO_MINUTES]:
        concerns.append(wording.NO_MINUTES)
    if causes.get(Cause.OUTSIDE_REGION):
        passed = [*compress(model.region, model.rules.past_limits(inputs))]
        concerns.append(wording.outside_region(passed, model.by_name, inputs))
    return outside, concerns
