"""The street robot on the goals of a stand-in for Nav2, with a real node on board."""

import math
import random
import signal
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from hypothesis import given
from hypothesis import strategies as st
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import BatteryState

from rig.driving import BEST_EFFORT
from rig.errands import ABORTED, CANCELED, DOCK, EXECUTING, SUCCEEDED, Drift, Errands
from rig.log_tables import initial_model
from rig.nav2 import ACTIONS, Nav2Side, encoded_path, nav2_node, navigating
from rig.robots import PATIENCE, new_namespace
from rig.street_robot import Pack, Robot, Town
from shap_explainer import Cause, Verdict, msg
from shap_explainer.errors import InputError
from shap_explainer.robot.nav2.paths import path_of

DATASHEET = {"battery-wh": 380, "mass": 35, "idle-watts": 55, "max-load": 10, "max-speed": 2}
GOALS = [f"{number:08}-0000-0000-0000-000000000000" for number in range(9)]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return initial_model(tmp_path_factory.mktemp("street"), DATASHEET)


def ready(nav2, charge=0.94, **options):
    """Once the node has heard the battery and the odometry."""
    errands = Errands(Robot(Pack(charge), Town(hills=0.5)), nav2, **options)
    nav2.wait(lambda: errands.wait(errands.pace) and nav2.at_home)
    return errands


def answer_to(nav2, goal):
    return nav2.wait(lambda: [each for each in nav2.answers if each.mission_id == goal])[-1]


def debrief_of(nav2, goal):
    return nav2.wait(lambda: [each for each in nav2.debriefs if each.mission_id == goal])[0]


def begin(errands, place):
    """Gives the goal's id, once it is answered. The planner plans again meanwhile."""
    goal, nav2 = errands.begin(errands.path_through(place)), errands.node
    nav2.wait(lambda: any(p.mission_id == goal for p in nav2.progress) or not errands.wait(10))
    return goal


def drive(errands, place, until=lambda _: False):
    assert errands.robot.drive(errands.path_through(place), random.Random(0), until)
    errands.wait(errands.pace)


def values_of(leg):
    return {each.name: each.value for each in leg.contributions}


def test_each_goal_gets_an_answer_progress_a_debrief_and_learning(config, tmp_path, cli):
    with navigating(config=config, record_dir=tmp_path) as (node, nav2):
        errands = ready(nav2)
        for place in (300, 100), DOCK:
            goal = begin(errands, place)
            drive(errands, place)
            errands.finish(SUCCEEDED)
            debrief, answer = debrief_of(nav2, goal), answer_to(nav2, goal)
            assert (answer.verdict, answer.recorded) == (Verdict.ENOUGH, True)
            assert answer.legs[0].distance_m == pytest.approx(400, abs=2)
            assert answer.legs[1].distance_m == pytest.approx(sum(place), abs=10)
            assert values_of(answer.legs[0])["temperature"] == errands.robot.pack.celsius
            progress = [each for each in nav2.progress if each.mission_id == goal]
            assert progress[-1].home_m == pytest.approx(sum(place), abs=20)
            assert {each.verdict for each in progress} == {Verdict.ENOUGH}
            assert (debrief.ending, debrief.recorded) == (debrief.ENDING_ARRIVED, True)
            assert (debrief.driven_m, debrief.covered) == pytest.approx((400, 1), rel=0.03)
            learnt = nav2.wait(lambda goal=goal: [w for w in nav2.wear if w.mission_id == goal])
            assert [each.lesson for each in learnt] == [msg.Wear.LESSON_LEARNT]
        assert len(nav2.answers) == 2 and not any(each.number for each in nav2.progress)
        assert node.stop() == 0
    assert cli("audit", tmp_path)[0] == 0


def test_a_robot_that_turns_back_when_it_is_told_gets_home(config, tmp_path, cli):
    with navigating(config=config, record_dir=tmp_path) as (node, nav2):
        errands = ready(nav2, charge=0.34, pace=20)
        robot, goal = errands.robot, begin(errands, (4000, 0))
        assert answer_to(nav2, goal).verdict == Verdict.SHORT
        drive(errands, (4000, 0), until=lambda _: not nav2.at_home)
        turned_at, told = abs(errands.place), len(nav2.batteries_at_home)
        assert 200 < turned_at < 2000
        errands.finish(CANCELED)
        assert debrief_of(nav2, goal).ending == msg.Debrief.ENDING_CANCELLED

        begin(errands, DOCK)
        drive(errands, (turned_at / 2, 0))
        assert not any(each.percentage for each in nav2.batteries_at_home[told:])
        drive(errands, DOCK)
        errands.finish(SUCCEEDED)
        assert robot.pack.percentage > 0.1  # the reserve
        warnings = [each for each in nav2.progress if each.mission_id == goal and each.recorded]
        assert "turn back within" in warnings[0].summary
        assert warnings[-1].turn == msg.Progress.TURN_NOW
        assert node.stop() == 0
    assert cli("audit", tmp_path)[0] == 0


def test_a_cancel_a_failure_and_a_pre_empting_goal_end_the_mission(config, tmp_path, cli):
    with navigating(config=config, record_dir=tmp_path) as (node, nav2):
        errands = ready(nav2)
        for status in CANCELED, ABORTED, None:
            goal, x = begin(errands, (1000, 0)), errands.place.real
            drive(errands, (x + 100, 0))
            if status:
                errands.finish(status)
            else:
                errands.statuses[goal] = ABORTED
                last = begin(errands, (400, 0))
            debrief = debrief_of(nav2, goal)
            assert debrief.ending == debrief.ENDING_CANCELLED
            assert debrief.driven_m == pytest.approx(100, abs=5)
        nav2.wait(lambda: errands.wait(10) and nav2.progress[-1].remaining_m < 520)
        assert nav2.progress[-1].mission_id == last and nav2.at_end > 0
        errands.finish(CANCELED)

        for action, goal in zip(ACTIONS, GOALS):
            nav2.status({goal: EXECUTING}, action)
            nav2.wait(lambda: not nav2.at_end)
            nav2.status({goal: ABORTED}, action)
            assert [*answer_to(nav2, goal).causes] == [Cause.BAD_PATH]
            nav2.wait(lambda: errands.wait(10) and nav2.at_end)
        assert node.stop() == 0
    assert cli("audit", tmp_path)[0] == 0


def test_a_killed_node_finds_the_goal_that_is_still_running(config, state_dir):
    options = {"config": config, "state_dir": state_dir}
    with navigating(**options) as (node, nav2):
        errands = ready(nav2)
        goal = begin(errands, (300, 0))
        drive(errands, (150, 0))
        nav2.wait(
            lambda: (
                errands.wait(10)
                and any(
                    '"rows": [[' in each.read_text() for each in state_dir.rglob("following.json")
                )
            )
        )
        node.stop(signal.SIGKILL)
        with nav2_node(node.namespace, **options):
            first_run = answer_to(nav2, goal).run_id
            nav2.wait(lambda: errands.wait(10) and nav2.progress[-1].run_id != first_run)
            nav2.wait(lambda: errands.wait(10) and nav2.at_end)
            drive(errands, (300, 0))
            errands.finish(SUCCEEDED)
            debrief = debrief_of(nav2, goal)
    assert (debrief.ending, debrief.answer_run_id) == (debrief.ENDING_ARRIVED, first_run)
    assert debrief.driven_m == pytest.approx(300, rel=0.05) and len(nav2.answers) == 1


def test_plans_that_make_no_sense_are_passed_over_and_one_of_9000_points_is_taken(config):
    with navigating(config=config) as (node, nav2):
        errands = ready(nav2)
        nav2.status({GOALS[0]: EXECUTING})
        whole = encoded_path(np.array([0, 100, 200j]))
        for data in whole[:-60], serialize_message(Path()), encoded_path(np.array([0, math.nan])):
            nav2.plans.publish(data)
            errands.wait(10)
        assert not nav2.answers
        nav2.plans.publish(encoded_path(np.linspace(0j, 450, 9000)))
        assert answer_to(nav2, GOALS[0]).legs[0].distance_m == pytest.approx(450)
        assert node.stop() == 0


def test_a_new_subscriber_gets_a_value_without_waiting_for_a_look(config):
    """Each look also gives a Progress. When they are counted, one of either may be on its way."""

    def greet(name):
        looks, subscribers = len(nav2.progress), []
        for qos in [10, BEST_EFFORT] * 2:
            subscribers.append(nav2.listen_to(BatteryState, name, qos))
            nav2.wait(lambda: subscribers[-1])
        nav2.wait(lambda: len(subscribers[0]) > len(nav2.progress) - looks + 2, seconds=20)
        return [each[0].percentage for each in subscribers]

    with navigating(config=config) as (_, nav2):
        begin(ready(nav2), (100, 0))
        nav2.wait(lambda: nav2.at_end)
        assert greet("battery_at_home") == pytest.approx([nav2.at_home] * 4, abs=0.01)
        assert greet("battery_at_end") == pytest.approx([nav2.at_end] * 4, abs=0.01)


def test_a_stated_home_poses_and_assumed_values_count(config):
    """AMCL's latched pose is older than the node, and the odometry's frame is turned and moved."""
    parameters = {"home": [-30.0, 0.0], "assume.load": 2.5, "assume.speed": 1}
    with ExitStack() as stack:
        nav2 = stack.enter_context(Nav2Side(new_namespace()))
        nav2.pose(0j)
        stack.enter_context(
            nav2_node(nav2.namespace, config=config, remap="pose:=amcl_pose", **parameters)
        )
        errands = ready(nav2.connect(), has_poses=True, drift=Drift(0.03, 0.0, 2.0, 500j))

        def way_home():
            asked = msg.MissionFeatures(names=["load", "speed", "slope"], values=[0.0, 1.0, 0.0])
            asked.return_home, asked.charge = True, -1.0
            return nav2.what_if(asked).legs[-1].distance_m

        nav2.wait(lambda: errands.wait(10) and way_home() > 1)
        assert 30 <= way_home() < 45
        drive(errands, (-30, 0))
        drive(errands, (-30, 100))
        assert way_home() == pytest.approx(100, abs=8)
        goal, home = answer_to(nav2, begin(errands, (-30, 200))).legs
    assert home.distance_m == pytest.approx(200, abs=8)
    assert values_of(goal).items() >= {"load": 2.5, "speed": 1.0}.items()


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("home", [1.0], "give [x, y] in metres"),
        ("home", "dock", "give [x, y] in metres"),
        ("home", [True, False], "give [x, y] in metres"),
        ("assume.lod", 2, "load"),
        ("assume.load", 11, "not in its range"),
        ("assume.load", "heavy", "assume.load"),
        ("assume.load", [1, 2], "assume.load"),
        ("nav2", "on", "true or false"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_the_fix(config, name, value, words):
    with nav2_node(config=config, **{name: value}) as node:
        assert node.process.wait(PATIENCE) != 0
        assert words in node.log and name in node.log and "Traceback" not in node.log


COORDINATES = st.floats(-1e6, 1e6) | st.floats(-1, 1)
FRAMES = st.text(st.characters(min_codepoint=48, max_codepoint=0x2FF), max_size=12)


@st.composite
def paths(draw):
    path = Path()
    path.header.frame_id = draw(FRAMES)
    path.header.stamp.sec = draw(st.integers(0, 2**31 - 1))
    path.header.stamp.nanosec = draw(st.integers(0, 10**9 - 1))
    frames = draw(st.lists(FRAMES, min_size=1, max_size=3))  # planners leave some poses' empty
    for _ in range(draw(st.integers(1, 20))):
        path.poses.append(pose := PoseStamped())
        pose.header.frame_id, at = draw(st.sampled_from(frames)), pose.pose.position
        at.x, at.y, at.z = (draw(COORDINATES) for _ in range(3))
    return path


def places_of(path):
    return [complex(each.pose.position.x, each.pose.position.y) for each in path.poses]


@given(paths())
def test_a_path_is_read_as_rclpy_wrote_it(path):
    read, places, stamp = path_of(serialize_message(path)), places_of(path), path.header.stamp
    assert read.frame == (path.header.frame_id or "map")
    assert read.stamp == pytest.approx(stamp.sec + stamp.nanosec / 1e9, abs=1e-6)
    assert (read.places[0], read.places[-1]) == (places[0], places[-1])
    rest = iter(places)
    assert all(each in rest for each in read.places)  # in their order
    assert all(abs(read.places - each).min() <= 0.5 + 1e-6 for each in places)


@given(paths(), st.data())
def test_a_damaged_path_is_refused_or_read_with_finite_places(path, draws):
    data = bytearray(serialize_message(path))
    data[draws.draw(st.integers(0, len(data) - 1))] = draws.draw(st.integers(0, 255))
    with suppress(InputError):
        assert math.isfinite(path_of(bytes(data)).metres)
    with pytest.raises(InputError):
        path_of(serialize_message(path)[: draws.draw(st.integers(0, len(data) - 60))])


@pytest.mark.parametrize("count", [1, 2, 50])
def test_rclpy_reads_the_stand_ins_paths(count):
    places = np.arange(count) * (1 + 2j) + 3
    path = deserialize_message(encoded_path(places, 7.5), Path)
    assert places_of(path) == [*places]
    assert {(each.header.frame_id, each.header.stamp.sec) for each in path.poses} == {("map", 7)}
