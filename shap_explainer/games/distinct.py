"""A model that takes a matrix, run once on just the distinct rows that exactness needs.

Those rows are laid out at load, so a mission only has to fill in its own values.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from ..arrays import Array, Columns, Number, as_matrix, average, batches
from . import shapley

_MOST_CELLS = 2**22
_MOST_FEATURES = 12
_CELLS_AT_ONCE = 2**16


def are_few_enough(features: int, rows: int) -> bool:
    return features <= _MOST_FEATURES and features * rows << features <= _MOST_CELLS


class DistinctRowsGame:
    def __init__(
        self, run: Callable[[Array], Array], features: list[int], rows: Array, kind: type
    ) -> None:
        """`run` takes a matrix of `kind`, whose columns are `features`."""
        self._run, self._features = run, features
        players = sorted(features)
        self.pairs = list(combinations(players, 2))
        matrix: Array = rows[features].T.astype(kind, order="C")
        self.base = average(run(matrix).astype(float))
        columns = [features.index(player) for player in players]
        chosen, counts = zip(*_distinct_rows(matrix[:, columns]))
        sizes = np.array([*map(len, chosen)])
        self._weights = np.concatenate(counts) / len(matrix)
        self._starts = sizes.cumsum() - sizes
        self.rows = int(sizes.sum())
        coalition_of_row = np.arange(1, len(sizes) + 1).repeat(sizes)
        is_known = coalition_of_row[:, None] >> np.searchsorted(players, features) & 1
        self._is_known: Array = is_known.astype(kind)
        self._others: Array = np.where(is_known, 0, matrix[np.concatenate(chosen)]).astype(kind)
        # Features that the model never reads get rows of zeros.
        to_shares = shapley.matrix(len(players))[:, 1:]
        self._to_shares = np.zeros((len(rows) + len(self.pairs), len(sizes)))
        self._to_shares[[*players, *range(len(rows), len(self._to_shares))]] = to_shares

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        to_shares = self._to_shares if with_pairs else self._to_shares[: len(columns)]
        missions = as_matrix(columns)[self._features].T.astype(self._others.dtype, order="C")
        parts = batches(len(missions), _CELLS_AT_ONCE // self._others.size)
        values = np.vstack([self._values(missions[part]) for part in parts]).T
        shares = to_shares.dot(values - self.base)
        shares[abs(shares) < 1e-14 * abs(self.base)] = 0  # so small a share is only rounding
        if isinstance(columns, list):
            return values[-1, 0], shares[:, 0]
        return values[-1], shares

    def _values(self, missions: Array) -> Array:
        """The value of each coalition but the empty one, with shape (missions, coalitions)."""
        mixed = self._is_known * missions[:, None] + self._others
        minutes = self._run(mixed.reshape(-1, len(self._features))).reshape(len(missions), -1)
        return np.add.reduceat(minutes * self._weights, self._starts, axis=1)


def _distinct_rows(matrix: Array) -> Iterator[tuple[Array, Array]]:
    """For each non-empty coalition: the rows that differ in other features, and their counts."""
    count, width = matrix.shape
    labels = [np.zeros(count, np.intp)]  # by set of columns, the same for rows that agree on them
    for column in matrix.T:
        codes = np.unique(column, return_inverse=True)[1]
        labels += [np.unique(each * count + codes, return_inverse=True)[1] for each in labels]
    for unknown in reversed(range(2**width - 1)):
        yield np.unique(labels[unknown], return_index=True, return_counts=True)[1:]
