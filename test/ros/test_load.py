"""A real node with more requests than it can answer at once."""

import signal

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import BatteryState

from rig.faults import Gate, node_with, send, with_slow_syncs
from rig.robots import request, running, values_of
from shap_explainer import Cause, srv
from shap_explainer.audit.auditor import audit

# So that the work which waits outlasts the node's grace at its end, on any machine.
SLOW_MODEL = """
answer = Explainer.answer
Explainer.answer = lambda *arguments: (time.sleep(0.02), answer(*arguments))[1]"""
# The node stops serving calls after a second, which a busy machine can spend on other work.
MORE_TIME_FOR_LAST_CALLS = """
from shap_explainer.ros import node
node._LAST_CALLS_SECONDS *= 30"""
SHORT_BACKLOG = """
from shap_explainer import limits
limits.WAITING_REQUESTS = 20"""


@pytest.fixture
def gate(tmp_path_factory):
    return Gate.before_answers(tmp_path_factory.mktemp("gate"))


def hold_up(operator, gate, count):
    """Send requests, and wait until the first is at the gate and the others in the backlog."""
    gate.close()
    send(operator, 1)  # alone, or a node that woke late could reject it for the overload
    operator.wait(gate.is_reached)
    send(operator, count, first=1)
    operator.status("requests", lambda status: values_of(status)["waiting"] == str(count - 1))


def in_order(answers):
    return [answer.mission_id for answer in answers] == [str(n) for n in range(len(answers))]


def test_waiting_answers_share_their_syncs(tmp_path):
    with running(command=with_slow_syncs(0.15), record_dir=tmp_path) as (robot, operator):
        operator.status("recording", lambda status: status.level == DiagnosticStatus.OK)
        send(operator, 1000)
        operator.wait(lambda: len(operator.answers) == 1000)  # one sync each would take minutes
        assert robot.stop() == 0
    assert in_order(operator.answers) and all(answer.recorded for answer in operator.answers)
    assert audit([tmp_path]).seals == {"sealed": 1000}


def test_a_backlog_shows_and_its_verdicts_use_the_charge_of_the_moment(gate):
    options = {"assume_full_battery": False, "max_reading_age": 600}
    with running(command=node_with(gate.patch), **options) as (_, operator):
        operator.tell("battery_state", BatteryState(percentage=1.0))
        hold_up(operator, gate, 250)
        status, values = operator.status("requests", lambda status: "waited" in status.message)
        assert status.level == DiagnosticStatus.WARN and values["waiting"] == "249"
        assert float(values["longest wait (s)"]) >= 0.5
        operator.tell("battery_state", BatteryState(percentage=0.25))
        gate.open()
        operator.wait(lambda: len(operator.answers) == 250)
    assert [answer.charge for answer in operator.answers] == [1] + [0.25] * 249


def test_requests_past_the_bound_are_rejected_on_record(tmp_path, gate):
    command = node_with(gate.patch + SHORT_BACKLOG)
    with running(command=command, record_dir=tmp_path) as (_, operator):
        hold_up(operator, gate, 500)
        gate.open()
        operator.wait(lambda: len(operator.answers) == 500)
        status, _ = operator.status(
            "requests", lambda status: values_of(status)["rejected for overload"] == "479"
        )
    assert "rejected" in status.message and in_order(operator.answers)
    causes = [[*answer.causes] for answer in operator.answers]
    assert causes == [[]] + [[Cause.OVERLOADED]] * 479 + [[]] * 20
    findings = audit([tmp_path])
    assert findings.passed and findings.rejections == 479


def test_on_sigterm_all_that_was_received_is_answered_or_rejected(tmp_path, gate):
    with running(command=node_with(gate.patch + SLOW_MODEL), record_dir=tmp_path) as (
        robot,
        operator,
    ):
        gate.close()
        send(operator, 600)
        operator.wait(gate.is_reached)
        operator.wait_for_delivery()
        robot.process.send_signal(signal.SIGTERM)
        gate.open()
        operator.wait(lambda: len(operator.answers) == 600)
        assert robot.process.wait(60) == 0
    assert in_order(operator.answers) and operator.answers[0].status == 0
    assert [*operator.answers[-1].causes] == [Cause.SHUTTING_DOWN]
    assert audit([tmp_path]).headline.startswith("Passed: 600 of 600")


def test_calls_that_wait_together_are_all_served_also_on_sigterm(tmp_path, gate):
    command = node_with(gate.patch + SLOW_MODEL + MORE_TIME_FOR_LAST_CALLS)
    with running(command=command, record_dir=tmp_path) as (
        robot,
        operator,
    ):
        operator.decide(request())
        client = next(iter(operator.node.clients))
        gate.close()
        for number in range(150):
            client.call_async(srv.Explain.Request(features=request(number)))
        operator.wait(gate.is_reached)
        robot.process.send_signal(signal.SIGTERM)
        gate.open()
        assert robot.process.wait(60) == 0
    findings = audit([tmp_path])
    assert findings.headline.startswith("Passed: 151 of 151") and findings.rejections
