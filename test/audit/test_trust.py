"""With a trust file, only what a robot has sealed enters a figure or an exported row."""

import csv
import json
import shutil
import sys
from zlib import crc32

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rig.fleets import write_run
from rig.followed_runs import ROBOT, WEAK, deliver
from rig.model_files import ROOT
from rig.synthetic_bags import encode, records_in, write_stock_mcap
from shap_explainer.audit.auditor import audit, auditing
from shap_explainer.audit.trust import Trust
from shap_explainer.bags.series import Recording
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import (
    CARD,
    DEBRIEF,
    EXPLANATION,
    PROGRESS,
    REQUEST,
    SEAL,
    TYPES,
    VERSION,
    WEAR,
)
from shap_explainer.report.export import write_export
from shap_explainer.report.export_followed import followed_headings
from shap_explainer.report.html import write_report


@pytest.fixture
def shown(tmp_path_factory):
    """Audits a bag for each list of records. Gives the findings, the figures and the rows."""

    def audit_of(trust, *bags):
        folder = tmp_path_factory.mktemp("bags")
        for number, records in enumerate(bags):
            write_stock_mcap(folder / f"{number}.mcap", records)
        with auditing([folder], (), trust, is_detailed=True) as audited:
            write_export(folder / "a.csv", audited)
            found = audited.findings.as_json()
        with (folder / "a.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = [row | {"file": ""} for row in csv.DictReader(file)]
        names = ("explanations", "verdicts", "first_utc", "last_utc", "health", "missions")
        figures = [{name: robot.get(name) for name in names} for robot in found["robots"]]
        return audited.findings, [figures, found["models"], found["rejections"]], rows

    return audit_of


def edited(record, **fields):
    message = decode(record[1], record[0], VERSION)
    vars(message).update(fields)
    return encode(message)


def of(records, kind):
    return [record for record in records if record[0] == kind]


def texts(findings):
    return " | ".join(problem.text for problem in findings.problems)


def forgeries(records):
    """Records that differ from all of these, and are plausible by themselves."""
    later = {"sequence": len(of(records, EXPLANATION)) + 1}
    last = decode(of(records, WEAR)[-1][1], WEAR, VERSION).number
    followed = {"number": len(of(records, PROGRESS) + of(records, DEBRIEF)) + 1} | later
    changes = {
        PROGRESS: [followed, {"run_id": "invented"}, {"summary": "all is well"}],
        DEBRIEF: [followed, {"run_id": "invented"}, {"covered": 0.5}, {"ending": 4}],
        REQUEST: [{"mission_id": "invented"}, {"required_minutes": 1.0}],
        EXPLANATION: [later, {"run_id": "invented"}, {"summary": "all is well"}],
        CARD: [{"name": "invented"}],
        WEAR: [
            {"run_id": "invented"},
            {"level": 1.0, "health": 1.0},
            {"number": last + 1, "event": 0} | later,
            {"number": last + 1, "lesson": 2, "answer_sequence": 0} | later,
        ],
        SEAL: [{"run_id": "invented"}, {"sequence": 99}, {"robot": "invented"}],
    }
    forged = [edited(record, **each) for record in records for each in changes[record[0]]]
    return [record for record in forged if record not in records]


def followed_run(robot, is_killed):
    """The folder of four missions."""
    for number, real in enumerate([ROBOT, ROBOT, WEAK, ROBOT]):
        deliver(robot, f"m{number}", real, 0.8)
    robot.settle()
    robot.kill() if is_killed else robot.responder.close()
    return robot.responder.recorder.folder


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("kind", TYPES)
def test_no_record_that_is_added_changed_or_removed_gets_into_a_figure_or_a_row(
    run, rover, trusting, shown, kind, is_killed
):
    is_followed = kind in (PROGRESS, DEBRIEF)
    files = [followed_run(rover(), is_killed)] if is_followed else run(4, is_killed=is_killed)
    records, trust = records_in(*files), trusting()
    honest, figures, rows = shown(trust, records)
    assert honest.passed and [row["seal"] for row in rows] == ["sealed"] * 4
    own = [index for index, record in enumerate(records) if record[0] == kind]
    outcome = {"outcome", "minutes_driven", "charge_used", "observed_minutes"}
    if kind == DEBRIEF:
        outcome = {*followed_headings(["speed"])}

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from(["add", "append", "bag before", "bag after", "change", "remove"]),
        st.sampled_from(of(forgeries(records), kind)),
        st.integers(0, len(records)),
        st.sampled_from(own),
    )
    def check(way, forged, anywhere, index):
        bags = {
            "add": [[*records[:anywhere], forged, *records[anywhere:]]],
            "append": [[*records, forged]],
            "bag before": [[forged], records],
            "bag after": [records, [forged]],
            "change": [[*records[:index], forged, *records[index + 1 :]]],
            "remove": [records[:index] + records[index + 1 :]],
        }[way]
        findings, new_figures, new_rows = shown(trust, *bags)
        if findings.passed and way == "remove":  # only an end can go, and then that is said
            assert not findings.is_whole and (kind == SEAL or new_rows == rows)
        elif findings.passed:
            assert is_killed and (new_figures, new_rows) == (figures, rows)
        assert "invented" not in json.dumps(new_rows)
        for row in (row for row in new_rows if row["seal"]):
            true = rows[int(row["sequence"]) - 1]
            differing = {name for name in row if row[name] != true[name]} - {"audit", "problem"}
            if is_followed and way in ("change", "remove"):  # the audit has failed for that loss
                differing -= {"worst_verdict", "first_warning"}
            assert differing <= outcome and not any(row[name] for name in differing)

    check()


def test_outcomes_of_an_invented_run_fail_and_change_nothing(run, trusting, shown):
    records, trust = records_in(*run(4)), trusting()
    forged = [
        edited(record, run_id=f"invented{number}", level=1.0, health=1.0, minutes=33.0)
        for number, record in enumerate(of(records, WEAR))
    ]
    findings, *rest = shown(trust, records, forged)
    assert findings.has_failed and rest == [*shown(trust, records)[1:]]
    assert findings.wear["r1"].health == pytest.approx(0.9)


def test_a_killed_runs_unsealed_end_passes_and_is_left_out(desk, state_dir, trusting, shown):
    robot = desk(state_dir=state_dir)
    for _ in range(3):
        robot.drive(0.9)
    waiting = robot.ask(mission_id="waiting")
    robot.settle()
    robot.tell("waiting", 0.3 * waiting.predicted_minutes, 0.5)
    for _ in range(3):
        robot.drive(0.6)
    robot.kill()
    records = records_in(robot.responder.recorder.folder)
    findings, _, rows = shown(trusting(), records)
    assert findings.passed and findings.seals == {"sealed": 4, "unsealed": 3}
    assert "The figures leave out 3 answers" in findings.headline
    assert findings.wear["r1"].health == pytest.approx(0.9)
    assert findings.robots["r1"].explanations == 4
    assert [row["outcome"] for row in rows] == ["learnt"] * 3 + [""]
    assert len(shown(None, records)[2]) == 7
    assert shown(trusting(), *([record] for record in records))[0].passed
    assert shown(trusting(), [r for r in records if r[0] not in (SEAL, REQUEST)], records)[0].passed


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_sealed_answer_is_verified_against_the_sealed_wear_and_card(
    run, trusting, shown, is_apart
):
    records = records_in(*run(4))
    forged = [edited(record, level=1.0, health=1.0) for record in of(records, WEAR)]
    forged.append(edited(records[0], name="invented"))
    bags = [forged, *([record] for record in records)] if is_apart else [forged + records]
    findings, figures, rows = shown(trusting(), *bags)
    assert findings.has_failed and findings.counts["verified"] == 4
    assert (figures, rows) == shown(trusting(), records)[1:]


def test_a_copy_with_the_same_fingerprint_does_not_stand_for_the_sealed_answer(
    desk, state_dir, trusting, shown
):
    assert crc32(b"plumless") == crc32(b"buckeroo")
    robot = desk(state_dir=state_dir)
    robot.ask(mission_id="plumless")
    robot.responder.close()
    records = records_in(robot.responder.recorder.folder)
    forged = edited(of(records, EXPLANATION)[0], mission_id="buckeroo")
    assert [row["mission_id"] for row in shown(trusting(), [forged], records)[2]] == ["plumless"]


def test_nothing_counts_that_another_key_has_sealed(run, trusting, tmp_path_factory):
    run(1)
    forged = run(3, state=tmp_path_factory.mktemp("forger"))
    with auditing(forged, (), trusting(), is_detailed=True) as audited:
        write_report(tmp_path_factory.mktemp("report") / "a.html", audited)
    findings = audited.findings
    assert findings.has_failed and not (findings.wear or findings.seals["sealed"])


def test_a_trusted_robot_cannot_report_anothers_outcomes(run, desk, state_dir, trusting, shown):
    records, other = records_in(*run(1)), desk(state_dir=state_dir, name="r2")
    stolen = edited(of(records, WEAR)[-1], robot="r2", run_id=other.ask().run_id, sequence=1)
    other.responder.recorder.record([stolen])
    other.responder.close()
    findings = shown(trusting(), records, records_in(other.responder.recorder.folder))[0]
    assert "one of the same robot" in texts(findings) and "r2" not in findings.wear


def test_requests_that_a_stock_recorder_heard_on_their_way_are_only_noted(
    run, trusting, tmp_path_factory, monkeypatch
):
    files = run(2)
    heard = [edited(record, charge=-1.0) for record in of(records_in(*files), REQUEST)]
    monkeypatch.setattr("rig.synthetic_bags.topics", lambda _: {REQUEST: "/mission_features"})
    stock = write_stock_mcap(tmp_path_factory.mktemp("stock") / "a.mcap", heard)
    findings = audit([stock, *files], trust=trusting())
    assert findings.passed and findings.notes[0].text == "no seal covers 2 requests in it"


@pytest.mark.parametrize("name", ["r1", "r2"])
def test_robots_that_were_cloned_from_one_disk_are_named_as_a_fork(
    run, state_dir, tmp_path_factory, name
):
    image, clone = run(1), tmp_path_factory.mktemp("clone")
    shutil.copytree(state_dir / "r1", clone / name)
    own = run(1)
    assert audit(image + own).is_whole
    findings = audit(image + own + run(1, name=name, state=clone))
    assert findings.passed and not findings.is_whole and "forks" in findings.headline
    assert (own[0].parent.name[-16:] if name == "r1" else "r1 and r2") in findings.headline


def test_the_headline_names_trusted_robots_that_have_no_bag(run, trusting):
    own, *others = (run(1, name=name) for name in ("r1", "r10", "r2"))
    findings = audit(own, trust=trusting())
    assert findings.passed and findings.headline.endswith("2 trusted robots: r2, r10.")
    assert not audit(sum(others, own), trust=trusting()).as_json()["absent_robots"]


def test_the_bags_of_release_0_2_0_pass():
    bags = ROOT / "test/data/format_2_release"
    findings = audit([bags], trust=Trust(bags / "fleet.trust"))
    assert findings.passed and findings.counts["verified"] == 123


@pytest.mark.parametrize("lost_bytes", [20, 1200], ids=["their index", "their last seal"])
def test_the_work_on_files_that_are_cut_short_grows_in_step_with_them(
    example, tmp_path, monkeypatch, lost_bytes
):
    monkeypatch.setattr("rig.fleets.Recording", small_files)

    def calls(count):
        folder = write_run(tmp_path / str(count), example, "r1", "0" * 16, count)
        for file in folder.iterdir():
            data = file.read_bytes()
            file.write_bytes(data[: data.rindex(b"ed25519:") + 400 - lost_bytes])
        counted = [0]
        sys.setprofile(lambda *_: counted.__setitem__(0, counted[0] + 1))
        try:
            assert audit([folder]).files == count
        finally:
            sys.setprofile(None)
        return counted[0]

    calls(2)  # which fills the caches
    assert calls(240) < 8 * 1.15 * calls(30)


def small_files(folder, node, _, reserve):
    return Recording(folder, node, 1, reserve)
