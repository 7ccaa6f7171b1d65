from functools import cache

import numpy as np
import pytest
from oracle import assert_explains

from rig.model_files import BACKGROUND, MISSION_9, battery, example_with, explainer_for
from shap_explainer import Explainer, ExplainerError

pytest.importorskip("sklearn")

from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler


def retrained(predict, mission, rows, observed, degree):
    @cache
    def value(known):
        if not known:
            return observed.mean()
        if len(known) == len(mission):
            return predict(mission)
        model = make_pipeline(StandardScaler(), PolynomialFeatures(degree), LinearRegression())
        return model.fit(rows[:, sorted(known)], observed).predict([mission[sorted(known)]])[0]

    return value


def test_the_shipped_missions_match_retraining(tmp_path):
    config = example_with(tmp_path, "method: mean", "method: refit\n  target: observed_minutes")
    explainer, mission = Explainer.from_yaml(config), np.array(list(MISSION_9.values()))
    value = retrained(battery, mission, BACKGROUND, explainer.spec.observed, 2)
    assert_explains(explainer, mission, value, 1e-7)
    assert "(observed average)" in explainer.explain(MISSION_9).summary


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_correlated_offset_binary_and_constant_features_match_retraining(degree):
    random = np.random.default_rng(degree)
    first = random.normal(size=12_000)
    rows = np.c_[first, first + random.normal(1e6, 0.3, 12_000), first > 0, np.full(12_000, 0.1)]
    observed = 50 + first**2 + 3 * first + random.normal(size=12_000)
    explainer = explainer_for("50 + x0^2 + 3*x0", rows, "refit", observed=observed, degree=degree)
    value = retrained(lambda x: 50 + x[0] ** 2 + 3 * x[0], rows[0], rows, observed, degree)
    assert_explains(explainer, rows[0], value, 1e-6)


@pytest.mark.parametrize(
    ("shape", "cause"), [((200, 11), "the limit is 10"), ((5, 4), "cannot determine 10")]
)
def test_too_many_features_or_too_few_rows_are_refused(shape, cause):
    with pytest.raises(ExplainerError, match=cause):
        explainer_for("x0", np.ones(shape), "refit", observed=np.ones(shape[0]), degree=2)
