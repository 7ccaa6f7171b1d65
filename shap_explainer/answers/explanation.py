"""The one result type of the library, the node, the command line and the audit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from .. import limits
from . import wording
from .causes import Cause, Concern, Status, Verdict
from .spec import Feature, ModelInfo

Key = TypeVar("Key")


@dataclass(repr=False)
class Explanation:
    """Why a mission got its prediction: base plus contributions equals the prediction."""

    model: ModelInfo
    inputs: Sequence[float]  # in the model's order
    predicted_minutes: float
    base_minutes: float
    shares: Sequence[float]  # for each feature and then, if they were asked for, for each pair
    required_minutes: float = 0.0
    mission_id: str = ""
    doubts: Sequence[Concern] = ()  # about the robot; the model has its own
    rejection: Concern | None = None

    @classmethod
    def rejected(
        cls, model: ModelInfo, why: Concern, mission_id: str = "", required_minutes: float = 0.0
    ) -> "Explanation":
        mission_id = mission_id[: limits.MISSION_ID_LENGTH]
        return cls(model, (), math.nan, math.nan, (), required_minutes, mission_id, rejection=why)

    def __repr__(self) -> str:
        return f"<Explanation {self.summary}>"

    @cached_property
    def values(self) -> dict[str, float]:
        return dict(zip(self.model.names, self.inputs))

    @cached_property
    def contributions(self) -> dict[str, float]:
        """Largest effect first."""
        return _largest_first(zip(self.model.names, self.shares))

    @cached_property
    def interactions(self) -> dict[tuple[str, str], float]:
        """Each pair's whole effect, largest first. It is already inside the contributions."""
        effects = zip(self.model.pairs, self.shares[len(self.inputs) :])
        return _largest_first([(pair, effect) for pair, effect in effects if effect])

    @property
    def method(self) -> str:
        return self.model.method

    @property
    def model_id(self) -> str:
        return self.model.model_id

    @property
    def low_minutes(self) -> float:
        return self.predicted_minutes - self.model.margin(self.predicted_minutes)

    @property
    def high_minutes(self) -> float:
        return self.predicted_minutes + self.model.margin(self.predicted_minutes)

    @cached_property
    def outside(self) -> list[Feature]:
        """The features whose values are out of range."""
        return [
            feature
            for feature, value in zip(self.model.features, self.inputs)
            if not feature.min <= value <= feature.max
        ]

    @cached_property
    def concerns(self) -> list[Concern]:
        """All that keeps this from being a plainly good answer."""
        if self.rejection:
            return [self.rejection]
        found = [wording.out_of_range(f, self.values[f.name]) for f in self.outside]
        if self.predicted_minutes <= 0:
            found.append(wording.NO_MINUTES)
        return [*found, *self.doubts, *self.model.doubts]

    @property
    def causes(self) -> list[Cause]:
        return sorted({concern.cause for concern in self.concerns})

    @property
    def status(self) -> Status:
        if self.rejection:
            return Status.REJECTED
        return Status.OUT_OF_RANGE if self.outside or self.predicted_minutes <= 0 else Status.OK

    @property
    def verdict(self) -> Verdict:
        if self.rejection or not self.required_minutes:
            return Verdict.UNKNOWN
        if self.predicted_minutes < self.required_minutes:
            return Verdict.SHORT
        if self.concerns:
            return Verdict.UNKNOWN
        return Verdict.MARGINAL if self.low_minutes < self.required_minutes else Verdict.ENOUGH

    @property
    def reason(self) -> str:
        return "; ".join([concern.text for concern in self.concerns])

    @property
    def summary(self) -> str:
        """One line: any warning, the verdict, the minutes and their base, the largest causes."""
        if self.rejection:
            return wording.rejected(self.rejection)
        lead = wording.warning(self.outside, self.concerns)
        lead += wording.verdict(self.verdict, self.required_minutes, self.causes)
        lead += wording.prediction(self.predicted_minutes, self.base_minutes, self.method)
        return wording.with_largest_effects(lead, self.contributions)


def _largest_first(effects: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    return dict(sorted(effects, key=lambda item: -abs(item[1])))
