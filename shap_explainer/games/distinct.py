"""A model that takes a matrix, run once on just the distinct rows that exactness needs.

Those rows are laid out at load, so a mission only has to fill in its own values.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from ..arrays import Array, Columns, Number, average
from . import shapley

_MOST_CELLS = 2**22
_MOST_FEATURES = 12
_ROWS_IN_A_LINE = 32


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
        self._weights, self._starts = np.concatenate(counts) / len(matrix), sizes.cumsum() - sizes
        self.rows, bits = int(sizes.sum()), np.array([players.index(each) for each in features])
        is_known = np.arange(1, len(sizes) + 1).repeat(sizes)[:, None] >> bits & 1
        # Several rows to a line, since numpy is slow along short ones.
        spare, line = ((0, -self.rows % _ROWS_IN_A_LINE), (0, 0)), _ROWS_IN_A_LINE * len(features)
        self._is_known: Array = np.pad(is_known, spare).astype(kind).reshape(-1, line)
        others = np.where(is_known, 0, matrix[np.concatenate(chosen)])
        self._others: Array = np.pad(others, spare).astype(kind).reshape(-1, line)
        self._line = np.tile(features, _ROWS_IN_A_LINE)
        # Features that the model never reads get rows of zeros.
        to_shares = shapley.matrix(len(players))[:, 1:]
        self._to_shares = np.zeros((len(rows) + len(self.pairs), len(sizes)))
        self._to_shares[[*players, *range(len(rows), len(self._to_shares))]] = to_shares

    def solve(self, columns: Columns, with_pairs: bool) -> tuple[Number, Number]:
        to_shares = self._to_shares if with_pairs else self._to_shares[: len(columns)]
        if isinstance(columns, list):
            mixed = self._is_known * np.array(columns, self._others.dtype).take(self._line)
            mixed += self._others
            minutes = self._run(mixed.reshape(-1, len(self._features))[: self.rows])
            values = np.add.reduceat(minutes * self._weights, self._starts)
            return values[-1], _shares(to_shares, values, self.base).tolist()
        step = max(1, 2**16 // self._others.size)
        parts = [self._values(columns[:, n : n + step]) for n in range(0, columns.shape[1], step)]
        values = np.vstack(parts).T
        return values[-1], _shares(to_shares, values, self.base)

    def _values(self, missions: Array) -> Array:
        count, width = missions.shape[1], len(self._features)
        mixed = (
            self._is_known * missions[self._line].T[:, None].astype(self._others.dtype)
            + self._others
        )
        minutes = self._run(mixed.reshape(count, -1, width)[:, : self.rows].reshape(-1, width))
        return np.add.reduceat(minutes.reshape(count, -1) * self._weights, self._starts, axis=1)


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
