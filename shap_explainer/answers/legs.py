"""Checks what is given as the legs of a route, and turns their paths into stretches."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Array
from ..codes import Cause, RejectionError
from ..errors import quoted, suggestion
from ..rules.legs import Leg, Route, route_of, size_rejection
from ..rules.requests import Rejection
from ..rules.verdict import Need
from .missions import as_number, rejection_error
from .model_info import ModelInfo
from .paths import as_meant, length_of, stretches_of
from .wording import leg_label

AMOUNTS = ("distance_m", "required_minutes", "wait_minutes")
_KEYS = ("name", *AMOUNTS, "points")
_LEVEL = 1.0  # per cent: a path with no steeper stretch needs no feature for its slope
_LARGEST_COORDINATE = 1e9


def legs_of(model: ModelInfo, given: Sequence[Mapping[str, Any]]) -> list[Leg]:
    """Legs from Python's mappings. An unknown key is refused, since it may be a slip."""
    are_mappings = (issubclass(kind, Mapping) for kind in {*map(type, given)})
    if isinstance(given, Mapping | str) or not all(are_mappings):
        text = "legs is no list of mappings; write it as in [{'distance_m': 3000, 'load': 8}]"
        raise RejectionError(Cause.BAD_LEG, text)
    readers = {each.name: each.code if each.categories else as_number for each in model.features}
    legs = []
    for number, fields in enumerate(given):
        name, names = str(fields.get("name") or ""), [key for key in fields if key not in _KEYS]
        try:
            values = [readers[key](fields[key]) for key in names]
        except KeyError as error:
            raise _unknown_key(model, str(error.args[0])).at(leg_label(number, name)) from None
        except RejectionError as error:
            raise error.at(leg_label(number, name)) from None
        metres, minutes, wait = [as_number(fields.get(key, 0.0)) for key in AMOUNTS]
        legs.append(Leg(name, names, values, metres, minutes, wait, fields.get("points", ())))
    return legs


def with_stretches(model: ModelInfo, legs: Sequence[Leg]) -> Sequence[Leg]:
    """The legs with each path as a distance or as stretches, which is what rules and bags take."""
    if rejection := size_rejection(model.rules, legs):
        raise rejection_error(model, rejection)
    counts = [len(leg.points) if hasattr(leg.points, "__len__") else 1 for leg in legs]
    if (count := sum(counts)) > limits.ROUTE_POINTS:
        text = limits.past(count, limits.ROUTE_POINTS, "points", "send every tenth of them")
        raise RejectionError(Cause.BAD_PATH, text)
    understood = [*legs]
    for number, leg in enumerate(legs):
        try:
            understood[number] = _understood(model, leg) if counts[number] else leg
        except RejectionError as error:
            raise error.at(leg_label(number, leg.name)) from None
    return understood


def checked_route(
    model: ModelInfo, names: Sequence[str], values: Sequence[float], need: Need, legs: Sequence[Leg]
) -> Route:
    route = route_of(model.rules, names, values, need, with_stretches(model, legs))
    if isinstance(route, Rejection):
        error = rejection_error(model, route)
        raise error if route.leg is None else error.at(leg_label(route.leg, legs[route.leg].name))
    return route


def _unknown_key(model: ModelInfo, key: str) -> RejectionError:
    fix = suggestion(key, [*model.names, *_KEYS])
    return RejectionError(Cause.BAD_LEG, f"{quoted(key)} is no feature or field; {fix}")


def _understood(model: ModelInfo, leg: Leg) -> Leg:
    if leg.distance_m or len(leg.stretch_m):
        raise RejectionError(Cause.BAD_PATH, "it has both points and a distance; give one of them")
    points, leg = as_meant(coordinates(leg.points)), leg._replace(points=())
    if (length := length_of(points)) < 1e-6:
        if leg.wait_minutes or leg.required_minutes:
            return leg
        raise RejectionError(Cause.BAD_PATH, "its points cover no distance; leave the leg out")
    if np.ptp(points[:, 2]) < 1e-6:  # planners that know no heights give them all one value
        return leg._replace(distance_m=length)
    lengths, slopes = stretches_of(points)
    if model.planning.slope:
        return leg._replace(stretch_m=lengths, stretch_slopes=slopes)
    if max(map(abs, slopes)) > _LEVEL:
        text = "its points climb or fall; set planning.slope in the model file, or send z as 0"
        raise RejectionError(Cause.BAD_PATH, text)
    return leg._replace(distance_m=length)


def coordinates(given: Any) -> Array:
    """The coordinates of tuples, an array, or objects such as geometry_msgs/Point."""
    try:
        is_named = hasattr(given[0], "x")
        points = np.array([(p.x, p.y, p.z) for p in given] if is_named else given, float)
    except (TypeError, ValueError, LookupError, AttributeError):
        points = np.empty(0)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise RejectionError(Cause.BAD_PATH, "its points are not all (x, y, z); give each so")
    is_usable = (abs(points) < _LARGEST_COORDINATE).all(axis=1)
    if not is_usable.all():
        text = f"point {is_usable.argmin() + 1:,} is not finite, or off any map; give it in metres"
        raise RejectionError(Cause.BAD_PATH, text)
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
