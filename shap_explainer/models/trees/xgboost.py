"""Reads the JSON that XGBoost's `save_model` writes."""

import json
import math
from typing import Any

import numpy as np

from ...answers.spec import ModelSpec
from ...arrays import Array
from ...errors import InputError, quoted
from ..inputs import match_inputs, refuse_pickle
from .forest import Forest, Tree

_EXPORT = 'model.save_model("model.json")'
_PLAIN = (
    "squarederror",
    "linear",
    "squaredlogerror",
    "pseudohubererror",
    "absoluteerror",
    "quantileerror",
)
_IS_LOG = {f"reg:{name}": False for name in _PLAIN}
_IS_LOG |= dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], True)


def load(spec: ModelSpec) -> Forest:
    refuse_pickle(spec.source, _EXPORT)
    try:
        return _forest(spec, json.loads(spec.source)["learner"])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"this is not a whole XGBoost model in JSON; use {_EXPORT}") from None


def _forest(spec: ModelSpec, learner: dict[str, Any]) -> Forest:
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    if objective not in _IS_LOG:
        raise InputError(
            f"the objective {quoted(objective)} is a classifier, a ranker or a link that is not "
            "supported; train a regressor, such as reg:squarederror"
        )
    if int(settings.get("num_target", 1)) > 1 or int(settings["num_class"]) > 1:
        raise InputError("the model has several outputs; train one for the minutes alone")
    booster = learner["gradient_booster"]
    if booster["name"] not in ("gbtree", "dart"):
        raise InputError(f"the booster {quoted(booster['name'])} has no trees; use a formula")
    if "c" in learner.get("feature_types", []):
        raise InputError("categorical splits are not supported; train on numeric features")

    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"]
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(trees)
    attributes = learner.get("attributes", {})
    # After early stopping XGBRegressor predicts with the best round, and a Booster with all.
    if "best_iteration" in attributes and "scikit_learn" in attributes:
        per_round = int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        trees = trees[: (int(attributes["best_iteration"]) + 1) * per_round]

    features = match_inputs(spec, learner.get("feature_names", []), int(settings["num_feature"]))
    base = float(np.float32(settings["base_score"].strip("[]")))
    is_log = _IS_LOG[objective]
    parsed = [_tree(tree, float(weights[index])) for index, tree in enumerate(trees)]
    return Forest("XGBoost", parsed, features, math.log(base) if is_log else base, is_log)


def _tree(tree: dict[str, Any], weight: float) -> Tree:
    if any(tree.get("split_type", [])):
        raise InputError("categorical splits are not supported; train on numeric features")
    numbers = np.array(tree["split_conditions"], dtype=np.float32)  # a leaf keeps its value here
    left, right, inputs = (
        np.array(tree[key], dtype=np.intp)
        for key in ("left_children", "right_children", "split_indices")
    )
    return Tree(left, right, inputs, _last_to_go_left(numbers), weight * numbers.astype(float))


def _last_to_go_left(thresholds: Array) -> Array:
    """The largest float64 x for which XGBoost's test, float32(x) < threshold, holds."""
    below = np.nextafter(thresholds, np.float32(-np.inf))
    halfway = (below.astype(float) + thresholds.astype(float)) / 2
    rounds_down = halfway.astype(np.float32) < thresholds
    return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
