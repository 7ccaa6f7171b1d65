"""Random routes beside brute force, for each kind of model under each method that it allows."""

import json
from itertools import combinations

import numpy as np
import oracle
import pytest

from rig import model_files
from rig.model_files import BACKGROUND, HIGH, LOW, NAMES
from shap_explainer import Explainer

pytestmark = pytest.mark.usefixtures("no_second_try")

FORMULA = "200 - 3*load*speed - 0.08*(temperature - 20)^2 - slope*sqrt(1 + load*speed)"


def minutes(rows):
    load, speed, temperature, slope = rows.T
    return (
        200 - 3 * load * speed - 0.08 * (temperature - 20) ** 2 - slope * (1 + load * speed) ** 0.5
    )


def trained(kind, path):
    """The file's `model`, the library's own prediction, and how exact that is."""
    source, target = {kind.split()[0]: path.name, "inputs": NAMES}, minutes(BACKGROUND)
    if kind == "formula":
        return {"formula": FORMULA}, minutes, 1e-8
    if kind == "xgboost":
        model = pytest.importorskip("xgboost").XGBRegressor(n_estimators=8, max_depth=4, n_jobs=1)
        model.fit(BACKGROUND, target).save_model(path)
        return source, model.get_booster().inplace_predict, 1e-3
    if kind == "lightgbm":
        model = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=8, n_jobs=1, verbose=-1)
        model.fit(BACKGROUND, target).booster_.save_model(path)
        return source, model.booster_.predict, 1e-8
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn import ensemble, linear_model, pipeline, preprocessing

    if kind == "onnx trees":
        model, number = ensemble.RandomForestRegressor(3, max_depth=5, random_state=0), "f"
    else:
        terms = preprocessing.PolynomialFeatures(include_bias=False)
        model, number = pipeline.make_pipeline(terms, linear_model.Ridge()), "d"
    graph = skl2onnx.to_onnx(model.fit(BACKGROUND, target), BACKGROUND[:1].astype(number))
    path.write_bytes(graph.SerializeToString())
    return source, model.predict, 1e-3


def assert_route_is_exact(explainer, rows, game_of, idle_minutes, random, tolerance):
    names, (size, count) = explainer.spec.names, rows.shape
    metres, extra, waits = random.uniform(1, [[900], [9], [9]], (3, size))
    extra, waits = (each * random.integers(2, size=size) for each in (extra, waits))
    legs = [
        dict(zip(names, row), distance_m=far, required_minutes=more, wait_minutes=wait)
        for row, far, more, wait in zip(rows, metres, extra, waits)
    ]
    result = explainer.explain({}, legs=legs, charge=0.9, health=0.8)

    games, driving = [*map(game_of, rows)], metres / rows[:, 1] / 60 + extra
    value, costs = oracle.route_game(games, count, driving, waits, idle_minutes)
    expected = dict(zip([*names, "waiting"], oracle.shapley_values(value, count + 1)))

    def close(number):
        return pytest.approx(number, abs=tolerance)

    assert result.base_minutes == close(value(frozenset()))
    assert result.predicted_minutes == close((driving + waits).sum() / costs.sum())
    assert {"waiting": 0} | result.contributions == close(expected)
    for i, j in combinations(range(count), 2):
        found = result.interactions.get((names[i], names[j]), 0)
        assert found == close(oracle.interaction(value, count + 1, i, j))
    for leg, game, left in zip(result.legs, games, 0.9 - costs.cumsum() / 0.8, strict=True):
        assert leg.contributions == close(dict(zip(names, oracle.shapley_values(game, count))))
        assert leg.predicted_minutes == close(game(frozenset(range(count))))
        assert leg.charge_after == close(left)


def loaded(path, file, idle_minutes):
    file["features"]["speed"]["unit"] = "m/s"
    file["planning"] = {"speed": "speed"} | ({"idle_minutes": idle_minutes} if idle_minutes else {})
    path.write_text(json.dumps(file))
    return Explainer.from_yaml(path)


@pytest.mark.parametrize("method", ["mean", "marginal", "refit"])
@pytest.mark.parametrize("kind", ["formula", "xgboost", "lightgbm", "onnx trees", "onnx graph"])
def test_random_routes_match_brute_force(tmp_path, kind, method):
    model, predict, tolerance = trained(kind, tmp_path / "trained.json")
    random, rows = np.random.default_rng(7), BACKGROUND[:20]
    observed = minutes(rows) + random.normal(0, 2, len(rows))
    table = [dict(zip(NAMES, row), seen=seen) for row, seen in zip(rows.tolist(), observed)]
    background = {"method": method, "rows": table}
    background |= {"target": "seen", "degree": 1} if method == "refit" else {}
    file = {"features": {name: {} for name in NAMES}, "model": model, "background": background}

    def game_of(row):
        if method == "refit":
            return oracle.refit_value_function(predict, row, rows, observed)
        return oracle.value_function(predict, row, rows, method)

    for idle_minutes in (None, 500):
        explainer = loaded(tmp_path / "model.yaml", file, idle_minutes)
        for size in (1, 2, 6):
            legs = random.uniform(LOW, HIGH, (size, 4))
            assert_route_is_exact(explainer, legs, game_of, idle_minutes, random, tolerance)


@pytest.mark.parametrize("idle_minutes", [None, 500])
def test_random_routes_over_categories_match_brute_force(tmp_path, idle_minutes):
    path = model_files.write_terrain_model(tmp_path)
    explainer = loaded(path, json.loads(path.read_bytes()), idle_minutes)
    random, background = np.random.default_rng(8), model_files.terrain_missions(12)

    def game_of(row):
        return oracle.value_function(model_files.terrain_minutes, row, background)

    for size in (1, 2, 5, 9):
        legs = random.choice(model_files.terrain_missions(50), size)
        assert_route_is_exact(explainer, legs, game_of, idle_minutes, random, 1e-8)
