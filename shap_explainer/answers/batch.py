"""The result of `explain_many`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .causes import Concern, Status
from .decision import FULL_AND_NEW, NOTHING, is_out_of_range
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

    @property
    def base_minutes(self) -> float:
        return self.model.base_minutes

    @property
    def contributions(self) -> dict[str, Array]:
        return dict(zip(self.model.names, self.shares))

    @property
    def status(self) -> Array:
        is_outside = is_out_of_range(self.model, [*self.columns]).any(axis=0)
        doubtful = is_outside | (self.predicted_minutes <= 0)
        explained = np.where(doubtful, Status.OUT_OF_RANGE, Status.OK)
        return np.where(np.isnan(self.predicted_minutes), Status.REJECTED, explained)

    def __len__(self) -> int:
        return len(self.predicted_minutes)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Explanation:
        if rejection := self.rejections.get(range(len(self))[index]):
            return Explanation.rejected(self.model, rejection)
        inputs, shares = self.columns[:, index].tolist(), self.shares[:, index].tolist()
        predicted = float(self.predicted_minutes[index])
        return Explanation(
            self.model, inputs, predicted, self.base_minutes, shares, "", NOTHING, FULL_AND_NEW, []
        )
