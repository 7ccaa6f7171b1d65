"""Away from home, the answers and the diagnostics advise only what can be done there."""

import re

import pytest

from rig.courier import MILD
from shap_explainer import Verdict
from shap_explainer.robot.diagnostics import Level

FAR = {"distance_m": 9000.0, **MILD}


@pytest.fixture
def far_out(courier):
    robot = courier(charge=0.2)
    robot.plan(MILD, distance_m=1300)
    robot.go(1300)
    robot.wait(2)
    return robot


def advised(answer):
    assert answer["verdict"] == Verdict.SHORT
    names = [each["name"] for each in answer["advice"]]
    assert ("charge to" in answer["summary"]) == ("charge" in names)
    return names


def test_the_diagnostics_count_down_for_a_robot_that_stands_far_out(far_out):
    def minutes():
        report = far_out.report("mission")
        assert report.level == Level.OK and report.message.endswith(report.values["advice"])
        return int(
            re.fullmatch(r"home is 1,300 m away; leave within (\d+) min", report.values["advice"])[
                1
            ]
        )

    first = minutes()
    far_out.wait(20)
    assert minutes() == pytest.approx(first - 20, abs=6)  # a step of the gauge lasts 5 minutes
    far_out.wait(first - 14)
    report = far_out.report("mission")
    assert report.level == Level.WARN and report.message.endswith("turn back now")


def test_the_diagnostics_have_all_the_advice_on_a_mission(courier):
    robot = courier(charge=0.3)
    robot.plan(MILD, distance_m=6000)
    robot.go(50)
    assert (robot.report("mission").values["advice"], robot.verdicts) == ("", [Verdict.ENOUGH])
    robot.hunger = 1.3
    robot.go(1500)
    advice = robot.report("mission").values["advice"]
    assert re.fullmatch(r"go at [^,]+, or turn back within [\d,]+ m", advice)
    robot.wait(1)
    assert re.search(r"leave within \d+ min$", robot.report("mission").message)


def test_charging_is_advised_at_home_and_not_far_out(courier, far_out):
    at_home = courier(charge=0.2)
    assert "charge" in advised(at_home.responder.answer(at_home.request(**FAR)))
    for ask in (far_out.responder.what_if, far_out.responder.answer):
        assert "charge" not in advised(ask(far_out.request(**FAR)))
    assert "charge to" not in far_out.report("answers").values["last summary"]


def test_a_what_if_with_its_own_charge_may_be_about_home(far_out):
    request = far_out.request(charge=0.2, **FAR)
    assert "charge" in advised(far_out.responder.what_if(request))
    assert "charge" not in advised(far_out.responder.answer(request))


def test_a_robot_that_has_found_a_charger_far_out_is_advised_how_far_to_charge(far_out):
    far_out.battery_fields["power_supply_status"] = 1
    far_out.stand(2)
    assert "charge" in advised(far_out.responder.answer(far_out.request(**FAR)))
