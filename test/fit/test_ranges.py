"""A first fit trusts a little more than its missions, and its margin holds there."""

import numpy as np
import pytest

from rig.log_tables import fit_to_40_missions
from rig.model_files import BACKGROUND, battery
from shap_explainer import Explainer
from shap_explainer.fit.ranges import probes


def test_ordinary_missions_are_in_range_after_a_fit_to_40(tmp_path):
    """The benchmark has more seeds."""
    found = fit_to_40_missions(tmp_path, seeds=range(5))
    assert found.meets_targets, found


def test_flags_and_constants_get_no_slack_and_the_probes_cover_that_of_numbers(fit, tmp_path):
    rows = BACKGROUND.copy()
    rows[:, 0], rows[:, 1], rows[:, 3] = np.linspace(0.2, 5.2, 200), 1.5, np.arange(200) % 2
    fit(rows, battery(rows))
    features = Explainer.from_yaml(tmp_path / "fit.yaml").spec.features
    ends = [(each.min, each.max) for each in features]
    assert [ends[0], ends[1], ends[3]] == [(-0.3, 5.7), (1.5, 1.5), (0, 1)]
    points = probes(features, rows.T, towards_edges=True)
    assert np.c_[points.min(axis=1), points.max(axis=1)] == pytest.approx(np.array(ends))
