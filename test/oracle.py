"""Shapley values by brute force, from the definitions. It shares no code with the product."""

from functools import cache
from itertools import combinations, permutations
from math import factorial

import numpy as np
import pytest


def value_function(predict, mission, rows, method="marginal"):
    rows = np.array(rows, dtype=float)
    rows = rows.mean(axis=0, keepdims=True) if method == "mean" else rows

    @cache
    def value(known):
        mixed = rows.copy()
        for feature in known:
            mixed[:, feature] = mission[feature]
        return float(np.mean(np.asarray(predict(mixed), dtype=float)))

    return value


def shapley_values(value, count):
    """Each player's gain, averaged over every order of arrival."""
    totals = [0.0] * count
    for order in permutations(range(count)):
        for place, player in enumerate(order):
            before = frozenset(order[:place])
            totals[player] += value(before | {player}) - value(before)
    return [total / factorial(count) for total in totals]


def interaction(value, count, i, j):
    total = 0.0
    for size in range(count - 1):
        weight = factorial(size) * factorial(count - size - 2) / factorial(count - 1)
        for s in map(frozenset, combinations(set(range(count)) - {i, j}, size)):
            total += weight * (value(s | {i, j}) - value(s | {i}) - value(s | {j}) + value(s))
    return total


def assert_explains(explainer, mission, value, tolerance=1e-9):
    """One at a time and in a batch, the explainer gives what brute force gives for `value`."""
    names, count = explainer.spec.names, len(mission)
    close = {"abs": tolerance, "rel": 1e-9}
    expected = dict(zip(names, shapley_values(value, count)))
    columns = {name: [number, number] for name, number in zip(names, mission)}
    batch = explainer.explain_many(columns, interactions=True)
    for result in (explainer.explain(dict(zip(names, mission))), batch[1]):
        assert result.base_minutes == pytest.approx(value(frozenset()), **close)
        assert result.predicted_minutes == pytest.approx(value(frozenset(range(count))), **close)
        assert result.contributions == pytest.approx(expected, **close)
        total = result.base_minutes + sum(result.contributions.values())
        assert total == pytest.approx(result.predicted_minutes, abs=1e-9, rel=1e-9)
        for i, j in combinations(range(count), 2):
            found = result.interactions.get((names[i], names[j]), 0.0)
            assert found == pytest.approx(interaction(value, count, i, j), **close)


def refit_value_function(predict, mission, rows, observed):
    """For degree 1: a plane through the known columns, and the model itself when all are known."""

    @cache
    def value(known):
        if len(known) == len(mission):
            return float(predict(np.array([mission]))[0])
        columns = sorted(known)
        design = np.c_[np.ones(len(rows)), rows[:, columns]]
        weights = np.linalg.lstsq(design, observed, rcond=None)[0]
        return float(weights @ [1, *np.asarray(mission)[columns]])

    return value


def route_game(games, count, driving_minutes, wait_minutes, idle_minutes=None):
    """A route's value function, in which player `count` is the waiting, and each leg's cost."""
    driving, waits = np.array(driving_minutes, float), np.array(wait_minutes, float)
    if not idle_minutes:
        driving, waits, idle_minutes = driving + waits, 0 * waits, 1.0
    costs = driving / [game(frozenset(range(count))) for game in games]
    standing = waits / idle_minutes

    def value(known):
        moving = sum(cost * game(known - {count}) for cost, game in zip(costs, games))
        still = idle_minutes if count in known else games[0](frozenset())
        return (moving + standing.sum() * still) / (costs + standing).sum()

    return value, costs + standing


def all_shares(predict, mission, rows):
    """Contributions, and a matrix of interactions, summed over coalitions: for up to 13 players."""
    count = len(mission)
    coalitions = np.arange(2**count)
    is_known = (coalitions[:, None] >> np.arange(count)) % 2 == 1
    mixes = np.where(is_known[:, None], mission, rows)
    value = predict(np.concatenate(mixes)).reshape(len(coalitions), len(rows)).mean(axis=1)
    sizes, orders = is_known.sum(axis=1), np.array([factorial(n) for n in range(count + 1)], float)

    contributions, pairs = np.zeros(count), np.zeros((count, count))
    for i in range(count):
        s = coalitions[~is_known[:, i]]
        weights = orders[sizes[s]] * orders[count - sizes[s] - 1] / orders[count]
        contributions[i] = weights @ (value[s + 2**i] - value[s])
    for i, j in combinations(range(count), 2):
        s = coalitions[~is_known[:, i] & ~is_known[:, j]]
        weights = orders[sizes[s]] * orders[count - sizes[s] - 2] / orders[count - 1]
        gains = value[s + 2**i + 2**j] - value[s + 2**i] - value[s + 2**j] + value[s]
        pairs[i, j] = weights @ gains
    return contributions, pairs
