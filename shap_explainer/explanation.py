"""The one result type of the library, the node, the command line and the audit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TypeVar

from .causes import Cause, Concern
from .errors import printable
from .spec import COMPARED_WITH, Feature, ModelSpec

SUMMARY_LENGTH = 128  # `ros2 topic echo` cuts longer strings
Interactions = dict[tuple[str, str], float]
Key = TypeVar("Key")


class Status(IntEnum):
    OK = 0
    OUT_OF_RANGE = 1
    REJECTED = 2


class Verdict(IntEnum):
    UNKNOWN = 0
    ENOUGH = 1
    MARGINAL = 2
    SHORT = 3


@dataclass(eq=False, repr=False)
class Explanation:
    """Why a mission got its prediction: base plus contributions equals the prediction."""

    spec: ModelSpec
    mission_id: str
    required_minutes: float
    values: dict[str, float]  # in the model's order
    predicted_minutes: float
    base_minutes: float
    contributions: dict[str, float]  # largest effect first
    find_interactions: Callable[[], Interactions]
    rejection: Concern | None = None

    def __post_init__(self) -> None:
        self.outside: list[Feature] = [
            feature
            for feature, value in zip(self.spec.features, self.values.values())
            if not feature.min <= value <= feature.max
        ]
        if self.rejection:
            self.status = Status.REJECTED
        elif self.outside or self.predicted_minutes <= 0:
            self.status = Status.OUT_OF_RANGE
        else:
            self.status = Status.OK

    @classmethod
    def rejected(
        cls, spec: ModelSpec, why: Concern, mission_id: str = "", required_minutes: float = 0.0
    ) -> "Explanation":
        return cls(spec, mission_id, required_minutes, {}, math.nan, math.nan, {}, dict, why)

    def __repr__(self) -> str:
        return f"<Explanation {self.summary}>"

    @cached_property
    def interactions(self) -> Interactions:
        """Each pair's whole effect, largest first. It is already inside the contributions."""
        return self.find_interactions()

    @property
    def method(self) -> str:
        return self.spec.method

    @property
    def model_id(self) -> str:
        return self.spec.model_id

    @property
    def low_minutes(self) -> float:
        return self.predicted_minutes - self.spec.margin_minutes

    @property
    def high_minutes(self) -> float:
        return self.predicted_minutes + self.spec.margin_minutes

    @property
    def verdict(self) -> Verdict:
        if self.rejection or not self.required_minutes:
            return Verdict.UNKNOWN
        if self.predicted_minutes < self.required_minutes:
            return Verdict.SHORT
        if self.status is Status.OUT_OF_RANGE:
            return Verdict.UNKNOWN
        return Verdict.MARGINAL if self.low_minutes < self.required_minutes else Verdict.ENOUGH

    @property
    def causes(self) -> tuple[Cause, ...]:
        if self.rejection:
            return (self.rejection.cause,)
        outside, is_empty = bool(self.outside), self.predicted_minutes <= 0
        return (Cause.VALUE_OUT_OF_RANGE,) * outside + (Cause.NO_MINUTES,) * is_empty

    @property
    def reason(self) -> str:
        """Why the status is not OK, in full."""
        if self.status is not Status.OUT_OF_RANGE:
            return self.rejection.text if self.rejection else ""
        causes = [
            f"{f.name} {f.show(self.values[f.name])} is outside {f.range}" for f in self.outside
        ]
        if self.predicted_minutes <= 0:
            causes.append("the prediction is zero or less")
        return "; ".join(causes)

    @property
    def summary(self) -> str:
        """One line: any warning, the verdict, the minutes and their base, the largest causes."""
        if self.rejection:
            return printable(f"REJECTED: {self.rejection.text}", SUMMARY_LENGTH)
        line = self._warning()
        if verdict := self.verdict:
            line += f"{verdict.name} for {minutes(self.required_minutes)}; "
        line += (
            f"{minutes(self.predicted_minutes)} min vs {minutes(self.base_minutes)}"
            f" ({COMPARED_WITH[self.spec.method]})"
        )
        separator = ": "
        for name, effect in self.contributions.items():
            cause = f"{separator}{_short(name)} {minutes(effect, '+')}"
            if not effect or len(line) + len(cause) > SUMMARY_LENGTH:
                break
            line += cause
            separator = ", "
        return line[:SUMMARY_LENGTH]

    def _warning(self) -> str:
        if self.outside:
            others = f" (+{len(self.outside) - 1} more)" if len(self.outside) > 1 else ""
            return f"{_short(self.outside[0].name)}{others} out of range; "
        return "prediction out of range; " if self.predicted_minutes <= 0 else ""


def minutes(value: float, sign: str = "") -> str:
    """Minutes for reading: one decimal, or two below one minute."""
    size = abs(value)
    return format(value, sign + (".1f" if 1 <= size < 1e6 else ".2f" if size < 1 else ".2g"))


def largest_first(keys: Sequence[Key], effects: Sequence[float]) -> dict[Key, float]:
    return dict(sorted(zip(keys, effects), key=lambda item: -abs(item[1])))


def _short(name: str) -> str:
    return name if len(name) <= 32 else name[:29] + "..."
