"""Odometry as drivers really send it becomes the metres and seconds that were driven."""

import math

import numpy as np
import pytest

from rig.following import imu, odometry
from shap_explainer.sensors.odometer import Odometer

TOP_SPEED = 6.0


def read(rows, batch=7, odometer=None):
    """Each row is a stamp, a twist and a place. They arrive a second apart."""
    odometer, steps = odometer or Odometer(), []
    for number, row in enumerate(rows):
        odometer.odometry.add(odometry(*row), float(number))
        if number % batch == 0:
            steps += odometer.steps(TOP_SPEED)
    return steps + odometer.steps(TOP_SPEED)


def metres(steps):
    return sum(abs(step.metres) for step in steps)


def seen_seconds(steps):
    return sum(step.seconds for step in steps if not step.is_gap)


def straight(count, speed=1.0):
    return [(100.0 + n, speed, 50 + speed * n) for n in range(count + 1)]


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_it_does_not_matter_how_the_messages_are_batched(batch):
    steps = read(straight(700, 1.5), batch)
    assert (metres(steps), seen_seconds(steps)) == pytest.approx((1050, 700))


def test_reversing_is_negative():
    assert sum(step.metres for step in read(straight(30, -1.0))) == pytest.approx(-30)


@pytest.mark.parametrize("has_twist", [True, False])
def test_a_reset_of_the_pose_adds_no_distance(has_twist):
    rows = [(t, v * has_twist, x if t < 150 else x - 100) for t, v, x in straight(100)]
    assert 98.9 < metres(read(rows)) < 100.1


def test_a_gap_is_bridged_by_the_straight_line_and_earns_no_time():
    steps = read([row for row in straight(200) if not 150 < row[0] < 210])
    assert (metres(steps), seen_seconds(steps)) == pytest.approx((200, 140))


def test_a_gap_with_a_reset_is_not_bridged():
    rows = straight(50) + [(300.0 + n, 1.0, float(n)) for n in range(11)]
    assert metres(read(rows)) == pytest.approx(60)


@pytest.mark.parametrize("jump", [-3600, 3600, 1.7e9])
def test_a_clock_that_jumps_adds_neither_time_nor_distance(jump):
    steps = read([(t + 4000 + jump * (t > 150), v, x) for t, v, x in straight(100)])
    assert seen_seconds(steps) == pytest.approx(99) and 98.9 < metres(steps) < 100.1


@pytest.mark.parametrize("stamp", [0.0, 77.0])
def test_stamps_that_are_unset_or_stand_still_give_way_to_the_arrival(stamp):
    steps = read([(stamp, v, x) for _, v, x in straight(100)])
    assert (metres(steps), seen_seconds(steps)) == pytest.approx((100, 100))


@pytest.mark.parametrize("stray", [1e6, -1e6, math.nan, math.inf])
def test_a_stray_speed_covers_no_more_than_the_pose_shows(stray):
    rows = [(t, stray if t == 150 else v, x) for t, v, x in straight(100)]
    assert metres(read(rows)) == pytest.approx(100)


def test_sparse_odometry_is_no_gap():
    steps = read([(100.0 + 10 * n, 1.0, 50.0 + 10 * n) for n in range(101)])
    assert metres(steps) == pytest.approx(1000) and seen_seconds(steps) > 930


def test_a_parked_robot_whose_twist_jitters_stands():
    twists = np.random.default_rng(0).normal(0, 0.02, 3000)
    steps = read([(100 + n / 10, twist, 50.0) for n, twist in enumerate(twists)])
    assert metres(steps) == 0 and seen_seconds(steps) > 270


def test_the_time_between_two_runs_is_a_gap():
    read(straight(10), odometer=(first := Odometer()))
    steps = read(straight(100)[60:], odometer=Odometer(first.last_row))
    assert (metres(steps), seen_seconds(steps)) == pytest.approx((90, 40))


def test_the_slope_is_in_the_direction_of_travel():
    odometer = Odometer()
    for n, speed in enumerate([1.0] * 20 + [-1.0] * 20):
        odometer.imu.add(imu(100.0 + n, 5.0), float(n))
        odometer.odometry.add(odometry(100.0 + n, speed), float(n))
    slopes = [step.slope for step in odometer.steps(TOP_SPEED)]
    assert slopes == pytest.approx([5] * 19 + [-5] * 20)


def test_its_memory_is_bounded():
    read(straight(5000), odometer=(odometer := Odometer()))
    assert len(odometer.odometry.rows) <= 300
