"""Checks what is given as a mission, and puts it in the order of the model's `features`."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array
from ..codes import Cause, Concern, RejectionError
from ..errors import InputError, printable, quoted
from ..rules.legs import MOST_LEG_VALUES, MOST_LEGS, MOST_STRETCHES
from ..rules.requests import (
    MISSION_ID_LENGTH,
    MOST_NAMES,
    Rejection,
    id_rejection,
    inputs_of,
    mission_of,
)
from ..rules.verdict import BatteryEstimate, Need
from ..spec.features import Feature
from .model_info import ModelInfo

_LIMITS = {
    "mission_id": (MISSION_ID_LENGTH, "characters in mission_id", "shorten it"),
    "names": (MOST_NAMES, "names", "send the model's features"),
    "name": (MISSION_ID_LENGTH, "characters in its name", "shorten it"),
    "legs": (MOST_LEGS, "legs", "join some, or send a path as one leg's points"),
    "values": (MOST_LEG_VALUES, "legs times features", "join some legs"),
    "stretches": (MOST_STRETCHES, "stretches of path", "plan the route in parts"),
}
_SHARE_EXAMPLES = {"charge": "0.8 for 80%", "health": "0.9 for 90%"}


def request_values(model: ModelInfo, names: Sequence[str], values: Sequence[float]) -> list[float]:
    """A message gives each category as its code."""
    inputs = inputs_of(model.rules, mission_of(model.rules, names, values))
    if isinstance(inputs, Rejection):
        raise rejection_error(model, inputs)
    return inputs


def given_features(model: ModelInfo, mission: Mapping[str, Any]) -> dict[str, float]:
    """People may also give a category's word."""
    numbers = {name: as_number(mission[name]) for name in model.names if name in mission}
    for feature in model.categorical.values():
        if feature.name in mission:
            numbers[feature.name] = feature.code(mission[feature.name])
    return numbers


def mission_values(model: ModelInfo, mission: Mapping[str, Any]) -> list[float]:
    inputs = inputs_of(model.rules, given_features(model, mission))
    if not isinstance(inputs, Rejection):
        return inputs
    if inputs.cause is Cause.VALUE_NOT_FINITE:  # it may have been a word, so show it as given
        raise not_finite(inputs.field, mission[inputs.field])
    raise rejection_error(model, inputs)


def as_number(value: Any) -> float:
    """NaN for what is no number, which the checks then refuse by its name."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def mission_columns(model: ModelInfo, missions: Any) -> tuple[Array, dict[int, Concern]]:
    """With NaN for each unknown category, and by mission why it is rejected."""
    if absent := [name for name in model.names if name not in missions]:
        raise _missing(absent)
    columns: list[Array] = []
    unknown: dict[int, Concern] = {}
    for feature in model.features:
        values = missions[feature.name]
        if feature.categories and np.ndim(values) == 1:
            values = _codes(feature, [*values], unknown)
        columns.append(as_column(feature.name, values, len(columns[0]) if columns else None))
    return np.array(columns), unknown


def as_column(name: str, values: Any, length: int | None) -> Array:
    try:
        column = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"column {name} is not all numbers: {error}") from None
    if column.ndim != 1 or length not in (None, len(column)):
        raise InputError(f"column {name} must be flat, and as long as the other columns")
    return column


def _codes(feature: Feature, given: list[Any], unknown: dict[int, Concern]) -> list[float]:
    @cache
    def code(word: str) -> float | Concern:
        try:
            return feature.code(word)
        except RejectionError as error:
            return error.concern

    codes = [*map(code, map(str, given))]
    for row, each in enumerate(codes):
        if isinstance(each, Concern):
            unknown.setdefault(row, each)
    return [math.nan if isinstance(each, Concern) else each for each in codes]


def not_finite(name: str, value: object) -> RejectionError:
    text = f"{name} is {printable(str(value), 40)}; give a finite number"
    return RejectionError(Cause.VALUE_NOT_FINITE, text)


def check_id(model: ModelInfo, mission_id: str) -> None:
    if rejection := id_rejection(mission_id):
        raise rejection_error(model, rejection)


def check_conditions(
    model: ModelInfo, inputs: Sequence[float], need: Need, estimate: BatteryEstimate
) -> None:
    """Rejects a need or a battery that makes no sense."""
    for is_met, cause, field in model.rules.conditions(inputs, need, estimate):
        if not is_met:
            speed = dict(zip(model.names, inputs)).get(model.planning.speed)
            given = need._asdict() | estimate._asdict() | {"speed": speed}
            raise rejection_error(model, Rejection(cause, field, given[field]))


def rejection_error(model: ModelInfo, rejection: Rejection) -> RejectionError:
    cause, field, value, _ = rejection
    match cause:
        case Cause.FEATURE_MISSING:
            return _missing(value)
        case Cause.VALUE_NOT_FINITE:
            return not_finite(field, value)
        case Cause.UNKNOWN_CATEGORY:
            return model.categorical_by_name[field].unknown(value)
        case Cause.PAST_LIMIT:
            text = limits.past(value, *_LIMITS[field])
        case Cause.NEED_BESIDE_LEGS:
            text = "the mission has legs and a need of its own; put its minutes and metres in a leg"
        case Cause.BAD_LEG if field == "names":
            text = f"{quoted(value[0])} is no feature; write {quoted(value[1])}"
        case Cause.BAD_LEG if field == "leg":
            text = "it is empty; give it distance_m, points, required_minutes or wait_minutes"
        case Cause.BAD_LEG if field == "stretch_m":
            text = "its stretches need planning.slope, a length and a slope each, and no distance_m"
        case Cause.UNEVEN_ARRAYS:
            text = "{} names but {} values; send them in pairs".format(*value)
        case Cause.FEATURE_REPEATED:
            text = f"{field} is given more than once; send it once"
        case Cause.BAD_CHARGE:
            text = (
                f"{field} is {value:g}; give a share from 0 to 1, such as {_SHARE_EXAMPLES[field]}"
            )
        case Cause.NO_SPEED if value is None:
            text = "distance_m needs a speed; set planning.speed in the model file, or give minutes"
        case Cause.NO_SPEED:
            name = model.planning.speed
            text = f"{name} is {value:g}, which covers no distance; give a speed above 0"
        case _:
            text = f"{field} is {value:g}; give a positive number, or 0 for none"
    return RejectionError(cause, text)


def _missing(names: Sequence[str]) -> RejectionError:
    text = f"missing {', '.join(names)}; give every feature by its exact name"
    return RejectionError(Cause.FEATURE_MISSING, text)
