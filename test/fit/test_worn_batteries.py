"""`fit` on the export of a synthetic fleet whose batteries differ."""

import json

import numpy as np
import pytest

from rig.desk import Desk
from rig.model_files import LOW, NAMES, battery
from shap_explainer import Explainer
from shap_explainer.shipped import EXAMPLE_MODEL

HIGH = [6, 1.5, 35, 10]
ROWS = np.random.default_rng(0).uniform(LOW, HIGH, (1000, 4))


@pytest.fixture
def fitted(cli, example, tmp_path):
    def run(name, fleet, use, seed=0):
        """Each robot is a list of missions, each with the share that its battery gives."""
        folder = tmp_path / name
        for number, missions in enumerate(fleet):
            random = np.random.default_rng([seed, number])
            robot = Desk(example, folder / "bags", name=f"r{number}")
            for index, (row, level) in enumerate(missions):
                robot.ask(0.1, charge=1.0, mission_id=str(index), **dict(zip(NAMES, row.tolist())))
                used = use * random.uniform(0.6, 1.4)
                minutes = used * level * battery(row) * random.normal(1, 0.03)
                robot.tell(str(index), minutes, np.floor(100 * used + random.uniform()) / 100)
            robot.responder.close()
        table, new = folder / "missions.csv", folder / "new.yaml"
        assert cli("audit", folder / "bags", "--export", table)[0] == 0
        options = ["--target", "observed_minutes", "--config", EXAMPLE_MODEL, "--output", new]
        return json.loads(cli("fit", table, *options, "--json")[1]), Explainer.from_yaml(new)

    return run


def robots(levels, count):
    random = np.random.default_rng(1)
    return [
        [*zip(random.uniform(LOW, HIGH, (count, 4)), np.broadcast_to(each, count))]
        for each in levels
    ]


@pytest.mark.parametrize(("use", "count"), [(0.4, 40), (0.03, 100)])
@pytest.mark.parametrize("level", [0.8, 1, 1.2])  # how far off the earlier model is
def test_worn_packs_cost_little_accuracy(fitted, level, use, count):
    figures = []
    for name, health in ("sound", [1, 1, 1, 1]), ("mixed", [1, 0.7, 1, 0.8]):
        facts, model = fitted(name, robots(level * np.array(health), count), use)
        ratios = model.model.predict(ROWS.T) / (level * battery(ROWS))
        figures.append((facts["cv_mae"], abs(ratios - 1).mean(), facts["worn_missions"]))
    (sound_mae, sound_error, none), (mixed_mae, mixed_error, worn) = figures
    assert none == 0 and worn >= 1.5 * count
    assert mixed_mae <= 1.2 * sound_mae and mixed_error <= sound_error + 0.015


def test_a_worn_pack_that_is_swapped_in_is_told_by_its_recorded_health(fitted):
    facts, model = fitted("swapped", robots([np.repeat([1, 0.7], 80)], 160), 0.4)
    assert facts["worn_missions"] == pytest.approx(80, abs=4)
    assert abs(model.model.predict(ROWS.T) / battery(ROWS) - 1).mean() <= 0.025


def test_a_cold_spell_that_lowered_the_health_is_not_taken_for_wear(fitted):
    rows = ROWS[:200][np.argsort(-ROWS[:200, 2])]
    facts, model = fitted("autumn", [[*zip(rows, np.where(rows[:, 2] < 10, 0.7, 1))]], 0.4)
    cold = ROWS[ROWS[:, 2] < 5]
    safe = model.explain_many(dict(zip(NAMES, cold.T))).safe_minutes
    assert facts["worn_missions"] == 0 and (safe > 0.7 * battery(cold)).mean() <= 0.05
