import pickle

import numpy as np
import pytest
from oracle import assert_explains, value_function

from rig.model_files import BACKGROUND, NAMES, battery, explainer_for, numbered, write_model
from shap_explainer import Explainer, ExplainerError

onnx = pytest.importorskip("onnx")
skl2onnx = pytest.importorskip("skl2onnx")

from sklearn.ensemble import (  # noqa: E402
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge  # noqa: E402
from sklearn.neural_network import MLPRegressor  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import PolynomialFeatures, StandardScaler  # noqa: E402

pytestmark = pytest.mark.usefixtures("no_second_try")

ROWS, MISSION = BACKGROUND[:12], BACKGROUND[50]


def parsed(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> model {graph}')


def loaded(model, inputs=NAMES, rows=ROWS, names=NAMES, method="marginal"):
    return explainer_for(
        model.SerializeToString(), rows, method, names, "onnx", inputs=tuple(inputs)
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", ["mean", "marginal"])
@pytest.mark.parametrize(
    ("steps", "kind", "tolerance"),
    [
        ([PolynomialFeatures(include_bias=False), Ridge()], np.float64, 1e-8),
        ([StandardScaler(), MLPRegressor(max_iter=50, random_state=0)], np.float32, 1e-3),
        ([RandomForestRegressor(5, random_state=0)], np.float32, 1e-3),
    ],
)
def test_a_pipeline_matches_brute_force_over_scikit_learn(steps, kind, tolerance, method):
    pipeline = make_pipeline(*steps).fit(BACKGROUND[:, ::-1], battery(BACKGROUND))
    explainer = loaded(
        skl2onnx.to_onnx(pipeline, ROWS[:1].astype(kind)), NAMES[::-1], method=method
    )
    value = value_function(lambda rows: pipeline.predict(rows[:, ::-1]), MISSION, ROWS, method)
    assert_explains(explainer, MISSION, value, tolerance)


@pytest.mark.parametrize("shape", ["[N,1]", "[N]", "[1,1]", "[1]", ""])
def test_one_input_for_each_feature_is_matched_by_name(shape):
    graph = f"""(double{shape} slope, double{shape} load) => (double{shape} y) {{
        product = Mul(slope, load)  y = Sub(product, slope) }}"""
    value = value_function(lambda rows: rows[:, 3] * (rows[:, 0] - 1), MISSION, ROWS)
    assert_explains(loaded(parsed(graph), inputs=[]), MISSION, value)


def largest(batch="N", width=4):
    return parsed(
        f"(float[{batch},{width}] x) => (float[{batch},1] y) {{ y = ReduceMax<axes=[1]>(x) }}"
    )


def test_a_matrix_with_a_fixed_batch_of_one():
    value = value_function(lambda rows: rows.max(axis=1), MISSION, ROWS)
    assert_explains(loaded(largest(batch=1)), MISSION, value, 1e-5)


def test_many_coalitions_in_batches_share_equally():
    names = numbered(12)
    explainer = loaded(largest(width=12), names, np.zeros((50, 12)), names)
    assert list(explainer.explain(dict.fromkeys(names, 6)).contributions.values()) == pytest.approx(
        [0.5] * 12
    )


def with_outside_weights():
    model = parsed(
        "(float[N,4] x) => (float[N,1] y) <float[4,1] w = {1,1,1,1}> { y = MatMul(x, w) }"
    )
    model.graph.initializer[0].external_data.add(key="location", value="weights.bin")
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    return model


LOOP = """(float[N,4] x) => (float[N,4] y) { y = Loop("", "", x) <body = again (int64 i, bool go,
    float[N,4] a) => (bool on, float[N,4] b) { on = Identity(go)  b = Identity(a) }> }"""
HUGE = """(float[N,4] x) => (float[N,1] y) <int64[1] size = {500000000}> {
    big = ConstantOfShape(size)  total = ReduceSum(big)
    top = ReduceMax<axes=[1]>(x)  y = Add(top, total) }"""


@pytest.mark.parametrize(
    ("cause", "make"),
    [
        (
            "classifier",
            lambda: skl2onnx.to_onnx(
                LogisticRegression().fit(ROWS, ROWS[:, 0] > 5), ROWS.astype("f")
            ),
        ),
        ("several outputs", lambda: parsed("(float[N,4] x) => (float[N,4] y) { y = Neg(x) }")),
        ("fixed at 8", lambda: largest(batch=8)),
        ("has 5 inputs", lambda: largest(width=5)),
        ("other files", with_outside_weights),
        ("'Loop'", lambda: parsed(LOOP)),
        (
            "'RandomNormalLike'",
            lambda: parsed("(float[N,4] x) => (float[N,4] y) { y = RandomNormalLike(x) }"),
        ),
        ("memory", lambda: parsed(HUGE)),
    ],
)
def test_what_cannot_be_explained_safely_is_refused(cause, make):
    with pytest.raises(ExplainerError, match=cause):
        loaded(make())


def test_unknown_inputs_too_many_features_and_other_files_are_refused():
    with pytest.raises(ExplainerError, match="order of training"):
        loaded(largest(), inputs=[])
    with pytest.raises(ExplainerError, match="the limit is 16"):
        loaded(largest(width=17), numbered(17), np.ones((1, 17)), numbered(17))
    with pytest.raises(ExplainerError, match=r"pickle.*to_onnx"):
        explainer_for(pickle.dumps(Ridge()), ROWS, kind="onnx")
    with pytest.raises(ExplainerError, match="not a usable ONNX model"):
        explainer_for(b"not a model", ROWS, kind="onnx")


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize(
    "trees", [RandomForestRegressor, ExtraTreesRegressor, GradientBoostingRegressor]
)
def test_trees_take_the_tree_route_on_and_beside_each_threshold(trees, kind):
    rows = BACKGROUND.round(1).astype("f").astype(float)
    model = trees(n_estimators=5, random_state=0).fit(rows, battery(rows))
    exported = skl2onnx.to_onnx(model, rows[:1].astype(kind))
    for output in exported.graph.output if kind is np.float64 else ():  # the operator gives float32
        output.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    explainer = loaded(exported, rows=rows[:12])
    assert explainer.model.description.startswith("ONNX, 5 trees")
    assert_explains(explainer, rows[50], value_function(model.predict, rows[50], rows[:12]), 1e-3)
    if kind is np.float32:
        tree = np.ravel(model.estimators_)[0].tree_
        edges = tree.threshold[tree.feature == 0].astype("f")
        edges = np.concatenate([edges, np.nextafter(edges, 99), np.nextafter(edges, -99)]).astype(
            float
        )
        probes = np.repeat(rows, 3, axis=0)
        probes[:, 0] = np.resize(
            np.concatenate([edges, edges * (1 + 3e-8), edges * (1 - 3e-8)]), len(probes)
        )
        assert explainer.model.predict(probes.T) == pytest.approx(model.predict(probes), abs=1e-3)


def test_trees_have_no_limit_of_sixteen_features_but_other_operators_do():
    rows, names = np.random.default_rng(0).uniform(size=(300, 30)), numbered(30)
    forest = RandomForestRegressor(5, random_state=0).fit(rows, 9 * rows.sum(axis=1))
    explainer = loaded(skl2onnx.to_onnx(forest, rows[:1].astype("f")), names, rows[:9], names)
    result = explainer.explain(dict(zip(names, rows[50])))
    expected = (forest.predict(rows[50:51])[0], forest.predict(rows[:9]).mean())
    assert (result.predicted_minutes, result.base_minutes) == pytest.approx(expected, abs=1e-4)
    scaled = make_pipeline(StandardScaler(), forest).fit(rows, rows.sum(axis=1))
    with pytest.raises(ExplainerError, match="the limit is 16"):
        loaded(skl2onnx.to_onnx(scaled, rows[:1].astype("f")), names, rows[:9], names)


def test_trees_that_the_runtime_reads_otherwise_are_enumerated(monkeypatch):
    forest = RandomForestRegressor(5, random_state=0).fit(BACKGROUND, battery(BACKGROUND))
    monkeypatch.setattr("shap_explainer.models.onnx.trees._thresholds", lambda stored, *_: stored)
    explainer = loaded(skl2onnx.to_onnx(forest, ROWS[:1].astype("f")))
    assert explainer.model.description == "ONNX, one matrix"


@pytest.mark.parametrize(
    "last", [Ridge(), RandomForestRegressor(5, random_state=0)], ids=["ridge", "trees"]
)
def test_a_whole_number_column_of_a_data_frame_takes_its_mean_too(last):
    pandas = pytest.importorskip("pandas")
    from sklearn.compose import make_column_transformer

    data = pandas.DataFrame(BACKGROUND.astype("f"), columns=NAMES).astype({"load": int})
    steps = make_column_transformer(
        (StandardScaler() if isinstance(last, Ridge) else "passthrough", NAMES)
    )
    model = make_pipeline(steps, last).fit(data, battery(BACKGROUND))
    rows = data.to_numpy(float)
    explainer = loaded(skl2onnx.to_onnx(model, data[:1]), [], rows[:12], method="mean")
    value = value_function(
        lambda r: model.predict(pandas.DataFrame(r, columns=NAMES)), rows[50], rows[:12], "mean"
    )
    assert rows[:12, 0].mean() % 1 and ("trees" in explainer.model.description) != isinstance(
        last, Ridge
    )
    assert_explains(explainer, rows[50], value, 1e-3)


def test_an_input_that_is_used_as_a_whole_number_is_never_rounded():
    lookup = parsed(
        "(int64[N] gear) => (float[N] y) <float[3] t = {90, 80, 60}> { y = Gather(t, gear) }"
    )
    explainer = loaded(lookup, [], [[0], [1]], ["gear"])
    assert explainer.explain({"gear": 2}).contributions == {"gear": -25}
    assert explainer.answer(["gear"], [1.5]).rejection
    with pytest.raises(ExplainerError, match="only whole numbers for 'gear'"):
        loaded(lookup, [], [[0], [1]], ["gear"], "mean")


@pytest.mark.parametrize("shape", ["[4]", "[N,1,4]", "[1,4,1]"])
def test_an_input_with_no_batch_axis_or_with_a_spare_one(shape):
    axes = "[0]" if shape == "[4]" else "[1,2]"
    model = parsed(f"(float{shape} x) => (float[] y) {{ y = ReduceMax<axes={axes}>(x) }}")
    assert_explains(
        loaded(model), MISSION, value_function(lambda r: r.max(axis=1), MISSION, ROWS), 1e-5
    )


def test_repeated_rows_of_the_background_are_run_once():
    rows = np.c_[ROWS[:, 0], np.resize([[0, 1, 5], [1, 1, 7]], (12, 3))]
    explainer = loaded(largest(), rows=rows)
    assert explainer.solver.game.rows == 7 * 12 + 6 * 2 + 2 * 1
    assert_explains(
        explainer, MISSION, value_function(lambda r: r.max(axis=1), MISSION, rows), 1e-5
    )


def test_weights_beside_the_model_go_into_its_bytes_and_never_leave_its_folder(tmp_path):
    network = skl2onnx.to_onnx(Ridge().fit(ROWS, ROWS[:, 0]), ROWS[:1])
    for tensor in network.graph.initializer:
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name)
        )
    expected = loaded(network).explain(dict(zip(NAMES, MISSION))).contributions
    onnx.save(
        network,
        tmp_path / "m.onnx",
        save_as_external_data=True,
        location="m.data",
        size_threshold=0,
    )
    config = write_model(tmp_path, {"onnx": "m.onnx", "inputs": NAMES}, ROWS, NAMES)
    spec = Explainer.from_yaml(config).spec
    (tmp_path / "m.data").write_bytes(b"cut")
    assert Explainer(spec).explain(dict(zip(NAMES, MISSION))).contributions == expected
    with pytest.raises(ExplainerError, match=r"m\.data is shorter than the model says"):
        Explainer.from_yaml(config)
    (tmp_path / "m.onnx").write_bytes(
        (tmp_path / "m.onnx").read_bytes().replace(b"m.data", b"../dat")
    )
    with pytest.raises(ExplainerError, match="keep them beside the model"):
        Explainer.from_yaml(config)
