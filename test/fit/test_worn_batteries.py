"""`fit` on the export of a synthetic fleet whose batteries differ."""

import numpy as np
import pytest

from rig.log_tables import FLEET_ROWS as ROWS
from rig.log_tables import fit_to_fleet, fit_to_worn_packs, fleet_of
from rig.model_files import NAMES, battery


@pytest.mark.parametrize(("level", "use", "count"), [(1.2, 0.4, 40), (0.8, 0.03, 100)])
def test_worn_packs_cost_little_accuracy(tmp_path, level, use, count):
    """The benchmark has each level with each length of mission."""
    found = fit_to_worn_packs(tmp_path, level, use, count)
    assert found.meets_targets, found


def test_a_worn_pack_that_is_swapped_in_is_told_by_its_recorded_health(tmp_path):
    facts, model = fit_to_fleet(tmp_path, fleet_of([np.repeat([1, 0.7], 80)], 160), 0.4)
    assert facts["worn_missions"] == pytest.approx(80, abs=4)
    assert abs(model.model.predict(ROWS.T) / battery(ROWS) - 1).mean() <= 0.025


def test_a_cold_spell_that_lowered_the_health_is_not_taken_for_wear(tmp_path):
    rows = ROWS[:200][np.argsort(-ROWS[:200, 2])]
    facts, model = fit_to_fleet(tmp_path, [[*zip(rows, np.where(rows[:, 2] < 10, 0.7, 1))]], 0.4)
    cold = ROWS[ROWS[:, 2] < 5]
    safe = model.explain_many(dict(zip(NAMES, cold.T))).safe_minutes
    assert facts["worn_missions"] == 0 and (safe > 0.7 * battery(cold)).mean() <= 0.05
