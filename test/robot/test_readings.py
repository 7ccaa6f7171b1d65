import math

import numpy as np
import pytest

from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.robot.diagnostics import Level


@pytest.mark.parametrize(
    ("full", "percentage", "charge"),
    [(1, np.float32(0.8), 0.8), (1, 1.03, 1), (1, 0, 0), (100, 80, 0.8), (100, 104, 1)],
)
def test_the_latest_reading_is_the_charge(desk, full, percentage, charge):
    robot = desk()
    robot.rules.battery_full = full
    robot.hear(0.1)
    robot.hear(float(percentage))
    assert robot.ask(10).charge == charge and robot.report("battery").level is Level.OK


@pytest.mark.parametrize(
    ("readings", "age", "cause", "fix"),
    [
        ([], 0, Cause.CHARGE_UNKNOWN, "assume_full_battery:=true"),
        ([1], 10.1, Cause.CHARGE_STALE, "max_battery_age is 10"),
        ([1, math.nan], 0, Cause.CHARGE_UNKNOWN, "is nan; have the driver"),
        ([-0.01], 0, Cause.CHARGE_UNKNOWN, "is -0.01; have the driver"),
        ([math.inf], 0, Cause.CHARGE_UNKNOWN, "is inf"),
        ([80], 0, Cause.CHARGE_UNKNOWN, "battery_full:=100"),
        ([1.06], 0, Cause.CHARGE_UNKNOWN, "over full"),
        ([0], 0, Cause.CHARGE_UNKNOWN, "every field is 0"),
        ([0.9, 0], 0, Cause.CHARGE_UNKNOWN, "every field is 0"),
        ([4, 4, 3, 2, 1], 0, Cause.CHARGE_UNKNOWN, "battery_full:=100"),  # 1% is not full
    ],
)
def test_an_unknown_charge_is_never_enough_and_says_why(desk, tmp_path, readings, age, cause, fix):
    robot = desk()
    for reading in readings:
        robot.hear(reading)
    robot.seconds += age
    answer, report = robot.ask(1), robot.report("battery")
    assert (answer.verdict, list(answer.causes)) == (Verdict.UNKNOWN, [cause])
    assert math.isnan(answer.charge) and "/battery_state" in answer.reason and fix in answer.reason
    assert (report.level, report.message) == (Level.WARN, answer.reason)
    assert robot.report("answers").message == "recent missions were in doubt"
    assert robot.ask(66).verdict == Verdict.SHORT
    assert robot.ask(1, charge=0.5).verdict == Verdict.ENOUGH
    assert audit([tmp_path]).counts["verified"] == 3


def test_a_request_overrides_the_reading_and_so_does_assuming_it_full(desk):
    robot = desk()
    robot.hear(0.2)
    assert [robot.ask(charge=0.9).charge, robot.ask().charge] == [0.9, 0.2]
    robot.rules.assume_full_battery = True
    assert [robot.ask(charge=0.9).charge, robot.ask().charge] == [0.9, 1]


def test_a_sensor_fills_only_what_a_request_leaves_out(desk, tmp_path):
    robot = desk(sensed=["temperature"])
    robot.hear(20.0, "temperature")
    assert robot.ask(temperature=None).predicted_minutes == pytest.approx(65.595 + 20.48)
    assert robot.ask().predicted_minutes == pytest.approx(65.595)
    assert list(robot.ask(load=None).causes) == [Cause.FEATURE_MISSING]
    assert audit([tmp_path]).counts["verified"] == 3


@pytest.mark.parametrize(
    ("readings", "age", "why"),
    [([], 0, "nothing heard"), ([4], 11, "stale"), ([math.nan], 0, "is nan")],
)
def test_a_silent_sensor_is_a_rejection_that_names_its_topic(desk, tmp_path, readings, age, why):
    robot = desk(sensed=["temperature"])
    for reading in readings:
        robot.hear(reading, "temperature")
    robot.seconds += age
    answer = robot.ask(temperature=None)
    assert list(answer.causes) == [Cause.NO_READING] and answer.status == answer.STATUS_REJECTED
    assert "/temperature" in answer.reason and why in answer.reason
    assert robot.ask().status == answer.STATUS_OK and audit([tmp_path]).passed
