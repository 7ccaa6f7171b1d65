"""What a model file leaves out never makes an answer bolder or a contribution wrong."""

import math

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_explains, value_function

from rig.model_files import MISSION_9, example_with, numbered
from shap_explainer import Cause, Explainer, ExplainerError, Status, Verdict
from shap_explainer.shipped import EXAMPLE_MODEL


@pytest.fixture
def model(tmp_path):
    def load(features, formula, rows, **background):
        rows = [dict(zip(features, map(float, np.atleast_1d(row)))) for row in rows]
        document = {"features": features, "model": {"formula": formula}}
        document["background"] = {"rows": rows, **background}
        (tmp_path / "model.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
        return Explainer.from_yaml(tmp_path / "model.yaml")

    return load


TWENTY = np.linspace(2, 12, 20)


@pytest.mark.parametrize(
    ("stated", "trusted"),
    [
        ({}, (1, 13)),
        ({"min": 0}, (0, 13)),
        ({"max": 10}, (1, 10)),
        ({"min": 50}, (50, 50)),
        ({"min": -math.inf}, (-math.inf, 13)),
        ({"min": ".inf", "max": "+.Inf"}, (-math.inf, math.inf)),
    ],
)
def test_a_missing_bound_is_the_backgrounds_widened_by_a_tenth(model, stated, trusted):
    explainer = model({"load": stated}, "100 - load", TWENTY)
    (feature,) = explainer.spec.features
    assert (feature.min, feature.max) == pytest.approx(trusted) and not explainer.spec.doubts


def test_a_load_of_minus_80_is_not_enough(model):
    explainer = model(["load"], "100 - load", TWENTY)
    result = explainer.explain({"load": -80}, 60)
    assert (result.status, result.verdict) == (Status.OUT_OF_RANGE, Verdict.UNKNOWN)
    assert explainer.explain({"load": 12.9}, 60).verdict is Verdict.ENOUGH


@pytest.mark.parametrize("stated", [{}, {"min": 0}, {"max": math.inf}])
def test_with_few_rows_and_no_range_the_verdict_is_in_doubt(model, stated):
    explainer = model({"load": stated}, "100 - load", TWENTY[:19])
    result = explainer.explain({"load": 5}, 60)
    assert (result.status, result.verdict) == (Status.OK, Verdict.UNKNOWN)
    assert result.causes == [Cause.NO_RANGE] and "range for load; give min and max" in result.reason
    assert result.summary.startswith("UNKNOWN for 60.0 (no trusted range); 95.0 min")
    assert explainer.explain({"load": 5}, 96).verdict is Verdict.SHORT


def test_infinity_declares_that_there_is_no_bound(model):
    explainer = model({"load": {"min": -math.inf, "max": math.inf}}, "100 - load", [5])
    assert explainer.explain({"load": -80}, 60).verdict is Verdict.ENOUGH
    with pytest.raises(ExplainerError, match=r"load.max: .* write .inf"):
        model({"load": {"max": -math.inf}}, "100 - load", [5])


@given(st.lists(st.floats(-1e300, 1e300), min_size=20, max_size=20))
def test_every_background_row_is_inside_the_derived_range(model, column):
    explainer = model(["x"], "1", column)
    assert (explainer.explain_many({"x": column}).status == Status.OK).all()


def test_check_shows_what_was_derived_and_what_is_in_doubt(cli, model, tmp_path):
    model({"load": {"min": 0}, "rain": {}}, "100 - load", zip(TWENTY, TWENTY > 9))
    out = " ".join(cli("check", tmp_path / "model.yaml")[1].split())
    assert "load 0 to 13 2 to 12 7 max derived from the background" in out
    assert "marginal, since rain is a flag" in out and "10% of the prediction" in out
    model(["load"], "100 - load", [5])
    status, out, _ = cli("check", tmp_path / "model.yaml")
    assert status == 0 and "no min and max" in out and "no verdict will be ENOUGH" in out


@pytest.mark.parametrize(
    ("line", "low", "verdict"),
    [("", 59.0355, Verdict.MARGINAL), ("margin_minutes: 0", 65.595, Verdict.ENOUGH)],
)
def test_the_margin_is_a_tenth_unless_it_is_stated(tmp_path, line, low, verdict):
    explainer = Explainer.from_yaml(example_with(tmp_path, "margin_minutes: 5", line))
    result = explainer.explain(MISSION_9, 65)
    assert (result.low_minutes, result.high_minutes) == pytest.approx((low, 2 * 65.595 - low))
    assert result.verdict is verdict


def test_the_shipped_models_state_their_margin():
    paths = EXAMPLE_MODEL.parent.glob("delivery_robot*.yaml")
    assert [Explainer.from_yaml(path).spec.margin_minutes for path in paths] == [5, 5, 5]


RAIN = [1] + [0] * 9


def test_a_flag_is_not_compared_with_its_mean(model):
    explainer = model(["rain"], "100 - (20 if rain else 0)", RAIN)
    assert explainer.explain({"rain": 1}).contributions == pytest.approx({"rain": -18})
    assert explainer.spec.method == "marginal"

    rows = [*zip(RAIN, range(10))]
    explainer = model(["rain", "load"], "100 - (load^2 if rain else load)", rows)
    value = value_function(lambda x: 100 - np.where(x[:, 0], x[:, 1] ** 2, x[:, 1]), [1, 7], rows)
    assert_explains(explainer, [1, 7], value)


@pytest.mark.parametrize(
    ("column", "more"), [(RAIN, {"method": "mean"}), ([*RAIN, 0.5], {}), ([1, 1], {})]
)
def test_otherwise_the_method_is_mean(model, column, more):
    assert model(["rain"], "100 - 20*rain", column, **more).spec.method == "mean"


def test_a_file_that_only_the_mean_can_explain_still_opens_but_in_doubt(model):
    names = numbered(16)
    rows = np.random.default_rng(0).integers(0, 2, (500, 16))
    result = model(names, f"99 + sqrt({'+'.join(names)})", rows).explain(dict.fromkeys(names, 1), 9)
    assert (result.method, result.predicted_minutes) == ("mean", 103)
    assert (result.causes, result.verdict) == ([Cause.FLAG_AVERAGED], Verdict.UNKNOWN)
