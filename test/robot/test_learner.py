import json
import math
import os
import shutil
import zlib

import pytest

from rig.model_files import example_with, write_model
from shap_explainer import Cause, Explainer, ExplainerError, Verdict, limits
from shap_explainer.audit.auditor import audit
from shap_explainer.codes import Event, OutcomeStatus
from shap_explainer.robot.diagnostics import Level


@pytest.fixture
def start(desk, state_dir):
    """Starts the robot again on the same state, after closing the last one."""
    running = []

    def again(*explainer, **options):
        if running:
            running.pop().responder.close()
        running.append(desk(*explainer, state_dir=state_dir, **options))
        return running[0]

    return again


def worn(robot, level=0.7, missions=3):
    for _ in range(missions):
        robot.drive(level)
    return robot


def test_wear_is_its_own_step_and_leaves_the_contributions_alone(start):
    robot = start()
    new = robot.ask(60, charge=1)
    answer = worn(robot, 0.9).ask(60, charge=1)
    assert (new.verdict, answer.verdict) == (Verdict.ENOUGH, Verdict.SHORT)
    assert (answer.battery[0].name, round(answer.battery[0].minutes, 1)) == ("health", -6.6)
    assert (answer.contributions, answer.margin_minutes) == (new.contributions, 5)
    assert worn(robot, 0.9, 20).ask().margin_minutes < 5


BAD = [
    (("other", 30, 0.5), OutcomeStatus.UNKNOWN_ID),
    (("", 30, 0.5), OutcomeStatus.UNKNOWN_ID),
    (("x" * 10**6, 30, 0.5), OutcomeStatus.UNKNOWN_ID),
    (("done", 30, 0.5), OutcomeStatus.REPEATED),
    (("9", math.nan, 0.5), OutcomeStatus.BAD_MINUTES),
    (("9", -3, 0.5), OutcomeStatus.BAD_MINUTES),
    (("9", 30, math.nan), OutcomeStatus.BAD_CHARGE),
    (("9", 30, -0.1), OutcomeStatus.BAD_CHARGE),
    (("9", 30, 0), OutcomeStatus.BAD_CHARGE),
    (("9", 30, 50), OutcomeStatus.BAD_CHARGE),
    (("9", 1800, 0.5), OutcomeStatus.IMPLAUSIBLE),
    (("9", 30, 5e-324), OutcomeStatus.IMPLAUSIBLE),
    (("rejected", 30, 0.5), OutcomeStatus.REJECTED),
    (("heavy", 10, 0.5), OutcomeStatus.OUT_OF_RANGE),
]


@pytest.mark.parametrize(("outcome", "lesson"), BAD, ids=range(len(BAD)))
def test_a_bad_outcome_is_counted_and_recorded_but_not_learnt_from(
    start, tmp_path, outcome, lesson
):
    robot = start()
    for mission_id, load in {
        "9": 8.1,
        "": 8.1,
        "done": 8.1,
        "rejected": math.nan,
        "heavy": 11,
    }.items():
        robot.ask(mission_id=mission_id, load=load)
    before = robot.tell("done", 31, 0.5)
    record = robot.tell(*outcome)
    assert (record.lesson, record.level, record.outcomes) == (lesson, before.level, 1)
    report = robot.report("wear")
    assert report.level is Level.WARN and report.values[f"not learnt/{lesson.words}"] == 1
    assert robot.tell("9", 31, 0.5).lesson == OutcomeStatus.LEARNT
    findings = audit([tmp_path])
    assert findings.passed and findings.wear["r1"].statuses == {"learnt": 2, lesson.words: 1}


def test_an_outcome_goes_with_the_latest_answer_and_never_a_what_if(start):
    robot = start()
    robot.ask(load=1)
    latest = robot.ask(load=2)
    robot.responder.what_if(robot.request(load=3))
    assert robot.tell("9", 45, 0.5).answer_sequence == latest.sequence


def test_open_missions_and_wear_outlive_a_restart(start, tmp_path):
    robot = worn(start())
    for number in range(1000):
        robot.ask(mission_id=f"open {number}")
    robot.tell("open 5", 23, 0.5)
    health = robot.ask().health
    robot = start()
    assert robot.ask().health == health < 0.71
    lessons = [robot.tell(f"open {number}", 23, 0.5).lesson for number in (0, 5, 999)]
    assert lessons == [OutcomeStatus.LEARNT, OutcomeStatus.REPEATED, OutcomeStatus.LEARNT]
    assert audit([tmp_path]).passed


def test_memory_and_the_journal_are_bounded_and_a_repeated_id_crowds_out_no_other(
    start, state_dir, monkeypatch
):
    monkeypatch.setattr(limits, "OPEN_MISSIONS", 10)
    robot = start()
    for number in [*range(30), *[29] * 200]:
        robot.ask(mission_id=str(number))
    assert len((state_dir / "r1/missions.jsonl").read_text().splitlines()) <= 41
    robot = start()
    assert [robot.tell(n, 30, 0.5).lesson for n in ("19", "20")] == [
        OutcomeStatus.UNKNOWN_ID,
        OutcomeStatus.LEARNT,
    ]


def test_a_power_cut_at_any_sync_leaves_the_old_state_or_the_new(
    start, desk, state_dir, tmp_path_factory, monkeypatch
):
    robot, copies, sync = worn(start(), 0.95, 2), [], os.fsync
    old = robot.ask().health

    def cut(file):
        copies.append(shutil.copytree(state_dir, tmp_path_factory.mktemp("cut") / "state"))
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", cut)
        new = robot.tell("9", 30, 0.5).health
    found = [desk(state_dir=copy).ask(charge=1) for copy in copies]
    assert {answer.health for answer in found} == {old, new} and found[-1].health == new != old
    assert not any(answer.causes.size for answer in found)


def test_a_torn_end_of_the_journal_is_no_damage(start, state_dir):
    robot = start()
    for name in ("whole", "torn"):
        robot.ask(mission_id=name)
    robot.responder.close()
    journal = state_dir / "r1/missions.jsonl"
    journal.write_bytes(journal.read_bytes()[:-30] + bytes(9))
    start().ask(mission_id="later")
    robot = start()
    assert robot.report("wear").level is Level.OK
    assert [robot.tell(n, 30, 0.5).lesson for n in ("whole", "torn", "later")] == [0, 2, 0]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "edited": lambda data: data.replace(b'"outcomes": 3', b'"outcomes": 9'),
    "garbage": lambda data: b"\xff[1]\n{}\n",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_state_is_set_aside_and_in_doubt_until_it_is_learnt_again(
    start, state_dir, tmp_path, damage
):
    worn(start()).responder.close()
    file = state_dir / "r1/wear.json"
    file.write_bytes(damaged := DAMAGE[damage](file.read_bytes()))
    messages = []
    for _ in range(2):  # a restart does not make it forget the loss
        robot = start()
        answer, report = robot.ask(10, charge=1), robot.report("wear")
        assert (answer.verdict, list(answer.causes)) == (Verdict.UNKNOWN, [Cause.WEAR_LOST])
        assert report.level is Level.ERROR and "health unknown" in report.message
        messages.append(report.message)
    assert "damaged, and is set aside" in messages[0]
    assert [path.read_bytes() for path in file.parent.glob("wear.json.damaged-*")] == [damaged]
    answer = worn(robot).ask(10, charge=1)
    assert (answer.verdict, answer.health) == (Verdict.ENOUGH, pytest.approx(0.7))
    assert audit([tmp_path]).passed


def test_a_damaged_journal_is_set_aside_and_reported(start, state_dir):
    worn(start(), 0.9).responder.close()
    (state_dir / "r1/missions.jsonl").write_text("garbage")
    robot = start()
    assert "open missions was damaged" in robot.report("wear").message
    assert robot.ask(10, charge=1).verdict == Verdict.ENOUGH
    assert len(list(state_dir.glob("r1/missions.jsonl.damaged-*"))) == 1


def test_state_of_a_newer_format_asks_for_an_upgrade_and_is_left_alone(start, state_dir):
    (state_dir / "r1").mkdir()
    line = f'{{"format":9,"crc":"{zlib.crc32(b"{}", 9):08x}","data":{{}}}}\n'
    (state_dir / "r1/wear.json").write_text(line)
    with pytest.raises(ExplainerError, match="upgrade shap_explainer"):
        start()
    assert json.loads((state_dir / "r1/wear.json").read_text())["format"] == 9


def test_a_reset_is_for_a_new_pack_and_lasts(start, tmp_path):
    robot = worn(start(), missions=15)
    assert robot.responder.reset_wear() == "" and robot.published[-1].event == Event.RESET
    for answer in (robot.ask(), start().ask()):
        assert (answer.health, answer.margin_minutes) == (1, 5)
    assert audit([tmp_path]).passed


@pytest.mark.parametrize("is_restart", [False, True])
def test_a_new_model_expects_the_same_minutes_of_the_same_battery(
    start, state_dir, tmp_path, is_restart
):
    def swapped(robot, config):
        explainer = Explainer.from_yaml(config)
        if is_restart:
            return start(explainer)
        robot.responder.use(robot.decider(explainer))
        return robot

    robot = worn(start(), 0.7, 15)
    before = robot.ask(charge=1, mission_id="under way")
    robot = swapped(robot, example_with(state_dir, "margin_minutes: 5", "margin_minutes: 4"))
    same = robot.ask(charge=1)
    assert (same.health, same.margin_minutes) == (before.health, before.margin_minutes)

    robot = swapped(robot, example_with(state_dir, "formula: 160", "formula: 145"))
    refitted = robot.ask(charge=1)
    assert refitted.available_minutes == pytest.approx(before.available_minutes)
    assert refitted.health > 0.9 and refitted.margin_minutes == 5
    assert robot.tell("under way", 23, 0.5).lesson == OutcomeStatus.OTHER_MODEL

    robot = swapped(robot, write_model(state_dir, {"formula": "wind"}, [[1]], ["wind"]))
    other = robot.ask(wind=9)  # there is nothing to compare
    assert other.health == refitted.health and Cause.WEAR_LOST in other.causes
    assert audit([tmp_path]).passed


def test_two_nodes_of_one_name_do_not_share_their_state(desk, state_dir):
    first, second = (worn(desk(state_dir=state_dir), level) for level in (0.9, 0.5))
    assert first.report("wear").level is Level.OK
    assert "give each its own `robot`" in second.report("wear").message


def test_a_state_dir_that_cannot_be_written_stops_nothing(desk, state_dir):
    (state_dir / "file").touch()
    robot = worn(desk(state_dir=state_dir / "file"), 0.9)
    report = robot.report("wear")
    assert report.level is Level.ERROR and "cannot save" in report.message
    assert robot.ask().health == pytest.approx(0.9) and robot.responder.reset_wear()


@pytest.mark.parametrize(
    ("levels", "level", "words"),
    [
        ([0.85], Level.OK, "health 85%"),
        ([0.75], Level.WARN, "health is 75%"),
        ([1.25], Level.WARN, "missions deliver 125% of its minutes; fit the model again"),
        ([1.15, 0.65, 0.9], Level.WARN, "off; fit the model again"),
    ],
)
def test_the_diagnostic_warns_of_wear_and_drift(start, levels, level, words):
    robot = start()
    for each in levels * (60 // len(levels)):
        robot.drive(each)
    report = robot.report("wear")
    assert report.level is level and words in report.message
    assert report.values["outcomes"] == 60 and 0 <= report.values["recent share short"] < 0.2
    assert report.values["margin"] > 0 and report.values["health"] == robot.ask().health


def test_a_lower_model_after_one_poor_mission_is_not_called_too_low(start, state_dir):
    robot = start()
    delivered = 0.6 * robot.drive(0.6).predicted_minutes
    lower = Explainer.from_yaml(example_with(state_dir, "formula: 160", "formula: 141"))
    robot.responder.use(robot.decider(lower))
    answer = robot.ask(charge=1)
    assert answer.safe_minutes <= delivered < answer.predicted_minutes
    assert "missions deliver" not in robot.report("wear").message
