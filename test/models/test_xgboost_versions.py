"""Files that old versions of XGBoost wrote, beside what those versions predicted."""

import json

import numpy as np
import pytest

from rig.model_files import ROOT, explainer_for
from shap_explainer import Explainer

FAULTS = ROOT / "test/data/faults"
PREDICTIONS = json.loads((FAULTS / "xgb-versions/predictions.json").read_text())
MISSIONS = np.array(PREDICTIONS.pop("missions"))
NAMES = ("load", "speed")


def loaded(source, **options):
    return explainer_for(source, MISSIONS, "marginal", NAMES, "xgboost", inputs=NAMES, **options)


def predictions(explainer):
    return explainer.explain_many(dict(zip(NAMES, MISSIONS.T))).predicted_minutes


@pytest.mark.parametrize(
    ("folder", "load", "minutes"),
    [("xgb15-random-forest", 2, 135.27), ("xgb17-missing-zero", 0, 101.46)],
)
def test_an_old_file_needs_no_further_key(folder, load, minutes):
    explainer = Explainer.from_yaml(FAULTS / folder / "model.yaml")
    result = explainer.explain({"load": load, "speed": 0.5})
    assert result.predicted_minutes == pytest.approx(minutes, abs=0.005)
    assert not explainer.spec.options


@pytest.mark.parametrize("name", PREDICTIONS)
def test_each_version_is_read_as_it_predicts(name):
    source, expected = (FAULTS / f"xgb-versions/{name}.json").read_bytes(), PREDICTIONS[name]
    explainer = loaded(source)
    assert predictions(explainer) == pytest.approx(expected["own"], rel=1e-6)
    assert explainer.model.undecided == ({"rounds": ("all", "best")} if "best" in expected else {})
    if "best" in expected:
        best = loaded(source, options={"rounds": "best"})
        assert predictions(best) == pytest.approx(expected["best"], rel=1e-6)


@pytest.mark.filterwarnings("ignore:.*saved before XGBoost 1.6")
def test_an_old_forest_that_a_new_booster_saved_again_keeps_its_trees(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    booster = xgboost.Booster(model_file=FAULTS / "xgb15-random-forest/model.json")
    booster.save_model(tmp_path / "again.json")
    explainer = loaded((tmp_path / "again.json").read_bytes())
    expected = booster.predict(xgboost.DMatrix(MISSIONS))
    assert predictions(explainer) == pytest.approx(expected, rel=1e-6)
