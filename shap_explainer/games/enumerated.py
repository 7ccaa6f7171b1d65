"""Any model at all: evaluate it for every coalition and every background row."""

from collections.abc import Callable, Iterable

import numpy as np

from .. import limits
from ..arrays import Array, Columns, Number, as_matrix, average, batches
from .coalitions import CoalitionGame

_CELLS_AT_ONCE = 2**17  # bounds memory, and keeps a batch in the processor's cache


def enforce_work(player_counts: list[int], rows: int, fix: str) -> None:
    """Refuse games that together are too large to enumerate."""
    most = max(player_counts, default=0)
    limits.enforce(most, limits.ENTANGLED_FEATURES, "features are entangled", fix)
    limits.enforce(
        sum(2**count for count in player_counts) * rows,
        limits.EVALUATIONS,
        "evaluations are needed for one exact explanation",
        "use method mean or fewer background rows",
    )


class EnumeratedGame(CoalitionGame):
    def __init__(
        self, predict: Callable[[Columns], Number], players: Iterable[int], rows: Array
    ) -> None:
        super().__init__(players)
        self._predict, self._rows = predict, rows
        self._bits = np.zeros((len(rows), 1), dtype=np.intp)  # each feature's bit in a coalition
        self._bits[self.players, 0] = 1 << np.arange(len(self.players))
        self.base = average(predict(rows))

    def values(self, columns: Columns) -> Array:
        missions = as_matrix(columns)
        values = np.empty((missions.shape[1], 2 ** len(self.players)))
        values[:, 0], values[:, -1] = self.base, self._predict(missions)
        values[:, 1:-1] = self._partly_known(missions, values.shape[1] - 2)
        return values[0] if isinstance(columns, list) else values

    def _partly_known(self, missions: Array, coalitions: int) -> Array:
        features, rows = self._rows.shape
        means = np.empty(missions.shape[1] * coalitions)
        for part in batches(len(means), _CELLS_AT_ONCE // self._rows.size):
            mission, coalition = np.divmod(np.arange(part.start, part.stop), coalitions)
            mixed = np.empty((features, len(mission), rows))
            mixed[:] = self._rows[:, None, :]
            feature, known = np.nonzero(self._bits & (coalition + 1))
            mixed[feature, known] = missions[feature, mission[known], None]
            results = np.empty(mixed.shape[1:])
            results.reshape(-1)[:] = self._predict(mixed.reshape(features, -1))
            means[part] = results.sum(axis=1) / rows
        return means.reshape(missions.shape[1], coalitions)


class BlackBoxGame:
    """A whole model by enumeration. Features that it never reads cost nothing and get nothing."""

    def __init__(
        self, predict: Callable[[Columns], Number], used: frozenset[int], rows: Array, fix: str
    ) -> None:
        enforce_work([len(used)], rows.shape[1], fix)
        self._game = EnumeratedGame(predict, used or [0], rows)
        self.base, self.pairs = self._game.base, self._game.pairs

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, list[Number]]:
        predicted, shares = self._game.solve(columns, with_pairs)
        of_player = dict(zip(self._game.players, shares))
        contributions = [of_player.get(feature, 0.0) for feature in range(len(columns))]
        return predicted, [*contributions, *shares[len(of_player) :]]
