"""The node follows a mission as a fleet really runs it, and never says ENOUGH in doubt."""

import math
from itertools import count

import numpy as np
import pytest
import yaml

from rig.courier import DELIVERY, MILD, USE, restarted
from rig.simulated_robot import gauge
from shap_explainer import Cause, Explainer, Verdict
from shap_explainer.codes import Ending, Match, OutcomeStatus
from shap_explainer.formats.definitions import DEBRIEF, EXPLANATION, PROGRESS
from shap_explainer.robot.diagnostics import Level


def edited(model_file, tmp_path, change):
    file = yaml.safe_load(model_file.read_text("utf-8"))
    change(file)
    (path := tmp_path / "edited.yaml").write_text(yaml.safe_dump(file, sort_keys=False), "utf-8")
    return Explainer.from_yaml(path)


def shares(debrief):
    return dict(zip(debrief.names, debrief.shares))


# Tracking


def test_a_sound_delivery_stays_enough_and_is_debriefed_once(courier):
    robot = courier()
    answer = robot.deliver()
    assert 0.9 - answer.charge_at_end == pytest.approx(USE, abs=1e-4)
    assert robot.verdicts == [Verdict.ENOUGH] and not any(p.number for p in robot.progress)
    for progress in robot.progress:
        assert progress.driven_m + progress.remaining_m == pytest.approx(6000, abs=0.1)
        assert progress.charge_at_end == pytest.approx(answer.charge_at_end, abs=0.012)
        assert progress.charge == pytest.approx(progress.planned_charge, abs=0.008)
        assert progress.leg == (progress.driven_m > 3000.001)
    [debrief] = robot.debriefs
    assert (debrief.ending, debrief.mission_id) == (Ending.ARRIVED, "job")
    assert debrief.planned_use == pytest.approx(0.9 - answer.charge_at_end)
    assert debrief.actual_use == pytest.approx(0.25) and max(abs(debrief.shares)) < 0.005
    assert sum(each.__msgtype__ == EXPLANATION for each in robot.published) == 1


def test_the_latest_recorded_request_with_a_need_is_the_mission_from_its_answer(courier):
    robot = courier()
    robot.responder.what_if(robot.request(distance_m=500, speed=1.0))
    robot.plan(MILD, mission_id="no need")
    robot.go(100)
    robot.wait(1)
    assert not robot.progress
    robot.plan(MILD, DELIVERY, "first")
    robot.plan(MILD, DELIVERY, "latest")
    robot.plan(MILD, mission_id="no need")
    robot.wait(3)
    assert (robot.progress[-1].mission_id, robot.progress[-1].driven_m) == ("latest", 0)
    robot.go(20)
    assert robot.progress[-1].remaining_m == pytest.approx(5980) and not robot.debriefs


def test_with_no_odometry_nothing_is_followed(desk, state_dir):
    robot = desk(state_dir=state_dir)
    robot.hear(0.9)
    robot.ask(30)
    for _ in range(5):
        robot.seconds += 1
        robot.responder.follow()
    assert robot.tell("9", 31, 0.5).lesson == OutcomeStatus.LEARNT
    assert robot.report("mission").level is Level.OK
    assert not [each for each in robot.published if each.__msgtype__ in (PROGRESS, DEBRIEF)]


@pytest.mark.parametrize("need", [{"distance_m": 1200}, {"required_minutes": 20}])
def test_a_mission_with_no_legs_and_no_id_is_a_route_of_one(courier, need):
    robot = courier()
    robot.plan(MILD, mission_id="", **need)
    robot.go(600)
    assert robot.progress[-1].remaining_minutes == pytest.approx(10)
    robot.go(600)
    robot.wait(1.5)
    assert robot.debriefs[0].ending == Ending.ARRIVED and robot.outcomes[0].match == Match.SURE


def test_asking_again_replans_the_rest_and_the_debrief_keeps_the_first_plan(courier):
    robot = courier()
    answer = robot.plan(MILD, [{"distance_m": 4000}])
    robot.go(2000)
    robot.plan(MILD, [{"distance_m": 3000, "load": 10}])
    robot.go(1000, load=10)
    assert robot.progress[-1].remaining_m == pytest.approx(2000)
    robot.go(2000, load=10)
    robot.wait(1.5)
    [debrief], [outcome] = robot.debriefs, robot.outcomes
    assert debrief.planned_use == pytest.approx(0.9 - answer.charge_at_end)
    assert shares(debrief)["distance"] > 0.035 and shares(debrief)["load"] > 0.005
    assert abs(shares(debrief)["unexplained"]) < 0.01
    assert outcome.match == Match.SURE and outcome.level == pytest.approx(1, abs=0.03)


def test_what_was_driven_just_before_a_replan_belongs_to_the_old_plan(courier):
    robot = courier()
    robot.plan(MILD, [{"distance_m": 4000}])
    robot.go(100)
    for _ in range(10):
        robot.step(2.0, 1.0)
    robot.responder.answer(robot.request(distance_m=1000, mission_id="job", **MILD))
    robot.go(10)
    assert robot.progress[-1].remaining_m == pytest.approx(990)


def test_a_planner_that_replans_all_the_time_is_followed_to_the_end(courier):
    robot = courier()
    for left in range(2000, 0, -20):
        robot.plan(MILD, [{"distance_m": left}])
        robot.go(20)
    robot.wait(1.5)
    assert robot.verdicts == [Verdict.ENOUGH] and len(robot.debriefs) == 1
    assert robot.outcomes[0].match == Match.SURE and abs(robot.debriefs[0].shares[0]) < 1e-4


@pytest.mark.parametrize("charge", [0.3, 1.0])
def test_a_mission_starts_from_the_charge_that_its_answer_had(courier, charge):
    robot = courier(charge=0.6)
    robot.hear(charge)
    robot.responder.answer(robot.request(distance_m=1000, **MILD))
    robot.true_charge = charge
    robot.go(1000)
    robot.wait(1.5)
    assert robot.debriefs[0].actual_use == pytest.approx(0.04)


def test_a_late_outcome_of_the_mission_before_does_not_end_the_next(courier):
    robot = courier()
    robot.plan(MILD, [{"distance_m": 1000}], "first")
    robot.go(1000)
    robot.wait(0.2)
    robot.plan(MILD, [{"distance_m": 1}], "first")
    robot.plan(MILD, [{"distance_m": 1000}], "second")
    robot.go(980)
    robot.tell("first", 17, 0.04)
    assert [each.mission_id for each in robot.debriefs] == ["first"]


def test_a_new_model_judges_the_job_that_waits(courier, model_file, tmp_path):
    robot = courier()
    robot.plan(MILD, DELIVERY)
    hungry = edited(model_file, tmp_path, lambda f: f["model"].update(formula="60"))
    robot.responder.use(robot.decider(hungry))
    robot.stand(2)
    assert robot.batteries_at_end[-1] == 0


def test_one_id_for_every_mission_is_a_new_mission_each_time(courier):
    robot = courier()
    for _ in range(3):
        robot.plan(MILD, [{"distance_m": 1000}])
        robot.go(1000)
        robot.wait(0.2)
    robot.wait(1)
    assert [each.driven_m for each in robot.debriefs] == pytest.approx([1000] * 3)


def test_a_driver_that_always_says_it_charges_ends_nothing(courier):
    robot = courier()
    robot.battery_fields = {"power_supply_status": 1}
    robot.deliver()
    assert [each.ending for each in robot.debriefs] == [Ending.ARRIVED]


@pytest.mark.parametrize("is_killed", [True, False])
def test_a_restart_goes_on_with_the_mission(courier, state_dir, is_killed):
    robot = courier(state_dir=state_dir)
    robot.hunger = 1.25
    robot.plan(MILD, DELIVERY)
    robot.go(2000, load=15)
    again = restarted(courier, robot, state_dir, is_killed)
    again.hunger, again.true_charge = 1.25, robot.true_charge
    again.go(1000, load=15)
    assert again.progress[-1].remaining_m == pytest.approx(3000, abs=1)
    assert again.progress[-1].drain == pytest.approx(1.22, abs=0.04)
    again.wait(5)
    again.go(3000)
    again.wait(1.5)
    assert again.debriefs[0].driven_m == pytest.approx(6000, abs=1)
    assert again.outcomes[0].lesson == OutcomeStatus.LEARNT
    last = restarted(courier, again, state_dir)
    last.wait(2)
    assert not last.debriefs and last.tell("job", 106, 0.33).lesson == OutcomeStatus.FOLLOWED


def test_a_job_outlives_a_restart_before_the_robot_sets_off(courier, state_dir):
    robot = courier(state_dir=state_dir)
    robot.plan(MILD, DELIVERY)
    robot.wait(0.5)
    again = restarted(courier, robot, state_dir)
    again.go(100, load=15)
    assert again.progress[-1].remaining_m == pytest.approx(5900)


def test_a_mission_that_is_lost_with_its_file_is_a_doubt(courier, state_dir):
    robot = courier(state_dir=state_dir)
    robot.plan(MILD, DELIVERY)
    robot.go(500)
    robot.settle()
    robot.kill()
    (state_dir / "r1/following.json").write_text("damaged\n")
    again = courier(state_dir=state_dir)
    assert again.batteries_at_end[-1] == 0 and again.report("mission").level is Level.WARN
    again.plan(MILD, DELIVERY)
    again.go(20)
    assert again.batteries_at_end[-1] > 0.5


def test_a_new_model_takes_the_mission_over_or_ends_it(courier, model_file, tmp_path, example):
    robot = courier()
    robot.plan(MILD, DELIVERY)
    robot.go(500, load=15)
    halved = edited(model_file, tmp_path, lambda f: f["model"].update(formula="60"))
    robot.responder.use(robot.decider(halved))
    robot.go(20, load=15)
    assert robot.verdicts == [Verdict.ENOUGH, Verdict.SHORT] and not robot.debriefs
    renamed = edited(model_file, tmp_path, lambda f: f["features"].update(load={"unit": "lb"}))
    robot.responder.use(robot.decider(renamed))
    robot.go(20)
    assert robot.debriefs[0].ending == Ending.NEW_MODEL and robot.batteries_at_end[-1] == 0


# The verdict on the way


def test_a_headwind_is_warned_of_early_and_the_advice_gets_the_robot_home(courier):
    robot = courier(charge=0.33)
    assert robot.plan(MILD, DELIVERY).verdict == Verdict.ENOUGH
    robot.hunger = 1.3
    robot.go(1400, load=15)
    warning = robot.progress[-1]
    assert warning.verdict != Verdict.ENOUGH and robot.batteries_at_end[-1] == 0
    assert robot.report("mission").level > Level.OK and "more than planned" in warning.summary
    [speed] = [each.value for each in warning.advice if each.name == "speed"]
    rest = [DELIVERY[0] | {"distance_m": 1600}, DELIVERY[1]]
    again = robot.plan(MILD, rest)
    assert again.verdict != Verdict.ENOUGH and again.drain == pytest.approx(warning.drain)
    assert robot.plan(MILD | {"speed": speed}, rest).verdict == Verdict.ENOUGH
    robot.go(20, load=15, speed=speed)
    assert robot.progress[-1].verdict == Verdict.ENOUGH
    robot.go(1580, load=15, speed=speed)
    robot.wait(5)
    robot.go(3000, speed=speed)
    assert robot.true_charge > 0


def test_only_changes_and_first_warnings_are_recorded_and_each_holds_its_answer(courier, tmp_path):
    robot = courier(charge=0.33, folder=tmp_path)
    robot.hunger = 1.4
    robot.deliver()
    records = [each for each in robot.progress if each.number]
    changes = [each for each in records if each.verdict != each.earlier_verdict]
    (warning,) = [each for each in records if each.verdict == each.earlier_verdict]
    assert warning is next(each for each in robot.progress if each.turn == each.TURN_NOW)
    assert [each.verdict for each in changes] == robot.verdicts[1:] != []
    assert [each.earlier_verdict for each in changes] == robot.verdicts[:-1]
    assert all(each.recorded and each.rest[0].verdict == each.verdict for each in records)
    assert not any(each.rest or each.recorded for each in robot.progress if not each.number)
    assert robot.debriefs[0].recorded and robot.debriefs[0].number == len(records) + 1


@pytest.mark.parametrize("charge", [0.262, 0.268, 0.274, 0.28, 0.296])
@pytest.mark.parametrize("noise", [0, 0.003])
def test_the_verdict_does_not_flicker_with_the_gauge(courier, charge, noise):
    robot, random = courier(charge=round(charge, 2)), np.random.default_rng(0)
    robot.true_charge, robot.show = charge, lambda true: gauge(true + random.normal(0, noise))
    robot.deliver()
    turns = np.diff(np.sign(np.diff(robot.verdicts)))
    assert np.count_nonzero(turns) <= 1, robot.verdicts


def test_good_news_moves_the_estimate_and_not_the_verdict(courier):
    robot = courier()
    robot.hunger = 0.7
    robot.plan(MILD, [{"distance_m": 6000}])
    robot.go(3000)
    progress, as_planned = robot.progress[-1], robot.plan(MILD, [{"distance_m": 3000}])
    assert as_planned.drain == 1 and progress.charge_at_end > as_planned.charge_at_end + 0.02
    assert progress.spare_charge < as_planned.charge_at_end


def test_a_long_wait_is_not_expected_to_go_on(courier):
    robot = courier()
    robot.plan(MILD, DELIVERY)
    robot.go(1000, load=15)
    robot.wait(40)
    robot.go(1000, load=15)
    assert robot.progress[-1].drain == pytest.approx(1, abs=0.03)


def is_in_doubt(robot, cause):
    progress = robot.progress[-1]
    assert robot.report("mission").level is Level.WARN and robot.batteries_at_end[-1] == 0
    return (progress.verdict, [*progress.causes]) == (Verdict.UNKNOWN, [cause])


def test_silent_odometry_is_a_doubt_until_it_is_back(courier):
    robot = courier()
    robot.plan(MILD, [{"distance_m": 3000}])
    robot.go(500)
    robot.go(600, is_heard=False)
    assert is_in_doubt(robot, Cause.ODOMETRY_SILENT)
    robot.go(400)
    progress = robot.progress[-1]
    assert progress.verdict == Verdict.ENOUGH and progress.remaining_m == pytest.approx(1500)
    assert progress.drain == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("reads_before", range(3))
def test_a_burst_that_lands_during_a_look_is_no_drain(courier, monkeypatch, reads_before):
    robot = courier(charge=0.36)
    robot.plan(MILD, DELIVERY)
    robot.go(300, load=15)
    seconds = robot.seconds
    with monkeypatch.context() as unheard:
        unheard.setattr(robot, "look", lambda: None)
        robot.go(2500, load=15)
    robot.seconds = seconds + 1  # our clock has hardly moved
    burst, robot.motion, read, reads = robot.motion, [], robot.battery.read, count()

    def read_as_it_lands():
        if next(reads) == reads_before:
            robot.motion += burst
            robot.hear(robot.charge)
        return read()

    monkeypatch.setattr(robot.battery, "read", read_as_it_lands)
    for _ in range(4):
        robot.responder.follow()
        robot.seconds += 1
    assert robot.progress[-1].driven_m == pytest.approx(2800)
    assert robot.verdicts == [Verdict.ENOUGH]
    assert max(each.drain for each in robot.progress) < 1.05


def test_a_stale_battery_is_a_doubt(courier):
    robot = courier()
    robot.plan(MILD, DELIVERY)
    robot.go(100)
    robot.show = lambda _: math.nan
    robot.go(40)
    assert is_in_doubt(robot, Cause.CHARGE_STALE)


def test_a_gauge_that_does_not_fall_is_a_doubt_and_teaches_no_good(courier):
    robot = courier()
    robot.hunger = 1.25
    robot.deliver("weak")
    health, robot.show = robot.health, lambda _: robot.charge
    robot.plan(MILD, [{"distance_m": 3000}])
    robot.go(1500)
    assert is_in_doubt(robot, Cause.GAUGE_STUCK)
    assert robot.plan(MILD, [{"distance_m": 1500}]).verdict == Verdict.UNKNOWN
    robot.go(1500)
    robot.wait(1.5)
    assert robot.health <= health


def test_a_gauge_that_is_stuck_through_short_missions_is_noticed(courier):
    robot = courier()
    robot.show = lambda _: 0.9
    for number in range(5):
        robot.plan(MILD, [{"distance_m": 400}], f"m{number}")
        robot.go(400)
        robot.wait(1.5)
    assert Cause.GAUGE_STUCK in robot.progress[-1].causes


def test_a_robot_far_past_its_route_is_a_doubt(courier):
    robot = courier()
    robot.plan(MILD, [{"distance_m": 1000}])
    robot.go(1100)
    assert robot.verdicts == [Verdict.ENOUGH]
    robot.go(200)
    assert is_in_doubt(robot, Cause.PAST_THE_ROUTE)


@pytest.mark.parametrize("stray", [0.0, 0.07, 1.0])
def test_one_stray_reading_neither_ends_the_mission_nor_is_learnt(courier, stray):
    robot = courier()
    robot.plan(MILD, DELIVERY)
    robot.go(3000, load=15)
    robot.wait(1)
    robot.stand(1, charge=stray)
    robot.wait(4)
    robot.go(3000)
    robot.wait(1.5)
    assert [(each.ending, each.actual_use) for each in robot.debriefs] == [(Ending.ARRIVED, 0.25)]
    assert robot.verdicts[-1] == Verdict.ENOUGH


def test_the_battery_at_the_end_is_what_is_safely_left_above_the_reserve(
    courier, model_file, tmp_path
):
    robot = courier(edited(model_file, tmp_path, lambda f: f["planning"].update(reserve=0.2)))
    assert robot.batteries_at_end[-1] == pytest.approx(0.7)
    answer = robot.plan(MILD, DELIVERY)
    robot.stand(2)
    use = answer.needed_minutes / (answer.predicted_minutes - 20)
    assert robot.batteries_at_end[-1] == pytest.approx(0.7 - use)
    robot.go(10, load=15)
    assert robot.batteries_at_end[-1] == pytest.approx(0.7 - use, abs=0.001)


# Learning


def worn(courier, **options):
    """A robot whose health is known to be 0.8."""
    robot = courier(**options)
    robot.hunger = 1.25
    for number in range(2):
        robot.deliver(f"early {number}")
        robot.recharge()
    assert robot.health == pytest.approx(0.785, abs=0.03)
    return robot


def test_detours_and_waits_widen_the_margin_and_leave_the_health(courier):
    robot = courier()
    for number in range(4):
        answer = robot.plan(MILD, DELIVERY, f"m{number}")
        robot.go(3400, load=15)
        robot.wait(25)
        robot.go(3300)
        robot.wait(1.5)
        robot.recharge()
    assert robot.health > 0.98 and {each.match for each in robot.outcomes} == {Match.SURE}
    allowed = answer.needed_minutes * answer.charge / answer.safe_minutes
    assert allowed >= robot.debriefs[-1].actual_use > 1.2 * USE
    assert [round(100 * shares(robot.debriefs[-1])[n]) for n in ("distance", "waiting")] == [3, 4]


@pytest.mark.parametrize("is_late", [True, False])
def test_a_mission_is_learnt_from_once_though_the_fleet_reports_it_too(courier, is_late):
    robot = courier()
    robot.plan(MILD, [{"distance_m": 4000}])
    robot.go(4000)
    robot.wait(1.5 * is_late)
    lessons = [robot.tell("job", 67, 0.16).lesson for _ in range(2)]
    assert lessons == [OutcomeStatus.FOLLOWED, OutcomeStatus.REPEATED]
    assert robot.outcomes[-1].outcomes == 1 and len(robot.debriefs) == 1
    assert robot.debriefs[0].ending == (Ending.ARRIVED if is_late else Ending.OUTCOME)


def test_the_fleets_outcome_counts_where_following_taught_nothing(courier):
    robot = courier()
    robot.plan(MILD, required_minutes=120)
    robot.go(4000)
    assert robot.tell("job", 67, 0.16).lesson == OutcomeStatus.LEARNT
    assert robot.outcomes[-1].outcomes == 1


@pytest.mark.parametrize("charge", [0.33, 0.35])
def test_a_stranded_robot_is_learnt_from_at_once(courier, charge):
    robot = courier(charge=charge)
    robot.hunger = 1.4
    robot.deliver()
    assert robot.debriefs[0].ending == Ending.STRANDED and "STRANDED" in robot.debriefs[0].summary
    assert robot.health == pytest.approx(1 / 1.4, abs=0.02)
    assert robot.report("mission").level is Level.ERROR
    robot.recharge(0.33)
    assert robot.plan(MILD, DELIVERY).verdict == Verdict.SHORT


def test_a_driver_that_leaves_the_percentage_at_0_strands_nobody(courier):
    robot = courier(charge=0.0)
    robot.true_charge, robot.show = 0.9, lambda _: 0.0
    robot.deliver()
    assert robot.verdicts == [Verdict.SHORT] and robot.debriefs[0].ending == Ending.ARRIVED


@pytest.mark.parametrize("serial", ["A", "B"])
def test_a_robot_whose_node_died_with_the_battery_counts_as_stranded(courier, state_dir, serial):
    robot = courier(charge=0.33, state_dir=state_dir, battery_fields={"serial_number": "A"})
    robot.hunger = 1.4
    robot.plan(MILD, [{"distance_m": 7000}])
    robot.go(5600)
    assert 0 < robot.charge < 0.04
    fields = {"battery_fields": {"serial_number": serial}}
    again = restarted(courier, robot, state_dir, charge=1.0, stamp=90_000.0, x=0.0, **fields)
    again.wait(1)
    assert again.debriefs[0].ending == Ending.STRANDED
    assert again.outcomes[0].pack == "A" and again.outcomes[0].health < 0.74


@pytest.mark.parametrize("metres", [500, 5600, 6000, 9000])
def test_a_drive_after_short_never_makes_the_battery_look_better(courier, metres):
    robot = worn(courier)
    health = robot.health
    for number in range(5):
        robot.recharge(0.62)
        steep = MILD | {"load": 15, "slope": 10}
        assert robot.plan(steep, [{"distance_m": 6000}], f"m{number}").verdict == Verdict.SHORT
        robot.go(metres)
        robot.recharge()
    robot.end()
    assert len(robot.debriefs) == 7 and robot.health <= health


@pytest.mark.parametrize("case", ["cancelled", "rival", "tilt", "dock", "plateau", "no idle rate"])
def test_a_drive_that_only_looks_hard_never_makes_the_battery_look_better(
    courier, model_file, tmp_path, case
):
    options = {"tilt": 3.0} if case == "tilt" else {}
    if case == "no idle rate":
        options["explainer"] = edited(
            model_file, tmp_path, lambda f: f["planning"].pop("idle_minutes")
        )
    robot = worn(courier, **options)
    health, hard = robot.health, MILD | {"load": 15, "slope": 4}
    for number in range(5):
        if case == "plateau":
            robot.true_charge, robot.show = 1.06, gauge
            robot.stand(2, charge=1.0)
        if case == "rival":
            robot.plan(MILD, [{"distance_m": 3000}], f"easy {number}")
        robot.plan(
            hard if case in ("cancelled", "rival") else MILD, [{"distance_m": 3000}], f"m{number}"
        )
        robot.go(2000)
        if case == "dock":
            robot.stand(1500)
        robot.wait(20 * (case == "no idle rate"))
        robot.go(1000 * (case != "cancelled"))
        robot.wait(1.5)
        robot.recharge()
    robot.end()
    assert len(robot.debriefs) == 7 and robot.health < health + 0.03


def test_hills_that_the_imu_saw_are_explained_and_leave_the_health(courier):
    robot = courier(tilt=0.0)
    robot.plan(MILD, [{"distance_m": 4000}])
    for slope in (8, -8, 8, -8):
        robot.go(1000, slope=slope)
    robot.wait(1.5)
    found = shares(robot.debriefs[0])
    assert found["slope"] > 0.03 > 0.008 > abs(found["unexplained"]) and robot.health > 0.98


def test_a_sensor_measures_its_feature(courier):
    robot = courier(sensed=["temperature"])
    robot.plan(MILD, [{"distance_m": 6000}])
    robot.rules.max_reading_age = 1e5
    robot.hear(-10.0, "temperature")
    robot.go(6000, temperature=-10)
    robot.wait(1.5)
    found = shares(robot.debriefs[0])
    assert found["temperature"] > 0.07 > 0.008 > abs(found["unexplained"])


def test_lost_wear_is_learnt_again_by_driving(courier, state_dir):
    robot = worn(courier, state_dir=state_dir)
    robot.settle()
    (state_dir / "r1/wear.json").unlink()
    again = restarted(courier, robot, state_dir)
    again.hunger, verdicts = 1.25, []
    for number in range(3):
        verdicts.append(again.deliver(f"m{number}").verdict)
        again.recharge()
    assert verdicts == [Verdict.UNKNOWN, Verdict.UNKNOWN, Verdict.ENOUGH]
