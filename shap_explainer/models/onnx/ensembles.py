"""Rewrites ONNX's TreeEnsemble as the older TreeEnsembleRegressor, which runtimes read alike.

onnxruntime 1.20 lacks the newer operator. Later versions misread sets of members, and some take a
root for a leaf when its two branches have the same number, or pick the wrong leaf for a lone one.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ... import limits
from ...errors import InputError

_DOMAIN = "ai.onnx.ml"
_OLDER_OPSET = 4  # the next one changed nothing but the operators for trees
_MODES = dict(enumerate(f"BRANCH_{test}" for test in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")))
_EQUAL, _MEMBER = 4, 6
_AGGREGATES = dict(enumerate(["AVERAGE", "SUM", "MIN", "MAX"]))
_TRANSFORMS = dict(enumerate(["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]))
_DEEPEST = 5_000  # the runtime reads a tree by recursion


class _TreeNode(NamedTuple):
    tree: int
    number: int
    mode: str = "LEAF"
    feature: int = 0
    threshold: float = 0.0
    if_true: int = 0
    if_false: int = 0
    nan_is_true: int = 0


class _Leaf(NamedTuple):
    tree: int
    number: int
    target: int
    weight: float


def rewrite_ensembles(model: onnx.ModelProto) -> bool:
    """Change the model in place, and say whether it had anything to change."""
    changed = [_rewrite(part) for part in (model.graph, *model.functions)]
    if any(changed):
        for part in (model, *model.functions):
            for opset in part.opset_import:
                if opset.domain == _DOMAIN:
                    opset.version = min(opset.version, _OLDER_OPSET)
    return any(changed)


def _rewrite(graph: Any) -> bool:
    inner = [_rewrite(a.g) for node in graph.node for a in node.attribute if a.HasField("g")]
    own = [
        i for i, n in enumerate(graph.node) if (n.domain, n.op_type) == (_DOMAIN, "TreeEnsemble")
    ]
    for index in reversed(own):
        regressor, cast = _older_form(graph.node[index])
        graph.node[index].CopyFrom(regressor)
        graph.node.insert(index + 1, cast)
    counted = [_count_targets(n) for n in graph.node if n.op_type == "TreeEnsembleRegressor"]
    return bool(own) or any(inner) or any(counted)


def _count_targets(regressor: onnx.NodeProto) -> bool:
    """The standard lets `n_targets` be left out, and the runtime does not."""
    stored = {attribute.name: attribute for attribute in regressor.attribute}
    if "n_targets" in stored:
        return False
    count = max(stored["target_ids"].ints) + 1
    regressor.attribute.append(helper.make_attribute("n_targets", count))
    return True


def _older_form(ensemble: onnx.NodeProto) -> tuple[onnx.NodeProto, onnx.NodeProto]:
    stored = {a.name: helper.get_attribute_value(a) for a in ensemble.attribute}
    element = stored["nodes_splits"].data_type
    kind = helper.tensor_dtype_to_np_dtype(element)
    for name, value in stored.items():
        if isinstance(value, onnx.TensorProto):
            stored[name] = numpy_helper.to_array(value).ravel().tolist()
    nodes, leaves = _walk(stored)
    thresholds = np.array([node.threshold for node in nodes], kind)
    weights = np.array([leaf.weight for leaf in leaves], kind)
    in_float32 = f"{ensemble.output[0]} in float32"  # the older operator's only output type
    regressor = helper.make_node(
        "TreeEnsembleRegressor",
        ensemble.input,
        [in_float32],
        domain=_DOMAIN,
        n_targets=stored.get("n_targets"),
        aggregate_function=_AGGREGATES[stored.get("aggregate_function", 1)],
        post_transform=_TRANSFORMS[stored.get("post_transform", 0)],
        nodes_treeids=[node.tree for node in nodes],
        nodes_nodeids=[node.number for node in nodes],
        nodes_modes=[node.mode for node in nodes],
        nodes_featureids=[node.feature for node in nodes],
        nodes_values_as_tensor=numpy_helper.from_array(thresholds),
        nodes_truenodeids=[node.if_true for node in nodes],
        nodes_falsenodeids=[node.if_false for node in nodes],
        nodes_missing_value_tracks_true=[node.nan_is_true for node in nodes],
        target_treeids=[leaf.tree for leaf in leaves],
        target_nodeids=[leaf.number for leaf in leaves],
        target_ids=[leaf.target for leaf in leaves],
        target_weights_as_tensor=numpy_helper.from_array(weights),
    )
    return regressor, helper.make_node("Cast", [in_float32], ensemble.output, to=element)


def _walk(stored: dict[str, Any]) -> tuple[list[_TreeNode], list[_Leaf]]:
    """The newer operator numbers splits and leaves apart, and the older one together, by tree."""
    size = len(stored["nodes_modes"]) + len(stored.get("membership_values", []))
    limits.enforce(size, limits.TREE_CONDITIONS, "conditions in trees", "use fewer trees")
    unvisited = dict(enumerate(_tests(stored)))
    nan_is_true = stored.get("nodes_missing_value_tracks_true") or [0] * len(unvisited)
    targets, weights = (dict(enumerate(stored[f"leaf_{key}"])) for key in ("targetids", "weights"))
    nodes, leaves = [], []
    for tree, root in enumerate(stored["tree_roots"]):
        pending, free = deque([(0, root, False, 0)]), 1
        while pending:
            number, index, is_leaf, depth = pending.popleft()
            if index not in (weights if is_leaf else unvisited):
                raise InputError(f"tree {tree} is damaged; export the model again")
            if is_leaf:
                nodes.append(_TreeNode(tree, number))
                leaves.append(_Leaf(tree, number, targets[index], weights[index]))
                continue
            tests = unvisited.pop(index)
            depth += len(tests)
            limits.enforce(depth, _DEEPEST, "tests on a path through a tree", "use smaller trees")
            chain = [number, *range(free, free + len(tests))]  # it ends at the false branch
            branches = {"false": chain[-1], "true": chain[-1] + 1}
            free += len(tests) + 1
            for side, child in branches.items():
                ids, are_leaves = stored[f"nodes_{side}nodeids"], stored[f"nodes_{side}leafs"]
                pending.append((child, ids[index], are_leaves[index], depth))
            feature = stored["nodes_featureids"][index]
            for (mode, value, side), own, following in zip(tests, chain, chain[1:]):
                nan = int(bool(nan_is_true[index]) and side == "true")
                nodes.append(
                    _TreeNode(tree, own, mode, feature, value, branches[side], following, nan)
                )
    return sorted(nodes), sorted(leaves)


def _tests(stored: dict[str, Any]) -> Iterator[list[tuple[str, float, str]]]:
    """For each split, comparisons in order, each with the branch to take as soon as it holds."""
    values = iter(stored.get("membership_values", []))
    for mode, threshold in zip(stored["nodes_modes"], stored["nodes_splits"], strict=True):
        if mode not in (_EQUAL, _MEMBER):
            yield [(_MODES[mode], threshold, "true")]
            continue
        # Runtimes turn tests of equality into masks of bits, which take 1.25 for 1.
        members = takewhile(lambda v: not math.isnan(v), values) if mode == _MEMBER else [threshold]
        yield [
            test
            for member in sorted(members) or [math.nan]
            for test in (("BRANCH_LT", member, "false"), ("BRANCH_LEQ", member, "true"))
        ]
