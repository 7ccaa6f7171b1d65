"""Joins a request with what the robot knows of itself, and has it explained."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..answers.explanation import Explanation
from ..answers.legs import with_stretches
from ..answers.missions import as_number
from ..answers.model_info import ModelInfo
from ..battery.wear import Wear
from ..codes import Cause, Concern, RejectionError
from ..errors import InputError, located, quoted, suggestion
from ..explainer import Explainer
from ..rules.legs import Leg
from ..rules.requests import NOT_GIVEN
from ..rules.verdict import BatteryEstimate, Need
from ..spec.model import Unplanned
from ..tracking.plan import Job
from .battery import Battery
from .link import Request
from .readings import BatteryReading, Sensor

_UNDECODABLE = Concern(
    Cause.UNREADABLE, "the request cannot be decoded; build its sender against these messages"
)
_NO_MODEL_CHOSEN = Concern(
    Cause.EXAMPLE_MODEL,
    "no model was chosen, so this is the example and not this robot's battery; set config",
)


FindHome = Callable[[Job], Leg | None]


class Underway(NamedTuple):
    """What the running mission has shown, which holds for any request."""

    drain: float
    doubts: tuple[Concern, ...]  # about the gauge
    unplanned: Unplanned | None = None  # as finished missions have shown


class Decider:
    def __init__(
        self,
        explainer: Explainer,
        is_chosen: bool,
        battery: Battery,
        sensors: Mapping[str, Sensor],
        assumed: Mapping[str, float | str] = {},
    ) -> None:
        """`is_chosen` is false for the example model, when nobody asked for it."""
        self.explainer, self.is_chosen = explainer, is_chosen
        self.doubts = () if is_chosen else (_NO_MODEL_CHOSEN,)
        self.battery = battery
        self.sensors = {name: sensors[name] for name in explainer.spec.names if name in sensors}
        self.assumed = assumed_values(explainer.info, assumed)

    def given(self) -> dict[int, float]:
        """By the feature's place: the sensors' values, and else those that the user assumes."""
        names = self.explainer.info.names
        values = {names.index(name): sensor.value() for name, sensor in self.sensors.items()}
        return self.assumed | {at: v for at, v in values.items() if not isinstance(v, str)}

    def decide(
        self,
        request: Request | None,
        battery: BatteryReading,
        wear: Wear,
        refusal: Concern | None = None,
        underway: Underway | None = None,
        find_home: FindHome = lambda _: None,
    ) -> tuple[Request | None, Explanation]:
        """The request with sensor readings filled in, and its answer.

        `request` is None if it could not be decoded. A `refusal` rejects it for that reason.
        """
        info = self.explainer.info
        if request is None:
            why = refusal or _UNDECODABLE
            return None, Explanation.rejected(
                info, why, estimate=self._estimate(NOT_GIVEN, battery, wear)
            )
        need = Need(request.required_minutes, request.distance_m)
        estimate = self._estimate(request.charge, battery, wear)
        if underway:
            is_gauged = request.charge == NOT_GIVEN and battery.source != "assumed"
            if is_gauged:
                estimate = estimate._replace(doubts=estimate.doubts + underway.doubts)
            estimate = estimate.draining(underway.drain)._replace(unplanned=underway.unplanned)
        try:
            if refusal:
                raise RejectionError(*refusal)
            request, missing = self.understand(request, find_home)
        except RejectionError as error:
            why = error.concern
            return request, Explanation.rejected(info, why, request.mission_id, need, estimate)
        need = Need(request.required_minutes, request.distance_m)
        result = self.explainer.answer(
            request.names, request.values, need, request.mission_id, estimate, request.legs
        )
        if missing and result.rejection and result.rejection.cause is Cause.FEATURE_MISSING:
            why = Concern(
                Cause.NO_READING, f"{'; '.join(missing)}; check the sensor, or send the value"
            )
            result = replace(result, rejection=why)
        return request, result

    def understand(self, request: Request, find_home: FindHome) -> tuple[Request, list[str]]:
        """As the rules take it, and why a sensor's value is missing. Raises `RejectionError`."""
        if request.legs:
            legs = with_stretches(self.explainer.info, request.legs)
            request = replace(request, legs=legs, paths=request.paths or request.legs)
        request, missing = self._with_readings(request) if self.sensors else (request, [])
        return _with_way_home(request, find_home) if request.return_home else request, missing

    def estimate(self, battery: BatteryReading, wear: Wear) -> BatteryEstimate:
        estimate = wear.estimate(battery.charge, self.doubts + battery.doubts)
        return estimate._replace(pack=battery.pack)

    def _estimate(self, own_charge: float, battery: BatteryReading, wear: Wear) -> BatteryEstimate:
        if own_charge == NOT_GIVEN:
            return self.estimate(battery, wear)
        pack = battery.pack and replace(battery.pack, gauge_excess=0.0)  # it is a gauge's reading
        return wear.estimate(own_charge, self.doubts + battery.faults)._replace(pack=pack)

    def _with_readings(self, request: Request) -> tuple[Request, list[str]]:
        """The request with sensor values added, and why each missing one could not be."""
        if len(request.names) != len(request.values):
            return request, []
        readings = {
            n: sensor.value() for n, sensor in self.sensors.items() if n not in request.names
        }
        taken = {name: value for name, value in readings.items() if not isinstance(value, str)}
        filled = replace(
            request, names=[*request.names, *taken], values=[*request.values, *taken.values()]
        )
        return filled, [
            f"no {name}, as {why}" for name, why in readings.items() if name not in taken
        ]


def assumed_values(model: ModelInfo, assumed: Mapping[str, float | str]) -> dict[int, float]:
    """By the feature's place. Raises `InputError` for one that the model cannot take."""
    found = {}
    for name, given in assumed.items():
        with located(f"assume.{name}"):
            if not (feature := model.by_name.get(name)):
                raise InputError(f"it is not a feature; {suggestion(name, model.names)}")
            value = feature.code(given) if feature.categories else as_number(given)
            if not (math.isfinite(value) and feature.min <= value <= feature.max):
                raise InputError(f"{quoted(str(given))} is not in its range; give {feature.range}")
        found[model.names.index(name)] = value
    return found


def _with_way_home(request: Request, find_home: FindHome) -> Request:
    """A request with no need is for the way home alone. A bad one is left to be rejected."""
    job = Job.unanswered(replace(request, return_home=False))
    legs = job.legs if request.legs or request.distance_m or request.required_minutes else []
    home = find_home(job if legs else job._replace(legs=[Leg(wait_minutes=1.0)]))
    if not request.legs:
        request = replace(request, distance_m=0.0, required_minutes=0.0)
    return replace(request, legs=[*legs, home] if home else job.legs)
