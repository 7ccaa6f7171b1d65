"""`fit` on an export of routes, whose rows hold only the means of their legs."""

import json

import numpy as np
import pytest

from rig.log_tables import FLEET_ROWS, asked
from rig.model_files import NAMES, battery, terrain_missions, write_terrain_model
from shap_explainer import Explainer
from shap_explainer.rules.legs import Leg
from shap_explainer.shipped import EXAMPLE_MODEL


@pytest.fixture
def fit_routes(desk, cli, tmp_path):
    def run(routes, truth, model=EXAMPLE_MODEL, config=None):
        """Each route has the rows of its legs, and each leg takes 10 minutes."""
        answering = Explainer.from_yaml(model)
        robot, names, random = desk(answering), answering.spec.names, np.random.default_rng(0)
        for number, rows in enumerate(routes):
            legs = [Leg("", names, row, 0.0, 10.0) for row in rows.tolist()]
            robot.ask(charge=1.0, mission_id=str(number), legs=legs)
            used = (10 / truth(rows)).sum() * random.normal(1, 0.02)
            robot.tell(str(number), 10.0 * len(legs), used)
        robot.responder.close()
        table, new = tmp_path / "missions.csv", tmp_path / "new.yaml"
        cli("audit", robot.responder.recorder.folder, "--export", table)
        options = ["--target", "observed_minutes", "--config", config or model, "--output", new]
        status, out, errors = cli("fit", table, *options, "--force", "--json")
        return errors if status else (json.loads(out), Explainer.from_yaml(new))

    return run


@pytest.mark.parametrize(
    ("level", "per_kg"), [(0.8, 0), (1, 0), (1.2, 0), (1, -0.04), (1.2, -0.04)]
)
def test_routes_correct_the_model_that_answered_them(fit_routes, level, per_kg):
    def truth(rows):
        return battery(rows) * (level + per_kg * rows[:, 0])

    routes, others = FLEET_ROWS[:300].reshape(100, 3, 4), FLEET_ROWS[300:]
    facts, model = fit_routes(routes, truth)
    assert (facts["rows"], facts["dropped"]) == (100, [])
    means = routes.mean(axis=1)
    assert abs(asked(model, means).predicted_minutes / truth(means) - 1).mean() <= 0.015
    assert (asked(model, others).safe_minutes > truth(others)).mean() <= 0.05


def test_routes_that_another_model_answered_are_left_out(fit_routes, fit, tmp_path):
    fit(FLEET_ROWS[:50], battery(FLEET_ROWS[:50]))
    routes = FLEET_ROWS[:60].reshape(20, 3, len(NAMES))
    errors = fit_routes(routes, battery, config=tmp_path / "fit.yaml")
    assert "0 usable rows" in errors and "learnt under the model of --config" in errors


def test_routes_are_left_out_where_their_rows_hide_a_category(fit_routes, tmp_path_factory):
    model = write_terrain_model(tmp_path_factory.mktemp("model"))
    errors = fit_routes(terrain_missions(40).reshape(20, 2, 3), lambda _: np.full(2, 80), model)
    assert "0 usable rows" in errors and "it is a route" in errors
