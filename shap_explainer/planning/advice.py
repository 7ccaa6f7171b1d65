"""The nearest single change that makes the verdict ENOUGH.

A model may step or turn back, so each range is swept whole, and nothing is assumed of its shape.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..answers import wording
from ..answers.causes import RejectionError, Verdict
from ..answers.decision import decide, needed_minutes, safe_minutes
from ..answers.explanation import Advice, Explanation
from ..answers.spec import Feature, ModelSpec
from ..arrays import Array, Curve, Number
from ..errors import InputError
from ..files.defaults import flags
from ..models import Model
from ..solver import Solver

_NEARNESS = 0.01  # of the range: the most that rounding may cost
_FEWEST_PROBES = 1000
_FINER_DECIMALS = 4  # tried where the round value misses a narrow window
_TRIES = 3  # the nearest probe can fail on a tie, or where the model is undefined
_WHOLE_PER_CENTS: Number = np.arange(101) / 100


@dataclass(frozen=True)
class _Dial:
    """A feature that advice may change."""

    index: int
    feature: Feature
    probes: Array
    decimals: int  # of the values that a person would say


class Advisor:
    def __init__(self, spec: ModelSpec, model: Model, solver: Solver) -> None:
        self._model, self._solver = model, solver
        either_or = flags(spec) if spec.planning.adjustable else []
        self._dials = [_dial(spec, name, name in either_or) for name in spec.planning.adjustable]

    @np.errstate(all="ignore")
    def advise(self, result: Explanation) -> list[Advice]:
        if result.pack.doubts or result.model.doubts:  # no change gets past a doubt
            return []
        dials = [dial for dial in self._dials if _can_help(dial.feature, result)]
        found = [_for_charge(result)]
        with suppress(InputError):  # the model's runtime fails somewhere in a range
            probes = {dial.index: dial.probes for dial in dials}
            for dial, curve in zip(dials, self._model.sweep(list(result.inputs), probes)):
                found.append(self._for_feature(result, dial, curve))
        return [advice for advice in found if advice]

    def _for_feature(self, result: Explanation, dial: _Dial, curve: Curve) -> Advice | None:
        model, inputs, feature = result.model, list(result.inputs), dial.feature
        probes, predicted = curve
        is_speed = feature.name == model.planning.speed
        swept = [probes if index == dial.index else value for index, value in enumerate(inputs)]
        needed = needed_minutes(model, swept, result.need)
        is_enough = safe_minutes(model, predicted, result.pack) >= needed
        if is_speed:
            is_enough &= probes > 0

        present = inputs[dial.index]
        distances = np.where(is_enough, abs(probes - present), np.inf)
        for _ in range(_TRIES):
            if distances[nearest := distances.argmin()] == np.inf:
                break
            distances[nearest] = np.inf
            is_up = probes[nearest] > present
            for value in _roundest_first(float(probes[nearest]), is_up, dial.decimals):
                inputs[dial.index] = value
                if feature.min <= value <= feature.max and self._is_enough(result, inputs):
                    beyond = is_enough[probes > value if is_up else probes < value]
                    side = (1 if is_up else -1) if len(beyond) and beyond.all() else 0
                    text = wording.change(feature, value, side, is_speed)
                    return Advice(feature.name, value, feature.unit, text)
        return None

    def _is_enough(self, result: Explanation, inputs: list[float]) -> bool:
        """Whether the changed mission would get ENOUGH if it were sent."""
        model, need = result.model, result.need
        if need.distance_m and inputs[model.speed[0]] <= 0:
            return False

        def is_enough(predicted: float) -> bool:
            return decide(model, inputs, predicted, need, result.pack).verdict is Verdict.ENOUGH

        # Such a model need be explained in full only near a tie, where the last digit decides.
        if self._model.is_always_finite:
            predicted = float(self._model.predict(inputs))
            if is_enough(predicted - self._model.precision * abs(predicted)):
                return True
        try:
            return is_enough(self._solver.one(inputs, pairs=False)[0])
        except RejectionError:
            return False


def _can_help(feature: Feature, result: Explanation) -> bool:
    # With minutes and no distance, nobody has said how long the mission takes at another speed.
    if feature.name == result.model.planning.speed and not result.distance_m:
        return False
    return all(other.name == feature.name for other in result.decision.outside)


def _for_charge(result: Explanation) -> Advice | None:
    model, predicted, pack = result.model, result.predicted_minutes, result.pack
    safe = safe_minutes(model, predicted, pack._replace(charge=_WHOLE_PER_CENTS))
    charge = min(int(safe.searchsorted(result.needed_minutes)), 100) / 100
    decision = decide(model, result.inputs, predicted, result.need, pack._replace(charge=charge))
    if decision.verdict is not Verdict.ENOUGH:
        return None
    return Advice("charge", charge, "", f"charge to {charge:.0%}")


def _roundest_first(value: float, is_up: bool, decimals: int) -> Iterator[float]:
    """`value` rounded away from the present one, ever more finely, and at last as it is."""
    for places in range(decimals, decimals + _FINER_DECIMALS):
        rounded = round(value, places)
        if rounded == value:
            break
        if (rounded > value) != is_up:
            rounded = round(rounded + (1 if is_up else -1) * 10.0**-places, places)
        yield rounded + 0.0  # never -0
    yield value + 0.0


def _dial(spec: ModelSpec, name: str, is_flag: bool) -> _Dial:
    index = spec.names.index(name)
    feature = spec.features[index]
    low, high = _finite_range(feature, spec.background[:, index])
    if is_flag or not 1e-100 < high - low < 1e100:
        values = [v for v in ((0.0, 1.0) if is_flag else (low, high)) if low <= v <= high]
        return _Dial(index, feature, np.array(values or [low]), 15)
    decimals = -math.floor(math.log10(_NEARNESS * (high - low)) + 1e-9)
    step = 10.0**-decimals
    step /= next(
        parts for parts in (1, 2, 5, 10) if (high - low) / step * parts >= _FEWEST_PROBES - 1
    )
    multiples = np.round(np.arange(np.ceil(low / step), high / step) * step, decimals + 1)
    return _Dial(index, feature, np.array([low, *multiples.clip(low, high), high]), decimals)


def _finite_range(feature: Feature, column: Array) -> tuple[float, float]:
    """A side with no bound is searched for one span beyond the background."""
    lowest, highest = (
        float(v) for v in np.clip([column.min(), column.max()], feature.min, feature.max)
    )
    span = highest - lowest or abs(lowest) or 1.0
    low = feature.min if math.isfinite(feature.min) else lowest - span
    return low, feature.max if math.isfinite(feature.max) else highest + span
