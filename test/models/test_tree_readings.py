"""What a file of trees leaves open: the rounds that predict, and the number that means missing."""

import json

import numpy as np
import pytest
from oracle import assert_explains, value_function

from rig.model_files import HIGH, LOW, NAMES, battery, explainer_for, write_model
from shap_explainer import Explainer, ExplainerError, limits
from shap_explainer.codes import Cause

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.uniform(LOW, HIGH, (600, 4)).round(1)
MINUTES = battery(ROWS).clip(5)
NOISY = MINUTES + RANDOM.normal(0, 40, 600)
GAPS = RANDOM.random(ROWS.shape) < 0.25
FLOAT32 = 3e-4  # XGBoost adds up in float32
SMALL = {"n_estimators": 12, "max_depth": 4, "n_jobs": 1}


def from_file(folder, model, checks=(), rows=ROWS[:30], features=NAMES, **keys):
    model.save_model(folder / "trained.json")
    listed = [{"features": dict(zip(NAMES, row)), "minutes": float(m), **t} for row, m, t in checks]
    source = {"xgboost": "trained.json", "inputs": NAMES, **keys}
    return Explainer.from_yaml(
        write_model(folder, source, rows, NAMES, checks=listed, features=features)
    )


def is_ambiguous(explainer):
    return Cause.AMBIGUOUS_MODEL in explainer.spec.doubt_codes


def assert_predicts(explainer, rows, expected):
    """Also when it is built again from its spec, as an audit does."""
    for each in (explainer, Explainer(explainer.spec)):
        found = each.explain_many(dict(zip(NAMES, rows.T))).predicted_minutes
        assert found == pytest.approx(expected, abs=FLOAT32)
        assert each.info == explainer.info


@pytest.fixture(scope="module")
def stopped():
    """A Booster that stopped early, and its predictions with all rounds and with the best."""
    booster = xgboost.train(
        {"max_depth": 3, "num_parallel_tree": 2, "subsample": 0.8, "nthread": 1},
        xgboost.DMatrix(ROWS[:400], NOISY[:400]),
        99,
        evals=[(xgboost.DMatrix(ROWS[400:], NOISY[400:]), "held_out")],
        early_stopping_rounds=5,
        verbose_eval=False,
    )
    rows, best = xgboost.DMatrix(ROWS), (0, booster.best_iteration + 1)
    minutes = {"all": booster.predict(rows), "best": booster.predict(rows, iteration_range=best)}
    assert abs(minutes["all"][0] - minutes["best"][0]) > 0.1
    return booster, minutes


def test_a_booster_that_stopped_early_uses_all_rounds_in_doubt(tmp_path, stopped):
    booster, minutes = stopped
    explainer = from_file(tmp_path, booster)
    (doubt,) = explainer.info.doubts
    assert doubt.cause == Cause.AMBIGUOUS_MODEL
    assert "model.rounds to all or best" in doubt.text
    assert_predicts(explainer, ROWS, minutes["all"])


@pytest.mark.parametrize("rounds", ["all", "best"])
def test_the_key_or_a_check_settles_the_rounds(tmp_path, stopped, rounds):
    booster, minutes = stopped
    by_key = from_file(tmp_path, booster, rounds=rounds.upper())
    by_check = from_file(tmp_path, booster, [(ROWS[0], minutes[rounds][0], {})])
    for explainer in (by_key, by_check):
        assert not is_ambiguous(explainer)
        assert_predicts(explainer, ROWS, minutes[rounds])


def test_a_check_that_both_readings_pass_settles_nothing(tmp_path, stopped):
    booster, minutes = stopped
    explainer = from_file(tmp_path, booster, [(ROWS[0], minutes["best"][0], {"tolerance": 50})])
    assert is_ambiguous(explainer)
    assert_predicts(explainer, ROWS, minutes["all"])


def test_a_check_that_contradicts_the_key_is_refused(tmp_path, stopped):
    booster, minutes = stopped
    with pytest.raises(ExplainerError, match=r"checks\[1\]"):
        from_file(tmp_path, booster, [(ROWS[0], minutes["best"][0], {})], rounds="all")


def test_rounds_that_change_nothing_leave_no_doubt(tmp_path, stopped):
    booster = stopped[0].copy()
    booster.best_iteration = booster.num_boosted_rounds() - 1
    assert not is_ambiguous(from_file(tmp_path, booster))
    settings = {"eta": 0, "nthread": 1}
    idle = xgboost.train(settings, xgboost.DMatrix(ROWS, NOISY), 2, xgb_model=booster)
    assert idle.best_iteration < idle.num_boosted_rounds() - 1
    assert not is_ambiguous(from_file(tmp_path, idle))


def test_the_wrappers_best_round_is_certain_and_the_key_overrides_it(tmp_path):
    model = xgboost.XGBRegressor(n_estimators=99, early_stopping_rounds=5, n_jobs=1)
    model.fit(ROWS[:400], NOISY[:400], eval_set=[(ROWS[400:], NOISY[400:])], verbose=False)
    assert not is_ambiguous(from_file(tmp_path, model))
    every_round = model.get_booster().predict(xgboost.DMatrix(ROWS))
    assert_predicts(from_file(tmp_path, model, rounds="all"), ROWS, every_round)


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"rounds": "7"}, "model.rounds is '7'; use all or best"),
        ({"rounds": "best"}, "stores no best round; remove the key"),
        ({"missing": "blank"}, "model.missing is 'blank'; give the number"),
    ],
)
def test_a_key_that_cannot_be_followed_is_refused(tmp_path, keys, error):
    with pytest.raises(ExplainerError, match=error):
        from_file(tmp_path, xgboost.XGBRegressor(**SMALL).fit(ROWS, MINUTES), **keys)


@pytest.mark.parametrize("keep", [False, True])
def test_lightgbm_saves_just_the_rounds_that_it_predicts_with(keep):
    booster = lightgbm.train(
        {"verbose": -1, "num_threads": 1, "early_stopping_round": 5},
        lightgbm.Dataset(ROWS[:400], NOISY[:400]),
        valid_sets=[lightgbm.Dataset(ROWS[400:], NOISY[400:])],
        keep_training_booster=keep,
    )
    assert booster.num_trees() == booster.best_iteration + 5 * keep
    source = booster.model_to_string()
    explainer = explainer_for(source, ROWS[:9], "mean", NAMES, "lightgbm", inputs=tuple(NAMES))
    assert explainer.model.predict(ROWS.T) == pytest.approx(booster.predict(ROWS))


def with_gaps(missing):
    return np.where(GAPS, missing, ROWS)


def assert_game_explains(explainer, model, rows):
    """The game itself must add up, or the explainer would fall back on enumeration."""
    expected = model.predict(rows)
    assert explainer.model.predict(rows.T) == pytest.approx(expected, abs=FLOAT32)
    game = explainer.model.game(explainer.spec.reference_rows())
    predicted, shares = game.solve(rows.T, False)
    assert predicted == pytest.approx(expected, abs=FLOAT32)
    assert game.base + np.sum(shares, axis=0) == pytest.approx(predicted, abs=1e-9)
    for mission in rows[40:46]:
        value = value_function(model.predict, mission, explainer.spec.background)
        assert_explains(explainer, mission, value, FLOAT32)


@pytest.mark.parametrize("budget", [0, 60_000, limits.TREE_TABLE_BYTES])
@pytest.mark.parametrize(
    ("missing", "settings"),
    [(0, {}), (1.1, {"tree_method": "exact"}), (-999, {}), (0, {"objective": "reg:gamma"})],
)
def test_the_missing_number_takes_each_default(tmp_path, monkeypatch, missing, settings, budget):
    monkeypatch.setattr(limits, "TREE_TABLE_BYTES", budget)
    rows = with_gaps(missing)
    model = xgboost.XGBRegressor(missing=missing, **SMALL, **settings).fit(rows, MINUTES)
    explainer = from_file(tmp_path, model, rows=rows[:30], missing=missing)
    assert not is_ambiguous(explainer)
    assert explainer.model.description.endswith(f"with {missing} as missing")
    assert_game_explains(explainer, model, rows)


def test_lightgbm_with_zero_as_missing():
    rows = with_gaps(0)
    model = lightgbm.LGBMRegressor(zero_as_missing=True, verbose=-1, **SMALL).fit(rows, MINUTES)
    source = model.booster_.model_to_string()
    explainer = explainer_for(source, rows[:30], "marginal", NAMES, "lightgbm", inputs=tuple(NAMES))
    near_zero = [with_gaps(tiny)[:50] for tiny in (1e-35, -1e-35, 2e-35, -2e-35)]
    assert_game_explains(explainer, model, np.vstack([rows, *near_zero]))


@pytest.mark.parametrize("missing", [0, 1, 1.1])
def test_a_value_is_missing_when_it_is_the_same_in_float32(tmp_path, missing):
    model = xgboost.XGBRegressor(missing=missing, **SMALL).fit(with_gaps(missing), MINUTES)
    single = np.float32(missing)
    beside = np.nextafter(single, np.array([-9, 9], np.float32)).astype(float)
    halfway = (beside + float(single)) / 2
    values = [missing, -0.0, *beside, *halfway, *np.nextafter(halfway, [[-9], [9]]).ravel()]
    rows = np.vstack([with_gaps(value)[:50] for value in values])
    assert_game_explains(from_file(tmp_path, model, missing=missing), model, rows)


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize("method", ["exact", "approx", "hist"])
def test_signs_of_missing_values_put_zero_in_doubt_until_it_is_settled(tmp_path, method, depth):
    rows, settings = with_gaps(0), SMALL | {"tree_method": method, "max_depth": depth}
    model = xgboost.XGBRegressor(missing=0, **settings).fit(rows, MINUTES)
    as_zero, as_missing = model.get_booster().predict(xgboost.DMatrix(rows)), model.predict(rows)
    unsettled = from_file(tmp_path, model)
    assert "model.missing to nan or 0" in unsettled.info.doubts[0].text
    assert_predicts(unsettled, rows, as_zero)
    telling = abs(as_zero - as_missing).argmax()
    for stated, minutes in [(".nan", as_zero), ("NaN", as_zero), (0, as_missing)]:
        by_check = from_file(tmp_path, model, [(rows[telling], minutes[telling], {})])
        for explainer in (from_file(tmp_path, model, missing=stated), by_check):
            assert not is_ambiguous(explainer)
            assert_predicts(explainer, rows, minutes)


def test_missing_values_are_no_doubt_where_zero_cannot_occur(tmp_path):
    model = xgboost.XGBRegressor(**SMALL).fit(with_gaps(np.nan), MINUTES)
    ranges = {name: {"min": 1, "max": 40} for name in NAMES}
    assert not is_ambiguous(from_file(tmp_path, model, rows=ROWS[:9].clip(1), features=ranges))
    assert is_ambiguous(from_file(tmp_path, model, rows=ROWS[:99].clip(0), features=ranges))


def test_missing_values_are_no_doubt_where_they_go_the_way_of_zero(tmp_path):
    """Only the load is ever missing, and it then acts as a light one. The speed is never 0."""
    rows = (ROWS + 1) * [1, 1, 0, 0]
    minutes = 50 + 30 * (rows[:, 0] > 5) + 20 * (rows[:, 1] > 2)
    rows[rows[:, 0] < 2, 0] = np.nan
    model = xgboost.XGBRegressor(**SMALL).fit(rows, minutes)
    gap, zero = model.predict(np.array([[np.nan, 1, 0, 0], [0, 1, 0, 0]]))
    assert gap == zero
    for slowest, is_open in [(0.2, False), (0, True)]:
        ranges = {name: {} for name in NAMES} | {"speed": {"min": slowest}}
        assert is_ambiguous(from_file(tmp_path, model, features=ranges)) == is_open


@pytest.mark.parametrize("method", ["exact", "approx", "hist"])
def test_complete_data_is_never_in_doubt(tmp_path, method):
    weights = np.exp(np.random.default_rng(1).normal(0, 4, 600))  # which make for rounding
    settings = {"n_estimators": 40, "max_depth": 9, "objective": "reg:tweedie", "n_jobs": 1}
    model = xgboost.XGBRegressor(tree_method=method, **settings)
    assert not is_ambiguous(from_file(tmp_path, model.fit(ROWS, MINUTES, sample_weight=weights)))
    further = xgboost.XGBRegressor(tree_method="exact", **settings)
    further.fit(ROWS, NOISY.clip(5), xgb_model=model.get_booster())
    assert not is_ambiguous(from_file(tmp_path, further))


def test_a_default_that_rounding_turned_is_no_sign_of_missing_values(tmp_path):
    xgboost.XGBRegressor(**SMALL).fit(ROWS, MINUTES).save_model(tmp_path / "trained.json")
    document = json.loads((tmp_path / "trained.json").read_text())
    tree = document["learner"]["gradient_booster"]["model"]["trees"][0]
    tree["default_left"][1] = 1
    for share, undecided in [(0.001, {}), (0.5, {"missing": ("nan", "0")})]:
        tree["loss_changes"][1] = share * tree["loss_changes"][0]
        source = (json.dumps(document), ROWS[:9], "mean", NAMES, "xgboost")
        assert explainer_for(*source, inputs=tuple(NAMES)).model.undecided == undecided
