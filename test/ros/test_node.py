import os
import re
import shlex
import signal
import subprocess
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from manual import RELEASES, blocks
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from scenarios import SCENARIOS
from std_msgs.msg import String

from rig.faults import Gate, TimeSkip, node_with
from rig.model_files import example_with
from rig.robots import (
    NODE,
    PATIENCE,
    Operator,
    Process,
    Robot,
    new_namespace,
    request,
    running,
    values_of,
)

# CI points this at the executable that colcon or pip has installed.
COMMAND = shlex.split(os.getenv("EXPLAINER_NODE", "")) or NODE


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    with running(command=COMMAND, record_dir=tmp_path_factory.mktemp("bags")) as (_, operator):
        yield operator


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_scenario(operator, scenario):
    scenario(operator)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_under_load_ends_it_cleanly(tmp_path, number):
    with running(record_dir=tmp_path) as (robot, operator):
        operator.ask(request())
        for _ in range(300):
            operator.requests.publish(request())
        robot.process.send_signal(number)
        assert robot.stop(number) == 0
        assert "Traceback" not in robot.log
    (bag,) = tmp_path.glob("*/*.mcap")
    assert bag.read_bytes().endswith(b"MCAP0\r\n")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"config": None}, "-p config:=FILE"),
        ({"config": "gone.yaml"}, "gone.yaml: cannot be read"),
        ({"config": 5}, "config"),
        ({"record_file_megabytes": -1}, "record_file_megabytes is -1"),
        ({"namespace": "not valid"}, "cannot start"),
    ],
)
def test_a_bad_start_exits_with_one_message(parameters, message):
    with Robot(**parameters) as robot:
        assert robot.process.wait(60) == 2
        assert message in robot.log.strip().splitlines()[-1] and "Traceback" not in robot.log


@pytest.mark.parametrize("atomically", [True, False])
def test_parameters_in_one_call_apply_all_or_none(tmp_path, atomically):
    good = ("config", str(example_with(tmp_path, "160", "170")))
    bad = [("config", "gone.yaml"), ("record_dir", "/"), ("use_sim_time", 3), ("unknown", 1)]
    with running() as (_, operator):
        for pairs in [*([good, each] for each in bad), *([each, good] for each in bad)]:
            results = operator.set_parameters(*pairs, atomically=atomically)
            assert [(r.successful, bool(r.reason)) for r in results] == [(False, True)] * 2
            assert operator.ask(request()).predicted_minutes == pytest.approx(65.595)
            assert operator.parameter("config").string_value.endswith("delivery_robot.yaml")
        assert len(operator.cards) == 1
        unchanged = ("record_file_megabytes", 8)
        assert all(
            r.successful for r in operator.set_parameters(good, unchanged, atomically=atomically)
        )
        assert operator.ask(request()).predicted_minutes == pytest.approx(75.595)


def test_a_call_that_awaits_the_node_applies_all_or_none():
    with Operator(new_namespace()) as operator, Robot(operator.namespace):
        results = operator.set_parameters(("max_reading_age", 3.0), ("unknown", 1))
        assert [result.successful for result in results] == [False, False]
        assert operator.parameter("max_reading_age").double_value == 10


def test_a_model_is_rolled_out_by_replacing_its_file_and_setting_the_same_path(tmp_path):
    config = example_with(tmp_path, "160", "170")
    with running(config=config) as (_, operator):
        config.write_text(config.read_text("utf-8").replace("170", "180"), "utf-8")
        assert operator.ask(request()).predicted_minutes == pytest.approx(75.595)
        assert operator.set_config(config).successful
        assert operator.ask(request()).predicted_minutes == pytest.approx(85.595)


def test_bytes_that_are_no_request_do_not_stop_the_node():
    with running() as (_, operator):
        whole = serialize_message(request("abcd"))
        assert operator.ask(whole.replace(b"abcd", b"ab\xff\xfe")).mission_id.startswith("ab")
        assert "cannot be decoded" in operator.ask(whole[:40]).reason
        endless = whole.replace(b"\x04\0\0\0\x05\0\0\0load", b"\xff\xff\xff\x7f\x05\0\0\0load")
        assert "cannot be decoded" in operator.ask(endless).reason
        assert operator.ask(request()).sequence == 4


def test_diagnostics_need_no_clock_and_recover(tmp_path):
    skip = TimeSkip(tmp_path, seconds=10)
    with running(command=node_with(skip.patch), use_sim_time=True) as (_, operator):
        operator.ask(request(load=-1))
        operator.status("answers", lambda status: status.level == DiagnosticStatus.WARN)
        skip.make()
        _, values = operator.status("answers", lambda status: status.level == DiagnosticStatus.OK)
        assert values["out of range"] == "1"


def test_diagnostics_keep_coming_during_a_slow_explanation(tmp_path):
    gate = Gate.before_answers(tmp_path)
    with running(command=node_with(gate.patch)) as (_, operator):
        gate.close()
        operator.requests.publish(request("slow"))
        operator.wait(gate.is_reached)
        operator.requests.publish(request("next"))
        # Only a report that was made meanwhile can count the second request as waiting.
        operator.status("requests", lambda status: values_of(status)["waiting"] == "1")
        assert not operator.answers
        gate.open()
        operator.wait(lambda: len(operator.answers) == 2)


def test_an_incompatible_publisher_is_named_with_the_parameter_that_fixes_it():
    with Robot() as robot, Operator(robot.namespace, qos=qos_profile_sensor_data) as operator:
        status, _ = operator.status(
            "requests", lambda s: s.level == DiagnosticStatus.WARN and "operator" in s.message
        )
    assert status.message.startswith(f"{robot.namespace}/operator has incompatible QoS")
    fix = dict([status.message.split()[-1].split(":=")])
    with (
        Robot(robot.namespace, **fix),
        Operator(robot.namespace, qos=qos_profile_sensor_data) as operator,
    ):
        operator.connect().status("requests", lambda status: status.level == DiagnosticStatus.OK)
        assert operator.ask(request()).sequence == 1


def test_a_publisher_of_another_type_is_named():
    with Robot() as robot, Operator(robot.namespace, topic="elsewhere") as operator:
        operator.node.create_publisher(String, "mission_features", 1)
        status, _ = operator.status("requests", lambda s: s.level == DiagnosticStatus.WARN)
        assert "publishes std_msgs/msg/String" in status.message


def test_robots_in_namespaces_keep_apart(tmp_path):
    with (
        running() as (_, first),
        running(config=example_with(tmp_path, "160", "170")) as (_, second),
    ):
        answers = first.ask(request("a")), second.ask(request("b"))
        first.ask(request("c"))  # which would come after "b", had the first robot heard that
        assert first.node.count_publishers(f"{first.namespace}/shap_explainer/explanation") == 1
    assert [(a.sequence, round(a.predicted_minutes)) for a in answers] == [(1, 66), (1, 76)]
    assert [answer.mission_id for answer in first.answers] == ["a", "c"]
    assert answers[0].run_id != answers[1].run_id


def run_to_its_end(command, environment=None):
    """Gives its exit status, output and errors."""
    options = {"ending": signal.SIGINT, "stdout": subprocess.PIPE, "text": True}
    with Process(command, environment, **options) as program:
        output, _ = program.process.communicate(timeout=2 * PATIENCE)
        return program.process.returncode, output, program.log


@pytest.mark.parametrize("release", [None, *RELEASES])
def test_the_planner_in_the_manual_gets_its_answer(release):
    (code,) = blocks("docs/robot.md", "python", release)
    with Robot() as robot:
        command = [sys.executable, "-c", code, "--ros-args", "-r", f"__ns:={robot.namespace}"]
        status, output, _ = run_to_its_end(command)
    assert status == 0 and output.startswith("go: ENOUGH for 60.0; 65.6 min")


def test_the_demo_explains_and_audits_and_leaves_nothing_at_home(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k not in ("ROS_HOME", "ROS_LOG_DIR")}
    command = [sys.executable, "-m", "shap_explainer", "demo"]
    status, output, errors = run_to_its_end(command, environment | {"HOME": str(tmp_path)})
    assert (status, errors) == (0, "")
    assert output == blocks("docs/getting-started.md", "text")[0]
    shown = ["1 out 3,000 36.2 5.0 48.9% 31.1%", "2 back 3,000 31.2 29.1% 2.0%", "MARGINAL"]
    shown += ["°C -19.0", "% +11.1", "m/s -9.1", "min +4.8", "kg -0.38", "predicted minutes 86.6"]
    assert all(part in " ".join(output.split()) for part in shown)
    story = [r"charge to 83%: (\d+) min", r"charges for \1 min", "asks again: ENOUGH", "sets off"]
    story += ["SHORT with", r"turn back within \d\d m", "way home: ENOUGH", "is home, with [1-9]"]
    assert re.search(".*".join([*story, "Debrief: planned 78%", "Passed: "]), output, re.DOTALL)
    assert not list(tmp_path.iterdir())


def test_the_log_names_the_bags_folder_and_each_model(tmp_path):
    other = example_with(tmp_path, "name: delivery-robot", "name: other-robot")
    with running(record_dir=tmp_path / "bags") as (robot, operator):
        operator.wait(lambda: "Explaining delivery-robot" in robot.log)
        assert f"Audit bags go to {tmp_path / 'bags'}" in robot.log
        assert operator.set_config(other).successful
        operator.wait(lambda: "Explaining other-robot" in robot.log)
