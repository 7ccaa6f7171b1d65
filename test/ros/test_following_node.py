"""A simulated robot drives the shipped route past a real node."""

import math
import signal
import time
from contextlib import ExitStack

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, Imu
from std_msgs.msg import Float64

from rig.driving import BEST_EFFORT, RELIABLE, Driver, delivery, driving
from rig.random_shifts import Shift, write_model
from rig.robots import EVERYTHING, Robot, running
from rig.shift_robots import RealRobot
from shap_explainer import Cause, Verdict, msg

PLANNED_USE = 0.488908 + 0.290644
LAST_MINUTE = 1 / 400  # of standing, which shows that it has arrived
WIND_USE = 0.2 * (11.6**2 - 1.6**2) * 1920 / (420 * 3600)  # of 10 m/s, for the first 1,200 s


def shares_of(debrief):
    return dict(zip(debrief.names, debrief.shares))


def test_a_headwind_is_warned_of_debriefed_and_learnt_from_once(tmp_path, cli):
    robot = delivery(0.87, headwind=10)
    with driving(robot, {"qos": BEST_EFFORT}, record_dir=tmp_path) as (node, driver):
        assert driver.plan().verdict == Verdict.ENOUGH
        driver.drive_out_in_step(1200)
        warning = driver.wait(lambda: [p for p in driver.progress if p.number])[0]
        assert warning.verdict == Verdict.MARGINAL and warning.driven_m < 2000
        assert warning.recorded and "speed" in [each.name for each in warning.advice]
        status, values = driver.status("mission", lambda status: "MARGINAL" in status.message)
        assert (status.level, values["mission_id"]) == (DiagnosticStatus.WARN, "job")
        assert driver.at_end[-1].percentage == 0

        robot.headwind = 0
        driver.drive(rate=2000)
        driver.wait(lambda: driver.debriefs)
        late = []
        topic = "shap_explainer/debrief"
        driver.node.create_subscription(msg.Debrief, topic, late.append, EVERYTHING)
        (debrief,) = driver.wait(lambda: late)
        assert debrief.ending == debrief.ENDING_ARRIVED and debrief.recorded
        assert debrief.planned_use == pytest.approx(PLANNED_USE, abs=1e-5)
        assert debrief.planned_use + sum(debrief.shares) == pytest.approx(debrief.actual_use)
        assert shares_of(debrief)["unexplained"] == pytest.approx(WIND_USE, abs=0.005)
        (learnt,) = driver.wait(lambda: driver.learnt)
        assert learnt.charge_used == debrief.actual_use
        assert learnt.driven_cost == pytest.approx(PLANNED_USE + LAST_MINUTE, abs=0.002)
        again = driver.report("job", 68.5, debrief.actual_use)
        assert again.lesson == again.LESSON_FOLLOWED
        assert (again.outcomes, again.health) == (learnt.outcomes, learnt.health)
        assert node.stop() == 0
    assert cli("audit", tmp_path)[0] == 0


@pytest.mark.parametrize(
    ("step", "rate", "metres", "qos"),
    [
        (0.5, 800, 600, BEST_EFFORT),
        (10, 4000, 3000, BEST_EFFORT),
        (30, math.inf, 3000, RELIABLE),  # few enough for the transport to hold them all
    ],
    ids=["dense", "sparse", "one burst"],
)
def test_a_sound_mission_is_the_same_at_any_speed(step, rate, metres, qos):
    with driving(delivery(metres=metres), {"qos": qos, "step": step}) as (_, driver):
        planned = 0.95 - driver.plan().charge_at_end
        driver.drive(rate=rate)
        (debrief,) = driver.wait(lambda: driver.debriefs)
        (learnt,) = driver.wait(lambda: driver.learnt)
    assert {each.verdict for each in driver.progress} <= {Verdict.ENOUGH}
    assert debrief.driven_m == pytest.approx(2 * metres, rel=0.01)
    stood = debrief.minutes - 2 * metres / 96 - 5  # at its end, until the node looked
    assert debrief.actual_use == pytest.approx(planned + stood * LAST_MINUTE, abs=0.001)
    assert (learnt.lesson, learnt.outcomes) == (learnt.LESSON_LEARNT, 1)
    assert (learnt.match, learnt.health) == (learnt.MATCH_SURE, pytest.approx(1, abs=0.01))


def test_with_unset_stamps_in_real_time_progress_comes_each_second_until_a_last_zero():
    with driving(delivery(), {"step": 0.1, "has_stamps": False}) as (node, driver):
        assert driver.at_end[-1].percentage == pytest.approx(0.95)  # with no mission
        driver.plan()
        started = time.monotonic()
        while len(moving := [each for each in driver.progress if each.driven_m]) < 3:
            assert time.monotonic() < started + 30
            driver.drive(0.1, rate=1)
        first, second, last = moving[:3]
        seconds = [p.header.stamp.sec + p.header.stamp.nanosec / 1e9 for p in (first, last)]
        assert seconds[1] - seconds[0] > 1.9
        assert last.driven_m - first.driven_m == pytest.approx(
            1.6 * (seconds[1] - seconds[0]), abs=1
        )
        assert {first.verdict, second.verdict, last.verdict} == {Verdict.ENOUGH}
        assert 0 < driver.at_end[-1].percentage < 0.95 - PLANNED_USE
        assert node.stop() == 0
        driver.wait(lambda: driver.at_end[-1].percentage == 0)


def test_a_killed_node_goes_on_with_its_mission_and_doubts_silent_odometry(state_dir):
    options = {"state_dir": state_dir, "assume_full_battery": False}
    with driving(delivery(), **options) as (node, driver):
        first_run = driver.plan().run_id
        driver.drive(600)
        driver.wait(
            lambda: any(
                '"stretches": {"rows": [[' in saved.read_text()
                for saved in state_dir.rglob("following.json")
            )
        )
        node.stop(signal.SIGKILL)
        with Robot(node.namespace, **options):
            doubted = driver.wait(lambda: [p for p in driver.progress if p.run_id != first_run])[0]
            assert doubted.verdict == Verdict.UNKNOWN and Cause.ODOMETRY_SILENT in doubted.causes
            driver.wait(lambda: driver.at_end[-1].percentage == 0)
            driver.dock().drive(rate=2000)
            (debrief,) = driver.wait(lambda: driver.debriefs)
    assert debrief.mission_id == "job" and debrief.run_id == doubted.run_id != debrief.answer_run_id
    assert debrief.driven_m == pytest.approx(6000, rel=0.01)
    assert debrief.actual_use == pytest.approx(PLANNED_USE + LAST_MINUTE, abs=0.002)


def test_with_no_odometry_or_only_wrong_publishers_nothing_is_followed(state_dir):
    with (
        Robot(assume_full_battery=False, state_dir=state_dir, remap="odom:=wheels") as node,
        Driver(node.namespace, delivery()) as driver,
    ):
        wrong = driver.node.create_publisher(Float64, "wheels", 1)
        driver.connect().tell("battery_state", BatteryState(percentage=0.95))
        assert driver.plan().verdict == Verdict.ENOUGH
        wrong.publish(Float64(data=1.6))
        driver.drive(300, rate=math.inf)
        status, _ = driver.status("mission")
        assert status.level == DiagnosticStatus.OK and "no odometry" in status.message
        assert driver.report("job", 67.5, PLANNED_USE).lesson == msg.Wear.LESSON_LEARNT
        assert node.stop() == 0
    assert not (driver.progress or driver.debriefs)


def test_remapped_topics_are_heard_with_any_qos_and_after_bytes_that_are_no_message():
    strict = QoSProfile(
        depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL, deadline=Duration(seconds=1)
    )
    with (
        Robot(assume_full_battery=False, remap="odom:=wheels imu:=tilt") as node,
        Driver(node.namespace, delivery()) as driver,
    ):
        for topic, name, kind in (("odom", "wheels", Odometry), ("imu", "tilt", Imu)):
            driver.drivers.publishers[topic] = driver.node.create_publisher(kind, name, strict)
        driver.dock().plan()
        for topic in ("odom", "imu"):
            for data in (b"\0\1\0\0", b"\0\1\0\0" + b"\x7f" * 40):
                driver.drivers.publishers[topic].publish(data)
        driver.drive(rate=4000)
        (debrief,) = driver.wait(lambda: driver.debriefs)
    assert {"speed", "slope"} <= shares_of(debrief).keys()


def test_a_sensor_of_another_type_on_the_imus_topic_does_not_stop_the_node():
    sensor = {"sensors.slope.topic": "imu", "sensors.slope.type": "std_msgs/msg/Float64"}
    with running(**sensor) as (node, operator):
        operator.wait(lambda: "set imu_topic" in node.log)


@pytest.mark.parametrize("seed", [3, 9])
def test_a_random_shift_keeps_the_five_properties(tmp_path, cli, seed):
    config = write_model(tmp_path)
    with ExitStack() as stack:
        shift = Shift(seed, lambda charge: stack.enter_context(RealRobot(config, tmp_path, charge)))
        assert shift.work(8)["recovered"]
    assert cli("audit", tmp_path / "bags")[0] == 0


def test_end_mission_cancels_the_running_one_and_says_when_there_is_none():
    with driving(delivery(0.5)) as (_, driver):
        assert driver.plan().verdict == Verdict.SHORT
        driver.drive(100)
        driver.wait(lambda: driver.progress and driver.progress[-1].driven_m)
        refused = driver.end_mission("another")
        assert not refused.success and "'another'" in refused.message
        assert driver.end_mission().success and not driver.end_mission().success
        (debrief,) = driver.wait(lambda: driver.debriefs)
        assert debrief.ending == debrief.ENDING_CANCELLED
        driver.wait(lambda: driver.at_end[-1].percentage > 0.4)
