"""Reads the text that LightGBM's `save_model` writes."""

import numpy as np

from ...answers.spec import ModelSpec
from ...arrays import Array
from ...errors import InputError, quoted
from ..inputs import match_inputs, refuse_pickle
from .boxes import Missing
from .forest import Forest, Tree

_EXPORT = 'model.booster_.save_model("model.txt")'
_IS_LOG = dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], False)
_IS_LOG |= dict.fromkeys(["poisson", "gamma", "tweedie"], True)
_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0
_ZEROS = Missing(0.0, float(np.nextafter(-_ZERO, -1)), _ZERO)


def load(spec: ModelSpec) -> Forest:
    refuse_pickle(spec.source, _EXPORT)
    try:
        text = spec.source.decode().replace("\r\n", "\n")
        head, *trees = map(_settings, text[: text.index("\nend of trees")].split("\nTree="))
        return _forest(spec, head, trees)
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError):
        raise InputError(f"this is not a whole LightGBM text model; use {_EXPORT}") from None


def _settings(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _forest(spec: ModelSpec, head: dict[str, str], trees: list[dict[str, str]]) -> Forest:
    objective = head.get("objective", "custom")
    name, *options = objective.split()
    if name not in _IS_LOG or "sqrt" in options:
        raise InputError(
            f"the objective {quoted(objective)} is a classifier, a ranker or a link that is not "
            "supported; train a regressor, such as objective=regression"
        )
    if int(head["num_tree_per_iteration"]) != 1:
        raise InputError("the model has several outputs; train one for the minutes alone")
    if "tree_sizes" in head and len(head["tree_sizes"].split()) != len(trees):
        raise ValueError("a tree is missing")
    names = head["feature_names"].split(" ")
    is_named = names != [f"Column_{index}" for index in range(len(names))]
    features = match_inputs(spec, names if is_named else [], len(names))
    weight = 1 / len(trees) if trees and "average_output" in head else 1.0
    parsed = [_tree(tree, weight) for tree in trees]
    # Without zero_as_missing, 0 goes the way of each threshold like any other value.
    is_turned = any((t.missing_goes_left != (t.threshold >= 0)).any() for t in parsed)
    return Forest("LightGBM", parsed, features, 0.0, _IS_LOG[name], _ZEROS if is_turned else None)


def _tree(tree: dict[str, str], weight: float) -> Tree:
    def numbers(key: str, kind: type = int) -> Array:
        return np.array(
            [kind(word) for word in tree[key].split()], np.intp if kind is int else float
        )

    decisions = numbers("decision_type")
    if int(tree.get("is_linear", 0)):
        raise InputError("linear trees are not supported; train with linear_tree=false")
    if (decisions & 1).any():
        raise InputError("categorical splits are not supported; train on numeric features")

    # LightGBM numbers its leaves apart, as ~index; here they follow the splits.
    splits, values = len(decisions), weight * numbers("leaf_value", float)
    if len(values) != splits + 1:
        raise ValueError("a leaf is missing")
    at_leaves = np.full(len(values), -1)
    left, right = (
        np.where(c < 0, splits + ~c, c) for c in map(numbers, ("left_child", "right_child"))
    )
    thresholds = numbers("threshold", float)
    near_zero = np.where(thresholds < 0, _ZEROS.low, _ZEROS.high)
    thresholds = np.where(abs(thresholds) <= _ZERO, near_zero, thresholds)
    zero_is_missing, default_is_left = decisions >> 2 & 3 == 1, decisions & 2 > 0
    zero_goes_left = np.where(zero_is_missing, default_is_left, thresholds >= 0)
    left, right, inputs, thresholds = (
        np.append(part, at_leaves) for part in (left, right, numbers("split_feature"), thresholds)
    )
    zero_goes_left = np.append(zero_goes_left, np.zeros(len(values), dtype=bool))
    return Tree(left, right, inputs, thresholds, zero_goes_left, np.append([0.0] * splits, values))
