import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from rig.robots import request, running
from shap_explainer import Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust


def test_a_fading_battery_is_followed_through_a_kill_and_audited(tmp_path):
    """With the default folders, as on a robot."""
    options = {
        "record_dir": None,
        "robot": "r7",
        "environment": os.environ | {"ROS_HOME": str(tmp_path)},
    }
    random, answers, short = np.random.default_rng(0), [], []
    levels = np.linspace(1, 0.72, 200) * random.normal(1, 0.02, 200)

    def ask(operator, number):
        answers.append(operator.ask(request(number, 55, load=random.uniform(7, 8.5))))

    def finish(operator, number):
        delivered = levels[number] * answers[number].predicted_minutes
        assert operator.report(str(number), 0.6 * delivered, 0.6).lesson == 0
        short.append(delivered < answers[number].safe_minutes)

    with running(**options) as (robot, operator):
        for number in range(100):
            ask(operator, number)
            finish(operator, number)
        ask(operator, 100)
        robot.stop(signal.SIGKILL)
    with running(**options) as (robot, operator):
        assert operator.what_if(request()).health == answers[100].health
        finish(operator, 100)
        for number in range(101, 200):
            ask(operator, number)
            finish(operator, number)
        status, values = operator.status("wear", lambda status: "health is 7" in status.message)
        assert status.level == DiagnosticStatus.WARN and values["outcomes"] == "200"
        assert operator.reset_wear().success and operator.ask(request()).health == 1

    assert (answers[0].verdict, answers[-1].verdict) == (Verdict.ENOUGH, Verdict.SHORT)
    assert answers[-1].health == pytest.approx(0.72, abs=0.02) and np.mean(short) < 0.08
    findings = audit([tmp_path / "shap_explainer"])
    assert (findings.passed, findings.runs, findings.explanations) == (True, 2, 201)
    told = [a.mission_id for a, fell in zip(answers, short) if fell and a.verdict == Verdict.ENOUGH]
    assert [mission.mission_id for mission in findings.wear["r7"].shortfalls] == told


def test_without_recording_it_still_learns_and_bytes_that_are_no_outcome_are_counted(state_dir):
    options = {"state_dir": state_dir, "robot": "../r.7"}
    with running(**options) as (robot, operator):
        operator.ask(request("a"))
        operator.outcomes.publish(b"\0\1\0\0\1\2")
        assert (
            operator.status("wear", lambda s: "unreadable" in s.message)[1]["not learnt/unreadable"]
            == "1"
        )
        operator.wait(lambda: any(b'"a"' in f.read_bytes() for f in state_dir.glob("*/*.jsonl")))
        robot.stop(signal.SIGKILL)
    with running(**options) as (_, operator):
        assert operator.report("a", 31, 0.5).health < 1
    assert [path.name for path in state_dir.iterdir()] == ["%2E%2E%2Fr%2E7"]


def test_the_bags_of_a_node_with_another_estimator_pass(cli, tmp_path, state_dir):
    command = [sys.executable, Path(__file__).with_name("other_estimator.py")]
    options = {"record_dir": tmp_path / "bags", "state_dir": state_dir, "robot": "r7"}
    with running(command=command, **options) as (_, operator):
        answers = []
        for number in range(4):
            answers.append(answer := operator.ask(request(number, 40)))
            operator.report(str(number), 0.5 * 0.6 * answer.predicted_minutes, 0.5)
    levels = [1, 0.8, 0.7, 0.65]
    assert [each.health for each in answers] == pytest.approx([0.9 * level for level in levels])
    assert any(each.advice for each in answers)
    (tmp_path / "fleet.trust").write_text(cli("key", "--state-dir", state_dir)[1])
    findings = audit([tmp_path / "bags"], trust=Trust(tmp_path / "fleet.trust"))
    assert (findings.passed, findings.is_whole, findings.seals) == (True, True, {"sealed": 4})
    assert findings.wear["r7"].health == pytest.approx(0.625)
