"""What an earlier release left in `state_dir` carries over."""

import json
import shutil

import pytest

from rig.model_files import ROOT
from shap_explainer import Explainer, ExplainerError
from shap_explainer.audit.auditor import audit
from shap_explainer.audit.trust import Trust
from shap_explainer.codes import OutcomeStatus
from shap_explainer.robot.learning.history import History
from shap_explainer.robot.learning.migrations import with_filters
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


def saved_by_release_0_3_0(name):
    return json.loads((ROOT / "test/data" / name / "state/robot1/wear.json").read_text())["data"]


def migrated(old):
    return History.from_json(json.loads(json.dumps(with_filters(old)))).packs


@pytest.mark.parametrize("name", ["format_3_release", "format_3_robot"])
def test_each_pack_of_release_0_3_0_keeps_its_health_and_its_margins(name):
    old = saved_by_release_0_3_0(name)
    packs = migrated(old)
    assert [*packs] == [*old["packs"]]
    for (was, *source), (wear, *kept) in zip(old["packs"].values(), packs.values()):
        assert kept[:2] == source[:2] and wear.outcomes == was["outcomes"]
        plans = was["overrun"], was["plan_stretch"] * was["plan_scatter"]
        assert (wear.level, wear.overrun, wear.plan_margin) == pytest.approx((was["level"], *plans))
        assert wear.keeps_model_margin == (was["weight"] <= 10 or was["margin_hold"] > 0)
        if was["weight"] > 10:
            margin = was["level"] * was["stretch"] * was["scatter"]
            assert wear.margin_share == pytest.approx(margin)
            later = wear.after(wear.level / 2, 1.0, 0.5)
            assert later.margin_share == pytest.approx(margin, rel=0.1)


def test_a_deep_fall_that_release_0_3_0_had_not_confirmed_still_counts():
    old = saved_by_release_0_3_0("format_3_robot")
    was = old["packs"][""][0]
    was |= {"suspect_weight": -1.0, "suspect_level": 0.6}
    wear = migrated(old)[""].wear
    safe = 0.6 * (1 - was["stretch"] * was["scatter"])
    assert (wear.health, wear.health - wear.margin_share) == pytest.approx((was["level"], safe))
    assert wear.after(0.3, 1.0, 0.5).health == pytest.approx(0.6, abs=0.01)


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
