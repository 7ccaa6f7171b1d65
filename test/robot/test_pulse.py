"""How often a running mission gets progress, by the node's clock and by the robot's."""

from itertools import pairwise

import pytest

from rig.following import Rover, odometry
from shap_explainer import Explainer

MILD = {"speed": 1.0, "temperature": 20.0, "slope": 0.0, "load": 0.0}


@pytest.fixture
def robot(example):
    rover = Rover(example)
    rover.plan(MILD, [{"distance_m": 5000}])
    yield rover
    rover.kill()


def follow(robot, seconds, rate=1, step=0.1):
    """Run the node's following loop, and give the times at which it published progress.

    The robot's clock runs `rate` times as fast as the node's, and its odometry comes every `step`
    seconds of that.
    """
    times, start, first_stamp = [], robot.seconds, robot.stamp
    robot.on_publish = lambda: times.append(robot.seconds - start)
    while robot.seconds < start + seconds:
        while robot.stamp + step <= first_stamp + rate * (robot.seconds - start):
            robot.stamp, robot.x = robot.stamp + step, robot.x + step
            robot.motion.append(("odometry", odometry(robot.stamp, 1.0, robot.x), robot.seconds))
        robot.hear(robot.charge)
        pause = robot.responder.follow()
        robot.seconds += pause
    assert len(times) == len(robot.progress)
    return times


def slow_down(robot, monkeypatch, seconds):
    """Each explanation takes this long on the node's clock."""

    def slow_answer(*arguments, answer=Explainer.answer):
        robot.seconds += seconds
        return answer(*arguments)

    monkeypatch.setattr(Explainer, "answer", slow_answer)


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


@pytest.mark.parametrize("step", [0.01, 0.1, 1, 4])
def test_in_real_time_progress_comes_once_a_second_however_sparse_the_odometry(robot, step):
    times = follow(robot, 20, step=step)
    assert len(times) >= 12 and all(0.99 < gap < 1.2 for gap in gaps(times))


def test_a_fast_simulator_gets_progress_by_its_own_clock(robot):
    follow(robot, 3, rate=50)
    metres = [each.driven_m for each in robot.progress[1:]]  # at 1 m/s, so also its seconds
    assert metres[-1] > 140 and max(gaps(metres)) < 2


def test_a_fast_simulator_leaves_the_node_four_fifths_of_its_time_for_answers(robot, monkeypatch):
    slow_down(robot, monkeypatch, 0.05)
    times = follow(robot, 5, rate=50)
    assert len(times) > 10 and min(gaps(times)) >= 5 * 0.05 - 1e-9


def test_a_very_slow_progress_does_not_hold_back_the_next(robot, monkeypatch):
    slow_down(robot, monkeypatch, 2)
    times = follow(robot, 20, rate=50, step=1)
    assert len(times) >= 8 and max(gaps(times)) < 2.2


def test_with_no_odometry_the_node_wakes_seldom_and_still_tells_the_charge_each_second(desk):
    robot, wakings = desk(), 0
    while robot.seconds < 20:
        pause = robot.responder.follow()
        robot.seconds, wakings = robot.seconds + pause, wakings + 1
    assert wakings <= 40 and len(robot.batteries_at_end) == 20
