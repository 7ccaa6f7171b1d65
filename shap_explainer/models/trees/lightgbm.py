"""Reads the text that LightGBM's `save_model` writes."""

import numpy as np

from ...answers.spec import ModelSpec
from ...arrays import Array
from ...errors import InputError, quoted
from ..inputs import match_inputs, refuse_pickle
from .forest import Forest, Tree

_EXPORT = 'model.booster_.save_model("model.txt")'
_IS_LOG = dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], False)
_IS_LOG |= dict.fromkeys(["poisson", "gamma", "tweedie"], True)
_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0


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
    return Forest("LightGBM", [_tree(t, weight) for t in trees], features, 0.0, _IS_LOG[name])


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
    if (decisions >> 2 & 3 == 1).any():
        raise InputError("zero_as_missing is not supported; train without it")

    # LightGBM numbers its leaves apart, as ~index; here they follow the splits.
    splits, values = len(decisions), weight * numbers("leaf_value", float)
    if len(values) != splits + 1:
        raise ValueError("a leaf is missing")
    at_leaves = np.full(len(values), -1)
    left, right = (
        np.where(c < 0, splits + ~c, c) for c in map(numbers, ("left_child", "right_child"))
    )
    thresholds = numbers("threshold", float)
    near_zero = np.where(thresholds < 0, np.nextafter(-_ZERO, -1), _ZERO)
    thresholds = np.where(abs(thresholds) <= _ZERO, near_zero, thresholds)
    parts = (
        np.append(part, at_leaves) for part in (left, right, numbers("split_feature"), thresholds)
    )
    return Tree(*[*parts, np.append(np.zeros(splits), values)])
