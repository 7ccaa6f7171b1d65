import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.serialization import serialize_message

from rig import disks
from rig.faults import Gate, node_with
from rig.model_files import BACKGROUND, NAMES, ROOT, battery, write_model
from rig.robots import PATIENCE, Operator, request, running
from rig.synthetic_bags import answers_in
from shap_explainer import msg
from shap_explainer.audit.auditor import audit

OK, ERROR = DiagnosticStatus.OK, DiagnosticStatus.ERROR


def recording_is(operator, level):
    return operator.status("recording", lambda status: status.level == level)[0].message


def test_by_default_every_kind_of_answer_is_recorded_under_the_ros_home(tmp_path):
    with running(record_dir=None, environment=os.environ | {"ROS_HOME": str(tmp_path)}) as (
        _,
        operator,
    ):
        whole = serialize_message(request("abcd"))
        odd = [
            msg.MissionFeatures(),
            request("x" * 2_000_000),
            whole[:40],
            whole.replace(b"ab", b"\xff\xfe"),
        ]
        assert all(
            operator.ask(message).recorded for message in [request(), request(load=99), *odd]
        )
        assert not operator.what_if(request()).recorded
    findings = audit([tmp_path / "shap_explainer"])
    topics = {name.rpartition("/")[2] for name, _ in findings.topics}
    assert topics == {"request", "explanation", "model_card", "seal"}  # none that a node listens to
    assert (findings.passed, findings.explanations, findings.rejections, findings.notes) == (
        True,
        6,
        3,
        [],
    )


def test_every_kind_of_model_is_audited_after_a_kill_with_its_files_gone(cli, tmp_path):
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn.linear_model import Ridge

    models = shutil.copytree(ROOT / "test/fixtures/format_1", tmp_path / "models")
    ridge = Ridge().fit(BACKGROUND, battery(BACKGROUND))
    (models / "m.onnx").write_bytes(
        skl2onnx.to_onnx(ridge, BACKGROUND.astype("f")).SerializeToString()
    )
    write_model(models, {"onnx": "m.onnx", "inputs": NAMES}, BACKGROUND, NAMES)
    with running(record_dir=tmp_path / "bags") as (robot, operator):
        for config in models.glob("*.yaml"):
            assert operator.set_config(config).successful
            assert operator.ask(request()).status == 0
        robot.stop(signal.SIGKILL)
    shutil.rmtree(models)
    status, out, _ = cli("audit", tmp_path / "bags", "--json")
    assert (status, json.loads(out)["verified"], len(json.loads(out)["models"])) == (0, 5, 5)


@pytest.fixture
def small_disk(tmp_path):
    try:
        with disks.small(tmp_path, 2) as disk:
            yield disk
    except disks.CannotMountError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("reserve", [0, 1])
def test_a_full_disk_stops_no_answer_and_recording_resumes(small_disk, reserve):
    (small_disk / "other").write_bytes(bytes(1_950_000 - reserve * 10**6))
    with running(record_dir=small_disk, record_reserve_megabytes=reserve) as (_, operator):
        operator.wait(lambda: not operator.ask(request()).recorded)
        for _ in range(20):
            operator.ask(request())
        answers = operator.answers
        assert answers[0].recorded and not answers[-1].recorded and answers[-1].status == 0
        operator.status("recording", lambda status: "the disk is full" in status.message)
        for _ in range(3):  # the node tries again before each report, and must not claim to recover
            status, _ = operator.status("recording")
            assert status.level == ERROR and "the disk is full" in status.message
        assert shutil.disk_usage(small_disk).free >= reserve * 10**6
        (small_disk / "other").unlink()
        recording_is(operator, OK)
        assert operator.ask(request()).recorded
    findings, kept = audit([small_disk]), [answer.sequence for answer in answers_in(small_disk)]
    assert {a.sequence for a in operator.answers if a.recorded} <= set(kept)
    assert {problem.kind for problem in findings.problems} == {"missing"}


def test_a_disk_that_hangs_stops_no_answer(tmp_path):
    gate = Gate(tmp_path, "os.fsync")
    with running(command=node_with(gate.patch), record_dir=tmp_path) as (robot, operator):
        assert operator.ask(request()).recorded
        gate.close()
        assert not any(operator.ask(request()).recorded for _ in range(20))
        assert "does not respond" in recording_is(operator, ERROR)
        gate.open()
        recording_is(operator, OK)
        assert operator.ask(request()).recorded
        gate.close()
        operator.requests.publish(request())
        operator.wait(gate.is_reached)
        robot.process.send_signal(signal.SIGTERM)
        operator.wait(lambda: len(operator.answers) == 23)
        assert robot.process.wait(PATIENCE) == 0 and "Traceback" not in robot.log
    assert [answer.sequence for answer in operator.answers] == list(range(1, 24))


@pytest.fixture
def freezable_disk(tmp_path):
    try:
        with disks.freezable(tmp_path) as disk:
            yield disk
    except disks.CannotMountError as error:
        pytest.skip(str(error))


def test_a_frozen_disk_with_the_bags_and_the_logs_stops_no_answer_and_loses_none(freezable_disk):
    home = {"ROS_HOME": str(freezable_disk), "ROS_LOG_DIR": str(freezable_disk / "log")}
    options = {"record_dir": None, "record_reserve_megabytes": 1, "log_dir": freezable_disk}
    with running(environment=os.environ | home, **options) as (robot, operator):
        assert operator.ask(request()).recorded
        with disks.frozen(freezable_disk):
            for _ in range(4):
                assert not any(operator.ask(request(load=99)).recorded for _ in range(5))
                assert not operator.set_config("gone.yaml").successful  # which is logged
                assert "does not respond" in recording_is(operator, ERROR)
        recording_is(operator, OK)
        assert operator.ask(request()).recorded
        operator.wait(lambda: "does not respond" in robot.log)
    findings = audit([freezable_disk / "shap_explainer"])
    assert findings.passed and findings.explanations == 22


def test_without_mcap_the_node_says_so_at_start_and_still_answers(tmp_path):
    with running(command=node_with("sys.modules['mcap'] = None"), record_dir=tmp_path) as (
        robot,
        operator,
    ):
        operator.wait(lambda: "pip install mcap" in robot.log)
        assert "mcap" in recording_is(operator, ERROR)
        assert not operator.ask(request()).recorded


def test_requests_are_answered_while_a_new_model_is_stuck_on_its_disk(tmp_path):
    os.mkfifo(tmp_path / "stuck.yaml")  # reading it waits for a writer

    def its_writing_end():
        with suppress(OSError):  # until the node has opened it to read
            return os.open(tmp_path / "stuck.yaml", os.O_WRONLY | os.O_NONBLOCK)

    with (
        running() as (robot, operator),
        Operator(robot.namespace) as engineer,
        ThreadPoolExecutor() as pool,
    ):
        swap = pool.submit(engineer.set_config, tmp_path / "stuck.yaml")
        with os.fdopen(operator.wait(its_writing_end), "w"):
            assert operator.ask(request()).sequence == 1 and not swap.done()
        assert not swap.result(PATIENCE).successful


def test_without_cryptography_the_node_says_so_and_records_unsigned(tmp_path):
    with running(command=node_with("sys.modules['cryptography'] = None"), record_dir=tmp_path) as (
        _,
        operator,
    ):
        assert "pip install cryptography" in recording_is(operator, ERROR)
        assert operator.ask(request()).recorded
    findings = audit([tmp_path])
    assert findings.passed and findings.seals == {"unsigned": 1}
