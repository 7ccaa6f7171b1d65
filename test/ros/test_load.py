"""A real node with more requests than it can answer at once."""

import signal

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import BatteryState

from rig.faults import node_with, send, with_slow_syncs
from rig.robots import request, running
from shap_explainer import Cause, srv
from shap_explainer.audit.auditor import audit

SLOW_MODEL = """from shap_explainer import Explainer, limits
limits.WAITING_REQUESTS, answer = {}, Explainer.answer
Explainer.answer = lambda *arguments: (time.sleep(0.02), answer(*arguments))[1]"""


def slow_node(bound=5000):
    return node_with(SLOW_MODEL.format(bound))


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


def test_a_backlog_shows_and_its_verdicts_use_the_charge_of_the_moment():
    with running(command=slow_node(), assume_full_battery=False) as (_, operator):
        operator.tell("battery_state", BatteryState(percentage=1.0))
        send(operator, 250)
        status, values = operator.status("requests", lambda status: "waited" in status.message)
        assert status.level == DiagnosticStatus.WARN and 0 < int(values["waiting"]) < 250
        assert float(values["longest wait (s)"]) > 0.5
        operator.tell("battery_state", BatteryState(percentage=0.25))
        operator.wait(lambda: len(operator.answers) == 250)
    assert (operator.answers[0].charge, operator.answers[-1].charge) == (1, 0.25)


def test_requests_past_the_bound_are_rejected_on_record(tmp_path):
    with running(command=slow_node(bound=20), record_dir=tmp_path) as (_, operator):
        send(operator, 500)
        operator.wait(lambda: len(operator.answers) == 500)
        _, values = operator.status("requests", lambda status: "rejected" in status.message)
    rejected = [answer for answer in operator.answers if answer.status]
    assert in_order(operator.answers) and not any(a.status for a in operator.answers[-20:])
    assert {tuple(answer.causes) for answer in rejected} == {(Cause.OVERLOADED,)}
    findings = audit([tmp_path])
    assert findings.passed and findings.rejections == len(rejected) == int(
        values["rejected for overload"]
    )


def test_on_sigterm_all_that_was_received_is_answered_or_rejected(tmp_path):
    with running(command=slow_node(), record_dir=tmp_path) as (robot, operator):
        send(operator, 600)
        assert operator.requests.wait_for_all_acked()
        robot.process.send_signal(signal.SIGTERM)
        operator.wait(lambda: len(operator.answers) == 600)
        assert robot.process.wait(60) == 0
    assert in_order(operator.answers) and operator.answers[0].status == 0
    assert [*operator.answers[-1].causes] == [Cause.SHUTTING_DOWN]
    assert audit([tmp_path]).headline.startswith("Passed: 600 of 600")


def test_calls_that_wait_together_are_all_served_also_on_sigterm(tmp_path):
    with running(command=slow_node(), record_dir=tmp_path) as (robot, operator):
        operator.decide(request())
        client = next(iter(operator.node.clients))
        calls = [client.call_async(srv.Explain.Request(features=request(n))) for n in range(150)]
        operator.wait(calls[5].done)
        robot.process.send_signal(signal.SIGTERM)
        assert robot.process.wait(60) == 0
    findings = audit([tmp_path])
    assert findings.headline.startswith("Passed: 151 of 151") and findings.rejections
