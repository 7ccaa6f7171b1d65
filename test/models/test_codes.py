"""A trained file that stores no words gets the codes of its training, or is in doubt."""

import json
import shutil

import numpy as np
import pytest

from rig.model_files import ROOT, TERRAIN, terrain_minutes, terrain_missions, write_terrain_model
from shap_explainer import Cause, Explainer, ExplainerError, Verdict
from shap_explainer.files.model_file import read_model_file

FAULTS, PLACES = ROOT / "test/data/faults", terrain_missions(400)
MINUTES, INPUTS = terrain_minutes(PLACES), ["load", "speed", "terrain"]
KINDS = [
    "xgboost",
    "xgboost numeric",
    "lightgbm",
    "lightgbm numeric",
    "onnx forest",
    "onnx one-hot",
]


def trained(folder, kind, codes):
    """The keys under `model`, and the library's own minutes for `PLACES`."""
    library, _, style = kind.partition(" ")
    rows = np.c_[PLACES[:, :2], np.array(codes)[PLACES[:, 2].astype(int)]]
    path = folder / {"xgboost": "m.json", "lightgbm": "m.txt", "onnx": "m.onnx"}[library]
    if library == "xgboost":
        types = {} if style else {"feature_types": [*"qqc"], "enable_categorical": True}
        model = pytest.importorskip(library).XGBRegressor(n_estimators=9, max_depth=4, **types)
        model.fit(rows, MINUTES).save_model(path)
    elif library == "lightgbm":
        model = pytest.importorskip(library).LGBMRegressor(n_estimators=9, verbose=-1)
        model.fit(rows, MINUTES, categorical_feature=[] if style else [2]).booster_.save_model(path)
    else:
        skl2onnx, rows = pytest.importorskip("skl2onnx"), rows.astype(np.float32)
        from sklearn import compose, ensemble, linear_model, pipeline, preprocessing

        one_hot = (preprocessing.OneHotEncoder(handle_unknown="ignore"), [2])
        steps = {
            "forest": [ensemble.RandomForestRegressor(3, max_depth=6, random_state=0)],
            "one-hot": [
                compose.make_column_transformer(one_hot, remainder="passthrough"),
                linear_model.Ridge(),
            ],
            "linear": [linear_model.Ridge()],
        }
        model = pipeline.make_pipeline(*steps[style]).fit(rows, MINUTES)
        path.write_bytes(skl2onnx.to_onnx(model, rows[:1]).SerializeToString())
    return {library: path.name, "inputs": INPUTS}, model.predict(rows)


def loaded(folder, model, words, minutes=(), checked=()):
    """With a check for the first mission of each place in `checked`."""
    config = write_terrain_model(folder, model, words)
    rows = [PLACES[:, 2].tolist().index(place) for place in checked]
    checks = [
        {
            "features": dict(zip(INPUTS, [*PLACES[row, :2], words[int(PLACES[row, 2])]])),
            "minutes": float(minutes[row]),
        }
        for row in rows
    ]
    if checks:
        config.write_text(json.dumps(json.loads(config.read_text()) | {"checks": checks}))
    return Explainer.from_yaml(config)


def assert_settled(explainer, minutes):
    assert explainer.spec.doubts == ()
    columns = dict(zip(INPUTS, PLACES.T))
    columns["terrain"] = np.array(explainer.spec.features[2].categories)[PLACES[:, 2].astype(int)]
    results = explainer.explain_many(columns)
    assert results.predicted_minutes == pytest.approx(minutes, abs=1e-3)
    assert explainer.explain({n: c[0] for n, c in columns.items()}).predicted_minutes == (
        pytest.approx(minutes[0], abs=1e-3)
    )


def assert_in_doubt(explainer, key):
    result = explainer.answer(INPUTS, [2, 1, 0])
    assert Cause.AMBIGUOUS_MODEL in result.causes and f"model.{key}" in result.reason


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("words", "codes"),
    [([1, 2, 3], [1, 2, 3]), ([30, 10, 20], [30, 10, 20]), ([1, 2, 3], [0, 1, 2])],
    ids=["values", "unsorted values", "places"],
)
def test_the_file_shows_how_numbers_were_coded(tmp_path, kind, words, codes):
    model, minutes = trained(tmp_path, kind, codes)
    assert_settled(loaded(tmp_path, model, words), minutes)


@pytest.mark.parametrize(
    ("kind", "reading", "codes"),
    [
        ("onnx linear", "values", [30, 10, 20]),
        *((kind, "listed", [0, 1, 2]) for kind in ("onnx linear", "xgboost")),
        *((kind, "sorted", [2, 0, 1]) for kind in ("onnx linear", "lightgbm")),
    ],
)
def test_numbers_that_it_leaves_open_need_a_key_or_a_check(tmp_path, kind, reading, codes):
    (model, minutes), words = trained(tmp_path, kind, codes), [30, 10, 20]
    assert_in_doubt(loaded(tmp_path, model, words), "number_codes")
    assert_settled(loaded(tmp_path, model | {"number_codes": reading}, words), minutes)
    assert_settled(loaded(tmp_path, model, words, minutes, [0]), minutes)


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm", "onnx forest", "onnx linear"])
@pytest.mark.parametrize(("reading", "codes"), [("listed", [0, 1, 2]), ("sorted", [2, 1, 0])])
def test_words_need_a_key_or_a_check_for_each(tmp_path, kind, reading, codes):
    model, minutes = trained(tmp_path, kind, codes)
    assert_in_doubt(loaded(tmp_path, model, TERRAIN), "word_codes")
    assert_in_doubt(loaded(tmp_path, model, TERRAIN, minutes, [0]), "word_codes")
    stated = loaded(tmp_path, model | {"word_codes": reading}, TERRAIN)
    checked = loaded(tmp_path, model, TERRAIN, minutes, [0, 1, 2])
    for explainer in (stated, checked, Explainer(checked.spec)):
        assert_settled(explainer, minutes)
        assert explainer.spec.options == ({} if reading == "listed" else {"word_codes": reading})


def test_an_unknown_reading_is_refused(tmp_path):
    with pytest.raises(ExplainerError, match="word_codes is 'pandas'; write listed or sorted"):
        loaded(
            tmp_path, trained(tmp_path, "xgboost", [0, 1, 2])[0] | {"word_codes": "pandas"}, TERRAIN
        )


def with_text(folder, name, old, new):
    shutil.copytree(FAULTS / name, folder, dirs_exist_ok=True)
    config = folder / "model.yaml"
    config.write_text(config.read_text("utf-8").replace(old, new), "utf-8")
    return config


def test_gear_3_is_fed_as_3():
    explainer = Explainer.from_yaml(FAULTS / "lightgbm-integer-categories/model.yaml")
    result = explainer.explain({"load": 4.4, "speed": 1.86, "gear": 3}, 70)
    assert result.predicted_minutes == pytest.approx(47.14, abs=0.005)
    assert (result.verdict, result.causes) == (Verdict.SHORT, [])


def test_words_that_pandas_sorted_give_no_go_until_that_is_said(tmp_path):
    mission = {"load": 6.3, "speed": 1.71, "terrain": "mud"}
    result = Explainer.from_yaml(FAULTS / "xgb30-word-order/model.yaml").explain(mission, 80)
    assert result.verdict is not Verdict.ENOUGH and result.causes == [Cause.AMBIGUOUS_MODEL]
    config = with_text(tmp_path, "xgb30-word-order", "m.json", "m.json\n  word_codes: sorted")
    result = Explainer.from_yaml(config).explain(mission, 80)
    assert (result.predicted_minutes, result.causes) == (pytest.approx(59.52, abs=0.005), [])


def test_words_that_the_file_cut_off_are_read_in_an_order_that_fits_the_rest(tmp_path):
    explainer = Explainer.from_yaml(FAULTS / "xgb31-japanese-words/model.yaml")
    result = explainer.explain({"load": 5.2, "speed": 1.69, "terrain": "砂利"})
    assert result.predicted_minutes == pytest.approx(91.41, abs=0.005)
    assert result.causes == [Cause.AMBIGUOUS_MODEL]
    config = with_text(tmp_path, "xgb31-japanese-words", '"砂利", "芝生"', '"砂利", "芝生", "雪"')
    with pytest.raises(ExplainerError, match="the file has cut off the words of 'terrain'"):
        Explainer.from_yaml(config)


@pytest.mark.parametrize("name", ["expectile.json", "uint16.ubj", "uint32.ubj", "uint16.json"])
def test_expectiles_and_unsigned_categories_give_xgboosts_own_minutes(tmp_path, name):
    own = json.loads((FAULTS / "xgb34/predictions.json").read_text())[name]
    file = {
        "features": {"load": {}, "tool": {"categories": sorted({*own["tool"]})}},
        "model": {"xgboost": str(FAULTS / "xgb34" / name)},
        "background": {"rows": [{"load": 1, "tool": 10}]},
    }
    (tmp_path / "m.yaml").write_text(json.dumps(file))
    results = Explainer.from_yaml(tmp_path / "m.yaml").explain_many(own)
    assert results.predicted_minutes == pytest.approx(own["minutes"], abs=1e-4)


def audited(*configs):
    """By mission, the cause of its mismatch in a bag of release 0.2.0."""
    pytest.importorskip("rosbags"), pytest.importorskip("onnxruntime")
    from shap_explainer.audit.auditor import audit

    findings = audit([ROOT / "test/golden/format_2_faults.mcap"], [*map(read_model_file, configs)])
    found = {each.where.split("'")[1]: each.text.partition(":")[0] for each in findings.problems}
    assert +findings.counts == {"mismatched": len(found), "verified": 12 - len(found)}
    return found


BY_VALUE = dict.fromkeys(
    ["lightgbm-integer-categories", "xgboost by value", "lightgbm by value", "onnx by value"],
    "release 0.2.0 fed categories that are numbers by their place in the list",
)


def test_only_what_release_0_2_0_got_wrong_is_mismatched_with_the_cause():
    assert audited() == BY_VALUE
    folders = ("xgb30-word-order", "lightgbm-integer-categories")
    assert audited(*(FAULTS / name / "model.yaml" for name in folders)) == BY_VALUE


def test_a_model_file_that_settles_the_order_shows_older_answers_to_be_wrong(tmp_path):
    config = with_text(tmp_path, "xgb30-word-order", "m.json", "m.json\n  word_codes: sorted")
    cause = "release 0.2.0 fed words by their place in the list, where training had sorted them"
    assert audited(config) == BY_VALUE | {"xgb30-word-order": cause}


def test_saying_that_words_are_as_listed_keeps_the_id_of_release_0_2_0(tmp_path):
    config = with_text(tmp_path, "xgb30-word-order", "m.json", "m.json\n  word_codes: listed")
    assert Explainer.from_yaml(config).spec.model_id == "3522f0e36f95947b"
