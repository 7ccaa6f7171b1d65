"""What `fit` predicts, and admits, where no mission has been."""

import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.formula_fits import fit_to, missions_of, predictions
from rig.model_files import BACKGROUND, battery, numbered
from shap_explainer import Explainer, Verdict
from shap_explainer.fit.outliers import far_targets
from shap_explainer.fit.regression import row_folds
from shap_explainer.fit.settings import find_settings, without_jitter

CELL = ["load_a", "ambient_c", "cycle"]
SETTINGS = [(1, 4), (1, 24), (2, 4), (2, 24), (4, 43)]


def discharge(load, ambient, cycle):
    return 115 / load * (1 - 0.4 * np.exp(-ambient / 12)) * (1 - 0.002 * cycle)


def synthetic_cells(jitter=0.01):
    """Three cells at each setting. Each has its own capacity, and its own error of current."""
    random, rows = np.random.default_rng(0), []
    for (load, ambient), _ in product(SETTINGS, range(3)):
        cycles = np.arange(1, 41)
        measured = load + jitter * (random.normal() + random.normal(0, 0.3, 40))
        minutes = discharge(load, ambient, cycles) * random.normal(random.normal(1, 0.03), 0.01, 40)
        rows.append(np.c_[measured, np.full(40, ambient), cycles, minutes])
    return np.vstack(rows)


def real_cells(shared):
    path = shared / "data/nasa_cell_discharges.csv"
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(3, 4, 2, 5))


@pytest.fixture(params=["real", "synthetic", "synthetic without jitter"])
def cells(request):
    if request.param == "real":
        return real_cells(request.getfixturevalue("shared"))
    return synthetic_cells(0.01 if request.param == "synthetic" else 0)


@pytest.mark.parametrize("last_cycle", [5, 15, 100])
def test_cells_are_sane_between_their_five_settings(fit, tmp_path, cells, last_cycle):
    cells = cells[cells[:, 2] <= last_cycle]
    rows, minutes = cells[:, :3], cells[:, 3]
    facts = json.loads(fit(rows, minutes, "--json", names=CELL)[1])
    assert (facts["settings"], facts["dropped"]) == (5, [])
    assert "only 5 distinct settings of 'load_a', 'ambient_c'." in facts["warnings"][0]
    assert f"held-out setting: {facts['setting_mae']:.3g}." in facts["warnings"][0]
    assert facts["cv_mae"] < 3 < facts["setting_mae"] < facts["margin_minutes"] < 40

    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")
    for load, ambient in [(1.5, 14), (2, 34), (1, 43), (3, 30)]:
        result = explainer.explain_many(dict(zip(CELL, [[load], [ambient], [3]])))
        truth = discharge(load, ambient, 3)
        assert abs(result.predicted_minutes[0] - truth) < facts["margin_minutes"]
        assert explainer.explain(result[0].values, truth).verdict is not Verdict.ENOUGH

    grid = np.array([*product(*np.linspace(rows.min(axis=0), rows.max(axis=0), 9).T)]).T
    written = explainer.explain_many(dict(zip(CELL, grid))).predicted_minutes
    assert written.min() >= 0 and written.max() <= 1.1 * minutes.max()
    assert written == pytest.approx(predictions(fit_to(rows.T, minutes), grid), abs=0.01)


@pytest.mark.parametrize("last_cycle", [15, 100])
def test_real_cells_are_predicted_near_what_their_capacity_implies(shared, last_cycle):
    cells = real_cells(shared)
    *columns, minutes = cells[cells[:, 2] <= last_cycle].T
    between = np.array([[1.5, 14, 10], [2, 34, 10]]).T
    assert predictions(fit_to(np.array(columns), minutes), between) == pytest.approx(
        [70, 55], abs=15
    )


def penalised(regression, rows):
    """The fitted terms, scaled so that one ridge penalty does for all."""
    degrees = regression.terms.degrees
    values = regression.terms.values(rows.T) / 6.0 ** ((degrees - 1) / 2)
    return values[:, (degrees > 0) & (degrees <= regression.degree)]


def test_the_regression_agrees_with_scikit_learn_on_rows_and_on_settings():
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn.linear_model import Ridge

    cells = synthetic_cells(jitter=0)
    rows, minutes = cells[:, :3], cells[:, 3]
    ours = missions_of(rows.T, minutes).regression(minutes)
    design = penalised(ours, rows)

    def predicted(train, test):
        ridge = Ridge(ours.penalty * len(train), solver="svd")
        return ridge.fit(design[train], minutes[train]).predict(design[test])

    everything = np.arange(len(rows))
    assert ours.predict(rows.T) == pytest.approx(predicted(everything, everything))
    by_row = selection.KFold(10, shuffle=True, random_state=0).split(rows)
    by_setting = selection.LeaveOneGroupOut().split(rows, groups=np.repeat(range(5), 120))
    settings = find_settings(dict(zip(CELL, rows.T)))
    for folds, splits in (row_folds(len(rows)), by_row), (settings.folds, by_setting):
        held_out = ours.held_out(folds, rows.T)
        for train, test in splits:
            assert held_out[test] == pytest.approx(predicted(train, test))


@pytest.mark.parametrize("noise", [1, 10, 30])
def test_the_penalty_is_the_one_that_scikit_learn_finds_likeliest(noise):
    linear_model = pytest.importorskip("sklearn.linear_model")
    minutes = battery(BACKGROUND) + np.random.default_rng(0).normal(0, noise, 200)
    ours = missions_of(BACKGROUND.T, minutes).regression(minutes)
    theirs = linear_model.BayesianRidge().fit(penalised(ours, BACKGROUND), minutes)
    step = 10 ** (1 / 3)  # between the penalties that are tried
    assert 1 / step < 200 * ours.penalty * theirs.alpha_ / theirs.lambda_ < step


def test_the_error_of_the_mean_agrees_with_scikit_learn():
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn.dummy import DummyRegressor

    minutes, folds = battery(BACKGROUND), selection.KFold(10, shuffle=True, random_state=0)
    predicted = selection.cross_val_predict(DummyRegressor(), BACKGROUND, minutes, cv=folds)
    assert fit_to(BACKGROUND.T, minutes).mean_mae == pytest.approx(abs(predicted - minutes).mean())


@given(
    seed=st.integers(0, 2**32 - 1),
    settings=st.integers(2, 9),
    clustered=st.integers(1, 3),
    jitter=st.sampled_from([0, 1e-6, 0.002, 0.01, 0.05]),
    rows=st.sampled_from([60, 300]),
)
def test_any_clustered_fleet_is_sane_all_over_its_ranges(seed, settings, clustered, jitter, rows):
    random = np.random.default_rng(seed)
    at = random.integers(settings, size=rows)
    true = random.uniform(size=(3, rows))
    true[:clustered] = random.uniform(size=(clustered, settings))[:, at]
    minutes = discharge(1 + 2 * true[0], 40 * true[1], 100 * true[2])
    minutes *= random.normal(1, 0.02, settings)[at] * random.normal(1, 0.02, rows)
    columns = true + random.normal(0, jitter, true.shape)

    chosen = fit_to(columns, minutes)
    anywhere = random.uniform(columns.min(axis=1), columns.max(axis=1), (500, 3)).T
    predicted = predictions(chosen, anywhere)
    assert predicted.min() >= 0 and (predicted - chosen.margin).max() <= 1.15 * 115
    assert (chosen.errors <= chosen.margin).mean() >= 0.9


@pytest.mark.parametrize("apart", [0, 1e-4, 0.02])
def test_features_that_move_together_are_not_trusted_apart(fit, tmp_path, apart):
    random = np.random.default_rng(4)
    load, speed = random.uniform(size=(2, 300))
    rows = np.c_[load, load + random.normal(0, apart, 300), speed]
    minutes = 120 / (1 + load + speed) + random.normal(0, 2, 300)
    _, out, _ = fit(rows, minutes, names=numbered(3))
    assert "follow from the others ('x0', 'x1')" in out and "held-out region" in out

    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")
    new = random.uniform(0.05, 0.95, (3, 1000))
    predicted = explainer.explain_many(dict(zip(numbered(3), new))).predicted_minutes
    assert predicted.min() > 30 and predicted.max() < 120
    low = predicted - explainer.spec.margin_minutes
    assert (low > 120 / (1 + new[0] + new[2])).mean() <= 0.05


def test_a_thin_tail_is_held_out_and_widens_the_margin():
    random = np.random.default_rng(8)
    load = 1 + random.lognormal(0, 0.8, 1000)
    chosen = fit_to(load[None], 120 / load + random.normal(0, 1, 1000))
    anywhere = np.linspace(load.min(), load.max(), 200)
    predicted = predictions(chosen, anywhere[None])
    assert predicted.min() >= 0 and (predicted - chosen.margin > 120 / anywhere).mean() <= 0.05
    assert chosen.is_in_doubt


def test_an_exact_polynomial_on_a_grid_is_recovered_with_no_doubt(fit):
    rows = np.array([*product([0, 5, 10], [0.5, 1, 2], [0, 20, 40], [0, 5, 10])], dtype=float)
    facts = json.loads(fit(rows, battery(rows), "--json")[1])
    assert (facts["degree"], facts["settings"], facts["warnings"]) == (2, 81, [])
    assert facts["margin_minutes"] < 1e-6 and facts["formula"].count("^") == 1


def test_jitter_and_a_few_strays_are_not_levels():
    random = np.random.default_rng(5)
    column = np.r_[random.normal(np.repeat([1, 2, 4], 100), 0.01), 1.3, 1.5, 2.7, 3.1, 3.5]
    assert len({*without_jitter(column)}) == find_settings({"load": column}).number == 3


def test_settings_are_found_in_a_long_table_that_cycles_through_them():
    columns = np.tile(np.array(SETTINGS, dtype=float), (10_000, 1)).T
    assert find_settings(dict(zip(CELL, columns))).number == 5


def test_a_rare_setting_that_drains_the_battery_is_no_outlier():
    random = np.random.default_rng(6)
    load = np.repeat([1.0, 2, 3, 4, 5], [100, 100, 10, 100, 100])
    minutes = np.where(load == 3, 20, 120 - 5 * load) + random.normal(0, 1, len(load))
    assert not far_targets(missions_of(load[None], minutes)).any()
    assert fit_to(load[None], minutes).margin > 80


def test_a_model_too_large_to_bound_says_where_it_strays(fit):
    cells = synthetic_cells()
    rows = np.c_[cells[:, :3], np.random.default_rng(7).uniform(size=(len(cells), 8))]
    status, out, _ = fit(rows, cells[:, 3], names=numbered(11))
    assert status == 0 and "the formula is below zero" in out and "max(" not in out
