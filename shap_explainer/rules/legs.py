"""A request's legs as a route: one row of inputs for each leg, or for each stretch of a path."""

import math
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Number
from ..codes import Cause
from ..spec.model import Unplanned
from .requests import MISSION_ID_LENGTH, Rejection, inputs_of, mission_of
from .verdict import Need, Rules

MOST_LEGS, MOST_STRETCHES = 2_000, 20_000
MOST_LEG_VALUES = 100_000  # legs times features, which bounds the size of an answer
HOME = "home"  # the name of the leg that `return_home` adds
_LARGEST_AMOUNT = 1e100  # of metres or minutes, so that their sums stay finite


class Leg(NamedTuple):
    """The fields of msg/Leg.msg. A route ignores `points`, which have become stretches by then."""

    name: str = ""
    names: Sequence[str] = ()
    values: Sequence[float] = ()
    distance_m: float = 0.0
    required_minutes: float = 0.0
    wait_minutes: float = 0.0
    points: Any = ()
    stretch_m: Sequence[float] = ()
    stretch_slopes: Sequence[float] = ()


class Route(NamedTuple):
    """The last axis of each array has an entry for each row."""

    legs: Sequence[Leg]
    starts: list[int]  # each leg's first row, and then the number of rows
    inputs: Sequence[Number]  # for each feature
    need: Need
    wait_minutes: Number
    unplanned: Unplanned | None = None

    def leg_of(self, row: int) -> int:
        return int(np.searchsorted(self.starts, row, "right")) - 1

    def limited(self, feature: int, value: Number, bound: int) -> "Route":
        """With one feature at least (1), at most (-1) or just (0) this value on every leg."""
        inputs, present = [*self.inputs], self.inputs[feature]
        is_changed = True if not bound else present < value if bound > 0 else present > value
        inputs[feature] = np.where(is_changed, value, present)
        return self._replace(inputs=inputs)


def route_of(
    rules: Rules, names: Sequence[str], values: Sequence[float], need: Need, legs: Sequence[Leg]
) -> Route | Rejection:
    if rejection := size_rejection(rules, legs):
        return rejection
    if need != (0, 0):
        return Rejection(Cause.NEED_BESIDE_LEGS, "legs", need)
    if isinstance(mission := mission_of(rules, names, values), Rejection):
        return mission
    rows: list[list[float]] = []  # the inputs, and then the minutes, the metres and the wait
    starts, missions = [0], _missions(rules, mission, legs)
    for number, (leg, own) in enumerate(zip(legs, missions)):
        found = own if isinstance(own, Rejection) else _rows(rules, leg, own)
        if isinstance(found, Rejection):
            return found._replace(leg=number)
        rows += found
        starts.append(len(rows))
    *inputs, minutes, metres, waits = np.array(rows).T.copy()
    if rules.slope is not None and rules.descents_are_flat:
        inputs[rules.slope] = np.maximum(inputs[rules.slope], 0.0)
    route = Route(legs, starts, inputs, Need(minutes, metres), waits)
    can_move = np.asarray(rules.can_cover(inputs, metres))
    if not can_move.all():
        row = int(can_move.argmin())
        speed = None if rules.speed is None else float(inputs[rules.speed][row])
        return Rejection(Cause.NO_SPEED, "speed", speed, route.leg_of(row))
    return route


def size_rejection(rules: Rules, legs: Sequence[Leg]) -> Rejection | None:
    if len(legs) > MOST_LEGS:
        return Rejection(Cause.PAST_LIMIT, "legs", len(legs))
    if (values := len(legs) * len(rules.names)) > MOST_LEG_VALUES:
        return Rejection(Cause.PAST_LIMIT, "values", values)
    if (stretches := sum(len(leg.stretch_m) for leg in legs)) > MOST_STRETCHES:
        return Rejection(Cause.PAST_LIMIT, "stretches", stretches)
    return None


def _missions(
    rules: Rules, mission: dict[str, float], legs: Sequence[Leg]
) -> list[dict[str, float] | Rejection]:
    """Each leg's features. One that only waits takes what it still lacks from a neighbour."""
    found: list[dict[str, float] | Rejection] = []
    for leg in legs:
        own = mission_of(rules, leg.names, leg.values)
        if isinstance(own, dict):
            own = _misspelt(rules, own) or mission | own
        if isinstance(own, dict) and len(leg.stretch_m) and rules.slope is not None:
            own[rules.names[rules.slope]] = 0.0  # each stretch has its own
        found.append(own)
    waits = [
        number
        for number, leg in enumerate(legs)
        if not (leg.distance_m or leg.required_minutes or len(leg.stretch_m))
    ]
    for number, neighbour in [(n, n - 1) for n in waits] + [(n, n + 1) for n in waits[::-1]]:
        own, other = found[number], found[neighbour] if 0 <= neighbour < len(legs) else None
        if isinstance(own, dict) and isinstance(other, dict):
            found[number] = other | own
    return found


def _misspelt(rules: Rules, own: dict[str, float]) -> Rejection | None:
    """The mission's value would silently take the place of such a one."""
    for name in sorted(own.keys() - rules.names):
        for feature in _like(name[:MISSION_ID_LENGTH], tuple(rules.names)):
            if feature not in own:
                return Rejection(Cause.BAD_LEG, "names", (name, feature))
    return None


@lru_cache(maxsize=4096)
def _like(name: str, features: tuple[str, ...]) -> list[str]:
    """The features for which `name` may be a slip, as "laod" and "Load_kg" are for "load"."""
    folded = {feature.casefold(): feature for feature in features}
    return [folded[each] for each in get_close_matches(name.strip().casefold(), folded, 3, 0.7)]


def _rows(rules: Rules, leg: Leg, mission: dict[str, float]) -> list[list[float]] | Rejection:
    if len(leg.name) > MISSION_ID_LENGTH:
        return Rejection(Cause.PAST_LIMIT, "name", len(leg.name))
    if isinstance(inputs := inputs_of(rules, mission), Rejection):
        return inputs
    minutes, metres, wait = leg.required_minutes, leg.distance_m, leg.wait_minutes
    for field, value, cause in (
        ("required_minutes", minutes, Cause.BAD_REQUIRED_MINUTES),
        ("distance_m", metres, Cause.BAD_DISTANCE),
        ("wait_minutes", wait, Cause.BAD_LEG),
    ):
        if not 0 <= value < _LARGEST_AMOUNT:
            return Rejection(cause, field, value)
    lengths, slopes = leg.stretch_m, leg.stretch_slopes
    if not (len(lengths) or len(slopes)):
        is_empty = not (minutes or metres or wait)
        return (
            Rejection(Cause.BAD_LEG, "leg", None)
            if is_empty
            else [[*inputs, minutes, metres, wait]]
        )

    is_sound = len(lengths) == len(slopes) and all(
        0 < length < _LARGEST_AMOUNT for length in lengths
    )
    if metres or rules.slope is None or not (is_sound and all(map(math.isfinite, slopes))):
        return Rejection(Cause.BAD_LEG, "stretch_m", None)
    before, after, total = inputs[: rules.slope], inputs[rules.slope + 1 :], sum(lengths)
    rows = [
        [*before, slope, *after, minutes * (length / total), length, 0.0]
        for length, slope in zip(lengths, slopes)
    ]
    rows[-1][-1] = wait
    return rows
