"""What our own recorded requests planned, and which of them the answers advised against."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..answers.paths import length_of
from ..codes import Status, Verdict
from ..errors import InputError
from ..formats.decoding import decode_record, decode_request
from ..formats.definitions import EXPLANATION
from ..spec.features import Feature
from .samples import SIGNALS

LOAD = "load"
_ANSWER_SECONDS = 5.0  # between a request and its answer, at most


class PlannedLeg(NamedTuple):
    values: tuple[float, ...]  # of each feature, or NaN
    metres: float = 0.0
    seconds: float = 0.0  # of driving, beyond the metres


class RecordedPlan(NamedTuple):
    log_time: float
    mission_id: str
    legs: list[PlannedLeg]  # at least one
    wait_seconds: float = 0.0
    is_route: bool = False


class RecordedPlans:
    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = [feature for feature in features if feature.name not in SIGNALS]
        self._known = {feature.name for feature in features}
        self._unknown = (math.nan,) * len(self.features)
        self._refusals: defaultdict[str, list[float]] = defaultdict(list)  # times, by mission id

    def plan_of(self, data: bytes, log_time: float) -> RecordedPlan:
        """A request that cannot be understood still ends the one before it."""
        with suppress(InputError):
            return self._understood(decode_request(data), log_time)
        return RecordedPlan(log_time, "", [PlannedLeg(self._unknown)])

    def add_answer(self, data: bytes, log_time: float) -> None:
        answer = decode_record(data, EXPLANATION)
        if answer.status == Status.REJECTED or answer.verdict in (Verdict.SHORT, Verdict.MARGINAL):
            self._refusals[answer.mission_id].append(log_time)

    def as_answered(self, plans: list[RecordedPlan]) -> list[RecordedPlan]:
        """The plans in order. A refused one loses its values, as the load may have been less."""
        for times in self._refusals.values():
            times.sort()
        return [
            plan._replace(legs=[leg._replace(values=self._unknown) for leg in plan.legs])
            if self._is_refused(plan)
            else plan
            for plan in sorted(plans, key=lambda plan: plan.log_time)
        ]

    def _is_refused(self, plan: RecordedPlan) -> bool:
        times = self._refusals.get(plan.mission_id, [])
        first = bisect_left(times, plan.log_time - _ANSWER_SECONDS)
        return first < len(times) and times[first] <= plan.log_time + _ANSWER_SECONDS

    def _understood(self, request: Any, log_time: float) -> RecordedPlan:
        mission, route = _given(request), request.legs
        metres, minutes = request.distance_m, request.required_minutes
        if route and (metres or minutes):
            raise InputError("it has legs and a need of its own")
        whole = PlannedLeg(self._values(mission), metres, 0.0 if metres else 60 * minutes)
        legs = [self._leg(leg, mission) for leg in route] or [whole]
        waits = [60 * leg.wait_minutes for leg in route]
        amounts = [minutes, *waits, *(leg.metres for leg in legs), *(leg.seconds for leg in legs)]
        if not all(0 <= amount < math.inf for amount in amounts):
            raise InputError("a distance or a time is negative or not finite")
        driven = [leg for leg in legs if leg.metres or leg.seconds or not route]
        legs = driven or [PlannedLeg(self._unknown)]
        return RecordedPlan(log_time, request.mission_id, legs, sum(waits), bool(route))

    def _leg(self, leg: Any, mission: dict[str, float]) -> PlannedLeg:
        own, metres = _given(leg), leg.distance_m + float(leg.stretch_m.sum())
        if leg.points:
            metres += length_of(np.array([(point.x, point.y) for point in leg.points]))
        may_be_misspelt = own.keys() - self._known - SIGNALS.keys()
        values = self._values(own if may_be_misspelt else mission | own)
        return PlannedLeg(values, metres, 60 * leg.required_minutes)

    def _values(self, given: dict[str, float]) -> tuple[float, ...]:
        return tuple(_sound(each, given.get(each.name, math.nan)) for each in self.features)


def _given(message: Any) -> dict[str, float]:
    given = dict(zip(message.names, message.values.tolist()))
    if not len(given) == len(message.names) == len(message.values):
        raise InputError("its names and values are not in pairs")
    return given


def _sound(feature: Feature, value: float) -> float:
    if feature.categories:
        return value if feature.word(value) else math.nan
    # A load above the model's range is more likely a slip than a record.
    is_too_heavy = feature.name == LOAD and value > feature.max
    return value if math.isfinite(value) and not is_too_heavy else math.nan
