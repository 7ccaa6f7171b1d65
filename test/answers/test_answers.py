import math
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.model_files import MISSION_9, NAMES, example_with, explainer_for
from shap_explainer import Explainer, ExplainerError, Status, Verdict
from shap_explainer.rules.verdict import Need

VALUES = list(MISSION_9.values())


def test_the_summary_gives_the_minutes_the_comparison_and_the_causes(example):
    assert example.explain(MISSION_9).summary == (
        "65.6 min vs 99.2 (average mission): temperature -19.3, load -13.2, speed -9.3, slope +8.1"
    )


@pytest.mark.parametrize(
    ("required", "verdict"),
    [(0, Verdict.UNKNOWN), (60, Verdict.ENOUGH), (63, Verdict.MARGINAL), (66, Verdict.SHORT)],
)
def test_a_need_inside_the_margin_is_marginal(example, required, verdict):
    result = example.explain(MISSION_9, required)
    assert result.verdict is verdict
    assert (result.low_minutes, result.high_minutes) == pytest.approx((60.595, 70.595))


@pytest.mark.parametrize(
    ("name", "value"), [("temperature", 277.15), ("load", 8100), ("speed", 0.1)]
)
def test_a_value_out_of_range_is_explained_named_first_and_never_enough(example, name, value):
    result = example.explain(MISSION_9 | {name: value}, required_minutes=1)
    assert result.status is Status.OUT_OF_RANGE
    assert result.summary.split("; ")[0].endswith(f" for 1.0 ({name} out of range)")
    assert f"{name} {value}" in result.reason
    assert result.verdict is not Verdict.ENOUGH
    total = result.base_minutes + sum(result.contributions.values())
    assert total == pytest.approx(result.predicted_minutes)


def test_a_prediction_below_zero_keeps_its_number(example):
    result = example.explain({"load": 10, "speed": 2, "temperature": -5, "slope": 15}, 1)
    assert result.predicted_minutes == pytest.approx(-20)
    assert (result.status, result.verdict) == (Status.OUT_OF_RANGE, Verdict.SHORT)
    assert result.summary.startswith("SHORT for 1.0 (prediction out of range)")


@pytest.mark.parametrize(
    ("names", "values", "required", "reason"),
    [
        (NAMES[:3], VALUES[:3], 0, "missing slope"),
        ([*NAMES, "load"], [*VALUES, 8.1], 0, "load is given more than once"),
        (NAMES, VALUES[:3], 0, "4 names but 3 values"),
        (NAMES, [math.nan, *VALUES[1:]], 0, "load is nan"),
        (NAMES, [*VALUES[:3], -math.inf], 0, "slope is -inf"),
        (NAMES, [1, 1, 1e200, 1], 0, "not finite"),
        (NAMES, VALUES, math.nan, "required_minutes is nan"),
        (NAMES, VALUES, -5, "required_minutes is -5"),
        (["x"] * 2001, [0] * 2001, 0, "the limit is 2,000"),
    ],
)
def test_a_bad_request_is_rejected_with_the_reason(example, names, values, required, reason):
    result = example.answer(names, values, Need(required), "7")
    assert (result.status, result.verdict, result.mission_id) == (
        Status.REJECTED,
        Verdict.UNKNOWN,
        "7",
    )
    assert reason in result.summary
    assert math.isnan(result.predicted_minutes) and math.isnan(result.base_minutes)
    assert result.contributions == result.interactions == {}


def test_a_long_mission_id_is_rejected_and_cut(example):
    result = example.answer(NAMES, VALUES, Need(), "m" * 10**6)
    assert "the limit is 256" in result.reason
    assert result.mission_id == "m" * 256


def test_extra_features_are_ignored_whatever_they_hold(example):
    result = example.answer([*NAMES, "wind", "wind"], [*VALUES, math.nan, 1])
    assert result.contributions == example.explain(MISSION_9).contributions


def test_the_library_raises_where_the_node_rejects(example):
    with pytest.raises(ExplainerError, match="load is heavy"):
        example.explain(MISSION_9 | {"load": "heavy"})
    with pytest.raises(ExplainerError, match="missing speed, temperature, slope"):
        example.explain_many({"load": [1]})
    with pytest.raises(ExplainerError, match="as long as"):
        example.explain_many({name: [1] * len(name) for name in NAMES})


def test_a_bad_row_does_not_spoil_the_others(example):
    columns = {name: [value] * 3 for name, value in MISSION_9.items()} | {"load": [8.1, np.nan, 11]}
    results = example.explain_many(columns)
    expected = [Status.OK, Status.REJECTED, Status.OUT_OF_RANGE]
    assert results.status.tolist() == [result.status for result in results] == expected
    assert np.isnan(results.contributions["speed"][1])
    assert results[0].interactions == example.explain(MISSION_9).interactions
    assert len(example.explain_many(dict.fromkeys(NAMES, ()))) == 0


def test_a_dataframe_is_matched_by_column_name(example):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame([MISSION_9 | {"note": "cold"}], index=[17]).iloc[:, ::-1]
    assert example.explain_many(frame).predicted_minutes == pytest.approx([65.595])
    assert example.explain(frame.loc[17]).predicted_minutes == pytest.approx(65.595)


@given(st.lists(st.floats(), min_size=4, max_size=4), st.floats(0, 1e300))
def test_any_request_gets_a_summary_of_one_short_line(example, values, required):
    result = example.answer(NAMES, values, Need(required))
    assert len(result.summary) <= 128 and result.summary.isprintable()
    assert result.status is Status.REJECTED or "(average mission)" in result.summary


def test_long_names_leave_room_for_the_largest_cause():
    names = ["a" * 100, "b" * 100]
    summary = (
        explainer_for(f"{names[0]} + 2*{names[1]}", [[1, 1]], names=names)
        .explain(dict.fromkeys(names, 9), 5)
        .summary
    )
    assert len(summary) <= 128 and "bbb... +16.0" in summary


def test_results_are_plain_data_that_outlive_their_explainer(tmp_path):
    explainer = Explainer.from_yaml(example_with(tmp_path))
    results = explainer.explain_many({name: [value] for name, value in MISSION_9.items()})
    one, alive = explainer.explain(MISSION_9), weakref.ref(explainer)
    del explainer
    assert alive() is None and len(pickle.dumps(one)) < 2000
    for copy in (pickle.loads(pickle.dumps(one)), pickle.loads(pickle.dumps(results))[0]):
        assert copy.summary == one.summary
        assert copy.interactions == pytest.approx({("load", "slope"): 1.855919})


def test_interactions_can_be_left_out(example):
    result = example.explain(MISSION_9, interactions=False)
    assert not result.interactions
    assert result.contributions == example.explain(MISSION_9).contributions
