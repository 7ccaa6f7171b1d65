"""Reads the JSON or UBJSON that XGBoost's `save_model` writes."""

import json
import math
from itertools import pairwise
from typing import Any

import numpy as np

from ...errors import InputError, quoted
from ...spec.features import Feature
from ...spec.model import ModelSpec
from ..codes import Evidence, places_among
from ..inputs import match_inputs, refuse_pickle
from . import ubjson
from .categories import trained_coding
from .forest import Forest
from .nodes import Missing, Tree, last_to_go_left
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
    "expectileerror",
)
_IS_LOG = {f"reg:{name}": False for name in _PLAIN}
_IS_LOG |= dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], True)
_UNSIGNED_BITS = {12: 16, 14: 32, 16: 64}  # by the number of a type; they are saved as signed
_TREE_KEYS: dict[str, type] = {"split_conditions": np.float32, "loss_changes": float}
_TREE_KEYS |= dict.fromkeys(
    ["left_children", "right_children", "split_indices", "default_left"], int
)
_TREE_KEYS |= {f"categories{part}": int for part in ("", "_nodes", "_segments", "_sizes")}


def load(spec: ModelSpec) -> Forest:
    refuse_pickle(spec.source, _EXPORT)
    try:
        if ubjson.is_ubjson(spec.source):
            return _forest(spec, ubjson.loads(spec.source))
        return _forest(spec, json.loads(spec.source, object_hook=_compacted))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(
            f"this is not a whole XGBoost model in JSON or UBJSON; use {_EXPORT}"
        ) from None


def _compacted(part: dict[str, Any]) -> dict[str, Any]:
    """A tree's lists become arrays as it is read. Millions of Python numbers would not be freed."""
    if "left_children" not in part:
        return part
    kinds = {key: _TREE_KEYS[key] for key in _TREE_KEYS.keys() & part}
    return {key: np.array(part[key], kind) for key, kind in kinds.items()}


def _forest(spec: ModelSpec, document: dict[str, Any]) -> Forest:
    learner = document["learner"]
    _refuse_unsupported(learner)
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    model = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop", model.get("weight_drop", ()))
    weights = weights if len(weights) else [1.0] * len(model["trees"])
    stored = [_tree(tree, float(weights[index])) for index, tree in enumerate(model["trees"])]

    attributes = learner.get("attributes", {})
    wrapper = json.loads(attributes.get("scikit_learn", "{}"))
    rounds = read_rounds([*document.get("version", [1, 4])], attributes, wrapper, model)
    trees = rounds.trees(stored, spec.options.get("rounds"))
    missing = known_missing(spec.options.get("missing"), wrapper)

    names, count = learner.get("feature_names", []), int(settings["num_feature"])
    features = match_inputs(spec, names, count, is_verbatim=True)
    base = float(np.float32(settings["base_score"].strip("[]")))
    is_log = _IS_LOG[learner["objective"]["name"]]
    offset = math.log(base) if is_log else base
    stored_words = _stored_words(model, [spec.features[i] for i in features])
    coding = trained_coding(spec, features, trees, stored_words)
    forest = Forest("XGBoost", trees, features, coding, offset, is_log, _same_in_float32(missing))

    undecided = {**coding.undecided}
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


def _tree(tree: dict[str, Any], weight: float) -> Tree:
    numbers = np.array(tree["split_conditions"], dtype=np.float32)  # a leaf keeps its value here
    left, right, inputs = (
        np.array(tree[key], dtype=np.intp)
        for key in ("left_children", "right_children", "split_indices")
    )
    defaults = np.array(tree["default_left"], dtype=bool)
    values = weight * numbers.astype(float)
    thresholds = last_to_go_left(numbers)
    codes = np.asarray(tree.get("categories", ()), int).tolist()
    spans = zip(
        *(map(int, tree.get(f"categories_{key}", ())) for key in ("nodes", "segments", "sizes"))
    )
    sets = {
        node: ({*codes[start : start + size]}, False)
        for node, start, size in spans
        if left[node] >= 0
    }
    thresholds[[*sets]] = 0
    return Tree(left, right, inputs, thresholds, defaults, values, sets)


def _same_in_float32(missing: float | None) -> Missing | None:
    """XGBoost rounds both a value and `missing` to float32 before it compares them."""
    single = np.array([math.nan if missing is None else missing], dtype=np.float32)
    if not np.isfinite(single).all():
        return None
    following = np.nextafter(single, np.float32(np.inf))
    return Missing(single.item(), *last_to_go_left(np.append(single, following)).tolist())


def _stored_words(model: dict[str, Any], features: list[Feature]) -> dict[int, Evidence]:
    """Each input's categories, which XGBoost 3.1 and later store as text or as numbers."""
    stored = {}
    for column, (own, feature) in enumerate(zip(model.get("cats", {}).get("enc", ()), features)):
        values = np.asarray(own["values"])
        if "offsets" in own:
            spans = [*pairwise(map(int, own["offsets"]))]
            stored[column] = _text_words(values.astype(np.uint8).tobytes(), spans, feature)
        elif bits := _UNSIGNED_BITS.get(own.get("type")):
            stored[column] = Evidence([value % 2**bits for value in values.tolist()])
        else:
            stored[column] = Evidence(values.tolist())
    return stored


def _text_words(text: bytes, spans: list[tuple[int, int]], feature: Feature) -> Evidence:
    def leaves_rest(words: list[str]) -> bool:
        has_lengths = [*map(len, words)] == [end - start for start, end in spans]
        return has_lengths and "".join(words).encode().startswith(text)

    words = _split_words(text, spans, feature)
    is_cut_off = any(len(word) < end - start for word, (start, end) in zip(words, spans))
    if is_cut_off and None in places_among(feature, words):
        return Evidence(leaves_rest=leaves_rest)
    return Evidence(words)


def _split_words(text: bytes, spans: list[tuple[int, int]], feature: Feature) -> list[str]:
    """Versions 3.1 and 3.2 count letters but store as many bytes, so an umlaut cuts the end off."""
    by_bytes = [text[start:end].decode(errors="replace") for start, end in spans]
    if text.isascii() or {*feature.categories} <= {*by_bytes}:
        return by_bytes
    letters = text.decode(errors="ignore")
    words = [letters[start:end] for start, end in spans]
    for place, (start, end) in enumerate(spans):
        rest = (word for word in feature.categories if word not in words)
        fitting = [w for w in rest if len(w) == end - start and w.startswith(words[place])]
        words[place] = fitting[0] if len(fitting) == 1 else words[place]
    return words
