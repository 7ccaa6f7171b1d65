"""What is driven and what is left add up to the plan, wherever the robot is."""

import json
from itertools import permutations

import numpy as np
import pytest

from rig.deliveries import random_delivery
from rig.simulated_robot import SimulatedRobot
from shap_explainer import Explainer
from shap_explainer.answers.legs import legs_of, with_stretches
from shap_explainer.battery.outcomes import AnswerSummary
from shap_explainer.planning.debrief import split_use
from shap_explainer.sensors.odometer import Step
from shap_explainer.tracking.gauge import Gauge
from shap_explainer.tracking.mission import Mission
from shap_explainer.tracking.plan import Job, Plan

MILD = {"speed": 1.0, "temperature": 20.0, "slope": 0.0, "load": 0.0}
THERE_AND_BACK = [{"distance_m": 1000, "load": 8, "wait_minutes": 5}, {"distance_m": 1000}]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Explainer.from_yaml(SimulatedRobot().write_model(tmp_path_factory.mktemp("model")))


def plan_of(explainer, legs, mission=MILD):
    legs = with_stretches(explainer.info, legs_of(explainer.info, legs))
    job = Job("job", [*mission], [*mission.values()], legs, True, AnswerSummary(), True)
    return Plan(explainer, Job.from_json(json.loads(json.dumps(job))))


def started(explainer, legs, mission=MILD):
    plan = plan_of(explainer, legs, mission)
    return Mission.of(plan, Gauge(), 1.0)


def drive(mission, metres, speed=1.0, slope=np.nan):
    for _ in range(round(abs(metres) / speed)):
        mission.take(Step(1.0, speed * np.sign(metres), slope), {}, "")


def stand(mission, seconds):
    for _ in range(seconds):
        mission.take(Step(1.0), {}, "")


def left(mission):
    """Metres, and minutes of waiting."""
    legs = mission.rest()
    metres = sum(leg.distance_m + sum(leg.stretch_m) for leg in legs)
    return pytest.approx((metres, sum(leg.wait_minutes for leg in legs)), abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_the_cost_so_far_and_that_of_the_rest_are_the_whole(model, seed):
    random = np.random.default_rng(seed)
    delivery = random_delivery(random, (100, 600), path_share=0.5)
    legs = [leg | {"required_minutes": random.choice([0, 2])} for leg in delivery.legs]
    plan = plan_of(model, legs, delivery.mission)
    assert plan.cost == pytest.approx(1 - model.explain(delivery.mission, legs=legs).charge_at_end)
    places = [(each, 0) for each in random.uniform(0, plan.length, 10)] + [(0, 0)]
    for position, waited in [*places, (plan.stops[0].position, 0.5)]:
        rest = model.answer((), (), legs=plan.rest(position, waited))
        assert plan.cost_up_to(position, waited) + rest.route.total == pytest.approx(plan.cost)


def test_a_wait_is_counted_down_and_is_over_when_the_robot_leaves(model):
    drive(mission := started(model, THERE_AND_BACK), 1000)
    stand(mission, 120)
    assert left(mission) == (1000, 3)
    drive(mission, 10)
    assert left(mission) == (990, 0)


def test_a_detour_before_a_wait_does_not_shorten_the_way_back(model):
    drive(mission := started(model, THERE_AND_BACK), 1150)
    assert left(mission) == (1000, 5)
    stand(mission, 300)
    drive(mission, 400)
    assert left(mission) == (600, 0)


def test_a_red_light_before_the_door_is_not_taken_for_the_door(model):
    drive(mission := started(model, THERE_AND_BACK), 980)
    stand(mission, 30)
    assert left(mission) == (1020, 4.5)
    drive(mission, 120)
    stand(mission, 200)
    drive(mission, 100)
    assert left(mission) == (900, 0)


def test_a_wait_that_never_comes_is_given_up(model):
    drive(mission := started(model, THERE_AND_BACK), 1500)
    assert left(mission) == (500, 0)


def test_backing_up_takes_progress_back_and_a_long_way_in_reverse_is_travel(model):
    drive(mission := started(model, [{"distance_m": 1000}]), 100)
    drive(mission, -10)
    assert left(mission) == (910, 0) and mission.driven_m == 110
    drive(mission, 10)
    drive(mission, -300)
    assert left(mission) == (600, 0)


def test_minutes_go_by_the_time_spent_driving(model):
    drive(mission := started(model, [{"required_minutes": 10}]), 480, speed=2.0)
    stand(mission, 100)
    assert mission.rest()[0].required_minutes == pytest.approx(6)


def test_the_shares_are_the_shapley_values_of_the_routes_cost(model):
    planned = {"distance_m": 1000, "wait_minutes": 2, "speed": 1.0, "slope": 0}
    driven = {"distance_m": 1200, "wait_minutes": 9, "speed": 1.5, "slope": 4}
    drive(mission := started(model, [planned]), 1200, 1.5, 4)
    stand(mission, 540)
    mission.finish()
    split = split_use(model.info.rules, model.model, mission.comparison(model.info), 0.8, 0.3)

    def use(changed):
        leg = planned | {name: driven[name] for name in changed}
        return 1 - model.explain(MILD, legs=[leg], health=0.8).charge_at_end

    orders, shares = [*permutations(planned)], dict.fromkeys(planned, 0.0)
    for order in orders:
        for place, name in enumerate(order):
            shares[name] += (use(order[: place + 1]) - use(order[:place])) / len(orders)
    assert split.names == ["distance", "waiting", "speed", "slope", "unexplained"]
    assert split.shares == pytest.approx([*shares.values(), 0.3 - use(driven)])
    assert split.planned_use == pytest.approx(use(()))


@pytest.mark.parametrize("seed", range(8))
def test_the_pieces_hold_the_whole_plan_and_all_that_was_driven(model, seed):
    random = np.random.default_rng(seed)
    delivery = random_delivery(random, (300, 3000), path_share=0.5)
    mission, stood = started(model, delivery.legs, delivery.mission), 0
    for _ in range(random.integers(1, 30)):
        drive(mission, random.choice([-15, 50, 600]), random.uniform(0.5, 2), random.normal(0, 3))
        stand(mission, seconds := int(random.choice([0, 5, 100])))
        stood += seconds
        if random.random() < 0.1:
            mission.replan(plan_of(model, [{"distance_m": random.uniform(10, 2000)}]))
    mission.finish()
    comparison = mission.comparison(model.info)
    split = split_use(model.info.rules, model.model, comparison, 1.0, 0.5)
    assert split.planned_use == pytest.approx(mission.first.cost)
    assert split.planned_use + sum(split.shares) == pytest.approx(0.5)
    assert comparison.driven[-2:].sum(axis=1) == pytest.approx([mission.driven_m, stood / 60])
    assert len(mission.stretches.rows) <= 256
