"""Reads a graph that only feeds its inputs to trees, as scikit-learn's forests are exported."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ...arrays import Array
from ...spec.model import ModelSpec
from ..trees.forest import Forest
from ..trees.nodes import Tree, last_to_go_left
from .columns import Column, traced
from .network import Network

_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE)
_TESTS = (b"BRANCH_LEQ", b"BRANCH_LT", b"BRANCH_GT", b"BRANCH_GTE", b"LEAF")
_TRIALS = 500


class _NotOnlyTreesError(Exception):
    pass


def as_forest(graph: onnx.GraphProto, network: Network, spec: ModelSpec) -> Forest | None:
    """None if other operators are involved, or if the runtime's results are not the trees'."""
    try:
        ensemble, columns = _only_ensemble(graph, network)
        stored = {attribute.name: attribute for attribute in ensemble.attribute}
        trees, offset = _trees(stored, columns)
        forest = Forest("ONNX", trees, network.features, network.coding, offset)
    except (_NotOnlyTreesError, LookupError, ValueError):
        return None
    forest.precision = network.precision  # bags of 0.1.0 hold the runtime's own sums
    missions = _trial_missions(spec, network, trees)
    ours, theirs = forest.predict(missions), network.predict(missions)
    return forest if abs(ours - theirs).max() <= network.precision * abs(ours).max() else None


def _only_ensemble(graph: onnx.GraphProto, network: Network) -> tuple[onnx.NodeProto, list[Column]]:
    """The trees and the columns that they take, if every other operator only passes values on."""
    found = [node for node in graph.node if node.op_type == "TreeEnsembleRegressor"]
    if len(found) != 1 or any(each.kind not in (np.float32, np.float64) for each in network.inputs):
        raise _NotOnlyTreesError
    values = traced(graph, {**network.traced, found[0].output[0]: []})
    for node in graph.node:
        is_rounded = node.op_type == "Cast" and node.attribute[0].i not in _FLOATS
        if is_rounded or node.output[0] not in values:
            raise _NotOnlyTreesError
    return found[0], values[found[0].input[0]]


def _trees(stored: dict[str, Any], columns: list[Column]) -> tuple[list[Tree], float]:
    def numbers(name: str, kind: type = np.intp) -> Array:
        if f"{name}_as_tensor" in stored:
            return numpy_helper.to_array(stored[f"{name}_as_tensor"].t).astype(kind).ravel()
        listed = (
            stored[name].ints if kind is np.intp else stored[name].floats if name in stored else ()
        )
        return np.array(listed, kind)

    def word(name: str, default: bytes) -> bytes:
        return helper.get_attribute_value(stored[name]) if name in stored else default

    aggregate = word("aggregate_function", b"SUM")
    if word("post_transform", b"NONE") != b"NONE" or aggregate not in (b"SUM", b"AVERAGE"):
        raise _NotOnlyTreesError
    mode = np.array([_TESTS.index(test) for test in stored["nodes_modes"].strings], int)
    tree_ids, node_ids = numbers("nodes_treeids"), numbers("nodes_nodeids")
    (starts,) = np.append(True, tree_ids[1:] != tree_ids[:-1]).nonzero()
    sizes = np.diff(starts, append=len(tree_ids))
    is_in_order = (np.diff(tree_ids[starts]) > 0).all()
    if not is_in_order or (node_ids != np.arange(len(node_ids)) - starts.repeat(sizes)).any():
        raise _NotOnlyTreesError

    is_leaf, is_reversed = mode == 4, (mode == 2) | (mode == 3)
    if_true, if_false = numbers("nodes_truenodeids"), numbers("nodes_falsenodeids")
    left = np.where(is_leaf, -1, np.where(is_reversed, if_false, if_true))
    inputs, is_float32 = np.array(columns)[np.where(is_leaf, 0, numbers("nodes_featureids"))].T
    cuts = _thresholds(numbers("nodes_values", float), (mode == 1) | (mode == 3), is_float32 > 0)
    tree_of_leaf = tree_ids[starts].searchsorted(numbers("target_treeids"))
    leaves = starts[tree_of_leaf] + numbers("target_nodeids")
    weights = numbers("target_weights", float) / (len(starts) if aggregate == b"AVERAGE" else 1)
    values = np.bincount(leaves, weights, len(mode))
    arrays = (left, np.where(is_reversed, if_true, if_false), inputs, cuts, is_leaf, values)
    trees = [Tree(*parts) for parts in zip(*(np.split(array, starts[1:]) for array in arrays))]
    return trees, float(numbers("base_values", float).sum())


def _thresholds(stored: Array, is_strict: Array, is_float32: Array) -> Array:
    """The largest float64 that goes left, for a test of < where `is_strict` and else of <=."""
    in_double = np.where(is_strict, np.nextafter(stored, -np.inf), stored)
    single = in_double.astype(np.float32)
    first_right = np.where(single > in_double, single, np.nextafter(single, np.float32(np.inf)))
    return np.where(is_float32, last_to_go_left(first_right), in_double)


def _trial_missions(spec: ModelSpec, network: Network, trees: list[Tree]) -> Array:
    """Rows of the background, with half of their values moved to either side of a threshold."""
    random = np.random.RandomState(0)
    missions = spec.background[random.randint(len(spec.background), size=_TRIALS)].T.copy()
    for feature, cuts in _cuts_by_feature(network, trees):
        if len(cuts) and feature not in spec.categorical:
            edges = random.choice(cuts, _TRIALS)
            edges = np.where(random.rand(_TRIALS) < 0.5, edges, np.nextafter(edges, np.inf))
            missions[feature] = np.where(random.rand(_TRIALS) < 0.5, edges, missions[feature])
    return missions


def _cuts_by_feature(network: Network, trees: list[Tree]) -> Iterator[tuple[int, Array]]:
    inputs = np.concatenate([np.where(tree.left < 0, -1, tree.input) for tree in trees])
    cuts = np.concatenate([tree.threshold for tree in trees])
    for column, feature in enumerate(network.features):
        yield feature, cuts[(inputs == column) & np.isfinite(cuts)]
