"""The models whose minutes release 0.1.0 got wrong, so that a mismatch can name its cause."""

import json
import math
from collections.abc import Iterator

from ...spec.model import ModelSpec

_LARGE = 1e4  # as a timestamp or a map coordinate is


def known_fault(spec: ModelSpec) -> str:
    faults = _faults(spec)
    return f"release 0.1.0 {', and '.join(faults)}" if faults else ""


def _faults(spec: ModelSpec) -> list[str]:
    if spec.kind == "formula" and spec.method != "refit" and abs(spec.background).max() > _LARGE:
        return ["lost digits when a formula subtracts large, close values"]
    return [*{"xgboost": _of_xgboost, "onnx": _of_onnx}.get(spec.kind, lambda _: ())(spec)]


def _of_xgboost(spec: ModelSpec) -> Iterator[str]:
    learner = json.loads(spec.source)["learner"]
    attributes, booster = learner.get("attributes", {}), learner["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    if "scikit_learn" in attributes and "best_iteration" in attributes:
        # It took every file to say how many trees a round has, in this one place.
        is_said = "num_parallel_tree" in model.get("gbtree_model_param", {})
        if not is_said and int(attributes["best_iteration"]) + 1 < len(model["trees"]):
            yield "used too few trees of files from XGBoost 1.5 and before"
    missing = json.loads(attributes.get("scikit_learn", "{}")).get("missing")
    if isinstance(missing, int | float) and math.isfinite(missing):
        yield f"ignored that this XGBoost model takes {missing:g} as missing"


def _of_onnx(spec: ModelSpec) -> Iterator[str]:
    import onnx

    graph = onnx.load_model_from_string(spec.source).graph
    if len(graph.input) > 1 and spec.inputs and {i.name for i in graph.input} - {*spec.names}:
        yield "fed ONNX inputs by position when the exporter had renamed one"
    if any(node.op_type == "TreeEnsemble" for node in graph.node):
        yield "ran ONNX's TreeEnsemble on versions of onnxruntime that misread it"
