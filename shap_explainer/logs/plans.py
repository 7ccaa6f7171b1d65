"""Our own recorded requests, answers and debriefs, as samples for tracking."""

import math
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from .. import limits
from ..answers.legs import with_stretches
from ..battery.outcomes import AnswerSummary
from ..codes import Ending, Status, Verdict
from ..errors import InputError
from ..explainer import Explainer
from ..formats.decoding import decode_record, decode_request, without_spare_bytes
from ..formats.definitions import DEBRIEF, EXPLANATION
from ..rules.legs import Leg
from ..rules.requests import Rejection, mission_of
from ..sensors.odometry import ODOMETRY_ERROR
from ..sensors.series import LARGEST_READING
from ..spec.features import Feature
from ..spec.model import WAITING, ModelSpec, Planning
from ..tracking.assuming import GUESSED
from ..tracking.plan import Job
from ..tracking.samples import Asked, Closed, Rejected
from .samples import SIGNALS

LOAD = "load"
UNKNOWN = -LARGEST_READING  # stands for NaN, which the rules reject
_ANSWER_SECONDS = 5.0  # between a request and its answer, at most
_OPEN_MINUTES = 60.0  # the longest that a request with no distance or time holds
_PACE = "nominal pace"  # any speed will do, since the odometry says how far the robot has come
_BY_A_REQUEST = (Ending.REPLACED, Ending.NEXT_MISSION, Ending.OTHER_MISSION)

Recorded = tuple[float, Asked | Rejected | Closed]  # with its log time


class RecordedPlans:
    def __init__(self, features: Sequence[Feature]) -> None:
        planned = [feature for feature in features if feature.name not in SIGNALS]
        self.features = planned[: limits.FEATURES - 2]  # the stand-in has two of its own
        self._known = {feature.name for feature in features} | SIGNALS.keys()
        self._unknown = {feature.name: UNKNOWN for feature in self.features}
        self._refusals: defaultdict[str, list[float]] = defaultdict(list)  # times, by mission id

    @cached_property
    def explainer(self) -> Explainer:
        """A stand-in that takes any values, as the model that is fitted may reject a request."""
        features = *map(Feature, self._unknown), Feature(_PACE, "m/s"), Feature("slope", "%")
        # With an idle rate, a stop uses up none of a leg's minutes.
        planning = Planning(_PACE, slope="slope", idle_minutes=float(WAITING not in self._known))
        background = np.ones((1, len(features)))
        return Explainer(
            ModelSpec("replay", features, "formula", b"60", "mean", background, planning=planning)
        )

    def request_of(self, data: bytes, log_time: float, left_out: Counter[str]) -> Recorded:
        request = None
        try:
            request = decode_request(without_spare_bytes(data))
            return log_time, Asked(self._job(request))
        except InputError:
            left_out["invalid requests" if request else "requests that do not decode"] += 1
            return log_time, Rejected("", has_need=True)

    def add_answer(self, data: bytes, log_time: float) -> None:
        answer = decode_record(data, EXPLANATION)
        has_need = answer.needed_minutes > 0 or answer.required_minutes > 0
        if answer.status == Status.REJECTED or (has_need and answer.verdict != Verdict.ENOUGH):
            insort(self._refusals[answer.mission_id], log_time)

    def as_answered(self, recorded: Iterable[Recorded]) -> list[Recorded]:
        """In order. A request is approved unless a recorded answer says otherwise."""
        samples = sorted(recorded, key=itemgetter(0))
        for index, (time, sample) in enumerate(samples):
            if isinstance(sample, Asked) and (job := sample.job):
                times = self._refusals.get(job.mission_id, [])
                first = bisect_left(times, time - _ANSWER_SECONDS)
                is_approved = first == len(times) or times[first] > time + _ANSWER_SECONDS
                name = job.mission_id or f"request {index}"  # so that it can be closed alone
                samples[index] = time, Asked(job._replace(mission_id=name, is_approved=is_approved))
        return samples

    def _job(self, request: Any) -> Job:
        metres, minutes = request.distance_m, request.required_minutes
        if (request.legs and (metres or minutes)) or not 0 <= minutes < math.inf:
            raise InputError("it has a need beside its legs, or minutes that cannot be")
        # Minutes beside a distance may be spent anywhere, also after unloading.
        whole = Leg(distance_m=metres, required_minutes=0.0 if metres else minutes or _OPEN_MINUTES)
        guessed = {name: UNKNOWN for name in self._unknown if GUESSED + name in request.names}
        outward = request.legs[:-1] if request.return_home else request.legs
        own = [self._leg(leg, guessed) for leg in outward or request.legs]
        legs = with_stretches(self.explainer.info, own or [whole])
        given = self._unknown | self._given(request) | guessed | {_PACE: 1.0, "slope": 0.0}
        asked = request.mission_id, [*given], [*given.values()], legs, bool(request.legs)
        return Job(*asked, AnswerSummary(answer_health=1.0), is_approved=True)

    def _leg(self, leg: Any, guessed: dict[str, float]) -> Leg:
        may_be_misspelt = {*leg.names} - self._known
        own = (self._unknown if may_be_misspelt else {}) | self._given(leg) | guessed
        amounts = leg.distance_m, leg.required_minutes, leg.wait_minutes
        stretches = leg.stretch_m.tolist(), leg.stretch_slopes.tolist()
        return Leg("", [*own], [*own.values()], *amounts, leg.points, *stretches)

    def _given(self, message: Any) -> dict[str, float]:
        given = mission_of(self.explainer.info.rules, message.names, message.values.tolist())
        if isinstance(given, Rejection):
            raise InputError("its names and values are not in pairs")
        return {f.name: _sound(f, given[f.name]) for f in self.features if f.name in given}


def early_end(data: bytes, log_time: float) -> list[Recorded]:
    """A debrief, if it shows an end that neither the requests nor the odometry do."""
    debrief = decode_record(data, DEBRIEF)
    if debrief.ending in _BY_A_REQUEST or debrief.covered >= 1 - ODOMETRY_ERROR:
        return []
    return [(log_time, Closed(debrief.mission_id or None, Ending.CANCELLED))]


def _sound(feature: Feature, value: float) -> float:
    if feature.categories:
        return value if feature.word(value) else UNKNOWN
    # A load above the model's range is more likely a slip than a record.
    is_too_heavy = feature.name == LOAD and value > feature.max
    return value if math.isfinite(value) and not is_too_heavy else UNKNOWN
