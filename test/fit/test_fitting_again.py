"""`fit --config`: where the new missions say nothing, the earlier model stands."""

import json
from itertools import product

import numpy as np
import pytest

from rig.log_tables import asked, fit_for_20_months, fit_to_a_mild_month, noisy
from rig.model_files import (
    COLD,
    EARLIER_HIGH,
    EARLIER_LOW,
    MILD,
    NAMES,
    TERRAIN,
    earlier_model,
    missions_at,
    numbered,
    polynomial,
    terrain_minutes,
    terrain_missions,
    write_model,
    write_terrain_model,
)
from shap_explainer import Explainer, Status, Verdict
from shap_explainer.fit.branches import Branch, branches_of, corrected, text_of, uncorrected


@pytest.fixture
def again(fit, tmp_path):
    def run(old, rows, minutes, names=NAMES):
        status, out, errors = fit(rows, minutes, "--config", old, "--force", "--json", names=names)
        assert status == 0, errors
        return Explainer.from_yaml(tmp_path / "fit.yaml"), json.loads(out)

    return run


@pytest.mark.parametrize(("kind", "level"), [("formula", 1.2), ("physical", 1), ("trees", 0.8)])
def test_a_mild_month_loses_no_range_and_stays_honest_in_the_cold(tmp_path, kind, level):
    """The benchmark has each kind at each level."""
    if kind == "trees":
        pytest.importorskip("lightgbm")
    found = fit_to_a_mild_month(tmp_path, kind, level)
    assert found.meets_targets, found


def test_it_says_which_ranges_rest_on_the_earlier_model(fit, tmp_path):
    rows = missions_at(np.random.default_rng(0), 100, MILD)
    rows[:2, 2] = MILD
    out = fit(rows, 0.8 * polynomial(rows), "--config", earlier_model(tmp_path, "formula")[0])[1]
    for text in (out, (tmp_path / "fit.yaml").read_text()):
        assert "the earlier model stands there, times 0.8 " in text
        assert "temperature from -10 to 12.8 and from 27.2 to 40" in text


def test_a_loss_towards_the_cold_edge_carries_on_beyond_it(again, tmp_path):
    random, (old, truth) = np.random.default_rng(0), earlier_model(tmp_path, "formula")
    rows = missions_at(random, 200, (5, 30))
    worse = np.interp(rows[:, 2], [10, 20], [0.8, 1])
    model, _ = again(old, rows, noisy(random, worse * truth(rows)))
    cold = missions_at(random, 500, (-10, 0))
    assert (asked(model, cold).safe_minutes < 0.8 * truth(cold)).all()


def test_many_fits_neither_grow_nor_drift_nor_miss_a_slow_decline(tmp_path):
    """The benchmark also has batteries that stay as they are."""
    found = fit_for_20_months(tmp_path, "formula", decline=0.99)
    assert found.meets_targets, found


def test_what_one_winter_showed_outlasts_a_summer_of_fits(again, tmp_path):
    random, (old, truth) = np.random.default_rng(2), earlier_model(tmp_path, "physical")
    for temperatures, level in [(COLD, 0.7)] + [(MILD, 1)] * 12:
        rows = missions_at(random, 80, temperatures)
        model, _ = again(old, rows, noisy(random, level * truth(rows)))
        old = tmp_path / "fit.yaml"
    for temperatures, level in (COLD, 0.7), (MILD, 1):
        rows = missions_at(random, 500, temperatures)
        assert abs(asked(model, rows).predicted_minutes / truth(rows) / level - 1).mean() <= 0.03


def test_missions_that_cover_everything_replace_the_last_correction(again, tmp_path):
    random, (old, truth) = np.random.default_rng(3), earlier_model(tmp_path, "physical")
    for _ in range(3):
        rows = missions_at(random, 200)
        _, facts = again(old, rows, noisy(random, 1.2 * truth(rows)))
        old = tmp_path / "fit.yaml"
        assert facts["from_earlier"] == [] and facts["formula"].count("sqrt") == 1


def test_a_new_range_is_trusted_only_as_it_was_driven(again, tmp_path):
    random, (old, truth) = np.random.default_rng(4), earlier_model(tmp_path, "physical")
    rows = missions_at(random, 100, (-30, -5)) * [0.3, 1, 1, 1]
    model, _ = again(old, rows, noisy(random, truth(rows)))
    corners = np.array([*product(*zip(EARLIER_LOW, EARLIER_HIGH))], float)
    assert (asked(model, np.r_[rows, corners]).status == Status.OK).all()
    assert asked(model, np.array([[9.5, 1, -29, 4]])).status == Status.OUT_OF_RANGE
    assert [each.min for each in model.spec.features[::3]] == [0, 0]
    between = missions_at(random, 1000, (-30, -10))
    found = asked(model, between)
    assert (found.safe_minutes < truth(between))[found.status == Status.OK].all()


def test_the_earlier_limits_stay_until_a_mission_passes_them(again, tmp_path):
    region = [
        {"weights": {"load": 1, "slope": 1}, "max": 12},
        {"weights": {"speed": 10, "temperature": -1}, "max": 20},
    ]
    old, truth = earlier_model(tmp_path, "formula", region=region)
    rows = missions_at(np.random.default_rng(5), 200, MILD)
    rows = rows[rows[:, 0] + rows[:, 3] < 15]
    model, _ = again(old, rows, truth(rows))
    moved, kept = model.spec.region[:2]
    assert moved.max == pytest.approx(15, abs=0.3) and kept.max == 20
    assert (asked(model, rows).status == Status.OK).all()


@pytest.mark.parametrize("driven", [[0, 2], [1]])
def test_a_category_that_no_new_mission_has_keeps_its_code_and_minutes(again, tmp_path, driven):
    rows = terrain_missions(200)
    is_driven = np.isin(rows[:, 2], driven)
    new, names = rows[is_driven], ["load", "speed", "terrain"]
    model, facts = again(write_terrain_model(tmp_path), new, 0.9 * terrain_minutes(new), names)
    assert model.spec.features[2].categories == tuple(TERRAIN)
    assert model.model.predict(rows.T) == pytest.approx(0.9 * terrain_minutes(rows), rel=1e-3)
    absent = dict(zip(names, rows[~is_driven][0]))
    assert model.explain(absent, 30).verdict is Verdict.ENOUGH
    assert facts["margin_share"] == 0.1  # as the earlier model's was

    # With a feature left out, the earlier model cannot say, and the category is ruled out.
    model, facts = again(
        write_terrain_model(tmp_path), new[:, ::2], terrain_minutes(new), names[::2]
    )
    assert "leaves out its 'speed'" in " ".join(facts["warnings"])
    assert model.spec.features[1].categories == tuple(TERRAIN) and model.spec.features[0].min == 0
    del absent["speed"]
    assert model.explain(absent, 30).verdict is Verdict.UNKNOWN


def test_features_may_be_added_and_come_in_another_order(again, tmp_path):
    pytest.importorskip("lightgbm")
    random, (old, truth) = np.random.default_rng(6), earlier_model(tmp_path, "trees")
    rows, wind = missions_at(random, 100, MILD), random.uniform(-1, 1, 100)
    model, _ = again(old, np.c_[wind, rows[:, ::-1]], truth(rows) - wind, ["wind", *NAMES[::-1]])
    cold = np.array([5, 1, 0, 4.0])
    result = model.explain(dict(zip(NAMES, cold), wind=0), 30)
    assert result.verdict is Verdict.ENOUGH and 0.88 < result.predicted_minutes / truth(cold) < 1


def test_trees_that_no_formula_can_follow_get_a_careful_copy_and_a_warning(again, tmp_path):
    lightgbm, random = pytest.importorskip("lightgbm"), np.random.default_rng(7)

    def truth(rows):
        return polynomial(rows) * np.where(rows[:, 2] < 0, 0.4, 1)

    rows = missions_at(random, 3000)
    data = lightgbm.Dataset(rows, truth(rows), feature_name=NAMES)
    lightgbm.train({"verbose": -1, "num_threads": 1}, data, 80).save_model(tmp_path / "step.txt")
    old, _ = earlier_model(tmp_path, "formula", model={"lightgbm": "step.txt"})
    mild = missions_at(random, 100, MILD)
    model, facts = again(old, mild, noisy(random, truth(mild)))
    assert "cannot follow the earlier model closely" in " ".join(facts["warnings"])
    cold = missions_at(random, 2000, COLD)
    assert (asked(model, cold).safe_minutes > truth(cold)).mean() <= 0.02


def test_too_many_features_to_explain_with_branches_lose_their_ranges_aloud(again, tmp_path):
    random, names = np.random.default_rng(8), numbered(18)
    formula = {"formula": "200 - " + " - ".join(names)}
    old = write_model(tmp_path, formula, random.uniform(0, 10, (30, 18)), method="mean")
    rows = random.uniform(4, 6, (200, 18))
    model, facts = again(old, rows, noisy(random, 200 - rows.sum(axis=1)), names)
    assert "cannot stand" in " ".join(facts["warnings"])
    assert model.explain(dict.fromkeys(names, 9), 1).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    "formula", ["2 * (a) + 3", "2 * (a) if (b) else c", "`a) if (` * (b == ')')"]
)
def test_branches_are_read_back_whatever_they_hold(formula):
    assert branches_of(formula) == [Branch(1, formula)] and uncorrected(formula) == formula
    branches = [Branch(1, formula, formula), Branch(1e-05, formula)]
    assert branches_of(" ".join(text_of(branches).split())) == branches
    assert uncorrected(" ".join(corrected(Branch(0.8, formula), formula).split())) == formula
