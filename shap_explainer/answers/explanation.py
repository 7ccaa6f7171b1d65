"""The one result type of the library, the node, the command line and the audit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ..codes import Cause, Concern, Status, Verdict
from ..rules.requests import MISSION_ID_LENGTH
from ..rules.route import ExplainedRoute, LegResult
from ..rules.verdict import (
    BatteryEstimate,
    Need,
    charge_at_end,
    reach_m,
    spare_charge,
)
from . import wording
from .decision import FULL_AND_NEW, NOTHING, Decision, decide, decide_route
from .estimate import for_mission, for_route
from .model_info import ModelInfo

Key = TypeVar("Key")


@dataclass(frozen=True)
class Advice:
    """One change that alone makes the verdict ENOUGH."""

    name: str  # a feature, or "charge"
    value: float
    unit: str
    text: str
    bound: int = 0  # on a route, each leg's value is raised (1) or lowered (-1) to it, or set (0)
    minutes: float = math.nan  # on the charger, for the charge


@dataclass(repr=False)
class Explanation:
    """Why a mission got its prediction, and what that means for the robot's battery.

    The fields are plain data, and all else follows from them.
    """

    model: ModelInfo
    inputs: Sequence[float]  # in the model's order
    predicted_minutes: float
    base_minutes: float
    shares: Sequence[float]  # for each feature and then, if they were asked for, for each pair
    mission_id: str
    need: Need
    estimate: BatteryEstimate
    advice: list[Advice]
    rejection: Concern | None = None
    route: ExplainedRoute | None = None  # `inputs` and `shares` are then the means over it

    @classmethod
    def rejected(
        cls,
        model: ModelInfo,
        why: Concern,
        mission_id: str = "",
        need: Need = NOTHING,
        estimate: BatteryEstimate = FULL_AND_NEW,
    ) -> "Explanation":
        mission_id = mission_id[:MISSION_ID_LENGTH]
        return cls(model, (), math.nan, math.nan, (), mission_id, need, estimate, [], why)

    def __repr__(self) -> str:
        return f"<Explanation {self.summary}>"

    @cached_property
    def contributions(self) -> dict[str, float]:
        """Largest effect first. With the base, they add up to the prediction."""
        effects = dict(zip(self.model.names, self.shares))
        if self.route:
            effects |= {name: effect for name, (_, effect) in self._stops.items()}
        return _largest_first(effects.items())

    @cached_property
    def interactions(self) -> dict[tuple[str, str], float]:
        """Each pair's whole effect, largest first. It is already inside the contributions."""
        effects = zip(self.model.pairs, self.shares[len(self.inputs) :])
        return _largest_first([(pair, effect) for pair, effect in effects if effect])

    @cached_property
    def whole_estimate(self) -> BatteryEstimate:
        """With what follows from the mission itself."""
        model, estimate, route = self.model, self.estimate, self.route
        if route:
            estimate = estimate._replace(route_margin=float(route.added_margin(estimate.health)))
            return for_route(model, estimate, route)
        if self.rejection:
            return estimate
        return for_mission(model, estimate, self.inputs, self.predicted_minutes, self.need)

    @cached_property
    def decision(self) -> Decision:
        if self.rejection:
            return Decision(Status.REJECTED, Verdict.UNKNOWN, (), (self.rejection,))
        if self.route:
            return decide_route(self.model, self.route, self.whole_estimate)
        predicted, estimate = self.predicted_minutes, self.whole_estimate
        return decide(self.model, self.inputs, predicted, self.need, estimate)

    @property
    def battery(self) -> dict[str, float]:
        """What health, charge, reserve and cut-out add, from the predicted to the available."""
        if self.rejection:
            return {}
        steps = self.model.rules.battery_steps(self.predicted_minutes, self.whole_estimate)
        return {name: minutes for name, (_, minutes) in steps.items()}

    @property
    def values(self) -> dict[str, float]:
        values = dict(zip(self.model.names, self.inputs))
        return values | {name: minutes for name, (minutes, _) in self._stops.items()}

    @cached_property
    def legs(self) -> list[LegResult]:
        return self.route.legs(self.estimate) if self.route else []

    @property
    def charge_at_end(self) -> float:
        return (
            charge_at_end(self.predicted_minutes, self.needed_minutes, self.estimate)
            if self.inputs
            else math.nan
        )

    @property
    def reach_m(self) -> float:
        metres = self.route.metres if self.route else self.distance_m
        return reach_m(self.safe_minutes, self.needed_minutes, metres)

    @property
    def spare_charge(self) -> float:
        """What is safely left above the reserve at the end. 0 unless the verdict is ENOUGH."""
        minutes = self.safe_minutes, self.needed_minutes, self.margin_minutes
        is_enough = self.verdict is Verdict.ENOUGH
        return spare_charge(self.predicted_minutes, *minutes, self.estimate) if is_enough else 0.0

    @cached_property
    def runs_out(self) -> tuple[int, float] | None:
        """For a SHORT route: the leg, from 0, on which only the reserve is left, and the metres."""
        is_short = self.route and self.verdict is Verdict.SHORT
        return self.route.runs_out(self.whole_estimate) if self.route and is_short else None

    @property
    def words(self) -> dict[str, str]:
        """The category of each feature that has them. `values` holds its code."""
        features = self.model.categorical if self.inputs else {}
        return {feature.name: feature.word(self.inputs[i]) for i, feature in features.items()}

    @property
    def mission(self) -> dict[str, float | str]:
        """As `explain` takes it, with words for categories."""
        return {**self.values, **self.words}

    @property
    def method(self) -> str:
        return self.model.method

    @property
    def model_id(self) -> str:
        return self.model.model_id

    @property
    def required_minutes(self) -> float:
        return self.need.required_minutes

    @property
    def distance_m(self) -> float:
        return self.need.distance_m

    @property
    def charge(self) -> float:
        return self.estimate.charge

    @property
    def health(self) -> float:
        return self.estimate.health

    @property
    def cut_out(self) -> float:
        return self.whole_estimate.cut_out

    @property
    def low_minutes(self) -> float:
        return self.predicted_minutes - self.model.rules.model_margin(self.predicted_minutes)

    @property
    def high_minutes(self) -> float:
        return self.predicted_minutes + self.model.rules.model_margin(self.predicted_minutes)

    @property
    def margin_minutes(self) -> float:
        return self.model.rules.margin_minutes(
            self.predicted_minutes, self.needed_minutes, self.whole_estimate
        )

    @property
    def available_minutes(self) -> float:
        return self.decision.available_minutes

    @property
    def safe_minutes(self) -> float:
        return self.decision.safe_minutes

    @property
    def needed_minutes(self) -> float:
        return self.decision.needed_minutes

    @property
    def status(self) -> Status:
        return self.decision.status

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def causes(self) -> list[Cause]:
        return sorted({concern.cause for concern in self.decision.concerns})

    @property
    def reason(self) -> str:
        return "; ".join([concern.text for concern in self.decision.concerns])

    @property
    def summary(self) -> str:
        """One line: the verdict, the minutes, the first advice, and the largest effects."""
        if self.rejection:
            return wording.rejected(self.rejection)
        _, verdict, outside, concerns, available, _, needed = self.decision
        line = wording.lead(verdict, needed, outside, concerns)
        if self.route and self.runs_out:
            leg, metres = self.runs_out
            label = wording.leg_label(leg, self.route.route.legs[leg].name)
            line += f"{wording.runs_out(label, metres, self.model.planning.reserve)}; "
        elif self.advice or available < self.predicted_minutes:
            line += f"{wording.minutes(available)} min available; "
        if self.advice:
            line += f"{self.advice[0].text}; "
        line += wording.prediction(self.predicted_minutes, self.base_minutes, self.model.method)
        return wording.with_largest_effects(line, self.contributions)

    @cached_property
    def _stops(self) -> dict[str, tuple[float, float]]:
        return self.route.stops() if self.route else {}


def _largest_first(effects: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    return dict(sorted(effects, key=lambda item: -abs(item[1])))
