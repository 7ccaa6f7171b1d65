"""The result of `explain_many`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from .causes import Concern, Status, Verdict
from .decision import FULL_AND_NEW, NOTHING, Need, Pack
from .explanation import Explanation
from .spec import ModelInfo


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Many explanations as arrays with one entry a mission. Index it to get one of them."""

    model: ModelInfo
    columns: Array
    predicted_minutes: Array
    shares: Array  # a row for each feature and then, if they were asked for, for each pair
    rejections: dict[int, Concern]  # by mission
    need: Need = NOTHING  # its fields, and the pack's, are each a number or an array
    pack: Pack = FULL_AND_NEW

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

    def __len__(self) -> int:
        return len(self.predicted_minutes)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Explanation:
        """It has no advice, which takes a search of its own."""
        need, pack = one_of(self.need, self.pack, index)
        if rejection := self.rejections.get(range(len(self))[index]):
            return Explanation.rejected(self.model, rejection, "", need, pack)
        inputs, shares = self.columns[:, index].tolist(), self.shares[:, index].tolist()
        predicted = float(self.predicted_minutes[index])
        return Explanation(
            self.model, inputs, predicted, self.base_minutes, shares, "", need, pack, []
        )

    @property
    def _is_rejected(self) -> Array:
        return np.isnan(self.predicted_minutes)

    @cached_property
    @np.errstate(all="ignore")
    def _decision(self) -> Any:
        columns, predicted = [*self.columns], self.predicted_minutes
        return self.model.rules.decide(columns, predicted, self.need, self.pack)


def one_of(need: Need, pack: Pack, index: int) -> tuple[Need, Pack]:
    required, distance, charge, health = [
        values.item(index) if isinstance(values, np.ndarray) else values
        for values in (*need, pack.charge, pack.health)
    ]
    return Need(required, distance), Pack(charge, health)
