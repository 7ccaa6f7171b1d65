import os

import pytest

from shap_explainer import Cause, limits
from shap_explainer.audit.auditor import audit
from shap_explainer.robot.backlog import Backlog
from shap_explainer.robot.diagnostics import DiagnosticTasks, Level
from shap_explainer.robot.tallies import RequestTally, Senders


class Topic:
    def __init__(self):
        self.seconds, self.arrived, self.board = 0.0, [], DiagnosticTasks()
        self.backlog = Backlog(lambda: self.arrived.pop(0) if self.arrived else None, self.clock)
        RequestTally(self.board, self.backlog, lambda: Senders("/topic", 1, []), self.clock)

    def clock(self):
        return self.seconds

    def send(self, count):
        self.arrived += [b"%d" % number for number in range(count)]
        self.backlog.fill()

    def drain(self):
        turns = []
        while self.backlog:
            turns += [(data and int(data), why and why.cause) for data, why in self.backlog.batch()]
        return turns

    def report(self):
        return self.board.reports()["requests"]


@pytest.fixture
def topic():
    return Topic()


def test_past_the_bound_the_oldest_are_rejected_and_order_is_kept(topic, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 4)
    topic.send(7)
    assert topic.drain() == [(n, Cause.OVERLOADED if n < 3 else None) for n in range(7)]
    assert (
        topic.report().level is Level.WARN and topic.report().values["rejected for overload"] == 3
    )


def test_past_the_memory_requests_are_forgotten_but_each_still_gets_a_rejection(topic, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_BYTES", 400)
    topic.send(9)
    assert topic.drain() == [(None, Cause.OVERLOADED)] * 7 + [(7, None), (8, None)]


def test_diagnostics_show_how_many_wait_and_for_how_long(topic):
    topic.send(3)
    topic.seconds = 0.2
    assert topic.report().level is Level.OK
    topic.seconds = 1.5
    report = topic.report()
    assert (report.level, report.values["waiting"], report.values["longest wait (s)"]) == (
        Level.WARN,
        3,
        "1.500",
    )
    topic.drain()
    assert (topic.report().level, topic.report().values["waiting"]) == (Level.WARN, 0)
    topic.seconds = 12
    assert topic.report().level is Level.OK


def test_slow_answers_do_not_wait_for_each_other(topic):
    topic.send(5)
    sizes = []
    while topic.backlog:
        sizes.append(
            len([setattr(topic, "seconds", topic.seconds + 0.03) for _ in topic.backlog.batch()])
        )
    assert sizes == [2, 2, 1]


def test_another_thread_takes_requests_only_while_answers_are_being_worked_out(topic):
    topic.send(0)
    topic.arrived.append(b"0")
    topic.backlog.fill_meanwhile()
    assert not topic.backlog  # or the thread that waits for DDS would sleep on
    topic.send(0)
    topic.arrived.append(b"1")
    topic.backlog.fill_meanwhile()
    assert len(topic.backlog) == 2


def test_at_the_end_those_that_miss_the_grace_are_rejected(topic):
    topic.arrived += [b"0", b"1"]
    topic.backlog.close(2)
    assert next(topic.backlog.batch()) == (b"0", None)
    topic.seconds = 2
    assert topic.drain() == [(1, Cause.SHUTTING_DOWN)]


def test_waiting_answers_share_a_sync_and_each_has_the_charge_of_its_turn(
    desk, topic, tmp_path, monkeypatch
):
    robot, events, sync = desk(), [], os.fsync
    robot.responder.answer_together([(robot.request(), None)] * 4)  # the file learns of batches
    topic.backlog.close(0)
    topic.send(1)
    ((_, stopping),) = topic.backlog.batch()

    def asked():
        for charge in (0.9, 0.5, 0.2):
            robot.hear(charge)
            yield robot.request(40), None
        yield robot.request(40), stopping

    monkeypatch.setattr(os, "fsync", lambda file: (sync(file), events.append("synced")))
    robot.on_publish = lambda: events.append("sent")
    robot.responder.answer_together(asked())
    assert events == ["synced"] + ["sent"] * 4
    assert [(a.charge, a.verdict, a.recorded) for a in robot.published[-4:]] == [
        *((0.9, 1, True), (0.5, 3, True), (0.2, 3, True), (0.2, 0, True))
    ]
    assert +audit([tmp_path]).counts == {"verified": 8}
