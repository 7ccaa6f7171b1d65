"""One mission's verdict, with the words for all that stands in its way."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from ..formats.newest import Cause, Concern, Need, Pack, Status, Verdict
from . import wording
from .features import Feature
from .spec import ModelInfo

__all__ = ["FULL_AND_NEW", "NOTHING", "Decision", "Need", "Pack", "decide"]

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
    status, verdict, is_outside, causes, *minutes = model.rules.decide(
        inputs, predicted, need, pack
    )
    outside = [*compress(model.features, is_outside)]
    concerns = [*map(wording.out_of_range, outside, compress(inputs, is_outside))]
    if causes[Cause.NO_MINUTES]:
        concerns.append(wording.NO_MINUTES)
    if causes.get(Cause.OUTSIDE_REGION):
        passed = [*compress(model.region, model.rules.past_limits(inputs))]
        concerns.append(wording.outside_region(passed, model.by_name, inputs))
    concerns += map(wording.doubt, pack.doubts + model.doubts)
    return Decision(status, verdict, outside, concerns, *minutes)
