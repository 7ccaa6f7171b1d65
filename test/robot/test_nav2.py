"""Nav2's goals as missions, on the street robot with no ROS."""

import math
import random
from functools import partial

import numpy as np
import pytest

from rig.errands import ABORTED, CANCELED, DOCK, EXECUTING, SUCCEEDED, DeskSide, Errands
from rig.log_tables import initial_model
from rig.model_files import ROOT
from rig.street_fleets import MILD, fitted
from rig.street_robot import Pack, Robot, Town
from shap_explainer import Cause, Explainer, Verdict
from shap_explainer.codes import Ending
from shap_explainer.formats.definitions import DEBRIEF, EXPLANATION, PROGRESS, WEAR

ACCEPTED = 1
DATASHEET = {"battery-wh": 380, "mass": 35, "idle-watts": 55, "max-load": 10, "max-speed": 2}


@pytest.fixture(scope="module")
def street_model(tmp_path_factory):
    return Explainer.from_yaml(initial_model(tmp_path_factory.mktemp("street"), DATASHEET))


@pytest.fixture
def start(street_model, tmp_path):
    started = []

    def errands(charge=0.94, hills=0.0, explainer=street_model, node=None, **options):
        started.append(DeskSide(explainer, tmp_path / "bags", **node or {}))
        return Errands(Robot(Pack(charge), Town(hills)), started[-1], **options)

    yield errands
    for each in started:
        each.rover.kill()


def line(start, end):
    return np.linspace(complex(start), complex(end), math.ceil(abs(end - start)) + 1)


def drive(errands, *goals):
    assert errands.robot.drive(errands.path_through(*goals), random.Random(0))
    errands.node.look()


def goal_metres(node):
    """Of each answer."""
    return [round(each.legs[0].distance_m) for each in node.messages[EXPLANATION]]


def value_of(leg, name):
    return next(each.value for each in leg.contributions if each.name == name)


def records(node):
    changes = [each for each in node.messages[PROGRESS] if each.number]
    return [*node.messages[EXPLANATION], *changes]


def ask(errands, end, goal="a"):
    """Gives the answer for a straight path."""
    errands.node.status({goal: EXECUTING})
    errands.node.plan(line(errands.place, end))
    errands.node.look()
    return errands.node.messages[EXPLANATION][-1]


def plan_each_second(errands, seconds, *paths):
    for _ in range(seconds):
        for path in paths:
            errands.node.plan(path)
        errands.robot.stand(1)
        errands.node.look()


# Which plan is the goal's


@pytest.mark.parametrize("is_plan_first", [False, True])
def test_a_goal_gets_one_answer_whether_its_plan_or_its_status_comes_first(start, is_plan_first):
    node = start().node
    news = [lambda: node.status({"a": EXECUTING}), lambda: node.plan(line(0, 300))]
    for send in news[::-1] if is_plan_first else news:
        assert not node.messages[EXPLANATION]
        send()
        node.look()
    node.plan(line(0, 300))
    (answer,) = node.messages[EXPLANATION]
    assert (answer.mission_id, answer.verdict) == ("a", Verdict.ENOUGH)
    assert [(leg.name, round(leg.distance_m)) for leg in answer.legs] == [
        ("goal", 300),
        ("home", 300),
    ]
    assert node.messages[PROGRESS][-1].remaining_m == pytest.approx(600)


def test_nothing_is_spare_at_the_end_of_a_goal_whose_plan_has_not_come(start):
    errands = start()
    errands.node.status({"a": EXECUTING})
    errands.node.look()
    assert errands.node.at_end == 0 and errands.node.at_home > 0
    plan_each_second(errands, 1, line(0, 300))
    assert errands.node.at_end > 0


def test_a_plan_with_no_goal_is_not_answered_or_kept_for_a_later_goal(start):
    errands = start()
    errands.node.plan(line(0, 900))
    errands.wait(10)
    errands.node.status({"a": EXECUTING})
    errands.node.look()
    assert not errands.node.messages[EXPLANATION]
    errands.node.plan(line(0, 300))
    assert goal_metres(errands.node) == [300]


def test_the_goals_own_plan_corrects_a_foreign_one_that_came_just_before_it(start):
    errands = start()
    errands.node.plan(line(0, 20j))
    ask(errands, 300)
    assert goal_metres(errands.node)[-1] == 300
    assert errands.node.messages[PROGRESS][-1].remaining_m == pytest.approx(600)


@pytest.mark.parametrize(
    "foreign",
    [line(0, 20j), line(0, 9000j), line(250, 300)],
    ids=["shorter", "longer", "to the same goal from elsewhere"],
)
def test_plans_for_somebody_else_leave_the_running_goal_alone(start, foreign):
    errands = start()
    ask(errands, 300)
    plan_each_second(errands, 10, line(0, 300), foreign)
    assert len(records(errands.node)) == 1
    assert {round(each.remaining_m) for each in errands.node.messages[PROGRESS]} == {600}


@pytest.mark.parametrize("driven", [0, 100])
@pytest.mark.parametrize("is_before_the_status", [False, True])
def test_a_foreign_plan_from_elsewhere_does_not_move_the_robot(start, driven, is_before_the_status):
    errands = start()
    node = errands.node
    ask(errands, driven)
    if driven:
        drive(errands, (driven, 0))
    node.status({"a": SUCCEEDED})
    news = [lambda: node.status({"b": EXECUTING}), lambda: node.plan(line(900j, 920j))]
    for send in news[::-1] if is_before_the_status else news:
        send()
    node.look()
    plan_each_second(errands, 1, line(driven, 300))
    last = node.messages[PROGRESS][-1]
    assert (last.home_m, last.remaining_m) == pytest.approx((driven, 600 - driven), abs=5)


@pytest.mark.parametrize(("plans", "seconds"), [(2, 0), (1, 4)])
def test_a_robot_that_was_carried_gets_an_answer_for_its_next_goal(start, plans, seconds):
    errands = start()
    node = errands.node
    errands.go((100, 0))
    node.status({"b": EXECUTING})
    plan_each_second(errands, plans, line(500j, 600j))
    plan_each_second(errands, seconds)
    assert goal_metres(node) == [100, 100] and node.messages[PROGRESS][-1].home_m >= 500


def test_one_long_plan_from_elsewhere_does_not_count_while_the_planner_rests(start):
    errands = start()
    ask(errands, 300)
    errands.node.plan(line(900j, 9000j))
    plan_each_second(errands, 10)
    assert errands.node.messages[PROGRESS][-1].remaining_m == pytest.approx(600)


def test_a_goal_that_moves_is_followed_once_its_old_plans_have_stopped(start):
    errands = start()
    ask(errands, 300)
    plan_each_second(errands, 5, line(0, 100j))
    assert errands.node.messages[PROGRESS][-1].remaining_m == pytest.approx(200)


def test_a_goal_that_ends_with_no_plan_gets_a_reason_and_grounds_nobody(start, tmp_path, cli):
    errands = start()
    node = errands.node
    node.status({"a": EXECUTING})
    node.status({"a": ABORTED})
    errands.wait(10)
    (answer,) = node.messages[EXPLANATION]
    assert (answer.mission_id, [*answer.causes]) == ("a", [Cause.BAD_PATH])
    assert "before any path came" in answer.reason
    assert node.at_end > 0 and node.at_home > 0
    node.restart()
    assert cli("audit", tmp_path)[0] == 0


def test_goals_that_were_over_before_the_node_started_are_passed_over(start):
    errands = start()
    errands.node.status({"a": SUCCEEDED, "b": ABORTED, "c": CANCELED})
    plan_each_second(errands, 2, line(0, 300))
    assert not (records(errands.node) or errands.node.messages[DEBRIEF])


# How a goal ends


@pytest.mark.parametrize("action", ["navigate_to_pose", "navigate_through_poses"])
@pytest.mark.parametrize(
    ("status", "metres", "ending"),
    [
        (SUCCEEDED, 300, Ending.ARRIVED),
        (CANCELED, 100, Ending.CANCELLED),
        (ABORTED, 100, Ending.CANCELLED),
    ],
)
def test_success_a_cancel_and_a_failure_end_the_mission(start, action, status, metres, ending):
    errands = start()
    node = errands.node
    node.status({"a": EXECUTING}, action)
    node.plan(line(0, 300))
    drive(errands, (metres, 0))
    node.status({"a": status}, action)
    (debrief,) = node.messages[DEBRIEF]
    assert (debrief.mission_id, debrief.ending) == ("a", ending)
    assert debrief.driven_m == pytest.approx(metres, abs=3)
    assert debrief.covered == pytest.approx(metres / 300, abs=0.02)
    node.messages[PROGRESS].clear()
    errands.wait(20)
    assert not node.messages[PROGRESS] and node.at_end > 0


@pytest.mark.parametrize(
    "statuses",
    [
        [{"a": EXECUTING, "b": ACCEPTED}, {"a": ABORTED, "b": EXECUTING}],
        [{"a": ABORTED}, {"a": ABORTED, "b": EXECUTING}],
        [{"a": ABORTED, "b": EXECUTING}],
    ],
    ids=["accepted first", "aborted first", "at once"],
)
@pytest.mark.parametrize("plan_at", [0, 1, 2])
def test_a_pre_empting_goal_ends_the_old_mission_and_is_the_next(start, statuses, plan_at):
    errands = start()
    node = errands.node
    ask(errands, 300)
    drive(errands, (100, 0))
    node.plan(line(100, 300))
    news = [partial(node.status, each) for each in statuses]
    news.insert(plan_at, partial(node.plan, line(100, 100 + 50j)))
    for send in news:
        send()
    errands.wait(10)
    assert [each.mission_id for each in node.messages[DEBRIEF]] == ["a"]
    assert [each.mission_id for each in node.messages[EXPLANATION]] == ["a", "b"]
    assert goal_metres(node) == [300, 50]
    assert node.at_end == node.messages[PROGRESS][-1].spare_charge > 0


def test_a_late_plan_of_a_pre_empted_goal_does_not_stand_for_the_new_one(start):
    errands = start()
    ask(errands, 20)
    errands.node.status({"a": EXECUTING, "b": ACCEPTED})
    errands.node.plan(line(0, 20))
    errands.node.status({"a": ABORTED, "b": EXECUTING})
    plan_each_second(errands, 1, line(0, 20_000j))
    assert errands.node.at_end == 0
    assert errands.node.messages[EXPLANATION][-1].verdict == Verdict.SHORT


def test_a_goal_of_the_other_action_is_not_ended_by_the_first_ones_old_statuses(start):
    errands = start()
    node = errands.node
    ask(errands, 50)
    drive(errands, (50, 0))
    node.status({"a": SUCCEEDED})
    node.status({"b": EXECUTING}, "navigate_through_poses")
    node.plan(line(50, 300))
    node.status({})
    errands.wait(10)
    assert node.messages[PROGRESS][-1].mission_id == "b" and len(node.messages[DEBRIEF]) == 1


@pytest.mark.parametrize("has_poses", [False, True])
def test_each_finished_goal_is_debriefed_as_whole_and_learnt_from(start, has_poses):
    errands = start(hills=1.0, has_poses=has_poses)
    assert all(errands.go(goal) for goal in [(300, 100), DOCK] * 2)
    messages = errands.node.messages
    assert [round(each.covered, 1) for each in messages[DEBRIEF]] == [1.0] * 4
    learnt = [each for each in messages[WEAR] if each.event == each.EVENT_OUTCOME]
    assert [each.mission_id for each in learnt] == [*errands.statuses]
    assert {each.lesson for each in learnt} == {learnt[0].LESSON_LEARNT}


def test_the_plans_of_a_robot_that_turns_on_its_goal_leave_the_mission_whole(start):
    errands = start()
    ask(errands, 300)
    drive(errands, (300, 0), (303, 0), (300, 0))
    plan_each_second(errands, 3, line(299.8, 300), line(300, 300))
    errands.node.status({"a": SUCCEEDED})
    (debrief,) = errands.node.messages[DEBRIEF]
    assert debrief.covered > 0.99
    assert debrief.planned_use == pytest.approx(records(errands.node)[0].legs[0].charge_used)


def test_a_goal_where_the_robot_stands_is_answered_with_the_way_home(start):
    errands = start()
    errands.go((200, 0))
    answer = ask(errands, errands.place)
    assert answer.verdict == Verdict.ENOUGH
    assert sum(leg.distance_m for leg in answer.legs) == pytest.approx(200, abs=3)


# New plans for the same goal


def test_a_replan_each_second_adds_no_record(start):
    errands = start(pace=1)
    assert errands.go((150, 0), detour=(0.5, (75, 40)))
    node = errands.node
    assert len(node.messages[PROGRESS]) > 100 and len(records(node)) == 1
    assert max(each.driven_m + each.remaining_m for each in node.messages[PROGRESS]) > 370


@pytest.mark.parametrize("pace", [1, 10])
def test_a_plan_that_is_only_the_rest_of_the_last_leaves_the_mission_as_it_was(start, pace):
    errands = start(pace=pace)
    errands.begin(errands.path_through((150, 0)))
    drive(errands, (140, 0))
    assert not errands.node.rover.responder.follower.state.mission.was_replanned


@pytest.mark.parametrize("driven", [0, 50])
def test_a_replan_is_recorded_once_when_it_changes_the_verdict(start, driven):
    errands = start(charge=0.4)
    node = errands.node
    ask(errands, 200)
    if driven:
        drive(errands, (driven, 0))
    blocked = np.r_[line(driven, driven + 5000j), line(200 + 5000j, 200)]
    plan_each_second(errands, 5, blocked)
    assert [each.verdict for each in records(node)] == [Verdict.ENOUGH, Verdict.SHORT]
    assert node.at_end == 0 and node.at_home > 0
    plan_each_second(errands, 5, line(driven, 200))
    assert [each.verdict for each in records(node)][2:] == [Verdict.ENOUGH]
    assert node.at_end > 0


def test_with_no_odometry_a_replan_is_answered_only_when_it_changes_the_verdict(street_model):
    node = DeskSide(street_model)
    node.rover.hear(0.4)
    node.rover.hear(MILD, "temperature")
    node.status({"a": EXECUTING})
    for path in [line(0, 200), line(10, 200), *[np.r_[line(10, 5000j), line(5000j, 200)]] * 2]:
        node.plan(path)
        node.look()
    node.rover.kill()
    assert [each.verdict for each in records(node)] == [Verdict.ENOUGH, Verdict.SHORT]


@pytest.mark.parametrize("seed", range(6))
def test_after_news_in_any_order_the_next_goal_is_followed_and_the_record_holds(
    start, state_dir, tmp_path, cli, seed
):
    errands, draw, statuses = start(node={"state_dir": state_dir}), random.Random(seed), {}
    node = errands.node

    def send_a_goal():
        statuses.update(dict.fromkeys(statuses, ABORTED) | {f"goal {len(statuses)}": EXECUTING})
        node.status(statuses)

    def end_the_goal():
        statuses.update(dict.fromkeys([*statuses][-1:], draw.choice([SUCCEEDED, CANCELED])))
        node.status(statuses)

    def plan():
        start = errands.place + draw.choice([0, 0, 0, 50j])
        node.plan(np.array([start, start + draw.choice([0, 0.1, 30, 300j, 1e8])]))

    def restart():
        node.restart(is_killed=draw.random() < 0.5)
        node.status(statuses)

    def move():
        drive(errands, (errands.place.real + 15, 0))

    for act in draw.choices(
        [send_a_goal, end_the_goal, plan, restart, move], [3, 2, 6, 1, 3], k=40
    ):
        act()
    end_the_goal()
    errands.wait(10)
    send_a_goal()
    plan_each_second(errands, 6, line(errands.place, errands.place + 40))
    assert node.messages[PROGRESS][-1].mission_id == [*statuses][-1] and node.at_end > 0
    node.restart()
    status, printed, _ = cli("audit", tmp_path)
    assert status == 0, printed


# Restarts


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_restarted_node_goes_on_with_the_running_goal(start, state_dir, is_killed):
    errands = start(node={"state_dir": state_dir})
    node, goal = errands.node, errands.begin(errands.path_through((400, 0)))
    drive(errands, (200, 0))
    node.restart(is_killed)
    node.status(errands.statuses)  # it is latched
    drive(errands, (390, 0))
    assert node.messages[PROGRESS][-1].home_m == pytest.approx(390, rel=0.1)
    drive(errands, (400, 0))
    errands.finish(SUCCEEDED)
    (debrief,) = node.messages[DEBRIEF]
    assert (debrief.mission_id, debrief.ending) == (goal, Ending.ARRIVED)
    assert debrief.driven_m == pytest.approx(400, rel=0.05) and goal_metres(node) == [400]


@pytest.mark.parametrize(
    ("status", "ending"), [(SUCCEEDED, Ending.ARRIVED), (ABORTED, Ending.CANCELLED)]
)
def test_a_goal_that_ended_while_the_node_was_down_is_debriefed(start, state_dir, status, ending):
    errands = start(node={"state_dir": state_dir})
    node = errands.node
    ask(errands, 300)
    drive(errands, (200, 0))
    node.restart()
    node.status({"a": status})
    assert [(each.mission_id, each.ending) for each in node.messages[DEBRIEF]] == [("a", ending)]


def test_a_goal_that_nav2_has_forgotten_while_the_node_was_down_does_not_linger(start, state_dir):
    errands = start(charge=0.4, node={"state_dir": state_dir})
    node, goal = errands.node, errands.begin(errands.path_through((5000, 0)))
    drive(errands, (100, 0))
    node.restart()
    errands.statuses = {}
    errands.begin(errands.path_through((150, 0)))
    errands.wait(20)
    assert [each.mission_id for each in node.messages[DEBRIEF]] == [goal]
    assert node.at_end > 0


def test_a_node_that_starts_in_the_middle_of_a_goal_answers_for_the_rest(start):
    errands = start()
    node = errands.node
    errands.begin(errands.path_through((400, 0)))
    drive(errands, (200, 0))
    node.restart()
    node.status(errands.statuses)
    errands.wait(20)
    assert goal_metres(node) == [400, 200] and node.at_end > 0


# The way home


def test_the_drive_to_the_dock_is_not_refused_for_lack_of_a_way_back(start):
    errands = start()
    errands.go((700, 0))
    home = ask(errands, 0, "home")
    assert home.legs[-1].distance_m < 1

    pack = errands.robot.pack
    pack.charge = pack.counted = home.charge - errands.node.at_end + 0.03
    errands.wait(120)
    assert ask(errands, 1400, "onward").verdict != Verdict.ENOUGH
    assert ask(errands, 0, "home again").verdict == Verdict.ENOUGH


@pytest.mark.parametrize("is_replanned", [False, True])
def test_a_robot_that_drives_80_m_on_a_plan_of_50_m_goes_on(start, is_replanned):
    errands = start(charge=0.94, pace=1)
    if is_replanned:
        errands.begin(errands.path_through((50, 0)))
    else:
        ask(errands, 50)
    seen = errands.node.rover.batteries_at_home
    seen.clear()
    drive(errands, (10, 0), (10, 15), (40, 15), (40, 0), (50, 0))
    assert errands.node.messages[PROGRESS][-1].driven_m == pytest.approx(80, abs=5)
    assert min(seen) > 0.5


def test_a_path_with_just_the_charge_for_one_way_gets_no_go(start):
    answer = ask(start(charge=0.5), 2400)
    assert answer.legs[0].minutes < answer.safe_minutes and answer.verdict != Verdict.ENOUGH


# Features that Nav2 does not give


def test_a_feature_comes_from_its_sensor_before_its_assumed_value(start):
    errands = start(node={"assumed": {"temperature": -5, "load": 2}})
    leg = ask(errands, 300).legs[0]
    assert (value_of(leg, "temperature"), value_of(leg, "load")) == (18, 2)
    errands.node.rover.seconds += 60  # so that the sensor's reading is stale
    assert value_of(ask(errands, 300, "b").legs[0], "temperature") == -5


def test_a_feature_that_nobody_gives_takes_its_hardest_value(start):
    assert value_of(ask(start(), 300).legs[0], "load") == DATASHEET["max-load"]


@pytest.mark.parametrize(("assumed", "word"), [({}, "gravel"), ({"terrain": "road"}, "road")])
def test_a_category_is_the_assumed_one_or_else_the_hardest(start, assumed, word):
    explainer = Explainer.from_yaml(ROOT / "config/delivery_robot_terrain.yaml")
    answer = ask(start(explainer=explainer, node={"assumed": assumed}), 300)
    assert answer.verdict == Verdict.ENOUGH and word in answer.words


@pytest.mark.parametrize("assumed", [{}, {"speed": 0.5}])
def test_the_speed_is_the_assumed_one_or_else_the_robots_usual_one(start, assumed):
    errands = start(node={"assumed": assumed})
    errands.robot.cruise = 0.9
    errands.go((200, 0))
    speed = value_of(ask(errands, 300).legs[0], "speed")
    assert speed == pytest.approx(assumed.get("speed", 0.85), abs=0.07)


@pytest.mark.parametrize("has_poses", [False, True])
def test_a_flat_path_gets_the_climbs_that_the_robot_has_met_there(start, has_poses):
    errands = start(hills=1.0, has_poses=has_poses)
    town = errands.robot.town
    assert errands.go((240, 0)) and errands.go(DOCK)
    out, home = ask(errands, 240).legs
    rise = town.height(240, 0) - town.height(0, 0)
    for leg, expected in (out, rise), (home, -rise):
        assert np.dot(leg.stretch_m, leg.stretch_slopes) / 100 == pytest.approx(expected, rel=0.1)


def test_new_ground_gets_hills_like_those_that_the_robot_has_met(start):
    steepest = {}
    for hills in (0.0, 0.5, 1.0):
        errands = start(hills=hills)
        assert errands.go((240, 0)) and errands.go(DOCK)
        steepest[hills] = max(ask(errands, -300j).legs[0].stretch_slopes, default=0.0)
    town = errands.robot.town
    slopes = 100 * np.diff([town.height(x, 0) for x in range(241)])
    assert slopes.mean() * 0.95 < steepest[1.0] < slopes.max()
    assert (steepest[0.0], steepest[0.5]) == pytest.approx((0, steepest[1.0] / 2), abs=0.2)


def test_an_assumed_slope_holds_in_place_of_the_hills(start):
    errands = start(hills=1.0, node={"assumed": {"slope": 1.5}})
    assert errands.go((240, 0)) and errands.go(DOCK)
    assert value_of(ask(errands, 240).legs[0], "slope") == pytest.approx(1.5)


@pytest.mark.parametrize("is_fitted", [False, True])
def test_a_robot_with_no_temperature_sensor_is_not_grounded(
    start, street_model, tmp_path, is_fitted
):
    explainer = fitted(Robot(), tmp_path, [MILD], seed=0)[0] if is_fitted else street_model
    errands = start(explainer=explainer)
    node = errands.node
    node.rover.responder.decider.sensors.clear()
    for goal in (400, 0), DOCK, (400, 0):
        assert errands.go(goal, until=lambda _: not node.at_home)
    errands.wait(20)
    assert [each.verdict for each in records(node)] == [Verdict.ENOUGH] * 3
    assert value_of(records(node)[0].legs[0], "temperature") < MILD and node.at_home > 0
