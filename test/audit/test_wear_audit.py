import csv
import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rig.depot import edit, rewrite
from rig.model_files import LOW, MISSION_9, NAMES, ROOT, battery
from rig.synthetic_bags import exchange, records_in, write_stock_mcap
from shap_explainer import Explainer
from shap_explainer.audit.auditor import audit
from shap_explainer.formats.definitions import CARD, EXPLANATION, SEAL, WEAR
from shap_explainer.shipped import EXAMPLE_MODEL

# An answer's estimate, and all that follows from it.
DECIDED = ["health", "margin_share", "margin_minutes", "available_minutes", "safe_minutes"]
DECIDED += ["battery", "charge_at_end"]


@pytest.fixture
def messages(desk, tmp_path):
    """All that a wearing robot published, with its own bags gone."""
    robot = desk()
    for level in np.linspace(1, 0.8, 15).tolist():
        robot.drive(level, required=55)
    robot.ask(55, charge=1)
    robot.responder.close()
    shutil.rmtree(robot.responder.recorder.folder)
    return robot.published


def of(messages, kind):
    return [message for message in messages if message.__msgtype__ == kind]


def audited(folder, messages):
    return audit([write_stock_mcap(folder / "a.mcap", messages)])


def test_a_stock_bag_with_the_wear_topic_passes_in_any_order(tmp_path, messages):
    assert audited(tmp_path, messages).passed and audited(tmp_path, messages[::-1]).passed


def test_an_answer_is_checked_with_its_card_alone(tmp_path, messages):
    findings = audited(tmp_path, [m for m in messages if m.__msgtype__ != WEAR])
    assert findings.passed and findings.counts["verified"] == 16
    last = of(messages, EXPLANATION)[-1]
    assert last.health < 0.9 and last.margin_share > 0


def test_an_answer_of_format_3_needs_the_wear_message_that_it_names(tmp_path):
    records = records_in(ROOT / "test/fixtures/format_3")
    findings = audited(tmp_path, [each for each in records if each[0] in (CARD, EXPLANATION)])
    assert findings.counts["unverifiable"] == 28 and "~/wear" in findings.problems[0].text


def test_each_file_is_audited_alone(desk):
    robot = desk(file_bytes=4000)
    for _ in range(20):
        robot.drive(0.8)
    robot.responder.close()
    files = list(robot.responder.recorder.folder.iterdir())
    found = [audit([file]) for file in files]
    assert len(files) > 5 and not any(each.problems for each in found)
    assert sum(each.counts["verified"] for each in found) == 20
    assert audit(files).wear["r1"].statuses == {"learnt": 20}


@pytest.mark.parametrize(
    ("kind", "field", "value", "found"),
    [
        (EXPLANATION, "health", 1.0, "available_minutes"),
        (EXPLANATION, "margin_minutes", 0.1, "margin_minutes"),
        (EXPLANATION, "margin_share", 0.5, "margin_minutes"),
        (EXPLANATION, "margin_share", -0.1, "margin_share"),
        (EXPLANATION, "overrun", 1.1, "margin_minutes"),
        (EXPLANATION, "overrun", 0.9, "overrun"),
        (EXPLANATION, "plan_margin", 0.1, "margin_minutes"),
        (EXPLANATION, "plan_margin", -0.1, "plan_margin"),
        (EXPLANATION, "drain", 0.9, "drain"),
        (WEAR, "verdict", 0, "answer"),
    ],
)
def test_an_edit_is_found(tmp_path, messages, kind, field, value, found):
    setattr(of(messages, kind)[12], field, value)
    findings = audited(tmp_path, messages)
    assert not findings.passed and any(found in problem.fields for problem in findings.problems)


def test_a_removed_outcome_is_missing_and_an_impossible_state_is_damage(tmp_path, messages):
    wear = of(messages, WEAR)
    wear[9].health = 0.0
    findings = audited(tmp_path, [m for m in messages if m is not wear[4]])
    assert [findings.counts[kind] for kind in ("missing", "damage", "unverifiable")] == [1, 1, 0]


@pytest.mark.parametrize("field", ["event", "lesson", "match"])
def test_a_code_that_no_format_has_is_damage(tmp_path, messages, field):
    setattr(of(messages, WEAR)[9], field, 99)
    assert audited(tmp_path, messages).counts["damage"] == 1


@pytest.mark.parametrize("value", [0.0, -1.0, 5e-324, 1e308, math.inf, math.nan])
def test_no_number_in_an_unsealed_wear_message_stops_the_audit(cli, tmp_path, messages, value):
    wear = of(messages, WEAR)
    fields = [name for name, own in vars(wear[0]).items() if isinstance(own, float)]
    forged = [
        replace(wear[0], run_id=f"{name} {match}", answer_sequence=0, match=match, **{name: value})
        for name in fields
        for match in (0, 1, 4)
    ]
    bag = write_stock_mcap(tmp_path / "a.mcap", messages + forged)
    outputs = ["--report", tmp_path / "a.html", "--export", tmp_path / "a.csv"]
    assert "16 of 16 explanations verified" in cli("audit", bag, *outputs)[1]
    assert json.loads(cli("audit", bag, "--json")[1], parse_constant=pytest.fail)["verified"] == 16


@pytest.mark.parametrize("field", ["level", "health", "margin_share", "minutes", "scatter"])
def test_a_forged_wear_message_fails_its_seal(run, trusting, field):
    bag = rewrite(run(), lambda records: edit(records, WEAR, {"number": 3}, **{field: 0.99}))
    findings = audit([bag], trust=trusting())
    assert findings.has_failed and findings.incidents[0].title == "A wear message was changed"


def test_an_answer_that_follows_from_a_forged_estimate_fails_its_seal(run, trusting, example):
    def flatter(records):
        forged = exchange(example, 5, [*MISSION_9.values()], required=30.0)[1]
        edit(records, EXPLANATION, {"sequence": 5}, **{n: getattr(forged, n) for n in DECIDED})

    bag = rewrite(run(), flatter)
    unsigned = [each for each in records_in(bag) if each[0] != SEAL]
    assert audit([write_stock_mcap(bag.with_name("a.mcap"), unsigned)]).counts["verified"] == 8
    findings = audit([bag], trust=trusting())
    assert findings.has_failed and findings.incidents[0].cause.fields == ("seal",)


def test_the_text_and_the_json_name_each_mission_that_fell_short(cli, desk, tmp_path):
    robot = desk()
    answers = [
        robot.drive(*each) for each in [(1.0, 60), (0.6, 60), (0.56, 10), (0.3, 99), (0.6, 10)]
    ]
    status, out, _ = cli("audit", tmp_path, "--json")
    (found,) = json.loads(out)["robots"]
    # The health is the mean of the three outcomes that agree, and leaves out the outlier.
    health = pytest.approx((0.6 + 0.56 + 0.6) / 3, abs=0.001)
    assert (status, found["robot"], found["health"]) == (0, "r1", health)
    assert [
        m["delivered_minutes"] / m["predicted_minutes"] for m in found["missions"]
    ] == pytest.approx([1, 0.6, 0.56, 0.3, 0.6])
    short = [(m["mission_id"], m["missed_its_need"]) for m in found["fell_short"]]
    assert short == [(answers[1].mission_id, True), (answers[2].mission_id, False)]
    text = cli("audit", tmp_path)[1]
    assert "Robot r1: health 59%; 5 of 5 outcomes learnt from; 60.0% delivered less" in text
    assert (
        f"mission {answers[1].mission_id}: its charge lasted 39.4 min of the 60.0 needed; "
        "a full battery gave 39.4 min, where 60.6 were safe\n"
        "  Told ENOUGH and fell short, but met its need: 1 mission."
    ) in text


def test_the_loop_of_export_fit_and_score(cli, desk, tmp_path):
    robot, random = desk(), np.random.default_rng(0)
    rows = random.uniform(LOW, [6, 1.5, 35, 10], (120, 4))
    for row in rows.tolist():
        robot.drive(0.8 * random.normal(1, 0.01), **dict(zip(NAMES, row)))
    robot.ask(mission_id="never driven")
    robot.tell("unknown", 30, 0.5)
    table, config = tmp_path / "missions.csv", tmp_path / "new.yaml"
    assert cli("audit", tmp_path, "--export", table)[0] == 0
    with table.open(encoding="utf-8-sig", newline="") as file:
        exported = list(csv.DictReader(file))
    assert [row["outcome"] for row in exported] == ["learnt"] * 120 + ["", "unknown id"]
    observed = [float(row["observed_minutes"]) for row in exported[:120]]
    assert observed == pytest.approx(0.8 * battery(rows), rel=0.04)

    options = ["--target", "observed_minutes", "--json"]
    facts = json.loads(
        cli("fit", table, "--config", EXAMPLE_MODEL, "--output", config, *options)[1]
    )
    assert (facts["rows"], facts["dropped"], facts["unobserved"]) == (120, [], 2)
    fitted = Explainer.from_yaml(config).spec
    assert (fitted.units["speed"], fitted.planning.adjustable) == ("m/s", ("load", "speed"))
    old, new = (
        json.loads(cli("score", table, "--config", model, "--battery", "robot", *options)[1])
        for model in (EXAMPLE_MODEL, config)
    )
    assert old["mae"] > 15 > 1.5 > new["mae"]
    # The same code as the node's, so the same health.
    assert old["batteries"][0]["health"] == pytest.approx(robot.ask().health, rel=1e-12)


def test_short_missions_go_from_the_node_through_the_export_to_an_unbiased_fit(cli, desk, tmp_path):
    robot, random, charge = desk(), np.random.default_rng(0), 1000.3
    for number, row in enumerate(random.uniform(LOW, [6, 1.5, 35, 10], (400, 4)).tolist()):
        answer = robot.ask(1, charge=1.0, mission_id=str(number), **dict(zip(NAMES, row)))
        before, charge = charge, charge - (used := random.uniform(0.4, 0.9))
        minutes = 0.9 * answer.predicted_minutes * used / 100
        assert robot.tell(str(number), minutes, (int(before) - int(charge)) / 100).lesson == 0
    table, config = tmp_path / "missions.csv", tmp_path / "new.yaml"
    status, out, _ = cli("audit", tmp_path, "--export", table)
    assert status == 0 and "No mission that was told ENOUGH fell short" in out
    assert len(table.read_text().splitlines()) == 1 + 400
    cli("fit", table, "--config", EXAMPLE_MODEL, "--output", config, "--target", "observed_minutes")
    middle = [3, 0.85, 15, 5]
    fitted = Explainer.from_yaml(config).explain(dict(zip(NAMES, middle))).predicted_minutes
    assert fitted == pytest.approx(0.9 * battery([middle])[0], rel=0.08)
