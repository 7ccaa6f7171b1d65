"""Finds the corners of the ranges that no mission visited, and the limits that cut them off."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product

import numpy as np

from .. import limits
from ..arrays import Array
from ..spec.features import Feature
from ..spec.region import Limit, Terms
from .ranges import is_choice

_SHARES = np.random.RandomState(0).uniform(size=(3, 2_000))  # of three features' ranges
_WORTH_A_LIMIT = 0.02  # the share of its features' ranges that a limit must cut off
_LEAST_SLACK = 0.02  # of a range
_FEATURES_FOR_TRIPLES = 12
_EXPECTED = 4  # missions that two categories would share by chance, for none to be telling
_STEEPNESS = {1: (1,), 2: (1, 1.5, 2, 3, 5), 3: (1, 2)}  # by the number of features in a sum

Cut = tuple[float, Limit]  # with the share that it cuts off


def region_of(features: Sequence[Feature], columns: Array) -> list[Limit]:
    """Every mission is inside, with room for new ones like them. The largest cuts come first."""
    groups, numeric = {}, {}
    for feature, column in zip(features, columns):
        if np.ptp(column) and is_choice(feature, column):
            groups[feature.name] = {value: column == value for value in np.unique(column).tolist()}
        elif np.ptp(column):
            numeric[feature.name] = column

    of_pairs = {pair: [*_cuts(numeric, pair)] for pair in combinations(numeric, 2)}
    cuts = [cut for found in of_pairs.values() for cut in found]
    for triple in combinations(numeric, 3) if len(numeric) <= _FEATURES_FOR_TRIPLES else ():
        known = [limit for pair in combinations(triple, 2) for _, limit in of_pairs[pair]]
        cuts += _cuts(numeric, triple, known)
    for name, group in groups.items():
        for (value, rows), other in product(group.items(), numeric):
            cuts += _cuts(numeric, [other], rows=rows, when=((name, value),))
    for first, second in combinations(groups, 2):
        for (a, in_a), (b, in_b) in product(groups[first].items(), groups[second].items()):
            if in_a.sum() * in_b.mean() >= _EXPECTED and not (in_a & in_b).any():
                cuts.append((1.0, Limit.never(((first, a), (second, b)))))
    return [limit for _, limit in sorted(cuts, key=lambda cut: -cut[0])][: limits.REGION_LIMITS]


def _cuts(
    numeric: dict[str, Array],
    names: Sequence[str],
    known: Sequence[Limit] = (),
    rows: Array | slice = slice(None),
    when: Terms = (),
) -> Iterator[Cut]:
    """Limits on these features for these `rows`, each of which cuts off the most that is left."""
    columns = np.array([numeric[name] for name in names])
    low, spans = columns.min(axis=1), np.ptp(columns, axis=1)
    directions = _directions(len(names))
    weights = directions / spans
    scales = abs(weights[:, 0])
    weights = _two_digits(weights / scales[:, None])

    sums = weights @ columns[:, rows]
    count = sums.shape[1]
    # Few missions show less of their spread, and many features give more limits to stray past.
    slack = max(2, 1.6 * math.log(len(numeric))) / math.sqrt(count) * np.ptp(sums, axis=1)
    slack += max(_LEAST_SLACK, 2 / (count + 1)) / scales
    bounds = sums.max(axis=1) + slack

    probes = low[:, None] + spans[:, None] * _SHARES[: len(names)]
    is_cut = weights @ probes > bounds[:, None]
    for limit in known:
        total = sum(weight * probes[names.index(name)] for name, weight in limit.weights)
        is_cut &= total <= limit.max
    while (shares := is_cut.mean(axis=1)).max() >= _WORTH_A_LIMIT:
        best = shares.argmax()
        bound = round(float(bounds[best]), 1 - math.floor(math.log10(slack[best])))
        yield float(shares[best]), Limit(tuple(zip(names, weights[best].tolist())), bound, when)
        is_cut &= ~is_cut[best]


@cache
def _directions(count: int) -> Array:
    """Directions towards each corner of a unit cube, at several slopes."""
    sizes = [each for each in product(_STEEPNESS[count], repeat=count) if 1 in each]
    signs = [*product((1, -1), repeat=count)]
    return np.array([np.divide(sign, size) for size in sizes for sign in signs])


def _two_digits(numbers: Array) -> Array:
    return np.array([[float(f"{number:.2g}") for number in row] for row in numbers.tolist()])
