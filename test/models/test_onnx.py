import pickle

import numpy as np
import pytest
from oracle import assert_explains, value_function

from rig.model_files import BACKGROUND, NAMES, battery, explainer_for, numbered
from shap_explainer import ExplainerError

onnx = pytest.importorskip("onnx")
skl2onnx = pytest.importorskip("skl2onnx")

from sklearn.ensemble import RandomForestRegressor  # noqa: E402
from sklearn.linear_model import LogisticRegression, Ridge  # noqa: E402
from sklearn.neural_network import MLPRegressor  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import PolynomialFeatures, StandardScaler  # noqa: E402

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


def test_other_refusals():
    with pytest.raises(ExplainerError, match="order of training"):
        loaded(largest(), inputs=[])
    with pytest.raises(ExplainerError, match="the limit is 16"):
        loaded(largest(width=17), numbered(17), np.ones((1, 17)), numbered(17))
    with pytest.raises(ExplainerError, match=r"pickle.*to_onnx"):
        explainer_for(pickle.dumps(Ridge()), ROWS, kind="onnx")
    with pytest.raises(ExplainerError, match="not a usable ONNX model"):
        explainer_for(b"not a model", ROWS, kind="onnx")
