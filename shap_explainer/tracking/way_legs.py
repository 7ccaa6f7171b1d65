"""A way as rows of a route, and as a request's leg."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..answers.model_info import ModelInfo
from ..arrays import Array
from ..rules.legs import Leg
from ..ways.way import Piece, Way
from .plan import Rows

_LEAST_M = 0.01  # so that there is a leg to judge


class Conditions(NamedTuple):
    """In which the robot would drive a way."""

    inputs: Sequence[float]  # the slope is for ground whose climbs are not known
    speed: float = math.nan  # [m/s] the usual one, for a model that has no feature for it
    tilt: float = 0.0  # [%] by which the IMU may have overstated the climbs on the way out


def rows_of(model: ModelInfo, way: Way, conditions: Conditions) -> Rows:
    metres, slopes = _stretches(model, way, conditions)
    inputs, none = np.repeat(np.array(conditions.inputs)[:, None], len(metres), 1), 0 * metres
    if (slope := model.rules.slope) is not None:
        inputs[slope] = slopes
    if model.rules.speed is None:
        return Rows(inputs, metres / 60 / np.nan_to_num(conditions.speed, nan=1.0), none, none)
    return Rows(inputs, none, metres, none)


def leg_of(name: str, model: ModelInfo, way: Way, conditions: Conditions) -> Leg:
    (inputs, minutes, metres, _), slope = rows_of(model, way, conditions), model.rules.slope
    leg = Leg(name, model.names, inputs[:, 0].tolist(), required_minutes=float(minutes.sum()))
    if slope is None or len(metres) == 1 or not metres.any():
        return leg._replace(distance_m=float(metres.sum()))
    return leg._replace(stretch_m=metres.tolist(), stretch_slopes=inputs[slope].tolist())


def _stretches(model: ModelInfo, way: Way, conditions: Conditions) -> tuple[Array, Array]:
    """Their metres and slopes. Neighbours of the same whole per cent are one."""
    metres, rises = np.array([each for each in way if each.metres] or [Piece(_LEAST_M)]).T
    if (index := model.rules.slope) is None:
        return np.fmax(metres.sum(keepdims=True), _LEAST_M), np.zeros(1)
    measured = 100 * np.tan(np.arcsin((rises / metres).clip(-0.9, 0.9))) + conditions.tilt
    slopes = np.where(np.isnan(measured), conditions.inputs[index], measured)
    starts = np.flatnonzero(np.diff(slopes.round(), prepend=np.nan))
    metres, climbs = (np.add.reduceat(each, starts) for each in (metres, metres * slopes))
    # The robot has driven it, so a slope past the model's range is no doubt, but a longer climb.
    feature = model.features[index]
    longer = np.fmax(metres, climbs / feature.max if feature.max > 0 else _LEAST_M)
    return longer, (climbs / longer).clip(feature.min, feature.max)
