"""The cut-out, poor gauges and the charger, through the node's logic."""

import math

import pytest

from rig.following import Rover
from rig.street_robot import Pack, Robot
from rig.street_shifts import GAUGES, StreetShift, datasheet_model, street_shift
from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.robot.link import Request

MISSION = {"load": 5.0, "speed": 1.5, "temperature": 20.0, "slope": 0.0}


@pytest.mark.parametrize("celsius", [-10, 30])
@pytest.mark.parametrize("gauge", GAUGES)
def test_a_robot_that_charges_as_advised_delivers_every_order(tmp_path, gauge, celsius):
    shift = street_shift(tmp_path, gauge, celsius, charge=0.45)
    assert shift.work(shift.robot.town.orders(4, 11)) == {"delivered": 4} and shift.advised
    shift.rover.kill()


def test_advice_gives_the_minutes_on_the_charger_and_all_passes_the_audit(tmp_path):
    robot = Robot(Pack(0.35, celsius=-5))
    shift = StreetShift(robot, datasheet_model(tmp_path), tmp_path / "bags")
    orders = robot.town.orders(3, 5)
    answer = shift.ask(orders[0])
    advice = answer["advice"][0]
    assert advice["text"] == f"charge to {advice['value']:.0%}: {math.ceil(advice['minutes'])} min"
    assert advice["text"] in answer["summary"]
    shift.work(orders)
    assert all(said == pytest.approx(true, rel=0.15, abs=1.5) for said, true in shift.advised)
    shift.rover.responder.close()
    findings = audit([tmp_path / "bags"])
    assert findings.passed and findings.followed.verified.total() >= 3


def test_what_was_measured_outlives_a_kill_until_it_is_reset(tmp_path):
    model, robot = datasheet_model(tmp_path), Robot(Pack(celsius=-10))
    shift = StreetShift(robot, model, state_dir=tmp_path / "state")
    first, *others = robot.town.orders(4, 3)
    cautious = shift.ask(first)["cut_out"]
    shift.work(others)
    learnt = shift.ask(first)["cut_out"]
    shift.rover.kill()
    shift = StreetShift(robot, model, state_dir=tmp_path / "state")
    assert (
        shift.ask(first)["cut_out"] == pytest.approx(learnt, abs=0.03) and learnt < cautious - 0.05
    )
    shift.rover.battery.reset()
    assert shift.ask(first)["cut_out"] > learnt + 0.05
    shift.rover.kill()


def test_the_diagnostics_name_the_source_and_how_sure_it_is(tmp_path):
    shift = street_shift(tmp_path, "no gauge", 18)
    shift.work(shift.robot.town.orders(1, 0))
    report = shift.rover.report("battery")
    assert "by its voltage and current, give or take" in report.message
    assert (
        report.values["cells"] == "7 nmc" and 0 < float(report.values["charge's deviation"]) < 0.1
    )
    shift.rover.kill()


def test_no_gauge_and_no_count_of_cells_is_a_doubt_that_names_the_fix(tmp_path):
    robot = Robot(Pack(gauge="none"))
    shift = StreetShift(robot, datasheet_model(tmp_path, pack=None))
    answer = shift.ask(robot.town.orders(1, 0)[0])
    assert answer["verdict"] == Verdict.UNKNOWN and "battery.cells" in answer["reason"]
    shift.rover.kill()


@pytest.mark.parametrize(("charge", "verdict"), [(0.9, Verdict.ENOUGH), (0.3, Verdict.SHORT)])
def test_a_requests_own_charge_is_followed_where_there_is_no_gauge(tmp_path, charge, verdict):
    rover = Rover(datasheet_model(tmp_path), tmp_path / "bags", math.nan)
    values = [*MISSION.values()]
    answer = rover.responder.answer(
        Request((0, 0, ""), "m", [*MISSION], values, 0.0, 4000.0, charge)
    )
    for _ in range(1500):
        rover.step(1.0, 1.5)
    progress = rover.progress[-1]
    assert progress.verdict == answer["verdict"] == verdict and not len(progress.causes)
    assert progress.charge < charge - (charge - answer["charge_at_end"]) * progress.driven_m / 4000
    assert (rover.batteries_at_end[-1] > 0) == (verdict == Verdict.ENOUGH)
    rover.responder.close()
    assert audit([tmp_path / "bags"]).passed


def test_a_battery_that_reports_seldom_has_its_own_limit(tmp_path):
    rover = Rover(datasheet_model(tmp_path))
    rover.charge, rover.rules.max_battery_age = math.nan, 600
    rover.stand(300)
    assert rover.plan(MISSION, distance_m=1000).verdict == Verdict.ENOUGH
    for _ in range(30):
        rover.step(1.0, 1.5, is_heard=False)
    assert Cause.ODOMETRY_SILENT in rover.progress[-1].causes
    rover.stand(300)
    assert "max_battery_age is 600" in rover.plan(MISSION, distance_m=1000).reason
    rover.kill()


def test_with_no_mission_the_spare_charge_is_above_the_cut_out(tmp_path):
    rover = Rover(datasheet_model(tmp_path), charge=0.5)
    assert 0.2 < rover.batteries_at_end[-1] < 0.35
    rover.kill()
