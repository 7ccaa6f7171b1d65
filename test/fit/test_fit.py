import json

import numpy as np
import pytest

from rig.formula_fits import fit_to
from rig.model_files import BACKGROUND, MISSION_9, battery
from shap_explainer import Explainer, Verdict

DRONE = ["payload_kg", "speed_mps", "altitude_m"]


def test_an_exact_polynomial_is_recovered_with_no_spare_term(fit, tmp_path):
    facts = json.loads(fit(BACKGROUND, battery(BACKGROUND), "--json")[1])
    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")
    assert facts["degree"] == 2 and facts["cv_mae"] < 1e-9
    assert explainer.explain(MISSION_9).predicted_minutes == pytest.approx(65.595, abs=1e-3)
    assert explainer.info.pairs == (("load", "slope"),)
    assert (explainer.spec.background == BACKGROUND).all()
    assert explainer.spec.features[0].max == pytest.approx(
        BACKGROUND[:, 0].max() + 0.1 * np.ptp(BACKGROUND[:, 0]), abs=0.001
    )


def test_the_margin_gives_marginal_verdicts_and_covers_new_missions(fit, tmp_path):
    random, offset = np.random.default_rng(0), np.array([0, 0, 1e6, 0])
    rows = random.uniform(0, 5, (8000, 4)) + offset
    minutes = battery(rows - offset) + 100 + random.normal(0, 3, 8000)
    names = ["top speed", "on", "if", "Load (kg)"]
    assert fit(rows[:4000], minutes[:4000], names=names)[0] == 0
    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")
    results = explainer.explain_many(dict(zip(names, rows[4000:].T)))
    errors = abs(results.predicted_minutes - minutes[4000:])
    assert (errors <= explainer.spec.margin_minutes).mean() == pytest.approx(0.9, abs=0.02)
    assert (
        explainer.explain(results[0].values, results.predicted_minutes[0] - 1).verdict
        is Verdict.MARGINAL
    )
    assert (tmp_path / "fit_background.csv").exists()


@pytest.mark.parametrize(("target", "most"), [("battery_minutes", 0.222), ("energy_wh", 0.488)])
def test_real_flights_are_fitted_within_the_stated_error(cli, shared, tmp_path, target, most):
    flights = shared / "data/delivery_drone_flights.csv"
    options = ["--target", target, "--features", *DRONE, "--output", tmp_path / "drone.yaml"]
    assert json.loads(cli("fit", flights, *options, "--json")[1])["cv_mae"] <= most


def test_the_held_out_error_of_a_polynomial_is_that_of_least_squares_on_the_same_folds():
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn import linear_model, pipeline, preprocessing

    minutes = battery(BACKGROUND) + np.random.default_rng(1).normal(0, 3, 200)
    chosen = fit_to(BACKGROUND.T, minutes)
    model = pipeline.make_pipeline(
        preprocessing.PolynomialFeatures(2), linear_model.LinearRegression()
    )
    folds = selection.KFold(10, shuffle=True, random_state=0)
    errors = abs(selection.cross_val_predict(model, BACKGROUND, minutes, cv=folds) - minutes)
    assert chosen.cv_mae == pytest.approx(errors.mean(), rel=0.005)
    assert chosen.row_margin == sorted(chosen.errors)[180]
    assert chosen.row_margin <= chosen.margin <= 1.05 * chosen.row_margin


def test_it_names_dropped_rows_constant_columns_little_data_and_a_useless_model(fit):
    rows = BACKGROUND[:25] * [1, 1, 1, 0]
    noise = np.random.default_rng(2).normal(50, 5, 25)
    status, out, _ = fit(rows, noise, edit=lambda text: text + "\n1,,3,0,50\n1,n/a,3,0,50")
    assert status == 0
    for part in (
        "row 27, column 'speed'",
        "row 28",
        "'slope' is constant",
        "too little data",
        "no better than",
    ):
        assert part in out


def test_what_cannot_be_fitted_is_refused(fit, tmp_path):
    minutes = battery(BACKGROUND)
    assert "too little data, with 5 usable rows" in fit(BACKGROUND[:5], minutes[:5])[2]
    assert "target is constant" in fit(BACKGROUND, minutes * 0)[2]
    assert (
        "could be 1234" in fit(BACKGROUND, minutes, edit=lambda text: text + '\n"1,234",1,1,1,1')[2]
    )
    assert not (tmp_path / "fit.yaml").exists()


def test_it_overwrites_nothing_unasked(fit, tmp_path):
    (tmp_path / "fit.yaml").write_text("mine")
    status, _, errors = fit(BACKGROUND, battery(BACKGROUND))
    assert (status, (tmp_path / "fit.yaml").read_text()) == (2, "mine") and "--force" in errors
    assert fit(BACKGROUND, battery(BACKGROUND), "--force")[0] == 0
    assert (
        fit(BACKGROUND, battery(BACKGROUND), "--force", "--output", tmp_path / "past.csv")[0] == 2
    )


@pytest.mark.parametrize(("values", "method"), [((0, 1), "marginal"), ((0, 2), "mean")])
def test_a_flag_is_not_averaged(fit, tmp_path, values, method):
    rows = BACKGROUND.copy()
    rows[:, 3] = np.resize(values, len(rows))
    assert fit(rows, battery(rows))[0] == 0
    spec = Explainer.from_yaml(tmp_path / "fit.yaml").spec
    assert (spec.method, spec.doubts) == (method, ())


def test_well_spread_missions_get_no_warning_and_lose_no_row(fit):
    minutes = battery(BACKGROUND) + np.random.default_rng(3).normal(0, 3, 200)
    facts = json.loads(fit(BACKGROUND, minutes, "--json")[1])
    assert (facts["warnings"], facts["dropped"], facts["settings"]) == ([], [], None)
    assert facts["setting_mae"] is None and "max(" not in facts["formula"]


def test_outlying_rows_are_named_and_bend_neither_formula_nor_ranges(fit, tmp_path):
    rows, minutes = BACKGROUND.copy(), battery(BACKGROUND)
    rows[3, 0], rows[5, 2], minutes[minutes.argmax()], minutes[7] = 81, -999, 0, 9999
    facts = json.loads(fit(rows, minutes, "--json")[1])
    assert facts["rows"] == 196
    for part in ("row 5, column 'load': 81", "row 7, column 'temp", "row 9, column 'minutes'"):
        assert part in " ".join(facts["dropped"])
    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")
    assert explainer.explain(MISSION_9).predicted_minutes == pytest.approx(65.595, abs=1e-3)
    assert explainer.spec.features[0].max <= 11


def test_dropped_missions_count_against_the_margin():
    minutes = battery(BACKGROUND) + np.random.default_rng(1).normal(0, 3, 200)
    chosen = fit_to(BACKGROUND.T, minutes, misses=10)
    assert (
        chosen.margin >= chosen.row_margin == sorted(chosen.errors)[189]
    )  # 190 of 210 are covered


@pytest.mark.filterwarnings("error")
def test_the_only_missions_that_differ_are_not_dropped(fit):
    minutes = np.where(np.arange(200) < 12, 30.0, 60.0)
    facts = json.loads(fit(BACKGROUND, minutes, "--json")[1])
    assert (facts["rows"], facts["dropped"]) == (200, [])
