"""What a robot's messages make of its row. A go is never left on show."""

import asyncio
import math
import re

import pytest

from rig.following import Rover
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer, Verdict, limits
from shap_explainer.board.fleet import Fleet, SpareCharge
from shap_explainer.board.jobs import ranking
from shap_explainer.board.robot import Robot
from shap_explainer.formats import definitions, messages
from shap_explainer.views.json_lines import json_text

MILD = {"speed": 1.0, "temperature": 20.0, "slope": 0.0, "load": 0.0}
LEGS = [{"distance_m": 1000, "wait_minutes": 2}, {"distance_m": 1000, "load": 15}]
RECEIVED = {
    definitions.CARD: messages.ReceivedCard,
    definitions.EXPLANATION: messages.ReceivedAnswer,
    definitions.PROGRESS: messages.ReceivedProgress,
    definitions.DEBRIEF: messages.ReceivedDebrief,
}


class Watched(Rover):
    """The board hears all that it publishes, until it `is_cut_off`."""

    def __init__(self, explainer, charge):
        self.shown, self.is_cut_off = Robot("/r1/shap_explainer", 0.0), False
        super().__init__(explainer, charge=charge, look_seconds=1.0)

    @property
    def row(self):
        return self.shown.row(self.seconds)

    def go(self, seconds, fall=4e-5):
        for _ in range(seconds):
            self.step(1.0, 1.0, max(self.charge - fall, 0.0))

    def now(self):
        return int(self.seconds), len(self.published)

    def encode(self, kind, fields):
        if kind in RECEIVED and not self.is_cut_off:
            self.shown.hear(RECEIVED[kind](self.shown.node, fields), self.seconds)
        return super().encode(kind, fields)

    def publish_battery_at_end(self, spare_charge):
        if not self.is_cut_off:
            self.shown.hear_spare_charge(spare_charge, self.seconds)
            self.shown.hear_reports(self.board.reports(), int(self.seconds), self.seconds)


@pytest.fixture
def robot(tmp_path):
    model = Explainer.from_yaml(SimulatedRobot().write_model(tmp_path))
    yield (started := Watched(model, 0.2))
    started.kill()


def state(robot):
    return tuple(robot.row[name] for name in ("state", "verdict", "attention"))


def test_a_mission_goes_from_asked_to_running_to_idle(robot):
    assert state(robot) == ("idle", "", 0) and robot.row["charge"] == 0.2
    robot.plan(MILD, [{"distance_m": 400}])
    assert state(robot) == ("asked", "ENOUGH", 0)
    robot.go(100)
    assert state(robot) == ("on a mission", "ENOUGH", 0) and robot.row["covered"] == 0.25
    robot.go(300)
    robot.stand(65)
    assert state(robot) == ("idle", "", 0) and robot.row["summary"].startswith("planned 1.5%")
    assert robot.shown.detail(robot.seconds)["debriefs"][0]["ending"] == "arrived"


def test_a_robot_in_trouble_needs_attention_with_its_advice_until_it_is_charged(robot):
    robot.plan(MILD, LEGS)
    robot.go(300, fall=1.15e-4)
    assert state(robot) == ("on a mission", "SHORT", 2) and robot.row["advice"]
    assert robot.shown.detail(robot.seconds)["answer"]["is_rest"]
    robot.go(700, fall=3e-4)
    robot.stand(30)
    assert state(robot) == ("stranded", "", 2)
    robot.stand(3, charge=0.9)
    robot.stand(10)
    assert state(robot) == ("idle", "", 1) and "replace the battery" in robot.row["reasons"][0]


def test_a_sound_mission_that_leaves_too_little_for_the_way_home_needs_a_look(robot):
    robot.plan(MILD, [{"distance_m": 3500}])
    robot.go(2000)
    assert state(robot) == ("on a mission", "ENOUGH", 0) and not robot.row["advice"]
    robot.go(700)
    assert state(robot) == ("on a mission", "ENOUGH", 1)
    assert (robot.row["advice"], robot.row["reasons"]) == (["turn back now"], [])


def test_a_robot_that_stands_far_out_is_told_when_to_leave(robot):
    robot.plan(MILD, [{"distance_m": 1300}])
    robot.go(1300)
    robot.stand(70)
    (advice,) = robot.row["advice"]
    assert re.fullmatch(r"home is 1,300 m away; leave within \d+ min", advice)
    assert state(robot) == ("idle", "", 0)
    for points in range(14, 4, -1):
        robot.stand(20, points / 100)
    assert state(robot) == ("idle", "", 1) and not robot.row["reasons"]
    assert robot.row["advice"] == ["home is 1,300 m away; turn back now"]


def test_a_robot_that_is_asked_far_out_is_told_of_the_way_home_and_not_to_charge(robot):
    robot.plan(MILD, [{"distance_m": 1300}])
    robot.go(1300)
    robot.stand(70)
    robot.plan(MILD, [{"distance_m": 6000}], "far")
    robot.stand(2)
    assert state(robot) == ("asked", "SHORT", 1) and "charge to" not in json_text(robot.row)
    assert robot.row["advice"][-1].startswith("turn back within")


def test_a_busy_robot_is_not_advised_to_charge_for_the_next_job(robot):
    class Network:
        async def what_if(self, requests):
            return {node: robot.responder.what_if(each) for node, each in requests.items()}

    def advised():
        job = {"mission": MILD, "legs": [{"distance_m": 6000}]}
        (row,) = asyncio.run(ranking(fleet, Network(), job, robot.seconds))
        assert row["answer"]["verdict"] == Verdict.SHORT
        return [each["name"] for each in row["answer"]["advice"]]

    fleet = Fleet(lambda _: None)
    fleet.robots[robot.shown.node] = robot.shown
    assert "charge" in advised()
    robot.plan(MILD, LEGS)
    robot.go(100)
    assert "charge" not in advised()


def test_a_plan_that_is_heard_late_does_not_replace_the_verdict_on_the_way(robot):
    robot.is_cut_off = True
    plan = robot.responder.answer(robot.request(distance_m=2000.0, **MILD))
    robot.is_cut_off = False
    robot.go(300, fall=1.15e-4)
    robot.shown.hear(messages.ReceivedAnswer(robot.shown.node, plan), robot.seconds)
    robot.go(1)
    shown = robot.shown.detail(robot.seconds)["answer"]
    assert plan["verdict"] == Verdict.ENOUGH != shown["verdict"] and shown["is_rest"]


@pytest.mark.parametrize("seconds", [0, 50])
def test_a_silent_robot_shows_no_go(robot, seconds):
    robot.plan(MILD, LEGS)
    robot.go(seconds)
    robot.is_cut_off = True
    robot.stand(5)
    assert state(robot) == ("silent", "UNKNOWN", 2) and "ENOUGH" not in json_text(robot.row)


@pytest.mark.parametrize("seconds", [0, 50])
def test_a_robot_whose_diagnostics_alone_go_on_shows_no_go(robot, seconds):
    robot.plan(MILD, LEGS)
    robot.go(seconds)
    robot.is_cut_off = True
    robot.stand(5)
    robot.shown.hear_reports({}, int(robot.seconds), robot.seconds)
    assert state(robot)[1:] == ("UNKNOWN", 1)


@pytest.mark.parametrize("charge", [0.05, math.nan])
def test_an_answer_is_withdrawn_when_the_battery_no_longer_bears_it_out(robot, charge):
    robot.plan(MILD, LEGS)
    robot.stand(12, charge)
    assert state(robot) == ("asked", "UNKNOWN", 1)


def test_an_answer_lapses_with_time_and_with_its_model(robot):
    robot.plan(MILD, LEGS)
    robot.responder.use(robot.decider(robot.explainer))
    assert state(robot)[:2] == ("idle", "")
    robot.plan(MILD, LEGS)
    robot.look_seconds = 100
    robot.stand(610)
    assert state(robot)[:2] == ("idle", "")


def test_the_trail_joins_what_was_driven_to_what_is_planned_and_is_bounded(robot):
    answer = robot.plan(MILD, LEGS)
    robot.go(900)
    trail = robot.shown.detail(robot.seconds)["trail"]
    assert (trail["unit"], trail["length"]) == ("m", pytest.approx(2000))
    assert trail["measured"][-1] == pytest.approx((900, 0.164)) and len(trail["measured"]) <= 400
    ends = [(1000, answer.legs[0].charge_after), (2000, answer.charge_at_end)]
    # The wait is spread over its leg, which is at most its own use away.
    assert trail["planned"][-2:] == [pytest.approx(end, abs=0.004) for end in ends]


def test_a_new_robot_takes_the_place_of_a_silent_one_only(monkeypatch):
    monkeypatch.setattr(limits, "BOARD_ROBOTS", 2)
    fleet = Fleet((forgotten := []).append)
    for node, now in (("/a", 0), ("/b", 1), ("/c", 2), ("/b", 9), ("/d", 10)):
        fleet.hear(SpareCharge(node, 0.5), now)
    assert ([*fleet.robots], forgotten) == (["/b", "/d"], ["/a"])
