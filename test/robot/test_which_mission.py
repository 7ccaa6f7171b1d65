"""The latest request is the mission, and nothing but good news turns a no into a go."""

import math
from itertools import pairwise

import numpy as np
import pytest

from rig.courier import DELIVERY, MILD, restarted
from rig.following import odometry
from rig.simulated_robot import gauge
from shap_explainer import Cause, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.codes import Ending, Match
from shap_explainer.robot.diagnostics import Level

FAR = [{"distance_m": 5600}]
NEAR = [{"distance_m": 300}]


def doomed(courier, **options):
    """It is 2,000 m into 5,600 m, with half as much drain again as was planned."""
    robot = courier(charge=0.26, battery_fields={"serial_number": "A"}, **options)
    robot.hunger = 1.5
    assert robot.plan(MILD, FAR).verdict == Verdict.ENOUGH
    robot.go(2000)
    assert robot.progress[-1].verdict == Verdict.SHORT
    robot.batteries_at_end.clear()
    return robot


def endings(robot):
    return [(each.mission_id, Ending(each.ending)) for each in robot.debriefs]


def ask(robot, *arguments, **options):
    answer = robot.plan(MILD, *arguments, **options)
    robot.look()
    return answer


# What does not end a mission


@pytest.mark.parametrize("what", ["top-up", "swap", "recovery", "hold", "slip", "restart"])
def test_a_doomed_mission_goes_on_with_nothing_to_spare(courier, state_dir, what):
    robot = doomed(courier, state_dir=state_dir)
    if what == "top-up":
        robot.battery_fields["power_supply_status"] = 1
        robot.true_charge += 0.01
        robot.wait(0.4)
        robot.battery_fields["power_supply_status"] = 2
    elif what == "swap":
        robot.battery_fields["serial_number"] = "B"
        robot.recharge(0.16)
    elif what == "recovery":
        robot.recharge(robot.true_charge + 0.055)
    elif what == "hold":
        robot.hunger = 0.5
        robot.wait(61)
        robot.hunger = 1.5
    elif what == "slip":
        robot.stand(5, charge=0.0)
        robot.stand(10)
    else:
        charge, robot = robot.true_charge, restarted(courier, robot, state_dir)
        robot.true_charge, robot.hunger = charge, 1.5
    robot.go(300)
    assert not any(robot.batteries_at_end) and not robot.debriefs
    assert robot.progress[-1].remaining_m == pytest.approx(3300, abs=1)
    assert robot.progress[-1].drain > 1.35


@pytest.mark.parametrize("serial", ["A", "B"])
def test_enough_new_charge_is_a_go_and_is_no_part_of_the_use(courier, serial):
    robot = doomed(courier)
    robot.battery_fields["serial_number"] = serial
    robot.recharge(0.8)
    robot.go(3600)
    assert robot.verdicts[-1] == Verdict.ENOUGH
    robot.wait(1.5)
    [debrief] = robot.debriefs
    assert debrief.actual_use == pytest.approx(1.5 * debrief.planned_use, abs=0.025)
    assert robot.outcomes[0].match != Match.SURE


def test_a_stop_far_past_the_route_is_no_arrival_until_the_robot_has_charged(courier):
    robot = courier(charge=0.5)
    robot.plan(MILD, [{"distance_m": 1000}])
    robot.go(1400)
    robot.wait(5)
    assert robot.batteries_at_end[-1] == 0 and not robot.debriefs
    robot.recharge(0.9)
    robot.wait(0.1)
    assert endings(robot) == [("job", Ending.ARRIVED)] and robot.batteries_at_end[-1] > 0.8


def test_docking_at_the_end_is_an_arrival_that_is_learnt_from(courier):
    robot = courier(charge=0.5)
    robot.plan(MILD, FAR)
    robot.go(5600)
    robot.stand(5, charge=0.6)
    robot.stand(12)
    assert endings(robot) == [("job", Ending.ARRIVED)] and robot.outcomes[0].match == Match.SURE


@pytest.mark.parametrize("is_moving", [True, False])
def test_a_reading_of_0_is_refuted_by_the_next(courier, is_moving):
    robot = courier()
    robot.plan(MILD, FAR)
    robot.go(2000)
    for _ in range(15):
        robot.step(1.0, float(is_moving), 0.0)
        robot.look()
    assert robot.batteries_at_end[-1] == 0
    robot.go(2)
    assert robot.batteries_at_end[-1] > 0.5
    robot.go(3590)
    robot.wait(1.5)
    assert endings(robot) == [("job", Ending.ARRIVED)] and robot.health > 0.97


def test_a_swap_with_the_power_off_when_nearly_empty_gives_no_go_on_a_poor_pack(courier, state_dir):
    robot = doomed(courier, state_dir=state_dir)
    robot.go(1900)
    assert 0 < robot.charge <= 0.05
    fields = {"battery_fields": {"serial_number": "B"}, "stamp": robot.stamp + 300}
    again = restarted(courier, robot, state_dir, charge=0.08, **fields)
    again.wait(2)
    assert not any(again.batteries_at_end)
    assert ask(again, NEAR, "home").verdict == Verdict.ENOUGH and again.batteries_at_end[-1] > 0


# Asking


def test_after_a_dropped_job_each_later_one_is_followed_and_debriefed(courier):
    robot = courier(charge=1.0)
    robot.plan(MILD | {"load": 15}, [{"distance_m": 2000}], "A")
    robot.go(600)
    for name in "BCD":
        robot.wait(0.5)
        robot.plan(MILD, [{"distance_m": 1500}], name)
        robot.go(1500)
        assert robot.progress[-1].mission_id == name
    robot.wait(1.5)
    assert endings(robot) == [("A", Ending.REPLACED), *((n, Ending.ARRIVED) for n in "BCD")]
    assert (
        robot.outcomes[0].match == Match.UNSURE and "replaced at 30%" in robot.debriefs[0].summary
    )


def test_a_new_goal_that_is_short_leaves_nothing_to_spare_at_once(courier):
    robot = courier(charge=0.4)
    robot.plan(MILD, FAR)
    robot.go(1000)
    assert ask(robot, FAR * 3, "new").verdict == Verdict.SHORT
    assert robot.batteries_at_end[-1] == 0 and robot.progress[-1].mission_id == "new"


def test_the_same_id_just_before_the_end_is_the_rest_of_that_mission(courier):
    robot = courier(charge=0.35)
    robot.plan(MILD, [{"distance_m": 6000}])
    robot.go(5760)
    robot.wait(0.1)
    assert ask(robot, [{"distance_m": 4000}]).verdict == Verdict.SHORT
    robot.wait(3)
    assert (robot.progress[-1].remaining_m, robot.batteries_at_end[-1]) == (4000, 0)
    assert not robot.debriefs


def test_parking_after_a_short_answer_does_not_hold_up_the_next_job(courier):
    robot = courier(charge=0.2)
    robot.plan(MILD, FAR * 3)
    robot.go(12)
    ask(robot, NEAR, "next")
    assert robot.batteries_at_end[-1] > 0.15


@pytest.mark.parametrize("way_out", ["end it", "charge", "drive it", "ask about it"])
def test_a_replaced_mission_counts_while_the_robot_may_be_driving_it(courier, state_dir, way_out):
    robot = doomed(courier, state_dir=state_dir)
    assert (
        ask(robot, [{"distance_m": 3700, "slope": -4, "speed": 2}], "easy").verdict
        == Verdict.ENOUGH
    )
    robot = restarted(courier, robot, state_dir)
    robot.wait(2)
    assert robot.progress[-1].verdict == Verdict.ENOUGH and not any(robot.batteries_at_end)
    report = robot.report("mission")
    assert report.level is Level.WARN and "may still be driving 'job'" in report.message
    if way_out == "end it":
        assert robot.end("job") and not robot.end("job")
    elif way_out == "charge":
        robot.recharge(robot.true_charge + 0.11)
    elif way_out == "drive it":
        robot.go(3610, slope=-4, speed=2)
    else:
        ask(robot, NEAR, "job")
    assert robot.batteries_at_end[-1] > 0 and "may still" not in robot.report("mission").message


def test_a_replaced_mission_with_no_id_can_be_ended_after_the_running_one(courier):
    robot = courier(charge=0.1)
    robot.plan(MILD, FAR, "")
    robot.go(100)
    robot.plan(MILD, NEAR, "")
    assert robot.end() and robot.batteries_at_end[-1] == 0
    assert robot.end() and robot.batteries_at_end[-1] > 0 and not robot.end()


def test_another_id_does_not_undo_a_warning(courier):
    robot = doomed(courier)
    assert ask(robot, [{"distance_m": 3600}], "again").verdict == Verdict.SHORT
    assert robot.end("job")
    robot.go(200)
    assert not any(robot.batteries_at_end)


@pytest.mark.parametrize("has_mission", [True, False])
def test_a_rejection_is_a_doubt_until_a_good_request(courier, state_dir, tmp_path, has_mission):
    robot = courier(state_dir=state_dir, folder=tmp_path)
    if has_mission:
        robot.plan(MILD, FAR)
        robot.go(500)
    robot.plan({"speed": 1.0}, FAR)
    robot.go(100)
    assert robot.batteries_at_end[-1] == 0 and "rejected" in robot.report("mission").message
    assert not has_mission or [*robot.progress[-1].causes] == [Cause.REQUEST_REJECTED]
    again = restarted(courier, robot, state_dir, is_killed=False)
    ask(again)  # with no need, so it says nothing of where the robot goes
    again.go(100)
    assert not any(again.batteries_at_end) and audit([tmp_path]).passed
    ask(again, FAR)
    assert again.batteries_at_end[-1] > 0.5


@pytest.mark.parametrize("mission_id", ["job", "other"])
def test_a_request_outlives_a_kill_straight_after_its_answer(
    courier, state_dir, tmp_path, mission_id
):
    robot = courier(charge=0.4, state_dir=state_dir, folder=tmp_path)
    robot.plan(MILD, FAR)
    robot.go(500)
    saved = []
    robot.on_publish = lambda: saved.append((state_dir / "r1/following.json").read_bytes())
    answer = robot.plan(MILD, FAR * 3, mission_id)
    robot.kill()
    (state_dir / "r1/following.json").write_bytes(saved[-1])
    again = courier(charge=robot.charge, state_dir=state_dir, stamp=robot.stamp + 9, x=robot.x)
    assert answer.recorded and not any(again.batteries_at_end)
    assert (again.progress[-1].mission_id, again.progress[-1].remaining_m) == (mission_id, 16_800)


def test_the_drain_outlives_a_kill_straight_after_another_id(courier, state_dir):
    robot = doomed(courier, state_dir=state_dir)
    robot.plan(MILD, [{"distance_m": 3000}], "other")
    robot.kill()
    again = courier(charge=robot.charge, state_dir=state_dir, stamp=robot.stamp + 9, x=robot.x)
    assert again.progress[-1].mission_id == "other" and again.progress[-1].drain > 1.35


def test_jobs_back_to_back_are_learnt_from_though_the_odometry_falls_short(courier):
    robot = courier()
    for name in "ABC":
        robot.plan(MILD, [{"distance_m": 2000}], name)
        robot.go(1930)
        robot.wait(0.2)
    assert endings(robot) == [("A", Ending.ARRIVED), ("B", Ending.ARRIVED)]
    assert [each.match for each in robot.outcomes] == [Match.SURE] * 2


def test_with_no_odometry_the_latest_request_counts_until_it_is_ended(desk, state_dir):
    def spare(robot):
        robot.seconds += 1
        robot.hear(0.5)
        robot.responder.follow()
        return robot.batteries_at_end[-1]

    robot = desk(state_dir=state_dir)
    assert spare(robot) == 0.5 and robot.ask(60).verdict == Verdict.SHORT
    robot.kill()
    again = desk(state_dir=state_dir)
    assert spare(again) == 0 and again.responder.follower.end_mission("", False)
    assert spare(again) == 0.5


# Ending


@pytest.mark.parametrize(
    ("is_finished", "ending", "match"),
    [(True, Ending.ARRIVED, Match.SURE), (False, Ending.CANCELLED, Match.LIKELY)],
)
def test_end_mission_debriefs_it_at_once(courier, tmp_path, is_finished, ending, match):
    robot = courier(folder=tmp_path)
    assert not robot.end()
    robot.plan(MILD, FAR)
    robot.go(5400)
    assert not robot.end("another") and robot.end("job", is_finished) and not robot.end()
    assert endings(robot) == [("job", ending)] and robot.outcomes[0].match == match
    assert robot.batteries_at_end[-1] == robot.charge
    robot.responder.close()
    assert audit([tmp_path]).passed


def test_a_mission_that_is_cancelled_before_it_sets_off_teaches_nothing(courier, tmp_path):
    robot = courier(charge=0.1, folder=tmp_path)
    robot.plan(MILD, FAR)
    assert robot.end() and robot.batteries_at_end[-1] == 0.1
    assert endings(robot) == [("job", Ending.CANCELLED)] and not robot.outcomes
    robot.responder.close()
    assert audit([tmp_path]).passed


# Learning


@pytest.mark.parametrize("case", ["late", "recalled"])
def test_a_drive_that_starts_late_or_turns_back_does_not_raise_the_health(courier, case):
    robot = courier()
    robot.hunger = 1 / 0.7
    for number in range(2):
        robot.deliver(f"early {number}")
        robot.recharge()
    health = robot.health
    for number in range(6):
        if case == "late":
            robot.plan(MILD | {"load": 15}, [{"distance_m": 4000}], f"m{number}")
            robot.wait(25)
            robot.go(4000)
        else:
            robot.plan(MILD | {"slope": 4}, [{"distance_m": 4000}], f"m{number}")
            robot.go(2000, slope=4)
            robot.go(-2000, slope=-4)
        robot.wait(1.5)
        robot.recharge()
    assert len(robot.debriefs) == 8 and robot.health <= health < 0.73


# A gauge that hardly moves


def test_tiny_jobs_with_a_charge_after_each_are_no_stuck_gauge(courier):
    robot = courier(charge=1.0)
    for number in range(150):
        assert robot.plan(MILD, [{"distance_m": 40}], f"m{number}").verdict == Verdict.ENOUGH
        robot.go(40)
        robot.true_charge = 1.0
        robot.wait(0.5)
    assert robot.verdicts == [Verdict.ENOUGH]


def test_a_gauge_that_holds_full_at_the_top_is_not_stuck_but_one_that_always_does_is(courier):
    robot = courier(charge=1.0)
    robot.show = lambda true: gauge(true / 0.94)
    robot.deliver()
    assert robot.verdicts == [Verdict.ENOUGH]
    robot.show = lambda _: 1.0
    robot.recharge(1.0)
    robot.deliver()
    assert Cause.GAUGE_STUCK in robot.progress[-1].causes


@pytest.mark.parametrize("cure", ["it falls", "it rises", "reset"])
def test_the_doubt_of_a_stuck_gauge_yields(courier, cure):
    robot = courier()
    robot.show = lambda _: 0.9
    robot.plan(MILD, [{"distance_m": 2000}])
    robot.go(2000)
    robot.wait(1.5)
    assert ask(robot, NEAR).verdict == Verdict.UNKNOWN
    if cure == "reset":
        robot.responder.follower.reset(is_new_pack=False)
    else:
        robot.stand(2, charge=0.89 if cure == "it falls" else 0.91)
        robot.stand(1)
    assert ask(robot, NEAR).verdict == Verdict.ENOUGH and robot.batteries_at_end[-1] > 0.8


# Paths


def street(*corners):
    """Points at most 5 m apart."""
    ends = np.array(corners, float)
    parts = [np.linspace(a, b, int(math.dist(a, b) // 5) + 2) for a, b in pairwise(ends)]
    return np.pad(np.concatenate(parts), ((0, 0), (0, 1)))


def walker(courier, frame="map", **options):
    """A courier with a place in the plane, and a function that drives it to the next corners."""
    robot, pose = courier(**options), {"place": 10 + 0j, "heading": 1 + 0j}

    def message(speed):
        pose["place"] += 2 * speed * pose["heading"]
        filled, half = odometry(robot.stamp, speed), np.angle(pose["heading"]) / 2
        at, turn = filled.pose.pose.position, filled.pose.pose.orientation
        at.x, at.y, turn.z, turn.w = (
            pose["place"].real,
            pose["place"].imag,
            np.sin(half),
            np.cos(half),
        )
        filled.header.frame_id = frame
        return filled

    def drive_to(*corners):
        for x, y in corners:
            ahead = complex(x, y) - pose["place"]
            pose["heading"] = ahead / abs(ahead)
            robot.go(abs(ahead))
        return robot.progress[-1].remaining_m

    robot.odometry = message
    return robot, drive_to


OUT = street((10, 0), (1010, 0), (1010, 500))
THERE_AND_BACK = [{"points": OUT}, {"points": OUT[::-1]}]


@pytest.mark.parametrize("frames", [("map", "/map"), ("", "map"), ("", "")])
def test_a_detour_uses_up_none_of_a_path_and_the_way_back_is_left_too(courier, tmp_path, frames):
    robot, drive_to = walker(courier, frames[1], folder=tmp_path, charge=0.16)
    assert robot.plan(MILD, THERE_AND_BACK, frame=frames[0]).verdict == Verdict.ENOUGH
    assert drive_to((410, 0)) == pytest.approx(2600, abs=3)
    assert drive_to((410, -850)) == pytest.approx(2600 + 850, abs=15)
    assert robot.progress[-1].verdict == Verdict.SHORT
    assert drive_to((410, 0), (1010, 0), (1010, 500)) == pytest.approx(1500, abs=15)
    robot.recharge(0.5)
    robot.wait(2)
    assert not robot.debriefs and drive_to((1010, 0), (510, 0)) == pytest.approx(500, abs=3)
    drive_to((10, 0))
    robot.wait(1.5)
    assert endings(robot) == [("job", Ending.ARRIVED)]
    assert dict(zip(robot.debriefs[0].names, robot.debriefs[0].shares))["distance"] > 0.06
    robot.responder.close()
    assert audit([tmp_path]).passed


@pytest.mark.parametrize("legs", [THERE_AND_BACK, [{"points": np.r_[OUT, OUT[::-1]]}]])
def test_turning_back_early_does_not_skip_to_the_way_home(courier, legs):
    robot, drive_to = walker(courier)
    robot.plan(MILD, legs, frame="map")
    assert drive_to((610, 0), (210, 0)) == pytest.approx(2800, abs=40)
    assert drive_to((1010, 0), (1010, 500), (1010, 0)) == pytest.approx(1000, abs=15)


def test_a_parallel_street_and_a_shortcut_rejoin_the_path(courier):
    robot, drive_to = walker(courier)
    robot.plan(MILD, THERE_AND_BACK, frame="map")
    assert drive_to((210, 0), (210, 100), (610, 100), (610, 0), (710, 0)) == pytest.approx(
        2300, abs=3
    )
    assert drive_to((1010, 500), (1010, 300)) == pytest.approx(1300, abs=15)


@pytest.mark.parametrize("frame", ["map", ""])
def test_a_path_in_another_frame_goes_by_the_metres(courier, frame):
    robot, drive_to = walker(courier, "odom")
    robot.plan(MILD, THERE_AND_BACK, frame=frame)
    assert drive_to((10, 1000)) == pytest.approx(2000, abs=15)


def test_a_path_goes_on_after_a_restart(courier, state_dir):
    robot, drive_to = walker(courier, state_dir=state_dir)
    robot.plan(MILD, THERE_AND_BACK, frame="map")
    left = drive_to((410, 0), (410, -300))
    again = restarted(courier, robot, state_dir, is_killed=False)
    assert again.progress[0].remaining_m == pytest.approx(left, abs=25)


# Odometry


@pytest.mark.parametrize("metres", [6, 15, 40])
def test_a_shuttle_makes_progress(courier, metres):
    robot = courier()
    robot.plan(MILD, [{"distance_m": 3000}])
    for _ in range(round(1000 / metres)):
        robot.go(metres + metres % 2)
        robot.go(-metres - metres % 2)
    progress = robot.progress[-1]
    assert progress.remaining_m == pytest.approx(3000 - progress.driven_m, abs=60)


def test_a_wrong_twist_is_named_and_the_poses_count(courier):
    robot = courier()
    robot.odometry = lambda speed: odometry(robot.stamp, speed / 20, robot.x)
    robot.deliver()
    assert robot.verdicts == [Verdict.ENOUGH] and endings(robot) == [("job", Ending.ARRIVED)]
    assert robot.debriefs[0].driven_m == pytest.approx(6000, rel=0.01)
    report = robot.report("mission")
    assert report.level is Level.WARN and "twist" in report.message


def test_noisy_poses_with_no_twist_get_a_debrief(courier):
    robot, random = courier(), np.random.default_rng(0)
    robot.odometry = lambda _: odometry(robot.stamp, 0.0, robot.x + random.normal(0, 0.01))
    robot.plan(MILD, NEAR)
    for speed in [0.0] * 100 + [1.0] * 3000 + [0.0] * 1000:
        robot.step(0.1, speed)
    assert endings(robot) == [("job", Ending.ARRIVED)]


def test_two_publishers_that_disagree_are_a_doubt_until_one_is_gone(courier):
    robot = courier()
    robot.plan(MILD, DELIVERY)
    for _ in range(400):
        robot.step(0.1, 1.0)
        robot.motion.append(("odometry", odometry(robot.stamp - 0.2, 0.5), robot.seconds))
    robot.look()
    assert [*robot.progress[-1].causes] == [Cause.ODOMETRY_UNSOUND]
    robot.go(200)
    assert robot.verdicts[-1] == Verdict.ENOUGH


def test_a_flat_path_whose_goal_has_a_height_keeps_the_legs_slope(courier):
    robot, points = courier(charge=0.2), street((0, 0), (3000, 0))
    points = np.r_[points, [[3000.05, 0, 0.3]]]
    assert robot.plan(MILD, [{"points": points}]).verdict == Verdict.ENOUGH
    assert robot.plan(MILD, [{"points": points, "slope": 8}]).verdict == Verdict.SHORT
    degrees = [(48.1372, 11.5756), (48.1500, 11.5800), (48.1641, 11.5756)]
    assert "in metres" in robot.plan(MILD, [{"points": degrees}]).reason


def test_a_twist_that_jitters_about_zero_and_is_never_zero_is_a_stop(courier):
    robot = courier()
    robot.plan(MILD, NEAR)
    robot.go(300)
    for speed in [0.03, -0.03] * 100:
        robot.step(1.0, speed)
    assert endings(robot) == [("job", Ending.ARRIVED)]


def test_a_warning_that_comes_back_after_a_doubt_passes_the_audit(courier, tmp_path):
    stories = []
    for points in range(6, 11):
        robot = doomed(courier, folder=tmp_path / str(points))
        robot.plan({"speed": 1.0}, FAR, "rejected")
        robot.recharge(robot.true_charge + points / 100)
        robot.end("rejected")
        robot.responder.close()
        stories.append(robot.verdicts[-3:])
    assert [Verdict.SHORT, Verdict.UNKNOWN, Verdict.SHORT] in stories and audit([tmp_path]).passed
