"""The operator TreeEnsemble gives the same minutes on every version of the runtime."""

import contextlib
import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.model_files import ROOT, explainer_for
from shap_explainer import Explainer, ExplainerError

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

VALUES = [-2, 0, 1, 1.25, 2, 31, 32, 40]
MISSIONS = np.array([(a, b) for a in VALUES for b in VALUES], dtype=float)
TESTS = [operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne]
TESTS.append(lambda value, members: value in members)
AGGREGATES = [np.mean, np.sum, np.min, np.max]

# A tree is a leaf's weight, or (feature, mode, threshold or members, if true, if false).
LEAVES, VALUE = st.integers(-99, 99), st.sampled_from(VALUES)
CONDITIONS = st.tuples(st.integers(0, 5), VALUE) | st.tuples(st.just(6), st.sets(VALUE, min_size=1))
TREES = st.recursive(
    LEAVES,
    lambda tree: st.builds(
        lambda f, c, yes, no: (f, *c, yes, no), st.integers(0, 1), CONDITIONS, tree, tree
    ),
    max_leaves=8,
)


def walked(tree, mission):
    while isinstance(tree, tuple):
        feature, mode, against, yes, no = tree
        tree = yes if TESTS[mode](mission[feature], against) else no
    return tree


def attributes(trees):
    splits, weights = [], []

    def add(tree):
        if not isinstance(tree, tuple):
            weights.append(tree)
            return len(weights) - 1, 1
        index = len(splits)
        splits.append(None)
        splits[index] = (*tree[:3], *add(tree[3]), *add(tree[4]))
        return index, 0

    roots = []
    for tree in trees:
        roots.append(len(splits))
        index, is_leaf = add(tree)
        if is_leaf:
            splits.append((0, 0, 0, index, 1, index, 1))
    keys = ["featureids", "modes", "splits"]
    keys += ["truenodeids", "trueleafs", "falsenodeids", "falseleafs"]
    found = {f"nodes_{key}": list(column) for key, column in zip(keys, zip(*splits))}
    sets = [against for against in found["nodes_splits"] if isinstance(against, set)]
    if sets:
        found["membership_values"] = [value for members in sets for value in (*members, math.nan)]
    found["nodes_splits"] = [0 if isinstance(a, set) else a for a in found["nodes_splits"]]
    leaves = {"leaf_weights": weights, "leaf_targetids": [0] * len(weights)}
    return found | leaves | {"tree_roots": roots, "n_targets": 1}


def loaded(stored, kind=np.float32, before="Identity", is_nested=False):
    helper, element = onnx.helper, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind))
    tensors = dict.fromkeys(["nodes_splits", "leaf_weights", "membership_values"], kind)
    tensors["nodes_modes"] = np.uint8
    stored = {
        key: onnx.numpy_helper.from_array(np.array(value).astype(tensors[key]))
        if key in tensors
        else value
        for key, value in stored.items()
    }
    x, y, inner = (
        helper.make_tensor_value_info(name, element, ["N", width])
        for name, width in [("x", 2), ("y", 1), ("inner", 1)]
    )
    node = helper.make_node("TreeEnsemble", ["z"], ["y"], domain="ai.onnx.ml", **stored)
    nodes = [helper.make_node(before, ["x"], ["z"]), node]
    if is_nested:
        node.output[0] = "inner"
        branch = helper.make_graph([node], "branch", [], [inner])
        nodes[1:] = [
            helper.make_node(
                "Constant", [], ["c"], value=onnx.numpy_helper.from_array(np.array(True))
            ),
            helper.make_node("If", ["c"], ["y"], then_branch=branch, else_branch=branch),
        ]
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 5)]
    model = helper.make_model(
        helper.make_graph(nodes, "model", [x], [y]), ir_version=9, opset_imports=opsets
    )
    source = model.SerializeToString()
    return explainer_for(source, MISSIONS[:1], kind="onnx", inputs=("x0", "x1")).model


def test_the_number_of_targets_may_be_left_out():
    tree = (0, 0, 1, 60, (1, 0, 2, 70, 80))
    stored = attributes([tree])
    del stored["n_targets"]
    assert loaded(stored).predict(MISSIONS.T).tolist() == [walked(tree, m) for m in MISSIONS]


def test_the_older_operator_may_leave_it_out_too():
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn.tree import DecisionTreeRegressor

    trained = DecisionTreeRegressor(max_depth=3).fit(MISSIONS, MISSIONS.sum(axis=1))
    model = skl2onnx.to_onnx(trained, MISSIONS[:1].astype(np.float32))
    stored = model.graph.node[0].attribute
    stored.remove(next(each for each in stored if each.name == "n_targets"))
    ours = explainer_for(model.SerializeToString(), MISSIONS, kind="onnx", inputs=("x0", "x1"))
    assert ours.model.predict(MISSIONS.T) == pytest.approx(trained.predict(MISSIONS), abs=1e-4)


def test_a_root_whose_branches_share_a_number_is_no_leaf(monkeypatch):
    """Recent runtimes get this right by themselves, so we also look at what they are given."""
    given_to_it, session = [], onnxruntime.InferenceSession

    def watched(source, *rest, **more):
        given_to_it.extend(n.op_type for n in onnx.load_model_from_string(source).graph.node)
        return session(source, *rest, **more)

    monkeypatch.setattr(onnxruntime, "InferenceSession", watched)
    explainer = Explainer.from_yaml(ROOT / "test/data/faults/onnx-tree-root-old-runtime/model.yaml")
    assert explainer.explain({"load": 8, "speed": 0.5}).predicted_minutes == 60
    assert given_to_it == ["TreeEnsembleRegressor", "Cast"]


@given(st.lists(TREES, min_size=1, max_size=3), st.integers(0, 3), st.sampled_from(["f4", "f8"]))
def test_any_ensemble_predicts_as_the_standard_says(trees, aggregate, kind):
    model = loaded(attributes(trees) | {"aggregate_function": aggregate}, kind)
    expected = [AGGREGATES[aggregate]([walked(tree, row) for tree in trees]) for row in MISSIONS]
    assert model.predict(MISSIONS.T) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("is_nested", [False, True])
def test_lone_leaves_and_sets_of_members(is_nested):
    trees = [(0, 6, {0, 1, 31, 32}, 1, (1, 6, {-2, 1.25, 40}, 2, 4)), 8, (1, 4, 1, 16, 32)]
    expected = [sum(walked(tree, row) for tree in trees) for row in MISSIONS]
    assert loaded(attributes(trees), is_nested=is_nested).predict(MISSIONS.T).tolist() == expected


def test_float64_thresholds_keep_their_digits():
    model = loaded(attributes([(0, 0, 0.1, 1, 2)]), np.float64)
    assert [model.predict([value, 0.0]) for value in (0.1, math.nextafter(0.1, 1))] == [1, 2]


@pytest.mark.parametrize("condition", [(0, 1), (4, 1), (6, {1, 2})])
@pytest.mark.parametrize("tracks_true", [0, 1])
def test_nan_inside_the_graph_takes_the_stated_branch(condition, tracks_true):
    stored = attributes([(0, *condition, 1, 0)]) | {
        "nodes_missing_value_tracks_true": [tracks_true]
    }
    assert loaded(stored, before="Sqrt").predict([-1.0, 0.0]) == tracks_true


def test_a_loop_and_an_endless_path_are_refused():
    with pytest.raises(ExplainerError, match="tree 0 is damaged"):
        loaded(attributes([(0, 0, 1, 5, 6)]) | {"nodes_trueleafs": [0]})
    assert loaded(attributes([(0, 6, set(range(2500)), 5, 6)])).predict([2499.0, 0.0]) == 5
    with pytest.raises(ExplainerError, match="tests on a path"):
        loaded(attributes([(0, 6, set(range(2501)), 5, 6)]))


@given(TREES, st.integers(0, 99), st.integers(0, 99), st.sampled_from([-1, 0, 1, 2, 7, 2**40]))
def test_a_damaged_ensemble_gives_one_of_its_leaves_or_is_refused(tree, key, place, value):
    stored = attributes([tree])
    lists = [part for part in stored.values() if isinstance(part, list)]
    part = lists[key % len(lists)]
    part[place % len(part)] = value
    with contextlib.suppress(ExplainerError):
        assert set(loaded(stored).predict(MISSIONS.T)) <= set(stored["leaf_weights"])
