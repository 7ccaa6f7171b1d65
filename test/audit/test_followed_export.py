"""Followed missions in the terminal, the JSON and the export, and in `fit` and `score`."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from rig.followed_runs import (
    LEGS,
    MILD,
    ROBOT,
    WEAK,
    deliver,
    one_way_trip,
    recharge,
    samples,
    working_day,
)
from rig.simulated_robot import Drive
from rig.synthetic_bags import records_in, write_stock_mcap
from shap_explainer import Explainer, Verdict
from shap_explainer.battery.wear import GAUGE_STEP
from shap_explainer.files.observed import read_observed
from shap_explainer.formats.definitions import EXPLANATION, REQUEST, SEAL

LEVEL = MILD | {"load": 5.0, "speed": 1.2, "slope": 0.0}


@pytest.fixture
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture
def export(cli, tmp_path, out):
    def read(bags=tmp_path):
        cli("audit", bags, "--export", out / "a.csv")
        return [*csv.DictReader((out / "a.csv").read_text("utf-8-sig").splitlines())]

    return read


def level(metres, wait=1.0, load=5.0):
    """With the minute of standing that shows its arrival."""
    return [Drive("", np.array([0, metres]), np.zeros(2), 1.2, load, wait)]


def test_the_terminal_and_the_json_count_them_apart_from_answers(rover, cli, tmp_path):
    working_day(robot := rover(), "lost\x1b[2J")
    changes = sum(each.verdict != each.earlier_verdict for each in robot.progress)
    warnings = sum(each.number > 0 for each in robot.progress) - changes
    status, text, _ = cli("audit", tmp_path)
    assert status == 0 and text.startswith("Passed: 3 of 3 explanations verified")
    assert text.splitlines()[3] == (
        f"Followed missions: {changes} of {changes} changes of verdict, "
        f"{warnings} of {warnings} warnings to turn back and 3 of 3 debriefs verified; 1 stranded."
    )
    assert text.splitlines()[4].startswith("  stranded: mission 'lost\\x1b[2J' at ")
    assert "STRANDED after" in text and "\x1b" not in text
    found = json.loads(cli("audit", tmp_path, "--json")[1])
    names = ["verified", "verdict_changes", "verdict_changes_verified", "debriefs_verified"]
    assert [found[name] for name in (*names, "stranded")] == [3, changes, changes, 3, 1]
    assert found["stranded_missions"][0]["sequence"] == 2
    assert [each["missed_its_need"] for each in found["robots"][0]["fell_short"]] == [True]


def test_a_first_warning_is_counted_and_exported_as_no_change_of_verdict(
    rover, export, cli, tmp_path
):
    one_way_trip(robot := rover())
    assert {each.verdict for each in robot.progress} == {Verdict.ENOUGH}
    counted = "0 of 0 changes of verdict, 1 of 1 warning to turn back and 1 of 1 debrief verified."
    status, text, _ = cli("audit", tmp_path)
    assert status == 0 and f"Followed missions: {counted}" in text.splitlines()
    found = json.loads(cli("audit", tmp_path, "--json")[1])
    assert [found[name] for name in ("verdict_changes", "warnings", "warnings_verified")] == [
        0,
        1,
        1,
    ]
    (row,) = export()
    assert (row["worst_verdict"], row["first_warning"]) == ("enough", "turn back now")


def test_a_warning_that_fails_the_audit_is_named_as_one(rover, cli, out):
    one_way_trip(robot := rover())
    (warning,) = [each for each in robot.progress if each.number]
    warning.reach_m += 100
    status, text, _ = cli("audit", write_stock_mcap(out / "a.mcap", robot.published))
    assert status == 1 and "warning 1 of mission 'one way'" in text
    assert "0 of 0 changes of verdict, 0 of 1 warning" in text and "change of verdict" not in text


def test_a_missions_row_has_its_debrief_and_its_worst_verdict(rover, export):
    working_day(robot := rover())
    rows = export()
    assert [(row["verdict"], row["worst_verdict"], row["ending"]) for row in rows[:2]] == [
        ("enough", "enough", "arrived"),
        ("enough", "short", "stranded"),
    ]
    shares = ["share_distance", "share_waiting", "share_of_speed", "share_unexplained"]
    assert [*rows[0]][-5:] == [*shares, "cut_out"] and len(rows) == 3
    for row, debrief in zip(rows, robot.debriefs):
        figures = [float(row[name]) for name in ("planned_use", *shares, "actual_use")]
        assert figures == [debrief.planned_use, *debrief.shares, debrief.actual_use]


@pytest.mark.parametrize("has_restart", [False, True])
def test_a_change_after_a_replan_counts_for_the_whole_mission(rover, export, has_restart):
    robot, drive = rover(), samples(ROBOT, 0.9)
    robot.plan(MILD, LEGS)
    robot.play(drive, slice(175))
    robot.plan(MILD, LEGS[1:] * 4)
    robot.play(drive, slice(175, 200))
    robot.plan(MILD, [LEGS[1] | {"distance_m": 750}])
    robot.play(drive, slice(200, 220))
    if has_restart:
        robot.responder.close()
        robot = rover(charge=robot.charge)
    robot.play(drive, slice(220, None))
    robot.stand(70)
    deliver(robot, "job")
    robot.responder.close()
    assert sorted((row["worst_verdict"], row["ending"]) for row in export()) == [
        *[("", "")] * 2,
        ("enough", "arrived"),
        ("short", "arrived"),
    ]


def test_an_outcome_that_the_fleet_sends_too_counts_once(rover, export, cli, tmp_path):
    robot = rover()
    deliver(robot, "sound")
    robot.tell("sound", 27, 0.1)
    # This battery is better than its model, so running it empty teaches nothing.
    recharge(robot, 0.3)
    robot.plan(LEVEL, (), "empty", distance_m=3000)
    robot.play(samples(ROBOT, 0.3, level(3000, load=0.0)))
    assert robot.tell("empty", 42, 0.3).lesson == robot.outcomes[-2].lesson == 0
    robot.responder.close()
    sound, empty = export()
    assert float(sound["charge_used"]) == robot.debriefs[0].actual_use
    assert float(empty["minutes_driven"]) < 20
    missions = json.loads(cli("audit", tmp_path, "--json")[1])["robots"][0]["missions"]
    assert [each["missed_its_need"] for each in missions] == [False, True]


def test_a_debrief_whose_answer_is_in_no_bag_has_a_row(rover, export, tmp_path, out):
    working_day(rover())
    records = [each for each in records_in(tmp_path) if each[0] not in (REQUEST, SEAL)]
    answers = [each for each in records if each[0] == EXPLANATION]
    rows = export(write_stock_mcap(out / "a.mcap", [r for r in records if r not in answers[:2]]))
    assert [(row["mission_id"], row["ending"], row["route_legs"]) for row in rows] == [
        ("defiant", "arrived", "2"),
        ("sound", "arrived", "unknown"),
        ("stranded", "stranded", "unknown"),
    ]


def test_waits_short_cuts_and_other_drives_do_not_flatter_fit_and_score(
    rover, export, cli, out, simulated
):
    robot, true_minutes = rover(), simulated.explain(LEVEL).predicted_minutes
    drives = [level(1340), level(1400), level(700, 20) + level(700), level(400), level(1400)]
    for number, route in enumerate(drives):
        recharge(robot, 1.0)
        robot.plan(
            LEVEL | {"temperature": 20.0 + 30 * (number == 4)}, (), f"m{number}", distance_m=1400
        )
        robot.play(samples(ROBOT, 1.0, route))
        robot.stand(5)
    robot.responder.close()
    rows = export()
    assert float(rows[2]["followed_minutes"]) > 39 and float(rows[2]["minutes_driven"]) < 21
    assert [bool(row["observed_minutes"]) for row in rows] == [True] * 3 + [False] * 2
    read = read_observed(out / "a.csv", simulated.info.units, "observed_minutes")
    assert read.dropped == [] and read.minutes_driven[2] / read.charge_used[2] < true_minutes
    assert (abs(read.minutes_driven / true_minutes - read.charge_used)[:2] < GAUGE_STEP).all()
    model = ROBOT.write_model(out)
    scored = cli(
        "score", out / "a.csv", "--target", "observed_minutes", "--config", model, "--json"
    )
    assert json.loads(scored[1])["missions"] == 3


def test_a_stranding_against_advice_has_missed_its_need(rover, cli, tmp_path):
    robot = rover()
    assert deliver(robot, "defiant", WEAK, 0.4).verdict == Verdict.SHORT
    robot.responder.close()
    (found,) = json.loads(cli("audit", tmp_path, "--json")[1])["robots"]
    (mission,) = found["missions"]
    assert mission["missed_its_need"] and mission["lasted_minutes"] < mission["needed_minutes"]
    assert found["fell_short"] == []  # it was not told ENOUGH


def test_a_mission_that_was_warned_on_the_way_stays_in_the_figures(
    rover, export, cli, tmp_path, out
):
    model = ROBOT.write_model(out, margin_minutes=10)
    robot = rover(Explainer.from_yaml(model), 0.5)
    robot.plan(LEVEL, distance_m=1400)
    robot.play(samples(replace(ROBOT, health=0.75), 0.5, level(1400)))
    robot.stand(5)
    robot.responder.close()
    (row,) = export()
    assert (row["verdict"], row["outcome"], row["ending"]) == ("enough", "ambiguous", "arrived")
    (found,) = json.loads(cli("audit", tmp_path, "--json")[1])["robots"]
    assert [each["missed_its_need"] for each in found["fell_short"]] == [False]
    options = ["--target", "observed_minutes", "--config", model, "--json"]
    assert json.loads(cli("score", out / "a.csv", *options)[1])["too_high"] == 1


@pytest.mark.parametrize("charge", [0.9, 0.3], ids=["other drive", "stranded"])
def test_a_replanned_drive_has_one_outcome(rover, export, cli, tmp_path, charge):
    """The node's own outcome teaches nothing here, and the fleet's names the replan's answer."""
    robot = rover(charge=charge)
    drive = samples(ROBOT, charge, level(1000 if charge > 0.5 else 3000, load=0.0))
    robot.plan(LEVEL, distance_m=3000)
    robot.play(drive, slice(50))
    robot.plan(LEVEL, distance_m=2700)
    robot.play(drive, slice(50, None))
    robot.tell("job", drive.time[-1] / 60, charge - robot.charge)
    robot.responder.close()
    assert [each.answer_sequence for each in robot.outcomes] == [1, 2]
    assert [bool(row["outcome"]) for row in export()] == [charge < 0.5, charge > 0.5]
    assert len(json.loads(cli("audit", tmp_path, "--json")[1])["robots"][0]["missions"]) == 1
