import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.model_files import MISSION_9, NAMES, REFERENCE, example_with
from shap_explainer import Cause, Explainer, ExplainerError, Status, Verdict
from shap_explainer.codes import Concern
from shap_explainer.rules.verdict import BatteryEstimate, Need

VALUES = list(MISSION_9.values())
SHARES = st.floats(0, 1)


@pytest.mark.parametrize("case", REFERENCE)
def test_the_reference_missions_get_their_minutes_verdict_and_advice(tmp_path, case):
    result = Explainer.from_yaml(case.config(tmp_path)).explain(
        MISSION_9, case.required, distance_m=case.distance, charge=case.charge, health=case.health
    )
    minutes = (result.available_minutes, result.safe_minutes, result.needed_minutes)
    assert minutes == pytest.approx(case.minutes) and result.verdict is Verdict[case.verdict]
    assert [(each.name, each.value) for each in result.advice] == list(case.advice.items())
    assert result.predicted_minutes == pytest.approx(65.595)
    assert result.summary.startswith(
        f"{case.verdict} for {case.minutes[2]:.1f}; {minutes[0]:.1f} min"
    )
    assert all(each.text in result.summary for each in result.advice[:1])


@pytest.fixture(scope="module")
def with_reserve(tmp_path_factory):
    return Explainer.from_yaml(REFERENCE[4].config(tmp_path_factory.mktemp("reserve")))


@given(st.floats(-5, 60), st.floats(0, 90), st.floats(0, 9000), SHARES, SHARES)
def test_the_minutes_and_the_verdict_follow_the_formulas(
    with_reserve, temperature, required, distance, charge, health
):
    mission = MISSION_9 | {"temperature": temperature}
    result = with_reserve.explain(
        mission, required, distance_m=distance, charge=charge, health=health
    )
    predicted, usable = result.predicted_minutes, max(charge - 0.1, 0)
    available, safe = (max(predicted * health - margin, 0) * usable for margin in (0, 5))
    needed = required + distance / 1.6 / 60
    found = (result.available_minutes, result.safe_minutes, result.needed_minutes)
    assert found == pytest.approx((available, safe, needed))
    assert predicted + sum(result.battery.values()) == pytest.approx(available, abs=1e-9)
    assert list(result.battery) == ["health", "charge", "reserve", "cut_out"]
    if result.verdict is Verdict.ENOUGH:
        assert safe >= needed and temperature <= 40
    assert (result.verdict is Verdict.SHORT) == (found[0] < found[2])


@pytest.mark.parametrize(("required", "verdict"), [(1, Verdict.UNKNOWN), (66, Verdict.SHORT)])
def test_an_unknown_charge_is_never_enough_and_counts_as_full_for_short(example, required, verdict):
    estimate = BatteryEstimate(math.nan, 1.0, (Concern(Cause.CHARGE_UNKNOWN, "no driver"),))
    result = example.answer(NAMES, VALUES, Need(required), estimate=estimate)
    assert (result.status, result.verdict, result.reason) == (Status.OK, verdict, "no driver")
    assert math.isnan(result.available_minutes) and result.advice == []
    assert result.summary.startswith(f"{verdict.name} for {required}.0 (charge unknown); 65.6")


def test_an_empty_battery_is_short(example):
    assert example.explain(MISSION_9, 1, charge=0).verdict is Verdict.SHORT


@pytest.mark.parametrize(("unit", "needed"), [("m/s", 72.5), ("km/h", 235), ("KPH", 235)])
def test_a_distance_takes_the_speed_in_its_own_unit(tmp_path, unit, needed):
    explainer = Explainer.from_yaml(example_with(tmp_path, "unit: m/s", f"unit: {unit}"))
    assert explainer.explain(MISSION_9, 10, distance_m=6000).needed_minutes == pytest.approx(needed)


@pytest.mark.parametrize(
    ("speed", "need", "estimate", "cause", "fix"),
    [
        (0, Need(0, 10), BatteryEstimate(), Cause.NO_SPEED, "give a speed above 0"),
        (-1, Need(0, 10), BatteryEstimate(), Cause.NO_SPEED, "give a speed above 0"),
        (1, Need(0, -1), BatteryEstimate(), Cause.BAD_DISTANCE, "distance_m is -1"),
        (1, Need(0, math.nan), BatteryEstimate(), Cause.BAD_DISTANCE, "distance_m is nan"),
        (1, Need(), BatteryEstimate(80), Cause.BAD_CHARGE, "0.8 for 80%"),
        (1, Need(5), BatteryEstimate(math.nan), Cause.BAD_CHARGE, "charge is nan"),
        (1, Need(5), BatteryEstimate(1, 1.2), Cause.BAD_CHARGE, "health is 1.2"),
    ],
)
def test_a_need_or_a_battery_that_makes_no_sense_is_rejected(
    example, speed, need, estimate, cause, fix
):
    result = example.answer(NAMES, [8.1, speed, 4, 5], need, estimate=estimate)
    assert (result.status, result.causes) == (Status.REJECTED, [cause]) and fix in result.reason


def test_a_distance_needs_planning_speed(tmp_path):
    explainer = Explainer.from_yaml(example_with(tmp_path, "  speed: speed\n", ""))
    with pytest.raises(ExplainerError, match=r"set planning\.speed"):
        explainer.explain(MISSION_9, distance_m=100)
