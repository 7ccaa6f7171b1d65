"""A fitted model gives no go where no mission has been, and keeps it where they have."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rig.model_files import BACKGROUND, NAMES, ROOT, battery, numbered
from rig.synthetic_bags import write_stock_mcap
from shap_explainer import Explainer, Status, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.codes import Cause
from shap_explainer.fit.region import region_of
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.rules.verdict import Rules
from shap_explainer.spec.features import Feature
from shap_explainer.spec.model import ModelSpec, Planning
from shap_explainer.spec.region import Limit

TABLE = ROOT / "test/data/faults/fit-empty-corner/missions.csv"
CORNER = {"load": 9, "speed": 1.2, "temperature": 15, "slope": 13}


@pytest.fixture
def fitted(cli, tmp_path):
    options = ["--target", "minutes", "--features", *NAMES, "--output", tmp_path / "fit.yaml"]
    assert "none that is will get ENOUGH" in cli("fit", TABLE, *options)[1]
    return Explainer.from_yaml(tmp_path / "fit.yaml")


def refused(past, new, categorical=()):
    """Which `new` missions are outside the region of the `past` ones. Both are columns."""
    names = numbered(len(past))
    words = dict.fromkeys(categorical, tuple("abcd"))
    region = tuple(region_of([Feature(n, categories=words.get(n, ())) for n in names], past))
    spec = ModelSpec("", tuple(map(Feature, names)), "formula", b"1", "mean", past.T, region=region)
    return np.any([np.zeros(new.shape[1], bool), *Rules(spec).past_limits([*new])], axis=0)


def in_range(past, new):
    return new[:, ((past.min(axis=1) <= new.T) & (past.max(axis=1) >= new.T)).all(axis=1)]


def drawn(kind, random, count, features):
    uniform, normal = random.uniform(size=(features, count)), random.normal(size=(features, count))
    if kind == "categories":
        uniform[0] = random.choice(4, count, p=[0.6, 0.25, 0.1, 0.05])
        uniform[1] = random.integers(2, size=count)
        uniform[2] *= np.where(uniform[0] == 1, 0.3, 1)
    settings = random.uniform(size=(features, 6))[:, random.integers(6, size=count)]
    return {
        "normal": normal,
        "skewed": np.exp(0.8 * normal),
        "correlated": normal / 2 + random.normal(size=count),
        "clustered": settings + 0.02 * normal,
    }.get(kind, uniform)


def test_a_heavy_and_steep_mission_gets_no_go_and_is_told_why(fitted, cli, tmp_path):
    result = fitted.explain(CORNER, 65)
    assert (result.verdict, result.status) == (Verdict.UNKNOWN, Status.OUT_OF_RANGE)
    assert result.causes == [Cause.OUTSIDE_REGION]
    assert result.reason.startswith("load 9 with slope 13 is unlike the past missions")
    assert result.summary.startswith("UNKNOWN for 65.0 (combination out of range); ")
    assert fitted.spec.region[0].show(fitted.spec.by_name) in cli("check", tmp_path / "fit.yaml")[1]
    past = dict(zip(NAMES, fitted.spec.background.T))
    assert (fitted.explain_many(past, 30).verdict == Verdict.ENOUGH).all()


def test_one_mission_and_many_get_the_same_verdict(fitted):
    low, high = fitted.spec.background.min(axis=0), fitted.spec.background.max(axis=0)
    rows = np.random.default_rng(0).uniform(low, high, (200, 4))
    many = fitted.explain_many(dict(zip(NAMES, rows.T)), 30)
    assert many.verdict.tolist() == [fitted.explain(each.values, 30).verdict for each in many]
    load = rows[:, 0] / 10 + rows[:, 3] / 15  # the past missions reach 1.05
    assert (many.verdict[load > 1.3] == Verdict.UNKNOWN).all()
    assert (many.verdict[load < 1.05] == Verdict.ENOUGH).all()


@pytest.mark.parametrize(("features", "most"), [(4, 0.015), (12, 0.04)])
@pytest.mark.parametrize("count", [40, 200, 2000])
@pytest.mark.parametrize(
    "kind", ["uniform", "normal", "skewed", "correlated", "clustered", "categories"]
)
def test_missions_like_the_fitted_ones_keep_their_go(kind, count, features, most):
    shares = []
    for seed in range(40 // features):
        columns = drawn(kind, np.random.default_rng(seed), count + 2000, features)
        past, words = columns[:, :count], ["x0"] * (kind == "categories")
        found = refused(past, np.c_[past, in_range(past, columns[:, count:])], words)
        assert not found[:count].any()
        shares.append(found[count:].mean())
    assert np.mean(shares) <= most


@pytest.mark.parametrize(
    ("name", "used"), [("delivery_drone_flights", (3, 4, 5)), ("nasa_cell_discharges", (2, 3, 4))]
)
def test_held_out_real_missions_keep_their_go(shared, name, used):
    columns = np.loadtxt(shared / f"data/{name}.csv", delimiter=",", skiprows=1, usecols=used).T
    folds = np.array_split(np.random.default_rng(0).permutation(columns.shape[1]), 10)
    found = [refused(np.delete(columns, fold, axis=1), columns[:, fold]) for fold in folds]
    assert np.concatenate(found).mean() <= 0.01


@pytest.mark.parametrize("count", [40, 200, 2000])
@pytest.mark.parametrize("corner", [(0, 0), (0, 1), (1, 0), (1, 1), (1, 1, 1), (1, 0, 1)])
def test_any_empty_corner_is_cut_off(corner, count):
    random = np.random.default_rng(1)
    rows = random.uniform(size=(10 * count, 4))
    distance = abs(rows[:, : len(corner)] - corner).sum(axis=1)
    past = rows[distance > len(corner) / 2][:count]
    asked = np.array([[*(0.05 + 0.9 * np.array(corner)), 0.5, 0.5][:4]])
    scale, offset = np.array([10, 0.01, 3000, 1]), np.array([0, -5, 1e6, 0])
    assert refused((past * scale + offset).T, (asked * scale + offset).T).all()


def test_a_category_is_trusted_only_as_it_was_driven(cli, tmp_path):
    random, lines = np.random.default_rng(2), ["load,terrain,tyre,minutes"]
    for _ in range(200):
        terrain = random.choice(["road", "no: mud"])
        tyre = random.choice(["slick", "knobbly"]) if terrain == "road" else "knobbly"
        load = random.uniform(0, 10 if terrain == "road" else 3)
        lines.append(f"{load},{terrain},{tyre},{120 - 3 * load + random.normal()}")
    (tmp_path / "past.csv").write_text("\n".join(lines))
    options = ["--features", "load", "terrain", "tyre", "--output", tmp_path / "fit.yaml"]
    assert cli("fit", tmp_path / "past.csv", "--target", "minutes", *options)[0] == 0
    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")

    def answer(*values):
        return explainer.explain(dict(zip(explainer.spec.names, values)), 30)

    assert answer(8, "road", "slick").verdict is Verdict.ENOUGH
    assert answer(2, "no: mud", "knobbly").verdict is Verdict.ENOUGH
    assert answer(8, "no: mud", "knobbly").causes == [Cause.OUTSIDE_REGION]
    assert "never when terrain is no: mud and tyre is slick" in answer(2, "no: mud", "slick").reason


def test_a_category_whose_rows_are_all_dropped_gets_no_go(cli, tmp_path):
    lines = [f"{load},{('road', 'mud')[load % 2]},{120 - load}" for load in range(40)]
    (tmp_path / "past.csv").write_text("\n".join(["load,terrain,minutes", *lines, "5,ice,n/a"]))
    options = ["--features", "load", "terrain", "--output", tmp_path / "fit.yaml"]
    assert cli("fit", tmp_path / "past.csv", "--target", "minutes", *options)[0] == 0
    explainer = Explainer.from_yaml(tmp_path / "fit.yaml")
    assert explainer.explain({"load": 5, "terrain": "mud"}, 30).verdict is Verdict.ENOUGH
    assert explainer.explain({"load": 5, "terrain": "ice"}, 30).causes == [Cause.OUTSIDE_REGION]


def test_evenly_spread_missions_need_no_region(fit, tmp_path):
    fit(BACKGROUND, battery(BACKGROUND))
    assert "region" not in (tmp_path / "fit.yaml").read_text()


def test_advice_leads_out_of_a_corner_and_never_into_one(example):
    def advised(limit, load):
        planning = Planning(adjustable=("load",))
        explainer = Explainer(replace(example.spec, region=(limit,), planning=planning))
        return [each.text for each in explainer.explain(CORNER | {"load": load}, 70).advice]

    # The minutes alone are enough at up to 6.3 kg.
    assert advised(Limit((("load", 1), ("slope", 1)), 17), 9) == ["carry at most 4 kg"]
    assert advised(Limit((("load", -1), ("slope", 1)), 6), 9) == []
    assert advised(Limit((("load", -1), ("slope", 1)), 10), 9) == ["carry 6.3 kg"]


def test_the_audit_recomputes_the_region(fitted, desk, cli, tmp_path):
    region = (*fitted.spec.region, Limit.never((("speed", 0.5),)))
    robot = desk(Explainer(replace(fitted.spec, region=region)))
    for changes in ({}, {"load": 1}, {"load": 1, "speed": 0.5}):
        robot.ask(65, charge=1, **CORNER | changes)
    answers = [each for each in robot.published if each.__msgtype__ == EXPLANATION]
    assert [[*each.causes] for each in answers] == [[3], [], [3]]
    robot.responder.close()
    assert cli("audit", robot.responder.recorder.folder)[0] == 0

    answers[0].causes, answers[0].status, answers[0].verdict = np.empty(0, "u1"), 0, 1
    findings = audit([write_stock_mcap(tmp_path / "forged.mcap", robot.published)])
    assert findings.counts["mismatched"] == 1


def test_each_part_of_a_limit_is_in_the_model_id(example):
    load, slope = (("load", 1.0),), (("slope", 1.0),)
    limits = [Limit(load, 5), Limit(load, 6), Limit(slope, 5), Limit((("load", 2.0),), 5)]
    limits += [Limit(load, 5, slope), Limit(load + slope, 5)]
    ids = {replace(example.spec, region=(limit,)).model_id for limit in limits}
    assert len(ids | {example.spec.model_id}) == len(limits) + 1


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"weights": {"lod": 1}, "max": 1}, "'lod' is not a feature"),
        ({"weights": {"load": 1}}, "go together"),
        ({"weights": {"way": 1}, "max": 1}, "under `when`"),
        ({"when": {"way": "ice"}}, "give one of road"),
        ({}, "names no feature"),
    ],
)
def test_a_bad_limit_is_refused_with_its_place(cli, tmp_path, limit, message):
    (tmp_path / "m.yaml").write_text(
        "features: {load: {}, way: {categories: [road]}}\nmodel: {formula: load}\n"
        f"background: {{rows: [{{load: 1, way: road}}]}}\nregion: [{json.dumps(limit)}]"
    )
    status, _, errors = cli("check", tmp_path / "m.yaml")
    assert status == 2 and "line 4, region[1]" in errors and message in errors
