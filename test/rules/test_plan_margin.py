"""The margin for plans that go wrong, beside the same bound worked out in shares of a battery."""

import math

import numpy as np
import pytest

from rig import ageing
from rig.alarms import Driver
from rig.deliveries import random_delivery
from rig.simulated_robot import SimulatedRobot
from rig.trips import fitted_explainer
from shap_explainer import Explainer, Verdict
from shap_explainer.answers.legs import legs_of
from shap_explainer.audit.auditor import audit
from shap_explainer.battery.wear import NEW
from shap_explainer.rules.verdict import BatteryEstimate, Need

MARGIN_MINUTES, RESERVE = 10, 0.1
RANK = {Verdict.SHORT: 0, Verdict.MARGINAL: 1, Verdict.ENOUGH: 2}


@pytest.fixture(scope="module")
def explainer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return Explainer.from_yaml(
        SimulatedRobot().write_model(folder, MARGIN_MINUTES, reserve=RESERVE)
    )


def random_pack(random):
    charge, health, overrun, plan = random.uniform([0, 0.5, 1, 0], [1, 1, 1.3, 0.2]).tolist()
    return BatteryEstimate(charge, health, overrun=overrun, plan_margin=plan)


def most_use(predicted, needed, estimate):
    when_full = predicted * estimate.health
    by_battery = needed / (when_full - MARGIN_MINUTES)
    return estimate.overrun * by_battery + estimate.plan_margin * (needed / when_full) ** 0.5


def verdict(rules, predicted, needed, estimate):
    return rules.judge([], {None: False}, predicted, needed, True, estimate).verdict


def allowed(wear, use):
    estimate = wear.estimate()
    return estimate.overrun * use + estimate.plan_margin * math.sqrt(use)


def after_plans(wear, overruns, use=0.25):
    for overrun in overruns:
        wear = wear.after_plan(use, overrun * use)
    return wear


def ordinary_overruns(count, seed=0):
    return (1 + np.random.default_rng(seed).exponential(0.04, count)).tolist()


def test_enough_means_that_the_charge_covers_the_most_that_the_mission_may_use(explainer):
    random, seen = np.random.default_rng(0), []
    for _ in range(2000):
        estimate, (predicted, needed) = (
            random_pack(random),
            random.uniform([60, 1], [500, 150]).tolist(),
        )
        seen.append(estimate.charge - RESERVE >= most_use(predicted, needed, estimate))
        is_enough = verdict(explainer.info.rules, predicted, needed, estimate) is Verdict.ENOUGH
        assert is_enough == seen[-1]
    assert 0.2 < np.mean(seen) < 0.8


def test_four_times_the_use_holds_back_twice_the_charge(explainer):
    def held_back(needed):
        packs = BatteryEstimate(plan_margin=0.07), BatteryEstimate()
        safe = [explainer.info.rules.safe_minutes(300.0, needed, estimate) for estimate in packs]
        return (1 - RESERVE) * needed * (1 / safe[0] - 1 / safe[1])

    assert held_back(3.0) == pytest.approx(0.07 * 0.1)
    for needed in (3.0, 12.0, 48.0):
        assert held_back(4 * needed) == pytest.approx(2 * held_back(needed))


def test_more_charge_or_less_need_never_gives_a_worse_verdict(explainer):
    random, rules = np.random.default_rng(1), explainer.info.rules
    for _ in range(100):
        estimate, predicted = random_pack(random), random.uniform(5, 500)
        by_need = [
            verdict(rules, predicted, n, estimate) for n in np.geomspace(600, 1e-6, 80).tolist()
        ]
        packs = [estimate._replace(charge=charge / 100) for charge in range(101)]
        by_charge = [verdict(rules, predicted, predicted / 5, each) for each in packs]
        for verdicts in (by_need, by_charge):
            assert verdicts == sorted(verdicts, key=RANK.get)


def test_arrays_and_numbers_give_the_same_bits(explainer):
    random, rules = np.random.default_rng(2), explainer.info.rules
    packs = [random_pack(random) for _ in range(450)] + [BatteryEstimate()] * 50
    predicted = random.uniform(-20, 500, 500)
    needed = random.uniform(0, 200, 500) * (random.random(500) < 0.9)
    names = ("charge", "health", "overrun", "plan_margin")
    columns = BatteryEstimate(
        **{name: np.array([getattr(each, name) for each in packs]) for name in names}
    )
    singly = [*map(rules.margin_minutes, predicted.tolist(), needed.tolist(), packs)]
    assert rules.margin_minutes(predicted, needed, columns).tolist() == singly
    assert singly[450:] == [MARGIN_MINUTES] * 50


def test_advice_gives_enough_under_the_margin(explainer):
    random, advised = np.random.default_rng(3), set()
    for _ in range(150):
        mission = dict(zip(explainer.info.names, random.uniform([0, 0.3, -10, -3], [15, 2, 40, 6])))
        estimate, need = random_pack(random), Need(0.0, random.uniform(200, 6000))
        for advice in explainer.answer([*mission], [*mission.values()], need, "", estimate).advice:
            changed = mission | {"charge": estimate.charge, advice.name: advice.value}
            own = estimate._replace(charge=changed.pop("charge"))
            again = explainer.answer([*changed], [*changed.values()], need, "", own)
            assert again.verdict is Verdict.ENOUGH
            assert own.charge - RESERVE >= most_use(
                again.predicted_minutes, again.needed_minutes, own
            )
            advised.add(advice.name)
    assert advised == {"charge", "load", "speed"}


def test_advice_for_a_route_gives_enough_under_the_margin(explainer):
    def answer(delivery, legs, estimate):
        asked = [*delivery.mission], [*delivery.mission.values()]
        return explainer.answer(*asked, Need(), "", estimate, legs_of(explainer.info, legs))

    random, advised = np.random.default_rng(4), set()
    for _ in range(60):
        delivery, estimate = random_delivery(random, (500, 3000), path_share=0), random_pack(random)
        first = answer(delivery, delivery.legs, estimate)
        most = most_use(first.predicted_minutes, first.needed_minutes, estimate)
        estimate = estimate._replace(charge=min(RESERVE + 0.96 * most, 1.0))
        for advice in answer(delivery, delivery.legs, estimate).advice:
            name, legs, own = advice.name, delivery.legs, estimate
            if name == "charge":
                own = estimate._replace(charge=advice.value)
            else:
                bound = max if advice.bound > 0 else min
                legs = [leg | {name: bound(leg[name], advice.value)} for leg in legs]
            assert answer(delivery, legs, own).verdict is Verdict.ENOUGH
            advised.add(name)
    assert advised == {"charge", "load", "speed"}


def test_outcomes_that_were_not_followed_and_plans_that_hold_add_no_margin():
    told = NEW
    for used in np.random.default_rng(5).uniform(0.2, 0.4, 50).tolist():
        told = told.after(0.3, 0.32, used)
    for wear in (told, after_plans(NEW, [1.0] * 50), after_plans(NEW, [0.5] * 50)):
        assert allowed(wear, 0.25) == 0.25


@pytest.mark.parametrize("before", [0, 5, 100])
@pytest.mark.parametrize("use", [0.03, 0.25, 0.7])
def test_one_absurd_mission_adds_a_few_per_cent_at_most(before, use):
    wear = after_plans(NEW, ordinary_overruns(before))
    assert 0 < allowed(after_plans(wear, [100.0], use), 0.25) - allowed(wear, 0.25) < 0.075


def test_plans_that_always_overrun_by_half_are_covered_within_five_missions():
    wear = after_plans(NEW, [1.5] * 5)
    for _ in range(200):
        assert allowed(wear, 0.25) >= 1.5 * 0.25
        wear = after_plans(wear, [1.5])
    assert allowed(wear, 0.25) < 1.55 * 0.25


def test_the_margin_narrows_again_when_plans_get_better():
    rough = after_plans(NEW, (1 + np.random.default_rng(6).exponential(0.3, 100)).tolist())
    calmed, calm = (after_plans(wear, ordinary_overruns(150)) for wear in (rough, NEW))
    assert allowed(rough, 0.25) > 0.4
    assert allowed(calmed, 0.25) == pytest.approx(allowed(calm, 0.25), abs=0.015)


def test_answers_under_a_learnt_margin_pass_the_audit(tmp_path):
    explainer = fitted_explainer(tmp_path)
    robot = Driver(explainer, 1.0, ageing.STEP_SECONDS, tmp_path / "bags")
    ageing.missions_of(robot, np.random.default_rng(7), 12)
    assert robot.outcomes[-1].plan_margin > 0 and robot.outcomes[-1].overrun > 1
    mission = {"load": 10, "speed": 1.0, "temperature": 20, "slope": 0}
    answers = [robot.plan(mission, distance_m=metres) for metres in range(0, 20_000, 500)]
    assert {Verdict(each.verdict) for each in answers} == {*Verdict}
    assert answers[1].margin_minutes > answers[10].margin_minutes > answers[0].margin_minutes
    robot.responder.close()
    assert audit([tmp_path / "bags"]).problems == []
