"""What real nodes of release 0.3.0 stored opens whole: bags, model files, learnt state and keys."""

import json
import math
import shutil

import pytest

from rig.following import Rover
from rig.model_files import ROOT, write_terrain_model
from rig.synthetic_bags import open_stock_sqlite, records_in, write_stock_mcap
from shap_explainer import Cause, Explainer, Verdict
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust
from shap_explainer.codes import Ending
from shap_explainer.errors import InputError
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import CARD, DEBRIEF, EXPLANATION, PROGRESS, SEAL, WEAR

BAGS, ROBOT = ROOT / "test/fixtures/format_3", ROOT / "test/data/format_3_robot"
EARLIER = BAGS.with_name("format_2")
TRUST = Trust(BAGS / "fleet.trust")
ANSWERS = 28
HEALTH = json.loads((ROBOT / "learnt.json").read_text())


def stored(kind):
    return [decode(data, kind, 3) for own, data in records_in(BAGS) if own == kind]


def pack(serial):
    return {"serial_number": serial, "present": True}


@pytest.fixture
def robot(state_dir, tmp_path):
    """On the state that the killed node left, with pack B and half a kilometre into a mission."""
    shutil.copytree(ROBOT / "state", state_dir, dirs_exist_ok=True)
    explainer = Explainer.from_yaml(BAGS / "formula.yaml")
    options = {"state_dir": state_dir, "name": "robot1", "battery_fields": pack("B")}
    rover = Rover(explainer, tmp_path / "bags", math.nan, stamp=1e5, x=0.0, **options)
    yield rover
    rover.kill()


def test_its_bags_are_sealed_and_trusted(cli):
    status, out, _ = cli("audit", BAGS, "--trust", TRUST.path, "--json")
    found = json.loads(out)
    assert (status, found["runs"], len(found["open_runs"])) == (0, 3, 1)
    assert (found["verified"], found["sealed"], found["rejections"]) == (ANSWERS, ANSWERS, 3)
    assert found["verdict_changes_verified"] == len(stored(PROGRESS)) > 0
    assert (found["debriefs_verified"], found["stranded"]) == (3, 1)


def test_they_hold_routes_changes_of_verdict_debriefs_and_several_packs():
    routes = {answer.mission_id: answer for answer in stored(EXPLANATION) if answer.legs}
    assert [leg.name for leg in routes["logs route"].legs] == ["hill", "back"]
    assert routes["runs out"].charge_at_end < 0
    warning = stored(PROGRESS)[0]
    assert (warning.earlier_verdict, warning.verdict) == (Verdict.ENOUGH, Verdict.MARGINAL)
    endings = {debrief.mission_id: debrief.ending for debrief in stored(DEBRIEF)}
    arrived = dict.fromkeys(["headwind", "replanned"], Ending.ARRIVED)
    assert endings == arrived | {"stranded": Ending.STRANDED}
    assert {wear.pack for wear in stored(WEAR)} >= {"A", "B"}


def test_they_open_from_another_container(tmp_path):
    with open_stock_sqlite(tmp_path / "a.db3", records_in(BAGS)):
        pass
    findings = audit([tmp_path], trust=TRUST)
    assert (findings.passed, findings.explanations) == (True, ANSWERS)


def test_all_formats_open_in_one_audit_and_one_history_runs_through_the_upgrade(tmp_path):
    findings = audit([BAGS.parent])
    assert (findings.passed, findings.explanations) == (True, 16 + 40 + ANSWERS)
    assert audit([EARLIER, BAGS], trust=TRUST).passed
    first_run = min(path for path in EARLIER.iterdir() if path.is_dir())
    assert not audit([first_run, BAGS]).passed  # the upgraded robot names the run that is left out


def test_its_model_files_open_and_stand_in_for_their_cards(cli, tmp_path):
    kept = [record for record in records_in(BAGS) if record[0] not in (CARD, SEAL)]
    write_stock_mcap(tmp_path / "a.mcap", kept)
    files = [*BAGS.glob("*.yaml"), EARLIER / "formula.yaml"]
    status, out, _ = cli("audit", tmp_path, "--json", *(f"--config={file}" for file in files))
    found = json.loads(out)
    assert (status, found["verified"], len(found["models"])) == (0, ANSWERS, 6)


def test_a_robot_goes_on_with_its_mission_its_packs_and_its_key(robot, tmp_path):
    robot.rules.battery_full = 100.0
    robot.stand(5, charge=88.0)
    progress = robot.progress[-1]
    assert (progress.mission_id, progress.verdict) == ("open", Verdict.ENOUGH)
    assert progress.driven_m == pytest.approx(480, abs=20)
    assert robot.ask().health == pytest.approx(HEALTH["B"])
    robot.battery_fields = pack("A")
    robot.stand(60)
    assert robot.progress[-1].mission_id == "open" and not robot.debriefs
    assert robot.end("open")
    assert robot.debriefs[-1].mission_id == "open"
    assert robot.ask().health == pytest.approx(HEALTH["A"])
    robot.responder.close()
    findings = audit([EARLIER, BAGS, tmp_path], trust=TRUST)
    assert (findings.passed, findings.runs, findings.explanations) == (True, 6, 40 + ANSWERS + 2)


def test_it_remembers_its_driver_and_its_categories(robot, tmp_path):
    robot.stand(5, charge=1.0)
    assert Cause.CHARGE_UNKNOWN in robot.ask(30).causes  # it may be 1%
    reordered = write_terrain_model(tmp_path, words=["grass", "gravel", "road"])
    with pytest.raises(InputError, match="code"):
        robot.responder.check_model(Explainer.from_yaml(reordered))


def test_a_street_robot_of_the_release_passes_and_goes_on(state_dir, tmp_path):
    folder = ROOT / "test/data/format_3_release"
    trust = Trust(folder / "fleet.trust")
    found = audit([folder / "bags"], trust=trust).as_json()
    counts = [found[key] for key in ("verified", "verdict_changes_verified", "debriefs_verified")]
    assert found["passed"] and counts == [6, 5, 4]

    shutil.copytree(folder / "state", state_dir, dirs_exist_ok=True)
    explainer = Explainer.from_yaml(folder / "model.yaml")
    robot = Rover(explainer, tmp_path, 0.8, state_dir=state_dir, name="robot1", stamp=1e5)
    robot.stand(5)
    assert (robot.progress[-1].mission_id, round(robot.progress[-1].driven_m)) == ("long", 901)
    assert robot.outcomes == [] and robot.published[1].health == pytest.approx(0.8589, abs=1e-4)
    robot.ask()
    robot.responder.close()
    assert audit([folder / "bags", tmp_path], trust=trust).passed
