"""Which requests are rejected for their id or their features."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..codes import Cause
from ..spec.features import is_code
from .verdict import Rules

MISSION_ID_LENGTH = 256
MOST_NAMES = 2_000
NOT_GIVEN = -1.0  # a request's charge


class Rejection(NamedTuple):
    cause: Cause
    field: str  # the field or the feature that is at fault
    value: Any  # what is wrong with it
    leg: int | None = None


def id_rejection(mission_id: str) -> Rejection | None:
    if len(mission_id) > MISSION_ID_LENGTH:
        return Rejection(Cause.PAST_LIMIT, "mission_id", len(mission_id))
    return None


def mission_of(
    rules: Rules, names: Sequence[str], values: Sequence[float]
) -> dict[str, float] | Rejection:
    if len(names) > MOST_NAMES:
        return Rejection(Cause.PAST_LIMIT, "names", len(names))
    if len(names) != len(values):
        return Rejection(Cause.UNEVEN_ARRAYS, "values", (len(names), len(values)))
    mission = dict(zip(names, values))
    if len(mission) < len(names):
        for name in rules.names:
            if names.count(name) > 1:
                return Rejection(Cause.FEATURE_REPEATED, name, None)
    return mission


def inputs_of(rules: Rules, mission: dict[str, float] | Rejection) -> list[float] | Rejection:
    """A mission's values in the order of the model's features."""
    if isinstance(mission, Rejection):
        return mission
    inputs = []
    for name in rules.names:
        if name not in mission:
            absent = [other for other in rules.names if other not in mission]
            return Rejection(Cause.FEATURE_MISSING, name, absent)
        if not math.isfinite(value := float(mission[name])):
            return Rejection(Cause.VALUE_NOT_FINITE, name, value)
        inputs.append(value)
    for index, count in rules.category_counts.items():
        if not is_code(inputs[index], count):
            return Rejection(Cause.UNKNOWN_CATEGORY, rules.names[index], inputs[index])
    return inputs
