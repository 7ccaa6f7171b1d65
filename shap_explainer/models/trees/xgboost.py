"""Reads the JSON that XGBoost's `save_model` writes."""

import json
import math
from typing import Any

import numpy as np

from ...answers.spec import ModelSpec
from ...arrays import Array
from ...errors import InputError, quoted
from ..inputs import match_inputs, refuse_pickle
from .boxes import Missing
from .forest import Forest, Tree
from .xgboost_missing import known_missing, saw_missing_values, zero_matters
from .xgboost_rounds import read_rounds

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
        return _forest(spec, json.loads(spec.source))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"this is not a whole XGBoost model in JSON; use {_EXPORT}") from None


def _forest(spec: ModelSpec, document: dict[str, Any]) -> Forest:
    learner = document["learner"]
    _refuse_unsupported(learner)
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    model = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
    stored = [_tree(tree, float(weights[index])) for index, tree in enumerate(model["trees"])]

    attributes = learner.get("attributes", {})
    wrapper = json.loads(attributes.get("scikit_learn", "{}"))
    rounds = read_rounds(document.get("version", [1, 4]), attributes, wrapper, model)
    trees = rounds.trees(stored, spec.options.get("rounds"))
    missing = known_missing(spec.options.get("missing"), wrapper)

    names, count = learner.get("feature_names", []), int(settings["num_feature"])
    features = match_inputs(spec, names, count, is_verbatim=True)
    base = float(np.float32(settings["base_score"].strip("[]")))
    is_log = _IS_LOG[learner["objective"]["name"]]
    offset = math.log(base) if is_log else base
    forest = Forest("XGBoost", trees, features, offset, is_log, _same_in_float32(missing))

    undecided = {}
    if "rounds" not in spec.options and (choices := rounds.left_open(stored)):
        undecided["rounds"] = choices
    if missing is None:
        gains = [np.array(tree["loss_changes"], dtype=float) for tree in model["trees"]]
        if saw_missing_values(stored, gains) and zero_matters(spec, trees, features):
            undecided["missing"] = ("nan", "0")
    forest.undecided = undecided
    return forest


def _refuse_unsupported(learner: dict[str, Any]) -> None:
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


def _tree(tree: dict[str, Any], weight: float) -> Tree:
    if any(tree.get("split_type", [])):
        raise InputError("categorical splits are not supported; train on numeric features")
    numbers = np.array(tree["split_conditions"], dtype=np.float32)  # a leaf keeps its value here
    left, right, inputs = (
        np.array(tree[key], dtype=np.intp)
        for key in ("left_children", "right_children", "split_indices")
    )
    defaults = np.array(tree["default_left"], dtype=bool)
    values = weight * numbers.astype(float)
    return Tree(left, right, inputs, _last_to_go_left(numbers), defaults, values)


def _same_in_float32(missing: float | None) -> Missing | None:
    """XGBoost rounds both a value and `missing` to float32 before it compares them."""
    single = np.array([math.nan if missing is None else missing], dtype=np.float32)
    if not np.isfinite(single).all():
        return None
    following = np.nextafter(single, np.float32(np.inf))
    return Missing(single.item(), *_last_to_go_left(np.append(single, following)).tolist())


def _last_to_go_left(thresholds: Array) -> Array:
    """The largest float64 x for which XGBoost's test, float32(x) < threshold, holds."""
    below = np.nextafter(thresholds, np.float32(-np.inf))
    halfway = (below.astype(float) + thresholds.astype(float)) / 2
    rounds_down = halfway.astype(np.float32) < thresholds
    return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
