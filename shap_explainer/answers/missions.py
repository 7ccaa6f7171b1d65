"""Checks what is given as a mission, and puts it in the order of the model's `features`."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import InputError, printable
from .causes import Cause, Concern, RejectionError
from .decision import Need, Pack
from .features import Feature
from .spec import ModelInfo


def pair_up(
    features: Sequence[str], names: Sequence[str], values: Sequence[float]
) -> dict[str, float]:
    if len(names) > limits.REQUEST_FEATURES:
        text = limits.past(
            len(names), limits.REQUEST_FEATURES, "names", "send the model's features"
        )
        raise RejectionError(Cause.PAST_LIMIT, text)
    if len(names) != len(values):
        text = f"{len(names)} names but {len(values)} values; send them in pairs"
        raise RejectionError(Cause.UNEVEN_ARRAYS, text)
    mission = dict(zip(names, values))
    if len(mission) < len(names):
        for name in features:
            if names.count(name) > 1:
                text = f"{name} is given more than once; send it once"
                raise RejectionError(Cause.FEATURE_REPEATED, text)
    return mission


def request_values(model: ModelInfo, names: Sequence[str], values: Sequence[float]) -> list[float]:
    """A message gives each category as its code."""
    if tuple(names) == model.names and len(values) == len(names) and math.isfinite(sum(values)):
        inputs = [*map(float, values)]
    else:
        inputs = _numbers(model.names, pair_up(model.names, names, values))
    for index, feature in model.categorical.items():
        if not feature.word(inputs[index]):
            raise feature.unknown(inputs[index])
    return inputs


def mission_values(model: ModelInfo, mission: Mapping[str, Any]) -> list[float]:
    """People may also give a category's word."""
    if model.categorical:
        present = (feature for feature in model.categorical.values() if feature.name in mission)
        mission = {**mission, **{each.name: each.code(mission[each.name]) for each in present}}
    return _numbers(model.names, mission)


def _numbers(features: Sequence[str], mission: Mapping[str, float]) -> list[float]:
    values = []
    for name in features:
        if name not in mission:
            raise _missing(features, mission)
        if not math.isfinite(value := as_number(mission[name])):
            raise not_finite(name, mission[name])
        values.append(value)
    return values


def as_number(value: Any) -> float:
    """NaN for what is no number, which the checks then refuse by its name."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def mission_columns(model: ModelInfo, missions: Any) -> tuple[Array, dict[int, Concern]]:
    """With NaN for each unknown category, and by mission why it is rejected."""
    if any(name not in missions for name in model.names):
        raise _missing(model.names, missions)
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


def check_id(mission_id: str) -> None:
    if len(mission_id) > limits.MISSION_ID_LENGTH:
        things = "characters in mission_id"
        text = limits.past(len(mission_id), limits.MISSION_ID_LENGTH, things, "shorten it")
        raise RejectionError(Cause.PAST_LIMIT, text)


def check_need(need: Need, model: ModelInfo, inputs: Sequence[float]) -> None:
    required, distance = need
    if not 0 <= required < math.inf:
        text = f"required_minutes is {required:g}; give a positive number, or 0 for none"
        raise RejectionError(Cause.BAD_REQUIRED_MINUTES, text)
    if not 0 <= distance < math.inf:
        text = f"distance_m is {distance:g}; give a positive number, or 0 for none"
        raise RejectionError(Cause.BAD_DISTANCE, text)
    if distance and not model.planning.speed:
        text = "distance_m needs a speed; set planning.speed in the model file, or give minutes"
        raise RejectionError(Cause.NO_SPEED, text)
    if distance and (speed := inputs[model.speed[0]]) <= 0:
        text = (
            f"{model.planning.speed} is {speed:g}, which covers no distance; give a speed above 0"
        )
        raise RejectionError(Cause.NO_SPEED, text)


def check_pack(pack: Pack) -> None:
    charge, health = pack.charge, pack.health
    if not (0 <= charge <= 1 or (math.isnan(charge) and pack.says_why_unknown)):
        text = f"charge is {charge:g}; give a share from 0 to 1, such as 0.8 for 80%"
        raise RejectionError(Cause.BAD_CHARGE, text)
    if not 0 <= health <= 1:
        text = f"health is {health:g}; give a share from 0 to 1, such as 0.9 for 90%"
        raise RejectionError(Cause.BAD_CHARGE, text)


def can_be_weighed(model: ModelInfo, columns: Array, need: Need, pack: Pack) -> Array:
    """Which of many missions surely pass `check_need` and `check_pack`."""
    required, distance = need
    speed = columns[model.speed[0]] if model.planning.speed else np.zeros(columns.shape[1])
    is_sound = (distance == 0) | ((distance > 0) & (distance < math.inf) & (speed > 0))
    is_sound &= (required >= 0) & (required < math.inf)
    return (
        is_sound & (pack.charge >= 0) & (pack.charge <= 1) & (pack.health >= 0) & (pack.health <= 1)
    )


def _missing(features: Sequence[str], mission: Any) -> RejectionError:
    absent = ", ".join(name for name in features if name not in mission)
    text = f"missing {absent}; give every feature by its exact name"
    return RejectionError(Cause.FEATURE_MISSING, text)
