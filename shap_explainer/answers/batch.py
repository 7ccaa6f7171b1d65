"""The result of `explain_many`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..codes import Concern, Status, Verdict
from ..rules.verdict import BatteryEstimate, Need
from .decision import FULL_AND_NEW, NOTHING
from .estimate import for_mission
from .explanation import Explanation
from .model_info import ModelInfo


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Many explanations as arrays with one entry a mission. Index it to get one of them."""

    model: ModelInfo
    columns: Array
    predicted_minutes: Array
    shares: Array  # a row for each feature and then, if they were asked for, for each pair
    rejections: dict[int, Concern]  # by mission
    need: Need = NOTHING  # its fields, and the estimate's, are each a number or an array
    estimate: BatteryEstimate = FULL_AND_NEW

    @property
    def base_minutes(self) -> float:
        return self.model.base_minutes

    @property
    def contributions(self) -> dict[str, Array]:
        return dict(zip(self.model.names, self.shares))

    @cached_property
    def status(self) -> Array:
        return np.where(self._is_rejected, Status.REJECTED, self._decision.status)

    @property
    def verdict(self) -> Array:
        return np.where(self._is_rejected, Verdict.UNKNOWN, self._decision.verdict)

    @property
    def available_minutes(self) -> Array:
        return self._decision.available_minutes

    @property
    def safe_minutes(self) -> Array:
        return self._decision.safe_minutes

    @property
    def needed_minutes(self) -> Array:
        return np.where(self._is_rejected, np.nan, self._decision.needed_minutes)

    @property
    def cut_out(self) -> Array:
        return np.where(self._is_rejected, np.nan, self.whole_estimate.cut_out)

    def __len__(self) -> int:
        return len(self.predicted_minutes)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Explanation:
        """It has no advice, which takes a search of its own."""
        need, estimate = one_of(self.need, self.estimate, index)
        if rejection := self.rejections.get(range(len(self))[index]):
            return Explanation.rejected(self.model, rejection, "", need, estimate)
        inputs, shares = self.columns[:, index].tolist(), self.shares[:, index].tolist()
        predicted = float(self.predicted_minutes[index])
        return Explanation(
            self.model, inputs, predicted, self.base_minutes, shares, "", need, estimate, []
        )

    @property
    def _is_rejected(self) -> Array:
        return np.isnan(self.predicted_minutes)

    @cached_property
    @np.errstate(all="ignore")
    def whole_estimate(self) -> BatteryEstimate:
        columns, predicted = [*self.columns], self.predicted_minutes
        return for_mission(self.model, self.estimate, columns, predicted, self.need)

    @cached_property
    @np.errstate(all="ignore")
    def _decision(self) -> Any:
        columns, predicted = [*self.columns], self.predicted_minutes
        return self.model.rules.decide(columns, predicted, self.need, self.whole_estimate)


def one_of(need: Need, estimate: BatteryEstimate, index: int) -> tuple[Need, BatteryEstimate]:
    required, distance, charge, health = [
        values.item(index) if isinstance(values, np.ndarray) else values
        for values in (*need, estimate.charge, estimate.health)
    ]
    return Need(required, distance), BatteryEstimate(charge, health)
