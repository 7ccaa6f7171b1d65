"""The missions that a model is trusted with: its features' ranges, less the region's limits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..models.formula.parser import in_quotes, spelled
from ..rules.verdict import Rules
from ..spec.features import Feature
from ..spec.model import ModelSpec
from ..spec.region import Limit
from .missions import Missions
from .ranges import probes
from .region import region_of
from .terms import number, signed


@dataclass(frozen=True)
class Cover:
    features: tuple[Feature, ...]
    region: tuple[Limit, ...]

    @classmethod
    def of(cls, missions: Missions) -> "Cover":
        """A category that no mission had keeps its code, and is ruled out."""
        absent = [
            Limit.never(((feature.name, float(code)),))
            for feature, column in zip(missions.features, missions.columns)
            for code in np.setdiff1d(range(len(feature.categories)), column)
        ]
        return cls(missions.ranged, (*absent, *region_of(missions.features, missions.columns)))

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    def contains(self, columns: Array) -> Array:
        is_outside, _ = self._rules.range_causes([*columns], 1.0)
        return ~np.any([*is_outside, *self._rules.past_limits([*columns])], axis=0)

    def probes(self, known: Array) -> Array:
        """Points all over the cover. The missions `known` show the flags, and bound open ranges."""
        points = np.hstack([probes(self.features, known, edges) for edges in (False, True)])
        return np.asarray(points[:, self.contains(points)])

    def widened_to(self, new: "Cover", missions: Missions, trusted: Array) -> "Cover":
        """This cover with each bound moved that a mission passed. `trusted` are its probes."""
        features = tuple(
            replace(
                old,
                min=fresh.min if column.min() < old.min else old.min,
                max=fresh.max if column.max() > old.max else old.max,
            )
            for old, fresh, column in zip(self.features, new.features, missions.columns)
        )
        whole = Cover(features, tuple(self._moved_limits(missions)))
        if self.contains(missions.columns).all():
            return whole
        # Wider ranges have corners that neither these missions nor the earlier model know.
        known = np.hstack([missions.columns, trusted])
        left = whole.probes(known)
        for limit in region_of(features, known):
            if not (is_left := Cover(features, (limit,)).contains(left)).all():
                whole, left = Cover(features, (*whole.region, limit)), left[:, is_left]
        return whole

    def condition(self, whole: "Cover") -> str:
        """A formula that says which missions of `whole` it contains. Empty for all of them."""
        tests = []
        for own, wider in zip(self.features, whole.features):
            low = f"{number(own.min)} <= " if own.min > wider.min else ""
            high = f" <= {number(own.max)}" if own.max < wider.max else ""
            if low or high:
                tests.append(low + spelled(own.name) + high)
        limits = [limit for limit in self.region if limit not in whole.region]
        return " and ".join(tests + [f"not ({self._is_past(limit)})" for limit in limits])

    def lacks(self, whole: "Cover") -> list[str]:
        """What `whole` has beyond this cover, in words."""
        found = []
        for own, wider in zip(self.features, whole.features):
            ends = (wider.min, own.min), (own.max, wider.max)
            if parts := [replace(own, min=a, max=b).range for a, b in ends if a < b]:
                found.append(f"{own.name} from {' and from '.join(parts)}")
        for limit in (limit for limit in self.region if limit not in whole.region):
            words = limit.show(self.by_name)
            found.append(
                f"missions past {words}" if limit.weights else words.removeprefix("never ")
            )
        return found

    @cached_property
    def _rules(self) -> Rules:
        row = np.zeros((1, len(self.features)))
        return Rules(ModelSpec("", self.features, "", b"", "marginal", row, region=self.region))

    def _moved_limits(self, missions: Missions) -> Iterator[Limit]:
        columns = dict(zip(missions.names, missions.columns))
        for limit, is_past in zip(self.region, self._rules.past_limits([*missions.columns])):
            if not np.any(is_past):
                yield limit
            elif limit.weights:
                sums = np.sum([w * columns[name][is_past] for name, w in limit.weights], axis=0)
                step = 10.0 ** math.floor(math.log10(sums.max() - limit.max) - 1)
                yield limit._replace(max=float(f"{(sums.max() // step + 2) * step:.15g}"))

    def _is_past(self, limit: Limit) -> str:
        def value(name: str, x: float) -> str:
            return in_quotes(word) if (word := self.by_name[name].word(x)) else number(x)

        tests = [f"{spelled(name)} == {value(name, x)}" for name, x in limit.when]
        if limit.weights:
            total = " ".join(f"{signed(w)} * {spelled(name)}" for name, w in limit.weights)
            tests.append(f"{total.removeprefix('+ ')} > {number(limit.max)}")
        return " and ".join(tests)
