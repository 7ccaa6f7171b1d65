"""The limits that keep a model from being trusted with combinations that no mission had."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..errors import InputError, quoted, suggestion
from .features import Feature

Terms = tuple[tuple[str, float], ...]  # a number for each of some features


class Limit(NamedTuple):
    """The weighted sum is at most `max`, for the missions that have all the values of `when`."""

    weights: Terms
    max: float
    when: Terms = ()

    @classmethod
    def never(cls, when: Terms) -> "Limit":
        """No mission with these values is trusted, since an empty sum is 0."""
        return cls((), -1.0, when)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.weights + self.when)

    def check(self, features: Mapping[str, Feature]) -> None:
        if not self.names:
            raise InputError("a limit names no feature; give it `weights` and `max`, or `when`")
        for name in self.names:
            if name not in features:
                raise InputError(f"{quoted(name)} is not a feature; {suggestion(name, features)}")
            if self.names.count(name) > 1:
                raise InputError(f"{quoted(name)} is in one limit twice; remove one")
        for name, _ in self.weights:
            if features[name].categories:
                raise InputError(f"{quoted(name)} has categories; name one of them under `when`")
        if not all(map(math.isfinite, [self.max, *dict(self.weights + self.when).values()])):
            raise InputError("a number is not finite; remove its limit")

    def show(self, features: Mapping[str, Feature]) -> str:
        when = " and ".join(f"{name} is {features[name].show(x)}" for name, x in self.when)
        if not self.weights:
            return f"never when {when}"
        sign = math.copysign(1, self.weights[0][1])
        terms = [
            ("- " if sign * weight < 0 else "+ ")
            + (name if abs(weight) == 1 else f"{abs(weight):g}*{name}")
            for name, weight in self.weights
        ]
        total = " ".join(terms).removeprefix("+ ")
        bound = f"{'<=' if sign > 0 else '>='} {sign * self.max + 0.0:.10g}"
        return f"{total} {bound}" + (f" when {when}" if when else "")
