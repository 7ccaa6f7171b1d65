"""Games, in Shapley's sense: the features are players, who share out a prediction exactly."""

from collections.abc import Sequence
from typing import Protocol

from ..arrays import Columns, Number


class Game(Protocol):
    base: float  # the value of the empty coalition
    pairs: list[tuple[int, int]]  # the features that can interact

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Sequence[Number]]:
        """The prediction, and each feature's contribution followed by each pair's interaction."""
