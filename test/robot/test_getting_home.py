"""The way home as a request's last leg, and when the robot is told to turn back."""

import math
from dataclasses import replace
from itertools import groupby

import pytest

from rig.courier import DELIVERY, MILD, restarted
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer, Verdict
from shap_explainer.answers.legs import legs_of
from shap_explainer.codes import Turn
from shap_explainer.robot.link import Request

RESERVE = 0.1


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return Explainer.from_yaml(SimulatedRobot().write_model(folder, 20, reserve=RESERVE))


def ask(robot, legs=(), return_home=True, **fields):
    own = legs_of(robot.explainer.info, legs)
    request = Request((0, 0, ""), "job", [*MILD], [*MILD.values()], legs=own)
    robot.responder.answer(replace(request, return_home=return_home, **fields))
    return robot.published[-1]


def straight(start, end, climb=0.0):
    return [(10 + start + (end - start) * at / 20, 0, climb * at / 20) for at in range(21)]


def until_told(robot, **changes):
    """Gives the metres that it drove."""
    metres = 0
    while robot.batteries_at_home[-1]:
        robot.go(20, **changes)
        metres += 20
    return metres


def test_a_path_with_just_the_charge_for_it_is_no_go_with_the_way_home(courier):
    robot, legs = courier(charge=0.22), [{"points": straight(0, 2400)}]
    assert ask(robot, legs, return_home=False).verdict == Verdict.ENOUGH
    answer = ask(robot, legs)
    assert answer.verdict == Verdict.SHORT
    assert (answer.legs[-1].name, round(answer.legs[-1].distance_m)) == ("home", 2400)


@pytest.mark.parametrize("climb", [0, 60, -60])
def test_the_way_home_takes_what_the_same_leg_takes_when_it_is_written_out(courier, climb):
    robot, path = courier(), straight(0, 1500, climb)
    written = ask(robot, [{"points": path}, {"points": path[::-1]}], return_home=False)
    added = ask(robot, [{"points": path}])
    assert added.charge_at_end == pytest.approx(written.charge_at_end, abs=1e-4)


def test_a_round_trip_along_its_points_gets_no_second_way_home(courier):
    path = straight(0, 1500)
    answer = ask(courier(), [{"points": path}, {"points": path[::-1]}])
    assert answer.legs[-1].distance_m < 5


def test_a_distance_is_taken_to_lead_straight_away(courier):
    robot = courier()
    ask(robot, distance_m=700.0)
    robot.go(700)
    assert ask(robot, distance_m=500.0).legs[-1].distance_m == pytest.approx(1200, abs=3)


def test_a_request_with_no_need_is_for_the_way_home_alone(courier):
    robot = courier()
    ask(robot, distance_m=700.0)
    robot.go(700)
    (leg,) = ask(robot).legs
    assert (leg.name, leg.distance_m) == ("home", pytest.approx(700, abs=3))


@pytest.mark.parametrize("hunger", [1.0, 1.4])
@pytest.mark.parametrize("changes", [{}, {"load": 15}, {"slope": -3.0}])
@pytest.mark.parametrize("charge", [0.2, 0.4])
def test_a_robot_that_turns_when_it_is_told_gets_home_with_its_reserve(
    courier, charge, changes, hunger
):
    robot = courier(charge=charge, tilt=0.0)
    robot.hunger = hunger
    robot.plan(MILD | changes, distance_m=20_000)
    robot.go(10, **changes)
    metres = 10 + until_told(robot, **changes)
    told = len(robot.batteries_at_home)
    back = {name: -value if name == "slope" else value for name, value in changes.items()}
    robot.go(-metres + 20, **back)
    assert not any(robot.batteries_at_home[told:])
    assert RESERVE - 0.02 <= robot.true_charge <= RESERVE + 0.05


def test_the_metres_until_it_must_turn_back_come_true(courier):
    robot = courier(charge=0.4)
    robot.plan(MILD, distance_m=20_000)
    robot.go(1000)
    progress = robot.progress[-1]
    assert progress.home_m == pytest.approx(1000, abs=3)
    assert progress.home_use == pytest.approx(0.4 - robot.true_charge, rel=0.05)
    assert progress.summary.endswith(f"turn back within {progress.turn_back_m // 10 * 10:,.0f} m")
    assert until_told(robot) == pytest.approx(progress.turn_back_m, rel=0.1)
    assert robot.progress[-1].summary.endswith("turn back now")


def test_a_mission_that_fits_with_its_way_home_is_never_turned_back(courier):
    robot = courier()
    ask(robot, distance_m=2000.0)
    robot.go(2000)
    assert {(each.turn_back_m, each.turn) for each in robot.progress} == {
        (math.inf, Turn.NOT_NEEDED)
    }
    assert all(robot.batteries_at_home[1:])


def test_the_load_that_is_still_on_board_counts_for_the_way_home(courier):
    uses = []
    for load in (0, 15):
        robot = courier()
        robot.plan(MILD, [DELIVERY[0] | {"load": load}, DELIVERY[1]])
        robot.go(2000, load=load)
        uses.append(robot.progress[-1].home_use)
    minutes = [robot.explainer.explain(MILD | {"load": each}).predicted_minutes for each in (0, 15)]
    assert uses[1] / uses[0] == pytest.approx(minutes[0] / minutes[1], rel=0.03)


def test_nothing_is_spare_at_home_while_the_charge_or_the_odometry_is_in_doubt(courier):
    robot = courier()
    robot.plan(MILD, distance_m=2000)
    robot.go(500)
    robot.go(100, is_heard=False)
    assert (robot.batteries_at_home[-1], robot.progress[-1].turn) == (0, Turn.UNKNOWN)
    robot.go(100)
    assert robot.batteries_at_home[-1] > 0 and robot.progress[-1].home_m >= 700
    robot.charge, robot.seconds = math.nan, robot.seconds + 60
    robot.stand(2)
    assert robot.batteries_at_home[-1] == 0


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_restart_forgets_neither_the_way_home_nor_the_turn(courier, tmp_path, is_killed):
    robot = courier(charge=0.25, state_dir=tmp_path)
    robot.plan(MILD, distance_m=20_000)
    robot.go(10)
    metres = 10 + until_told(robot)
    robot = restarted(courier, robot, tmp_path, is_killed)
    robot.go(-40)
    assert metres - 45 <= robot.progress[-1].home_m <= metres + 30
    assert not any(robot.batteries_at_home)


def test_each_first_warning_is_recorded_once_and_passes_the_audit(courier, tmp_path, cli):
    robot = courier(charge=0.25, folder=tmp_path)
    ask(robot, distance_m=5000.0)
    robot.go(10)
    robot.go(-10 - until_told(robot))
    robot.responder.close()
    recorded = [each.turn for each in robot.progress if each.recorded]
    assert recorded[:2] == [Turn.LATER, Turn.NOW]
    assert [turn for turn, _ in groupby(recorded)] == [Turn.LATER, Turn.NOW]
    assert cli("audit", tmp_path)[0] == 0


@pytest.mark.parametrize("is_asked", [False, True])
def test_a_robot_that_has_turned_is_not_told_again_until_it_stops(courier, is_asked):
    robot = courier(charge=0.25)
    robot.plan(MILD, distance_m=20_000)
    robot.go(10)
    until_told(robot)
    if is_asked:
        ask(robot)
    robot.go(-100)
    assert "turn back" not in robot.progress[-1].summary and not robot.batteries_at_home[-1]
    robot.wait(0.5)
    assert robot.progress[-1].advice[-1].text == "turn back now"
