"""Games that are solved by writing down the value of every coalition."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from ..arrays import Array, Columns, Number, batches
from . import shapley

_GAINS_AT_ONCE = 2**20


class CoalitionGame(ABC):
    base: float

    def __init__(self, players: Iterable[int]) -> None:
        self.players = sorted(players)
        self.pairs = list(combinations(self.players, 2))

    @abstractmethod
    def values(self, columns: Columns) -> Array:
        """v(S), with shape (coalitions,) for one mission or (missions, coalitions) for many."""

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        """The full coalition's value, and the shares of `players` and then of `pairs`."""
        if isinstance(columns, list):
            return self._share(self.values(columns), with_pairs)
        size = _GAINS_AT_ONCE // (len(self.players) << len(self.players))
        parts = [
            self._share(self.values(columns[:, missions]), with_pairs)
            for missions in batches(columns.shape[1], size)
        ]
        return np.hstack([full for full, _ in parts]), np.hstack([shares for _, shares in parts])

    @staticmethod
    def _share(values: Array, with_pairs: bool) -> tuple[Number, Array]:
        shares = shapley.contributions(values)
        if with_pairs:
            shares = np.concatenate([shares, shapley.interactions(values)], axis=-1)
        return values.T[-1].copy(), shares.T
