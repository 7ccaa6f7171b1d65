"""Each thing that happens to the records is one incident, and no two are ever one."""

import json
import os
import shutil
from itertools import combinations
from types import SimpleNamespace

import pytest

from rig.depot import DepotRobot, edit, place_of, remove
from rig.followed_runs import working_day
from rig.following import Rover
from rig.model_files import ROOT
from rig.synthetic_bags import card, exchanges, records_in, write_stock_mcap
from shap_explainer import limits
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import (
    CARD,
    DEBRIEF,
    EXPLANATION,
    REQUEST,
    SEAL,
    VERSION,
    WEAR,
)


def remove_mission(records):
    remove(records, REQUEST, {"mission_id": "r1-13"})
    remove(records, EXPLANATION, {"sequence": 13})


# All but the last are under one seal. Each has its title, and the mission that it is at or after.
CHANGES = {
    "edited answer": (
        lambda records: edit(records, EXPLANATION, {"sequence": 3}, predicted_minutes=150.0),
        ("An answer was changed", "r1-3"),
    ),
    "edited words": (
        lambda records: edit(records, EXPLANATION, {"sequence": 6}, summary="all is well"),
        ("An answer was changed", "r1-6"),
    ),
    "edited wear": (
        lambda records: edit(records, WEAR, {"number": 5}, level=0.9, health=0.9),
        ("A wear message was changed", "r1-5"),
    ),
    "removed answer": (
        lambda records: remove(records, EXPLANATION, {"sequence": 8}),
        ("An answer is missing", "r1-7"),
    ),
    "removed wear": (
        lambda records: remove(records, WEAR, {"number": 10}),
        ("A wear message is missing", "r1-10"),
    ),
    "removed mission": (remove_mission, ("An answer is missing", "r1-12")),
    "removed request": (
        lambda records: remove(records, REQUEST, {"mission_id": "r1-2"}),
        ("Sealed records were changed or removed", None),
    ),
    "edited seal": (
        lambda records: edit(records, SEAL, {"number": 3}, run_number=7),
        ("A seal does not hold", "r1-32"),
    ),
}


def trust_in(records, folder):
    seal = decode(records[place_of(records, SEAL)][1], SEAL, VERSION)
    (folder / "trust").write_text(f"{seal.key} {seal.robot}")
    return Trust(folder / "trust")


def recorded(example, tmp_path_factory, file_bytes):
    folder = tmp_path_factory.mktemp("bags")
    robot = DepotRobot(example, folder, "r1", file_bytes=file_bytes)
    files = robot.work(40, (0.95, 0.9), seal_every=16).finish()
    records = records_in(*files)
    return SimpleNamespace(files=files, records=records, trust=trust_in(records, folder))


@pytest.fixture(scope="module")
def one_file(example, tmp_path_factory):
    return recorded(example, tmp_path_factory, 10**6)


@pytest.fixture(scope="module")
def split(example, tmp_path_factory):
    return recorded(example, tmp_path_factory, 20_000)


@pytest.fixture(params=[False, True], ids=["no trust", "trust"])
def has_trust(request):
    return request.param


@pytest.fixture
def audited(tmp_path, has_trust):
    def changed(run, *changes):
        records = [*run.records]
        for change in changes:
            change(records)
        bag = write_stock_mcap(tmp_path / "a.mcap", records)
        return audit([bag], trust=run.trust if has_trust else None)

    return changed


def told(findings):
    assert findings.has_failed
    covered = {place for incident in findings.incidents for place in incident.problems}
    assert covered == {*range(len(findings.problems))}
    missions = [each.cause.mission or each.cause.before for each in findings.incidents]
    return [(each.title, m and m.mission_id) for each, m in zip(findings.incidents, missions)]


def consequences(findings):
    return [each.text for incident in findings.incidents for each in incident.consequences]


@pytest.mark.parametrize("name", CHANGES)
def test_one_change_is_one_incident_at_its_own_mission(audited, one_file, name):
    change, expected = CHANGES[name]
    findings = audited(one_file, change)
    assert told(findings) == [expected] and findings.incidents[0].cause.robot == "r1"
    assert "removed" in name or not any("in no bag" in each.text for each in findings.problems)


def test_changes_under_one_seal_stay_apart(audited, one_file):
    for names in [*combinations(CHANGES, 2), CHANGES]:
        changes, expected = zip(*map(CHANGES.get, names))
        assert sorted(told(audited(one_file, *changes)), key=str) == sorted(expected, key=str), (
            names
        )


def test_an_edited_request_is_one_incident(audited, one_file, has_trust):
    """With a trust file, a sealed answer is not held against a request that is not sealed."""
    findings = audited(one_file, lambda r: edit(r, REQUEST, {"mission_id": "r1-15"}, charge=0.1))
    title = "Sealed records were changed or removed" if has_trust else "An answer failed"
    assert len(told(findings)) == 1 and findings.incidents[0].title.startswith(title)


def test_a_wear_message_takes_no_answer_with_it(audited, one_file):
    for name in ("edited wear", "removed wear"):
        findings = audited(one_file, CHANGES[name][0])
        assert consequences(findings) == ["Seal 2 lists 1 record that no bag has unchanged"]
        assert findings.counts["verified"] == 40


def test_what_follows_from_a_wear_message_of_format_2_is_listed_under_it(audited):
    folder = ROOT / "test/data/format_2_release"
    run = SimpleNamespace(records=records_in(folder / "bags"), trust=Trust(folder / "fleet.trust"))
    findings = audited(run, lambda records: edit(records, WEAR, {"number": 30}, health=0.5))
    assert [title for title, _ in told(findings)] == ["A wear message was changed"]
    assert consequences(findings)[1:] == ["An answer failed recomputation as a result"]
    findings = audited(run, lambda records: remove(records, WEAR, {"number": 30}))
    assert [title for title, _ in told(findings)] == ["A wear message is missing"]
    assert consequences(findings)[1:] == ["An answer cannot be verified as a result"]
    assert "; 1 unverifiable, 1 other record missing" in findings.headline


def test_a_removed_card_is_one_incident_however_many_answers_need_it(
    audited, one_file, monkeypatch
):
    monkeypatch.setattr(limits, "LISTED_PROBLEMS", 10)
    findings = audited(one_file, lambda records: remove(records, CARD, {}))
    assert told(findings) == [("A model card is missing", "r1-1")]
    assert "40 answers cannot be verified as a result" in consequences(findings)


def test_without_seals_two_records_that_differ_are_not_taken_for_one_edit(one_file, tmp_path):
    records = [record for record in one_file.records if record[0] != SEAL]
    edit(records, WEAR, {"number": 5}, needed_minutes=0.5)
    edit(records, EXPLANATION, {"sequence": 6}, safe_minutes=0.4)
    assert len(told(audit([write_stock_mcap(tmp_path / "a.mcap", records)]))) == 2


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (
            lambda records: edit(records, DEBRIEF, {"mission_id": "sound"}, minutes=1.0),
            "was changed",
        ),
        (lambda records: remove(records, DEBRIEF, {"mission_id": "sound"}), "is missing"),
    ],
)
def test_a_debrief_is_told_with_its_own_mission(audited, day, change, title):
    findings = audited(day, change)
    assert told(findings) == [(f"A debrief {title}", "sound")]
    assert findings.other_records["missing"] == (title == "is missing")
    assert findings.answers["missing"] == 0


@pytest.fixture(scope="module")
def day(simulated, tmp_path_factory):
    working_day(Rover(simulated, folder := tmp_path_factory.mktemp("day"), 0.9, 20.0))
    records = records_in(folder)
    return SimpleNamespace(records=records, trust=trust_in(records, folder))


def cut_among_its_records(file):
    os.truncate(file, file.read_bytes().index(records_in(file)[12][1]))


def flip_a_wear_message(file):
    data = [data for kind, data in records_in(file) if kind == WEAR][3]
    file.write_bytes(file.read_bytes().replace(data, data[:4] + bytes([data[4] ^ 1]) + data[5:]))


@pytest.mark.parametrize(
    ("harm", "title", "is_loss"),
    [
        (os.unlink, "A part of a run is missing", True),
        (lambda file: os.truncate(file, 0), "A part of a run is missing", True),
        (cut_among_its_records, "A file is damaged", True),
        (lambda file: os.truncate(file, file.stat().st_size - 100), "A file is damaged", False),
        (flip_a_wear_message, "A file is damaged", False),
    ],
)
def test_harm_to_a_file_is_one_incident(split, tmp_path, has_trust, harm, title, is_loss):
    files = [tmp_path / file.name for file in split.files]
    for file, copy in zip(split.files, files):
        shutil.copy(file, copy)
    harm(files[1])
    findings = audit([tmp_path], trust=split.trust if has_trust else None)
    assert [each for each, _ in told(findings)] == [title] and findings.incidents[0].cause.seconds
    assert bool(findings.counts["missing"]) == is_loss

    edit(records := records_in(files[2]), EXPLANATION, {}, summary="all is well")
    write_stock_mcap(files[2], records)
    findings = audit([tmp_path], trust=split.trust if has_trust else None)
    assert [each for each, _ in told(findings)] == [title, "An answer was changed"]


def test_the_terminal_and_the_json_tell_the_same_incidents(cli, one_file, tmp_path):
    records = [*one_file.records]
    for name in ("edited answer", "removed answer", "removed wear"):
        CHANGES[name][0](records)
    write_stock_mcap(tmp_path / "a.mcap", records)
    status, text, _ = cli("audit", tmp_path)
    found = json.loads(cli("audit", tmp_path, "--json")[1])
    assert status == 1 and text.splitlines()[1] == "3 incidents, on r1."
    assert (found["answers"]["missing"], found["other_records"]["missing"]) == (1, 1)
    assert found["missing"] == 2 and found["robots"][0]["incidents"] == 3
    for number, incident in enumerate(found["incidents"], 1):
        assert f"{number}. {incident['title']} (robot r1, {incident['time_utc']} UTC" in text
        assert all(each["text"] in text for each in incident["consequences"])


def test_past_the_limit_the_count_of_incidents_is_a_least(cli, example, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LISTED_PROBLEMS", 30)
    answers = [answer for _, answer in exchanges(example, 101)][::2]
    write_stock_mcap(tmp_path / "a.mcap", [card(example), *answers])
    status, text, _ = cli("audit", tmp_path)
    assert status == 1 and "50 missing" in text and "At least 30 incidents" in text
