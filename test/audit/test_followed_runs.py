"""Whatever happens to a followed mission, its honest records pass."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from rig.deliveries import random_delivery
from rig.followed_runs import LEGS, MILD, ROBOT, WEAK, deliver, recharge, samples, working_day
from rig.following import Rover
from rig.model_files import MISSION_9, example_with, write_terrain_model
from rig.synthetic_bags import encode, records_in, write_stock_mcap
from shap_explainer import Explainer, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.remarks import CHANGE, DEBRIEFING, WARNING
from shap_explainer.codes import Ending, OutcomeStatus, Status
from shap_explainer.formats.definitions import DEBRIEF, PROGRESS, REQUEST


@pytest.fixture
def assert_passes(tmp_path, tmp_path_factory, trusting):
    """The node's bags, a stock recorder's with all progress, and both."""

    def check(*rovers):
        for each in rovers:
            each.responder.close()
        heard = [message for each in rovers for message in each.published]
        stock = write_stock_mcap(tmp_path_factory.mktemp("stock") / "a.mcap", heard)
        recorded = [each for robot in rovers for each in robot.progress if each.number]
        due = Counter(WARNING if p.verdict == p.earlier_verdict else CHANGE for p in recorded)
        due[DEBRIEFING] = sum(len(each.debriefs) for each in rovers)
        assert due.total()
        for paths, trust in (([stock], None), ([tmp_path], None), ([stock, tmp_path], trusting())):
            findings = audit(paths, (), trust)
            assert findings.problems == [] and findings.passed
            assert findings.followed.found == findings.followed.verified == due
        return findings

    return check


def endings(*rovers):
    return [Ending(each.ending) for robot in rovers for each in robot.debriefs]


@pytest.mark.parametrize("file_bytes", [10**6, 5000])
def test_a_day_with_a_stranding_passes(rover, assert_passes, file_bytes):
    working_day(robot := rover(file_bytes=file_bytes, tilt=0.5))
    assert endings(robot) == [Ending.ARRIVED, Ending.STRANDED, Ending.ARRIVED]
    findings = assert_passes(robot)
    assert findings.explanations == 3
    assert [each.mission_id for each in findings.followed.stranded_missions] == ["stranded"]


def test_each_file_of_a_run_passes_alone(rover, tmp_path):
    working_day(rover(file_bytes=5000))
    alone = [audit([file]) for file in tmp_path.rglob("*.mcap")]
    assert sum(each.followed.verified[DEBRIEFING] for each in alone) == 3 < len(alone)
    assert [problem for each in alone for problem in each.problems] == []


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_mission_that_goes_on_after_a_restart_passes(rover, assert_passes, is_killed):
    first, drive = rover(charge=0.8), samples(WEAK, 0.8)
    first.plan(MILD, LEGS)
    first.play(drive, slice(100))
    first.settle()
    first.kill() if is_killed else first.responder.close()
    second = rover(charge=first.charge)
    second.play(drive, slice(100, None))
    second.stand(70)
    assert second.debriefs[0].answer_run_id != second.debriefs[0].run_id
    assert_passes(first, second)


def test_replans_and_answers_at_a_higher_drain_pass(rover, assert_passes):
    robot, drive = rover(charge=1.0), samples(WEAK, 1.0)
    robot.plan(MILD, LEGS)
    robot.play(drive, slice(175))
    again = robot.plan({"temperature": 15.0}, LEGS[1:])
    robot.play(drive, slice(175, 200))
    later = robot.plan(MILD | {"load": 1, "speed": 1.2, "slope": 0}, (), "next", distance_m=100)
    for _ in range(17):
        robot.step(5.0, 1.2)
    robot.stand(70)
    assert again.drain > 1.2 and later.drain > 1.2 and "temperature" in robot.debriefs[0].names
    assert robot.debriefs[1].health == later.health
    assert_passes(robot)


@pytest.mark.parametrize("can_follow", [True, False])
def test_a_new_model_in_mid_mission_passes(rover, assert_passes, tmp_path_factory, can_follow):
    folder, robot, drive = tmp_path_factory.mktemp("new"), rover(), samples(ROBOT, 0.9)
    path = (
        replace(ROBOT, mass=120).write_model(folder) if can_follow else write_terrain_model(folder)
    )
    robot.plan(MILD, LEGS)
    robot.play(drive, slice(100))
    robot.responder.use(robot.decider(Explainer.from_yaml(path)))
    robot.play(drive, slice(100, None))
    robot.stand(70)
    assert endings(robot) == [Ending.ARRIVED if can_follow else Ending.NEW_MODEL]
    assert_passes(robot)


def test_the_fleets_outcomes_beside_the_nodes_own_pass(rover, assert_passes):
    robot = rover()
    deliver(robot, "")
    deliver(robot, "learnt")
    assert robot.tell("learnt", 27, 0.55).lesson == OutcomeStatus.FOLLOWED
    recharge(robot, 0.9)
    robot.plan(MILD, LEGS, "cut short")
    robot.play(samples(ROBOT, 0.9), slice(60))
    robot.tell("cut short", 27, 0.55)
    assert [each.lesson for each in robot.outcomes[-2:]] == [OutcomeStatus.AMBIGUOUS, 0]
    assert_passes(robot)


def test_a_battery_that_nobody_can_read_passes(rover, assert_passes):
    robot = rover(charge=math.nan)
    robot.hear(math.nan)
    robot.responder.answer(robot.request(0, 600, 1.0, load=1.0, speed=1.2))
    for _ in range(100):
        robot.step(5.0, 1.2)
    robot.stand(70)
    (change,) = (each for each in robot.progress if each.number)
    assert change.verdict == Verdict.UNKNOWN and math.isnan(change.rest[0].charge)
    assert math.isnan(robot.debriefs[0].actual_use)
    assert_passes(robot)


@pytest.mark.parametrize(
    ("formula", "changes", "planned"),
    [
        ("160 - ", {"load": 80.0}, math.inf),  # no minutes
        ("160 - ", {"slope": -3.0}, None),  # a descent, which only a route takes as flat
        (
            "160 + sqrt(abs(speed - 1.234) - 0.0001) - ",
            {},
            None,
        ),  # undefined at the speed that is driven
    ],
)
def test_a_mission_beyond_the_model_passes(
    rover, assert_passes, tmp_path_factory, formula, changes, planned
):
    path = example_with(tmp_path_factory.mktemp("m"), "160 - ", formula)
    robot = rover(Explainer.from_yaml(path))
    answer = robot.plan(MISSION_9 | changes, distance_m=600)
    for step in range(100):
        robot.step(5.0, 1.234, round(0.9 - step / 1000, 2))
    robot.stand(70)
    assert np.isnan(robot.debriefs[0].shares).any() == ("slope" not in changes)
    assert (answer.status == Status.OUT_OF_RANGE) == bool(changes)
    assert planned in (None, robot.debriefs[0].planned_use)
    assert_passes(robot)


def test_a_rest_that_a_new_model_rejects_passes(rover, assert_passes, tmp_path_factory):
    old, new = (
        Explainer.from_yaml(example_with(tmp_path_factory.mktemp("m"), "160 - ", formula))
        for formula in ("160 - ", "160 + sqrt(42 - temperature) - ")
    )
    robot = rover(old)
    robot.plan(MISSION_9 | {"temperature": 43.0}, distance_m=9000)
    for step in range(20):
        if step == 10:
            robot.responder.use(robot.decider(new))
        robot.step(5.0, 1.2, round(0.9 - step / 1000, 2))
    robot.tell("job", 2, 0.02)
    assert [each.rest[0].status for each in robot.progress if each.number] == [Status.REJECTED]
    assert_passes(robot)


@pytest.mark.parametrize("seed", range(3))
def test_random_days_pass(rover, assert_passes, tmp_path_factory, seed):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("model")
    planning = [{}, {"idle_minutes": None}, {"reserve": 0.1}][seed % 3]
    robot = rover(
        Explainer.from_yaml(ROBOT.write_model(folder, 3, **planning)), tilt=[None, 1.0][seed % 2]
    )
    for number in range(14):
        delivery, charge = random_delivery(random, (200, 900)), round(random.uniform(0.4, 1), 2)
        real = replace(ROBOT, health=random.uniform(0.7, 1.1), headwind=random.uniform(0, 3))
        drive = real.drive(delivery.route, delivery.temperature, charge, 5.0)
        recharge(robot, charge)
        row, minutes = delivery.as_one_row()
        asked = (delivery.mission, delivery.legs) if number % 3 else (row, ())
        robot.plan(*asked, f"m{number % 5}", minutes * (not number % 3))
        cut = random.integers(len(drive.time))
        robot.play(drive, slice(cut))
        robot.play(drive, slice(cut, cut + 12), is_heard=random.random() < 0.7)
        robot.play(drive, slice(cut + 12, None))
        robot.stand(random.choice([5, 70]))
        if random.random() < 0.3:
            robot.tell(f"m{number % 5}", drive.time[-1] / 60, charge - drive.gauge[-1])
    assert any(each.plan_margin > 0 for each in robot.outcomes[:-1])
    assert len({each.verdict for each in robot.progress if each.number}) > 1
    assert_passes(robot)


def test_categories_pass(rover, assert_passes, tmp_path_factory):
    robot = rover(Explainer.from_yaml(write_terrain_model(tmp_path_factory.mktemp("m"))))
    mission = {"load": 5.0, "speed": 1.0}
    robot.plan(mission, [{"required_minutes": 40, "terrain": word} for word in ("road", "grass")])
    for step in range(240):
        if step == 100:
            robot.plan(mission, [{"required_minutes": 46, "terrain": "gravel"}])
        robot.step(20.0, 1.0, round(0.9 - step / 280, 2))
    robot.stand(70)
    assert "terrain" in robot.debriefs[0].names
    assert_passes(robot)


def test_a_recorder_that_starts_late_has_debriefs_without_the_changes_between(
    rover, tmp_path, tmp_path_factory
):
    working_day(robot := rover())
    heard = [encode(each) for each in robot.published if each.__msgtype__ != PROGRESS]
    findings = audit([write_stock_mcap(tmp_path_factory.mktemp("late") / "a.mcap", heard)])
    assert findings.passed and "may have started after it" in findings.notes[0].text


def test_cards_and_wear_messages_may_be_in_another_file(rover, tmp_path, tmp_path_factory):
    working_day(robot := rover())
    folder, records = tmp_path_factory.mktemp("apart"), [*map(encode, robot.published)]
    write_stock_mcap(folder / "a.mcap", [r for r in records if r[0] in (PROGRESS, DEBRIEF)])
    alone = audit([folder])
    assert not alone.followed.verified and "no sound card" in alone.problems[0].text
    write_stock_mcap(folder / "b.mcap", [r for r in records if r[0] not in (PROGRESS, DEBRIEF)])
    findings = audit([folder])
    due = sum(kind in (PROGRESS, DEBRIEF) for kind, _ in records_in(tmp_path))
    assert findings.passed and findings.followed.verified.total() == due


def test_no_record_ends_in_so_many_zeros_that_it_looks_like_a_blank_tail(simulated, tmp_path):
    working_day(Rover(simulated, tmp_path, 0.9, 20.0))
    records = [(kind, data) for kind, data in records_in(tmp_path) if kind != REQUEST]
    assert {kind for kind, data in records if data.endswith(bytes(32))} == set() and records
