"""The result of `explain_many`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array
from .explanation import Explanation, Status

if TYPE_CHECKING:
    from .explainer import Explainer


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Many explanations as arrays with one entry a mission. Index it to get one of them."""

    explainer: "Explainer"
    columns: Array
    predicted_minutes: Array
    shares: Array  # a row for each feature and then, if they were asked for, for each pair

    @property
    def base_minutes(self) -> float:
        return self.explainer.base_minutes

    @property
    def contributions(self) -> dict[str, Array]:
        return dict(zip(self.explainer.spec.names, self.shares))

    @property
    def status(self) -> Array:
        doubtful = self.predicted_minutes <= 0
        for feature, column in zip(self.explainer.spec.features, self.columns, strict=True):
            doubtful |= (column < feature.min) | (column > feature.max)
        explained = np.where(doubtful, Status.OUT_OF_RANGE, Status.OK)
        return np.where(np.isnan(self.predicted_minutes), Status.REJECTED, explained)

    def __len__(self) -> int:
        return len(self.predicted_minutes)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self.row, range(len(self)))

    def __getitem__(self, index: int) -> Explanation:
        return self.row(index)

    def row(self, index: int, required_minutes: float = 0.0, mission_id: str = "") -> Explanation:
        explainer = self.explainer
        values, predicted = self.columns[:, index].tolist(), float(self.predicted_minutes[index])
        if math.isnan(predicted) or not 0 <= required_minutes < math.inf:
            return explainer.answer(explainer.spec.names, values, required_minutes, mission_id)
        shares = self.shares[:, index].tolist()
        return explainer.assemble(values, predicted, shares, required_minutes, mission_id)
