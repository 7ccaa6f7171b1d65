"""Which number an XGBoost model reads as missing. Only wrappers before version 2.0 saved it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError, quoted
from ...spec.model import ModelSpec
from .nodes import Tree

# With uneven sample weights, rounding flips the default branch of a weak split now and then. To be
# evidence of missing values, a split needs these shares of the best gain in its tree and the model.
_OF_TREE, _OF_MODEL = 0.03, 1e-6


def known_missing(stated: str | None, wrapper: dict[str, Any]) -> float | None:
    """The number that means missing: NaN if none does, and None if neither file says."""
    if stated is not None:
        try:
            return math.nan if stated == ".nan" else float(stated)
        except ValueError:
            raise InputError(
                f"model.missing is {quoted(stated)}; give the number that training took for "
                "a missing value, or nan for none"
            ) from None
    if "missing" not in wrapper:
        return None
    return math.nan if wrapper["missing"] is None else float(wrapper["missing"])


def saw_missing_values(trees: Sequence[Tree], gains: Sequence[Array]) -> bool:
    """Whether the default branches vary, which shows that the training data had gaps.

    On complete data they all go left with the tree method `exact`, and right with the others.
    """
    least = _OF_MODEL * max(gain.max(initial=0) for gain in gains)
    leading = []  # the default of each tree's best split
    for tree, all_gains in zip(trees, gains):
        is_numeric = tree.left >= 0
        is_numeric[[*tree.sets]] = False  # a split on categories picks its default in another way
        defaults, gain = tree.missing_goes_left[is_numeric], all_gains[is_numeric]
        if (gain > least).any():
            is_rarer = 2 * np.where(defaults, defaults.sum(), (~defaults).sum()) <= len(defaults)
            if (gain[is_rarer] > max(least, _OF_TREE * gain.max())).any():
                return True
            leading.append(defaults[gain.argmax()])
    # Further training can change the method, so one change shows nothing.
    return bool(np.count_nonzero(np.diff(leading)) > 1)


def zero_matters(spec: ModelSpec, trees: Sequence[Tree], features: list[int]) -> bool:
    """Whether a 0, in range or in the background, would go another way if it meant missing."""
    lows = np.minimum([feature.min for feature in spec.features], spec.background.min(axis=0))
    highs = np.maximum([feature.max for feature in spec.features], spec.background.max(axis=0))
    ranges = [(math.nextafter(lows[f], -math.inf), float(highs[f])) for f in features]
    if not any(low < 0 <= high for low, high in ranges):
        return False
    for tree in trees:
        pending: list[tuple[int, dict[int, tuple[float, float]]]] = [(0, {})]
        while pending:
            node, box = pending.pop()
            if tree.left[node] < 0:
                continue
            if node in tree.sets:
                pending += [(tree.left[node], box), (tree.right[node], box)]
                continue
            split, cut = tree.input[node], tree.threshold[node]
            low, high = box.get(split, ranges[split])
            if low < 0 <= high and tree.missing_goes_left[node] != (cut >= 0):
                return True
            if low < cut:
                pending.append((tree.left[node], box | {split: (low, min(high, cut))}))
            if cut < high:
                pending.append((tree.right[node], box | {split: (max(low, cut), high)}))
    return False
