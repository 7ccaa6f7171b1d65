"""An input whose name says which feature it is never gets another because of its position."""

import numpy as np
import pytest

from rig.model_files import BACKGROUND, ROOT, battery, explainer_for
from shap_explainer import Explainer, ExplainerError

onnx = pytest.importorskip("onnx")
pandas = pytest.importorskip("pandas")


def weighed(labels, features, inputs=()):
    """The minutes when the inputs weigh 1, 10 and so on, and the features are 1, 2 and so on."""
    helper, weights = onnx.helper, 10.0 ** np.arange(len(labels))[:, None]
    graph = helper.make_graph(
        [
            helper.make_node("Concat", labels, ["joined"], axis=1),
            helper.make_node("MatMul", ["joined", "weights"], ["minutes"]),
        ],
        "model",
        [helper.make_tensor_value_info(n, onnx.TensorProto.DOUBLE, ["N", 1]) for n in labels],
        [helper.make_tensor_value_info("minutes", onnx.TensorProto.DOUBLE, ["N", 1])],
        [onnx.numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    rows = np.zeros((1, len(features)))
    explainer = explainer_for(
        model.SerializeToString(), rows, "mean", features, "onnx", inputs=tuple(inputs)
    )
    return explainer.explain({name: i for i, name in enumerate(features, 1)}).predicted_minutes


def test_the_order_of_inputs_does_not_outrank_a_renamed_input():
    explainer = Explainer.from_yaml(ROOT / "test/data/faults/onnx-renamed-input-order/model.yaml")
    assert explainer.explain({"load (kg)": 2, "speed": 0.5}).predicted_minutes == 138


@pytest.mark.parametrize(
    ("label", "feature"),
    [
        ("load", "load"),
        ("load__kg_", "load (kg)"),
        ("température___C_", "température (°C)"),
        ("temp_rature___C_", "température (°C)"),
        ("_2nd_load", "2nd load"),
        ("load:0", "load"),
        ("serving_default_load:0", "load"),
    ],
)
def test_an_exporters_spelling_names_its_feature(label, feature):
    for inputs in ([], ["speed", feature], [feature, "speed"]):
        assert weighed([label, "speed"], ["speed", feature], inputs) == 12


def test_a_pipeline_that_skl2onnx_renamed():
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline

    names = ["load (kg)", "speed, m/s", "température °C", "2 + slope-%"]
    frame = pandas.DataFrame(BACKGROUND, columns=names)
    pipeline = make_pipeline(make_column_transformer(("passthrough", names)), Ridge())
    model = skl2onnx.to_onnx(pipeline.fit(frame, battery(BACKGROUND)), frame[:1])
    assert not set(names) & {each.name for each in model.graph.input}
    explainer = explainer_for(
        model.SerializeToString(), BACKGROUND, "mean", names, "onnx", inputs=tuple(names[::-1])
    )
    assert explainer.explain_many(frame).predicted_minutes == pytest.approx(pipeline.predict(frame))


@pytest.mark.parametrize(
    "labels",
    [["input_0", "input_1"], ["args_0:0", "args_1:0"], ["input.1", "onnx::Gemm_1"], ["1", "0"]],
)
@pytest.mark.parametrize("features", [["load", "speed"], ["x0", "x1"]])
def test_meaningless_names_go_by_position(labels, features):
    assert weighed(labels, features, features) == 21
    assert weighed(labels, features, features[::-1]) == 12
    with pytest.raises(ExplainerError, match="is not in `features`"):
        weighed(labels, features)


@pytest.mark.parametrize(
    ("labels", "features"),
    [
        (["weight", "speed"], ["load", "speed"]),
        (["load_kg", "speed_mps"], ["load", "speed"]),
        (["load", "speed"], ["Load (kg)", "Speed (m/s)"]),
        (["load.1", "speed.1"], ["load", "speed"]),
        (["topspeed", "v"], ["TopSpeed", "load"]),
        (["windSpeedMs", "speedMs"], ["wind speed", "speed"]),
        (["speed", "wind_speed"], ["speed", "breeze"]),
    ],
)
def test_a_position_that_contradicts_a_name_is_refused(labels, features):
    assert weighed(labels, features, features) == 21
    with pytest.raises(ExplainerError, match=r"would feed .* in the model's order"):
        weighed(labels, features, features[::-1])


def test_inputs_cannot_put_another_feature_in_a_named_place():
    features = ["speed", "load (kg)", "wind"]
    assert weighed(["load__kg_"], features) == 2
    for labels, inputs in [(["load__kg_"], ["wind"]), (["load__kg_", "speed"], ["wind", "speed"])]:
        with pytest.raises(ExplainerError, match=r"remove model\.inputs"):
            weighed(labels, features, inputs)


@pytest.mark.parametrize("features", [["a (b)", "a [b]"], ["a (b)", "a__b_"]])
def test_features_that_an_exporter_spells_alike_are_refused(features):
    assert weighed(features, features) == 21
    for inputs in ([], features):
        with pytest.raises(ExplainerError, match=r"'a__b_' could be .* use the model's names"):
            weighed(["a__b_", "a__b_1"], features, inputs)


def test_two_inputs_for_one_feature_are_refused():
    with pytest.raises(ExplainerError, match="both stand for 'load'"):
        weighed(["load", "load:0"], ["load", "speed"])


def test_lightgbms_underscore_may_have_been_a_space():
    lightgbm = pytest.importorskip("lightgbm")
    names = ["top speed", "top_speed"]
    frame = pandas.DataFrame(BACKGROUND[:, :2], columns=names)
    model = lightgbm.LGBMRegressor(n_estimators=3, verbose=-1).fit(
        frame[names[:1]], frame.sum(axis=1)
    )
    source = (model.booster_.model_to_string(), BACKGROUND[:, :2], "mean", names, "lightgbm")
    found = explainer_for(*source, inputs=("top speed",)).explain_many(frame).predicted_minutes
    assert found == pytest.approx(model.predict(frame[names[:1]]))
    with pytest.raises(ExplainerError, match="could be 'top speed' or 'top_speed'"):
        explainer_for(*source)
