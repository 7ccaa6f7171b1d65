"""Shapley values and pairwise interactions from the value of every coalition.

A coalition is a bit mask: player i is in it when bit i is set. `values[..., mask]` is v(S).
"""

from functools import cache
from itertools import combinations
from math import factorial

import numpy as np

from ..arrays import Array


def weight(size: int, players: int) -> float:
    """|S|! (n - |S| - 1)! / n!: the share of all orders in which a player joins exactly S."""
    return factorial(size) * factorial(players - size - 1) / factorial(players)


@cache
def lattice(players: int) -> tuple[Array, Array, Array]:
    """For each player the coalitions without and with it, and the weights of those steps."""
    coalitions = np.arange(2**players)
    bits = 1 << np.arange(players)
    without = np.array([coalitions[coalitions & bit == 0] for bit in bits])
    weights = np.array([weight(int(mask).bit_count(), players) for mask in without[0]])
    return without, without | bits[:, None], weights


def gains(values: Array) -> Array:
    """v(S + i) - v(S), with shape (..., player i, coalition S of the others)."""
    without, joined, _ = lattice(_players(values))
    return values.take(joined, -1) - values.take(without, -1)


def contributions(values: Array) -> Array:
    """Each player's weighted gains, with shape (..., player)."""
    _, _, weights = lattice(_players(values))
    return gains(values) @ weights


def interactions(values: Array) -> Array:
    """The Shapley interaction index of each pair, in the order of `itertools.combinations`.

    The gains of i are a game among the others, and the index of (i, j) is j's value in it.
    """
    gain = gains(values)
    with_later = [contributions(gain[..., i, :])[..., i:] for i in range(_players(values) - 1)]
    return np.concatenate([values[..., :0], *with_later], axis=-1)


@cache
def matrix(players: int) -> Array:
    """The matrix that maps the coalitions' values to the contributions, then the interactions."""
    is_in = np.arange(2**players) >> np.arange(players)[:, None] & 1
    rows = []
    for order in range(1, min(players, 2) + 1):
        weights = np.array(
            [weight(size, players - order + 1) for size in range(players - order + 1)]
        )
        for subset in combinations(is_in, order):
            members = sum(subset)
            rows.append((-1.0) ** (order - members) * weights[is_in.sum(axis=0) - members])
    return np.array(rows)


def _players(values: Array) -> int:
    return int(values.shape[-1]).bit_length() - 1
