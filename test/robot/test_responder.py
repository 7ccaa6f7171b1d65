import math

import pytest

from rig.model_files import example_with
from shap_explainer import Cause, Explainer
from shap_explainer.audit.auditor import audit


def test_every_request_is_numbered_answered_and_recorded(desk, tmp_path):
    robot = desk()
    robot.ask(charge=1)
    robot.ask(load=math.nan)
    robot.responder.answer(None)
    answers = robot.published[1:]
    assert [(a.sequence, a.recorded, list(a.causes)) for a in answers] == [
        (1, True, []),
        (2, True, [Cause.VALUE_NOT_FINITE]),
        (3, True, [Cause.UNREADABLE]),
    ]
    findings = audit([tmp_path])
    assert (findings.passed, findings.explanations, findings.rejections) == (True, 3, 2)


def test_a_what_if_leaves_no_trace(desk, tmp_path):
    robot = desk()
    answer = robot.responder.what_if(robot.request(load=4.1))
    assert (answer["predicted_minutes"], answer["sequence"]) == (pytest.approx(82.595), 0)
    assert robot.ask().sequence == 1 and len(robot.published) == 2
    assert audit([tmp_path]).explanations == 1


def test_a_new_model_is_announced_and_recorded_before_its_first_answer(desk, tmp_path):
    robot = desk()
    robot.ask()
    robot.responder.use(robot.decider(Explainer.from_yaml(example_with(tmp_path, "160", "170"))))
    card, answer = robot.published[-1], robot.ask()
    assert answer.model_id == card.model_id == robot.report("answers").values["model_id"]
    assert answer.predicted_minutes == pytest.approx(75.595)
    findings = audit([tmp_path])
    assert findings.passed and len(findings.models) == 2
