"""The result of `explain_many`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .causes import Concern, RejectionError, Status
from .explanation import Explanation
from .missions import check_id, check_required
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
        doubtful = self.predicted_minutes <= 0
        for feature, column in zip(self.model.features, self.columns, strict=True):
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
        rejection = self.rejections.get(range(len(self))[index])
        try:
            check_id(mission_id)
            check_required(required_minutes)
        except RejectionError as error:
            rejection = error.concern
        if rejection:
            return Explanation.rejected(self.model, rejection, mission_id, required_minutes)
        return Explanation(
            self.model,
            self.columns[:, index].tolist(),
            float(self.predicted_minutes[index]),
            self.base_minutes,
            self.shares[:, index].tolist(),
            required_minutes,
            mission_id,
        )
