"""Reads the text that LightGBM's `save_model` writes."""

import json
from itertools import pairwise
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError, printable, quoted
from ...spec.model import ModelSpec
from ..codes import Evidence, places_among
from ..inputs import match_inputs, refuse_pickle
from .categories import trained_coding
from .forest import Forest
from .nodes import Missing, Tree

_EXPORT = 'model.booster_.save_model("model.txt")'
_IS_LOG = dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], False)
_IS_LOG["custom"] = False  # with a loss of the user's own, LightGBM predicts the trees' sum
_IS_LOG |= dict.fromkeys(["poisson", "gamma", "tweedie"], True)
_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0
_ZEROS = Missing(0.0, float(np.nextafter(-_ZERO, -1)), _ZERO)


def load(spec: ModelSpec) -> Forest:
    refuse_pickle(spec.source, _EXPORT)
    try:
        text = spec.source.decode().replace("\r\n", "\n")
        head, *trees = map(_settings, text[: text.index("\nend of trees")].split("\nTree="))
        words = (
            text.rpartition("\npandas_categorical:")[2] if "\npandas_categorical:" in text else "[]"
        )
        return _forest(spec, head, trees, json.loads(words.split("\n")[0]) or [])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise InputError(f"this is not a whole LightGBM text model; use {_EXPORT}") from None


def _settings(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _forest(
    spec: ModelSpec, head: dict[str, str], trees: list[dict[str, str]], words: list[list[Any]]
) -> Forest:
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
    has_missing = any((t.missing_goes_left != (t.threshold >= 0)).any() for t in parsed)
    evidence = [*map(_evidence, head.get("feature_infos", "").split())] or [
        Evidence() for _ in names
    ]
    for column, own in _words_by_input(spec, features, words, evidence).items():
        evidence[column].words = own
    coding = trained_coding(spec, features, parsed, dict(enumerate(evidence)))
    missing = _ZEROS if has_missing else None
    return Forest("LightGBM", parsed, features, coding, 0.0, _IS_LOG[name], missing)


def _evidence(info: str) -> Evidence:
    """An input's values in training are `[least:most]`, or codes with -1 for the rest."""
    values = {*map(float, info.strip("[]").split(":"))} if info != "none" else set()
    return Evidence(codes=values if info.startswith("[") else values - {-1})


def _words_by_input(
    spec: ModelSpec, features: list[int], words: list[list[Any]], evidence: list[Evidence]
) -> dict[int, list[Any]]:
    """LightGBM keeps a DataFrame's lists of categories in order, but not which column has each."""
    columns = [column for column, index in enumerate(features) if index in spec.categorical]
    if len(columns) == len(words):
        return dict(zip(columns, words))
    found, left = {}, [*words]
    for column in columns:
        if not left or max(evidence[column].codes, default=0) >= len(left[0]):
            continue
        if {*places_among(spec.features[features[column]], left[0])} != {None}:
            found[column] = left.pop(0)
    if left:
        listed = printable(", ".join(map(str, left[0])), 300)
        raise InputError(
            "the model was trained with categories that no feature has; under `features`, "
            f"give theirs {{categories: [{listed}]}}"
        )
    return found


def _tree(tree: dict[str, str], weight: float) -> Tree:
    def numbers(key: str, kind: type = int) -> Array:
        return np.array([*map(kind, tree[key].split())], np.intp if kind is int else float)

    decisions = numbers("decision_type")
    if int(tree.get("is_linear", 0)):
        raise InputError("linear trees are not supported; train with linear_tree=false")

    # LightGBM numbers its leaves apart, as ~index; here they follow the splits.
    splits, values = len(decisions), weight * numbers("leaf_value", float)
    if len(values) != splits + 1:
        raise ValueError("a leaf is missing")
    at_leaves = np.full(len(values), -1)
    left, right = (
        np.where(c < 0, splits + ~c, c) for c in map(numbers, ("left_child", "right_child"))
    )
    thresholds = numbers("threshold", float)
    sets = _sets(tree, np.flatnonzero(decisions & 1), thresholds)
    near_zero = np.where(thresholds < 0, _ZEROS.low, _ZEROS.high)
    thresholds = np.where(abs(thresholds) <= _ZERO, near_zero, thresholds)
    zero_is_missing, default_is_left = decisions >> 2 & 3 == 1, decisions & 2 > 0
    zero_goes_left = np.where(zero_is_missing, default_is_left, thresholds >= 0)
    for node, (members, _) in sets.items():  # zero_as_missing does not reach categories
        zero_goes_left[node], thresholds[node] = 0 in members, 1.0 if 0 in members else -1.0
    left, right, inputs, thresholds = (
        np.append(part, at_leaves) for part in (left, right, numbers("split_feature"), thresholds)
    )
    zero_goes_left = np.append(zero_goes_left, np.zeros(len(values), dtype=bool))
    return Tree(
        left, right, inputs, thresholds, zero_goes_left, np.append([0.0] * splits, values), sets
    )


def _sets(
    tree: dict[str, str], nodes: Array, thresholds: Array
) -> dict[int, tuple[set[int], bool]]:
    """The categories that go left at each of `nodes`, whose thresholds index bit sets."""
    if not len(nodes):
        return {}
    words = np.array([*map(int, tree["cat_threshold"].split())], "<u4")
    spans = [*pairwise(map(int, tree["cat_boundaries"].split()))]
    bits = (words[slice(*spans[int(thresholds[node])])].view(np.uint8) for node in nodes)
    members = (np.unpackbits(own, bitorder="little").nonzero()[0].tolist() for own in bits)
    return {node: ({*own}, True) for node, own in zip(nodes.tolist(), members)}
