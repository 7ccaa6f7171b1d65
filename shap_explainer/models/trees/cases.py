"""Shares of cases. A case is a leaf, seen from a mission and one background row.

A feature is *needed* when only the mission is inside the leaf's side, and *barred* when only the
row is. The leaf is reached by the coalitions that have every needed feature and no barred one.

Totals are the value that the mission reaches, each feature's share, and then each pair's.
"""

from functools import cache
from itertools import combinations, product

import numpy as np

from ...arrays import Array
from ...games import shapley
from .masks import BITS

TERNARY_FEATURES = 12  # each further one triples the time that `Histogram` takes
_BITS_SET = BITS.sum(axis=1).astype(np.uint8)
# The rows of `_weights`.
_REACHED, _NEEDED, _BARRED, _BOTH_NEEDED, _MIXED, _BOTH_BARRED = range(6)


def share_count(features: int, with_pairs: bool) -> int:
    return features * (features + 1) // 2 if with_pairs else features


def shares_of_each(needed: Array, barred: Array, order: int) -> Array:
    """The share of each feature (order 1) or pair (order 2) in a leaf of value 1.

    The flags have shape (cases, features), and the result has shape (cases, subsets).
    """
    chosen = subsets(needed.shape[1], order)
    needed_here, barred_here = needed[:, chosen].sum(axis=2), barred[:, chosen].sum(axis=2)
    before = needed.sum(axis=1)[:, None] - needed_here
    after = barred.sum(axis=1)[:, None] - barred_here
    sign = (needed_here + barred_here == order) * (1 - 2 * (barred_here % 2))
    return sign * _chances(needed.shape[1])[before, after]


def totals_of_flags(
    needed: Array, barred: Array, needed_counts: Array, values: Array, with_pairs: bool
) -> Array:
    """The totals of a few cases. The flags are bytes, with shape (features, cases)."""
    barred_counts = np.add.reduce(barred, dtype=np.uint8)
    weights = _weighted(len(needed), needed_counts, barred_counts, values, with_pairs)
    needed, barred = needed.astype(float), barred.astype(float)
    shares = needed.dot(weights[_NEEDED]) - barred.dot(weights[_BARRED])
    totals = [np.add.reduce(weights[_REACHED], keepdims=True), shares]
    if with_pairs:
        both = (needed * weights[_BOTH_NEEDED]).dot(needed.T)
        both += (barred * weights[_BOTH_BARRED]).dot(barred.T)
        totals.append(_pairs(both, (needed * weights[_MIXED]).dot(barred.T)))
    return np.concatenate(totals)


def shares_by_byte(
    count: int, needed: Array, barred: Array, values: Array, with_pairs: bool
) -> Array:
    """The shares of very many wide cases. The flags are bits, with shape (bytes, cases)."""
    sizes = [_BITS_SET.take(each).sum(axis=0, dtype=np.uint8) for each in (needed, barred)]
    weights = _weighted(count, sizes[0], sizes[1], values, with_pairs)

    def by_feature(flags: Array, weights: Array) -> Array:
        return np.dot([np.bincount(byte, weights, 256) for byte in flags], BITS).ravel()[:count]

    def by_pair(rows: Array, columns: Array, weights: Array) -> Array:
        sums = np.zeros((len(rows), 8, len(columns), 8))
        for i, row in enumerate(rows << 8):
            for j in range(i if rows is columns else 0, len(columns)):
                grid = np.bincount(row + columns[j], weights, 2**16).reshape(256, 256)
                sums[i, :, j] = BITS.T @ grid @ BITS
        return sums.reshape(8 * len(rows), -1)[:count, :count]

    shares = by_feature(needed, weights[_NEEDED]) - by_feature(barred, weights[_BARRED])
    if not with_pairs:
        return shares
    both = by_pair(needed, needed, weights[_BOTH_NEEDED])
    both += by_pair(barred, barred, weights[_BOTH_BARRED])
    return np.concatenate([shares, _pairs(both, by_pair(needed, barred, weights[_MIXED]))])


def _weighted(count: int, needed: Array, barred: Array, values: Array, with_pairs: bool) -> Array:
    """Each case's value times its `_weights`, from how many features it needs and bars."""
    columns = needed.astype(np.intp) * (count + 1) + barred
    rows = _weights(count) if with_pairs else _weights(count)[:_BOTH_NEEDED]
    weights = rows.take(columns, axis=1)
    weights *= values
    return weights


def _pairs(alike: Array, mixed: Array) -> Array:
    """Each pair's share, from its weights when both are needed or barred, and when they differ."""
    return (alike - mixed - mixed.T).take(_upper(len(mixed)))


class Histogram:
    """Adds up very many cases of few features, by the 3^n kinds that there are.

    A kind's share is an integral over t from 0 to 1. Each needed feature gives a factor t and each
    barred one 1 - t, but those whose share it is give 1 and -1. That splits into two halves of the
    features, and a few Gauss points make it exact.
    """

    def __init__(self, count: int) -> None:
        bits = np.arange(2**count)[:, None] >> np.arange(count) & 1
        self._needed_kind = bits @ 3 ** np.arange(count)
        self._barred_kind, self._kinds = 2 * self._needed_kind, 3**count
        points, weights = np.polynomial.legendre.leggauss(count // 2 + 1)
        low, low_subsets = _factors(range(count // 2), (points + 1) / 2)
        high, high_subsets = _factors(range(count // 2, count), (points + 1) / 2)
        self._low, self._high = low, high * weights[:, None, None] / 2
        self._singles = 1 + count // 2  # of the low half's subsets, with the empty one
        found = [(*a, *b) for b in high_subsets for a in low_subsets[: self._singles]] + low_subsets
        wanted = [subset for order in (1, 2) for subset in combinations(range(count), order)]
        self._wanted = np.array([*map(found.index, wanted)])

    def shares(self, needed: Array, barred: Array, values: Array) -> Array:
        """The shares of the features, then the pairs. `needed` and `barred` are bit masks."""
        kinds = self._needed_kind.take(needed) + self._barred_kind.take(barred)
        sums = np.bincount(kinds, values, self._kinds)
        grid, low, high = sums.reshape(-1, self._low.shape[2]), self._low, self._high
        singles = low[:, : self._singles]
        by_high = (singles.reshape(-1, low.shape[2]) @ grid.T).reshape(*singles.shape[:2], -1)
        with_high = (high @ by_high.transpose(0, 2, 1)).sum(axis=0)
        only_low = (low @ (high[:, 0] @ grid)[:, :, None]).sum(axis=0)
        return np.concatenate([with_high.ravel(), only_low.ravel()]).take(self._wanted)


def _factors(features: range, points: Array) -> tuple[Array, list[tuple[int, ...]]]:
    """Shape (points, subsets of up to two features, kinds), and those subsets."""
    digits = np.array([*product(range(3), repeat=len(features))], int)[:, ::-1]
    plain = np.array([np.ones_like(points), points, 1 - points]).T[:, digits]
    own = np.array([0.0, 1.0, -1.0])[digits]
    chosen = [subset for order in range(3) for subset in combinations(features, order)]
    factors = [np.where(np.isin(features, subset), own, plain).prod(axis=2) for subset in chosen]
    return np.stack(factors, axis=1), chosen


def subsets(count: int, order: int) -> Array:
    """Shape (subsets, order)."""
    return np.array([*combinations(range(count), order)], dtype=np.intp).reshape(-1, order)


@cache
def _upper(count: int) -> Array:
    return subsets(count, 2) @ [count, 1]


@cache
def _chances(count: int) -> Array:
    """At [b, a], the chance that b given players all join before one more, and a all after it."""
    counts = range(count + 1)
    return np.array([[shapley.weight(b, b + a + 1) for a in counts] for b in counts])


@cache
def _weights(count: int) -> Array:
    """A column for each count of needed and of barred features.

    The first row says whether the mission reaches the leaf. The others are the Shapley weights of
    a needed feature, a barred one, and a pair of two needed, mixed or two barred.
    """
    taken = [(1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
    shares = [np.roll(_chances(count), shift, (0, 1)).ravel() for shift in taken]
    return np.array([np.arange((count + 1) ** 2) % (count + 1) == 0, *shares])
