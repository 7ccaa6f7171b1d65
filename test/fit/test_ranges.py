"""A first fit trusts a little more than its missions, and its margin holds there."""

import numpy as np
import pytest

from rig.model_files import BACKGROUND, HIGH, LOW, NAMES, battery
from shap_explainer import Explainer, Status
from shap_explainer.fit.ranges import probes


def test_ordinary_missions_are_in_range_after_a_fit_to_40(fit, tmp_path):
    figures = []
    for random in map(np.random.default_rng, range(20)):
        rows = random.uniform(LOW, HIGH, (1040, 4))
        minutes = battery(rows) + 50 + random.normal(0, 3, len(rows))
        fit(rows[:40], minutes[:40], "--force")
        model = Explainer.from_yaml(tmp_path / "fit.yaml")
        found = model.explain_many(dict(zip(NAMES, rows[40:].T)))
        is_trusted = found.status == Status.OK
        too_high = (found.safe_minutes > minutes[40:])[is_trusted].mean()
        figures.append((1 - is_trusted.mean(), too_high, model.spec.features[0].min <= 0))
    out_of_range, too_high, has_no_load = np.mean(figures, axis=0)
    assert out_of_range <= 0.02 and too_high <= 0.055 and has_no_load >= 0.9


def test_flags_and_constants_get_no_slack_and_the_probes_cover_that_of_numbers(fit, tmp_path):
    rows = BACKGROUND.copy()
    rows[:, 0], rows[:, 1], rows[:, 3] = np.linspace(0.2, 5.2, 200), 1.5, np.arange(200) % 2
    fit(rows, battery(rows))
    features = Explainer.from_yaml(tmp_path / "fit.yaml").spec.features
    ends = [(each.min, each.max) for each in features]
    assert [ends[0], ends[1], ends[3]] == [(-0.3, 5.7), (1.5, 1.5), (0, 1)]
    points = probes(rows.T, towards_edges=True)
    assert np.c_[points.min(axis=1), points.max(axis=1)] == pytest.approx(np.array(ends))
