import contextlib
import json
import pickle
import re

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_explains, value_function

from rig.model_files import HIGH, LOW, NAMES, ROOT, battery, explainer_for, numbered, write_model
from shap_explainer import Explainer, ExplainerError

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")
pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.usefixtures("no_second_try")

# Rounded as sensors round, so that many values sit right on a threshold.
ROWS = np.random.default_rng(0).uniform(LOW, HIGH, (600, 4)).round(1)
MINUTES = battery(ROWS).clip(5) + np.random.default_rng(1).normal(0, 1, 600)
FLOAT32 = 3e-4  # XGBoost adds up in float32


def xgb(**settings):
    return xgboost.XGBRegressor(**{"n_estimators": 12, "max_depth": 4, "n_jobs": 1} | settings)


def lgb(**settings):
    return lightgbm.LGBMRegressor(**{"n_estimators": 12, "n_jobs": 1, "verbose": -1} | settings)


def saved(folder, model):
    """The kind and the file's bytes, as `save_model` writes them."""
    kind = type(model).__module__.split(".")[0]
    getattr(model, "booster_", model).save_model(folder / "trained.json")
    return kind, (folder / "trained.json").read_bytes()


def loaded(folder, model, rows=ROWS[:20], method="marginal", names=NAMES, inputs=NAMES):
    kind, source = saved(folder, model)
    return explainer_for(source, rows, method, names, kind, inputs=tuple(inputs))


def predictions(explainer, rows):
    return explainer.explain_many(dict(zip(explainer.spec.names, rows.T))).predicted_minutes


MODELS = {
    "xgboost": xgb,
    "xgboost exact": lambda: xgb(tree_method="exact", gamma=500),
    "xgboost dart": lambda: xgb(booster="dart", rate_drop=0.3),
    "xgboost forest": lambda: xgb(num_parallel_tree=3, subsample=0.7),
    "xgboost stumps": lambda: xgb(max_depth=1),
    "xgboost absolute": lambda: xgb(objective="reg:absoluteerror"),
    "xgboost gamma": lambda: xgb(objective="reg:gamma"),
    "xgboost no split": lambda: xgb(gamma=1e12),
    "xgboost deep": lambda: xgb(max_depth=0, n_estimators=3, reg_lambda=0),
    "lightgbm": lgb,
    "lightgbm own loss": lambda: lgb(
        objective=lambda y, p: (np.where(p > y, 9, 1) * (p - y), np.where(p > y, 9.0, 1))
    ),
    "lightgbm forest": lambda: lgb(boosting_type="rf", subsample=0.7, subsample_freq=1),
    "lightgbm zero as missing": lambda: lgb(zero_as_missing=True),
    "lightgbm dart": lambda: lgb(boosting_type="dart"),
    "lightgbm poisson": lambda: lgb(objective="poisson"),
    "lightgbm no split": lambda: lgb(min_child_samples=1000),
    "lightgbm deep": lambda: lgb(num_leaves=400, min_child_samples=1, n_estimators=3),
}


@pytest.mark.parametrize("method", ["mean", "marginal"])
@pytest.mark.parametrize("name", MODELS)
def test_trees_match_brute_force_over_the_library_itself(tmp_path, name, method):
    model = MODELS[name]().fit(ROWS, MINUTES)
    explainer = loaded(tmp_path, model, method=method)
    assert predictions(explainer, ROWS) == pytest.approx(model.predict(ROWS), abs=FLOAT32)
    assert explainer.model.predict(ROWS.T) == pytest.approx(model.predict(ROWS), abs=FLOAT32)
    for mission in ROWS[100:103]:
        value = value_function(model.predict, mission, ROWS[:20], method)
        assert_explains(explainer, mission, value, FLOAT32 if "xgboost" in name else 1e-9)


@pytest.mark.parametrize("make", [xgb, lgb])
def test_values_on_and_beside_every_threshold_go_the_librarys_way(tmp_path, make):
    column = ROWS[:, 2:3]
    model = make(max_depth=6).fit(column, MINUTES + 50 * np.sign(column[:, 0]))
    values = np.unique(column)
    values = np.concatenate([values, (values[1:] + values[:-1]) / 2, [np.float32(-1e-35), 1e-35]])
    single = values.astype(np.float32)
    below = np.nextafter(single, np.float32(-99)).astype(float)
    edges = np.concatenate([values, single, below, (below + single) / 2])
    probes = np.concatenate([edges, np.nextafter(edges, 99), np.nextafter(edges, -99)])[:, None]
    explainer = loaded(tmp_path, model, column[:5], names=["t"], inputs=[])
    assert predictions(explainer, probes) == pytest.approx(model.predict(probes), abs=FLOAT32)


@pytest.mark.parametrize("depth", [3, 14])
def test_fifty_features_match_a_sum_over_single_rows_of_brute_force(tmp_path, depth):
    """Against one row, only the features where the mission differs from it are players."""
    random, names = np.random.default_rng(2), numbered(50)
    rows = random.normal(size=(1500, 50))
    model = lgb(max_depth=depth, num_leaves=200, min_child_samples=2).fit(
        rows, np.sin(rows).sum(axis=1)
    )
    mission, background, expected = rows[0], np.tile(rows[0], (10, 1)), np.zeros(50)
    for row, players in zip(background, random.permutation(50).reshape(10, 5)):
        row[players] = random.normal(size=5)
        whole = value_function(model.predict, mission, [row])
        expected[players] = oracle.shapley_values(
            lambda s, p=players, v=whole: v(frozenset(p[list(s)])), 5
        )
    result = loaded(tmp_path, model, background, names=names, inputs=names).explain(
        dict(zip(names, mission))
    )
    assert result.contributions == pytest.approx(dict(zip(names, expected / 10)), abs=1e-10)
    assert result.interactions == {}


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_early_stopping_follows_whoever_saved_the_model(tmp_path):
    noisy = MINUTES + np.random.default_rng(3).normal(0, 40, 600)
    data = {"X": ROWS[:400], "y": noisy[:400], "eval_set": [(ROWS[400:], noisy[400:])]}
    regressor = xgb(n_estimators=99, early_stopping_rounds=5, num_parallel_tree=2).fit(
        **data, verbose=False
    )
    booster = regressor.get_booster()
    light = lgb(n_estimators=99).fit(**data, callbacks=[lightgbm.early_stopping(5, verbose=False)])
    cases = [
        (regressor, regressor.predict(ROWS)),
        (booster, booster.predict(xgboost.DMatrix(ROWS))),
    ]
    assert abs(cases[0][1] - cases[1][1]).max() > 1
    for model, expected in [*cases, (light, light.predict(ROWS))]:
        assert predictions(loaded(tmp_path, model), ROWS) == pytest.approx(expected, abs=FLOAT32)


@pytest.mark.parametrize("spelling", ["5E1", "[5E1]"])
def test_base_score_with_and_without_brackets(tmp_path, spelling):
    model = xgb(base_score=50).fit(ROWS, MINUTES)
    document = json.loads(saved(tmp_path, model)[1])
    document["learner"]["learner_model_param"]["base_score"] = spelling
    explainer = explainer_for(
        json.dumps(document), ROWS[:5], "mean", NAMES, "xgboost", inputs=tuple(NAMES)
    )
    assert predictions(explainer, ROWS) == pytest.approx(model.predict(ROWS), abs=FLOAT32)


@pytest.mark.parametrize("make", [xgb, lgb])
def test_features_are_matched_by_the_names_in_the_model(tmp_path, make):
    names = ["load", "top speed", "temperature", "slope"]
    frame = pandas.DataFrame(ROWS, columns=names)[["slope", "load", "top speed"]]
    model = make().fit(frame, MINUTES)
    kind, _ = saved(tmp_path, model)
    explainer = Explainer.from_yaml(write_model(tmp_path, {kind: "trained.json"}, ROWS[:9], names))
    assert predictions(explainer, ROWS) == pytest.approx(model.predict(frame), abs=FLOAT32)
    assert explainer.explain(dict(zip(names, ROWS[50]))).contributions["temperature"] == 0
    with pytest.raises(ExplainerError, match="is not in `features`"):
        loaded(tmp_path, model, inputs=[])
    with pytest.raises(ExplainerError, match="names its own inputs"):
        loaded(tmp_path, model, names=names, inputs=names[:3])


@pytest.mark.parametrize("make", [xgb, lgb])
def test_a_model_without_names_needs_the_order_and_checks_catch_a_wrong_one(tmp_path, make):
    model = make().fit(ROWS[:, ::-1], MINUTES)
    kind, _ = saved(tmp_path, model)
    checks = [
        {"features": dict(zip(NAMES, ROWS[0])), "minutes": float(model.predict(ROWS[:1, ::-1])[0])}
    ]

    def load(**order):
        return Explainer.from_yaml(
            write_model(tmp_path, {kind: "trained.json", **order}, ROWS[:9], NAMES, checks=checks)
        )

    assert load(inputs=NAMES[::-1]).info
    with pytest.raises(ExplainerError, match=r"inputs: \[load, speed"):
        load()
    with pytest.raises(ExplainerError, match=r"checks\[1\].*order of the inputs"):
        load(inputs=NAMES)


def categorical():
    return pandas.DataFrame(ROWS, columns=NAMES).assign(
        load=pandas.Categorical(ROWS[:, 0].astype(int))
    )


REFUSED = [
    ("classifier", lambda: xgboost.XGBClassifier(n_estimators=2).fit(ROWS, MINUTES > 80)),
    (
        "classifier",
        lambda: lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(ROWS, MINUTES > 80),
    ),
    ("gblinear", lambda: xgboost.XGBRegressor(booster="gblinear").fit(ROWS, MINUTES)),
    ("several outputs", lambda: xgb().fit(ROWS, np.c_[MINUTES, MINUTES])),
    (
        "several outputs",
        lambda: xgb(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]).fit(ROWS, MINUTES),
    ),
    (
        r"write load: {categories: \[",
        lambda: xgb(enable_categorical=True).fit(categorical(), MINUTES),
    ),
    (
        r"give theirs {categories: \[0, 1, 2",
        lambda: lgb(min_data_per_group=5).fit(categorical(), MINUTES),
    ),
    ("linear trees", lambda: lgb(linear_tree=True).fit(ROWS, MINUTES)),
    ("regression sqrt", lambda: lgb(reg_sqrt=True).fit(ROWS, MINUTES)),
]


@pytest.mark.parametrize(("cause", "train"), REFUSED)
def test_what_is_not_reproduced_is_refused_by_name(tmp_path, cause, train):
    with pytest.raises(ExplainerError, match=cause):
        loaded(tmp_path, train())


def test_a_log_link_with_a_feature_that_it_never_reads(tmp_path):
    model = xgb(objective="reg:tweedie").fit(ROWS[:, 1:], MINUTES)
    value = value_function(lambda rows: model.predict(rows[:, 1:]), ROWS[50], ROWS[:20])
    assert_explains(loaded(tmp_path, model, inputs=NAMES[1:]), ROWS[50], value, FLOAT32)


def test_a_log_link_beyond_enumeration_is_refused(tmp_path):
    rows, names = np.random.default_rng(4).uniform(size=(300, 17)), numbered(17)
    model = xgb(objective="count:poisson").fit(rows, 9 * rows.sum(axis=1))
    with pytest.raises(ExplainerError, match="the limit is 16; a log link"):
        loaded(tmp_path, model, rows[:2], names=names, inputs=names)


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm"])
def test_a_pickle_is_refused_with_the_line_that_exports_it(kind):
    with pytest.raises(ExplainerError, match=r"pickle.*save_model\("):
        explainer_for(pickle.dumps(xgb()), ROWS[:2], kind=kind)


@pytest.mark.parametrize("name", [name for name in MODELS if "xgboost" in name])
def test_xgboosts_default_file_format_gives_the_same_as_json(tmp_path, name):
    model = MODELS[name]().fit(ROWS, MINUTES)
    model.save_model(tmp_path / "trained.ubj")
    source = (tmp_path / "trained.ubj").read_bytes()
    binary = explainer_for(source, ROWS[:20], "marginal", NAMES, "xgboost", inputs=tuple(NAMES))
    assert predictions(binary, ROWS) == pytest.approx(predictions(loaded(tmp_path, model), ROWS))


@given(st.integers(0, 10**6), st.binary(max_size=2))
def test_a_damaged_binary_file_is_read_or_refused(position, piece):
    source = (ROOT / "test/data/faults/xgb-ubjson/model.ubj").read_bytes()
    position %= len(source)
    source = source[:position] + piece + (source[position + len(piece) :] if piece else b"")
    with contextlib.suppress(ExplainerError):
        explainer = explainer_for(source, [[1, 1]], "mean", kind="xgboost", inputs=("x0", "x1"))
        assert piece and np.isfinite(explainer.explain({"x0": 2, "x1": 0.5}).predicted_minutes)


@pytest.fixture(scope="module", params=[xgb, lgb])
def small_file(request, tmp_path_factory):
    return saved(
        tmp_path_factory.mktemp("trees"),
        request.param(n_estimators=2, max_depth=2).fit(ROWS, MINUTES),
    )


PIECES = [
    b"",
    b"0",
    b"1",
    b"-1",
    b"7",
    b"9" * 30,
    b"1e999",
    b"nan",
    b"NaN",
    b"[]",
    b"null",
    b'"',
    b"\n",
    b"\xff",
]


@given(st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(PIECES)), min_size=1, max_size=2))
def test_fuzzed_tree_files_are_explained_exactly_or_refused(small_file, edits):
    kind, source = small_file
    for choice, piece in edits:
        words = list(re.finditer(rb"-?[\w.]+", source.split(b"feature_importances")[0]))
        word = words[choice % len(words)]
        source = source[: word.start()] + piece + source[word.end() :]
    try:
        explainer = explainer_for(source, ROWS[:5], "marginal", NAMES, kind, inputs=tuple(NAMES))
    except ExplainerError:
        return  # only loading may refuse, or shares that do not add up would pass as a refusal
    value = value_function(lambda rows: explainer.model.predict(rows.T), ROWS[9], ROWS[:5])
    size = abs(explainer.model.predict(ROWS.T)).max()
    assert_explains(explainer, ROWS[9], value, 1e-9 * (1 + size))
