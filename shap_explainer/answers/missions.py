"""Checks what is given as a mission, and puts it in the order of the model's `features`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import InputError, printable
from .causes import Cause, RejectionError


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


def mission_values(features: Sequence[str], mission: Mapping[str, float]) -> list[float]:
    values = []
    for name in features:
        if name not in mission:
            raise _missing(features, mission)
        try:
            value = float(mission[name])
        except (TypeError, ValueError, OverflowError):
            value = math.nan
        if not math.isfinite(value):
            raise not_finite(name, mission[name])
        values.append(value)
    return values


def mission_columns(features: Sequence[str], missions: Any) -> Array:
    if any(name not in missions for name in features):
        raise _missing(features, missions)
    columns: list[Array] = []
    for name in features:
        try:
            columns.append(np.asarray(missions[name], dtype=float))
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"column {name} is not all numbers: {error}") from None
        if columns[-1].ndim != 1 or len(columns[-1]) != len(columns[0]):
            raise InputError(f"column {name} must be flat, and as long as the other columns")
    return np.array(columns)


def not_finite(name: str, value: object) -> RejectionError:
    text = f"{name} is {printable(str(value), 40)}; give a finite number"
    return RejectionError(Cause.VALUE_NOT_FINITE, text)


def check_id(mission_id: str) -> None:
    if len(mission_id) > limits.MISSION_ID_LENGTH:
        things = "characters in mission_id"
        text = limits.past(len(mission_id), limits.MISSION_ID_LENGTH, things, "shorten it")
        raise RejectionError(Cause.PAST_LIMIT, text)


def check_required(minutes: float) -> None:
    if not 0 <= minutes < math.inf:
        text = f"required_minutes is {minutes:g}; give a positive number, or 0 for none"
        raise RejectionError(Cause.BAD_REQUIRED_MINUTES, text)


def _missing(features: Sequence[str], mission: Any) -> RejectionError:
    absent = ", ".join(name for name in features if name not in mission)
    text = f"missing {absent}; give every feature by its exact name"
    return RejectionError(Cause.FEATURE_MISSING, text)
