"""A category is one player, in every kind of model, and its words are matched by name."""

import json

import numpy as np
import pytest
from oracle import assert_explains, value_function

from rig.model_files import TERRAIN, terrain_minutes, terrain_missions, write_terrain_model
from shap_explainer import Cause, Explainer, ExplainerError, Status, Verdict

pandas = pytest.importorskip("pandas")
xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")
pytestmark = pytest.mark.usefixtures("no_second_try")

ROWS = terrain_missions(600)
MISSION = {"load": 8.0, "speed": 1.5, "terrain": "gravel"}


def frame(rows, words=TERRAIN, order=None):
    terrain = pandas.Categorical(np.array(words)[rows[:, 2].astype(int)], order or sorted(words))
    return pandas.DataFrame({"terrain": terrain, "load": rows[:, 0], "speed": rows[:, 1]})


def trained(folder, library, data, words=TERRAIN, suffix="json", **settings):
    if library == "xgboost":
        model = xgboost.XGBRegressor(
            n_estimators=15, max_depth=4, enable_categorical=True, **settings
        )
        model.fit(data, terrain_minutes(ROWS)).save_model(folder / f"trained.{suffix}")
    else:
        model = lightgbm.LGBMRegressor(n_estimators=15, verbose=-1, min_data_per_group=5)
        model.fit(data, terrain_minutes(ROWS), **settings).booster_.save_model(
            folder / f"trained.{suffix}"
        )
    order = {} if hasattr(data, "columns") else {"inputs": ["load", "speed", "terrain"]}
    return model, write_terrain_model(folder, {library: f"trained.{suffix}", **order}, words)


def assert_matches(config, predict, tolerance=3e-4):
    explainer = Explainer.from_yaml(config)
    assert explainer.model.predict(ROWS.T) == pytest.approx(predict(ROWS), abs=tolerance)
    for mission in ROWS[:4]:
        value = value_function(predict, mission, explainer.spec.background)
        assert_explains(explainer, mission, value, tolerance)


def test_a_formula_compares_a_category_with_its_words(tmp_path):
    assert_matches(write_terrain_model(tmp_path), terrain_minutes, 1e-9)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("100 - 3*terrain", "'terrain' has categories .* write terrain == \"road\""),
        ("100 - (terrain == 1)", "has categories"),
        ('100 - (terrain < "grass")', "has categories"),
        ('100 - 9*terrain == "grass"', "put brackets around the comparison"),
        ('terrain == "grass" * 2', "put brackets around the comparison"),
        ('100 - (terrain == "gravl")', "no category of 'terrain' .* did you mean 'gravel'"),
        ('100 - (load == "road")', "is a category's word"),
        ("100 - (terrain ==", "has categories"),
        ('"road"', "is a category's word"),
    ],
)
def test_a_category_never_enters_arithmetic(tmp_path, formula, message):
    with pytest.raises(ExplainerError, match=message):
        Explainer.from_yaml(write_terrain_model(tmp_path, {"formula": formula}))


@pytest.mark.parametrize(
    "order", [None, ["grass", "sand", "gravel", "road"]], ids=["sorted", "other"]
)
@pytest.mark.parametrize(
    ("library", "settings"),
    [
        ("xgboost", {}),
        ("xgboost", {"max_cat_to_onehot": 1, "suffix": "ubj"}),
        ("xgboost", {"objective": "reg:tweedie"}),
        ("lightgbm", {}),
    ],
)
def test_a_trained_files_words_are_matched_by_name(tmp_path, library, settings, order):
    model, config = trained(tmp_path, library, frame(ROWS, order=order), **settings)
    assert_matches(config, lambda rows: model.predict(frame(rows, order=order)))


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize(
    "words", [["Straße", "Geröll", "草地"], [30, 10, 20]], ids=["letters", "numbers"]
)
def test_words_may_be_any_letters_or_numbers(tmp_path, library, words):
    model, config = trained(tmp_path, library, frame(ROWS, words), words)
    explainer, expected = Explainer.from_yaml(config), model.predict(frame(ROWS, words))
    assert explainer.explain_many(frame(ROWS, words)).predicted_minutes == pytest.approx(
        expected, abs=3e-4
    )


@pytest.mark.parametrize(
    ("library", "settings"),
    [
        ("xgboost", {"feature_types": ["q", "q", "c"]}),
        ("xgboost", {}),
        ("lightgbm", {"categorical_feature": [2]}),
    ],
)
def test_where_a_file_has_only_codes_the_model_files_order_is_the_code(tmp_path, library, settings):
    model, config = trained(tmp_path, library, ROWS, **settings)
    assert_matches(config, model.predict)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_category_that_training_never_saw_is_refused(tmp_path, library):
    _, config = trained(tmp_path, library, frame(ROWS), ["Road", "gravel", "grass", "ice"])
    with pytest.raises(
        ExplainerError, match=r"not trained with the category 'ice'.*grass, gravel, road"
    ):
        Explainer.from_yaml(config)


def test_an_onnx_pipeline_is_given_the_words(tmp_path):
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    def plain(rows):
        return frame(rows).astype({"terrain": object, "load": "f", "speed": "f"})

    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["terrain"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, Ridge()).fit(plain(ROWS), terrain_minutes(ROWS))
    (tmp_path / "m.onnx").write_bytes(skl2onnx.to_onnx(model, plain(ROWS[:1])).SerializeToString())
    assert_matches(
        write_terrain_model(tmp_path, {"onnx": "m.onnx"}), lambda r: model.predict(plain(r)), 1e-3
    )
    with pytest.raises(ExplainerError, match="not trained with the category 'Road'"):
        Explainer.from_yaml(
            write_terrain_model(tmp_path, {"onnx": "m.onnx"}, ["Road", *TERRAIN[1:]])
        )


@pytest.mark.parametrize("method", ["mean", "refit"])
def test_only_marginal_can_compare_with_categories(tmp_path, method):
    config = write_terrain_model(tmp_path)
    assert Explainer.from_yaml(config).spec.method == "marginal"
    text = json.loads(config.read_text())
    text["background"] |= {"method": method, "target": "minutes"}
    config.write_text(json.dumps(text))
    with pytest.raises(ExplainerError, match=r"'terrain' has categories.*write method: marginal"):
        Explainer.from_yaml(config)


def test_people_give_the_word_or_the_code_and_a_message_the_code(tmp_path):
    explainer = Explainer.from_yaml(write_terrain_model(tmp_path))
    results = [
        explainer.explain(MISSION | {"terrain": given}) for given in ("gravel", " Gravel", 1, "1")
    ]
    results.append(explainer.answer([*MISSION], [8.0, 1.5, 1.0]))
    assert {result.predicted_minutes for result in results} == {terrain_minutes([[8, 1.5, 1]])[0]}
    assert (results[0].mission, results[0].values["terrain"]) == (MISSION, 1)
    for code in (3.0, -1.0, 0.5):
        answer = explainer.answer([*MISSION], [8.0, 1.5, code])
        assert answer.causes == [Cause.UNKNOWN_CATEGORY]
        assert answer.reason.endswith("give one of 0 (road), 1 (gravel), 2 (grass)")
    with pytest.raises(ExplainerError, match="terrain is 'mud'; give one of road, gravel, grass"):
        explainer.explain(MISSION | {"terrain": "mud"})
    many = explainer.explain_many(
        {"load": [8] * 4, "speed": [1.5] * 4, "terrain": ["GRASS", "mud", None, 0]}
    )
    assert many.status.tolist() == [Status.OK, Status.REJECTED, Status.REJECTED, Status.OK]
    assert "'mud'; give one of road" in many[1].reason


def test_where_words_are_numbers_a_number_is_never_taken_for_a_code(tmp_path):
    gears = write_terrain_model(tmp_path, {"formula": '100 - 9*(terrain == "1")'}, [1, 2, 3])
    explainer = Explainer.from_yaml(gears)
    assert explainer.explain(MISSION | {"terrain": 1.0}).predicted_minutes == 91
    with pytest.raises(ExplainerError, match="give one of 1, 2, 3"):
        explainer.explain(MISSION | {"terrain": 0})


@pytest.mark.parametrize("library", [None, "xgboost", "lightgbm"])
def test_advice_names_the_category_with_the_most_minutes(tmp_path, library):
    config = (
        trained(tmp_path, library, frame(ROWS))[1] if library else write_terrain_model(tmp_path)
    )
    explainer = Explainer.from_yaml(config)
    need = explainer.explain(MISSION | {"terrain": "grass"}).safe_minutes - 0.1
    result = explainer.explain(MISSION, need)
    advice = {each.name: each for each in result.advice}
    assert (advice["terrain"].text, advice["terrain"].value) == ("set terrain to road", 0)
    assert (
        explainer.explain(MISSION | {"load": advice["load"].value}, need).verdict is Verdict.ENOUGH
    )
