"""What a running node must do, however it was started.

Each takes a connected operator of a node with the shipped model, and leaves that model in place.
"""

import math
import tempfile
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from rig.model_files import BACKGROUND, example_with
from rig.robots import Operator, request
from shap_explainer import Status, Verdict, msg
from shap_explainer.shipped import EXAMPLE_MODEL


def mission_9_is_explained(operator):
    answer = operator.ask(request(required_minutes=60, charge=1))
    assert (answer.mission_id, answer.status, answer.verdict) == (
        "9",
        answer.STATUS_OK,
        answer.VERDICT_ENOUGH,
    )
    assert (answer.predicted_minutes, answer.base_minutes) == pytest.approx((65.595, 99.191778))
    assert [(c.name, c.value, c.unit, round(c.minutes, 6)) for c in answer.contributions] == [
        ("temperature", 4, "°C", -19.303292),
        ("load", 8.1, "kg", -13.181570),
        ("speed", 1.6, "m/s", -9.260136),
        ("slope", 5, "%", 8.148220),
    ]
    pairs = [(i.first, i.second, round(i.minutes, 6)) for i in answer.interactions]
    assert pairs == [("load", "slope", 1.855919)]
    assert answer.summary.startswith("ENOUGH for 60.0; 65.6 min vs 99.2 (average mission)")
    for constant in (*Status, *Verdict):
        assert getattr(answer, f"{type(constant).__name__.upper()}_{constant.name}") == constant


def every_request_gets_one_answer_in_order(operator):
    bad = [
        msg.MissionFeatures(),
        msg.MissionFeatures(mission_id="uneven", names=["load"], values=[1.0, 2.0]),
        request("nan", load=math.nan),
        request("overflow", temperature=1e200),
        request("x" * 2_000_000),
    ]
    sent = [*bad, request("kelvin", 1, temperature=277.15), request("extra", wind=math.inf)]
    heard = len(operator.answers)
    for message in sent:
        operator.requests.publish(message)
    operator.wait(lambda: len(operator.answers) >= heard + len(sent))
    answers = operator.answers[heard:]
    assert [a.mission_id for a in answers] == [m.mission_id[:256] for m in sent]
    assert [a.sequence for a in answers] == list(range(heard + 1, heard + 1 + len(sent)))
    assert [a.status for a in answers] == [Status.REJECTED] * 5 + [Status.OUT_OF_RANGE, Status.OK]
    assert all(math.isnan(a.predicted_minutes) and a.reason for a in answers[:5])


def a_what_if_is_not_published_and_uses_no_number(operator):
    before = operator.ask(request("before"))
    answer = operator.what_if(request("lighter", load=4.1))
    assert (answer.predicted_minutes, answer.sequence) == (pytest.approx(82.595), 0)
    after = operator.ask(request("after"))
    assert (after.mission_id, after.sequence) == ("after", before.sequence + 1)


def a_late_listener_gets_recent_answers_and_the_card(operator):
    answer = operator.ask(request("earlier"))
    with Operator(operator.namespace) as late:
        late.wait(lambda: late.cards and answer.sequence in [a.sequence for a in late.answers])
        (card,) = late.cards
    assert card.model_id == answer.model_id and card.formula.startswith("160 - 3*load")
    assert list(card.background) == BACKGROUND.ravel().tolist()


def diagnostics_show_the_model_and_warn(operator):
    answer = operator.ask(request("far", 500))
    status, values = operator.status("answers", lambda status: "short" in status.message)
    assert status.level == DiagnosticStatus.WARN and status.hardware_id
    assert (values["model_id"], values["last summary"]) == (answer.model_id, answer.summary)
    assert int(values["answered"]) == answer.sequence and float(values["median latency (ms)"]) > 0


def a_new_model_is_swapped_in_whole_and_a_bad_one_refused(operator):
    old = operator.ask(request())
    with tempfile.TemporaryDirectory() as folder:
        refusal = operator.set_config(example_with(Path(folder), "3*load", "3*lod"))
        assert not refusal.successful and "'lod' is not a feature" in refusal.reason
        assert not any(operator.set_config(path).successful for path in ("", "~no-such-user/m"))
        assert operator.ask(request()).model_id == old.model_id
        assert operator.set_config(example_with(Path(folder), "160", "170")).successful
    new = operator.ask(request())
    assert new.predicted_minutes == pytest.approx(75.595) and new.model_id != old.model_id
    operator.wait(lambda: operator.cards[-1].model_id == new.model_id)
    assert operator.set_config(EXAMPLE_MODEL).successful


SCENARIOS = [
    mission_9_is_explained,
    every_request_gets_one_answer_in_order,
    a_what_if_is_not_published_and_uses_no_number,
    a_late_listener_gets_recent_answers_and_the_card,
    diagnostics_show_the_model_and_warn,
    a_new_model_is_swapped_in_whole_and_a_bad_one_refused,
]
