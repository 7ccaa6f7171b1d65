import math

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState

from rig.model_files import REFERENCE
from rig.robots import request, running
from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit


def report(operator, percentage, qos=1):
    operator.tell("battery_state", BatteryState(percentage=float(percentage)), qos)


@pytest.mark.parametrize("case", REFERENCE)
def test_the_reference_values(tmp_path, case):
    options = {"config": case.config(tmp_path), "record_dir": tmp_path}
    with running(assume_full_battery=None, max_reading_age=600, **options) as (robot, operator):
        capacities = {"capacity": 10.0 * case.health, "design_capacity": 10.0}
        operator.tell("battery_state", BatteryState(percentage=float(case.charge), **capacities), 1)
        mission = request("9", case.required, case.distance)
        answers = [operator.ask(mission), operator.decide(mission), operator.what_if(mission)]
        operator.wait(lambda: len(operator.answers) == 2)
    for answer in answers:
        minutes = (answer.available_minutes, answer.safe_minutes, answer.needed_minutes)
        assert minutes == pytest.approx(case.minutes) and answer.verdict == Verdict[case.verdict]
        assert {each.name: each.value for each in answer.advice} == case.advice
        steps = sum(step.minutes for step in answer.battery)
        assert answer.predicted_minutes + steps == pytest.approx(answer.available_minutes)
        assert answer.robot == robot.namespace.strip("/")
    assert [(a.sequence, a.recorded) for a in answers] == [
        (1, True),
        (2, True),
        (0, False),
    ]
    assert repr(operator.answers[1]) == repr(answers[1])  # `decide` returns what it publishes
    assert audit([tmp_path]).counts["verified"] == 2


@pytest.mark.parametrize("qos", [qos_profile_sensor_data, 10], ids=["best effort", "reliable"])
def test_any_driver_is_heard_and_goes_stale_with_no_ros_clock(qos):
    options = {
        "assume_full_battery": None,
        "use_sim_time": True,
        "robot": 7,
        "max_reading_age": 600,
    }
    with running(**options) as (robot, operator):
        answer = operator.ask(request(required_minutes=10))
        assert (answer.verdict, answer.robot) == (Verdict.UNKNOWN, "7") and math.isnan(
            answer.charge
        )
        assert f"{robot.namespace}/battery_state" in answer.reason

        report(operator, 80, qos)
        status, _ = operator.status("battery", lambda status: "battery_full:=100" in status.message)
        assert status.level == DiagnosticStatus.WARN
        assert not any(
            r.successful
            for r in operator.set_parameters(("battery_full", 100), ("max_reading_age", -1))
        )
        assert math.isnan(operator.ask(request()).charge)
        assert operator.set_parameters(("battery_full", 100))[0].successful
        answer = operator.ask(request(required_minutes=10))
        assert (answer.verdict, answer.charge) == (Verdict.ENOUGH, 0.8)

        assert operator.set_parameters(("max_reading_age", 0.2))[0].successful
        operator.status("battery", lambda status: "stale" in status.message)
        answer = operator.ask(request(required_minutes=10))
        assert (answer.verdict, list(answer.causes)) == (Verdict.UNKNOWN, [Cause.CHARGE_STALE])


def drive(operator, publisher, states, until):
    """Publish `states` back to back, repeatedly, and give the first answer that `until` takes."""

    def answer_that_fits():
        for state in states:
            publisher.publish(state)
        answer = operator.what_if(request(required_minutes=5))
        return until(answer) and answer

    return operator.wait(answer_that_fits)


def test_several_packs_on_one_topic_are_all_heard():
    low = BatteryState(percentage=0.15, location="rear")
    high = BatteryState(percentage=math.nan, charge=19.0, capacity=20.0, serial_number="7")
    with running(assume_full_battery=None, max_reading_age=600) as (_, operator):
        publisher = operator.node.create_publisher(BatteryState, "battery_state", 10)
        drive(operator, publisher, [low, high], lambda answer: answer.charge == 0.15)
        for _ in range(20):
            assert drive(operator, publisher, [low, high], lambda _: True).charge == 0.15
        assert operator.set_parameters(("battery_id", 7))[0].successful
        drive(operator, publisher, [low, high], lambda answer: answer.charge == 0.95)

        assert operator.set_parameters(("battery_id", ""), ("max_reading_age", 1))[0].successful
        drive(operator, publisher, [high], lambda answer: "call reset_battery" in answer.reason)
        operator.reset_battery()
        drive(operator, publisher, [high], lambda answer: answer.charge == 0.95)


def test_a_dead_vanished_or_frozen_battery_is_no_go(tmp_path):
    frozen = BatteryState(percentage=0.9, present=True)
    frozen.header.stamp.sec = 5
    dead = BatteryState.POWER_SUPPLY_HEALTH_DEAD
    steps = [
        (BatteryState(), [Cause.CHARGE_UNKNOWN], "every field is 0"),
        (BatteryState(percentage=0.9, power_supply_health=dead), [Cause.BATTERY_FAULT], "is dead"),
        (BatteryState(percentage=0.9, present=True), [], ""),
        (BatteryState(percentage=0.9), [Cause.BATTERY_FAULT], "no longer present"),
        (frozen, [Cause.CHARGE_STALE], "no longer advances"),
    ]
    with running(assume_full_battery=None, max_reading_age=2, record_dir=tmp_path) as (_, operator):
        publisher = operator.node.create_publisher(BatteryState, "battery_state", 10)
        for state, causes, words in steps:

            def fits(answer, causes=causes, words=words):
                return list(answer.causes) == causes and words in answer.reason

            drive(operator, publisher, [state], fits)
            answer = operator.decide(request(required_minutes=5))
            assert answer.verdict == (Verdict.UNKNOWN if causes else Verdict.ENOUGH)
    assert audit([tmp_path]).counts["verified"] == len(steps)


def test_a_driver_in_per_cent_is_remembered_until_a_reset(tmp_path):
    options = {"assume_full_battery": None, "max_reading_age": 600, "state_dir": tmp_path}
    with running(robot="r1", **options) as (_, operator):
        for percentage in (57, 3):
            report(operator, percentage)
    with running(robot="r1", **options) as (_, operator):
        report(operator, 1)
        answer = operator.ask(request(required_minutes=5))
        assert answer.verdict == Verdict.UNKNOWN and "battery_full:=100" in answer.reason
        operator.reset_battery()
        assert operator.ask(request(required_minutes=5)).verdict == Verdict.ENOUGH
