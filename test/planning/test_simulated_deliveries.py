"""Verdicts beside what becomes of a simulated robot that sets out."""

import numpy as np
import pytest

from rig.deliveries import fates, random_delivery
from rig.simulated_robot import Drive, SimulatedRobot, gauge
from shap_explainer import Explainer

ROBOT = SimulatedRobot()
FLAT = [Drive("flat", np.array([0, 3600]), np.zeros(2), speed=1.0, load=8, wait_minutes=30)]


@pytest.fixture(scope="module")
def planner(tmp_path_factory):
    return Explainer.from_yaml(ROBOT.write_model(tmp_path_factory.mktemp("model")))


def used(robot, route, temperature=20):
    return 1 - robot.drive(route, temperature).charge[-1]


def test_no_delivery_that_was_told_enough_is_stranded(planner):
    """The benchmark has 1,000."""
    seen = fates(planner, ROBOT, 200)
    assert seen["stranded after ENOUGH"] == 0 and seen["needless refusals"] == 0
    assert seen["arrived after ENOUGH"] > 80 and seen["stranded after SHORT"] > 40
    assert seen["close calls"] > 10 and seen["stranded by means"] > 10


def test_the_plan_knows_the_charge_after_each_leg_and_where_it_runs_out(planner):
    random = np.random.default_rng(3)
    for _ in range(20):
        delivery = random_delivery(random, (1000, 3000), path_share=1)
        cold = {"temperature": -10}  # the day for which waits are priced
        samples = ROBOT.drive(delivery.route, -10)
        plan = planner.explain(cold, legs=delivery.legs)
        after = [samples.charge[samples.leg == number][-1] for number in (0, 1)]
        assert [leg.charge_after for leg in plan.legs] == pytest.approx(after, abs=1e-3)

        charge = (1 - after[1]) * random.uniform(0.1, 0.9)
        samples = ROBOT.drive(delivery.route, -10, charge)
        leg, metres = planner.explain(cold, legs=delivery.legs, charge=charge).runs_out
        assert samples.is_stranded and leg == samples.leg[-1]
        assert metres == pytest.approx(samples.position[-1], abs=10)


def test_the_robot_uses_what_a_sum_by_hand_gives():
    watt_hours = 38 * 1.5 + (50 * 9.81 * 0.03 + 0.5) / 0.65
    samples = ROBOT.drive(FLAT, start_time=100)
    assert 1 - samples.charge[-1] == pytest.approx(watt_hours / 420)
    assert (samples.time[-1], samples.position[-1]) == pytest.approx((5500, 3600))
    watts = -(samples.current * samples.voltage)[1:]
    assert watts @ np.diff(samples.time) / 3600 == pytest.approx(watt_hours)
    assert set(samples.gauge) == {gauge(percent / 100) for percent in range(81, 101)}


@pytest.mark.parametrize(
    "trouble", [{"health": 0.8}, {"headwind": 4}, {"crawl_loss": 0.5}, {"surge": 0.8}], ids=str
)
def test_each_trouble_takes_more_charge_for_the_same_way(trouble):
    robot = SimulatedRobot(**trouble)
    route = [FLAT[0]._replace(speed=2.0)]
    assert used(robot, route) > 1.02 * used(ROBOT, route)
    assert robot.drive(route).position[-1] == pytest.approx(3600)
