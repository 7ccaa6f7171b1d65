"""A model that takes a matrix, run once on just the distinct rows that exactness needs.

Those rows are laid out at load, so a mission only has to fill in its own values.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from ..arrays import Array, Columns, Number, average
from . import shapley

_MOST_CELLS = 2**21
_MOST_FEATURES = 12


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
        self.base = average(run(matrix))
        columns = [features.index(player) for player in players]
        chosen, counts = zip(*_distinct_rows(matrix[:, columns]))
        self._mixed, sizes = matrix[np.concatenate(chosen)], np.array([*map(len, chosen)])
        self._weights, self._starts = np.concatenate(counts) / len(matrix), sizes.cumsum() - sizes
        coalitions = np.arange(1, len(sizes) + 1).repeat(sizes)
        self._known = [
            np.flatnonzero(coalitions >> players.index(feature) & 1) * len(features) + column
            for column, feature in enumerate(features)
        ]
        # Features that the model never reads get rows of zeros.
        to_shares = shapley.matrix(len(players))[:, 1:]
        self._to_shares = np.zeros((len(rows) + len(self.pairs), len(sizes)))
        self._to_shares[[*players, *range(len(rows), len(self._to_shares))]] = to_shares

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        to_shares = self._to_shares if with_pairs else self._to_shares[: len(columns)]
        if isinstance(columns, list):
            mixed = self._mixed.copy()
            cells = mixed.ravel()
            for known, feature in zip(self._known, self._features):
                cells[known] = columns[feature]
            values = np.add.reduceat(self._run(mixed) * self._weights, self._starts)
            return values[-1], _shares(to_shares, values, self.base).tolist()
        step = max(1, 2**16 // self._mixed.size)
        parts = [self._values(columns[:, n : n + step]) for n in range(0, columns.shape[1], step)]
        values = np.vstack(parts).T
        return values[-1], _shares(to_shares, values, self.base)

    def _values(self, missions: Array) -> Array:
        cells = np.tile(self._mixed.ravel(), (missions.shape[1], 1))
        for known, feature in zip(self._known, self._features):
            cells[:, known] = missions[feature, :, None]
        minutes = self._run(cells.reshape(-1, len(self._features))).reshape(len(cells), -1)
        return np.add.reduceat(minutes * self._weights, self._starts, axis=1)


def _shares(to_shares: Array, values: Array, base: float) -> Array:
    """What is no more than the rounding of these sums is no effect."""
    shares = to_shares.dot(values - base)
    shares[abs(shares) < 1e-14 * abs(base)] = 0
    return shares


def _distinct_rows(matrix: Array) -> Iterator[tuple[Array, Array]]:
    """For each coalition but the empty one: the rows that differ elsewhere, and their counts."""
    count, width = matrix.shape
    labels = [np.zeros(count, np.intp)]  # by set of columns, the same for rows that agree on them
    for column in matrix.T:
        codes = np.unique(column, return_inverse=True)[1]
        labels += [np.unique(each * count + codes, return_inverse=True)[1] for each in labels]
    for unknown in reversed(range(2**width - 1)):
        yield np.unique(labels[unknown], return_index=True, return_counts=True)[1:]
