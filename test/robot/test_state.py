"""What an earlier release left in `state_dir` carries over."""

import shutil

import pytest

from rig.model_files import ROOT
from shap_explainer import Explainer, ExplainerError
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust
from shap_explainer.codes import OutcomeStatus
from shap_explainer.robot.state import StateFile, StateFolder

RELEASE = ROOT / "test/data/format_2_release"


def test_a_robot_of_release_0_2_0_keeps_all_it_knew_and_passes_one_audit(desk, state_dir, tmp_path):
    shutil.copytree(RELEASE / "state", state_dir, dirs_exist_ok=True)
    for run in (3, 4):  # the second start reads what this release has saved
        robot = desk(
            Explainer.from_yaml(RELEASE / "model.yaml"), state_dir=state_dir, name="robot1"
        )
        answer = robot.ask(30, charge=1.0)
        assert (answer.health, answer.margin_minutes) == pytest.approx(
            (0.788618, 6.18278), rel=1e-6
        )
        if run == 4:
            assert robot.tell("open", 25, 0.5).lesson == OutcomeStatus.LEARNT
        robot.responder.close()
    trust = Trust(RELEASE / "fleet.trust")
    findings = audit([RELEASE / "bags", tmp_path], trust=trust)
    assert (findings.passed, findings.runs, findings.explanations) == (True, 4, 125)
    assert audit([min((RELEASE / "bags").iterdir()), tmp_path], trust=trust).missing_runs == 1


def test_each_line_is_migrated_from_its_own_version(state_dir):
    steps = [lambda number: [number], lambda numbers: {"numbers": numbers}]
    first, second, third = (StateFile("a.jsonl", steps[:count]) for count in range(3))
    folder = StateFolder(state_dir, "r1")
    folder.replace(first, [1])
    folder.append(second, [[2]], sync=False)
    folder.append(third, [{"numbers": [3]}], sync=False)
    folder.release()
    assert folder.read(third).data == [{"numbers": [number]} for number in (1, 2, 3)]
    with pytest.raises(ExplainerError, match="format 4; upgrade"):
        folder.read(second)
