"""An outcome for a route compares charge with charge."""

import pytest

from shap_explainer.audit.auditor import audit
from shap_explainer.codes import OutcomeStatus
from shap_explainer.rules.legs import Leg

OUT = Leg("out", ["load", "slope"], [8.1, 5.0], 3000.0, 0.0, 5.0)
BACK = Leg("back", ["load", "slope"], [0.0, -5.0], 3000.0)
COST = 0.488908 + 0.290644


@pytest.fixture
def robot(desk, state_dir, tmp_path):
    started = desk(state_dir=state_dir)
    yield started
    assert audit([tmp_path]).problems == []


def health_after(robot, minutes, used, legs=(OUT, BACK)):
    for number in range(6):
        robot.ask(charge=1.0, mission_id=str(number), legs=legs)
        record = robot.tell(str(number), minutes, used)
    return OutcomeStatus(record.lesson), record.level


@pytest.mark.parametrize("health", [1.0, 0.8])
def test_a_route_that_went_to_plan_shows_the_health(robot, health):
    status, level = health_after(robot, 67.5, COST / health)
    assert (status, level) == (OutcomeStatus.LEARNT, pytest.approx(health, abs=1e-5))


def test_a_wait_that_ran_long_does_not_make_the_battery_look_better(robot):
    _, level = health_after(robot, 67.5 + 40, (COST + 40 / 400) / 0.9)
    assert 0.75 < level < 0.9


def test_a_skipped_wait_does_not_make_the_battery_look_better(robot):
    legs = (OUT._replace(wait_minutes=40.0), BACK)
    assert health_after(robot, 62.5, (COST - 5 / 400) / 0.8, legs)[1] == pytest.approx(
        0.8, abs=1e-5
    )


def test_a_route_that_was_cut_short_does_not_make_the_battery_look_better(robot):
    assert health_after(robot, 20, 0.2) == (OutcomeStatus.AMBIGUOUS, 1)


def test_a_stranded_robot_lowers_the_health_though_it_did_not_finish(robot):
    assert health_after(robot, 45, 1.0)[1] == pytest.approx(COST, abs=1e-5)


def test_asking_again_for_the_legs_that_are_left_leaves_a_sound_pack_sound(robot):
    for name in "abcd":
        robot.ask(charge=1.0, mission_id=name, legs=(OUT, BACK))
        robot.ask(charge=0.51, mission_id=name, legs=(BACK,))
        record = robot.tell(name, 67.5, COST)
    assert (record.lesson, record.level) == (OutcomeStatus.AMBIGUOUS, 1)


def test_an_open_route_outlives_a_restart(robot, desk, state_dir):
    robot.ask(charge=1.0, legs=(OUT, BACK))
    robot.responder.close()
    record = desk(state_dir=state_dir).tell("9", 99, COST)
    assert (record.lesson, record.level) == (OutcomeStatus.LEARNT, pytest.approx(1, abs=1e-5))
