"""What a real fleet does to the learner must never make a battery look better than it is."""

import errno
import os

import numpy as np
import pytest

from rig.model_files import example_with, write_terrain_model
from shap_explainer import Cause, Explainer, ExplainerError, Verdict, limits
from shap_explainer.audit.auditor import audit
from shap_explainer.codes import OutcomeStatus
from shap_explainer.robot.diagnostics import Level

HEAVY, EASY = {"load": 10.0, "slope": 10.0}, {"load": 0.0, "slope": 0.0}  # 37.5 and 107.5 minutes


@pytest.fixture
def start(desk, state_dir, tmp_path):
    """Starts the robot again on the same state. In the end, all its runs must pass one audit."""
    running = []

    def again(*changes, **options):
        if running:
            running.pop().responder.close()
        explainer = Explainer.from_yaml(example_with(state_dir, *changes))
        running.append(desk(explainer, state_dir=state_dir, **options))
        return running[0]

    yield again
    running.pop().responder.close()
    assert audit([tmp_path]).problems == []


def driven(robot, level, missions=15, noise=0.0):
    for ratio in np.random.default_rng(1).normal(level, noise * level, missions).tolist():
        robot.drive(ratio)
    return robot


def health(robot):
    return robot.ask(charge=1.0, mission_id="").health


def set_clock(robot, minutes):
    robot.now = lambda: (1_800_000_000 + round(60 * minutes), 0)


@pytest.mark.parametrize("share", [0.004, 0.02, 0.05, 0.5])
def test_a_weak_pack_gets_no_go_once_half_of_it_has_been_used(start, share):
    robot, gauge = start(), np.floor(99.5 - 100 * share * np.arange(round(0.5 / share) + 1)) / 100
    for number, fall in enumerate(-np.diff(gauge)):
        answer = robot.ask(0.1, charge=1.0, mission_id=str(number))
        assert robot.tell(str(number), 0.6 * answer.predicted_minutes * share, fall).lesson == 0
    assert robot.ask(55, charge=1.0).verdict != Verdict.ENOUGH
    assert robot.ask(55, charge=1.0).safe_minutes < 0.6 * 65.595


@pytest.mark.parametrize("has_clock", [False, True])
def test_asking_again_on_the_way_leaves_a_sound_pack_sound(start, has_clock):
    robot = start()
    for number in range(6):
        for minute, mission, charge in ((0, HEAVY, 1.0), (12, EASY, 0.68)):
            set_clock(robot, has_clock * (100 * number + minute))
            robot.ask(12, charge=charge, mission_id=f"job {number}", **mission)
        set_clock(robot, has_clock * (100 * number + 24))
        for status in (OutcomeStatus.AMBIGUOUS, OutcomeStatus.REPEATED):
            assert robot.tell(f"job {number}", 24, 12 / 37.52 + 12 / 107.52).lesson == status
    assert health(robot) == 1


def test_a_planner_that_always_asks_again_still_finds_a_weak_pack(start):
    robot = start()
    for number in range(3):
        robot.ask(10, charge=1.0, mission_id=str(number))
        robot.ask(10, charge=0.7, mission_id=str(number), load=6.0)
        robot.tell(str(number), 0.6 * 70 * 0.5, 0.5)
    assert health(robot) < 0.65


def test_following_advice_under_the_same_id_is_learnt_from(start):
    robot = start()
    assert robot.ask(60, charge=0.8).verdict == Verdict.SHORT
    go = robot.ask(60, charge=0.8, load=4.7)
    record = robot.tell("9", 0.5 * go.predicted_minutes, 0.5)
    assert (record.lesson, record.answer_sequence, record.health) == (0, go.sequence, 1)


def test_the_clock_tells_that_only_the_last_of_many_asks_was_driven(start):
    robot = start()
    for second in range(40):
        set_clock(robot, second / 60)
        answer = robot.ask(10, charge=1.0, load=second / 4)
    set_clock(robot, 31)
    assert robot.tell("9", 30, 30 / answer.predicted_minutes).lesson == OutcomeStatus.LEARNT


@pytest.mark.parametrize("has_clock", [False, True])
def test_an_id_that_is_used_again_before_its_outcome_keeps_a_weak_pack_weak(start, has_clock):
    robot = driven(start(), 0.6, 3)
    missions = [{"load": 10.0 * n / 9, "slope": 10.0 * n / 9} for n in range(10)]
    under_way = robot.ask(5, charge=1.0, **missions[0])
    for number, mission in enumerate(missions[1:], 1):
        set_clock(robot, has_clock * 60 * number)
        done, under_way = under_way, robot.ask(5, charge=1.0, **mission)
        robot.tell("9", 0.6 * 0.5 * done.predicted_minutes, 0.5)
    assert health(robot) == pytest.approx(0.6)


def test_a_rejected_request_leaves_the_open_mission_of_its_id_alone(start):
    robot = start()
    first = robot.ask(10, charge=1.0)
    robot.ask(10, load=float("nan"))
    record = robot.tell("9", 31, 0.5)
    assert (record.lesson, record.answer_sequence) == (OutcomeStatus.LEARNT, first.sequence)


@pytest.mark.parametrize(("charged_at", "status"), [(5, "LEARNT"), (20, "CHARGED")])
def test_a_top_up_on_the_way_does_not_flatter_the_pack(start, charged_at, status):
    robot = driven(start(), 0.6, 3)
    for number in range(4):
        set_clock(robot, 100 * number)
        robot.hear(0.5)
        robot.ask(5, mission_id="job")
        set_clock(robot, 100 * number + charged_at)
        robot.hear(0.7)
        robot.settle()
        set_clock(robot, 100 * number + 30)
        used = 0.5 if status == "LEARNT" else 0.3
        assert robot.tell("job", 0.6 * 65.595 * 0.5, used).lesson == OutcomeStatus[status]
    assert health(robot) == pytest.approx(0.6)


@pytest.mark.parametrize("is_restarted", [False, True])
def test_late_outcomes_of_the_old_pack_leave_the_new_one_alone(start, is_restarted):
    robot = driven(start(), 0.6, 3)
    for name in "ab":
        robot.ask(5, charge=1.0, mission_id=name)
    robot.responder.reset_wear()
    robot = start() if is_restarted else robot
    assert {robot.tell(name, 19.7, 0.5).lesson for name in "ab"} == {OutcomeStatus.OTHER_PACK}
    assert health(robot) == 1


def fitted(robot, serial, **fields):
    robot.seconds += 60  # the last pack has long fallen silent
    robot.hear(1.0, serial_number=serial, **fields)
    return robot


def test_each_pack_has_its_own_wear_through_restarts_and_new_models(start):
    robot, levels = start(), {"A": 1.0, "B": 0.8, "C": 0.6}
    for serial, level in levels.items():
        driven(fitted(robot, serial), level, 4)
    for changes in ((), ("160", "150"), ()):
        robot = start(*changes)
        for serial, level in levels.items():
            available = fitted(robot, serial).ask(charge=1.0).available_minutes
            assert available == pytest.approx(min(level * 65.595, 55.595 if changes else 99))


def test_a_pack_keeps_its_wear_when_the_driver_starts_to_name_it(start):
    assert health(fitted(driven(start(), 0.6, 3), "A")) == pytest.approx(0.6)


def test_few_packs_are_kept_and_one_that_was_forgotten_is_in_doubt(start, monkeypatch, state_dir):
    monkeypatch.setattr(limits, "REMEMBERED_PACKS", 3)
    robot = start()
    for serial in "ABCDEF":
        driven(fitted(robot, serial), 0.6, 2)
    assert (state_dir / "r1/wear.json").read_text().count('"outcomes"') in (3, 4)
    assert list(fitted(robot, "A").ask(5).causes) == [Cause.WEAR_LOST]


def test_the_reported_capacity_is_the_health_until_outcomes_say_otherwise(start):
    robot = fitted(start(), "", capacity=8.0, design_capacity=20.0)
    assert health(robot) == pytest.approx(0.4)
    assert health(driven(robot, 0.7, 3)) == pytest.approx(0.7)
    assert health(fitted(robot, "", capacity=9.0, design_capacity=20.0)) == pytest.approx(0.7)
    assert health(fitted(robot, "", capacity=6.0, design_capacity=20.0)) == pytest.approx(0.3)


def test_a_launch_with_no_model_leaves_all_that_was_learnt(start, desk, state_dir):
    robot = driven(start("160", "170"), 0.8, 60, noise=0.12)
    before = robot.ask(charge=1.0, mission_id="open")
    robot.responder.close()
    example = desk(state_dir=state_dir, is_chosen=False)
    driven(example, 0.5, 3).responder.close()
    robot = start("160", "170")
    after = robot.ask(charge=1.0)
    assert (after.health, after.margin_minutes) == (before.health, before.margin_minutes)
    assert before.margin_minutes > 9 and robot.tell("open", 30, 0.5).lesson == 0


def test_a_model_that_is_chosen_at_run_time_takes_up_what_was_learnt(
    start, desk, state_dir, example
):
    driven(start(), 0.7, 3).responder.close()
    robot = driven(desk(state_dir=state_dir, is_chosen=False), 0.9, 3)
    robot.responder.use(robot.decider(example))
    assert health(robot) == pytest.approx(0.7)
    robot.responder.close()


def test_a_wide_margin_outlasts_a_small_change_to_the_model(start):
    before = driven(start(), 0.9, 60, noise=0.15).ask().margin_minutes
    robot = start("160", "160.01")
    assert robot.ask().margin_minutes == pytest.approx(before, rel=1e-3) and before > 12
    assert driven(robot, 0.9, 150).ask().margin_minutes < 5


def test_a_margin_that_the_operator_raises_holds_as_a_new_models_does(start):
    assert driven(start(), 0.9).ask().margin_minutes < 5
    for _ in range(2):
        robot = start("margin_minutes: 5", "margin_minutes: 30")
        assert robot.ask().margin_minutes == 30
    assert driven(robot, 0.9, 9).ask().margin_minutes == 30
    assert driven(robot, 0.9, 1).ask().margin_minutes < 5


def test_a_rollback_through_a_model_that_cannot_be_compared_is_never_too_hopeful(start):
    driven(start(), 0.6)
    assert health(start("formula: 160", "formula: 133.762")) == pytest.approx(1)
    assert list(start("max: 10", "max: 8").ask(5, charge=1.0, load=1.0).causes) == [Cause.WEAR_LOST]
    assert health(start()) == pytest.approx(0.6)


def test_a_deleted_state_file_is_a_doubt(start, state_dir):
    driven(start(), 0.6, 3).responder.close()
    (state_dir / "r1/wear.json").unlink()
    for _ in range(2):
        robot = start()
        assert list(robot.ask(5, charge=1.0).causes) == [Cause.WEAR_LOST]
    assert list(fitted(robot, "A").ask(5).causes) == [Cause.WEAR_LOST]


@pytest.mark.parametrize("earlier", [0, 3])
def test_what_a_full_disk_did_not_take_is_a_doubt_after_a_restart(start, monkeypatch, earlier):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    robot = driven(start(), 0.95, earlier)
    with monkeypatch.context() as patch:
        patch.setattr("shap_explainer.robot.state._line", full)
        driven(robot, 0.6, 3).responder.close()
    robot = start()
    assert list(robot.ask(5, charge=1.0).causes) == [Cause.WEAR_LOST]
    assert "could not save" in robot.report("wear").message
    driven(robot, 0.6, 2)
    assert list(start().ask(5, charge=1.0).causes) == []


def test_categories_cannot_change_their_codes(desk, state_dir, tmp_path_factory):
    def model(*words):
        folder, formula = tmp_path_factory.mktemp("model"), {"formula": "99 - load"}
        return Explainer.from_yaml(write_terrain_model(folder, formula, [*words]))

    robot = desk(model("road", "gravel", "grass"), state_dir=state_dir)
    robot.responder.check_model(model("Road", "gravel", "grass", "mud"))
    reordered, fix = (
        model("gravel", "road", "grass"),
        r"start the list with \[road, gravel, grass\]",
    )
    with pytest.raises(ExplainerError, match=fix):
        robot.responder.check_model(reordered)
    robot.responder.close()
    with pytest.raises(ExplainerError, match=fix):
        desk(reordered, state_dir=state_dir)
    (state_dir / "r1/categories.json").unlink()
    assert desk(reordered, state_dir=state_dir).ask(terrain=0.0).words.count("gravel") == 1


@pytest.mark.parametrize("share", [0.02, 0.5])
def test_the_diagnostic_warns_as_soon_as_missions_often_fall_short(start, share):
    robot = start("margin_minutes: 5", "margin_minutes: 0")
    for _ in range(round(max(0.6 / share, 3))):
        robot.drive(0.92, 0.1, share)
    report = robot.report("wear")
    assert report.level is Level.WARN and "of missions fall short" in report.message
